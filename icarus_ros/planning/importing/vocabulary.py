"""The concepts that a PDDL domain's predicates, types and functions become."""

from collections.abc import Iterable

import networkx

from icarus_ros.errors import refuse, unknown
from icarus_ros.language.expressions import OPERATORS
from icarus_ros.language.hands import MOVE
from icarus_ros.language.model import WAIT
from icarus_ros.language.reader import Form, Word
from icarus_ros.planning.importing.forms import (
    OBJECT,
    Atom,
    head,
    items,
    sections,
    typed,
    unsupported,
    word,
)


class Vocabulary:
    """Our names for a PDDL domain's predicates, types, functions and actions.

    `remembered` has the parameters of each concept that is not derived. A type joins it once it is used.
    So does a function join the `quantities`.
    """

    def __init__(self, domain: Form) -> None:
        declared = {head(form): typed(items(form)[1:]) for form in sections(domain, ":predicates")}
        derived = {head(items(form)[1]) for form in items(domain) if head(form) == ":derived"}
        self._taken = {*declared, *OPERATORS, "goal"}
        self._names = {name: name for name in declared}
        if "goal" in declared:  # That word is our language's own.
            self._names["goal"] = self.fresh("goal")
        self.remembered = {
            self._names[name]: [variable for variable, _ in parameters]
            for name, parameters in declared.items()
            if name not in derived
        }
        self._parents = networkx.DiGraph(typed(sections(domain, ":types")))
        self._reads = networkx.DiGraph()
        actions = [form for form in items(domain) if head(form).endswith("action")]
        self._actions = {"move", "wait", *(word(items(form)[1]) for form in actions)}
        self._types: dict[str, str] = {}
        self.functions = _functions(domain)
        """The parameters of each, by its name in PDDL."""
        self.quantities: dict[str, list[str]] = {}
        self._quantity_names: dict[str, str] = {}

    def fresh(self, stem: str) -> str:
        """A concept's name that is not in use."""
        name = stem
        number = 1
        while name in self._taken:
            number += 1
            name = f"{stem}-{number}"
        self._taken.add(name)
        return name

    def check_declared(self, form: Form) -> None:
        """The planner does not check the names of a problem's facts."""
        if head(form) not in self._names:
            raise refuse(form.place, unknown("predicate", head(form), self._names))

    def predicate(self, atom: Atom) -> Atom:
        """An atom under our name for its predicate."""
        return atom._replace(name=self._names.get(atom.name, atom.name))

    def underlying(self, name: str) -> set[str]:
        """The concepts and the quantities that a derived concept rests on."""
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

    def quantity(self, function: str) -> str:
        """Our name for a function."""
        if function not in self._quantity_names:
            name = self.fresh(function)
            self._quantity_names[function] = name
            self.quantities[name] = self.functions[function]
        return self._quantity_names[function]

    def note_reads(self, concept: str, read: Iterable[str]) -> None:
        """A derived concept is defined by some concepts and quantities."""
        self._reads.add_edges_from((concept, name) for name in read)


def _functions(domain: Form) -> dict[str, list[str]]:
    declared = sections(domain, ":functions")
    for form in declared:
        if isinstance(form, Word) and word(form).removeprefix("-") not in ("", "number"):
            raise unsupported(form, "object fluents")
    return {
        head(form): [variable for variable, _ in typed(items(form)[1:])]
        for form in declared
        if head(form)
    }
