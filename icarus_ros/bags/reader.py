"""Reads a rosbag2: a folder or a bare file, MCAP or sqlite3, split, compressed or damaged."""

import os
import re
import shutil
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

import yaml

from icarus_ros.bags import mcap_file, sqlite_file
from icarus_ros.bags.decoding import decode
from icarus_ros.bags.storage import Complain, Read, Select, Stored, Topic
from icarus_ros.errors import Place, refuse
from icarus_ros.messages.conversion import Message

if sys.version_info >= (3, 14):
    from compression import zstd as zstd
else:
    from backports import zstd as zstd  # rosbags brings it.

_ZSTD = b"\x28\xb5\x2f\xfd"
_LONGEST_LOSS = 300
"""Characters. An error may quote a whole message."""

_READERS: dict[bytes, Read] = {
    mcap_file.MAGIC: mcap_file.read_mcap,
    sqlite_file.MAGIC: sqlite_file.read_sqlite,
}
_STORAGE_NAME = re.compile(r".*\.(mcap|db3)(\.zstd)?", re.IGNORECASE)

T = TypeVar("T")


class Bag:
    """A bag's files, read as one. Reading never raises: what goes wrong is added to `losses`.

    `topics` counts the messages of every topic and type met so far, and `wanted` those selected.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.losses: Counter[str] = Counter()
        self.topics: Counter[tuple[str, str]] = Counter()
        self.wanted = 0
        place = Place(str(path))
        if not os.access(path, os.R_OK):
            raise refuse(place, "there is no such bag, or it may not be read")
        if path.is_dir():
            self.files = self._list_files()
            if not self.files:
                raise refuse(place, "this folder holds no .mcap or .db3 file, so it is no bag")
        else:
            self.files = [path]
            if not _magic(path).startswith((*_READERS, _ZSTD)):
                raise refuse(place, "this is neither an MCAP nor an sqlite3 bag")

    def read(
        self, select: Select, convert: Callable[[Message], T]
    ) -> Iterator[tuple[Topic, float, T]]:
        """Each selected message, converted, with its topic and the time it was recorded."""
        return self.read_bytes(select, lambda topic, data: convert(decode(topic, data)))

    def read_bytes(
        self, select: Select, convert: Callable[[Topic, bytes], T]
    ) -> Iterator[tuple[Topic, float, T]]:
        """As `read`, but `convert` is given each message serialised."""
        for file in self.files:
            for topic, nanoseconds, data in self._stored(file, select):
                try:
                    plain = zstd.decompress(data) if data[:4] == _ZSTD else data
                    converted = convert(topic, plain)
                except Exception as error:  # A bad message can fail in nearly any way.
                    loss = f"{file}: a message on {topic.name} is unusable: {error}"
                    self.losses[loss[:_LONGEST_LOSS]] += 1
                    continue
                yield topic, nanoseconds / 1e9, converted

    def describe_topics(self) -> str:
        if not self.topics:
            return "it has no topics"
        lines = ["its topics are:"]
        for (name, type_name), count in sorted(self.topics.items()):
            lines.append(f"  {name}  {type_name}  {count}")
        return "\n".join(lines)

    def _stored(self, file: Path, select: Select) -> Iterator[Stored]:
        """The selected messages of one file, as far as it can be read."""

        def complain(cause: str) -> None:
            self.losses[f"{file}: {cause}"] += 1

        def count_and_select(topic: Topic) -> bool:
            self.topics[topic.name, topic.type] += topic.messages
            selected = select(topic)
            if selected:
                self.wanted += topic.messages
            return selected

        try:
            with ExitStack() as stack:
                plain = file
                if _magic(file).startswith(_ZSTD):
                    plain = Path(stack.enter_context(TemporaryDirectory())) / file.stem
                    _decompress(file, plain, complain)
                read = _reader_of(plain)
                if read:
                    yield from read(plain, count_and_select, complain)
                else:
                    complain("this is neither an MCAP nor an sqlite3 file")
        except Exception as error:  # Damage can surface as nearly any error.
            complain(f"could not be read to its end: {error}")

    def _list_files(self) -> list[Path]:
        """The folder's storage files, in the order recorded."""
        files = [file for file in self.path.iterdir() if _STORAGE_NAME.fullmatch(file.name)]
        self._note_missing_files(files)
        # While a file is being compressed both forms exist, and only the plain one is whole.
        files = [file for file in files if file.with_suffix("") not in files]
        return sorted(files, key=_with_padded_numbers)

    def _note_missing_files(self, files: list[Path]) -> None:
        """Compare the files with the metadata, which is needed for nothing else and may be broken."""
        with suppress(OSError, yaml.YAMLError, KeyError, TypeError, RecursionError):
            metadata = yaml.safe_load((self.path / "metadata.yaml").read_bytes())
            for name in metadata["rosbag2_bagfile_information"]["relative_file_paths"]:
                file = self.path / Path(name).name
                if file not in files:
                    self.losses[f"{file}: metadata.yaml lists this file, but it is missing"] += 1


def _with_padded_numbers(file: Path) -> str:
    """A file's name in a form that sorts `bag_9` before `bag_10`."""
    return re.sub(r"\d+", lambda number: number.group().zfill(20), file.name)


def _reader_of(path: Path) -> Read | None:
    magic = _magic(path)
    for start, read in _READERS.items():
        if magic.startswith(start):
            return read
    return None


def _magic(path: Path) -> bytes:
    """The first bytes of a file, which tell its format."""
    with path.open("rb") as file:
        return file.read(16)


def _decompress(source: Path, target: Path, complain: Complain) -> None:
    with zstd.open(source) as packed, target.open("wb") as plain:
        try:
            shutil.copyfileobj(packed, plain, 2**14)
        except (EOFError, zstd.ZstdError):
            complain("its compression is cut off or damaged")
