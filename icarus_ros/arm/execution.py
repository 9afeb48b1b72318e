"""Carries a plan out, a leg at a time, and trusts only the joints' own reports."""

import math
from collections import deque
from collections.abc import Callable, Generator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from icarus_ros.arm.commands import OFF_PATH, command, sag
from icarus_ros.arm.draft import Leg
from icarus_ros.arm.driver import STILL_OPENING, ControllerState, Driver, Fault, Result, Ticks
from icarus_ros.arm.finger_motion import FingerMotion
from icarus_ros.arm.glide import Glide, JointMotion
from icarus_ros.arm.grasps import Grasp
from icarus_ros.arm.kinematics import Kinematics
from icarus_ros.arm.paths import Array, shortest_turns
from icarus_ros.arm.pick_and_place import NO_GRIP, SLIPPED, STOPPED, Halt, StepKind
from icarus_ros.arm.planner import Plan
from icarus_ros.arm.stillness import Stillness
from icarus_ros.arm.trajectory import Trajectory
from icarus_ros.cognition.attempts import Status
from icarus_ros.errors import IcarusError
from icarus_ros.robot.arm import NOISE, GripperConfig

_MOVED = "something else has moved the arm"

ARRIVED_METRES = 0.003
ARRIVED_RADIANS = 0.03
"""The hand has arrived once it is within both of these of where it was sent."""

_MOVED_MEANWHILE = 0.03
"""Radians by which a joint may stand off the planned start of a leg."""

_JOINT_NOISE = 5e-4
"""Radians by which the reading of a joint at rest may vary."""

_STALL_SECONDS = 5.0
"""A trajectory has no deadline, since a speed slider may stretch it. But it must make progress."""

_SETTLE_SECONDS = 2.0
"""How long the arm is given to stand still, to arrive, or to stop."""

_STILL_SECONDS = 0.15
"""After a cancel, the arm has stopped once its joints have rested for so long."""

_STANDING_NOISE = 0.002
_STANDING_SECONDS = 0.04
"""Before a leg, the joints must stay within so many radians for so long."""

_SWAY_SECONDS = 0.3
"""An arm that sags must stand for so long instead. It sways, and seems to stand at the end of each swing."""

OLDEST_REPORT = 0.25
"""Seconds. An older report of the controller's does not show that the arm stands still now."""

_LEAST_SPRING = 0.002
"""Metres by which the hand may spring up when it lets go."""

_HIGHEST_GRIP = 0.0005
"""Metres above the plan at which the fingers may close. The load hangs that much lower in them."""


class _End(NamedTuple):
    """The angles at which a motion is to end, and the command for that. They differ by the arm's sag."""

    wanted: Array
    commanded: Array


class MoveExecution:
    """Carries out the plan for one goal.

    After a `Fault` or a cancel it only stops the arm; the fingers stay as they are.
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
        self._fingers = FingerMotion(gripper, driver)
        self._retreat = retreat
        self._deliver = deliver
        self._holding = self._fingers.holds
        self.gripping = self._holding
        """Whether the fingers were last told to close, or held something from the start."""
        self._planned_grasp = plan.grasp
        self._legs: deque[Leg] = deque()
        self._moving = False
        self._interruption: Result | None = None
        self._ticks = self._run(plan)

    def step(self) -> None:
        """Go on as far as is possible without waiting. Call it often, until there is a `result`."""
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
        if message not in (NO_GRIP, SLIPPED):
            return status, message
        try:
            status, trouble = yield from self._draw_back(opening=message == NO_GRIP)
        except IcarusError as error:
            trouble = f"it cannot draw back: {error}"
        if status is Status.SUCCEEDED:  # The arm drew back, but the move has still failed.
            status = Status.ABORTED
        if trouble:
            message += f"; {trouble}"
        return status, message

    def _draw_back(self, opening: bool) -> Generator[None, None, Result]:
        """Retreat after a failed grip. The way back is checked for an empty hand, so it must be empty."""
        if opening:
            status, message = yield from self._attempt([Leg("releasing", StepKind.OPEN)])
            if status is not Status.SUCCEEDED:
                return status, message
        else:
            yield from self._fingers.come_to_rest()
            if self._fingers.holds:
                raise IcarusError("the fingers still hold something")
        return (yield from self._attempt(self._retreat().legs))

    def _attempt(self, legs: Sequence[Leg]) -> Generator[None, None, Result]:
        """Take the legs in turn, and stop the arm if one of them fails."""
        self._legs = deque(legs)
        try:
            while self._legs:
                leg = self._legs.popleft()
                begins_placing = leg.act is StepKind.SET_DOWN and leg.phase != self.phase
                if begins_placing:
                    yield from self._confirm_grip()
                yield from self._take(leg)
            yield from self._confirm_grip()
            return Status.SUCCEEDED, ""
        except Halt as halt:
            status = halt.status
            message = halt.message
        except Fault as fault:
            status = Status.UNKNOWN
            message = str(fault)
        try:
            yield from self._stop()
        except Fault as fault:
            status = Status.UNKNOWN
            if str(fault) != message:
                message += f"; {fault}"
        return status, message

    def _take(self, leg: Leg) -> Ticks:
        self.phase = leg.phase
        self._check_cancel()
        self._check_grip()
        self._driver.check()
        if leg.glide:
            end = yield from self._move(leg.glide, loaded=self._holding)
            if self._holding and isinstance(leg.glide, Glide):
                yield from self._make_up_for_sag(leg.glide, end)
            yield from self._arrive(end.wanted)
        elif leg.act is StepKind.CLOSE:
            picking = not self._holding
            yield from self._grasp()
            if picking:
                self._allow_for_true_grasp()
        elif not (self._fingers.is_open and self._gripper.reports_at_rest):
            if self._holding and leg.set_down:
                yield from self._hand_over_weight(leg.set_down)
            self._holding = False
            yield from self._work_fingers(close=False)

    def _move(self, motion: Glide | JointMotion, loaded: bool) -> Generator[None, None, _End]:
        """Have the controller make a motion, from where the arm stands. If `loaded`, make up for sag."""
        if self._holding and self._driver.opening:
            raise Fault(STILL_OPENING)
        state = yield from self._confirm_standing()
        trajectory = self._from_here(motion, state)
        sent = command(self._arm, trajectory, state, motion.speed, loaded)
        yield from self._follow(sent)
        return _End(trajectory.positions[-1], sent.positions[-1])

    def _make_up_for_sag(self, glide: Glide, end: _End) -> Ticks:
        """Go to a glide's end once more, if only the weight of the load keeps the hand from there."""
        if self._is_at(self._angles(), end.wanted):
            return
        state = yield from self._confirm_standing()
        only_sags = self._is_at(state.measured - sag(self._arm, state), end.commanded)
        if only_sags and not self._is_at(state.measured, end.wanted):
            yield from self._move(
                replace(glide, angles=state.measured, yaw=glide.to.yaw), loaded=True
            )

    def _hand_over_weight(self, set_down: Glide) -> Ticks:
        """Stop making up for the load's weight, so that a soft arm does not spring up when it lets go.

        That presses the load on what it stands on, but with no more than its own weight.
        """
        state = yield from self._confirm_standing()
        springs_by, _ = self._arm.hands_apart(
            state.measured, state.measured - sag(self._arm, state)
        )
        if springs_by > _LEAST_SPRING:
            again = replace(set_down, angles=state.measured, yaw=set_down.to.yaw)
            yield from self._move(again, loaded=False)

    def _confirm_grip(self) -> Ticks:
        """Check the grip. Fingers that report only while they work are closed again for that."""
        if self._holding and not self._gripper.reports_at_rest:
            self._check_cancel()
            yield from self._work_fingers(close=True)
        self._check_grip()

    def _grasp(self) -> Ticks:
        """Close the fingers. If they stop far from the object's width, they hold another, or are stuck."""
        yield from self._work_fingers(close=True)
        self._holding = self._has_object()
        if self._holding:
            return
        if self._fingers.holds and not self._driver.worked:
            raise Fault(f"the fingers are stuck {1000 * self._fingers.gap:.0f} mm apart")
        raise Halt(Status.ABORTED, NO_GRIP)

    def _allow_for_true_grasp(self) -> None:
        """Plan the rest anew if the fingers closed too high on the object.

        A load that hangs lower than was planned would be pressed into what it is set down on.
        """
        grasp = self._planned_grasp
        if grasp is None:
            return
        hand, _ = self._arm.hand(self._angles())
        higher = hand.z - grasp.taken_at
        if higher > NOISE:
            raise Fault(_MOVED)
        if higher > _HIGHEST_GRIP:
            true_grasp = grasp._replace(above=grasp.above + higher, taken_at=hand.z)
            try:
                plan = self._deliver(true_grasp)
            except IcarusError as error:
                raise Halt(Status.ABORTED, f"with the grasp that it got, {error}") from None
            self._planned_grasp = plan.grasp
            self._legs = deque(plan.legs)

    def _confirm_standing(self) -> Generator[None, None, ControllerState]:
        """Wait until the controller says, in reports that it makes from now on, that the arm stands still."""
        driver = self._driver
        deadline = driver.now + _SETTLE_SECONDS
        rest = Stillness(_STANDING_NOISE)
        asked_at = driver.now
        while True:
            trouble = "the controller has not confirmed that the arm stands still"
            try:
                state = driver.controller_state(self._arm.joints)
                age = driver.now - state.stamp
                if age > OLDEST_REPORT:
                    trouble += f": its reports are {age:.1f} s old, by latency or another clock"
                elif state.stamp >= asked_at:
                    standing = rest.seconds(state.measured, state.stamp)
                    sags = self._holding and np.abs(state.errors).max() > _JOINT_NOISE
                    if standing >= (_SWAY_SECONDS if sags else _STANDING_SECONDS):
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

    def _from_here(self, motion: Glide | JointMotion, state: ControllerState) -> Trajectory:
        """A motion's trajectory, made and checked anew from where the arm stands."""
        arm = self._arm
        if np.abs(shortest_turns(state.measured - motion.angles)).max() > _MOVED_MEANWHILE:
            raise Fault(_MOVED)
        arm.put(self._driver.root(arm), self._driver.positions(arm.chain))
        try:
            return motion.trajectory(state.measured)
        except IcarusError as error:
            raise Halt(Status.ABORTED, f"from where the arm has stopped, {error}") from None

    def _follow(self, trajectory: Trajectory) -> Ticks:
        driver = self._driver
        rows = trajectory.positions
        # Half-way between two rows, a joint that is on its path is still some way from both.
        leeway = OFF_PATH + np.abs(np.diff(rows, axis=0)).max() / 2
        rest = Stillness(_JOINT_NOISE)
        driver.follow(self._arm.joints, trajectory)
        self._moving = True
        while not driver.followed:
            self._check_cancel()
            self._check_grip()
            angles = self._angles()
            off_nearest_row = np.abs(shortest_turns(rows - angles)).max(axis=1).min()
            if off_nearest_row > leeway:
                self._check_takeover()
                raise Halt(Status.ABORTED, "the arm has left its path")
            if rest.seconds(angles, driver.now) > _STALL_SECONDS:
                raise Fault(f"the arm has not moved for {_STALL_SECONDS:g} s, and has not arrived")
            yield
        status, message = driver.followed
        if status is not Status.SUCCEEDED:
            self._check_takeover()
            raise Halt(status, message)
        self._moving = False

    def _arrive(self, wanted: Array) -> Ticks:
        """Wait until the joints put the hand where the `wanted` angles do.

        A controller's own tolerance may be centimetres, and its result may overtake the joints' reports.
        """
        deadline = self._driver.now + _SETTLE_SECONDS
        while not self._is_at(self._angles(), wanted):
            self._check_cancel()
            if self._driver.now > deadline:
                self._check_takeover()
                off, askew = self._arm.hands_apart(self._angles(), wanted)
                error = f"{1000 * off:.0f} mm and {math.degrees(askew):.0f} degrees"
                raise Halt(Status.ABORTED, f"the hand stopped {error} from where it was sent")
            yield

    def _is_at(self, angles: Array, wanted: Array) -> bool:
        off, askew = self._arm.hands_apart(angles, wanted)
        return off < ARRIVED_METRES and askew < ARRIVED_RADIANS

    def _stop(self) -> Ticks:
        if not self._moving:
            return
        driver = self._driver
        rest = Stillness(10 * _JOINT_NOISE)
        self._moving = False
        deadline = driver.now + _SETTLE_SECONDS
        driver.stop()
        while rest.seconds(self._angles(), driver.now) < _STILL_SECONDS or not driver.followed:
            if driver.now > deadline:
                raise Fault("the controller has not confirmed that the arm has stopped")
            yield

    def _work_fingers(self, close: bool) -> Ticks:
        self.gripping = close
        yield from self._fingers.work(close)

    def _check_cancel(self) -> None:
        if self._interruption:
            raise Halt(*self._interruption)

    def _check_takeover(self) -> None:
        """For when the arm no longer follows our trajectory. That is no failure if it follows another."""
        if self._driver.taken_over:
            self._moving = False  # A cancel of our goal would stop the other client's motion.
            raise Fault("another client has taken over the controller")

    def _check_grip(self) -> None:
        if self._holding and not self._has_object():
            self._holding = False
            raise Halt(Status.ABORTED, SLIPPED)

    def _has_object(self) -> bool:
        grasp = self._planned_grasp
        return grasp is not None and self._fingers.holds and grasp.fits(self._fingers.gap)

    def _angles(self) -> Array:
        return np.array(list(self._driver.positions(self._arm.joints).values()))
