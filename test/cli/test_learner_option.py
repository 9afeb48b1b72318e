import csv

import pytest
from PIL import Image

from icarus_ros.cognition.settings import LEARNERS
from support.bags import stored
from support.command import icarus, icarus_json, train


@pytest.mark.parametrize("learner", LEARNERS[1:])
def test_a_learner_trained_without_physics_builds_the_tower_with_it_and_the_run_replays(
    learner, tmp_path
):
    file = train(learner, tmp_path)
    options = ["--learner", learner, "--experience", file, "--seed", 1000, "--set", "epsilon=0"]
    episode = icarus_json("run", "sussman", *options, "--record", tmp_path / "bag")
    assert (episode["achieved"], episode["attempts"], episode["towers"]) == (True, 6, [list("cba")])
    assert sum(attempt.origin == "simulated" for attempt in stored(file)) == 6
    assert "13 decisions: no decision differs" in icarus("replay", tmp_path / "bag").stdout


@pytest.mark.parametrize("world", ["knock", "heavy"])
def test_the_fast_mode_is_labelled_and_has_the_same_mishaps(world, tmp_path):
    episode = icarus_json("run", world, "--no-physics", "--seed", 1)
    assert episode["physics"] is False
    assert episode["achieved"]
    assert episode["attempts"] > 4
    assert icarus("run", world, "--no-physics", "--seed", 1).stdout.count("physics") >= 2


def test_compare_writes_a_row_per_episode_and_a_picture_and_overwrites_nothing(tmp_path):
    options = [
        "--learner",
        "icarus4",
        "--learner",
        "hybrid,epsilon=0",
        "--seeds",
        2,
        "--episodes",
        6,
    ]
    command = ["compare", "aisle", "--no-physics", *options, "--jobs", 2, "--out", tmp_path]
    assert "no physics" in icarus(*command).stdout
    with (tmp_path / "episodes.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == 2 * 2 * 6
    last = {row["learner"]: float(row["gain"]) for row in rows}
    assert last["hybrid,epsilon=0"] > last["icarus4"] + 20
    with Image.open(tmp_path / "curves.png") as picture:
        assert picture.width == 900
    assert "not empty" in icarus(*command, expect=2).stderr


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--learner", "maxx"], "did you mean 'maxq'?"),
        (["--set", "epsilon=2"], "expected a number from 0 to 1"),
    ],
)
def test_a_bad_learner_or_parameter_is_bad_input(options, message):
    assert message in icarus("run", "tower", *options, expect=2).stderr
