"""Makes up the faults of a variation: seeded events that a user could have written."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

from icarus_ros.sim.scripted.mishaps import Mishap, Spoil
from icarus_ros.sim.scripted.script import (
    DISK,
    PERCEPTS,
    Happening,
    Hide,
    Operate,
    ScriptedWorld,
    Stoppage,
    Verb,
    WorldEvent,
)

MOST_FAULTS = 6
_LENGTHS = (0.2, 0.5, 1.5, 3.0, 7.0, 15.0, 20.0)
"""In seconds. They lie on both sides of each of the agent's default time limits."""
_OFFSETS = (-1.0, -0.3, -0.1, 0.0, 0.0, 0.1, 0.2, 0.5, 1.0)
"""How long after something begins or ends a fault strikes."""


@dataclass(frozen=True)
class InjectedFault:
    """An event with one key, such as `stops`. It lasts for some `seconds` if it has any."""

    at: float
    key: str
    value: str
    seconds: float | None = None

    def __str__(self) -> str:
        value = self.value if self.value.isalpha() else json.dumps(self.value)
        lasting = "" if self.seconds is None else f", for: {self.seconds:.10g}"
        return f"{{at: {self.at:.10g}, {self.key}: {value}{lasting}}}"

    def as_event(self) -> WorldEvent:
        return WorldEvent(str(self), (self._happening(),), at=self.at)

    def _happening(self) -> Happening:
        seconds = self.seconds or 0.0
        match self.key:
            case "hides":
                return Hide(self.value, seconds)
            case "stops":
                return Stoppage(self.value, seconds)
            case "agent":
                return Operate(Verb(self.value), seconds)
        return Spoil(Mishap(self.key), self.value)


class FaultMaker:
    """Draws faults for a world. Most strike near the `moments` at which its plain run did something."""

    def __init__(self, world: ScriptedWorld, moments: Sequence[float]) -> None:
        domain = world.mission.domain
        self._moments = sorted({0.0, *moments})
        self._rate = world.mission.settings.rate
        actions = sorted({action.name for action in domain.actions})
        stores = domain.remembered or domain.overlaps
        # Each kind of fault, with the values that it may have, and whether it lasts.
        kinds: list[tuple[str, list[str], bool]] = [
            *((mishap.value, actions, False) for mishap in Mishap),
            ("stops", actions, True),
            ("stops", [PERCEPTS] if world.names else [], True),
            ("stops", [DISK] if stores else [], True),
            ("hides", sorted(world.names), True),
            ("agent", [Verb.PAUSE.value], True),
            ("agent", [Verb.CRASH.value], True),
            ("agent", [Verb.RELOAD.value], False),
            ("agent", [Verb.RETRY.value], False),
            ("agent", [Verb.ANSWER.value] if stores else [], False),
        ]
        self._kinds = [(key, values, lasts) for key, values, lasts in kinds if values]

    def draw(self, seed: int, number: int) -> list[InjectedFault]:
        """The faults of one variation. Faults that meet find the most, so half follow closely on another."""
        random = Random(f"{seed} {number}")
        faults: list[InjectedFault] = []
        for _ in range(random.randint(1, MOST_FAULTS)):
            if faults and random.random() < 0.5:
                earlier = random.choice(faults)
                time = earlier.at + random.uniform(
                    0, 1.2 * (earlier.seconds or random.choice(_LENGTHS))
                )
            elif random.random() < 0.7:
                time = random.choice(self._moments) + random.choice(_OFFSETS)
            else:
                time = random.uniform(0, self._moments[-1] + 1)
            key, values, lasts = random.choice(self._kinds)
            at = round(max(0, round(time * self._rate)) / self._rate, 6)
            seconds = random.choice(_LENGTHS) if lasts else None
            faults.append(InjectedFault(at, key, random.choice(values), seconds))
        return sorted(faults, key=lambda fault: fault.at)
