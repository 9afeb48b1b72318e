"""What users have stored must go on opening. The files in data/format-* are never regenerated."""

import shutil

import pytest

from icarus_ros.learning.experience import Experience
from icarus_ros.shipped import CAMERA_CONFIG
from support import ROOT
from support.command import icarus, icarus_json


@pytest.fixture
def stored(tmp_path):
    return shutil.copytree(ROOT / "test" / "data" / "format-1", tmp_path / "stored")


def counts(experience):
    rows = icarus_json("stats", experience)
    return {row["skill"]: (row["successes"], row["attempts"]) for row in rows}


def test_an_experience_file_keeps_its_attempts_and_values(stored):
    path = stored / "experience.sqlite"
    assert counts(path) == {"load": (3, 5), "park-far": (4, 4), "park-near": (2, 2)}
    with Experience(path, create=False) as experience:
        assert (("episodes",), 2, 2) in list(experience.values("hybrid"))


def test_a_bag_replays_as_recorded(stored):
    assert "13 decisions: no decision differs" in icarus("replay", stored / "bag").stdout


def test_what_a_bag_teaches_belongs_to_the_skills_of_its_domain(stored):
    path = stored / "new.sqlite"
    icarus("learn", stored / "bag", "--experience", path)
    assert counts(path) == {"pickup": (2, 2), "putdown": (1, 1), "stack": (2, 2), "unstack": (1, 1)}
    icarus("run", stored / "sussman.yaml", "--no-physics", "--experience", path)
    assert [row["attempts"] for row in icarus_json("stats", path)] == [4, 2, 4, 2]


def test_a_bag_of_format_2_replays_as_recorded_with_what_was_hidden():
    bag = ROOT / "test" / "data" / "format-2" / "bag"
    assert "5 decisions: no decision differs" in icarus("replay", bag).stdout
    assert "hidden: b (under a)" in icarus("replay", bag, "--config", CAMERA_CONFIG).stdout


def test_a_bag_of_format_3_replays_as_recorded_with_what_was_out_of_view():
    bag = ROOT / "test" / "data" / "format-3" / "bag"
    assert "5 decisions: no decision differs" in icarus("replay", bag).stdout


def test_a_nodes_bag_with_surplus_bytes_after_empty_arrays_is_read_whole(stored):
    learned = icarus("learn", stored / "node-bag", "--experience", stored / "new.sqlite")
    assert "added 5 attempts" in learned.stdout
    assert "no decision differs" in icarus("replay", stored / "node-bag").stdout
