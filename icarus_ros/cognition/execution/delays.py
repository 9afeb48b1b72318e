"""Keeps a long, cheap tree from delaying an urgent one that will soon be able to go on.

Reward is paid on every cycle, so to delay a tree costs its C for each cycle of the delay. A new tree
starts now unless the delay that it causes costs far more than its own would, if it went second.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from icarus_ros.cognition.addresses import Servers
from icarus_ros.cognition.execution.running_task import RunningTask
from icarus_ros.cognition.execution.situation import Situation, StepInFlight
from icarus_ros.cognition.inference import Beliefs
from icarus_ros.cognition.value.prediction import Predictor
from icarus_ros.cognition.value.resources import (
    Resources,
    in_common,
    resources_of,
    resources_of_all,
)
from icarus_ros.cognition.value.trees import Tree
from icarus_ros.language.model import Fact

_MARGIN = 2.0
"""How many times as much the delay must cost. The end of a wait is only a guess."""

_STAGES = 8
"""The time that a wait has left is reckoned anew so often, since each change begins a new search."""


class DueTree(NamedTuple):
    """A tree that `wants` some resources, `due_in` so many cycles. It then takes `cycles`, and has this C."""

    skill: Fact
    wants: Resources
    due_in: float
    cycles: float
    change: float


@dataclass(frozen=True)
class Delays:
    """The search's `Restriction` to trees that delay none of those that are `due` unduly."""

    due: tuple[DueTree, ...]
    servers: Servers = field(compare=False)

    @property
    def names(self) -> Iterable[str]:
        return ()

    def admits_first(self, step: Tree, state: Beliefs) -> bool:
        return True

    def refusal(self, tree: Tree, state: Beliefs) -> str:
        for due in self.due:
            cost_of_going_first = due.change * self._delay(tree, due)
            cost_of_going_second = max(tree.change, 0.0) * (due.due_in + due.cycles)
            if cost_of_going_first > _MARGIN * cost_of_going_second:
                return f"it would delay {state.scene.show(due.skill)}, which is worth far more"
        return ""

    def _delay(self, tree: Tree, due: DueTree) -> float:
        """The cycles for which a tree would have what another wants, up to its own first wait."""
        delay = 0.0
        end = 0.0
        for step in tree.steps():
            resources = resources_of(step, self.servers)
            if not resources:
                break
            end += step.cycles
            if in_common(resources, due.wants):
                delay += min(step.cycles, max(end - due.due_in, 0.0))
        return delay


def due_after_waits(task: RunningTask, situation: Situation) -> Delays:
    """For the activities that are in a wait, and have something to gain after it."""
    predictor = task.predictor
    due = []
    for activity in task.activities:
        predicted = task.predict(activity.tree, situation.beliefs) if activity.waiting else None
        if predicted is None:
            continue
        tree, _ = predicted
        later = [step for step in tree.steps() if not step.attempt]
        if tree.change <= 0 or not later:
            continue
        due_in = max(
            cycles_left(wait, predictor, situation) for wait in situation.steps_of(activity)
        )
        wants = resources_of_all(later[:1], predictor.servers)
        cycles = sum(step.cycles for step in later)
        due.append(DueTree(tree.instance, wants, due_in, cycles, tree.change))
    return Delays(tuple(due), predictor.servers)


class StepStage(NamedTuple):
    """A part of a step, from its `start` to its `end`. During it, the step is expected to be `over` then.

    That was last put off `since` some time. The times are in seconds from the step's beginning.
    """

    start: float
    end: float
    since: float
    over: float


def stage_of(
    running: StepInFlight, predictor: Predictor, beliefs: Beliefs, now: float
) -> StepStage:
    """A step that is late is expected to be up to twice as late."""
    rate = predictor.settings.rate
    step = running.step
    learned = predictor.cycles(step.decomposition, step.objects, beliefs) / rate
    usual = learned if running.seconds is None else max(running.seconds, 1 / rate)
    lasted = max(now - running.began, 0.0)
    since = 0.0
    over = usual
    while over <= lasted:
        since = over
        over += max(over - usual, usual / _STAGES)
    length = (over - since) / _STAGES
    start = since + math.floor((lasted - since) / length) * length
    return StepStage(start, start + length, since, over)


def cycles_left(running: StepInFlight, predictor: Predictor, situation: Situation) -> float:
    stage = stage_of(running, predictor, situation.beliefs, situation.now)
    return (stage.over - stage.start) * predictor.settings.rate
