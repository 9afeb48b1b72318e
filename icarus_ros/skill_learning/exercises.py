"""Sets a skill small problems of its own, from states that the plans pass through.

A good plan avoids awkward states, such as a full hand. A large problem or a disturbance leads to them.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from random import Random
from typing import NamedTuple

from icarus_ros.cognition.inference import Beliefs
from icarus_ros.cognition.matching.query_compiler import UNSEEDED, kept_query
from icarus_ros.language.expressions import variables
from icarus_ros.language.model import Body, Domain, Literal, Row
from icarus_ros.skill_learning.examples import Example, Problem
from icarus_ros.skill_learning.ways import Condition, Way

_TRIES = 200
_PLAN_SECONDS = 2.0


class Exercise(NamedTuple):
    """A `problem` whose goal is one literal about some `objects`."""

    problem: Problem
    objects: Row


def exercises(
    ways: Sequence[Way], examples: Sequence[Example], domain: Domain
) -> Iterator[Exercise]:
    """For the skill that has these ways. They are the same each time."""
    random = Random(0)
    for _ in range(_TRIES):
        way = random.choice(ways)
        example = random.choice(examples)
        start = random.choice(example.states)
        candidates = _false_heads(way, start, domain)
        if candidates:
            objects = random.choice(candidates)
            goal = Condition(Literal(way.head.literal.name, objects), way.head.holds)
            settings = replace(example.problem.settings, plan_time=_PLAN_SECONDS)
            yield Exercise(Problem("an exercise", (str(goal),), start, settings), objects)


def _false_heads(way: Way, state: Beliefs, domain: Domain) -> list[Row]:
    """The objects for a way's head, where the fixed facts allow its step, and the head is not achieved."""
    head = way.head.literal
    conditions = way.step.start_conditions
    allowing = Body(
        percepts=tuple(replace(each, attributes=()) for each in conditions.percepts),
        positives=tuple(each for each in conditions.positives if each.name in domain.fixed),
    )
    wanted = variables(*head.terms)
    if not allowing.bound.issuperset(wanted):
        return []
    rows = kept_query(allowing, (), wanted, domain).run(state.scene, state.relations, UNSEEDED)
    facts = {head.ground(dict(zip(wanted, row, strict=True))) for row in set(rows)}
    return sorted(fact[1] for fact in facts if (fact in state) != way.head.holds)
