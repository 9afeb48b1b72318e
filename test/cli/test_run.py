import resource
import subprocess
import sys

import pytest
from PIL import Image

from support.command import icarus, icarus_json
from support.worlds import write_world


@pytest.mark.parametrize(
    ("world", "attempts", "tower"),
    [("tower", 6, "dcba"), ("sussman", 6, "cba"), ("knock", 8, "cba")],
)
def test_a_shipped_world_ends_with_its_tower_standing(world, attempts, tower):
    episode = icarus_json("run", world)
    assert (episode["achieved"], episode["attempts"], episode["towers"]) == (
        True,
        attempts,
        [list(tower)],
    )


def test_a_reward_alone_gets_a_tower_built():
    assert [len(tower) for tower in icarus_json("run", "reward")["towers"]] == [4]


@pytest.mark.parametrize(
    ("text", "towers"),
    [
        ("towers: [[b], [c]]\nholding: a\ngoal: (on a b) (on b c)", ["cba"]),
        ("towers: [[b]]\nholding: a\nintention: (puton a b)", ["ba"]),
        ("towers: [[a, b, c]]\ngoal: (three-tower a b c)", ["cba"]),
        ("towers: [[a, b, c]]\ngoal: (ontable c) (clear a)", ["a", "b", "c"]),
        ("towers: [[a, b]]\ngoal: (holding a)", ["b"]),
        (
            "towers: [[1], [No]]\ngoal: (on 1 no)\nblocks: {1: {size: 0.03}, no: {size: 0.05}}",
            [["No", "1"]],
        ),
    ],
)
def test_the_blocks_domain_reaches_each_kind_of_goal(tmp_path, text, towers):
    assert icarus_json("run", write_world(tmp_path, text))["towers"] == [list(t) for t in towers]


@pytest.mark.parametrize(
    ("block", "reason"),
    [("{mass: 3, friction: 0.4}", "it slipped"), ("{at: [0.95, 0]}", "a is out of reach")],
)
def test_a_task_that_cannot_be_done_ends_with_its_reason(tmp_path, block, reason):
    world = write_world(tmp_path, f"towers: [[a], [b]]\ngoal: (on a b)\nblocks: {{a: {block}}}")
    episode = icarus_json("run", world, expect=1)
    assert (episode["achieved"], episode["attempts"]) == (False, 3)
    assert reason in episode["reason"]


def test_a_seed_repeats_exactly_and_experience_adds_up_across_runs(tmp_path):
    files = [tmp_path / "1.sqlite", tmp_path / "2.sqlite", tmp_path / "1.sqlite"]
    runs = [
        icarus_json("run", "sussman", "--seed", 4, "--episodes", 2, "--experience", f)
        for f in files
    ]
    assert runs[0] == runs[1]
    assert runs[0][0] != runs[0][1]
    stats = {entry["skill"]: entry for entry in icarus_json("stats", files[0])}
    assert (stats["stack"]["attempts"], stats["stack"]["successes"]) == (8, 8)
    assert stats["stack"]["p"] == pytest.approx((2 * 0.9 + 8) / 10)


def test_a_video_shows_motion_and_overwrites_nothing(tmp_path):
    world = write_world(tmp_path, "towers: [[a]]\nintention: (pickup a)\ntimeout: 0.9")
    icarus("run", world, "--video", tmp_path / "v.gif", expect=1)
    with Image.open(tmp_path / "v.gif") as video:
        first = video.convert("RGB").crop((0, 50, 640, 400)).tobytes()
        video.seek(video.n_frames - 1)
        assert video.convert("RGB").crop((0, 50, 640, 400)).tobytes() != first
    assert "a new name" in icarus("run", world, "--video", tmp_path / "v.gif", expect=2).stderr


def test_a_misspelt_world_is_bad_input():
    assert "did you mean 'sussman'?" in icarus("run", "susman", expect=2).stderr


def test_a_disk_that_fills_up_under_a_recording_is_named(tmp_path):
    def fill():
        resource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000))

    command = [sys.executable, "-m", "icarus_ros", "run", "tower", "--record", tmp_path / "bag"]
    done = subprocess.run(command, capture_output=True, text=True, preexec_fn=fill)
    assert (done.returncode, "Traceback" in done.stderr) == (2, False)
    assert "cannot record here: File too large" in done.stderr


def test_the_arm_stacks_blocks_of_six_centimetres(tmp_path):
    world = write_world(
        tmp_path, "towers: [[a, b], [c]]\nevery_block: {size: 0.06}\ngoal: (on a b) (on b c)"
    )
    assert icarus_json("run", world)["towers"] == [list("cba")]
