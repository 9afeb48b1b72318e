"""Opens and closes a gripper's fingers, and trusts only their own joint's reports."""

from icarus_ros.arm.driver import Driver, Fault, Ticks
from icarus_ros.arm.stillness import Stillness
from icarus_ros.cognition.attempts import Status
from icarus_ros.robot.arm import SLACK, GripperConfig

_FINGER_NOISE = 5e-4
"""Metres by which the gap between fingers at rest may vary."""

_FINGER_SECONDS = 8.0
"""How long the fingers are given to open, to close, or to come to rest."""

_FINGERS_REST = 0.25
"""Seconds for which closed fingers must rest, before their gap is believed."""

_NO_RESULT_SECONDS = 1.5
"""Fingers that have rested for so long are done, even if their controller has not said so."""


class FingerMotion:
    """A gripper's fingers, as a driver reports and works them. Each reading may raise `Fault`."""

    def __init__(self, gripper: GripperConfig, driver: Driver) -> None:
        self._gripper = gripper
        self._driver = driver

    @property
    def gap(self) -> float:
        """The metres between the fingers."""
        return self._gripper.gap(self._position())

    @property
    def is_open(self) -> bool:
        """Whether the fingers are `width` apart. Wider will not do, since no more room was found."""
        return abs(self.gap - self._gripper.width) <= SLACK

    @property
    def holds(self) -> bool:
        """Whether the fingers stand part-way, as around an object."""
        return self._gripper.holds(self._position())

    def work(self, close: bool) -> Ticks:
        """Close or open the fingers, and wait until their own joint shows that they are done.

        A gripper may report a stall before it has begun to move, or squeeze and never report one.
        """
        driver = self._driver
        rest = Stillness(_FINGER_NOISE)
        deadline = driver.now + _FINGER_SECONDS
        first_gap = self.gap
        driver.work_fingers(close)
        while driver.now < deadline:
            yield
            if driver.worked:
                status, message = driver.worked
                if status is not Status.SUCCEEDED:
                    raise Fault(message)
                needed = _FINGERS_REST if close else 0.0
            else:
                needed = _NO_RESULT_SECONDS
            still = rest.seconds(self.gap, driver.now)
            as_told = not self.is_open if close else self.is_open
            if as_told and still >= needed:
                driver.check()  # Fingers also rest when their controller has died.
                return
        done = "closed" if close else "opened"
        trouble = f"the gripper has not {done} in {_FINGER_SECONDS:g} s"
        if not driver.worked and abs(self.gap - first_gap) <= _FINGER_NOISE:
            # ros2_control's gripper controller still accepts goals once it is deactivated.
            trouble += "; it neither moves nor answers, as when its controller is inactive"
        raise Fault(trouble)

    def come_to_rest(self) -> Ticks:
        rest = Stillness(_FINGER_NOISE)
        deadline = self._driver.now + _FINGER_SECONDS
        while self._driver.now < deadline:
            if rest.seconds(self.gap, self._driver.now) >= _FINGERS_REST:
                return
            yield

    def _position(self) -> float:
        return self._driver.positions([self._gripper.joint])[self._gripper.joint]
