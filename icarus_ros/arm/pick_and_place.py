"""The steps of a `move`, for the arm server and for the simulator's own arm.

Poses are those of the point between the fingertips, with the hand pointing down. Each step is worked
out when it is asked for, from where the one before it left the hand.
"""

import math
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple, Protocol

from icarus_ros.cognition.attempts import Status
from icarus_ros.messages.move import Pose

LIFT = 0.06
"""Metres by which the hand rises from an object that it has let go of."""

IN_HAND = 0.06
"""An object that is perceived within so many metres of closed fingers is the one that they hold."""

SAME_PLACE = 0.005
_SAME_YAW = 0.03
"""Two poses within so many metres, and radians, need no motion between them."""

BUSY = "the arm is busy with another goal"
NO_GRIP = "the fingers got no grip"
SLIPPED = "it slipped out of the fingers"
STOPPED = "stopped on request"


class Halt(Exception):
    """Ends a move, with the status and the message of its result."""

    def __init__(self, status: Status, message: str) -> None:
        self.status = status
        self.message = message


class StepKind(Enum):
    """What a step does: it moves the hand, or works the fingers."""

    GLIDE = auto()
    APPROACH = auto()
    """A glide down, until the open fingers are around the object."""
    SET_DOWN = auto()
    """A glide down, until the object stands."""
    OPEN = auto()
    CLOSE = auto()


class Step(NamedTuple):
    """One step of a move, which leaves the hand at the pose `to`. `phase` is the action's feedback."""

    phase: str
    act: StepKind
    to: Pose


class SensedHand(Protocol):
    """What the steps need to know of the hand that takes them."""

    @property
    def pose(self) -> Pose:
        """Where the last step left the hand."""

    def clear_height(self, to: Pose) -> float:
        """The height at which the hand passes over everything on its way."""


def pick(hand: SensedHand, at: Pose) -> Iterator[Step]:
    """Come down on an object from above, and grasp it."""
    yield from _travel("reaching", hand, at)
    yield Step("reaching", StepKind.OPEN, hand.pose)
    yield Step("reaching", StepKind.APPROACH, hand.pose._replace(z=at.z))
    yield Step("grasping", StepKind.CLOSE, hand.pose)


def carry(hand: SensedHand, to: Pose) -> Iterator[Step]:
    """Take what is held to a pose, and keep it there."""
    if math.dist(hand.pose[:2], to[:2]) >= SAME_PLACE or abs(hand.pose.yaw - to.yaw) >= _SAME_YAW:
        yield from _travel("carrying", hand, to)
    yield Step("carrying", StepKind.GLIDE, hand.pose._replace(z=to.z))


def place(hand: SensedHand, at: Pose) -> Iterator[Step]:
    """Set what is held down from above, let go, and rise from it."""
    yield from _travel("carrying", hand, at)
    yield Step("placing", StepKind.SET_DOWN, hand.pose._replace(z=at.z))
    yield Step("releasing", StepKind.OPEN, hand.pose)
    yield Step("releasing", StepKind.GLIDE, hand.pose._replace(z=hand.pose.z + LIFT))


def draw_back(hand: SensedHand, rest: Pose) -> Iterator[Step]:
    """Take the empty hand out of a camera's way."""
    yield from _travel("drawing back", hand, rest, above=0.0)


def _travel(phase: str, hand: SensedHand, to: Pose, above: float = LIFT / 2) -> Iterator[Step]:
    """Rise clear of everything, and move across until at least so many metres `above` the pose `to`.

    With nothing to stay above, the hand rises only until it is clear, and gains the rest on its way.
    """
    clear = hand.clear_height(to)
    height = max(clear, to.z + above)
    rise_to = height if above else clear
    if hand.pose.z < rise_to - SAME_PLACE:
        yield Step(phase, StepKind.GLIDE, hand.pose._replace(z=rise_to))
    yield Step(phase, StepKind.GLIDE, to._replace(z=height))
