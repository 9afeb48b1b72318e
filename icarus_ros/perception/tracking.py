"""Gives detections lasting names, and tells unseen objects from those that are gone."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from icarus_ros.language.text import fold
from icarus_ros.perception.detections import Detection
from icarus_ros.perception.frames import Matrix
from icarus_ros.perception.track import CONFIRMATIONS, Track, stride

_FAR = 1e6
_TENTATIVE_MISSES = 5


@dataclass(frozen=True)
class TrackingSettings:
    """In metres and seconds. `forget_after` counts only time in which the detector was working."""

    noise: float = 0.004
    unseen_after: float = 0.5
    forget_after: float = 10.0
    margin: float = 0.25


class Tracker:
    """Detections go to the tracks of their own name, or else of their own class.

    Those that lie where a track is are paired first. Of the rest, each goes to a track that is
    missing, as the possible start of a move, and only then begins a track of its own.
    """

    def __init__(self, settings: TrackingSettings, reserved: Collection[str]) -> None:
        self.held: Track | None = None
        self._settings = settings
        self._taken = {fold(name) for name in reserved}
        self._groups: dict[tuple[bool, str], list[Track]] = defaultdict(list)
        self._counts: Counter[str] = Counter()

    @property
    def tracks(self) -> list[Track]:
        """The confirmed ones."""
        return [track for group in self._groups.values() for track in group if track.name]

    def update(
        self, source: object, detections: Sequence[Detection], stamp: float, elapsed: float
    ) -> None:
        """Take in one message of `source`, which came `elapsed` seconds after its last."""
        arrivals: dict[tuple[bool, str], list[Detection]] = defaultdict(list)
        for detection in detections:
            arrivals[bool(detection.name), fold(detection.name or detection.label)].append(
                detection
            )
        for key in dict.fromkeys([*self._groups, *arrivals]):
            tracks, found = self._groups[key], arrivals[key]
            missing = list(tracks)
            for track, detection in self._pair(missing, found, elapsed):
                track.observe(detection, source, stamp, elapsed)
            for track in missing:
                if track.source is source and track is not self.held:
                    track.miss(elapsed)
            if key[0]:  # A name stands for one object.
                found = [] if tracks else found[:1]
            tracks += [Track(detection, source, stamp, self._settings.noise) for detection in found]
            tracks[:] = [track for track in tracks if self._keeps(track)]
            if not tracks:
                del self._groups[key]

    def _pair(
        self, tracks: list[Track], detections: list[Detection], elapsed: float
    ) -> list[tuple[Track, Detection]]:
        """Removes from both lists what it pairs."""

        def in_place(track: Track, distances: Matrix) -> Matrix:
            return np.where(
                (distances <= track.gate) & (track.located and bool(track.name)), distances, _FAR
            )

        def moved(track: Track, distances: Matrix) -> Matrix:
            if not track.name:  # An unconfirmed track follows only what is near, and comes last.
                return np.where(distances < stride(elapsed), distances + 1000, _FAR)
            handled = track is self.held or not track.located  # So the likeliest to have moved.
            return distances if handled else distances + 100

        return _assign(tracks, detections, in_place) + _assign(tracks, detections, moved)

    def _keeps(self, track: Track) -> bool:
        """Whether a track lives on. It is given its name here, once confirmed."""
        if not track.name and (track.sightings >= CONFIRMATIONS or track.latest.position is None):
            track.name = self._christen(track.latest)
        lost = (
            track.missed_for > self._settings.forget_after
            if track.name
            else track.misses > _TENTATIVE_MISSES
        )
        if track is self.held or not lost:
            return True
        self._taken.discard(fold(track.name))
        return False

    def _christen(self, detection: Detection) -> str:
        name, stem = detection.name, detection.name or detection.label
        while not name or fold(name) in self._taken:
            self._counts[stem] += 1
            name = f"{stem}-{self._counts[stem]}"
        self._taken.add(fold(name))
        return name


def _assign(
    tracks: list[Track], detections: list[Detection], cost: Callable[[Track, Matrix], Matrix]
) -> list[tuple[Track, Detection]]:
    if not tracks or not detections:
        return []
    distances = cdist([t.position for t in tracks], [d.position or (0, 0, 0) for d in detections])
    costs = np.array([cost(track, row) for track, row in zip(tracks, distances, strict=True)])
    chosen = [
        (i, j) for i, j in zip(*linear_sum_assignment(costs), strict=True) if costs[i, j] < _FAR
    ]
    pairs = [(tracks[i], detections[j]) for i, j in chosen]
    rows, columns = {i for i, _ in chosen}, {j for _, j in chosen}
    tracks[:] = [track for i, track in enumerate(tracks) if i not in rows]
    detections[:] = [detection for j, detection in enumerate(detections) if j not in columns]
    return pairs
