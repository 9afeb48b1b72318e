"""A plan in the making: it turns the steps of a `move` into checked legs, one after another."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from icarus_ros.arm.clearance import LOAD_MARGIN, MARGIN, Gap, Surroundings, gaps_at
from icarus_ros.arm.glide import Glide, JointMotion
from icarus_ros.arm.grasps import Grasp
from icarus_ros.arm.kinematics import Kinematics
from icarus_ros.arm.obstacles import Obstacles, floor_of
from icarus_ros.arm.paths import Array, Base
from icarus_ros.arm.pick_and_place import Step, StepKind
from icarus_ros.arm.solids import Solid, moved
from icarus_ros.arm.trajectory import Trajectory, WrongYaw, hand_path
from icarus_ros.errors import IcarusError
from icarus_ros.messages.move import MoveGoal, Obstacle, Pose
from icarus_ros.robot.arm import NOISE, ArmConfig

CLEARANCE = 0.04
"""Metres between the hand or its load and what they travel over."""

ROOMY = 0.012
"""A grasp that leaves less beside the hand is taken only if no other leaves more."""

_LAST_STRETCH = 0.015
_GENTLE_SPEED = 0.03
"""An object goes the last so many metres down at no more than so many metres a second."""

_ABOVE_TARGET = 0.001
"""An object is let go this much too high, since a small drop does less harm than pressing."""

_MOST_TILT = math.radians(30)
"""How far from pointing down the hand may start."""

_STILL = 5e-4
"""A step that changes the hand's pose by less, in metres and radians, is left out."""

_AT_THE_BASE = 0.06
"""Metres from the arm's base, within which a point does not show which way the arm faces."""

_NOTHING = Obstacles([])


class Leg(NamedTuple):
    """A step as the arm will take it. Unless it works the fingers, it has a `glide`.

    `trajectory` is that glide's from where the plan expects the arm to be. If the fingers let go of an
    object that stands on something, `set_down` is the glide that put it there.
    """

    phase: str
    act: StepKind
    glide: Glide | JointMotion | None = None
    trajectory: Trajectory | None = None
    set_down: Glide | None = None


@dataclass
class Draft:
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
        standing: Sequence[Obstacle] = (),
    ) -> "Draft":
        """A draft with the hand pointing down. An empty hand that does not goes to the config's `ready`.

        `standing` has the goal's object, which that motion must avoid too.
        """
        floor = floor_of(config.workspace, arm.mounting(angles))
        legs: tuple[Leg, ...] = ()
        trouble = tilt_trouble(arm, angles)
        if trouble:
            if held or not config.ready:
                rest = (
                    "; only an empty hand goes to `ready`"
                    if held
                    else ", or give the arm a `ready`"
                )
                raise IcarusError(trouble + rest)
            around = Surroundings(Obstacles([*floor, *obstacles, *standing]), _NOTHING)
            motion = JointMotion(arm, around, angles, np.array(config.ready), config.speed)
            try:
                trajectory = motion.trajectory(angles)
            except IcarusError as error:
                raise IcarusError(f"on the way to `ready`, {error}") from None
            legs = (Leg("reaching", StepKind.GLIDE, motion, trajectory),)
            angles = trajectory.positions[-1]
        pose, _ = arm.hand(angles)
        base = find_base(arm, config, angles, pose)
        known = Obstacles([*floor, *obstacles])
        return cls(arm, config, base, known, angles, pose, held, legs=legs)

    def copy(self) -> "Draft":
        return replace(self)

    def yaw_at(self, pose: Pose) -> float:
        """The yaw with which the hand comes to a place if the wrist does not turn."""
        return self.pose.yaw + self.base.bearing(pose) - self.base.bearing(self.pose)

    def cost(self, pose: Pose) -> tuple[float, float]:
        """A key that sorts poses: by most room around the hand, then by least turn of the wrist."""
        hand = self.arm.body.hand
        gaps = gaps_at(self.arm, pose, hand.swept, self.obstacles, ROOMY)
        # What lies under the fingers is as near whichever way they are turned.
        room = min((gap.width for gap in gaps if gap.top > pose.z - hand.tip), default=ROOMY)
        return -round(room, 3), abs(pose.yaw - self.yaw_at(pose))

    def sinking(self, grasp: Grasp, pose: Pose) -> float:
        """How far an object is in what it stands on, with the hand at `pose`; -inf if it is on nothing."""
        bottom = pose.z - grasp.above - grasp.size[2] / 2
        gaps = gaps_at(self.arm, pose, [_load(self.arm, grasp)], self.obstacles, _ABOVE_TARGET)
        depths = [gap.top - bottom for gap in gaps]
        return max((depth for depth in depths if depth <= NOISE), default=-math.inf)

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
        """Raise `WrongYaw` unless the hand has room at a pose."""
        _refuse_any(gaps_at(self.arm, pose, self.arm.body.hand.swept, self.obstacles, MARGIN))

    def clear_height(self, to: Pose) -> float:
        """The height at which the hand and its load pass over everything on their way."""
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
        """Add the legs for some steps. `grasp` is how the fingers hold the object, once they close."""
        for step in steps:
            if step.act is StepKind.CLOSE:
                self.legs += (Leg(step.phase, step.act),)
                self.held = grasp
                self.handled = _NOTHING
            elif step.act is StepKind.OPEN:
                self.legs += (Leg(step.phase, step.act, set_down=self._onto_support()),)
                if self.held:
                    self.handled = Obstacles([self.held.let_go(self.pose)])
                self.held = None
            else:
                for to, speed in self._stretches(step):
                    self._glide(step, to, speed)

    def _onto_support(self) -> Glide | None:
        """The last glide, if it has brought the load down on a known object or the floor."""
        glide = self.legs[-1].glide if self.legs else None
        if self.held is None or not isinstance(glide, Glide):
            return None
        lower = self.pose._replace(z=self.pose.z - _ABOVE_TARGET)
        return glide if self.sinking(self.held, lower) > -math.inf else None

    def _stretches(self, step: Step) -> Iterator[tuple[Pose, float]]:
        """The end and the speed of each glide that a step needs."""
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


def tilt_trouble(arm: Kinematics, angles: Array) -> str:
    """Why the hand cannot begin its work from some angles, if it is tilted too far."""
    tilt = float(np.linalg.norm(arm.hand(angles)[1]))
    if tilt <= _MOST_TILT:
        return ""
    degrees = f"{math.degrees(tilt):.0f} degrees from pointing down"
    return f"the hand is {degrees}; move it to within {math.degrees(_MOST_TILT):.0f}"


def find_base(arm: Kinematics, config: ArmConfig, angles: Array, hand: Pose) -> Base:
    """The arm faces the middle of its workspace, or else its `rest`, or else its hand."""
    x, y = arm.frames(angles)[arm.first_moved, :2, 3]
    middle = [sum(span) / 2 for span in config.workspace.spans]
    for ahead in (middle, config.rest):
        # A workspace that lies all around the base does not say which way it faces.
        if ahead and math.dist(ahead[:2], (x, y)) > _AT_THE_BASE:
            return Base(x, y, math.atan2(ahead[1] - y, ahead[0] - x))
    return Base(x, y, math.atan2(hand.y - y, hand.x - x))


def _refuse_any(gaps: list[Gap]) -> None:
    if gaps:
        narrowest = min(gaps)
        raise WrongYaw(f"{narrowest.solid} would touch {narrowest.obstacle}")


@lru_cache(maxsize=8)
def _load(arm: Kinematics, grasp: Grasp) -> Solid:
    """The object as a solid that the hand carries."""
    return Solid(grasp.name, len(arm.chain), moved(arm.body.hand.grasp, grasp.corners))
