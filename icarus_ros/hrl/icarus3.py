"""ICARUS/3: SARSA along paths through a skill hierarchy, with a linear value function per skill."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from icarus_ros.hrl.core import Action, Episode, Memory, State

Sensed = Sequence[tuple[Hashable, Mapping[str, float]]]
"""Skills, each with the sensor values that its value function reads."""

DECAY = 0.7
"""The share of its eligibility that a path keeps with each later step, besides the discount."""

_ELIGIBLE = 12
"""How many recent paths share in an error."""


class Path(NamedTuple):
    """An allowable path: from a top-level skill down to an action, each skill's requirements met
    and its objectives unmet."""

    skills: Sensed
    action: Action


class LinearValues:
    """The learned values of paths, each the sum of its skills' linear functions.

    Each sensor is divided by the largest magnitude seen so far, so that units do not matter. An
    error is shared among all skills on the path, and among recent paths by an eligibility list.
    """

    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        # The features of each recent path, with the weight by which it shares in an error.
        self._eligible: deque[tuple[dict[Hashable, float], float]] = deque(maxlen=_ELIGIBLE)

    def value(self, skills: Sensed) -> float:
        table = self._memory.table
        return sum(table[key] * value for key, value in self._normalised(skills).items())

    def forget(self) -> None:
        """What comes next does not follow from what went before."""
        self._eligible.clear()

    def learn(self, skills: Sensed, target: float, discount: float) -> None:
        """Move the value of a path, and less so those before it. `discount` is that of its step."""
        table = self._memory.table
        error = target - self.value(skills)
        features = self._normalised(skills)
        squared_length = sum(value**2 for value in features.values())
        self._eligible.append((features, 1 / squared_length))
        steps: dict[Hashable, float] = defaultdict(float)
        for earlier, weight in self._eligible:
            for key, value in earlier.items():
                steps[key] += weight * value
        for key, step in steps.items():
            table.move(key, self._memory.rate * (1 - DECAY) * error * step)
        faded = [(earlier, weight * DECAY * discount) for earlier, weight in self._eligible]
        self._eligible = deque(faded, maxlen=_ELIGIBLE)

    def _normalised(self, skills: Sensed) -> dict[Hashable, float]:
        """What each weight is multiplied by: 1 for a skill's constant, or else a scaled sensor."""
        table = self._memory.table
        features: dict[Hashable, float] = defaultdict(float)
        for skill, sensors in skills:
            features["weight", skill, ""] += 1.0
            for sensor, value in sensors.items():
                largest = table["scale", sensor]
                if abs(value) > largest:
                    table.move(("scale", sensor), abs(value) - largest)
                    largest = abs(value)
                if value:
                    features["weight", skill, sensor] += value / largest
        return features


@dataclass
class Icarus3:
    """A learner that takes the best of the allowable `paths` on each step, or now and then any."""

    paths: Callable[[State], Sequence[Path]]
    memory: Memory

    def episode(self, state: State) -> Episode[None]:
        values = LinearValues(self.memory)

        def choose(state: State) -> Path | None:
            paths = self.paths(state)
            if not paths:
                return None
            return self.memory.pick(paths, lambda path: values.value(path.skills))

        path = choose(state)
        while path:
            step = yield path.action
            following = None if step.terminal else choose(step.state)
            onward = values.value(following.skills) if following else 0.0
            values.learn(path.skills, step.reward + step.discount * onward, step.discount)
            path = following
