import math
import random
from dataclasses import replace

from icarus_ros.bags.types import make
from icarus_ros.messages.conversion import ATTEMPT
from support.attempts import attempt, random_attempts
from support.bags import among_chatter, stored, write_bag
from support.command import icarus, icarus_json


def test_a_runs_bag_teaches_what_the_run_learned_and_only_once(tmp_path):
    live = tmp_path / "live.sqlite"
    offline = tmp_path / "offline.sqlite"
    bag = tmp_path / "bag"
    icarus("run", "heavy", "--episodes", 2, "--experience", live, "--record", bag)
    count = len(stored(live))
    assert (
        f"added {count} attempts, skipped 0" in icarus("learn", bag, "--experience", offline).stdout
    )
    assert stored(offline) == stored(live)
    assert icarus_json("stats", offline) == icarus_json("stats", live)
    assert "mass" in icarus("stats", offline).stdout
    before = offline.read_bytes()
    assert (
        f"added 0 attempts, skipped {count}" in icarus("learn", bag, "--experience", offline).stdout
    )
    assert offline.read_bytes() == before


def test_robots_bags_and_files_merge_alike_in_any_order(tmp_path):
    rng = random.Random(0)
    one, two, three = (random_attempts(rng, 40, run) for run in ("r1", "r2", "r3"))
    first = write_bag(tmp_path / "first", among_chatter(one + two[:10]))
    second = write_bag(tmp_path / "second", among_chatter(two), "sqlite3")
    icarus(
        "learn",
        write_bag(tmp_path / "third", among_chatter(three)),
        "--experience",
        tmp_path / "3.sqlite",
    )
    icarus("learn", first, second, tmp_path / "3.sqlite", "--experience", tmp_path / "a.sqlite")
    icarus("learn", tmp_path / "3.sqlite", second, first, "--experience", tmp_path / "b.sqlite")
    assert stored(tmp_path / "a.sqlite") == stored(tmp_path / "b.sqlite") == one + two + three


def test_a_bag_with_no_attempts_lists_its_topics(tmp_path):
    bag = write_bag(tmp_path / "bag", [("/chatter", make("std_msgs/msg/String", data="hi"))])
    output = icarus("learn", bag, "--experience", tmp_path / "e.sqlite", expect=1).stdout
    assert "no attempts; its topics are:\n  /chatter  std_msgs/msg/String  1" in output


def test_unsound_attempts_are_reported_and_kept_out(tmp_path):
    good = attempt(0)
    unsound = [
        attempt(1, end=math.nan),
        attempt(2, end=-5.0),
        attempt(3, prior_success=0.0),
        attempt(4, features={"mass": math.inf}),
        attempt(5, origin="dreamt"),
        replace(good, id=""),
    ]
    messages = [
        *among_chatter(unsound),
        ("/robot/agent/attempts", ATTEMPT, b"\0\1\0\0junk"),
        *among_chatter([good]),
    ]
    output = icarus(
        "learn", write_bag(tmp_path / "bag", messages), "--experience", tmp_path / "e.sqlite"
    ).stdout
    assert stored(tmp_path / "e.sqlite") == [good]
    assert "its start and end make no duration (2 times)" in output
    assert output.count("lost:") == 6


def test_a_mistyped_bag_is_bad_input_before_anything_is_written(tmp_path):
    bag = write_bag(tmp_path / "bag", among_chatter([attempt(0)]))
    assert (
        "no such bag"
        in icarus("learn", bag, "typo", "--experience", tmp_path / "e.sqlite", expect=2).stderr
    )
    assert not (tmp_path / "e.sqlite").exists()
