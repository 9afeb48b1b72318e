"""Keeps a word or a flag that comes and goes between two scenes, so that the next scene shows it."""

from collections.abc import Mapping

import numpy as np

from icarus_ros.language.expressions import Value
from icarus_ros.language.percepts import Percept
from icarus_ros.perception.boxes import POSE, pose_columns
from icarus_ros.perception.detection_columns import Indices
from icarus_ros.perception.detection_rows import Detections
from icarus_ros.perception.profiles import reported_attributes
from icarus_ros.perception.tracks import Tracks

Attributes = Mapping[str, Value]

_FEW = 3
"""With no more detections, it is quickest to compare the attributes of each."""


class BriefStates:
    """The states that were replaced before any scene had shown them. Objects go by their folded names."""

    def __init__(self, tracks: Tracks) -> None:
        self._tracks = tracks
        self._shown: dict[str, Attributes] = {}
        """What the last scene showed of each object that has changed since."""
        self._skipped: dict[str, Attributes] = {}

    def note_changes(self, rows: Indices, found: Detections) -> None:
        """Call this just before some states' reports are replaced by new ones."""
        tracks = self._tracks
        items = range(len(rows)) if len(rows) <= _FEW else self._may_switch(rows, found).tolist()
        for item in items:
            row = rows[item]
            key = tracks.keys[row]
            replaced = tracks.attributes(row)
            shown = self._shown.setdefault(key, replaced)
            if key not in self._skipped and _switched(replaced, shown):
                new = reported_attributes(found.profiles[item], found.values[item])
                if _switched(replaced, new):
                    self._skipped[key] = replaced

    def show(self) -> list[Percept]:
        """The percepts that a new scene is to show in place of some objects' latest."""
        tracks = self._tracks
        skipped = self._skipped
        percepts = []
        for key in sorted(skipped.keys() & tracks.rows.keys()):
            row = tracks.rows[key]
            percepts.append(
                Percept(tracks.kinds[row], tracks.names[row], {**skipped[key], **self._pose(row)})
            )
        return percepts

    def mark_shown(self) -> None:
        """A cycle has had what `show` gives."""
        self._shown = self._skipped
        self._skipped = {}

    def _pose(self, row: int) -> dict[str, float]:
        """The attributes that an object owes to its estimated pose."""
        tracks = self._tracks
        (has_centre,), (has_size,) = tracks.shown_poses(np.array([row]))
        return {
            POSE[column]: tracks.values.item(row, column)
            for column in pose_columns(has_centre, has_size)
        }

    def _may_switch(self, rows: Indices, found: Detections) -> Indices:
        """The detections with other words than before, or with a number that changes to or from 0 or 1."""
        changed = self._tracks.profiles[rows] != found.profiles
        width = min(self._tracks.values.shape[1], found.values.shape[1])
        old = self._tracks.values.take(rows, axis=0)[:, len(POSE) : width]
        new = found.values[:, len(POSE) : width]
        differs = old != new
        if np.count_nonzero(differs):
            is_flag = (old == 0) | (old == 1) | (new == 0) | (new == 1)
            changed |= (differs & is_flag).any(axis=1)
        items: Indices = changed.nonzero()[0]
        return items


def _switched(one: Attributes, other: Attributes) -> bool:
    """Whether some word or flag differs. A measurement changes too often for each value to be shown."""
    for key, value in one.items():
        pair = {value, other.get(key)}
        if pair == {0.0, 1.0} or (isinstance(value, str) and len(pair) == 2):
            return True
    return False
