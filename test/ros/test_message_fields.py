"""The definitions of installed types, and the column reader on what ROS itself serialises."""

import pytest
from ament_index_python import get_package_share_path
from rclpy.serialization import serialize_message

from icarus_ros.bags.types import fields_of, installed_types
from icarus_ros.messages.column_reader import ColumnReader, Wanted
from icarus_ros.messages.field_paths import SAME_INDEX
from icarus_ros.ros.interfaces import make
from icarus_ros.ros.message_fields import installed_fields

MARKERS = "visualization_msgs/msg/MarkerArray"


@pytest.mark.parametrize("name", [MARKERS, "sensor_msgs/msg/Imu", "std_msgs/msg/ByteMultiArray"])
def test_a_class_gives_the_same_fields_as_its_msg_file(name):
    parsed = fields_of(installed_types(name, get_package_share_path))
    found = installed_fields(name)
    assert len(found) > 2
    assert found == {each: parsed[each] for each in found}


def test_the_fields_after_empty_and_uneven_lists_are_found_in_what_ros_serialises():
    markers = [
        make(
            "visualization_msgs/msg/Marker",
            ns="n" * number,
            points=[make("geometry_msgs/msg/Point", y=float(number))] * (number % 3),
            text=f"marker {number}",
            mesh_use_embedded_materials=number == 4,
        )
        for number in range(6)
    ]
    item = ("markers", SAME_INDEX)
    wanted = Wanted(
        each=("markers",),
        texts=[(*item, "text"), (*item, "mesh_use_embedded_materials")],
        numbers=[(*item, "points", 1, "y")],
    )
    reader = ColumnReader(installed_fields(MARKERS), MARKERS, wanted)
    columns = reader.read(serialize_message(make(MARKERS, markers=markers)))
    assert columns.texts == [[each.text for each in markers], [False] * 4 + [True, False]]
    assert columns.numbers.ravel().tolist() == [0, 0, 2, 0, 0, 5]
