"""Works out a whole `move`, and checks it, before anything moves."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple, TypeVar

from icarus_ros.arm import pick_and_place
from icarus_ros.arm.draft import Draft, Leg
from icarus_ros.arm.grasps import Grasp, grasps
from icarus_ros.arm.kinematics import Kinematics
from icarus_ros.arm.obstacles import FLOOR, Obstacles
from icarus_ros.arm.paths import Array
from icarus_ros.arm.pick_and_place import Step, StepKind
from icarus_ros.arm.trajectory import Trajectory, WrongYaw
from icarus_ros.errors import IcarusError
from icarus_ros.messages.move import MoveGoal, Obstacle, Pose
from icarus_ros.robot.arm import NOISE, ArmConfig

T = TypeVar("T")
R = TypeVar("R")

_FAR_HIGHER = 0.25
"""Metres above the goal's object. The hand may pass beside or under whatever reaches higher."""


class Plan(NamedTuple):
    """The legs of a move, in order, and how the hand holds the object on its way."""

    legs: Sequence[Leg]
    grasp: Grasp | None

    @property
    def trajectories(self) -> list[Trajectory]:
        return [leg.trajectory for leg in self.legs if leg.trajectory]


class _GraspChoice(NamedTuple):
    """A grasp, and one of the hand's poses in which it can be taken."""

    grasp: Grasp
    pose: Pose


def plan_move(
    arm: Kinematics, config: ArmConfig, angles: Array, goal: MoveGoal, held: Grasp | None
) -> Plan:
    """A plan for a goal, from the arm's `angles`. `held` is how the hand has the object, if it does.

    The hand passes over all that is near its way, or else beside or under what is far higher.
    Raises `IcarusError` with the reason why the likeliest plan does not work.
    """
    standing = [Obstacle(goal.name, goal.pose, goal.size)]
    start = Draft.begin(arm, config, angles, goal.obstacles, held, standing)
    return _high_or_low(partial(_plan_from, goal=goal), start, goal)


def plan_retreat(arm: Kinematics, config: ArmConfig, angles: Array, goal: MoveGoal) -> Plan:
    """Up and away with an empty hand, after a goal has failed."""
    draft = Draft.begin(arm, config, angles, goal.obstacles, None)
    draft.handled = Obstacles([Obstacle(goal.name, goal.pose, goal.size)])
    up = draft.pose._replace(z=draft.pose.z + pick_and_place.LIFT)
    draft.take([Step("drawing back", StepKind.GLIDE, up)])
    return Plan(_high_or_low(_draw_back, draft, goal).legs, None)


def plan_rest(arm: Kinematics, config: ArmConfig, angles: Array) -> Plan:
    """To the config's `rest` with an empty hand, and with nothing but the floor in the way."""
    return Plan(_draw_back(Draft.begin(arm, config, angles, (), None)).legs, None)


def _high_or_low(attempt: Callable[[Draft], R], start: Draft, goal: MoveGoal) -> R:
    """If there is no way over everything, stay low beside the objects that are far higher than the goal."""
    try:
        return attempt(start)
    except IcarusError:
        ceiling = max(goal.pose.z, goal.target.z) + goal.size[2] / 2 + _FAR_HIGHER
        if not (start.obstacles.most[:, 2] > ceiling).any():
            raise
        return attempt(replace(start, ceiling=ceiling))


def _plan_from(start: Draft, goal: MoveGoal) -> Plan:
    """Of the equivalent grasps, take the one that turns the wrist least and works throughout."""
    height = goal.size[2]
    _check_above_floor(start.config, f"at its target, {goal.name}", goal.target, height)
    if start.held:
        return _deliver(start, goal, start.held)
    _check_above_floor(start.config, f"where it is perceived, {goal.name}", goal.pose, height)
    return _first_that_works(partial(_pick_and_deliver, start, goal), _grasp_choices(start, goal))


def _grasp_choices(start: Draft, goal: MoveGoal) -> list[_GraspChoice]:
    """The ways to take the goal's object, with the best first."""
    yaw = start.yaw_at(goal.pose)
    as_it_stands = Grasp(goal.name, goal.size, above=0.0, turned=False, taken_at=goal.pose.z)
    sunk = max(0.0, start.sinking(as_it_stands, goal.pose))
    choices = [
        _GraspChoice(grasp, pose)
        for grasp in grasps(goal, start.config.gripper, start.arm.body.hand, sunk)
        for pose in grasp.hand_poses(goal.pose, yaw, free=False)
    ]
    return sorted(choices, key=lambda choice: start.cost(choice.pose))


def _pick_and_deliver(start: Draft, goal: MoveGoal, choice: _GraspChoice) -> Plan:
    grasp, pose = choice
    draft = start.copy()
    # Checking for room at both ends first saves working out the way to a grasp that will not do.
    draft.check_room(pose)
    ends = grasp.hand_poses(goal.target, pose.yaw, free=True)
    _first_that_works(partial(draft.delivery, goal, grasp), ends)
    draft.handled = Obstacles([Obstacle(goal.name, goal.pose, goal.size)])
    draft.take(pick_and_place.pick(draft, pose), grasp)
    return _deliver(draft, goal, grasp)


def _check_above_floor(config: ArmConfig, what: str, centre: Pose, height: float) -> None:
    floor, _ = config.workspace.spans[2]
    depth = floor - (centre.z - height / 2)
    if depth > NOISE:
        cause = f"{what} reaches {1000 * depth:.0f} mm below {FLOOR}"
        raise IcarusError(f"{cause}; a position must be that of an object's centre")


def _deliver(start: Draft, goal: MoveGoal, grasp: Grasp) -> Plan:
    """Finish a draft in which the hand holds the object: take that to the target, and perhaps let go."""

    def attempt(pose: Pose) -> Plan:
        draft = start.copy()
        pose = draft.delivery(goal, grasp, pose)
        if not goal.release:
            draft.take(pick_and_place.carry(draft, pose))
            return Plan(draft.legs, grasp)
        draft.take(pick_and_place.place(draft, pose))
        return Plan(_draw_back(draft).legs, grasp)

    poses = grasp.hand_poses(goal.target, start.yaw_at(goal.target), free=True)
    return _first_that_works(attempt, sorted(poses, key=start.cost))


def _draw_back(start: Draft) -> Draft:
    """Go on to the config's `rest`, if it has one."""

    def attempt(rest: Pose) -> Draft:
        draft = start.copy()
        try:
            draft.take(pick_and_place.draw_back(draft, rest))
        except IcarusError as error:
            raise type(error)(f"on the way to `rest`, {error}") from None
        return draft

    if start.config.rest is None:
        return start
    rest = Pose(*start.config.rest)
    yaws = [start.yaw_at(rest) + turn for turn in (0, math.pi / 2, -math.pi / 2)]
    return _first_that_works(attempt, [rest._replace(yaw=yaw) for yaw in yaws])


def _first_that_works(attempt: Callable[[T], R], choices: Iterable[T]) -> R:
    """Try each choice until one raises no `WrongYaw`. If all do, raise the first one's."""
    errors = []
    for choice in choices:
        try:
            return attempt(choice)
        except WrongYaw as error:
            errors.append(error)
    raise errors[0]
