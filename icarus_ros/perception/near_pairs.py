"""Finds the pairs of points that are near each other, without trying all pairs."""

import math
from typing import NamedTuple

import numpy as np

from icarus_ros.perception.detection_columns import Indices, Numbers

_FEW_PAIRS = 3000
_FEW_POINTS = 4
"""With no more pairs, or no more points on one side, it is quickest to try all pairs."""


class NearPairs(NamedTuple):
    """Pairs of indices, sorted by the first, and the distance between the points of each pair."""

    firsts: Indices
    seconds: Indices
    distances: Numbers


def squared_lengths(vectors: Numbers) -> Numbers:
    """The squared length of each vector along the last axis."""
    squares: Numbers = np.einsum("...i,...i->...", vectors, vectors)
    return squares


def distances(points: Numbers, others: Numbers) -> Numbers:
    """The distance between each point and its counterpart. The two are broadcast."""
    return np.sqrt(squared_lengths(points - others))


def near_pairs(points: Numbers, reaches: Numbers, others: Numbers) -> NearPairs:
    """Each of n `points` with each of m `others` that is within its reach.

    `points` is (n, d), `reaches` is (n,) and `others` is (m, d), where d is 2 or 3.
    """
    if len(points) * len(others) <= _FEW_PAIRS or min(len(points), len(others)) <= _FEW_POINTS:
        matrix = distances(points[:, None], others)
        firsts, seconds = (matrix <= reaches[:, None]).nonzero()
        return NearPairs(firsts, seconds, matrix[firsts, seconds])
    firsts, seconds = _pairs_in_squares(points, reaches, others)
    apart = distances(points.take(firsts, axis=0), others.take(seconds, axis=0))
    near = apart <= reaches[firsts]
    return NearPairs(firsts[near], seconds[near], apart[near])


def _pairs_in_squares(
    points: Numbers, reaches: Numbers, others: Numbers
) -> tuple[Indices, Indices]:
    """At least the pairs whose x and y both differ by no more than the first point's reach.

    The others are cut by x into √m strips of equally many, and each strip is sorted by y. The others
    that are near a point are then one run in each of a few strips.
    """
    count = len(others)
    strip_size = math.isqrt(count)
    x_ranks, x_begins, x_ends = _rank_ranges(points[:, 0], reaches, others[:, 0])
    y_ranks, y_begins, y_ends = _rank_ranges(points[:, 1], reaches, others[:, 1])
    keys = x_ranks // strip_size * count + y_ranks
    order = keys.argsort()
    keys = keys[order]

    strip_ends = np.where(x_ends > x_begins, (x_ends - 1) // strip_size + 1, 0)
    point_of_run, strips = _spread(x_begins // strip_size, strip_ends)
    begins = keys.searchsorted(strips * count + y_begins[point_of_run])
    ends = keys.searchsorted(strips * count + y_ends[point_of_run])
    run_of_pair, places = _spread(begins, ends)
    return point_of_run[run_of_pair], order[places]


def _rank_ranges(
    values: Numbers, reaches: Numbers, others: Numbers
) -> tuple[Indices, Indices, Indices]:
    """The rank of each of the `others`, and the range of ranks that is within each value's reach."""
    order = others.argsort()
    ranks = np.empty_like(order)
    ranks[order] = np.arange(len(order))
    ranked = others[order]
    return (
        ranks,
        ranked.searchsorted(values - reaches, "left"),
        ranked.searchsorted(values + reaches, "right"),
    )


def _spread(begins: Indices, ends: Indices) -> tuple[Indices, Indices]:
    """Ranges laid end to end: the index of each number's range, and that number."""
    lengths = np.maximum(ends - begins, 0)
    ranges = np.arange(len(begins)).repeat(lengths)
    shifts = begins + lengths - lengths.cumsum()
    return ranges, np.arange(len(ranges)) + shifts[ranges]
