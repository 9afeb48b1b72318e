"""Ready-made messages that differ from the last only in their numbers, and need next to no checking."""

import math
from collections import deque
from typing import NamedTuple

import numpy as np

from icarus_ros.perception.config import PerceptionConfig
from icarus_ros.perception.detection_columns import DetectionColumns, Indices, Numbers
from icarus_ros.perception.listings import Listing
from icarus_ros.perception.near_pairs import squared_lengths
from icarus_ros.perception.plausibility import plausible_bounds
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

    A message goes on with the run if it has the same `listing`, and its positions are plausible beyond
    doubt. The run keeps what is needed to bring the records up to date once it ends: the last few
    `arrivals`, and some `samples`.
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

        # The least and the most that each number may be.
        self._least = np.full(first.numbers.shape, -math.inf)
        self._most = np.full(first.numbers.shape, math.inf)
        least, most = plausible_bounds(listing.positions(first.numbers), config)
        places = np.delete(listing.position_places, listing.lacking)
        self._least.put(places, np.delete(least, listing.lacking))
        self._most.put(places, np.delete(most, listing.lacking))
        self._whole_places = np.delete(listing.position_places, listing.partial, axis=0)
        self._at_origin = self._find_at_origin(first.numbers)

    @property
    def samples(self) -> list[Sample]:
        """Some of its latest messages, in order, with the very last."""
        return [*self._samples, Sample(self._last, self.arrivals[-1])]

    def takes(self, columns: DetectionColumns, now: float) -> bool:
        """Take a message if it goes on with the run, and say whether it does."""
        numbers = columns.numbers
        same_codes = (
            columns.codes is self._codes or columns.codes.tobytes() == self._codes.tobytes()
        )
        if not (same_codes and columns.catalogue is self._catalogue):
            return False
        if numbers.shape != self._least.shape:
            return False
        if np.count_nonzero((self._least < numbers) & (numbers < self._most)) < numbers.size:
            return False
        if self._find_at_origin(numbers) != self._at_origin:
            return False
        self._last = numbers
        self.arrivals.append(now)
        if now - self._samples[-1].time >= self._spacing:
            self._samples.append(Sample(numbers, now))
        return True

    def _find_at_origin(self, numbers: Numbers) -> list[int]:
        """The items whose x, y and z are all 0."""
        coordinates = numbers.take(self._whole_places)
        if coordinates.size - np.count_nonzero(coordinates) < 3:
            return []
        at_origin: list[int] = (squared_lengths(coordinates) == 0).nonzero()[0].tolist()
        return at_origin


def _as_slice(rows: Indices) -> Indices | slice:
    """Some rows as a slice, if they follow one another."""
    if len(rows) and np.array_equal(rows, np.arange(rows[0], rows[0] + len(rows))):
        return slice(rows.item(0), rows.item(-1) + 1)
    return rows
