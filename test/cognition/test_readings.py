from icarus_ros.cognition.readings import Readings

COUNT = ("have", ("k",))


def believed(frames):
    readings = Readings(3)
    found = []
    for value in frames:
        readings.add({} if value is None else {COUNT: value})
        found.append(readings.believed().get(COUNT))
    return found


def test_a_new_value_counts_after_as_many_frames_as_a_belief_needs():
    assert believed([1] * 5 + [2] * 4)[5:] == [1, 1, 2, 2]
    assert believed([2] * 5 + [1] * 4)[5:] == [2, 2, 1, 1]


def test_two_wrong_frames_change_nothing():
    assert set(believed([1] * 5 + [9, 9, 1, 1, 1, None, 0, 1, 1, 1])) == {1}


def test_a_value_is_lost_once_most_frames_have_none():
    assert believed([1] * 5 + [None] * 6)[5:] == [1, 1, None, None, None, None]
