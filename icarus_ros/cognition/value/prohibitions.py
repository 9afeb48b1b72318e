"""What a domain's `:never` and `:acyclic` forbid a goal to ask for."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations

from icarus_ros.cognition.matching.query_compiler import UNSEEDED, Query
from icarus_ros.cognition.matching.relations import Relation
from icarus_ros.cognition.scene import Scene
from icarus_ros.cognition.value.implications import implied_by
from icarus_ros.language.expressions import Operation, variables
from icarus_ros.language.graphs import find_ring
from icarus_ros.language.model import Body, Domain, Fact, Literal, Row, terms_of
from icarus_ros.language.task import Task

_MOST_BINDINGS_TRIED = 1000

Binding = Mapping[str, str]
"""An object for each of a goal's variables, by the variable's name."""


@dataclass(frozen=True)
class _Breach:
    """Goal literals that break a declaration, for as long as the `distinct` objects differ."""

    literals: tuple[Fact, ...]
    distinct: Row = ()


class Prohibitions:
    """The declarations that bear on one goal, and the bindings of its variables that they allow.

    `asked` has the literals that the goal states or implies, of the concepts that are declared about.
    Only the `variables` in those can make a difference.
    """

    def __init__(self, task: Task, domain: Domain) -> None:
        self._domain = domain
        self._declared = domain.acyclic.union(
            literal.name for never in domain.never for literal in never
        )
        # A variable's name stands in for its object. No name in a goal begins with a question mark.
        named = {variable.name: variable for variable in task.open_goal.bound}
        with_names = [
            (literal.name, tuple(map(str, literal.terms))) for literal in task.open_goal.positives
        ]
        self._goal = [*task.goal, *with_names]
        implied = implied_by(self._goal, domain) if self._declared else {}
        # For each fact that is asked for, the goal literal that states or implies it.
        self._origins = {
            (concept, row): origin
            for (concept, row), origin in implied.items()
            if concept in self._declared
        }
        self.asked = [
            Literal(concept, tuple(named.get(name, name) for name in row))
            for concept, row in self._origins
        ]
        self.variables = variables(*terms_of(*self.asked))
        self.allows = lru_cache(maxsize=4096)(self._allows)

    def _allows(self, objects: Row) -> bool:
        """Whether the goal may be reached with these objects for its `variables`."""
        names = [variable.name for variable in self.variables]
        return not any(self._breaches(dict(zip(names, objects, strict=True))))

    def always_broken_by(self) -> list[Fact]:
        """Goal literals that no binding allows together. Empty if one does, or too many were tried.

        It begins with an object of its own for each variable. A breach can then only be mended
        by making two objects one, where `:never` takes them to differ.
        """
        waiting: list[Binding] = [{variable.name: variable.name for variable in self.variables}]
        blamed: set[Fact] = set()
        for _ in range(_MOST_BINDINGS_TRIED):
            binding = waiting.pop()
            ways_to_mend = {breach: _mended(breach, binding) for breach in self._breaches(binding)}
            if not ways_to_mend:
                return []
            hardest = min(ways_to_mend, key=lambda breach: len(ways_to_mend[breach]))
            blamed.update(hardest.literals)
            waiting += ways_to_mend[hardest]
            if not waiting:
                return [literal for literal in self._goal if literal in blamed]
        return []

    def _breaches(self, binding: Binding) -> Iterator[_Breach]:
        """Each way in which the goal, with this binding, breaks a declaration."""
        origins: dict[Fact, Fact] = {}
        rows: dict[str, set[Row]] = {concept: set() for concept in self._declared}
        for (concept, terms), origin in self._origins.items():
            row = tuple(binding.get(term, term) for term in terms)
            origins.setdefault((concept, row), origin)
            rows[concept].add(row)
        relations = {concept: Relation(rows[concept]) for concept in rows}
        for never in self._domain.never:
            if not all(rows[literal.name] for literal in never):
                continue
            query = _query(never)
            for objects in sorted(query.run(Scene({}), relations, UNSEEDED)):
                values = dict(zip(query.wanted, objects, strict=True))
                yield _Breach(tuple(origins[literal.ground(values)] for literal in never), objects)
        for concept in sorted(self._domain.acyclic):
            ring = find_ring(sorted(rows[concept]))
            if ring:
                yield _Breach(tuple(origins[concept, link] for link in ring))


def _mended(breach: _Breach, binding: Binding) -> list[Binding]:
    """The binding with two of a breach's objects made one, in each way that a variable permits."""
    found: list[Binding] = []
    for first, second in combinations(breach.distinct, 2):
        if first in binding:
            found.append(_replaced(binding, first, second))
        elif second in binding:
            found.append(_replaced(binding, second, first))
    return found


def _replaced(binding: Binding, old: str, new: str) -> Binding:
    return {variable: new if name == old else name for variable, name in binding.items()}


@lru_cache(maxsize=256)
def _query(never: tuple[Literal, ...]) -> Query:
    """A query for the different objects of which a `:never`'s literals are all asked for."""
    wanted = variables(*terms_of(*never))
    tests = tuple(Operation("!=", pair) for pair in combinations(wanted, 2))
    return Query(Body(positives=never, tests=tests), (), wanted)
