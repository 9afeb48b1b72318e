"""Pairs known objects with detections, by least total distance."""

from collections.abc import Callable
from functools import cache

import numpy as np

from icarus_ros.perception.detection_columns import Flags, Indices, Numbers, Objects
from icarus_ros.perception.detection_rows import Detections
from icarus_ros.perception.near_pairs import NearPairs, near_pairs

_FAR = 1e6
"""The cost of a pair that is out of reach, in metres."""


def pair(
    places: Numbers, identities: Objects, reaches: Numbers, found: Detections
) -> tuple[Indices, Indices]:
    """The indices of the known objects that get a detection, in order, and those of their detections.

    An object can only get a detection of its own identity that is within its reach.
    """
    known, items, apart = near_pairs(places, reaches, found.centres)
    alike = identities[known] == found.identities[items]
    if np.count_nonzero(alike) < len(alike):
        known = known[alike]
        items = items[alike]
        apart = apart[alike]
    if len(known) <= 1:
        return known, items

    # Most pairs share neither their object nor their detection with another pair.
    contested = np.bincount(known)[known] + np.bincount(items)[items] > 2
    if not np.count_nonzero(contested):
        return known, items
    chosen = ~contested
    chosen[contested] = _best(NearPairs(known[contested], items[contested], apart[contested]))
    return known[chosen], items[chosen]


@cache
def solver() -> Callable[[Numbers], tuple[Indices, Indices]]:
    """SciPy's solver of assignment problems. It is large and slow to import, and only lookalikes need it."""
    from scipy.optimize import linear_sum_assignment

    return linear_sum_assignment  # type: ignore[no-any-return]


def _best(pairs: NearPairs) -> Flags:
    """Which pairs to choose: as many as can be, with the least total distance."""
    known, rows = np.unique(pairs.firsts, return_inverse=True)
    items, columns = np.unique(pairs.seconds, return_inverse=True)
    costs = np.full((len(known), len(items)), _FAR)
    costs[rows, columns] = pairs.distances
    chosen = np.zeros(costs.shape, dtype=bool)
    if len(items) == len(columns):  # No two objects want the same detection.
        chosen[np.arange(len(known)), costs.argmin(axis=1)] = True
    elif len(known) == len(rows):  # No object has a choice.
        chosen[costs.argmin(axis=0), np.arange(len(items))] = True
    else:
        chosen[solver()(costs)] = True
    return chosen[rows, columns]
