"""A tree under way, and the resources that it keeps."""

from dataclasses import dataclass, field
from itertools import islice

from icarus_ros.cognition.execution.keeping import kept_for
from icarus_ros.cognition.value.prediction import Predictor
from icarus_ros.cognition.value.resources import (
    NO_RESOURCES,
    WHOLE_ROBOT,
    Resources,
    declared_resources,
)
from icarus_ros.cognition.value.trees import StaysSkipped, Tree
from icarus_ros.language.model import Fact


@dataclass(eq=False)
class Activity:
    """A tree that a task is carrying out.

    At most one activity `leads`: the next decision is about it. Where no steps overlap, an activity
    leads from one action to the next, and stops at a wait. Otherwise `turns.py` picks one in each cycle.
    An activity is `ready` if it does not lead and has nothing in flight.
    """

    tree: Tree
    """What remains, with the steps in flight."""
    leads: bool = True
    kept: Resources = NO_RESOURCES
    """What its steps have used, and it needs again. `keeping.py` says what that is."""
    done: tuple[str, ...] = ()
    """The steps that have succeeded."""
    attempts: tuple[str, ...] = ()
    """The ids of those in flight."""
    wait: Fact | None = None
    """The step that it waits in, after or for. Another tree that took it would repeat this one's work."""
    faltered: bool = False
    """Whether its last action ended with any verdict but success."""
    _paths: dict[str, tuple[Tree, tuple[Tree, ...]]] = field(default_factory=dict, init=False)
    """The answers of `path_of`, each with the tree that it was for."""

    @property
    def first_step(self) -> Tree | None:
        return next(self.tree.steps(), None)

    @property
    def in_flight(self) -> list[Tree]:
        steps = (step for step in self.tree.front_steps() if step.attempt)
        return list(islice(steps, len(self.attempts)))

    @property
    def waiting(self) -> bool:
        """Whether it has steps in flight, and all are waits that use nothing."""
        return bool(self.in_flight) and not self._holding_steps

    @property
    def is_interruptible(self) -> bool:
        """Whether it has steps in flight that hold something, and all of those may be cut short."""
        steps = self._holding_steps
        return bool(steps) and all(step.decomposition.interruptible for step in steps)

    @property
    def ready(self) -> bool:
        return not (self.attempts or self.leads)

    def begin(self, tree: Tree, attempt: str, predictor: Predictor) -> None:
        """Go on with a tree whose first step has started."""
        step = next(tree.steps())
        self.kept = kept_for(tree, self.kept, predictor)
        self.tree = tree.with_first(step).with_attempt(attempt)
        self.attempts += (attempt,)
        self.leads = not step.decomposition.waits
        if step.decomposition.waits:
            self.wait = step.identity

    def path_of(self, attempt: str) -> tuple[Tree, ...]:
        """The step with this attempt, and then the skills that it is part of."""
        tree, path = self._paths.get(attempt, (None, ()))
        if tree is not self.tree:
            path = next(self.tree.with_attempt_first(attempt).paths())
            self._paths[attempt] = (self.tree, path)
        return path

    def put_first(self, attempt: str) -> Tree:
        """Make the step with this attempt its tree's first, and return that step."""
        self.tree = self.tree.with_attempt_first(attempt)
        return next(self.tree.steps())

    def pass_step(
        self, attempt: str, stays_skipped: StaysSkipped, predictor: Predictor
    ) -> tuple[list[Tree], Tree | None]:
        """The skills that end with an attempt's step, innermost first, and what then remains."""
        step = self.put_first(attempt)
        completed, rest = self.tree.after_first_step(stays_skipped)
        self.kept = kept_for(rest, self.kept | declared_resources(step), predictor)
        self.tree = rest or self.tree
        self._forget(attempt)
        return completed, rest

    def release(self, attempt: str) -> None:
        """An attempt is over, and its step is still to do. The robot may have stopped anywhere in it."""
        step = self.put_first(attempt)
        self.kept |= declared_resources(step) - WHOLE_ROBOT
        self.tree = self.tree.with_attempt("")
        self._forget(attempt)

    def make_way(self, held_up: Tree | None = None) -> None:
        """Give up the lead and all resources, perhaps because the next step is `held_up`."""
        self.leads = False
        self.kept = NO_RESOURCES
        if held_up:
            self.wait = held_up.identity

    @property
    def _holding_steps(self) -> list[Tree]:
        """Its steps in flight, less the waits that use nothing."""
        steps = self.in_flight
        return [step for step in steps if step.decomposition.uses or not step.decomposition.waits]

    def _forget(self, attempt: str) -> None:
        self.attempts = tuple(each for each in self.attempts if each != attempt)
        self._paths.pop(attempt, None)
