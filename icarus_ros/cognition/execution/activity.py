"""A tree under way, and the resources that it holds."""

from dataclasses import dataclass, replace

from icarus_ros.cognition.inference import Beliefs
from icarus_ros.cognition.value.barred import Barred
from icarus_ros.cognition.value.prediction import Predictor
from icarus_ros.cognition.value.trees import Tree, score
from icarus_ros.language.model import Fact


@dataclass(eq=False)
class Activity:
    """A tree that a task is carrying out.

    It holds the `resources` of its latest step until the next one starts. Every action uses the robot,
    and a wait uses nothing. So an activity keeps the robot from one action to the next, and gives it
    up at a wait. After the wait it is `ready`, and goes on when the robot is free.
    """

    tree: Tree
    """What remains, with the step in flight."""
    resources: frozenset[str]
    done: tuple[str, ...] = ()
    """The steps that have succeeded."""
    attempt: str = ""
    """The id of the attempt in flight."""
    wait: Fact | None = None
    """The wait that it is in, or is ready after. Another tree that took it would repeat this one's work."""

    @property
    def first_step(self) -> Tree | None:
        return next(self.tree.steps(), None)

    @property
    def waiting(self) -> bool:
        return bool(self.attempt) and not self.resources

    @property
    def ready(self) -> bool:
        return not (self.attempt or self.resources)

    def value(self, predictor: Predictor, beliefs: Beliefs) -> float | None:
        """The value of what remains, if it had the robot and every server. None if it no longer applies."""
        tree = self.tree.under_way() if self.attempt else self.tree
        unhindered = replace(predictor, barred=Barred(aside=predictor.barred.aside))
        predicted = unhindered.repredict(tree, beliefs)
        return score(predicted[0], predictor.settings).value if predicted else None
