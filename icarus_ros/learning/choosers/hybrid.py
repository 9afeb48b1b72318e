"""The hybrid of the paper's section 4: the model's value, plus what the model keeps missing."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from icarus_ros.cognition.attempts import Verdict
from icarus_ros.cognition.selection.choice import Alternatives
from icarus_ros.cognition.settings import Settings
from icarus_ros.cognition.value.equations import average_change, horizon_cycles
from icarus_ros.cognition.value.trees import Candidate, Tree
from icarus_ros.hrl.core import Memory
from icarus_ros.hrl.icarus3 import LinearValues, Sensed
from icarus_ros.learning.choosers.base import LearningChooser, instructive
from icarus_ros.learning.choosers.learner_state import LearnerState
from icarus_ros.learning.choosers.options_and_paths import sense


@dataclass(frozen=True)
class _ExpectedStep:
    """A chosen step: the skills down to it, the total reward before it, and the predicted change."""

    skills: Sensed
    reward_before: float
    predicted_change: float


class Hybrid(LearningChooser):
    """Chooses trees by their predicted value, corrected by what prediction has missed before.

    A tree is worth its A, and the unpredicted reward of its steps spread over the same time.
    After each step, the perceived change in reward less the predicted one is the *surprise*.
    ICARUS/3's linear functions learn it, on the skills from the top of the tree down to that step.
    """

    candidates_needed: int | None = None

    def __init__(self, memory: Memory, settings: Settings) -> None:
        super().__init__(memory, settings)
        self._surprises = LinearValues(memory)
        self._taken: _ExpectedStep | None = None

    def choose(self, alternatives: Alternatives) -> Candidate | None:
        self._learn_surprise(alternatives)
        now = LearnerState(alternatives.state, alternatives.predictor)
        running = alternatives.running
        under_way = running if running and running.tree.started else None
        if under_way and not alternatives.faltered:
            choice = under_way
        else:
            picked = self._pick(alternatives, now)
            if picked is None:
                return under_way
            choice = picked
        self._taken = _ExpectedStep(
            skills=next(_paths(choice.tree, now)),
            reward_before=alternatives.predictor.reward(alternatives.state),
            predicted_change=choice.steps[0].change,
        )
        return choice

    def goal_reached(self, alternatives: Alternatives) -> None:
        self._learn_surprise(alternatives)

    def _pick(self, alternatives: Alternatives, now: LearnerState) -> Candidate | None:
        promising = [candidate for candidate in alternatives.candidates if candidate.value > 0]
        if not promising:
            return None
        worth = partial(self._worth, now)
        choice = self.memory.pick(promising, worth)
        # Only a goal is reason enough to do what is expected to turn out badly.
        if not alternatives.task.has_goal and worth(choice) <= 0:
            return None
        return choice

    def _learn_surprise(self, alternatives: Alternatives) -> None:
        """Learn from the step that has just ended, if any."""
        self.is_new_task()  # If it is, the last task's attempt is dropped.
        taken = self._taken
        if self.ended and taken and instructive(self.ended):
            perceived = alternatives.predictor.reward(alternatives.state) - taken.reward_before
            predicted = taken.predicted_change if self.ended.verdict is Verdict.SUCCEEDED else 0.0
            self._surprises.forget()
            self._surprises.learn(taken.skills, perceived - predicted, 1)
        self.ended = None
        self._taken = None

    def _worth(self, now: LearnerState, candidate: Candidate) -> float:
        horizon = horizon_cycles(self.settings.horizon, self.settings.rate)
        surprise = sum(map(self._surprises.value, _paths(candidate.tree, now)))
        return candidate.value + average_change(surprise, 0.0, candidate.tree.cycles, horizon)


def _paths(tree: Tree, now: LearnerState) -> Iterator[Sensed]:
    """For each step, the skills from the top of the tree down to it, with their features."""
    name, sensors = sense(tree.decomposition, tree.objects, now)
    # Beliefs will have changed by the time of a later step, so only the features are kept.
    features = {sensor: value for sensor, value in sensors.items() if sensor.startswith(":")}
    own = (name, features)
    if tree.decomposition.action:
        yield [own]
    for child in tree.children:
        for path in _paths(child, now):
            yield [own, *path]
