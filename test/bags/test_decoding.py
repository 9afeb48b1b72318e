"""Messages in a bag that does not embed their definitions."""

import struct

import pytest

from icarus_ros.bags.decoding import decode
from icarus_ros.bags.storage import Topic

HEADER = b"\x00\x01\x00\x00" + struct.pack("<iII4s", 1, 0, 4, b"tof")


def decoded(type_name, data):
    return decode(Topic("/topic", type_name, "", 1), data)


def test_a_range_is_read_with_the_fields_of_humble_or_of_later_distributions():
    humble = HEADER + struct.pack("<B3x4f", 1, 0.5, 0.0, 4.0, 1.5)
    later = humble + struct.pack("<f", 0.25)
    assert decoded("sensor_msgs/msg/Range", humble).range == 1.5
    assert decoded("sensor_msgs/msg/Range", later).variance == 0.25


def test_bytes_of_another_type_are_refused():
    temperature = HEADER + struct.pack("<2d", 20.0, 0.0)
    assert decoded("sensor_msgs/msg/Temperature", temperature).temperature == 20.0
    with pytest.raises(ValueError, match="its length does not fit sensor_msgs/msg/Temperature"):
        decoded("sensor_msgs/msg/Temperature", temperature + struct.pack("<f", 1.0))
