"""The hybrid of the paper's section 4: the model's value, plus what the model keeps missing."""

from collections.abc import Iterator
from functools import partial

from icarus_ros.cognition.attempts import Verdict
from icarus_ros.cognition.selection.choice import Alternatives
from icarus_ros.cognition.settings import Settings
from icarus_ros.cognition.value.equations import (
    average_change,
    horizon_cycles,
)
from icarus_ros.cognition.value.trees import Candidate, Tree
from icarus_ros.hrl.core import Memory
from icarus_ros.hrl.icarus3 import LinearValues, Sensed
from icarus_ros.learning.choosers.base import LearningChooser, instructive
from icarus_ros.learning.choosers.options_and_paths import sense
from icarus_ros.learning.choosers.situation import Situation


class Hybrid(LearningChooser):
    """A tree is worth its A, and the unpredicted reward of its steps spread over the same time.

    After each step, the perceived change in reward less the predicted one is the *surprise*.
    ICARUS/3's linear functions learn it, on the skills from the top of the tree down to that step.
    """

    candidates_needed: int | None = None

    def __init__(self, memory: Memory, settings: Settings) -> None:
        super().__init__(memory, settings)
        self._surprises = LinearValues(memory)
        self._taken: tuple[Sensed, float, float] | None = None

    def choose(self, alternatives: Alternatives) -> Candidate | None:
        self.goal_reached(alternatives)
        now = Situation(alternatives.state, alternatives.predictor)
        running = alternatives.running
        worth = partial(self._worth, now)
        choice: Candidate | None
        if running and running.tree.started and not alternatives.faltered:
            choice = running
        else:
            ranked = [candidate for candidate in alternatives.candidates if candidate.value > 0]
            choice = self.memory.pick(ranked, worth) if ranked else None
            # Only a goal is reason enough to do what is expected to turn out badly.
            if choice is None or (not alternatives.task.has_goal and worth(choice) <= 0):
                return running if running and running.tree.started else None
        before = alternatives.predictor.reward(alternatives.state)
        self._taken = next(_paths(choice.tree, now)), before, choice.steps[0].change
        return choice

    def goal_reached(self, alternatives: Alternatives) -> None:
        self.is_new_task()
        if self.ended and self._taken and instructive(self.ended):
            skills, before, predicted = self._taken
            surprise = alternatives.predictor.reward(alternatives.state) - before
            self._surprises.forget()
            self._surprises.learn(
                skills, surprise - predicted * (self.ended.verdict is Verdict.SUCCEEDED), 1
            )
        self.ended = self._taken = None

    def _worth(self, now: Situation, candidate: Candidate) -> float:
        horizon = horizon_cycles(self.settings.horizon, self.settings.rate)
        surprise = sum(map(self._surprises.value, _paths(candidate.tree, now)))
        return candidate.value + average_change(surprise, 0.0, candidate.tree.cycles, horizon)


def _paths(tree: Tree, now: Situation) -> Iterator[Sensed]:
    """For each step, the skills from the top of the tree down to it, with their features."""
    name, sensors = sense(tree.decomposition, tree.objects, now)
    # Beliefs will have changed by the time of a later step, so only the features are kept.
    own = name, {sensor: value for sensor, value in sensors.items() if sensor.startswith(":")}
    if tree.decomposition.action:
        yield [own]
    for child in tree.children:
        yield from ([own, *path] for path in _paths(child, now))
