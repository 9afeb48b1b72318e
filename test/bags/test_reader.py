import random
import shutil
import sqlite3
from contextlib import closing

import pytest

from icarus_ros.bags.reader import Bag
from icarus_ros.bags.types import make
from icarus_ros.bags.writer import BagWriter
from icarus_ros.errors import InputError
from icarus_ros.messages.conversion import ATTEMPT, read_attempt
from support.attempts import random_attempts
from support.bags import among_chatter, write_bag

ATTEMPTS = random_attempts(random.Random(0), 300)
LAYOUTS = [
    *(("mcap", compression) for compression in (None, "storage", "file", "message")),
    *(("sqlite3", compression) for compression in (None, "file", "message")),
]


def read(path):
    bag = Bag(path)
    return [attempt for _, _, attempt in bag.read(lambda t: t.type == ATTEMPT, read_attempt)], list(
        bag.losses
    )


def storage_file(folder):
    return next(file for file in folder.iterdir() if file.name != "metadata.yaml")


@pytest.mark.parametrize(("storage", "compression"), LAYOUTS)
def test_every_layout_reads_alike_as_a_folder_without_metadata_or_as_a_file(
    tmp_path, storage, compression
):
    bag = write_bag(tmp_path / "bag", among_chatter(ATTEMPTS), storage, compression)
    bag = bag.rename(tmp_path / "my bag ?#1")
    assert read(bag) == (ATTEMPTS, [])
    (bag / "metadata.yaml").unlink()
    assert read(bag) == read(storage_file(bag)) == (ATTEMPTS, [])


def test_a_split_bag_is_read_in_order_and_a_missing_part_is_named(tmp_path):
    bag = tmp_path / "bag"
    bag.mkdir()
    for index in range(12):
        part = write_bag(
            tmp_path / f"bag_{index}", among_chatter(ATTEMPTS[25 * index : 25 * index + 25])
        )
        shutil.move(storage_file(part), bag)
    assert read(bag) == (ATTEMPTS, [])
    (bag / "metadata.yaml").write_text(
        "rosbag2_bagfile_information: {relative_file_paths: [bag_12.mcap]}"
    )
    assert read(bag)[1] == [f"{bag}/bag_12.mcap: metadata.yaml lists this file, but it is missing"]


@pytest.mark.parametrize("storage", ["mcap", "sqlite3"])
@pytest.mark.parametrize("tail", [b"", bytes(5000)], ids=["cut", "zeroed"])
def test_a_bag_cut_off_by_a_power_loss_is_read_up_to_the_damage(tmp_path, storage, tail):
    bag = write_bag(tmp_path / "bag", among_chatter(ATTEMPTS), storage)
    (bag / "metadata.yaml").unlink()
    file = storage_file(bag)
    damaged = file.read_bytes()[: file.stat().st_size * 2 // 3] + tail
    file.write_bytes(damaged)
    attempts, losses = read(bag)
    assert 120 < len(attempts) < 300
    assert attempts == ATTEMPTS[: len(attempts)]
    assert any("cut off or damaged" in loss for loss in losses)
    assert file.read_bytes() == damaged


def test_messages_still_in_a_write_ahead_log_are_read(tmp_path):
    bag = write_bag(tmp_path / "bag", among_chatter(ATTEMPTS[:1]), "sqlite3")
    with closing(sqlite3.connect(storage_file(bag), isolation_level=None)) as db:
        db.execute("PRAGMA journal_mode = WAL")
        db.execute(
            "INSERT INTO messages (topic_id, timestamp, data) SELECT topic_id, 9, data FROM messages"
        )
        shutil.copytree(bag, tmp_path / "crashed")
    assert read(tmp_path / "crashed") == (ATTEMPTS[:1] * 2, [])


@pytest.mark.parametrize(("storage", "compression"), LAYOUTS)
def test_no_damage_makes_reading_raise_and_a_cut_never_invents_an_attempt(
    tmp_path, storage, compression
):
    file = storage_file(
        write_bag(tmp_path / "bag", among_chatter(ATTEMPTS[:30]), storage, compression)
    )
    whole = file.read_bytes()
    rng = random.Random(0)
    for _ in range(40):
        at = rng.randrange(20, len(whole))
        file.write_bytes(whole[:at])
        attempts, losses = read(file.parent)
        assert attempts == ATTEMPTS[: len(attempts)]
        assert losses or len(attempts) == 30
        file.write_bytes(whole[:at] + rng.randbytes(8) + whole[at + 8 :])
        assert len(read(file.parent)[0]) <= 30


def test_what_is_no_bag_is_refused(tmp_path):
    (tmp_path / "notes.txt").write_text("hello")
    for path, cause in (
        (tmp_path, "no .mcap or .db3"),
        ("notes.txt", "neither"),
        ("gone", "no such bag"),
    ):
        with pytest.raises(InputError, match=cause):
            Bag(tmp_path / path)


def test_a_damaged_chunk_in_mid_file_loses_nothing_before_it(tmp_path):
    with BagWriter(tmp_path / "bag") as writer:
        for number, (topic, message) in enumerate(among_chatter(ATTEMPTS)):
            writer.write(topic, number + 1, message)
            if number % 20 == 19:
                writer.flush()
    file = storage_file(tmp_path / "bag")
    data = file.read_bytes()
    at = data.index(b"\x28\xb5\x2f\xfd", len(data) // 2)
    for length in (len(data), len(data) - 100):
        file.write_bytes((data[:at] + bytes(4) + data[at + 4 :])[:length])
        attempts, losses = read(file)
        assert len(attempts) > 100
        assert attempts == ATTEMPTS[: len(attempts)]
        assert losses


def test_a_message_that_damage_hides_within_a_chunk_is_reported(tmp_path):
    texts = [f"message {number}" for number in range(3)]
    messages = [("/chatter", make("std_msgs/msg/String", data=text)) for text in texts]
    (file,) = write_bag(tmp_path / "bag", messages).glob("*.mcap")
    data = bytearray(file.read_bytes())
    opcode = data.index(b"message 1") - 39
    assert data[opcode] == 5
    data[opcode] = 0x80
    file.write_bytes(data)
    bag = Bag(file)
    assert [text for *_, text in bag.read(lambda _: True, lambda m: m.data)] == texts[::2]
    assert "1 of the messages that it lists" in next(iter(bag.losses))
