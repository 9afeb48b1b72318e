"""Names for new objects: their own, those of forgotten objects that are back, or numbered ones."""

from collections import Counter, deque
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from icarus_ros.language.text import fold
from icarus_ros.perception.boxes import Boxes
from icarus_ros.perception.candidates import Sighted, boxes_of
from icarus_ros.perception.detection_columns import Indices
from icarus_ros.perception.profiles import Profile
from icarus_ros.perception.tracks import Tracks

_REMEMBERED = 100
"""The most forgotten objects that may yet be known by their names again."""


class _Forgotten(NamedTuple):
    name: str
    identity: str
    box: Boxes


class Namer:
    """Gives each new object a name that no other has, and that is not `reserved`."""

    def __init__(self, tracks: Tracks, reserved: Collection[str]) -> None:
        self._tracks = tracks
        self._reserved = {fold(name) for name in reserved}
        self._counts: Counter[str] = Counter()
        self._forgotten: deque[_Forgotten] = deque(maxlen=_REMEMBERED)

    def remember(self, rows: Indices) -> None:
        """Be ready to know some objects by their names, should they turn up where they were."""
        tracks = self._tracks
        for row in rows[tracks.placed[rows]].tolist():
            box = tracks.boxes(np.array([row]))
            self._forgotten.append(_Forgotten(tracks.names[row], tracks.identities[row], box))

    def recall(self, sighted: Sighted) -> str:
        """The name of a forgotten object that is back in its place, or ""."""
        tracks = self._tracks
        identity = sighted.profile.identity
        if identity in tracks.named:
            return ""
        for index in reversed(range(len(self._forgotten))):
            name, forgotten_identity, box = self._forgotten[index]
            free = forgotten_identity == identity and fold(name) not in tracks.rows
            if free and box.coincides(boxes_of([sighted]))[0]:
                del self._forgotten[index]
                return name
        return ""

    def new_name(self, profile: Profile) -> str:
        """The name in an object's reports, or else that name or its class with a number."""
        tracks = self._tracks
        name = profile.name
        stem = name or profile.description.label
        other = tracks.rows.get(profile.key)
        if other is not None and tracks.profiles[other].name not in ("", name):
            # The other was taken for this object under a new id, which was a mistake.
            del tracks.rows[profile.key]
            tracks.rename(other, self.new_name(tracks.profiles[other]))
        while not name or fold(name) in tracks.rows or fold(name) in self._reserved:
            self._counts[stem] += 1
            name = f"{stem}-{self._counts[stem]}"
        return name
