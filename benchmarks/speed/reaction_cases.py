"""The cases in which reaction is timed, and the names that the server and its clients share."""

from dataclasses import dataclass

from rclpy.qos import DurabilityPolicy, QoSProfile

SERVER = "step"
DOOR_TOPIC = "door_open"
FRAMES_TOPIC = "percepts"
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)

CAMERA_RATE = 30
FRAMES_NEEDED = 3
"""The agent's default `confirm_frames`."""

WARM_UP = 2
"""How many reactions are left out after each start."""


@dataclass(frozen=True)
class Case:
    """A job of steps that a door guards, and what is timed in it."""

    title: str
    samples: int
    """How many reactions are timed after each start."""
    skill: str = "step"
    """The skill of reaction.icarus that the job repeats."""
    opens_door: bool = False
    """Whether the door opens during each step. If so the cancel is timed, or else the next goal."""
    frame_rate: int = 0
    """Frames a second. With 0 there are none, and the door has a state topic."""
    recorded: bool = False

    @property
    def perceives_effects(self):
        return self.skill == "drive"

    @property
    def places(self):
        """The argument of each step. No reaction comes before the first."""
        return [f"p{number}" for number in range(1 + WARM_UP + self.samples)]


CASES = {
    "steps": Case("an action's end to the next goal", 13),
    "guard": Case("a guard's state message to the cancel", 11, opens_door=True),
    "guard-frames": Case(
        "a guard's frame to the cancel", 6, opens_door=True, frame_rate=CAMERA_RATE
    ),
    "effects": Case(
        "the last frame needed to the next goal", 6, skill="drive", frame_rate=CAMERA_RATE
    ),
    "remembered": Case("end to goal, with remembered effects", 20, skill="mark"),
    "recorded": Case("end to goal, while recording", 20, recorded=True),
    "flood": Case("end to goal, under 1,000 frames a second", 20, frame_rate=1000),
}
