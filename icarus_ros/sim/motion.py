"""One `move` goal as a motion of the Panda with no controllers between, a physics step at a time."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from icarus_ros.arm.paths import minimum_jerk
from icarus_ros.arm.pick_and_place import (
    NO_GRIP,
    SAME_PLACE,
    SLIPPED,
    STOPPED,
    Halt,
    Step,
    StepKind,
    carry,
    draw_back,
    pick,
    place,
)
from icarus_ros.cognition.attempts import Status
from icarus_ros.messages.move import MoveGoal, Pose
from icarus_ros.sim.arm import WIDEST, SimulatedArm
from icarus_ros.sim.bodies import Bodies
from icarus_ros.sim.engine import HERTZ
from icarus_ros.sim.fixtures import DRAWN_BACK

SPEED_ACROSS = 0.5
SPEED_UP = 0.25
SPEED_TURN = 2.5
"""Mean speeds along a path, in metres or radians per second."""

_CLEARANCE = 0.06
"""Metres between the fingertips and the tallest block, while the hand travels."""

_FINGER_ROOM = 0.012
"""Metres between each open finger and the object."""

_FINGER_SECONDS = 0.3
_BRAKE_SECONDS = 0.2

_BLOCKED = 0.04
"""A hand that is so many metres from where it is aimed has been blocked."""

_WAS_BLOCKED = "something blocked the arm"

_LONGEST_MOVE = 4.0
"""Seconds. For a move that must take longer than this, each glide is slowed in proportion."""

_HALF_PALM = 0.10
_HALF_FINGERS = 0.05
"""Metres that the palm, and the open fingers, reach to each side along the line on which they close."""

_AMPLE_ROOM = 0.07
"""Metres beside the hand. More room than this is no better."""

Steps = Iterator[None]


class Manner(NamedTuple):
    """Whether an empty hand `draws_back` from the table, and the least that a move takes.

    To take longer the arm goes slower, and spends what time is left over its target.
    """

    draws_back: bool
    least_seconds: float


class _Cylindrical(NamedTuple):
    """A pose of the hand, by its distance and its bearing from the arm's base."""

    radius: float
    angle: float
    z: float
    yaw: float

    @classmethod
    def of(cls, pose: Pose) -> "_Cylindrical":
        return cls(math.hypot(pose.x, pose.y), math.atan2(pose.y, pose.x), pose.z, pose.yaw)

    def towards(self, end: "_Cylindrical", share: float) -> Pose:
        """The pose that lies a share of the way to `end`."""
        radius = self.radius + share * (end.radius - self.radius)
        angle = self.angle + share * (end.angle - self.angle)
        z = self.z + share * (end.z - self.z)
        yaw = self.yaw + share * (end.yaw - self.yaw)
        return Pose(radius * math.cos(angle), radius * math.sin(angle), z, yaw)

    def seconds_to(self, end: "_Cylindrical") -> float:
        """How long the way to `end` takes at the arm's speeds."""
        around = (end.angle - self.angle) * (self.radius + end.radius) / 2
        across = math.hypot(end.radius - self.radius, around)
        up = abs(end.z - self.z)
        turn = abs(end.yaw - self.yaw)
        return max(across / SPEED_ACROSS, up / SPEED_UP, turn / SPEED_TURN, 0.3)


def held(arm: SimulatedArm, tabletop: Bodies) -> str | None:
    """The block between the closed fingers."""
    names = tabletop.names
    return min((names[body] for body in arm.pinched() if body in names), default=None)


class Motion:
    """Picks the object up unless it is in the hand, carries it to the target, and perhaps lets go.

    It goes to the pose it was given. The true scene serves only to keep clear of other blocks, as a
    planning scene would, and for what a real hand feels.
    """

    def __init__(self, goal: MoveGoal, arm: SimulatedArm, tabletop: Bodies, manner: Manner) -> None:
        self.goal = goal
        self.phase = "starting"
        self.result: tuple[Status, str] | None = None
        self._arm = arm
        self._tabletop = tabletop
        self._manner = manner
        self._seconds = 0.0
        self._cancelled = False
        self._pace = 1.0
        """The share of its speed at which the arm goes. It falls to 0 after a cancel."""
        self._steps = self._run_and_recover()

    @property
    def pose(self) -> Pose:
        return self._arm.target

    def clear_height(self, to: Pose) -> float:
        tallest = max((pose.z + size / 2 for pose, size in self._obstacles()), default=0.0)
        return max(tallest, 0.0) + _CLEARANCE

    def step(self) -> None:
        """Set the arm's targets for the next physics step, or else the `result`."""
        self._seconds += 1 / HERTZ
        try:
            next(self._steps)
        except Halt as halt:
            self.result = halt.status, halt.message

    def cancel(self) -> None:
        """Brake along the path and hold still. The fingers keep whatever they hold."""
        self._cancelled = True

    def _run_and_recover(self) -> Steps:
        """Run the move. An open hand that has been blocked still tries to get out of the camera's way."""
        try:
            yield from self._run()
        except Halt as halt:
            if halt.message == _WAS_BLOCKED and not self._arm.gripping:
                yield from self._draw_back()
            raise

    def _run(self) -> Steps:
        goal = self.goal
        if self._held() is None:
            self._spread(self._opening())
            low = goal.pose._replace(z=max(goal.pose.z, 0.012), yaw=self._roomiest(goal.pose))
            yield from self._take(pick(self, low))
        only_lifts = not goal.release and math.dist(self.pose[:2], goal.target[:2]) < SAME_PLACE
        to = goal.target._replace(yaw=self.pose.yaw if only_lifts else self._roomiest(goal.target))
        yield from self._take(place(self, to) if goal.release else carry(self, to))
        while self._seconds < self._manner.least_seconds and not self._cancelled:
            yield
        if goal.release:
            yield from self._draw_back()
        else:
            yield from self._check_grip(SLIPPED)
        raise Halt(Status.SUCCEEDED, "")

    def _take(self, steps: Iterator[Step]) -> Steps:
        for phase, act, to in steps:
            self.phase = phase
            if act is StepKind.SET_DOWN:
                yield from self._check_grip(SLIPPED)
                # The target is only as good as perception, so feel for the surface on either side of it.
                touches = partial(self._tabletop.touches_anything, self._held() or "")
                yield from self._glide(to._replace(z=to.z - 0.004), until=touches)
            elif act is StepKind.CLOSE:
                yield from self._work_fingers(0)
                yield from self._check_grip(NO_GRIP)
            elif act is StepKind.OPEN:
                if self._arm.gripping:
                    yield from self._work_fingers(self._opening())
            else:
                yield from self._glide(to)

    def _check_grip(self, failure: str) -> Steps:
        """If the fingers hold nothing, open them, get clear, and abort with the message `failure`."""
        if self._held() is None:
            yield from self._work_fingers(self._opening())
            height = max(self.pose.z, self.clear_height(self.pose))
            yield from self._glide(self.pose._replace(z=height))
            yield from self._draw_back()
            raise Halt(Status.ABORTED, failure)

    def _draw_back(self) -> Steps:
        if self._manner.draws_back:
            here = self.pose
            share = DRAWN_BACK.x / math.hypot(here.x, here.y)
            rest = Pose(share * here.x, share * here.y, DRAWN_BACK.z, here.yaw)
            yield from self._take(draw_back(self, rest))

    def _glide(self, to: Pose, until: Callable[[], bool] = lambda: False) -> Steps:
        """Follow a minimum-jerk path in cylindrical coordinates, which goes around the base."""
        begin = _Cylindrical.of(self.pose)
        end = _Cylindrical.of(to)
        seconds = begin.seconds_to(end)
        seconds *= max(1.0, self._manner.least_seconds / _LONGEST_MOVE)
        if self._cancelled:
            self._pace = 0.0
        progress = 0.0
        while progress < 1 and not until():
            if self._cancelled:
                self._pace -= 1 / (_BRAKE_SECONDS * HERTZ)
                if self._pace <= 0:
                    raise Halt(Status.CANCELED, STOPPED)
            progress = min(1.0, progress + self._pace / (seconds * HERTZ))
            self._arm.aim(begin.towards(end, minimum_jerk(progress)))
            yield
            position = self._arm.position
            if math.dist(position, self.pose.position) > _BLOCKED:
                self._arm.aim(Pose(*position, self.pose.yaw))
                raise Halt(Status.ABORTED, _WAS_BLOCKED)

    def _work_fingers(self, gap: float) -> Steps:
        if self._cancelled:
            raise Halt(Status.CANCELED, STOPPED)
        self._spread(gap)
        for _ in range(round(_FINGER_SECONDS * HERTZ)):
            yield

    def _spread(self, gap: float) -> None:
        self._arm.work_fingers(gap / 2)

    def _roomiest(self, at: Pose) -> float:
        """Of the hand's two yaws that fit a cube's sides, the one that leaves the most room."""
        bearing = math.atan2(at.y, at.x)
        nearer = math.remainder(at.yaw - bearing, math.pi / 2)
        further = bearing + nearer - math.copysign(math.pi / 2, nearer)
        beside = [
            pose
            for pose, _ in self._obstacles()
            if math.dist(pose[:2], at[:2]) > 0.03 and pose.z > at.z - 0.03
        ]
        return max(bearing + nearer, further, key=partial(_room, at, beside))

    def _obstacles(self) -> list[tuple[Pose, float]]:
        """The pose and the size of each cube that is not in the hand."""
        carried = self._held()
        return [
            (self._tabletop.pose(name), cube.size)
            for name, cube in self._tabletop.cubes.items()
            if name != carried
        ]

    def _opening(self) -> float:
        """The gap at which the fingers fit around the goal's object."""
        return min(WIDEST, max(*self.goal.size[:2], 0.04) + 2 * _FINGER_ROOM)

    def _held(self) -> str | None:
        return held(self._arm, self._tabletop)


def _room(at: Pose, others: list[Pose], yaw: float) -> float:
    """The metres, as seen from above, between a hand with that yaw and the nearest other cube."""
    room = _AMPLE_ROOM
    for other in others:
        dx = other.x - at.x
        dy = other.y - at.y
        along = dy * math.cos(yaw) - dx * math.sin(yaw)
        aside = dx * math.cos(yaw) + dy * math.sin(yaw)
        half_width = _HALF_PALM if other.z > at.z + 0.02 else _HALF_FINGERS
        room = min(room, math.hypot(max(0.0, abs(along) - half_width), aside))
    return room
