"""Quaternions, as x, y, z, w. They need not be of unit length.

scipy has the same, and the tests compare the two. But one call of it takes longer than all the rest of
reading a small message.
"""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from icarus_ros.perception.near_pairs import squared_lengths

_SMALLEST_ANGLE = 1e-6
"""Radians. Between two quaternions that are closer, the straight way is as good as the arc."""


def _rotation_terms() -> NDArray[np.float64]:
    """The (16, 9) matrix from the products of a unit quaternion's parts to its rotation matrix.

    With v = (x, y, z), the rotation is (w² - v·v) I + 2 v vᵀ + 2 w V.
    V is the matrix that takes any u to the cross product of v and u.
    """
    terms = np.zeros((4, 4, 3, 3))
    identity = np.eye(3)
    terms[3, 3] = identity
    for axis, unit in enumerate(identity):
        terms[axis, axis] -= identity
        terms[3, axis] = 2 * np.cross(identity, unit)
        for other, other_unit in enumerate(identity):
            terms[axis, other] += 2 * np.outer(unit, other_unit)
    return terms.reshape(16, 9)


_ROTATION_TERMS = _rotation_terms()


def rotation_matrices(quaternions: NDArray[np.float64]) -> NDArray[np.float64]:
    """The (n, 3, 3) matrices of (n, 4) quaternions."""
    scaled = quaternions / squared_lengths(quaternions)[:, None]
    products = quaternions[:, :, None] * scaled[:, None, :]
    return (products.reshape(-1, 16) @ _ROTATION_TERMS).reshape(-1, 3, 3)


def turn_between(start: Sequence[float], end: Sequence[float], share: float) -> tuple[float, ...]:
    """The quaternion that is a `share` of the shorter way from one to another, from 0 to 1."""
    first = np.divide(start, math.hypot(*start))
    last = np.divide(end, math.hypot(*end))
    cosine = float(first @ last)
    if cosine < 0:  # A quaternion and its opposite are the same orientation.
        last = -last
    angle = max(math.acos(min(abs(cosine), 1.0)), _SMALLEST_ANGLE)
    between = math.sin((1 - share) * angle) * first + math.sin(share * angle) * last
    return tuple((between / math.sin(angle)).tolist())
