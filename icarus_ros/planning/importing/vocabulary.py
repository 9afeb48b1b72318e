"""The concepts that a PDDL domain's predicates, types and functions become."""

from itertools import count

import networkx

from icarus_ros.language.hands import MOVE
from icarus_ros.language.model import WAIT
from icarus_ros.language.reader import Form
from icarus_ros.planning.importing.forms import (
    OBJECT,
    Atom,
    head,
    items,
    sections,
    typed,
    word,
    words,
)


class Vocabulary:
    """`remembered` has each such concept's parameters. A type or a function joins it once it is used."""

    def __init__(self, domain: Form) -> None:
        declared = {head(form): typed(items(form)[1:]) for form in sections(domain, ":predicates")}
        derived = {head(items(form)[1]) for form in items(domain) if head(form) == ":derived"}
        self._taken = {*declared, "goal"}
        self._names = {name: self.fresh(name) if name == "goal" else name for name in declared}
        self.remembered = {
            self._names[name]: [variable for variable, _ in parameters]
            for name, parameters in declared.items()
            if name not in derived
        }
        self._parents = networkx.DiGraph(typed(sections(domain, ":types")))
        self._reads = networkx.DiGraph(
            (self._names[head(items(form)[1])], self._names[name])
            for form in items(domain)
            if head(form) == ":derived"
            for name in words(items(form)[2]).intersection(declared)
        )
        self._actions = {"move", "wait"}
        self._actions.update(word(items(f)[1]) for f in items(domain) if head(f).endswith("action"))
        self._types: dict[str, str] = {}
        self._functions: dict[str, str] = {}

    def fresh(self, stem: str) -> str:
        """A concept's name that is not in use."""
        options = (f"{stem}-{number}" if number > 1 else stem for number in count(1))
        self._taken.add(name := next(option for option in options if option not in self._taken))
        return name

    def predicate(self, atom: Atom) -> Atom:
        return atom._replace(name=self._names.get(atom.name, atom.name))

    def underlying(self, name: str) -> set[str]:
        """The concepts that a derived one rests on."""
        return networkx.descendants(self._reads, name) if name in self._reads else set()

    def action(self, name: str) -> str:
        """A skill's starred action. Two names are the agent's own."""
        if f"*{name}" in (MOVE, WAIT):
            while name in self._actions:
                name = f"do-{name}"
        return f"*{name}"

    def of_type(self, term: str, kind: str) -> Atom:
        if kind not in self._types:
            self._types[kind] = self.fresh(f"is-{kind}")
            self.remembered[self._types[kind]] = [f"?{kind}"]
        return Atom(self._types[kind], (term,))

    def types_of(self, name: str, kind: str) -> list[Atom]:
        """The facts that say what an object is."""
        above = networkx.descendants(self._parents, kind) if kind in self._parents else ()
        kinds = {kind, *above} - {OBJECT} | {OBJECT}.intersection(self._types)
        return [self.of_type(name, each) for each in sorted(kinds)]

    def value(self, function: Atom, number: float) -> Atom:
        """That a function has a value, which becomes its last argument."""
        if function.name not in self._functions:
            name = self._functions[function.name] = self.fresh(function.name)
            self.remembered[name] = [*(f"?x{i + 1}" for i in range(len(function.terms))), "?value"]
        return Atom(self._functions[function.name], (*function.terms, f"{number:.10g}"))

    def uses(self, function: str) -> bool:
        return function in self._functions
