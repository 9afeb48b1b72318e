"""Works out a whole `move`, and checks it, before anything moves."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, TypeVar

import numpy as np

from icarus_ros.arm import pick_and_place
from icarus_ros.arm.grasps import Grasp, grasps
from icarus_ros.arm.kinematics import Kinematics
from icarus_ros.arm.obstacles import LINK_RADIUS, Gap, Obstacles, Part, parts_of
from icarus_ros.arm.paths import Array, Base
from icarus_ros.arm.pick_and_place import Act, Step
from icarus_ros.arm.trajectory import Trajectory, WrongYaw, follow, hand_path
from icarus_ros.errors import IcarusError
from icarus_ros.messages.move import MoveGoal, Obstacle, Pose, show_position
from icarus_ros.robot.arm import ArmConfig

T = TypeVar("T")
R = TypeVar("R")

CLEARANCE = 0.04
"""Metres between the hand or its load and what they travel over."""

ROOMY = 0.012
"""A grasp that leaves less beside the hand is taken only if no other leaves more."""

_LAST_STRETCH, _GENTLE_SPEED = 0.015, 0.03
_ABOVE_TARGET = 0.001
"""An object is let go this much too high, since a small drop does less harm than pressing."""

_MOST_TILT = math.radians(30)
_STILL = 5e-4


class Leg(NamedTuple):
    """A step as the arm will take it. It has a trajectory unless it works the fingers."""

    phase: str
    act: Act
    trajectory: Trajectory | None = None


class Plan(NamedTuple):
    legs: Sequence[Leg]
    grasp: Grasp | None

    @property
    def trajectories(self) -> list[Trajectory]:
        return [leg.trajectory for leg in self.legs if leg.trajectory]


def plan_move(
    arm: Kinematics, config: ArmConfig, angles: Array, goal: MoveGoal, held: Grasp | None
) -> Plan:
    """Of the equivalent grasps, it takes the one that turns the wrist least and works throughout.

    Raises `IcarusError` with the reason why the likeliest does not.
    """
    start = _Draft.begin(arm, config, angles, goal.obstacles, held)
    if held:
        return _deliver(start, goal, held)

    def attempt(choice: tuple[Grasp, Pose]) -> Plan:
        (grasp, pose), draft = choice, start.copy()
        draft.check_room(pose)
        draft.handled = Obstacles([Obstacle(goal.name, goal.pose, goal.size)])
        draft.take(pick_and_place.pick(draft, pose), grasp)
        return _deliver(draft, goal, grasp)

    yaw = start.yaw_at(goal.pose)
    choices = [
        (g, p) for g in grasps(goal, config.gripper) for p in g.hand_poses(goal.pose, yaw, False)
    ]
    return _first_that_works(attempt, sorted(choices, key=lambda choice: start.cost(choice[1])))


def plan_retreat(
    arm: Kinematics, config: ArmConfig, angles: Array, obstacles: Sequence[Obstacle]
) -> Plan:
    """Up and away with an empty hand, after a move that has failed."""
    draft = _Draft.begin(arm, config, angles, obstacles, None)
    up = draft.pose._replace(z=draft.pose.z + pick_and_place.LIFT)
    draft.take([Step("drawing back", Act.GLIDE, up)])
    return Plan(_draw_back(draft).legs, None)


def _deliver(start: "_Draft", goal: MoveGoal, grasp: Grasp) -> Plan:
    def attempt(pose: Pose) -> Plan:
        draft = start.copy()
        draft.check_room(pose)
        if not goal.release:
            draft.take(pick_and_place.carry(draft, pose))
            return Plan(draft.legs, grasp)
        draft.take(pick_and_place.place(draft, pose._replace(z=pose.z + _ABOVE_TARGET)))
        draft.handled = Obstacles([Obstacle(goal.name, goal.target, grasp.size)])
        return Plan(_draw_back(draft).legs, grasp)

    poses = grasp.hand_poses(goal.target, start.yaw_at(goal.target), free=True)
    return _first_that_works(attempt, sorted(poses, key=start.cost))


def _draw_back(start: "_Draft") -> "_Draft":
    def attempt(rest: Pose) -> _Draft:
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
    errors = []
    for choice in choices:
        try:
            return attempt(choice)
        except WrongYaw as error:
            errors.append(error)
    raise errors[0]


@dataclass
class _Draft:
    """A plan so far, and how it leaves the arm. `handled` has the goal's object while it stands."""

    arm: Kinematics
    config: ArmConfig
    base: Base
    obstacles: Obstacles
    angles: Array
    pose: Pose
    tilt: float
    held: Grasp | None
    handled: Obstacles = field(default_factory=lambda: Obstacles([]))
    legs: tuple[Leg, ...] = ()

    @classmethod
    def begin(
        cls,
        arm: Kinematics,
        config: ArmConfig,
        angles: Array,
        obstacles: Sequence[Obstacle],
        held: Grasp | None,
    ) -> "_Draft":
        pose, turn = arm.hand(angles)
        if (tilt := float(np.linalg.norm(turn))) > _MOST_TILT:
            degrees = f"{math.degrees(tilt):.0f} degrees from pointing down"
            raise IcarusError(
                f"the hand is {degrees}; move it to within {math.degrees(_MOST_TILT):.0f}"
            )
        x, y, _ = arm.skeleton(angles)[0]
        middle = [sum(span) / 2 for span in config.workspace.spans]
        # A workspace that lies all around the base does not say which way it faces.
        ahead = next(
            (p for p in (middle, config.rest) if p and math.dist(p[:2], (x, y)) > LINK_RADIUS), pose
        )
        base = Base(x, y, math.atan2(ahead[1] - y, ahead[0] - x))
        return cls(arm, config, base, Obstacles(obstacles), angles, pose, tilt, held)

    def copy(self) -> "_Draft":
        return replace(self)

    @property
    def parts(self) -> list[Part]:
        return [*parts_of(self.config.gripper), *([self.held.load] if self.held else [])]

    def yaw_at(self, pose: Pose) -> float:
        """The yaw with which the hand comes to a place if the wrist does not turn."""
        return self.pose.yaw + self.base.bearing(pose) - self.base.bearing(self.pose)

    def cost(self, pose: Pose) -> tuple[float, float]:
        """Least for the pose that has room around the hand, and then turns the wrist least."""
        room = self._gap(np.array([pose]), [self.obstacles], parts_of(self.config.gripper)).width
        return -round(min(room, ROOMY), 3), abs(pose.yaw - self.yaw_at(pose))

    def check_room(self, pose: Pose) -> None:
        """It saves working out the way to a pose that will not do."""
        _refuse_overlap(self._gap(np.array([pose]), [self.obstacles], self.parts))

    def clear_height(self, to: Pose) -> float:
        way, reach = hand_path(self.pose, to, self.base), max(part.radius for part in self.parts)
        tallest = max(
            each.tallest(way, reach + CLEARANCE) for each in (self.obstacles, self.handled)
        )
        height = tallest + CLEARANCE - min(part.bottom for part in self.parts)
        # Whatever the load was taken from may be unknown, as a table often is.
        return max(height, self.held.taken_at + CLEARANCE) if self.held else height

    def take(self, steps: Iterable[Step], grasp: Grasp | None = None) -> None:
        for step in steps:
            if step.act in (Act.OPEN, Act.CLOSE):
                self.legs += (Leg(step.phase, step.act),)
                self.held = grasp if step.act is Act.CLOSE else None
                continue
            if step.act is Act.APPROACH:
                self.handled = Obstacles([])
            for to, speed in self._stretches(step):
                self._glide(step, to, speed)

    def _stretches(self, step: Step) -> Iterator[tuple[Pose, float]]:
        if step.act is Act.SET_DOWN:
            yield step.to._replace(z=step.to.z + _LAST_STRETCH), self.config.speed
            yield step.to, min(_GENTLE_SPEED, self.config.speed)
        elif math.dist(step.to, self.pose) > _STILL:
            yield step.to, self.config.speed

    def _glide(self, step: Step, to: Pose, speed: float) -> None:
        hand = hand_path(self.pose, to, self.base, self.tilt)
        rising = to[:2] == self.pose[:2] and to.z > self.pose.z
        _refuse_overlap(self._gap(hand, [self.obstacles, self.handled], self.parts, rising))
        self._check_base(hand)
        trajectory = follow(self.arm, self.angles, hand, speed)
        skeletons = np.array([self.arm.skeleton(row) for row in trajectory.positions[::-2]])
        if not rising:
            _refuse_overlap(self.obstacles.from_links(skeletons))
        self.legs += (Leg(step.phase, step.act, trajectory),)
        self.angles, self.pose, self.tilt = trajectory.positions[-1], to, 0.0

    def _gap(
        self, hand: Array, groups: list[Obstacles], parts: list[Part], leaving: bool = False
    ) -> Gap:
        return min(group.beside(hand, part, leaving) for group in groups for part in parts)

    def _check_base(self, hand: Array) -> None:
        distances = np.linalg.norm(hand[:, :2] - self.base[:2], axis=1)
        least = min(
            distances[0] - _STILL, LINK_RADIUS + CLEARANCE / 2 + max(p.radius for p in self.parts)
        )
        if distances.min() < least:
            where = show_position(hand[distances.argmin(), :3])
            raise IcarusError(f"at {where} the hand would be too near the arm's base")


def _refuse_overlap(gap: Gap) -> None:
    if gap.width < 0:
        raise WrongYaw(f"{gap.part} would touch {gap.obstacle}")
