"""The work that goes on beside one activity, and what may start in spite of it. It changes nothing."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from icarus_ros.cognition.addresses import Address, call_of
from icarus_ros.cognition.execution.activity import Activity
from icarus_ros.cognition.execution.deadlocks import Keeper, could_be_stuck, keeper_of
from icarus_ros.cognition.execution.delays import Delays, due_after_waits
from icarus_ros.cognition.execution.running_task import RunningTask
from icarus_ros.cognition.execution.situation import Situation, StepInFlight
from icarus_ros.cognition.inference import Beliefs
from icarus_ros.cognition.selection.predictions import state_after_all
from icarus_ros.cognition.value.interference import must_wait_for
from icarus_ros.cognition.value.prediction import Predictor, without_waits_barred
from icarus_ros.cognition.value.resources import (
    NO_RESOURCES,
    Resources,
    in_common,
    itself,
    resources_of,
)
from icarus_ros.cognition.value.trees import Tree, score


class Obstacle(NamedTuple):
    """Why a step must wait for other work. If that has one of its resources, it `wants` them all.

    The `cause` leaves out which work that is.
    """

    reason: str
    cause: str
    wants: Resources = NO_RESOURCES


class OtherTree(NamedTuple):
    """What remains of another activity, and what that has `kept`.

    A new tree must leave its work to it if it is `going_on`: it applies, is in no wait, and is not held up.
    """

    tree: Tree
    kept: Resources
    going_on: bool


@dataclass(frozen=True)
class OtherWork:
    """The steps `in_flight`, and the `trees` of the other activities. It is the search's `Restriction`.

    A new tree is admitted if its first step can start now, and if it and the other trees can run in
    either order. While it is `patient`, the first step need not be able to start now.
    """

    predictor: Predictor = field(compare=False)
    in_flight: tuple[StepInFlight, ...]
    trees: tuple[OtherTree, ...]
    delays: Delays
    wanted: Resources
    """What other activities are waiting for. They would never get it if new trees kept taking parts of it."""
    unsendable: frozenset[Address]
    missing: frozenset[str]
    """A new tree does not wait for these servers and objects, since another may be able to start."""
    own_kept: Resources = field(compare=False)
    """What the one activity has kept."""
    patient: bool = False

    def obstacle(self, tree: Tree, kept: Resources, state: Beliefs) -> Obstacle | None:
        """What keeps a tree's first step from starting. Its activity has `kept` some resources."""
        path = next(tree.paths())
        resources = resources_of(path[0], self.predictor.servers)
        taken = self._taken(path[0], resources, state)
        if taken:
            return taken
        own_attempts = {step.attempt for step in tree.front_steps()} if self.in_flight else set()
        for other in self.in_flight:
            is_exempt = not (resources and other.resources) and other.attempt not in own_attempts
            if not is_exempt and must_wait_for(self.predictor, path, other.path, state):
                reason = f"waiting for {state.scene.show(other.step.instance)} to end"
                return Obstacle(reason, "waiting for another step to end")
        if self.trees:
            begun = tree.with_first(path[0]).with_attempt("next")
            own = keeper_of(begun, kept, self.predictor)
            if own.keeps and could_be_stuck(own, self._keepers):
                cause = f"waiting to take {_listed(own.keeps)}"
                return Obstacle(f"{cause}, since other work will need that first", cause)
        return None

    @property
    def names(self) -> Iterable[str]:
        steps = [each.step for each in self.in_flight]
        steps += [node for each in self.trees for path in each.tree.paths() for node in path]
        named = [*(step.objects for step in steps), *(each.arguments for each in self.unsendable)]
        return self.missing.union(*named)

    def admits_first(self, step: Tree, state: Beliefs) -> bool:
        call = call_of(step.decomposition, step.objects)
        if any(address.covers(call) for address in self.unsendable):
            return False
        if not self.missing.isdisjoint(step.objects):
            return False
        resources = resources_of(step, self.predictor.servers)
        return self.patient or not in_common(resources, self._not_free)

    def refusal(self, tree: Tree, state: Beliefs) -> str:
        reason = self.delays.refusal(tree, state) or self._clash_with_trees(tree, state)
        if reason or self.patient:
            return reason
        obstacle = self.obstacle(tree, NO_RESOURCES, state)
        return f"it would be {obstacle.reason}" if obstacle else ""

    def state_after(self, state: Beliefs) -> Beliefs | None:
        """Once the trees that go on have ended. None if one of them does not apply in its turn."""
        trees = [each.tree for each in self.trees if each.going_on]
        return state_after_all(self.predictor, trees, state)

    @cached_property
    def _keepers(self) -> list[Keeper]:
        return [keeper_of(each.tree, each.kept, self.predictor) for each in self.trees]

    @cached_property
    def _not_free(self) -> Resources:
        held = [*(each.resources for each in self.in_flight), *(each.kept for each in self.trees)]
        return self.wanted.union(*held)

    def _taken(self, step: Tree, resources: Resources, state: Beliefs) -> Obstacle | None:
        """That a step is among its own resources says nothing to a user, and is left out."""
        show = state.scene.show
        for other in self.in_flight:
            shared = in_common(resources, other.resources)
            if shared:
                cause = f"waiting for {_listed(shared - itself(step) - itself(other.step))}"
                reason = f"{cause}, which {show(other.step.instance)} is using"
                return Obstacle(reason, cause, resources)
        for tree, kept, _ in self.trees:
            shared = in_common(resources, kept)
            if shared:
                cause = f"waiting for {_listed(shared - itself(step))}"
                return Obstacle(f"{cause}, which {show(tree.instance)} keeps", cause, resources)
        return None

    def _clash_with_trees(self, tree: Tree, state: Beliefs) -> str:
        """A tree must spoil none of the trees that go on, and must still be worth doing after them."""
        stalled = [
            each.tree for each in self.trees if not each.going_on and not each.tree.under_way
        ]
        repeated = {step.identity for other in stalled for step in other.front_steps()}
        if any(step.identity in repeated for step in tree.steps()):
            return "another tree is waiting to take one of its steps"
        others = [each.tree for each in self.trees if each.going_on]
        if not others:
            return ""
        predictor = without_waits_barred(self.predictor)
        later = self.state_after(state)
        if later is None:
            return "what the trees under way will leave is not known"
        if predictor.rewards.goal.holds(later):
            return "the trees under way will reach the goal without it"
        afterwards = predictor.repredict(tree, later)
        if afterwards is None or score(afterwards[0], predictor.settings).value <= 0:
            return "it would gain nothing after the trees under way"
        if state_after_all(predictor, [tree, *others], state) is None:
            return "it would spoil a tree that is under way"
        return ""


def other_work(task: RunningTask, situation: Situation, own: Activity | None) -> OtherWork:
    """All the work but that of one activity. Its own steps in flight do count."""
    beliefs = situation.beliefs
    own_steps = {step.identity for step in own.tree.front_steps()} if own else set()
    held_back = task.progress.held_back.items()
    wants = [held.wants for step, held in held_back if step not in own_steps]
    is_busy = situation.acting
    return OtherWork(
        predictor=task.predictor,
        in_flight=tuple(situation.in_flight),
        trees=tuple(_other_trees(task, beliefs, own)),
        delays=due_after_waits(task, situation),
        wanted=NO_RESOURCES.union(*wants),
        unsendable=frozenset(task.retries.unsendable(situation) if is_busy else ()),
        missing=frozenset(beliefs.scene.missing if is_busy else ()),
        own_kept=own.kept if own else NO_RESOURCES,
    )


def work_beside(task: RunningTask, situation: Situation, own: Activity | None) -> OtherWork | None:
    """The same, or None in a task whose steps never overlap."""
    return other_work(task, situation, own) if task.overlaps else None


def _other_trees(task: RunningTask, beliefs: Beliefs, own: Activity | None) -> Iterator[OtherTree]:
    for activity in task.activities:
        if activity is own:
            continue
        applies = bool(activity.attempts or task.predict(activity.tree, beliefs))
        goes_on = applies and not (activity.waiting or task.held_up_step(activity, beliefs))
        yield OtherTree(activity.tree, activity.kept, goes_on)


def _listed(resources: Resources) -> str:
    return " and ".join(sorted(resources)) or "the robot"
