"""Writes a problem with durative actions, so that the planner can aim at the earliest finish.

It is only a guess at how steps may overlap. A plan counts once our own prediction accepts its steps
in the order of their starts.
"""

from collections.abc import Iterator

from icarus_ros.cognition.addresses import Servers
from icarus_ros.language.expressions import Variable
from icarus_ros.language.model import Decomposition, Literal, Term
from icarus_ros.planning.pddl import Pddl, block, listed
from icarus_ros.planning.problem import (
    Compound,
    Formula,
    PlanningOperator,
    PlanningProblem,
    conjuncts,
    literals_in,
    negated,
    outright,
    quantified,
)

_WHOLE = Literal("using the whole robot", ())


class TimedPddl(Pddl):
    """A problem in PDDL 2.1. A step deletes at its start, adds at its end, and locks its resources."""

    requirements = ":adl :typing :derived-predicates :durative-actions :fluents"
    metric = "total-time"

    def __init__(self, problem: PlanningProblem, servers: Servers) -> None:
        skills = [operator.decomposition for operator in problem.operators]
        self._locks = {skill: list(_locks_of(skill, servers)) for skill in skills}
        self._lock_arities = {
            lock.name: len(lock.terms) for locks in self._locks.values() for lock in locks
        }
        super().__init__(problem)

    def _find_arities(self, problem: PlanningProblem) -> dict[str, int]:
        return super()._find_arities(problem) | self._lock_arities

    def _action(self, operator: PlanningOperator) -> str:
        skill = operator.decomposition
        types, precondition = self._types.split(operator)
        locks = self._locks[skill]
        losses = [effect for effect in operator.effects if _comes_at_start(effect, skill)]
        gains = [effect for effect in operator.effects if not _comes_at_start(effect, skill)]
        needs = conjuncts(precondition)
        lasting = [each for each in needs if _lasts(each, losses)]
        lasting += self._unlocked([*needs, *operator.effects], locks)
        free = [negated(lock) for lock in self._in_the_way_of(skill)]
        conditions = [*self._at("at start", [*needs, *free]), *self._at("over all", lasting)]
        effects = [
            *self._at("at start", [*losses, *locks]),
            *self._at("at end", [*gains, *map(negated, locks)]),
        ]
        parts = [
            f":parameters {self._parameters(skill, types)}",
            f":duration (= ?duration {self._seconds(operator)})",
            f":condition {listed('and', *conditions)}",
            f":effect {listed('and', *effects)}",
        ]
        return block(f":durative-action {self._actions(skill.name, skill.key)}", parts, 4)

    def _in_the_way_of(self, skill: Decomposition) -> Iterator[Formula]:
        """That a resource which a step needs is taken."""
        locks = self._locks[skill]
        if _WHOLE in locks:
            for name, arity in self._lock_arities.items():
                anything = [Variable(f"?any {index}") for index in range(arity)]
                yield quantified("exists", anything, Literal(name, tuple(anything)))
        else:
            yield from locks
            if not skill.waits and _WHOLE.name in self._lock_arities:
                yield _WHOLE

    def _unlocked(self, parts: list[Formula], own: list[Literal]) -> Iterator[Formula]:
        """That no other step has a belief for its resource which a step needs or changes."""
        for part in parts:
            is_negated = isinstance(part, Compound) and part.operator == "not"
            literal = part.parts[0] if isinstance(part, Compound) and is_negated else part
            lock = _lock_on(literal) if isinstance(literal, Literal) else None
            if (
                lock
                and lock.name in self._lock_arities
                and all(lock.name != each.name for each in own)
            ):
                yield negated(lock)

    def _at(self, time: str, formulas: list[Formula]) -> list[str]:
        return [listed(time, self._text(formula)) for formula in formulas]


def _locks_of(skill: Decomposition, servers: Servers) -> Iterator[Literal]:
    """That each of a step's resources is taken."""
    if skill.uses is None and not skill.waits:
        yield _WHOLE
        return
    for resource in skill.uses or ():
        if isinstance(resource, Literal):
            yield _lock_on(resource)
        elif isinstance(resource, str):
            yield Literal(f"using the {resource}", ())
        else:
            yield Literal("using ", (resource,))
    name = servers.get(skill.action.name, ()) if skill.action else ()
    if name and skill.action:
        naming = [skill.action.arguments[piece] for piece in name if isinstance(piece, int)]
        terms: list[Term] = [each for each in skill.identifying if each in naming]
        pattern = "".join(piece if isinstance(piece, str) else "-" for piece in name)
        yield Literal(f"serving {pattern} {len(terms)}", tuple(terms))


def _lock_on(belief: Literal) -> Literal:
    return Literal(f"using {belief.name}", belief.terms)


def _comes_at_start(effect: Formula, skill: Decomposition) -> bool:
    """A loss does. So does all that is worked out from the state at the start."""
    is_conditional = bool(skill.whenever) and isinstance(effect, Compound)
    return is_conditional or isinstance(outright(effect), Compound)


def _lasts(need: Formula, losses: list[Formula]) -> bool:
    """Whether a condition is a plain literal that the step itself cannot make false at its start."""
    if isinstance(need, Literal):
        return all(literal.name != need.name for literal in literals_in(*losses))
    return (
        isinstance(need, Compound) and need.operator == "not" and isinstance(need.parts[0], Literal)
    )
