"""Bodies as formulas. Attributes are not predicted, so whatever is asked of them becomes a fixed fact."""

from collections.abc import Sequence, Set
from dataclasses import replace

from icarus_ros.cognition.matching.query_compiler import UNSEEDED, Query
from icarus_ros.cognition.matching.relations import Relation
from icarus_ros.cognition.scene import ANY_KIND, Scene
from icarus_ros.cognition.value.pattern_groups import linked_groups
from icarus_ros.language.expressions import Expression, Operation, Variable, variables
from icarus_ros.language.model import Body, Literal, Pattern, Row, Term, terms_of
from icarus_ros.language.text import as_name
from icarus_ros.planning.problem import Formula, equal, every, negated, quantified, some

PRESENT = "is present"
"""The predicate that holds of a perceived object until a step removes it."""

_OBJECT = "an object"
_CONNECTIVES = ("and", "or", "not")


class Conditions:
    """Writes bodies as formulas, and gathers in `facts` the fixed predicates that those need.

    Objects can be `removed` if some skill does that.
    """

    def __init__(self, scene: Scene, objects: Set[str], removed: bool) -> None:
        self._scene = scene
        self._removed = removed
        self._objects = {_OBJECT: Relation({(name,) for name in objects})}
        self._names: dict[object, str] = {}
        self.facts: dict[str, Set[Row]] = {}

    def of(self, body: Body, given: Sequence[Variable], owner: str) -> Formula:
        """That a body matches, for some values of the variables that are not `given`."""
        plain = [test for test in body.tests if _compares_names(test, body)]
        measured = [test for test in body.tests if test not in plain]
        subjects = [pattern.subject for pattern in body.percepts]
        shared = variables(*given, *subjects, *terms_of(*body.positives, *body.negatives), *plain)
        parts: list[Formula] = [
            self._fixed(replace(body, percepts=patterns, tests=tests), shared, owner)
            for patterns, tests in linked_groups(body.percepts, measured)
        ]
        parts += _all_different(body.percepts)
        if self._removed:
            parts += [Literal(PRESENT, (subject,)) for subject in subjects]
        parts += [*body.positives, *map(_comparison, plain)]
        bound = body.bound.union(given)
        for literal in body.negatives:
            free = [variable for variable in variables(*literal.terms) if variable not in bound]
            parts.append(negated(quantified("exists", free, literal)))
        matched = body.bound.difference(given)
        others = [variable for variable in shared if variable in matched]
        return quantified("exists", others, every(parts))

    def _fixed(self, body: Body, shared: Sequence[Variable], owner: str) -> Literal:
        """Patterns and tests as one predicate, of the variables that the rest of the body uses."""
        perceived = [variable for pattern in body.percepts for variable in pattern.variables]
        used = variables(*perceived, *body.tests)
        terms = tuple(variable for variable in used if variable in shared)
        # A variable that no pattern gives a value ranges over all objects.
        ranging = tuple(Literal(_OBJECT, (term,)) for term in terms if term not in perceived)
        query = Query(replace(body, positives=ranging, negatives=()), (), terms)
        rows = frozenset(query.run(self._scene, self._objects, UNSEEDED))
        # Predicates that hold of the same rows are one, under the name of the first.
        name = self._names.setdefault((len(terms), rows), self._new_name(body, rows, owner))
        self.facts[name] = rows
        return Literal(name, terms)

    def _new_name(self, body: Body, rows: Set[Row], owner: str) -> str:
        """A predicate that holds of all the objects of one kind is named after that kind."""
        if rows and len(body.percepts) == 1:
            kind = body.percepts[0].kind
            if rows == {(name,) for name in self._scene.objects.get(kind, ())}:
                return f"is {kind}"
        return f"fits {owner} {len(self._names)}"


def _all_different(patterns: Sequence[Pattern]) -> list[Formula]:
    """That patterns of one kind match different objects."""
    return [
        negated(equal(pattern.subject, earlier.subject))
        for index, pattern in enumerate(patterns)
        for earlier in patterns[:index]
        if pattern.kind == earlier.kind != ANY_KIND
    ]


def _compares_names(test: Expression, body: Body) -> bool:
    """Whether a test asks only which objects are the same, and so reads no measurement."""
    if not isinstance(test, Operation):
        return False
    if test.operator in _CONNECTIVES:
        return all(_compares_names(operand, body) for operand in test.operands)
    if test.operator not in ("=", "equal", "!=") or body.names.isdisjoint(test.operands):
        return False
    return all(
        operand in body.names or isinstance(operand, str | float) for operand in test.operands
    )


def _comparison(test: Expression) -> Formula:
    """A test that `_compares_names`, as a formula."""
    assert isinstance(test, Operation)
    if test.operator == "and":
        return every(map(_comparison, test.operands))
    if test.operator == "or":
        return some(map(_comparison, test.operands))
    if test.operator == "not":
        return negated(*map(_comparison, test.operands))
    first, *rest = map(_term, test.operands)
    same = every(equal(first, other) for other in rest)
    return negated(same) if test.operator == "!=" else same


def _term(operand: Expression) -> Term:
    assert not isinstance(operand, Operation)
    return operand if isinstance(operand, Variable) else as_name(operand)
