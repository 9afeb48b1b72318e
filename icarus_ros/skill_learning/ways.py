"""A way to achieve a literal: achieve some of a primitive skill's conditions, and then take that step.

A way is in the variables of its primitive skill, so that it reads like the user's own text.
"""

from collections.abc import Set
from dataclasses import dataclass, replace
from typing import NamedTuple

from icarus_ros.language.expressions import Variable, variables
from icarus_ros.language.model import Body, Decomposition, Literal, Pattern, Term, terms_of


class Aim(NamedTuple):
    """What a learned skill achieves: that a belief of a `concept` holds, or else that it does not."""

    concept: str
    holds: bool


class Condition(NamedTuple):
    """A literal that must hold, or else must not."""

    literal: Literal
    holds: bool

    @property
    def aim(self) -> Aim:
        return Aim(self.literal.name, self.holds)

    @property
    def variables(self) -> set[Variable]:
        return set(variables(*self.literal.terms))

    def __str__(self) -> str:
        return str(self.literal) if self.holds else f"(not {self.literal})"


@dataclass(frozen=True)
class Way:
    """The `step` brings about the `head`, once the `subgoals` have been achieved in their order.

    A `link` is a belief that the step clears. It ties the step to an object that only the head names.
    """

    head: Condition
    step: Decomposition
    link: Literal | None = None
    subgoals: tuple[Condition, ...] = ()

    @property
    def bare(self) -> "Way":
        """The same way with no subgoals, by which it is known."""
        return replace(self, subgoals=())

    @property
    def call(self) -> Literal:
        return Literal(self.step.name, self.step.parameters)

    def reordered(self) -> list["Way"]:
        """The same way with each of its other subgoals last."""
        return [
            replace(self, subgoals=(*(each for each in self.subgoals if each != last), last))
            for last in self.subgoals[:-1]
        ]

    def body(self, fixed: Set[str]) -> Body:
        """What must hold at its start, so that it finds the objects for its subgoals.

        All else is left to the step. `fixed` names the concepts that no step changes.
        """
        if not (self.subgoals or self.link):
            return Body()
        links = [self.link] if self.link else []
        given = self.head.variables
        chosen = (
            set(variables(*terms_of(*links, *(each.literal for each in self.subgoals)))) - given
        )
        others = [each for each in conditions_of(self.step) if each not in self.subgoals]
        facts = [each for each in others if each.holds and each.literal.name in fixed]
        known = given | _with_linked(chosen, facts, given)
        kept = [each for each in others if each.variables & _bound_by(self.step) <= known]
        positives = (*links, *(each.literal for each in kept if each.holds))
        bound = given.union(variables(*terms_of(*positives)))
        patterns = [_about(pattern, known) for pattern in self.step.body.percepts]
        percepts = tuple(each for each in patterns if each and set(each.variables) - bound)
        left_open = known - bound - Body(percepts).bound
        negatives = [
            each for each in kept if not each.holds and left_open.isdisjoint(each.variables)
        ]
        return Body(percepts, positives, tuple(each.literal for each in negatives))

    def is_well_formed(self, fixed: Set[str]) -> bool:
        """A subgoal may find objects for those after it, unless it is a negation."""
        bound = self.head.variables | self.body(fixed).bound
        for subgoal in self.subgoals:
            if not (subgoal.holds or subgoal.variables <= bound):
                return False
            bound |= subgoal.variables
        return True


def conditions_of(step: Decomposition) -> list[Condition]:
    body = step.start_conditions
    positives = [Condition(literal, True) for literal in body.positives]
    return positives + [Condition(literal, False) for literal in body.negatives]


def _bound_by(step: Decomposition) -> frozenset[Variable]:
    """Its variables, except those that mean "no object"."""
    return step.start_conditions.bound.union(step.parameters)


def _with_linked(
    chosen: set[Variable], facts: list[Condition], given: set[Variable]
) -> set[Variable]:
    """Some variables, and those that a chain of facts links to them without passing a given one."""
    while True:
        linked = [each.variables - given for each in facts if each.variables & chosen]
        more = chosen.union(*linked)
        if more == chosen:
            return chosen
        chosen = more


def _about(pattern: Pattern, known: Set[Term]) -> Pattern | None:
    """What a pattern says of some objects, without its measurements."""
    if isinstance(pattern.subject, Variable) and pattern.subject not in known:
        return None
    attributes = [
        (name, value)
        for name, value in pattern.attributes
        if not isinstance(value, Variable) or value in known
    ]
    return replace(pattern, attributes=tuple(attributes))
