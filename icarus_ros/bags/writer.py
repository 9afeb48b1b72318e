"""Writes a rosbag2 that can be read at every moment, should its writer be killed."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

import yaml
from rosbags.interfaces import (
    Connection,
    ConnectionExtRosbag2,
    MessageDefinition,
    MessageDefinitionFormat,
    Qos,
    QosDurability,
    QosHistory,
    QosLiveliness,
    QosReliability,
    QosTime,
)
from rosbags.rosbag2 import CompressionMode
from rosbags.rosbag2.metadata import dump_qos_v8
from rosbags.rosbag2.storage_mcap import McapWriter
from rosbags.typesys.store import Typestore

from icarus_ros.bags.mcap_file import ENDING
from icarus_ros.bags.types import known_types
from icarus_ros.errors import IcarusError, InputError, Place, refuse
from icarus_ros.messages.conversion import Message

FLUSH_SECONDS = 1.0
"""How often what was written is made readable."""

_FLUSH_BYTES = 2**19  # Below the size at which the library would write a chunk of its own accord.
_METADATA_VERSION = 8


class Offer(NamedTuple):
    """A publisher's quality of service, which `ros2 bag play` offers again."""

    reliable: bool = True
    latched: bool = False


class Stream(NamedTuple):
    """A topic, the name and definitions of its type, and what its publishers offer."""

    topic: str
    type_name: str
    types: Typestore
    offers: tuple[Offer, ...] = (Offer(),)


class BagWriter:
    """Writes one MCAP file with its message definitions, and `metadata.yaml`, in an empty folder.

    Each flush ends the file with a footer, which the next one writes over. `close` adds the index.
    A disk that fails raises `InputError`, and what was flushed before stays readable.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder.expanduser().resolve()
        self._topics: dict[str, Connection] = {}
        self._offers: dict[str, str] = {}
        self._first_nanosecond = 0
        self._last_nanosecond = 0
        self._flushed_at = 0.0
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            if any(self.folder.iterdir()):
                raise FileExistsError
            self._file = McapWriter(self.folder, CompressionMode.STORAGE)
            self.flush()
        except (AttributeError, TypeError):  # The library's internals are not as expected.
            cause = f"cannot record with rosbags {version('rosbags')}"
            raise IcarusError(f"{cause}; run: pip install 'rosbags~=0.11.9'") from None
        except FileExistsError:
            raise self._error("this already exists; record into a new folder") from None
        except OSError as error:
            raise self._error(f"cannot record here: {error.strerror}") from None

    def __enter__(self) -> "BagWriter":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def end(self) -> float:
        """The time of the last message in seconds, or 0 if there is none."""
        return self._last_nanosecond / 1e9

    def write(self, topic: str, seconds: float, message: Message, latched: bool = False) -> None:
        """Add a message from `bags.types.make`."""
        types = known_types()
        type_name = message.__msgtype__
        stream = Stream(topic, type_name, types, (Offer(latched=latched),))
        self.write_raw(stream, seconds, types.serialize_cdr(message, type_name))

    def write_raw(self, stream: Stream, seconds: float, data: bytes | memoryview) -> None:
        """Add a serialised message. Its time is moved up, if need be, to keep the bag in order."""
        self._last_nanosecond = max(round(seconds * 1e9), self._last_nanosecond + 1)
        if not self._first_nanosecond:
            self._first_nanosecond = self._last_nanosecond
        with self._explaining():
            if stream.topic not in self._topics:
                self._add_topic(stream)
            self._file.write(self._topics[stream.topic], self._last_nanosecond, data)
        if time.monotonic() - self._flushed_at > FLUSH_SECONDS:
            self.flush()
        elif self._file.chunk.bio.tell() > _FLUSH_BYTES:
            self.end_chunk()

    def flush(self) -> None:
        """End the chunk, and count all that was written in the metadata."""
        self.end_chunk()
        with self._explaining():
            self._write_metadata()
        self._flushed_at = time.monotonic()

    def close(self) -> None:
        with self._explaining():
            metadata = self._write_metadata()
            self._file.close(_METADATA_VERSION, yaml.safe_dump(metadata))

    def end_chunk(self) -> None:
        """Make all that was written readable."""
        with self._explaining():
            if self._file.chunk.bio.tell():
                self._file.close_chunk()
            file = self._file.bio
            file.write(ENDING)
            file.flush()
            file.seek(-len(ENDING), os.SEEK_CUR)

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        """Turn a failure of the disk into an error that names the folder."""
        try:
            yield
        except OSError as error:
            raise self._error(f"cannot record here: {error.strerror}") from None

    def _error(self, cause: str) -> InputError:
        return refuse(Place(str(self.folder)), cause)

    def _add_topic(self, stream: Stream) -> None:
        topic, type_name, types, offers = stream
        self._offers[topic] = dump_qos_v8([_qos(offer) for offer in offers])
        text, _ = types.generate_msgdef(type_name, ros_version=2)
        definition = MessageDefinition(MessageDefinitionFormat.MSG, text)
        digest = types.hash_rihs01(type_name)
        cdr = ConnectionExtRosbag2("cdr", [])
        number = len(self._topics) + 1
        connection = Connection(number, topic, type_name, definition, digest, 0, cdr, self)
        if all(other.msgtype != type_name for other in self._topics.values()):
            self._file.add_msgtype(connection)
        self._file.add_connection(connection, self._offers[topic])
        self._topics[topic] = connection

    def _write_metadata(self) -> dict[str, Any]:
        """Replace `metadata.yaml` in one step, and return what it says."""
        metadata = self._metadata()
        text = yaml.safe_dump({"rosbag2_bagfile_information": metadata})
        draft = self.folder / ".metadata.yaml"
        draft.write_text(text, encoding="utf-8")
        draft.replace(self.folder / "metadata.yaml")
        return metadata

    def _metadata(self) -> dict[str, Any]:
        counts = self._file.channel_stats
        name = self._file.path.name
        extent = {
            "starting_time": {"nanoseconds_since_epoch": self._first_nanosecond},
            "duration": {"nanoseconds": self._last_nanosecond - self._first_nanosecond},
            "message_count": sum(counts.values()),
        }
        topics = [
            {
                "topic_metadata": {
                    "name": topic.topic,
                    "type": topic.msgtype,
                    "serialization_format": "cdr",
                    "offered_qos_profiles": self._offers[topic.topic],
                    "type_description_hash": topic.digest,
                },
                "message_count": counts[topic.id],
            }
            for topic in self._topics.values()
        ]
        return {
            "version": _METADATA_VERSION,
            "storage_identifier": "mcap",
            "ros_distro": os.environ.get("ROS_DISTRO", "jazzy"),
            "compression_format": "",
            "compression_mode": "",
            "custom_data": None,
            "relative_file_paths": [name],
            # A copy, since YAML would write shared parts as aliases.
            "files": [{"path": name, **deepcopy(extent)}],
            "topics_with_message_count": topics,
            **extent,
        }


def _qos(offer: Offer) -> Qos:
    forever = QosTime(9223372036, 854775807)
    return Qos(
        history=QosHistory.KEEP_LAST,
        depth=1000 if offer.latched else 10,
        reliability=QosReliability.RELIABLE if offer.reliable else QosReliability.BEST_EFFORT,
        durability=QosDurability.TRANSIENT_LOCAL if offer.latched else QosDurability.VOLATILE,
        deadline=forever,
        lifespan=forever,
        liveliness=QosLiveliness.AUTOMATIC,
        liveliness_lease_duration=forever,
        avoid_ros_namespace_conventions=False,
    )
