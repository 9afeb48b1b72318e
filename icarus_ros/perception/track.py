"""One object followed over time."""

import math

import numpy as np

from icarus_ros.language.expressions import Value
from icarus_ros.language.percepts import Percept
from icarus_ros.perception.detections import Detection

CONFIRMATIONS = 3
"""Detections needed before a new object, or a jump of a known one, is believed."""


_WINDOW = 20
_GATE = 5.0
_DRIFT = 2.2
_TURNING = 0.12
_TOP_SPEED = 2.0


def stride(seconds: float) -> float:
    """The furthest that a moving object goes between two detections so far apart, in metres."""
    return max(0.1, _TOP_SPEED * seconds)


class Track:
    """Averages detections while the object stands still, and starts afresh when it moves.

    A detection within the gate is averaged in. One outside it is an outlier, unless a few in a
    row continue from one another. `noise` is the detector's standard deviation, in metres.
    """

    def __init__(self, detection: Detection, source: object, stamp: float, noise: float) -> None:
        self.name = ""
        self.source = source
        self.seen_at = stamp
        self.missed_for = 0.0
        self.located = True
        self.sightings = 1
        self.misses = 0
        self._noise = noise
        self._strays: list[Detection] = []
        self._restart(detection)

    @property
    def gate(self) -> float:
        return _GATE * self._noise

    def observe(self, detection: Detection, source: object, stamp: float, elapsed: float) -> None:
        if detection.position is None:
            self._restart(detection)
        elif self.located and math.dist(detection.position, self.position) <= self.gate:
            self._average(detection)
        elif not self._follow(detection, stride(elapsed)):
            self.missed_for, self.misses = self.missed_for + elapsed, self.misses + 1
            return
        self.source, self.seen_at, self.missed_for = source, stamp, 0.0
        self.sightings, self.misses = self.sightings + 1, 0

    def miss(self, seconds: float) -> None:
        """Its detector has worked for so long without reporting it."""
        self.missed_for, self.misses = self.missed_for + seconds, self.misses + 1
        del self._strays[:1]

    def percept(self, unseen: bool) -> Percept:
        latest = self.latest
        attributes: dict[str, Value] = dict(latest.attributes)
        if latest.position and self.located:
            attributes |= zip(
                ("x", "y", "z", "yaw"), [*self.position.tolist(), self._yaw], strict=True
            )
        if self._size is not None:
            attributes |= zip(("width", "depth", "height"), self._size.tolist(), strict=True)
        return Percept(latest.kind, self.name, attributes, unseen or not self.located)

    def _follow(self, detection: Detection, reach: float) -> bool:
        """Whether a detection outside the gate completes the evidence for a move."""
        if (
            self._strays
            and math.dist(self._strays[-1].position or (), detection.position or ()) > reach
        ):
            self._strays.clear()
        self._strays.append(detection)
        if len(self._strays) < CONFIRMATIONS:
            return False
        moving = math.dist(self._strays[-2].position or (), detection.position or ()) > self.gate
        earlier = self._strays[1:]
        self._restart(detection)
        if moving:  # Keep up with it on the very next frame.
            self._strays = earlier
        return True

    def _restart(self, detection: Detection) -> None:
        self.latest, self.located, self._samples, self._strays = detection, True, 1, []
        self.position = np.array(detection.position or (0.0, 0.0, 0.0))
        self._drift, self._last_turn = np.zeros(3), 0.0
        self._yaw = math.remainder(detection.yaw, _symmetry(detection))
        self._size = np.array(detection.size) if detection.size else None

    def _average(self, detection: Detection) -> None:
        self.latest, self._strays = detection, []
        residual = detection.position - self.position
        self._drift += (residual - self._drift) / 3
        self._samples = min(self._samples + 1, _WINDOW)
        if math.hypot(*self._drift) > _DRIFT * self._noise:  # It was nudged by less than the gate.
            self._samples, self._drift = min(self._samples, 2), np.zeros(3)
        self.position += residual / self._samples
        turn = math.remainder(detection.yaw - self._yaw, symmetry := _symmetry(detection))
        turning = turn * self._last_turn > 0 and min(abs(turn), abs(self._last_turn)) > _TURNING
        step = (
            turn
            if turning
            else max(-_TURNING, min(_TURNING, turn)) / min(self._samples, _WINDOW / 2)
        )
        self._yaw, self._last_turn = math.remainder(self._yaw + step, symmetry), turn
        if detection.size:
            size = np.array(detection.size)
            self._size = (
                size if self._size is None else self._size + (size - self._size) / self._samples
            )


def _symmetry(detection: Detection) -> float:
    """The least turn that leaves a box looking the same. Detectors flip by that much."""
    if detection.size is None:
        return math.tau
    return math.pi / 2 if math.isclose(*detection.size[:2], rel_tol=0.15) else math.pi
