import random
import re
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

from rosbags.highlevel import AnyReader

from icarus_ros.bags.types import known_types
from icarus_ros.messages.conversion import ATTEMPT
from support.attempts import random_attempts
from support.bags import among_chatter, stored, write_bag
from support.command import icarus


def kill_soon(arguments, started, delay):
    """Kill a command `delay` seconds after it has `started` its work. Returns its log."""
    command = [sys.executable, "-m", "icarus_ros", *map(str, arguments)]
    process = subprocess.Popen(
        command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
    )
    while not started() and process.poll() is None:
        time.sleep(0.002)
    time.sleep(delay)
    process.kill()
    return process.communicate()[1]


def whole(path):
    attempts = stored(path)
    with closing(sqlite3.connect(path)) as db:
        assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    assert len({attempt.id for attempt in attempts}) == len(attempts)
    return attempts


def test_a_killed_run_keeps_every_attempt_that_it_logged_in_its_file_and_its_bag(
    tmp_path, pytestconfig
):
    rng = random.Random(0)
    file = tmp_path / "e.sqlite"
    known = []
    for number in range(pytestconfig.getoption("--kills") // 2):
        bag = tmp_path / f"bag{number}"
        arguments = ["run", "sussman", "--episodes", 99, "--experience", file, "--record", bag]
        log = kill_soon(arguments, (bag / "metadata.yaml").exists, rng.uniform(0.2, 2))
        logged = len(re.findall(r"\) (succeeded|failed) after", log))
        before = known
        known = whole(file)
        assert known[: len(before)] == before
        assert len(known) - len(before) in (logged, logged + 1)
        with AnyReader([bag], default_typestore=known_types()) as reader:
            recorded = sum(connection.msgtype == ATTEMPT for connection, _, _ in reader.messages())
        assert recorded in (logged, logged + 1)
    assert known


def test_killed_learning_leaves_a_whole_file_that_learning_again_completes(tmp_path, pytestconfig):
    rng = random.Random(0)
    attempts = random_attempts(rng, 12_000)
    bag = write_bag(tmp_path / "bag", among_chatter(attempts))
    for number in range(pytestconfig.getoption("--kills") // 2):
        file = tmp_path / f"{number}.sqlite"
        kill_soon(["learn", bag, "--experience", file], file.exists, rng.uniform(0, 0.5))
        kept = whole(file)
        assert kept == attempts[: len(kept)]
        icarus("learn", bag, "--experience", file)
        assert whole(file) == attempts
