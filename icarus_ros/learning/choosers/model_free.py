"""A chooser that asks an `hrl` learner for one step at a time."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from icarus_ros.cognition.attempts import Verdict
from icarus_ros.cognition.selection.choice import Alternatives
from icarus_ros.cognition.settings import Settings
from icarus_ros.cognition.value.trees import Candidate, score
from icarus_ros.hrl.core import Episode, Learner, Memory, Transition
from icarus_ros.language.model import Domain, Literal
from icarus_ros.language.task import Task, open_call
from icarus_ros.learning.choosers.base import LearningChooser, instructive
from icarus_ros.learning.choosers.situation import Situation
from icarus_ros.learning.choosers.skill_graph import REST, Instance, SkillGraph

Build = Callable[[SkillGraph, list[Literal], Memory], Learner]
"""Makes a learner from the skill graph and the primitive skills within it."""


class ModelFree(LearningChooser):
    """A step's reward is the change in total reward that was perceived across it.

    In a maintained task it is the total itself, for the step's share of the horizon. The two differ
    by a potential, so they favour the same policy; the first suits episodes, the second endless work.
    A `cautious` one picks nothing in a situation that it has learned nothing about.
    """

    candidates_needed: int | None = 0

    def __init__(
        self, build: Build, memory: Memory, settings: Settings, cautious: bool = False
    ) -> None:
        super().__init__(memory, settings)
        self._build = build
        parts = (key for key in memory.table if isinstance(key, tuple) and len(key) > 1)
        self._known = {part for key in parts for part in key} if cautious else None
        self._episode: Episode[Any] | None = None
        self._chosen: tuple[Instance | None, Situation] | None = None

    def choose(self, alternatives: Alternatives) -> Candidate | None:
        if self.is_new_task():
            self._chosen = None
        faltered = self.ended is not None and self.ended.verdict is not Verdict.SUCCEEDED
        now = Situation(alternatives.state, alternatives.predictor, faltered)
        if self.ended:
            self._report(alternatives, now, terminal=False)
        elif self._chosen and not self._stands(now):
            self._chosen = None
        if self._chosen is None:
            self._begin(alternatives, now)
        step = self._chosen[0] if self._chosen else None
        if step is None or step.decomposition is None or not self._knows(now):
            return None
        finished = alternatives.predictor.complete_tree(
            step.decomposition, step.bindings, (), alternatives.state, alternatives.state
        )
        return score(finished[0], self.settings) if finished else None

    def goal_reached(self, alternatives: Alternatives) -> None:
        if not self.is_new_task() and self.ended:
            self._report(
                alternatives, Situation(alternatives.state, alternatives.predictor), terminal=True
            )
        self._chosen = None

    def _knows(self, now: Situation) -> bool:
        """ICARUS/3 learns of sensors, not situations, so any learning at all must do."""
        known = self._known
        return known is None or (
            bool(known) if self.settings.learner == "icarus3" else now.key in known
        )

    def _begin(self, alternatives: Alternatives, now: Situation) -> None:
        domain = alternatives.predictor.compiled.domain
        task = alternatives.task
        primitives = _primitives(domain, task)
        # A skill with no effects already serves for waiting.
        waits = any(
            not w.adds + w.deletes for c in primitives for w in domain.skills[c.name].decompositions
        )
        graph = SkillGraph(task.skills, may_rest=not task.has_goal and not waits)
        self._episode = self._build(graph, primitives, self.memory).episode(now)
        self._take(next(self._episode, None), now)

    def _report(self, alternatives: Alternatives, now: Situation, terminal: bool) -> None:
        attempt = self.ended
        chosen = self._chosen
        self.ended = self._chosen = None
        if not (attempt and chosen and self._episode and instructive(attempt)):
            return
        total = alternatives.predictor.reward
        discount = self.discount(attempt)
        reward = discount * (total(now.beliefs) - total(chosen[1].beliefs))
        if alternatives.task.maintain:
            reward = (1 - discount * (not terminal)) * total(now.beliefs)
        with suppress(StopIteration):
            self._take(self._episode.send(Transition(now, reward, discount, terminal)), now)

    def _take(self, step: Instance | None, now: Situation) -> None:
        self._chosen = step, now
        if step is REST and self._episode:
            with suppress(StopIteration):
                self._episode.send(Transition(now, 0.0, 1.0, terminal=True))

    def _stands(self, now: Situation) -> bool:
        """Whether a choice that has not been carried out yet is still good."""
        step, then = self._chosen or (None, now)
        if then.beliefs.relations is not now.beliefs.relations:
            return False
        if step is None or step.decomposition is None:
            return step is REST
        objects = tuple(map(str, step.objects))
        predictor = now.predictor
        applies = (
            predictor.compiled.skills.measure(step.decomposition, objects, now.beliefs) is not None
        )
        return applies and not predictor.barred.bars(step.decomposition, objects)


def _primitives(domain: Domain, task: Task) -> list[Literal]:
    """Calls of the primitive skills that the task's skills can come to."""
    calls = {call.name: call for call in task.skills}
    waiting = list(calls)
    while waiting:
        for decomposition in domain.skills[waiting.pop()].decompositions:
            for name in (call.name for call in decomposition.subskills if call.name not in calls):
                calls[name] = open_call(name, domain.skills[name].arity)
                waiting.append(name)
    given = [*task.skills, *(call for call in calls.values() if call not in task.skills)]
    return [
        call
        for call in given
        if any(decomposition.action for decomposition in domain.skills[call.name].decompositions)
    ]
