import shutil
import threading

import pytest
from rosbags.highlevel import AnyReader

from icarus_ros.bags import background
from icarus_ros.bags.types import known_types, make
from icarus_ros.bags.writer import BagWriter, Stream
from icarus_ros.errors import InputError
from icarus_ros.messages.conversion import attempt_message, read_attempt
from support.attempts import attempt


def read_with_the_library_alone(folder):
    with AnyReader([folder]) as reader:
        return [
            read_attempt(reader.deserialize(data, c.msgtype)) for c, _, data in reader.messages()
        ]


def test_a_bag_is_standard_when_closed_and_at_every_flush_before(tmp_path):
    attempts = [attempt(number) for number in range(3)]
    with BagWriter(tmp_path / "bag") as bag:
        for count, one in enumerate(attempts, 1):
            bag.write("/agent/attempts", 10 - count, attempt_message(make, one))
            bag.flush()
            assert (
                read_with_the_library_alone(shutil.copytree(bag.folder, tmp_path / str(count)))
                == attempts[:count]
            )
    assert read_with_the_library_alone(tmp_path / "bag") == attempts


def test_a_bag_is_never_overwritten(tmp_path):
    BagWriter(tmp_path).close()
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    for path in (tmp_path, tmp_path / "metadata.yaml"):
        with pytest.raises(InputError, match="already exists"):
            BagWriter(path)
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before


def test_a_stalled_disk_holds_up_nobody_and_costs_no_attempt(tmp_path, monkeypatch):
    monkeypatch.setattr(background, "BACKLOG", 10)
    disk = threading.Event()
    written = []
    complaints = []
    bag = BagWriter(tmp_path)
    bag.write_raw = lambda stream, *_: disk.wait(30) and written.append(stream.topic)
    recorder = background.BackgroundRecorder(bag, complaints.append)
    for _ in range(100):
        recorder.record(Stream("/cycle", "", known_types()), b"")
        recorder.record(Stream("/attempts", "", known_types()), b"", vital=True)
    assert not written
    disk.set()
    recorder.close()
    assert written.count("/attempts") == 100
    assert f"{100 - written.count('/cycle')} messages were left out" in complaints[-1]
