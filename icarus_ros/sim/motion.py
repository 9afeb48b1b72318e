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

SPEED_ACROSS, SPEED_UP, SPEED_TURN = 0.5, 0.25, 2.5
"""Mean speeds along a path, in metres or radians per second."""

_CLEARANCE = 0.06
_FINGER_ROOM = 0.012
_FINGER_SECONDS = 0.3
_BRAKE_SECONDS = 0.2
_BLOCKED = 0.04
_WAS_BLOCKED = "something blocked the arm"
_LONGEST_MOVE = 4.0

Steps = Iterator[None]


class Manner(NamedTuple):
    """Whether an empty hand `draws_back` from the table, and the least that a move takes.

    To take longer the arm goes slower, and spends what time is left over its target.
    """

    draws_back: bool
    least_seconds: float


def held(arm: SimulatedArm, tabletop: Bodies) -> str | None:
    """The block between the closed fingers."""
    return min((tabletop.names[b] for b in arm.pinched() if b in tabletop.names), default=None)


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
            self.result = halt.result

    def cancel(self) -> None:
        """Brake along the path and hold still. The fingers keep whatever they hold."""
        self._cancelled = True

    def _run_and_recover(self) -> Steps:
        """An open hand that has been blocked still tries to get out of the camera's way."""
        try:
            yield from self._run()
        except Halt as halt:
            if halt.result[1] == _WAS_BLOCKED and not self._arm.gripping:
                yield from self._draw_back()
            raise

    def _run(self) -> Steps:
        goal = self.goal
        if self._held() is None:
            self._spread(self._opening())
            low = goal.pose._replace(z=max(goal.pose.z, 0.012), yaw=self._roomiest(goal.pose))
            yield from self._take(pick(self, low))
        there = not goal.release and math.dist(self.pose[:2], goal.target[:2]) < SAME_PLACE
        to = goal.target._replace(yaw=self.pose.yaw if there else self._roomiest(goal.target))
        yield from self._take(place(self, to) if goal.release else carry(self, to))
        while self._seconds < self._manner.least_seconds and not self._cancelled:
            yield
        yield from self._draw_back() if goal.release else self._check_grip(SLIPPED)
        raise Halt(Status.SUCCEEDED, "")

    def _take(self, steps: Iterator[Step]) -> Steps:
        for self.phase, act, to in steps:
            if act is StepKind.SET_DOWN:
                yield from self._check_grip(SLIPPED)
                # The target is only as good as perception, so feel for the surface on either side of it.
                touches = partial(self._tabletop.touches_anything, self._held() or "")
                yield from self._glide(to._replace(z=to.z - 0.004), until=touches)
            elif act is StepKind.CLOSE:
                yield from self._work_fingers(0)
                yield from self._check_grip(NO_GRIP)
            elif act is not StepKind.OPEN:
                yield from self._glide(to)
            elif self._arm.gripping:
                yield from self._work_fingers(self._opening())

    def _check_grip(self, failure: str) -> Steps:
        if self._held() is None:
            yield from self._work_fingers(self._opening())
            yield from self._glide(
                self.pose._replace(z=max(self.pose.z, self.clear_height(self.pose)))
            )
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
        begin = _cylindrical(self._arm.target)
        end = _cylindrical(to)
        out, around, up, turn = (b - a for a, b in zip(begin, end, strict=True))
        across = math.hypot(out, around * (begin[0] + end[0]) / 2)
        seconds = max(across / SPEED_ACROSS, abs(up) / SPEED_UP, abs(turn) / SPEED_TURN, 0.3)
        seconds *= max(1.0, self._manner.least_seconds / _LONGEST_MOVE)
        if self._cancelled:
            self._pace = 0.0
        t = 0.0
        while t < 1 and not until():
            if self._cancelled:
                self._pace -= 1 / (_BRAKE_SECONDS * HERTZ)
                if self._pace <= 0:
                    raise Halt(Status.CANCELED, STOPPED)
            t = min(1.0, t + self._pace / (seconds * HERTZ))
            share = minimum_jerk(t)
            radius, angle, z, yaw = (a + share * (b - a) for a, b in zip(begin, end, strict=True))
            self._arm.aim(Pose(radius * math.cos(angle), radius * math.sin(angle), z, yaw))
            yield
            if math.dist(position := self._arm.position, self._arm.target.position) > _BLOCKED:
                self._arm.aim(Pose(*position, yaw))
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
        others = [pose for pose, _ in self._obstacles() if math.dist(pose[:2], at[:2]) > 0.03]

        def room(yaw: float) -> float:
            gaps = [0.07]
            for other in (pose for pose in others if pose.z > at.z - 0.03):
                dx = other.x - at.x
                dy = other.y - at.y
                along = dy * math.cos(yaw) - dx * math.sin(yaw)
                aside = dx * math.cos(yaw) + dy * math.sin(yaw)
                half_width = (
                    0.10 if other.z > at.z + 0.02 else 0.05
                )  # Of the palm, or of the fingers.
                gaps.append(math.hypot(max(0.0, abs(along) - half_width), aside))
            return min(gaps)

        return max(
            bearing + nearer, bearing + nearer - math.copysign(math.pi / 2, nearer), key=room
        )

    def _obstacles(self) -> list[tuple[Pose, float]]:
        tabletop = self._tabletop
        carried = self._held()
        return [(tabletop.pose(n), cube.size) for n, cube in tabletop.cubes.items() if n != carried]

    def _opening(self) -> float:
        return min(WIDEST, max(*self.goal.size[:2], 0.04) + 2 * _FINGER_ROOM)

    def _held(self) -> str | None:
        return held(self._arm, self._tabletop)


def _cylindrical(pose: Pose) -> tuple[float, float, float, float]:
    return math.hypot(pose.x, pose.y), math.atan2(pose.y, pose.x), pose.z, pose.yaw
