"""Bounds retries: a step that keeps going wrong is set aside, and trees are then chosen without it."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from icarus_ros.cognition.scene import Scene
from icarus_ros.language.model import Fact

_SHOWN = 3


@dataclass(frozen=True)
class Strike:
    """A step has gone wrong once. After `max_tries` in a row it is set aside, for this `reason`."""

    step: Fact
    reason: str


@dataclass(frozen=True)
class SetAside:
    """A step is set aside at once. If objects are named, that is only `until_seen`."""

    step: Fact
    reason: str
    until_seen: tuple[str, ...] = ()


@dataclass(frozen=True)
class Unserved:
    """A `step` has waited in vain for its server. The `actions` that cannot be sent are done without."""

    step: str
    actions: Mapping[str, str]


Setback = Strike | SetAside | Unserved


@dataclass
class Retries:
    """A task's record of what has gone wrong. Steps are given by their identities."""

    strikes: dict[Fact, int] = field(default_factory=dict)
    """Each step's bad attempts in a row."""
    aside: dict[Fact, str] = field(default_factory=dict)
    """Why each step was set aside."""
    aside_since: float = 0.0
    """When the last one was."""
    awaiting: dict[Fact, tuple[str, ...]] = field(default_factory=dict)
    """For a step that is set aside only until some objects are seen, those objects."""
    unserved: dict[str, str] = field(default_factory=dict)
    """Why each action that is done without cannot be sent."""
    unserved_step: str = ""
    """The last step that waited in vain for a server."""

    def take(self, setback: Setback, max_tries: int, now: float) -> None:
        match setback:
            case Strike(step, reason):
                self.strikes[step] = self.strikes.get(step, 0) + 1
                if self.strikes[step] >= max_tries:
                    self.take(SetAside(step, reason), max_tries, now)
            case SetAside(step, reason, until_seen):
                self.aside[step] = reason
                self.aside_since = now
                if until_seen:
                    self.awaiting[step] = until_seen
            case Unserved(text, actions):
                self.unserved.update(actions)
                self.unserved_step = text

    def take_back(self, reason: str) -> None:
        """Take up again the steps that were set aside for this reason."""
        self.aside = {step: why for step, why in self.aside.items() if why != reason}

    def note_objects(self, scene: Scene) -> None:
        """Take up again the steps whose awaited objects are now seen, or gone."""
        for step, names in list(self.awaiting.items()):
            if not any(name in scene.unseen or name in scene.unknown_values for name in names):
                del self.awaiting[step]
                self.aside.pop(step, None)

    def note_servers(self, unavailable: Mapping[str, str]) -> None:
        """While any unserved action still cannot be sent, do without all that cannot."""
        if self.unserved:
            still_unserved = not self.unserved.keys().isdisjoint(unavailable)
            self.unserved = dict(unavailable) if still_unserved else {}

    def forgive(self, step: Fact) -> None:
        """A step has worked, even if only after it was given up for lost."""
        self.strikes.pop(step, None)
        self.aside.pop(step, None)

    def clear(self) -> None:
        self.strikes.clear()
        self.aside.clear()
        self.awaiting.clear()

    def describe_aside(self) -> str:
        """What is set aside and why, or nothing."""
        reasons = list(dict.fromkeys(self.aside.values()))
        if len(reasons) > _SHOWN:
            reasons[_SHOWN:] = [f"and {len(reasons) - _SHOWN} more"]
        return f"set aside: {'; '.join(reasons)}" if reasons else ""
