"""The forms of an equation that work on many instances agree with the form for one."""

from typing import NamedTuple

import numpy as np
import pytest

from icarus_ros.cognition.value.equations import (
    average_change,
    average_change_ratio,
    change_during,
    change_levels,
    expected_cycles,
    total_cycles,
)


class Step(NamedTuple):
    """A primitive subskill's C and d."""

    change: float
    cycles: float


def test_expected_cycles_of_arrays_are_those_of_each_instance():
    cycles = expected_cycles(np.array([0.5, 0.8]), np.array([0.01, 2.0]), rate=10)
    assert cycles.tolist() == [expected_cycles(0.5, 0.01, 10), expected_cycles(0.8, 2.0, 10)]
    assert cycles.tolist() == [2, 25]


@pytest.mark.parametrize(("first", "last"), [(1, 1), (40, 3), (2, 90)])
def test_the_ratio_is_the_average_change_whatever_the_open_durations(first, last):
    def steps(first, last):
        return [Step(5, first), Step(-2, 7), Step(4, last)]

    of_first, of_middle, of_last, change = change_levels(steps(10, 10))
    ratio = average_change_ratio(change, steps(10, 10), 60, [(of_middle, 7)], [of_first, of_last])
    actual = steps(first, last)
    expected = average_change(change, change_during(actual), total_cycles(actual), 60)
    assert ratio.value([first, last]) == pytest.approx(expected)
