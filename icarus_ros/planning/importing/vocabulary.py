"""The concepts that a PDDL domain's predicates, types and functions become."""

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
    """Our names for a PDDL domain's predicates, types, functions and actions.

    `remembered` has the parameters of each concept that is not derived. A type or a function joins it
    once it is used.
    """

    def __init__(self, domain: Form) -> None:
        declared = {head(form): typed(items(form)[1:]) for form in sections(domain, ":predicates")}
        definitions = [items(form) for form in items(domain) if head(form) == ":derived"]
        derived = {head(defined) for _, defined, _ in definitions}
        self._taken = {*declared, "goal"}
        self._names = {name: name for name in declared}
        if "goal" in declared:  # That word is our language's own.
            self._names["goal"] = self.fresh("goal")
        self.remembered = {
            self._names[name]: [variable for variable, _ in parameters]
            for name, parameters in declared.items()
            if name not in derived
        }
        self._parents = networkx.DiGraph(typed(sections(domain, ":types")))
        self._reads = networkx.DiGraph(
            (self._names[head(defined)], self._names[name])
            for _, defined, body in definitions
            for name in words(body).intersection(declared)
        )
        actions = [form for form in items(domain) if head(form).endswith("action")]
        self._actions = {"move", "wait", *(word(items(form)[1]) for form in actions)}
        self._types: dict[str, str] = {}
        self._functions: dict[str, str] = {}

    def fresh(self, stem: str) -> str:
        """A concept's name that is not in use."""
        name = stem
        number = 1
        while name in self._taken:
            number += 1
            name = f"{stem}-{number}"
        self._taken.add(name)
        return name

    def predicate(self, atom: Atom) -> Atom:
        """An atom under our name for its predicate."""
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
        """That a term is of a type."""
        if kind not in self._types:
            self._types[kind] = self.fresh(f"is-{kind}")
            self.remembered[self._types[kind]] = [f"?{kind}"]
        return Atom(self._types[kind], (term,))

    def types_of(self, name: str, kind: str) -> list[Atom]:
        """The facts that say what an object is."""
        above = networkx.descendants(self._parents, kind) if kind in self._parents else ()
        kinds = {kind, *above, OBJECT}
        if OBJECT not in self._types:  # No condition asks for it.
            kinds.remove(OBJECT)
        return [self.of_type(name, each) for each in sorted(kinds)]

    def value(self, function: Atom, number: float) -> Atom:
        """That a function has a value, which becomes its last argument."""
        if function.name not in self._functions:
            name = self.fresh(function.name)
            arguments = [f"?x{index + 1}" for index in range(len(function.terms))]
            self._functions[function.name] = name
            self.remembered[name] = [*arguments, "?value"]
        return Atom(self._functions[function.name], (*function.terms, f"{number:.10g}"))

    def uses(self, function: str) -> bool:
        """Whether some action's cost or duration is given by a function."""
        return function in self._functions
