"""The paths to the numbers of ROS's standard stamps and poses."""

from icarus_ros.messages.field_paths import Fields, Steps

AXES = ("x", "y", "z")

_PARTS = {
    "geometry_msgs/msg/Pose": ("position", "orientation"),
    "geometry_msgs/msg/Transform": ("translation", "rotation"),
}


def time_steps(stamp: Steps) -> list[Steps]:
    """The seconds and the nanoseconds of a stamp."""
    return [(*stamp, "sec"), (*stamp, "nanosec")]


def header_stamp_steps(fields: Fields, type_name: str, start: Steps = ()) -> list[Steps]:
    """The `time_steps` in the standard header of a value at `start`. Empty if its type has no header."""
    header = fields.get(type_name, {}).get("header", "")
    stamp = fields.get(header, {}).get("stamp", "")
    return time_steps((*start, "header", "stamp")) if "nanosec" in fields.get(stamp, {}) else []


def pose_steps(pose: Steps, type_name: str) -> list[Steps]:
    """The x, y and z of a Point or a Vector3. For a Pose or a Transform, its quaternion's four follow."""
    if type_name not in _PARTS:
        return [(*pose, axis) for axis in AXES]
    position, orientation = _PARTS[type_name]
    return [
        *[(*pose, position, axis) for axis in AXES],
        *[(*pose, orientation, axis) for axis in (*AXES, "w")],
    ]
