"""Works out a whole `move`, and checks it, before anything moves."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import NamedTuple, TypeVar

import numpy as np

from icarus_ros.arm import pick_and_place
from icarus_ros.arm.clearance import LOAD_MARGIN, MARGIN, Gap, Surroundings, gaps_at
from icarus_ros.arm.glide import Glide
from icarus_ros.arm.grasps import Grasp, grasps
from icarus_ros.arm.kinematics import Kinematics
from icarus_ros.arm.obstacles import FLOOR, Obstacles, floor_of
from icarus_ros.arm.paths import Array, Base
from icarus_ros.arm.pick_and_place import Step, StepKind
from icarus_ros.arm.solids import Solid, moved
from icarus_ros.arm.trajectory import Trajectory, WrongYaw, hand_path
from icarus_ros.errors import IcarusError
from icarus_ros.messages.move import MoveGoal, Obstacle, Pose
from icarus_ros.robot.arm import ArmConfig

T = TypeVar("T")
R = TypeVar("R")

CLEARANCE = 0.04
"""Metres between the hand or its load and what they travel over."""

ROOMY = 0.012
"""A grasp that leaves less beside the hand is taken only if no other leaves more."""

NOISE = 0.01
"""An object or a target that is no deeper than this in the floor, or in another object, stands on it.

It is the only allowance for noise. It raises the hand, and never permits a contact.
"""

_LAST_STRETCH = 0.015
_GENTLE_SPEED = 0.03
_ABOVE_TARGET = 0.001
"""An object is let go this much too high, since a small drop does less harm than pressing."""

_FAR_HIGHER = 0.25
_MOST_TILT = math.radians(30)
_STILL = 5e-4
_AT_THE_BASE = 0.06
_NOTHING = Obstacles([])


class Leg(NamedTuple):
    """A step as the arm will take it. Unless it works the fingers, it has a `glide`.

    `trajectory` is that glide's from where the plan expects the arm to be.
    """

    phase: str
    act: StepKind
    glide: Glide | None = None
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
    """The hand passes over all that is near its way, or else beside or under what is far higher.

    Raises `IcarusError` with the reason why the likeliest plan does not work.
    """
    start = _Draft.begin(arm, config, angles, goal.obstacles, held)
    return _high_or_low(partial(_plan_from, goal=goal), start, goal)


def _plan_from(start: "_Draft", goal: MoveGoal) -> Plan:
    """Of the equivalent grasps, it takes the one that turns the wrist least and works throughout."""
    arm = start.arm
    config = start.config
    held = start.held
    _check_above_floor(config, f"at its target, {goal.name}", goal.target, goal.size[2])
    if held:
        return _deliver(start, goal, held)
    _check_above_floor(config, f"where it is perceived, {goal.name}", goal.pose, goal.size[2])

    def attempt(choice: tuple[Grasp, Pose]) -> Plan:
        grasp, pose = choice
        draft = start.copy()
        # These two save working out the way to a grasp that will not do.
        draft.check_room(pose)
        ends = grasp.hand_poses(goal.target, pose.yaw, free=True)
        _first_that_works(partial(draft.delivery, goal, grasp), ends)
        draft.handled = Obstacles([Obstacle(goal.name, goal.pose, goal.size)])
        draft.take(pick_and_place.pick(draft, pose), grasp)
        return _deliver(draft, goal, grasp)

    yaw = start.yaw_at(goal.pose)
    as_it_stands = Grasp(goal.name, goal.size, above=0.0, turned=False, taken_at=goal.pose.z)
    sunk = max(0.0, start.sinking(as_it_stands, goal.pose))
    choices = [
        (grasp, pose)
        for grasp in grasps(goal, config.gripper, arm.body.hand, sunk)
        for pose in grasp.hand_poses(goal.pose, yaw, free=False)
    ]
    return _first_that_works(attempt, sorted(choices, key=lambda choice: start.cost(choice[1])))


def plan_retreat(arm: Kinematics, config: ArmConfig, angles: Array, goal: MoveGoal) -> Plan:
    """Up and away with an empty hand, after a goal has failed."""
    draft = _Draft.begin(arm, config, angles, goal.obstacles, None)
    draft.handled = Obstacles([Obstacle(goal.name, goal.pose, goal.size)])
    up = draft.pose._replace(z=draft.pose.z + pick_and_place.LIFT)
    draft.take([Step("drawing back", StepKind.GLIDE, up)])
    return Plan(_high_or_low(_draw_back, draft, goal).legs, None)


def _high_or_low(attempt: Callable[["_Draft"], R], start: "_Draft", goal: MoveGoal) -> R:
    """If there is no way over everything, stay low beside the objects that are far higher than the goal."""
    try:
        return attempt(start)
    except IcarusError:
        ceiling = max(goal.pose.z, goal.target.z) + goal.size[2] / 2 + _FAR_HIGHER
        if not (start.obstacles.most[:, 2] > ceiling).any():
            raise
        return attempt(replace(start, ceiling=ceiling))


def _check_above_floor(config: ArmConfig, what: str, centre: Pose, height: float) -> None:
    depth = config.workspace.spans[2][0] - (centre.z - height / 2)
    if depth > NOISE:
        cause = f"{what} reaches {1000 * depth:.0f} mm below {FLOOR}"
        raise IcarusError(f"{cause}; a position must be that of an object's centre")


def _deliver(start: "_Draft", goal: MoveGoal, grasp: Grasp) -> Plan:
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
    """A plan so far, and how it leaves the arm. `handled` has the goal's object while it stands.

    The hand does not try to pass over objects that reach above the `ceiling`.
    """

    arm: Kinematics
    config: ArmConfig
    base: Base
    obstacles: Obstacles
    angles: Array
    pose: Pose
    held: Grasp | None
    handled: Obstacles = _NOTHING
    legs: tuple[Leg, ...] = ()
    ceiling: float = math.inf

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
        x, y = arm.frames(angles)[arm.first_moved, :2, 3]
        middle = [sum(span) / 2 for span in config.workspace.spans]
        # A workspace that lies all around the base does not say which way it faces.
        ahead = next(
            (p for p in (middle, config.rest) if p and math.dist(p[:2], (x, y)) > _AT_THE_BASE),
            pose,
        )
        base = Base(x, y, math.atan2(ahead[1] - y, ahead[0] - x))
        floor = floor_of(config.workspace, arm.mounting(angles))
        return cls(arm, config, base, Obstacles([*floor, *obstacles]), angles, pose, held)

    def copy(self) -> "_Draft":
        return replace(self)

    def yaw_at(self, pose: Pose) -> float:
        """The yaw with which the hand comes to a place if the wrist does not turn."""
        return self.pose.yaw + self.base.bearing(pose) - self.base.bearing(self.pose)

    def cost(self, pose: Pose) -> tuple[float, float]:
        """Least for the pose that has room around the hand, and then turns the wrist least."""
        hand = self.arm.body.hand
        gaps = gaps_at(self.arm, pose, hand.swept, self.obstacles, ROOMY)
        # What lies under the fingers is as near whichever way they are turned.
        room = min((gap.width for gap in gaps if gap.top > pose.z - hand.tip), default=ROOMY)
        return -round(room, 3), abs(pose.yaw - self.yaw_at(pose))

    def sinking(self, grasp: Grasp, pose: Pose) -> float:
        """How far an object is in what it stands on, with the hand at `pose`; -inf if it is on nothing."""
        bottom = pose.z - grasp.above - grasp.size[2] / 2
        gaps = gaps_at(self.arm, pose, [_load(self.arm, grasp)], self.obstacles, _ABOVE_TARGET)
        return max(
            (gap.top - bottom for gap in gaps if gap.top - bottom <= NOISE), default=-math.inf
        )

    def delivery(self, goal: MoveGoal, grasp: Grasp, pose: Pose) -> Pose:
        """One of the hand's poses at the target, raised so that the object clears what it stands on.

        Raises `WrongYaw` if there is no room there.
        """
        on_support = pose.z + self.sinking(grasp, pose) + _ABOVE_TARGET
        as_asked = pose.z + _ABOVE_TARGET if goal.release else pose.z
        pose = pose._replace(z=max(as_asked, on_support))
        load = _load(self.arm, grasp)
        _refuse_any(gaps_at(self.arm, pose, [load], self.obstacles, LOAD_MARGIN))
        self.check_room(pose)
        return pose

    def check_room(self, pose: Pose) -> None:
        _refuse_any(gaps_at(self.arm, pose, self.arm.body.hand.swept, self.obstacles, MARGIN))

    def clear_height(self, to: Pose) -> float:
        reach = self.arm.body.hand.radius
        below = self.arm.body.hand.tip
        if self.held:
            reach = max(reach, math.hypot(*self.held.size[:2]) / 2)
            below = max(below, self.held.above + self.held.size[2] / 2)
        way = hand_path(self.pose, to, self.base)
        tallest = max(
            each.tallest(way, reach + CLEARANCE, self.ceiling)
            for each in (self.obstacles, self.handled)
        )
        height = tallest + CLEARANCE + below
        # Whatever the load was taken from may be unknown, as a table often is.
        return max(height, self.held.taken_at + CLEARANCE) if self.held else height

    def take(self, steps: Iterable[Step], grasp: Grasp | None = None) -> None:
        """`grasp` is how the fingers hold the object, once a step has closed them."""
        for step in steps:
            if step.act is StepKind.CLOSE:
                self.legs += (Leg(step.phase, step.act),)
                self.held = grasp
                self.handled = _NOTHING
            elif step.act is StepKind.OPEN:
                self.legs += (Leg(step.phase, step.act),)
                if self.held:
                    self.handled = Obstacles([self.held.let_go(self.pose)])
                self.held = None
            else:
                for to, speed in self._stretches(step):
                    self._glide(step, to, speed)

    def _stretches(self, step: Step) -> Iterator[tuple[Pose, float]]:
        if step.act is StepKind.SET_DOWN:
            yield step.to._replace(z=step.to.z + _LAST_STRETCH), self.config.speed
            yield step.to, min(_GENTLE_SPEED, self.config.speed)
        elif math.dist(step.to, self.pose) > _STILL:
            yield step.to, self.config.speed

    def _glide(self, step: Step, to: Pose, speed: float) -> None:
        load = _load(self.arm, self.held) if self.held else None
        around = Surroundings(self.obstacles, self.handled, load)
        glide = Glide(self.arm, self.base, around, self.angles, self.pose.yaw, to, speed)
        trajectory = glide.trajectory(self.angles)
        self.legs += (Leg(step.phase, step.act, glide, trajectory),)
        self.angles = trajectory.positions[-1]
        self.pose = to


def _refuse_any(gaps: list[Gap]) -> None:
    if gaps:
        narrowest = min(gaps)
        raise WrongYaw(f"{narrowest.solid} would touch {narrowest.obstacle}")


@lru_cache(maxsize=8)
def _load(arm: Kinematics, grasp: Grasp) -> Solid:
    """The object as a solid that the hand carries."""
    return Solid(grasp.name, len(arm.chain), moved(arm.body.hand.grasp, grasp.corners))
