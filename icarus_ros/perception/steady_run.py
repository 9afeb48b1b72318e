"""Ready-made messages that differ from the last only in their values, and need next to no checking."""

from collections import deque
from typing import NamedTuple

import numpy as np

from icarus_ros.perception.config import PerceptionConfig
from icarus_ros.perception.detection_columns import DetectionColumns, Indices, Numbers, all_true
from icarus_ros.perception.listings import Listing
from icarus_ros.perception.near_pairs import squared_lengths
from icarus_ros.perception.plausibility import plausible_bounds
from icarus_ros.perception.profiles import Profile, profile_of
from icarus_ros.perception.tracks import RHYTHM_GAPS

_SAMPLES = 6
_SAMPLES_IN_UNSEEN_AFTER = 4
"""A run keeps a few of its messages, which reach further back than any move that still matters."""


class Sample(NamedTuple):
    """The numbers of one message, and when it came."""

    numbers: Numbers
    time: float


class SteadyRun:
    """A run of messages that follow on from one in which every object was seen.

    A message goes on with the run if it has the same objects in the same order, each with the same
    attributes, and their positions are plausible beyond doubt. The run keeps what is needed to bring the
    records up to date once it ends: the last few `arrivals`, and some `samples`. The `listing` is that
    of its first message.
    """

    def __init__(
        self, listing: Listing, first: DetectionColumns, now: float, config: PerceptionConfig
    ) -> None:
        self.listing = listing
        self.rows = _as_slice(listing.rows)
        """Those of the listing. A slice is quicker."""
        self.arrivals = deque([now], maxlen=RHYTHM_GAPS + 1)
        self._catalogue = first.catalogue
        self._codes = first.codes
        self._last = first.numbers
        self._samples = deque([Sample(first.numbers, now)], maxlen=_SAMPLES)
        self._spacing = config.tracking.unseen_after / _SAMPLES_IN_UNSEEN_AFTER

        # Where the coordinates are among the numbers, and the least and the most that each may be.
        least, most = plausible_bounds(listing.positions(first.numbers), config)
        given = np.ones(least.size, dtype=bool)
        given[listing.lacking] = False
        self._places = listing.position_places.ravel()[given]
        self._least = least.ravel()[given]
        self._most = most.ravel()[given]
        self._whole_places = np.delete(listing.position_places, listing.partial, axis=0)
        self._at_origin = self._find_at_origin(first.numbers)

    @property
    def samples(self) -> list[Sample]:
        """Some of its latest messages, in order, with the very last."""
        return [*self._samples, Sample(self._last, self.arrivals[-1])]

    def take(self, columns: DetectionColumns, now: float) -> list[tuple[int, Profile]] | None:
        """Take a message, and return the row and the profile of each object whose symbols have changed.

        None if the message does not go on with the run.
        """
        numbers = columns.numbers
        if columns.catalogue is not self._catalogue or numbers.shape != self._last.shape:
            return None
        reworded = [] if columns.codes is self._codes else self._find_reworded(columns.codes)
        if reworded is None or not self._are_plausible(numbers):
            return None
        self._codes = columns.codes
        self._last = numbers
        self.arrivals.append(now)
        if now - self._samples[-1].time >= self._spacing:
            self._samples.append(Sample(numbers, now))
        return reworded

    def _find_reworded(self, codes: Indices) -> list[tuple[int, Profile]] | None:
        """The items with other codes than before. None if any differs in more than its symbols."""
        reworded = []
        for item in (codes != self._codes).nonzero()[0].tolist():
            first = self.listing.profiles[item]
            new = profile_of(self._catalogue.descriptions[codes.item(item)])
            same_object = new.name == first.name and new.table == first.table
            if not same_object or new.form is not first.form or new.description.unseen:
                return None
            reworded.append((self.listing.rows.item(item), new))
        return reworded

    def _are_plausible(self, numbers: Numbers) -> bool:
        """Whether each position is within its bounds, and none has come to the origin or left it."""
        count = len(self._places)
        if not count:
            return True
        coordinates = numbers.take(self._places)
        if not (all_true(self._least < coordinates) and all_true(coordinates < self._most)):
            return False
        if count - np.count_nonzero(coordinates) < 3:
            return not self._at_origin
        return self._find_at_origin(numbers) == self._at_origin

    def _find_at_origin(self, numbers: Numbers) -> list[int]:
        """The items whose x, y and z are all 0."""
        coordinates = numbers.take(self._whole_places)
        at_origin: list[int] = (squared_lengths(coordinates) == 0).nonzero()[0].tolist()
        return at_origin


def _as_slice(rows: Indices) -> Indices | slice:
    """Some rows as a slice, if they follow one another."""
    if len(rows) and np.array_equal(rows, np.arange(rows[0], rows[0] + len(rows))):
        return slice(rows.item(0), rows.item(-1) + 1)
    return rows
