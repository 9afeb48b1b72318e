"""The stamp of a serialised message of any type."""

from icarus_ros.messages.column_reader import ColumnReader, Wanted
from icarus_ros.messages.conversion import seconds_of
from icarus_ros.messages.field_paths import Fields, list_type
from icarus_ros.messages.standard_fields import header_stamp_steps


class StampReader:
    """Reads the stamp in a message's header, or else in that of the first item of a list in it."""

    def __init__(self, fields: Fields, type_name: str) -> None:
        stamps = header_stamp_steps(fields, type_name)
        for name, member in fields[type_name].items():
            as_list = list_type(member)
            if as_list:
                stamps += header_stamp_steps(fields, as_list.item, (name, 0))
        self._reader = ColumnReader(fields, type_name, Wanted(singles=stamps))

    def read(self, data: bytes) -> float:
        """0 if there is no stamp. Raises `IcarusError` for a message that makes no sense."""
        stamps = stamps_among(self._reader.read(data).singles)
        return stamps[0] if stamps else 0.0


def stamps_among(parts: list[int | None]) -> list[float]:
    """The stamps that a message has, given the seconds and the nanoseconds of each in turn."""
    pairs = zip(parts[::2], parts[1::2], strict=True)
    return [seconds_of(sec, nanosec) for sec, nanosec in pairs if sec is not None]
