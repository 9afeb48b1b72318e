"""Which object each item of a ready-made message is, and where it has its position."""

from dataclasses import dataclass

import numpy as np

from icarus_ros.errors import IcarusError
from icarus_ros.perception.boxes import POSE
from icarus_ros.perception.detection_columns import (
    DetectionColumns,
    Flags,
    Indices,
    Numbers,
    Objects,
)
from icarus_ros.perception.profiles import NO_NUMBER, ProfilesByCode
from icarus_ros.perception.tracks import NO_ROW, Tracks


@dataclass(slots=True)
class Listing:
    """All that follows from the codes of a message's n items. It holds while the next have the same.

    `rows` has the row of each item's track, and `marked` the indices of the items that are marked unseen.
    `position_places` is (n, 3), and says where each coordinate is in the flattened numbers. `lacking` has
    the flattened indices of the coordinates that are not given, and `partial` the items that lack any.
    """

    rows: Indices
    profiles: Objects
    marked: Indices
    position_places: Indices
    lacking: Indices
    partial: Indices

    def positions(self, numbers: Numbers) -> Numbers:
        """The position of each item, with 0 for a coordinate that is lacking."""
        if not numbers.size:
            return np.zeros(self.position_places.shape)
        positions = numbers.take(self.position_places)
        if len(self.lacking):
            positions.put(self.lacking, 0.0)
        return positions


class Lister:
    """Makes the listing of each message, and adds a track for each object that is new."""

    def __init__(self, tracks: Tracks) -> None:
        self._tracks = tracks
        self._fixed = set(tracks.keys.tolist())
        self._by_code = ProfilesByCode()
        # Each of these has an entry for each code.
        self._rows: Indices = np.empty(0, dtype=np.intp)
        self._marked: Flags = np.empty(0, dtype=bool)
        self._position_columns: Indices = np.empty((0, 3), dtype=np.intp)
        self._rearrangements = tracks.rearrangements
        self._last: Listing | None = None
        self._last_codes = b""
        self._last_shape: tuple[int, ...] = ()

    def listing(self, columns: DetectionColumns) -> Listing:
        """Raises `IcarusError`, and changes no track, if names clash."""
        self._follow(columns)
        codes = columns.codes.tobytes()
        if self._last and codes == self._last_codes and columns.numbers.shape == self._last_shape:
            return self._last
        self._last = self._make(columns)
        self._last_codes = codes
        self._last_shape = columns.numbers.shape
        return self._last

    def _follow(self, columns: DetectionColumns) -> None:
        """Keep up with the catalogue, and with the tracks' rows."""
        if self._tracks.rearrangements != self._rearrangements:
            self._rearrangements = self._tracks.rearrangements
            self._rows.fill(NO_ROW)
            self._last = None
        known = self._by_code.follow(columns.catalogue)
        if known == len(self._by_code.profiles) == len(self._rows):
            return
        self._last = None
        new = self._by_code.profiles[known:].tolist()
        marked = np.array([profile.description.unseen for profile in new], dtype=bool)
        positions = np.array([profile.form.pose_columns[:3] for profile in new], dtype=np.intp)
        self._rows = np.concatenate([self._rows[:known], np.full(len(new), NO_ROW)])
        self._marked = np.concatenate([self._marked[:known], marked])
        self._position_columns = np.concatenate(
            [self._position_columns[:known], positions.reshape(-1, 3)]
        )

    def _make(self, columns: DetectionColumns) -> Listing:
        codes = columns.codes
        count, width = columns.numbers.shape
        profiles = self._by_code.profiles[codes]
        rows = self._find_rows(codes, profiles)
        position_columns = self._position_columns.take(codes, axis=0)
        lacking = position_columns == NO_NUMBER
        partial = lacking[:, 0] | lacking[:, 1] | lacking[:, 2]
        lacking[:, 2] = partial  # A height alone says nothing.
        places = position_columns + (np.arange(count) * width - len(POSE))[:, None]
        places[lacking] = 0
        return Listing(
            rows,
            profiles,
            marked=self._marked[codes].nonzero()[0],
            position_places=places,
            lacking=lacking.ravel().nonzero()[0],
            partial=partial.nonzero()[0],
        )

    def _find_rows(self, codes: Indices, profiles: Objects) -> Indices:
        tracks = self._tracks
        rows = self._rows[codes]
        (unknown,) = (rows == NO_ROW).nonzero()
        if len(unknown):
            rows[unknown] = [tracks.rows.get(each.key, NO_ROW) for each in profiles[unknown]]
        listed = rows[rows != NO_ROW]
        if np.count_nonzero(tracks.mask(listed)) < len(rows):  # Some are new, or come twice.
            self._check_names(profiles)
            for item in (rows == NO_ROW).nonzero()[0].tolist():
                rows[item] = tracks.add(profiles[item].name, profiles[item])
        self._rows[codes[unknown]] = rows[unknown]
        return rows

    def _check_names(self, profiles: Objects) -> None:
        taken = set(self._fixed)
        for profile in profiles.tolist():
            if profile.key in taken:
                raise IcarusError(f"two percepts are named '{profile.name}'")
            taken.add(profile.key)
