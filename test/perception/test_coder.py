"""How much a topic's catalogue remembers."""

import pytest

from icarus_ros.perception.coder import Coder
from icarus_ros.perception.detection_columns import Description


def coder_of_names():
    return Coder(lambda texts: Description("block", *texts))


@pytest.mark.parametrize(("items", "length", "most_kept"), [(100, 5, 1500), (1, 100_000, 11)])
def test_ever_new_texts_do_not_fill_the_memory(items, length, most_kept):
    coder = coder_of_names()
    for first in range(0, 40 * items, items):
        names = [str(number).zfill(length) for number in range(first, first + items)]
        catalogue, codes = coder.codes([names], items)
        descriptions = catalogue.descriptions
        assert [descriptions[code].name for code in codes] == names
        assert len(descriptions) <= most_kept


def test_a_short_message_between_long_ones_keeps_the_catalogue():
    coder = coder_of_names()
    first, _ = coder.codes([list(map(str, range(2000)))], 2000)
    second, codes = coder.codes([["7"]], 1)
    assert second is first
    assert codes.tolist() == [7]
