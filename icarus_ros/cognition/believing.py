"""Steadies beliefs against noisy percepts."""

from collections.abc import Collection
from dataclasses import dataclass

from icarus_ros.cognition.inference import Beliefs, Inference, Primitives
from icarus_ros.cognition.scene import Scene
from icarus_ros.language.model import Fact, Row

MOST_CAUTION = 8


@dataclass
class Doubt:
    """Recent frames' evidence against a belief's present value.

    It flips once `against` reaches `needed`. Each false alarm doubles what is needed, so a
    measurement that sits on a threshold stops flipping it; a long `calm` ends the doubt.
    """

    needed: int
    against: int = 0
    calm: int = 0


class Believer:
    """Flips a primitive belief only when `frames` successive frames agree on it."""

    def __init__(self, inference: Inference, frames: int) -> None:
        self._inference = inference
        self._frames = frames
        self.primitives: dict[str, set[Row]] = {}
        self.doubts: dict[Fact, Doubt] = {}
        self.frames_seen = 0
        self.stamp: float | None = None
        self._last: Beliefs | None = None
        self._goal: tuple[Fact, ...] = ()

    @property
    def ready(self) -> bool:
        """Whether enough frames have come to outvote a noisy first one."""
        return self.frames_seen >= self._frames

    def update(self, scene: Scene, stamp: float | None, goal: tuple[Fact, ...]) -> Beliefs:
        """The beliefs after a frame. One that bears the last frame's stamp is no new evidence."""
        if self.stamp is None:
            self.primitives = {}
        if len(self.primitives) < len(self._inference.primitive):
            self.primitives = {
                n: set(r) for n, r in self._inference.perceive(scene).items()
            } | self.primitives
        if None not in (stamp, self.stamp) and stamp != self.stamp:
            self._weigh(self._inference.perceive(scene))
        if stamp is not None and stamp != self.stamp:
            self.frames_seen = min(self.frames_seen + 1, self._frames)
            self.stamp = stamp
        previous = self._last if goal == self._goal else None
        self._last = self._inference.derive(scene, self.primitives, previous, goal)
        self._goal = goal
        return self._last

    def changing(self, objects: Collection[str], facts: Collection[Fact] = ()) -> bool:
        """Whether one of `facts`, or a so far steady belief about `objects`, may be about to flip."""
        return any(
            fact in facts or (doubt.needed == self._frames and any(o in objects for o in fact[1]))
            for fact, doubt in self.doubts.items()
            if doubt.against
        )

    def _weigh(self, perceived: Primitives) -> None:
        disputed = {
            (name, row)
            for name, rows in perceived.items()
            if rows != self.primitives[name]
            for row in rows ^ self.primitives[name]
        }
        most = MOST_CAUTION * self._frames
        for fact in self.doubts.keys() - disputed:
            doubt = self.doubts[fact]
            if doubt.against:
                doubt.needed, doubt.against = min(2 * doubt.needed, most), 0
            doubt.calm += 1
            if doubt.calm >= most:
                del self.doubts[fact]
        for fact in disputed:
            doubt = self.doubts.setdefault(fact, Doubt(self._frames))
            doubt.against, doubt.calm = doubt.against + 1, 0
            if doubt.against >= doubt.needed:
                self.primitives[fact[0]] ^= {fact[1]}
                doubt.against = 0
