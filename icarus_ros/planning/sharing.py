"""Picks the plan that finishes first, where steps can overlap, and shares its work out further.

The planner's searches with time are good at finding steps, and poor at balancing them among robots.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from icarus_ros.cognition.inference import Beliefs
from icarus_ros.cognition.selection.plans import plannable, predict_plan
from icarus_ros.cognition.value.interference import footprint_of
from icarus_ros.cognition.value.prediction import Predictor
from icarus_ros.cognition.value.resources import in_common, resources_of
from icarus_ros.cognition.value.step_order import schedule
from icarus_ros.cognition.value.trees import Tree
from icarus_ros.language.model import Fact
from icarus_ros.language.task import Task
from icarus_ros.planning.adapting import adapted
from icarus_ros.planning.handovers import handovers

_LONGEST_TIDIED = 100
"""To tidy a plan takes time that grows with the square of its steps."""

_EFFORT = 4000
"""The steps, over all plans, that may be predicted in sharing work out. A count, so that a run repeats."""


class _TimedPlan(NamedTuple):
    """A plan that prediction accepts. The best sorts first: by its `end`, its `work`, and its steps' ends."""

    end: float
    work: float
    ends: float
    steps: tuple[Fact, ...]


class Sharer:
    """Compares and improves the plans for one task from one state."""

    def __init__(self, predictor: Predictor, task: Task, beliefs: Beliefs) -> None:
        self._predictor = predictor
        self._task = task
        self._beliefs = beliefs
        self._effort = _EFFORT

    def earliest(self, plans: Iterable[Sequence[Fact]]) -> list[Fact] | None:
        """None if prediction accepts none of the plans."""
        accepted = [steps for steps in dict.fromkeys(map(tuple, plans)) if self._predicted(steps)]
        timed = [self._timed(self._without_needless_steps(steps)) for steps in accepted]
        best = min((plan for plan in timed if plan), default=None)
        if best is None:
            return None
        while True:
            better = self._with_work_moved(best)
            if better is None:
                return self._without_needless_steps(best.steps)
            best = better

    def is_for_one_robot(self, plan: Sequence[Fact]) -> bool:
        """Whether no step that applies now could run beside a plan's first."""
        predictor = self._predictor
        domain = predictor.compiled.domain
        steps = self._predicted(plan)
        if not steps:
            return False
        resources = resources_of(steps[0], predictor.servers)
        calls = {call for calls in plannable(domain, self._task).values() for call in calls}
        for call in calls:
            for skill, _, rows in predictor.compiled.skills.instances(
                call.name, call.terms, self._beliefs
            ):
                for step in (Tree(skill, row, (), 0.0, 0.0) for row in rows if skill.action):
                    shares = in_common(resources, resources_of(step, predictor.servers))
                    if not (
                        shares
                        or footprint_of(step, domain).clashes_with(footprint_of(steps[0], domain))
                    ):
                        return False
        return True

    def _predicted(self, steps: Sequence[Fact]) -> tuple[Tree, ...]:
        """Empty unless the steps reach the goal."""
        plan = predict_plan(self._predictor, self._task, steps, self._beliefs)
        return plan.steps if plan else ()

    def _timed(self, steps: Sequence[Fact]) -> _TimedPlan | None:
        """The steps in the order in which they can best start."""
        predicted = self._predicted(steps)
        if not predicted:
            return None
        slots = schedule(self._predictor, predicted, self._beliefs, fill_gaps=True)
        order = sorted(range(len(steps)), key=lambda index: slots[index].start)
        reordered = [steps[index] for index in order]
        if reordered != list(steps) and not self._predicted(reordered):
            reordered = list(steps)
            slots = schedule(self._predictor, predicted, self._beliefs)
        ends = [slot.end for slot in slots]
        work = sum(step.cycles for step in predicted)
        return _TimedPlan(
            round(max(ends), 3), round(work, 3), round(sum(ends), 3), tuple(reordered)
        )

    def _with_work_moved(self, plan: _TimedPlan) -> _TimedPlan | None:
        """The first plan that does better because another performer takes some steps over."""
        for steps in handovers(self._predictor, self._predicted(plan.steps), self._beliefs):
            self._effort -= len(plan.steps)
            if self._effort < 0:
                return None
            other = self._timed(steps) if steps else None
            if other and (other.end, other.ends) < (plan.end, plan.ends):
                return other
        return None

    def _without_needless_steps(self, plan: Sequence[Fact]) -> list[Fact]:
        """To a planner that aims at the earliest finish, an idle robot's wandering costs nothing."""
        steps = list(self._predicted(plan))
        state = self._beliefs
        position = 0
        while position < len(steps) <= _LONGEST_TIDIED:
            later, end = adapted(self._predictor, steps[position + 1 :], state)
            shorter = steps[:position] + later
            is_reached = self._predictor.rewards.goal.holds(end)
            if is_reached and self._predicted([step.identity for step in shorter]):
                steps = shorter
            else:
                _, state = adapted(self._predictor, [steps[position]], state)
                position += 1
        return [step.identity for step in steps]
