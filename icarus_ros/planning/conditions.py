"""Bodies as formulas. Attributes are not predicted, so whatever is asked of them becomes a fixed fact."""

from collections.abc import Sequence, Set
from dataclasses import replace

from icarus_ros.cognition.matching.query_compiler import UNSEEDED, Query
from icarus_ros.cognition.matching.relations import Relation
from icarus_ros.cognition.scene import ANY_KIND, Scene
from icarus_ros.cognition.value.pattern_groups import linked_groups
from icarus_ros.language.expressions import Expression, Operation, Variable, variables
from icarus_ros.language.model import Body, Literal, Row, Term, terms_of
from icarus_ros.language.text import as_name
from icarus_ros.planning.problem import Formula, equal, every, negated, quantified, some

PRESENT = "is present"
_OBJECT = "an object"


class Conditions:
    """`facts` gathers the fixed predicates. Objects can be `removed` if some skill does that."""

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
        parts += [
            negated(equal(first.subject, second.subject))
            for index, first in enumerate(body.percepts)
            for second in body.percepts[:index]
            if first.kind == second.kind != ANY_KIND
        ]
        parts += [Literal(PRESENT, (subject,)) for subject in subjects if self._removed]
        parts += [*body.positives, *map(_comparison, plain)]
        for literal in body.negatives:
            free = [v for v in variables(*literal.terms) if v not in body.bound and v not in given]
            parts.append(negated(quantified("exists", free, literal)))
        others = [v for v in shared if v in body.bound and v not in given]
        return quantified("exists", others, every(parts))

    def _fixed(self, body: Body, shared: Sequence[Variable], owner: str) -> Literal:
        """Patterns and tests as one predicate, of the variables that the rest of the body uses."""
        perceived = variables(*(v for pattern in body.percepts for v in pattern.variables))
        terms = tuple(v for v in variables(*perceived, *body.tests) if v in shared)
        ranging = tuple(Literal(_OBJECT, (v,)) for v in terms if v not in perceived)
        query = Query(replace(body, positives=ranging, negatives=()), (), terms)
        rows = frozenset(query.run(self._scene, self._objects, UNSEEDED))
        kinds = [pattern.kind for pattern in body.percepts]
        whole = len(kinds) == 1 and rows == {
            (name,) for name in self._scene.objects.get(kinds[0], ())
        }
        name = f"is {kinds[0]}" if whole and rows else f"fits {owner} {len(self._names)}"
        name = self._names.setdefault((len(terms), rows), name)
        self.facts[name] = rows
        return Literal(name, terms)


def _compares_names(test: Expression, body: Body) -> bool:
    if not isinstance(test, Operation):
        return False
    if test.operator in ("and", "or", "not"):
        return all(_compares_names(operand, body) for operand in test.operands)
    named = [operand in body.names for operand in test.operands]
    simple = all(n or isinstance(o, str | float) for n, o in zip(named, test.operands, strict=True))
    return test.operator in ("=", "equal", "!=") and any(named) and simple


def _comparison(test: Expression) -> Formula:
    assert isinstance(test, Operation)
    if test.operator in ("and", "or", "not"):
        parts = list(map(_comparison, test.operands))
        return (
            negated(*parts)
            if test.operator == "not"
            else (every, some)[test.operator == "or"](parts)
        )
    first, *rest = map(_term, test.operands)
    same = every(equal(first, other) for other in rest)
    return negated(same) if test.operator == "!=" else same


def _term(operand: Expression) -> Term:
    assert not isinstance(operand, Operation)
    return operand if isinstance(operand, Variable) else as_name(operand)
