"""A tree under way, and the resources that it keeps."""

from dataclasses import dataclass
from itertools import islice

from icarus_ros.cognition.value.resources import (
    NO_RESOURCES,
    WHOLE_ROBOT,
    Resources,
    declared_resources,
    kept_for,
)
from icarus_ros.cognition.value.trees import Tree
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
    """What its last step used, and its next one uses too."""
    done: tuple[str, ...] = ()
    """The steps that have succeeded."""
    attempts: tuple[str, ...] = ()
    """The ids of those in flight."""
    wait: Fact | None = None
    """The step that it waits in, after or for. Another tree that took it would repeat this one's work."""
    faltered: bool = False
    """Whether its last action ended with any verdict but success."""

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
        steps = self.in_flight
        return bool(steps) and all(map(_is_free_wait, steps))

    @property
    def ready(self) -> bool:
        return not (self.attempts or self.leads)

    def begin(self, tree: Tree, attempt: str) -> None:
        """Go on with a tree whose first step has started."""
        step = next(tree.steps())
        self.kept = kept_for(tree, self.kept)
        self.tree = tree.with_first(step).with_attempt(attempt)
        self.attempts += (attempt,)
        self.leads = not step.decomposition.waits
        if step.decomposition.waits:
            self.wait = step.identity

    def put_first(self, attempt: str) -> Tree:
        """Make the step with this attempt its tree's first, and return that step."""
        self.tree = self.tree.with_attempt_first(attempt)
        return next(self.tree.steps())

    def pass_step(self, attempt: str) -> tuple[list[Tree], Tree | None]:
        """The skills that end with an attempt's step, innermost first, and what then remains."""
        step = self.put_first(attempt)
        completed, rest = self.tree.after_first_step()
        self.kept = kept_for(rest, self.kept | declared_resources(step))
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

    def _forget(self, attempt: str) -> None:
        self.attempts = tuple(each for each in self.attempts if each != attempt)


def _is_free_wait(step: Tree) -> bool:
    return step.decomposition.waits and not step.decomposition.uses
