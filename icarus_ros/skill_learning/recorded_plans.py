"""Finds the plans in a bag that led to their goals."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from icarus_ros.bags.reader import Bag
from icarus_ros.cognition.cycle import Cycle
from icarus_ros.cognition.inference import Inference
from icarus_ros.cognition.value.trees import PLAN
from icarus_ros.language.model import Fact
from icarus_ros.messages.conversion import CYCLE
from icarus_ros.replay.rerun import Rerun, Unreadable, WhatIf
from icarus_ros.skill_learning.examples import Problem


class RecordedPlan(NamedTuple):
    """The identities of a plan's `steps`, and the `problem` as it stood when the plan began."""

    problem: Problem
    steps: tuple[Fact, ...]


def recorded_plans(bag: Bag, inference: Inference) -> Iterator[RecordedPlan]:
    """Each plan of a task whose goal then came to hold. What is unreadable goes to the bag's `losses`."""
    reruns: dict[str, Rerun] = defaultdict(lambda: Rerun(WhatIf()))
    begun: dict[tuple[str, str], list[RecordedPlan]] = defaultdict(list)
    count = 0
    for _, _, message in bag.read(lambda topic: topic.type == CYCLE, lambda message: message):
        rerun = reruns[message.run]
        try:
            replayed = rerun.follow(message)
        except Unreadable as error:
            bag.losses[f"{bag.path}: a recorded cycle is unusable: {error}"] += 1
            continue
        if replayed is None or rerun.faithful is None:
            continue
        cycle = replayed.cycle
        steps = _plan_begun_in(cycle)
        if steps and cycle.present:
            count += 1
            problem = Problem(
                name=f"{bag.path}, plan {count}",
                goal=tuple(cycle.present.goal_texts),
                start=inference.infer(cycle.beliefs.scene, facts=cycle.remembered),
                settings=rerun.faithful[0].settings,
            )
            begun[message.run, cycle.task].append(RecordedPlan(problem, steps))
        if cycle.rewards.goal.holds(cycle.beliefs):
            yield from begun.pop((message.run, cycle.task), ())


def _plan_begun_in(cycle: Cycle) -> tuple[Fact, ...]:
    chosen = cycle.chosen
    if cycle.started and chosen and chosen.tree.decomposition is PLAN and not chosen.tree.begun:
        return tuple(step.identity for step in chosen.steps)
    return ()
