"""An attribute that a source reads from a field of its messages."""

from dataclasses import dataclass

import numpy as np

from icarus_ros.errors import IcarusError
from icarus_ros.language.yaml_reader import Entry
from icarus_ros.messages.field_paths import FieldPath, read_path
from icarus_ros.perception.detection_columns import Numbers

BATTERY_TYPE = "sensor_msgs/msg/BatteryState"

_USUAL_FULL = {(BATTERY_TYPE, "percentage"): 1.0}
"""The fields that their message type defines as a share, although some drivers count to 100."""

_LARGEST_SHARE = 1.5
"""A gauge may show a little over full. One that shows more has another scale."""


@dataclass(frozen=True)
class Attribute:
    """The field that gives an attribute. With `full`, the attribute is the field's share of that."""

    path: FieldPath
    full: float | None = None
    full_is_given: bool = False

    def shares(self, readings: Numbers) -> Numbers:
        """Raises `IcarusError` for a reading far above `full`, which would pass every test of a level."""
        assert self.full is not None
        with np.errstate(over="ignore", invalid="ignore"):
            shares = readings / self.full
        if np.count_nonzero(shares > _LARGEST_SHARE):
            field = self.path.entry.text()
            remedy = f"give the attribute its own scale, as in {{field: {field}, full: 100}}"
            if self.full_is_given:
                remedy = "check the sensor, or raise the attribute's `full`"
            raise IcarusError(
                f"its {field} is far above {self.full:g}, which is taken to be full; {remedy}"
            )
        return shares


def read_attribute(entry: Entry, message_type: str) -> Attribute:
    """One value of `attributes`: a path, or a `field` with the reading that means `full`."""
    if entry.is_mapping:
        keys = entry.fields(["field", "full"], required=["field", "full"])
        return Attribute(read_path(keys["field"]), keys["full"].number(1e-9), full_is_given=True)
    path = read_path(entry)
    return Attribute(path, _USUAL_FULL.get((message_type, entry.text().removeprefix("/"))))
