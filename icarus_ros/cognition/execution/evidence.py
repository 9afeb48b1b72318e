"""What is known of an attempt in flight: from the percepts of one cycle, and from all cycles so far."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from icarus_ros.cognition.attempts import Status, Verdict
from icarus_ros.language.model import Fact


@dataclass(frozen=True)
class Evidence:
    """What one cycle's percepts say about an attempt."""

    stamp: float
    """When they were observed."""
    unmet: tuple[str, ...] | None
    """The effects that are not believed. None for a skill that has no effects to perceive."""
    steady: bool = True
    """Whether no belief that matters is about to flip."""
    missing: tuple[str, ...] = ()
    """The missing objects that a verdict would rest on."""
    gone: tuple[str, ...] = ()
    """The objects that the step cannot go on without, and that are no longer there."""
    broken_requirement: str = ""
    """Which of the skill's `:requires` is false, and why."""
    causes: str = ""
    """Why objects are missing, or the percepts too old, to follow a sentence."""
    unchecked: str = ""
    """Why it is unknown whether the skill's `:requires` hold."""
    removal: bool = False
    """Whether an effect is that an object goes. No belief steadies that."""
    remembers: bool = False
    """Whether its success would change memory too. No percept shows that part of its work."""
    guarded: bool = False
    halt: str = ""
    """Why a guard halts it."""
    drifted: bool = False
    """Whether its only effects are on quantities, and those have not moved by just the declared amounts."""
    lagging: bool = False
    """Whether it is judged by other effects, and its quantities have yet to move."""

    @property
    def awaited(self) -> str:
        """What must be seen before there can be a verdict, and why it is not."""
        if self.missing:
            return ", ".join(self.missing) + self.causes
        return f"its effects{self.causes}" if self.causes else ""


@dataclass
class AttemptState:
    """All that has happened to an attempt so far."""

    whole_at: float
    """When its objects were last all there."""
    required_at: float
    """When its `:requires` last held."""
    accepted: bool = False
    stop: Verdict | None = None
    """Once it is called off, the verdict that it gets unless it succeeds all the same."""
    stop_reason: str = ""
    stopped_at: float = 0.0
    cancel_sent: bool = False
    end: Status | None = None
    """The server's last word."""
    end_message: str = ""
    ended_at: float = 0.0
    clock_jumped: bool = False
    abandoned: bool = False
    """Whether the agent is shutting down, and cannot wait for anything."""
    judged: bool = False
    met_at: float | None = None
    """The stamp since which its effects have been perceived."""
    unstoppable: bool = False
    """Whether the server cannot be cancelled, so that its answer is awaited until the deadline."""
    met_at_start: bool = False
    """Whether its effects held already, so that they do not show that the action has done anything."""
    feedback_at: float | None = None
    """When its server last said that it was at work."""
    answer: Mapping[Fact, bool] = field(default_factory=dict)
    bad_goal: bool = False
    unanswered: bool = False
    """Whether it was called off because its server never accepted it."""
