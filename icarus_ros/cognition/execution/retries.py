"""Bounds retries: a step that keeps going wrong is set aside."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from icarus_ros.cognition.scene import Scene
from icarus_ros.language.model import Fact


@dataclass
class Retries:
    """Counts each step's bad attempts in a row, by the step's identity.

    `aside` says why each step was set aside, and `since` when the last one was. A step that was
    set aside only because objects stayed unseen has those under `awaiting`. `unserved` says why
    each action cannot be sent, once the best step has waited long enough for one.
    """

    strikes: dict[Fact, int] = field(default_factory=dict)
    aside: dict[Fact, str] = field(default_factory=dict)
    awaiting: dict[Fact, list[str]] = field(default_factory=dict)
    unserved: dict[str, str] = field(default_factory=dict)
    since: float = 0.0

    def strike(self, step: Fact, reason: str, tries: int, now: float) -> None:
        self.strikes[step] = self.strikes.get(step, 0) + 1
        if self.strikes[step] >= tries:
            self.aside[step] = reason
            self.since = now

    def set_aside(self, step: Fact, reason: str, now: float) -> None:
        """Set a step aside at once, however few tries it has had."""
        self.aside[step] = reason
        self.since = now

    def take_back(self, reason: str) -> None:
        """Take up again the steps that were set aside for this reason."""
        self.aside = {step: why for step, why in self.aside.items() if why != reason}

    def postpone(self, step: Fact, reason: str, unseen: list[str], now: float) -> None:
        """Set a step aside until some objects are seen."""
        self.aside[step] = reason
        self.awaiting[step] = unseen
        self.since = now

    def resume(self, scene: Scene) -> None:
        """Take up again the postponed steps whose objects are now seen, or gone."""
        for step, names in list(self.awaiting.items()):
            if not any(name in scene.unseen or name in scene.unknown_values for name in names):
                del self.aside[step], self.awaiting[step]

    def note_servers(self, unavailable: Mapping[str, str]) -> None:
        """Take up again the actions that can be sent now, and give up any more that cannot."""
        if self.unserved:
            still = not self.unserved.keys().isdisjoint(unavailable)
            self.unserved.clear()
            self.unserved.update(unavailable if still else {})

    def forgive(self, step: Fact) -> None:
        self.strikes.pop(step, None)

    def clear(self) -> None:
        self.strikes.clear()
        self.aside.clear()
        self.awaiting.clear()

    def __str__(self) -> str:
        reasons = list(dict.fromkeys(self.aside.values()))
        more = f"; and {len(reasons) - 3} more" if len(reasons) > 3 else ""
        return f"set aside: {'; '.join(reasons[:3])}{more}"
