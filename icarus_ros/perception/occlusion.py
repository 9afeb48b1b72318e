"""The geometry of not being seen: a percept's box, and what stands in a line of sight."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from icarus_ros.language.percepts import Percept
from icarus_ros.perception.boxes import Boxes
from icarus_ros.perception.detection_columns import Flags, Indices, Numbers
from icarus_ros.perception.frames import FURTHEST, Matrix, Triple
from icarus_ros.perception.near_pairs import distances, squared_lengths

_STEEP = 0.5
"""The tangent of the angle from the vertical within which a sensor sees only the tops of things."""


class Box(NamedTuple):
    """An upright object. Its `size` is its width along `yaw`, its depth and its height."""

    centre: Triple
    size: Triple | None
    yaw: float


def is_usable(position: Sequence[float]) -> bool:
    """Whether a position is finite, and near enough for arithmetic."""
    return math.hypot(*position) < FURTHEST


def numbers(percept: Percept, names: Sequence[str]) -> Triple | None:
    """Some attributes, if the percept has numbers for them all."""
    values = [percept.attributes.get(name) for name in names]
    found = tuple(float(value) for value in values if isinstance(value, float | int))
    return found if len(found) == len(names) else None


def box_of(percept: Percept) -> Box | None:
    """A percept's box, if it has a usable position. With only a height, it is taken for a cube."""
    centre = numbers(percept, "xyz")
    if centre is None or not is_usable(centre):
        return None
    size = numbers(percept, ("width", "depth", "height")) or numbers(percept, ("height",) * 3)
    if size and not all(0 < side < FURTHEST for side in size):
        size = None
    yaw = percept.attributes.get("yaw")
    if not (isinstance(yaw, float | int) and math.isfinite(yaw)):
        yaw = 0.0
    return Box(centre, size, float(yaw))


def looks_down(sensors: Numbers, points: Numbers) -> Flags:
    """Whether each sensor is above its point. A sensor whose position is NaN is taken to be."""
    aside = distances(sensors[:, :2], points[:, :2])
    return ~(aside >= _STEEP * (sensors[:, 2] - points[:, 2]))


def in_the_way(targets: Boxes, sensors: Numbers, others: Boxes) -> tuple[Indices, Indices]:
    """The indices of each target, and of each of the `others` that is between it and its sensor.

    Another counts if it has a size, covers about a quarter of the target, and has neither the target nor
    the sensor inside.
    """
    slack = targets.shortest_sides / 4
    radii = np.sqrt(squared_lengths(others.sides)) / 2 + 2 * slack.max()

    # First the obstacles that reach into the space which holds all the lines.
    points = np.concatenate([targets.centres, sensors])
    nearest = np.clip(others.centres, points.min(axis=0), points.max(axis=0))
    (near,) = (others.sized & (distances(others.centres, nearest) < radii)).nonzero()

    # Then the pairs of a line and an obstacle in which the line passes a ball around the obstacle.
    misses = distances_from_segments(targets.centres, sensors, others.centres[near])
    lines, passed = (misses < radii[near]).nonzero()
    obstacles = others.take(near[passed])

    # Then each such pair exactly, in the obstacle's own axes.
    starts = obstacles.in_own_axes(targets.centres[lines])
    ends = obstacles.in_own_axes(sensors[lines])
    halves = obstacles.sides / 2
    sensor_outside = (np.abs(ends) > halves).any(axis=1)
    hit = _enters(starts, ends, halves + slack[lines, None]) & sensor_outside
    return lines[hit], near[passed[hit]]


def _enters(starts: Matrix, ends: Matrix, halves: Matrix) -> Flags:
    """Whether each segment comes from outside into its box, which lies within `halves` of the origin."""
    # The share of the way at which a segment meets the planes of the box's two faces on each axis.
    with np.errstate(divide="ignore", invalid="ignore"):
        low = (-halves - starts) / (ends - starts)
        high = (halves - starts) / (ends - starts)
    enters = np.fmin(low, high).max(axis=1)
    leaves = np.fmax(low, high).min(axis=1)
    hit: Flags = (enters > 0) & (enters < np.minimum(leaves, 1))
    return hit


def distances_from_segments(starts: Matrix, ends: Matrix, points: Matrix) -> Matrix:
    """A row for each segment, with its distance from each point.

    The point p is nearest to start + share * span, at a squared distance of
    |p - start|² - share * (2 * (p - start)·span - share * |span|²).
    """
    spans = ends - starts
    squared_spans = np.maximum(squared_lengths(spans), 1e-12)[:, None]
    along = spans @ points.T - np.einsum("ij,ij->i", spans, starts)[:, None]
    share = np.clip(along / squared_spans, 0, 1)
    from_start = squared_lengths(starts)[:, None] - 2 * starts @ points.T + squared_lengths(points)
    squares = from_start - share * (2 * along - share * squared_spans)
    apart: Matrix = np.sqrt(np.maximum(squares, 0))
    return apart
