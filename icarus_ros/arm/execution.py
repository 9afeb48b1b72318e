"""Carries a plan out, a leg at a time, and trusts only the joints' own reports."""

import math
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence

import numpy as np
from numpy.typing import ArrayLike

from icarus_ros.arm.driver import STILL_OPENING, ControllerState, Driver, Fault, Result
from icarus_ros.arm.glide import Glide
from icarus_ros.arm.grasps import Grasp
from icarus_ros.arm.kinematics import Kinematics
from icarus_ros.arm.paths import Array
from icarus_ros.arm.pick_and_place import NO_GRIP, SLIPPED, STOPPED, Halt, StepKind
from icarus_ros.arm.planner import NOISE, Leg, Plan
from icarus_ros.arm.trajectory import Trajectory, lead_in
from icarus_ros.cognition.attempts import Status
from icarus_ros.errors import IcarusError
from icarus_ros.robot.arm import SLACK, GripperConfig

Ticks = Iterator[None]

_MOVED = "something else has moved the arm"

ARRIVED_METRES = 0.003
ARRIVED_RADIANS = 0.03
_MOVED_MEANWHILE = 0.03
_OFF_PATH = 0.1
_JOINT_NOISE = 5e-4
_FINGER_NOISE = 5e-4
_STALL_SECONDS = 5.0
"""A trajectory has no deadline, since a speed slider may stretch it. But it must make progress."""

_SETTLE_SECONDS = 2.0
_STILL_SECONDS = 0.15
_STANDING_NOISE = 0.002
_STANDING_SECONDS = 0.04
_OLDEST_REPORT = 0.25
_HIGHEST_GRIP = 0.0005
"""Metres above the plan at which the fingers may close. The load hangs that much lower in them."""

_FINGER_SECONDS = 8.0
_FINGERS_REST = 0.25
_NO_RESULT_SECONDS = 1.5


class MoveExecution:
    """One goal. After a `Fault` or a cancel it only stops the arm; the fingers stay as they are.

    Each trajectory is made and checked anew, from where the controller says that the arm stands.
    Once it has lost its object, it gets out of a camera's way by the plan that `retreat` gives. If the
    fingers close higher on the object than was planned, `deliver` plans the rest for that grasp.
    """

    def __init__(
        self,
        plan: Plan,
        arm: Kinematics,
        gripper: GripperConfig,
        driver: Driver,
        retreat: Callable[[], Plan],
        deliver: Callable[[Grasp], Plan],
    ) -> None:
        self.phase = "starting"
        self.result: Result | None = None
        self._arm = arm
        self._gripper = gripper
        self._driver = driver
        self._retreat = retreat
        self._holding = gripper.holds(self._finger())
        self.gripping = self._holding
        """Whether the fingers were last told to close, or held something from the start."""
        self._deliver = deliver
        self._planned_grasp = plan.grasp
        self._legs: deque[Leg] = deque()
        self._moving = False
        self._interruption: Result | None = None
        self._ticks = self._run(plan)

    def step(self) -> None:
        """Call it often, until there is a `result`."""
        try:
            next(self._ticks)
        except StopIteration as end:
            self.result = end.value

    def cancel(self) -> None:
        self._interruption = self._interruption or (Status.CANCELED, STOPPED)

    def fail(self, reason: str) -> None:
        """Stop as for a cancel, though the goal's client has not asked for that."""
        self._interruption = self._interruption or (Status.UNKNOWN, reason)

    def _run(self, plan: Plan) -> Generator[None, None, Result]:
        status, message = yield from self._attempt(plan.legs)
        if message in (NO_GRIP, SLIPPED):
            try:
                status, more = yield from self._draw_back(opening=message == NO_GRIP)
            except IcarusError as error:
                more = f"it cannot draw back: {error}"
            status = Status.ABORTED if status is Status.SUCCEEDED else status
            return status, "; ".join(filter(None, [message, more]))
        return status, message

    def _draw_back(self, opening: bool) -> Generator[None, None, Result]:
        """The way back is checked for an empty hand, so it must be one."""
        if opening:
            result = yield from self._attempt([Leg("releasing", StepKind.OPEN)])
            if result[0] is not Status.SUCCEEDED:
                return result
        else:
            yield from self._let_fingers_rest()
            if self._gripper.holds(self._finger()):
                raise IcarusError("the fingers still hold something")
        return (yield from self._attempt(self._retreat().legs))

    def _attempt(self, legs: Sequence[Leg]) -> Generator[None, None, Result]:
        self._legs = deque(legs)
        try:
            while self._legs:
                leg = self._legs.popleft()
                yield from self._take(leg)
            self._check_grip()
            return Status.SUCCEEDED, ""
        except Halt as halt:
            result = halt.result
        except Fault as fault:
            result = Status.UNKNOWN, str(fault)
        try:
            yield from self._stop()
        except Fault as fault:
            return Status.UNKNOWN, "; ".join(dict.fromkeys([result[1], str(fault)]))
        return result

    def _take(self, leg: Leg) -> Ticks:
        self.phase = leg.phase
        self._check_cancel()
        self._check_grip()
        self._driver.check()
        if leg.glide:
            if self._holding and self._driver.opening:
                raise Fault(STILL_OPENING)
            state = yield from self._confirm_standing()
            trajectory = self._from_here(leg.glide, state)
            yield from self._follow(trajectory)
            yield from self._arrive(trajectory)
        elif leg.act is StepKind.CLOSE:
            picking = not self._holding
            yield from self._grasp()
            if picking:
                self._allow_for_true_grasp()
        elif not self._is_open():
            self._holding = False
            yield from self._work_fingers(close=False)

    def _grasp(self) -> Ticks:
        """Fingers that stop far from the object's width have met something else, or are stuck."""
        yield from self._work_fingers(close=True)
        self._holding = self._has_object()
        if self._holding:
            return
        if self._gripper.holds(self._finger()) and not self._driver.worked:
            gap = self._gripper.gap(self._finger())
            raise Fault(f"the fingers are stuck {1000 * gap:.0f} mm apart")
        raise Halt(Status.ABORTED, NO_GRIP)

    def _allow_for_true_grasp(self) -> None:
        """A load that hangs lower than was planned would be pressed into what it is set down on."""
        grasp = self._planned_grasp
        if grasp is None:
            return
        hand, _ = self._arm.hand(self._angles())
        higher = hand.z - grasp.taken_at
        if higher > NOISE:
            raise Fault(_MOVED)
        if higher > _HIGHEST_GRIP:
            try:
                plan = self._deliver(grasp._replace(above=grasp.above + higher, taken_at=hand.z))
            except IcarusError as error:
                raise Halt(Status.ABORTED, f"with the grasp that it got, {error}") from None
            self._planned_grasp = plan.grasp
            self._legs = deque(plan.legs)

    def _confirm_standing(self) -> Generator[None, None, ControllerState]:
        """Wait until the controller says, in reports that it makes from now on, that the arm stands still."""
        driver = self._driver
        deadline = driver.now + _SETTLE_SECONDS
        rest = _Rest(_STANDING_NOISE)
        asked_at = driver.now
        while True:
            trouble = "the controller has not confirmed that the arm stands still"
            try:
                state = driver.controller_state(self._arm.joints)
                age = driver.now - state.stamp
                if age > _OLDEST_REPORT:
                    trouble += f": its reports are {age:.1f} s old, by latency or another clock"
                elif state.stamp >= asked_at:
                    standing = rest.seconds(state.measured, state.stamp)
                    if standing >= _STANDING_SECONDS:
                        break
            except Fault as fault:
                trouble = str(fault)
            if driver.now > deadline:
                raise Fault(trouble)
            yield
            self._check_cancel()
        self._check_grip()
        driver.check()
        return state

    def _from_here(self, glide: Glide, state: ControllerState) -> Trajectory:
        arm = self._arm
        if np.abs(state.measured - glide.angles).max() > _MOVED_MEANWHILE:
            raise Fault(_MOVED)
        arm.put(self._driver.root(arm), self._driver.positions(arm.chain))
        try:
            trajectory = glide.trajectory(state.measured)
        except IcarusError as error:
            raise Halt(Status.ABORTED, f"from where the arm has come to stand, {error}") from None
        return lead_in(arm, trajectory, state.commanded, glide.speed)

    def _follow(self, trajectory: Trajectory) -> Ticks:
        driver = self._driver
        rows = trajectory.positions
        leeway = _OFF_PATH + np.abs(np.diff(rows, axis=0)).max() / 2
        rest = _Rest(_JOINT_NOISE)
        driver.follow(self._arm.joints, trajectory)
        self._moving = True
        while not driver.followed:
            self._check_cancel()
            self._check_grip()
            if np.abs(rows - (angles := self._angles())).max(axis=1).min() > leeway:
                raise Halt(Status.ABORTED, "the arm has left its path")
            if rest.seconds(angles, driver.now) > _STALL_SECONDS:
                raise Fault(f"the arm has not moved for {_STALL_SECONDS:g} s, and has not arrived")
            yield
        if driver.followed[0] is not Status.SUCCEEDED:
            raise Halt(*driver.followed)
        self._moving = False

    def _arrive(self, trajectory: Trajectory) -> Ticks:
        """A controller's own tolerance may be centimetres, and its result may overtake the joints'."""
        deadline = self._driver.now + _SETTLE_SECONDS
        (*place, yaw) = trajectory.hand[-1]
        while True:
            pose, tilt = self._arm.hand(self._angles())
            off = math.dist(pose.position, place)
            askew = math.hypot(math.remainder(pose.yaw - yaw, math.tau), *tilt)
            if off < ARRIVED_METRES and askew < ARRIVED_RADIANS:
                return
            self._check_cancel()
            if self._driver.now > deadline:
                error = f"{1000 * off:.0f} mm and {math.degrees(askew):.0f} degrees"
                raise Halt(Status.ABORTED, f"the hand stopped {error} from where it was sent")
            yield

    def _stop(self) -> Ticks:
        if not self._moving:
            return
        driver = self._driver
        rest = _Rest(10 * _JOINT_NOISE)
        self._moving = False
        deadline = driver.now + _SETTLE_SECONDS
        driver.stop()
        while rest.seconds(self._angles(), driver.now) < _STILL_SECONDS or not driver.followed:
            if driver.now > deadline:
                raise Fault("the controller has not confirmed that the arm has stopped")
            yield

    def _work_fingers(self, close: bool) -> Ticks:
        """A gripper may report a stall before it has begun to move, or squeeze and never report one."""
        driver = self._driver
        rest = _Rest(_FINGER_NOISE)
        deadline = driver.now + _FINGER_SECONDS
        self.gripping = close
        driver.work_fingers(close)
        while driver.now < deadline:
            yield
            if driver.worked and driver.worked[0] is not Status.SUCCEEDED:
                raise Fault(driver.worked[1])
            still = rest.seconds(self._gripper.gap(self._finger()), driver.now)
            needed = (_FINGERS_REST if close else 0.0) if driver.worked else _NO_RESULT_SECONDS
            if self._is_open() != close and still >= needed:
                driver.check()  # Fingers also rest when their controller has died.
                return
        raise Fault(
            f"the gripper has not {'closed' if close else 'opened'} in {_FINGER_SECONDS:g} s"
        )

    def _let_fingers_rest(self) -> Ticks:
        rest = _Rest(_FINGER_NOISE)
        deadline = self._driver.now + _FINGER_SECONDS
        while self._driver.now < deadline:
            if rest.seconds(self._gripper.gap(self._finger()), self._driver.now) >= _FINGERS_REST:
                return
            yield

    def _check_cancel(self) -> None:
        if self._interruption:
            raise Halt(*self._interruption)

    def _check_grip(self) -> None:
        if self._holding and not self._has_object():
            self._holding = False
            raise Halt(Status.ABORTED, SLIPPED)

    def _has_object(self) -> bool:
        position = self._finger()
        if self._planned_grasp is None or not self._gripper.holds(position):
            return False
        return self._planned_grasp.fits(self._gripper.gap(position))

    def _is_open(self) -> bool:
        """Fingers that are wider than `width` are not, since room was found for no more than that."""
        return abs(self._gripper.gap(self._finger()) - self._gripper.width) <= SLACK

    def _finger(self) -> float:
        return self._driver.positions([self._gripper.joint])[self._gripper.joint]

    def _angles(self) -> Array:
        return np.array(list(self._driver.positions(self._arm.joints).values()))


class _Rest:
    """For how long some readings have stayed within their noise."""

    def __init__(self, noise: float) -> None:
        self._noise = noise
        self._since = 0.0
        self._at: ArrayLike = math.inf

    def seconds(self, readings: ArrayLike, now: float) -> float:
        if np.abs(np.subtract(readings, self._at)).max() > self._noise:
            self._at = readings
            self._since = now
        return now - self._since
