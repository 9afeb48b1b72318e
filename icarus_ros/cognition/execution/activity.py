"""A tree under way, and the resources that it holds."""

from dataclasses import dataclass, replace

from icarus_ros.cognition.inference import Beliefs
from icarus_ros.cognition.value.hold_ups import is_held_up, may_be_held_up
from icarus_ros.cognition.value.prediction import Predictor
from icarus_ros.cognition.value.trees import Tree, score
from icarus_ros.language.model import Fact


@dataclass(eq=False)
class Activity:
    """A tree that a task is carrying out.

    It holds the `resources` of its latest step until the next one starts. Every action uses the robot,
    and a wait uses nothing. So an activity keeps the robot from one action to the next, and gives it
    up at a wait. After the wait it is `ready`, and goes on when the robot is free. It is also `ready` if
    it has made way for other work, while a guard or an outage held it up.
    """

    tree: Tree
    """What remains, with the step in flight."""
    resources: frozenset[str]
    done: tuple[str, ...] = ()
    """The steps that have succeeded."""
    attempt: str = ""
    """The id of the attempt in flight."""
    wait: Fact | None = None
    """The step that it waits in, after or for. Another tree that took it would repeat this one's work."""

    @property
    def first_step(self) -> Tree | None:
        return next(self.tree.steps(), None)

    @property
    def waiting(self) -> bool:
        return bool(self.attempt) and not self.resources

    @property
    def ready(self) -> bool:
        return not (self.attempt or self.resources)

    def make_way(self, held_up: Tree) -> None:
        """Give up the robot, while the next step is `held_up`."""
        self.resources = frozenset()
        self.wait = held_up.identity

    def predict(self, predictor: Predictor, beliefs: Beliefs) -> tuple[Tree, Beliefs] | None:
        """What remains and the state after that, if it had the robot. None if it no longer applies."""
        tree = self.tree.under_way() if self.attempt else self.tree
        unhindered = replace(predictor, barred=replace(predictor.barred, waiting=frozenset()))
        return unhindered.repredict(tree, beliefs)

    def value(self, predictor: Predictor, beliefs: Beliefs) -> float | None:
        predicted = self.predict(predictor, beliefs)
        return score(predicted[0], predictor.settings).value if predicted else None

    def held_up_step(self, predictor: Predictor, beliefs: Beliefs) -> Tree | None:
        """Its next step, if that would have to wait."""
        predicted = self.predict(predictor, beliefs) if may_be_held_up(predictor) else None
        if predicted is None:
            return None
        tree, _ = predicted
        return next(tree.steps()) if tree.cycles and is_held_up(predictor, tree, beliefs) else None
