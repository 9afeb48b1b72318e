"""Reads the serialised messages of `/tf` and `/tf_static`."""

from icarus_ros.messages.column_reader import ColumnReader, Wanted
from icarus_ros.messages.conversion import seconds_of
from icarus_ros.messages.field_paths import SAME_INDEX, Fields
from icarus_ros.messages.standard_fields import pose_steps, time_steps
from icarus_ros.perception.frames import TF_TYPE, Placement, Transform

_ITEM = ("transforms", SAME_INDEX)
_WANTED = Wanted(
    each=("transforms",),
    texts=[(*_ITEM, "header", "frame_id"), (*_ITEM, "child_frame_id")],
    numbers=[
        *time_steps((*_ITEM, "header", "stamp")),
        *pose_steps((*_ITEM, "transform"), "geometry_msgs/msg/Transform"),
    ],
)


class TransformReader:
    """Gives a message's transforms one by one, as `Frames` keeps them."""

    def __init__(self, fields: Fields) -> None:
        self._reader = ColumnReader(fields, TF_TYPE, _WANTED)

    def read(self, data: bytes) -> list[Transform]:
        """Raises `IcarusError` for a message that makes no sense."""
        columns = self._reader.read(data)
        transforms = []
        for parent, child, numbers in zip(*columns.texts, columns.numbers.tolist(), strict=True):
            sec, nanosec, x, y, z, *orientation = numbers
            placement = Placement((x, y, z), tuple(orientation))
            transforms.append(Transform(parent, child, seconds_of(sec, nanosec), placement))
        return transforms
