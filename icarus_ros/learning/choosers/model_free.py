"""A chooser that asks an `hrl` learner for one step at a time."""

from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from icarus_ros.cognition.attempts import Verdict
from icarus_ros.cognition.selection.choice import Alternatives
from icarus_ros.cognition.settings import Settings
from icarus_ros.cognition.value.trees import Candidate, score
from icarus_ros.hrl.core import Episode, Learner, Memory, Transition
from icarus_ros.language.model import Domain, Literal, open_call
from icarus_ros.language.task import Task
from icarus_ros.learning.choosers.base import LearningChooser, instructive
from icarus_ros.learning.choosers.learner_state import LearnerState
from icarus_ros.learning.choosers.skill_graph import REST, Instance, SkillGraph

Build = Callable[[SkillGraph, list[Literal], Memory], Learner]
"""Makes a learner from the skill graph and the primitive skills within it."""


@dataclass(frozen=True)
class _ChosenStep:
    """The step that the learner chose, if it had any, and the situation in which it chose."""

    step: Instance | None
    situation: LearnerState


class ModelFree(LearningChooser):
    """Chooses one step at a time, by asking an `hrl` learner.

    A step's reward is the change in total reward that was perceived across it.
    In a maintained task it is the total itself, for the step's share of the horizon. The two differ
    by a potential, so they favour the same policy; the first suits episodes, the second endless work.
    A `cautious` chooser picks nothing in a situation that it has learned nothing about.
    """

    candidates_needed: int | None = 0

    def __init__(
        self, build: Build, memory: Memory, settings: Settings, cautious: bool = False
    ) -> None:
        super().__init__(memory, settings)
        self._build = build
        self._known = _parts_of_keys(memory) if cautious else None
        self._episode: Episode[Any] | None = None
        self._chosen: _ChosenStep | None = None

    def choose(self, alternatives: Alternatives) -> Candidate | None:
        if self.is_new_task():
            self._chosen = None
        faltered = self.ended is not None and self.ended.verdict is not Verdict.SUCCEEDED
        now = LearnerState(alternatives.state, alternatives.predictor, faltered)
        if self.ended:
            self._report(alternatives, now, terminal=False)
        elif self._chosen and not _stands(self._chosen, now):
            self._chosen = None
        if self._chosen is None:
            self._begin(alternatives, now)
        step = self._chosen.step if self._chosen else None
        if step is None or step.decomposition is None or not self._knows(now):
            return None
        finished = alternatives.predictor.complete_tree(
            step.decomposition, step.bindings, (), alternatives.state, alternatives.state
        )
        return score(finished[0], self.settings) if finished else None

    def goal_reached(self, alternatives: Alternatives) -> None:
        if not self.is_new_task() and self.ended:
            now = LearnerState(alternatives.state, alternatives.predictor)
            self._report(alternatives, now, terminal=True)
        self._chosen = None

    def _knows(self, now: LearnerState) -> bool:
        """Whether enough has been learned to act here. Only a cautious chooser ever says no."""
        if self._known is None:
            return True
        if self.settings.learner == "icarus3":
            # ICARUS/3 learns of sensors, not situations, so any learning at all must do.
            return bool(self._known)
        return now.key in self._known

    def _begin(self, alternatives: Alternatives, now: LearnerState) -> None:
        """Start an episode, and take its first step."""
        domain = alternatives.predictor.compiled.domain
        task = alternatives.task
        primitives = _primitives(domain, task)
        # A skill with no effects already serves for waiting.
        can_wait = any(
            not decomposition.predicted
            for call in primitives
            for decomposition in domain.skills[call.name].decompositions
        )
        graph = SkillGraph(task.skills, may_rest=not task.has_goal and not can_wait)
        self._episode = self._build(graph, primitives, self.memory).episode(now)
        self._take(next(self._episode, None), now)

    def _report(self, alternatives: Alternatives, now: LearnerState, terminal: bool) -> None:
        """Tell the learner how its step turned out, and take its next one."""
        attempt = self.ended
        chosen = self._chosen
        self.ended = None
        self._chosen = None
        if not (attempt and chosen and self._episode and instructive(attempt)):
            return
        total_reward = alternatives.predictor.reward
        discount = self.discount(attempt)
        if alternatives.task.maintain:
            share_of_horizon = 1.0 if terminal else 1 - discount
            reward = share_of_horizon * total_reward(now.beliefs)
        else:
            change = total_reward(now.beliefs) - total_reward(chosen.situation.beliefs)
            reward = discount * change
        with suppress(StopIteration):
            next_step = self._episode.send(Transition(now, reward, discount, terminal))
            self._take(next_step, now)

    def _take(self, step: Instance | None, now: LearnerState) -> None:
        self._chosen = _ChosenStep(step, now)
        if step is REST and self._episode:
            with suppress(StopIteration):
                self._episode.send(Transition(now, 0.0, 1.0, terminal=True))


def _stands(chosen: _ChosenStep, now: LearnerState) -> bool:
    """Whether a choice that has not been carried out yet is still good."""
    if chosen.situation.beliefs.relations is not now.beliefs.relations:
        return False
    step = chosen.step
    if step is None or step.decomposition is None:
        return step is REST
    objects = tuple(map(str, step.objects))
    skills = now.predictor.compiled.skills
    applies = skills.measure(step.decomposition, objects, now.beliefs) is not None
    return applies and not now.predictor.barred.bars(step.decomposition, objects)


def _parts_of_keys(memory: Memory) -> set[Hashable]:
    """All that the table has learned about. A key of one part is only bookkeeping."""
    parts: set[Hashable] = set()
    for key in memory.table:
        if isinstance(key, tuple) and len(key) > 1:
            parts.update(key)
    return parts


def _primitives(domain: Domain, task: Task) -> list[Literal]:
    """Calls of the primitive skills that the task's skills can come to."""
    calls = {call.name: call for call in task.skills}
    waiting = list(calls)
    while waiting:
        for decomposition in domain.skills[waiting.pop()].decompositions:
            for subskill in decomposition.subskills:
                name = subskill.name
                if name not in calls:
                    calls[name] = open_call(name, domain.skills[name].arity)
                    waiting.append(name)
    below = [call for call in calls.values() if call not in task.skills]
    return [
        call
        for call in (*task.skills, *below)
        if any(decomposition.action for decomposition in domain.skills[call.name].decompositions)
    ]
