import pytest

from icarus_ros.shipped import CAMERA_CONFIG
from support.command import icarus, icarus_json
from support.worlds import write_world

THREE = "towers: [[a], [b], [c]]\ngoal: (on a b) (on b c)\n"


def test_the_camera_alone_builds_the_tower_and_its_raw_bag_shows_the_same_beliefs(tmp_path):
    episode = icarus_json("run", "clutter", "--camera", "--record", tmp_path / "bag")
    assert list("dcba") in episode["towers"]
    shown = icarus("replay", tmp_path / "bag", "--config", CAMERA_CONFIG).stdout
    assert "(holding block-1)" in shown
    assert "block-3" not in shown
    (tmp_path / "last.scene").write_text(shown[shown.index("; the last scene") :])
    assert (
        "(three-tower a b c)"
        in icarus_json("explain", "blocks", tmp_path / "last.scene")["beliefs"]
    )


def test_a_slow_arm_under_an_overhead_camera_keeps_its_tower_and_the_bag_says_what_hides_what(
    tmp_path,
):
    world = write_world(tmp_path, f"{THREE}camera: overhead\nmove_time: 6")
    episode = icarus_json("run", world, "--camera", "--record", tmp_path / "bag")
    assert (episode["attempts"], episode["towers"]) == (4, [list("cba")])
    assert "no decision differs" in icarus("replay", tmp_path / "bag").stdout
    shown = icarus("replay", tmp_path / "bag", "--config", CAMERA_CONFIG).stdout
    assert "hidden: c (under b)" in shown


@pytest.mark.parametrize(
    "camera",
    ["rate: 2, latency: 0.2", "clock_offset: 30, split: true", "clock_offset: -0.4"],
)
def test_a_tower_is_built_whatever_the_cameras_timing(tmp_path, camera):
    world = write_world(tmp_path, f"{THREE}camera: {{position: overhead, {camera}}}")
    assert icarus_json("run", world, "--camera")["towers"] == [list("cba")]


def test_a_camera_whose_clock_is_far_behind_moves_nothing_and_is_named(tmp_path):
    world = write_world(tmp_path, f"{THREE}camera: {{clock_offset: -30}}\ntimeout: 5")
    done = icarus("run", world, "--camera", expect=1)
    assert "detections: its messages come 30 s after their stamps" in done.stdout + done.stderr
    assert "starting" not in done.stdout + done.stderr


@pytest.mark.parametrize("seed", range(2))
def test_no_success_is_claimed_for_a_block_that_has_left_the_table(tmp_path, seed):
    world = write_world(
        tmp_path,
        "towers: [[b, a], [c], [d]]\ngoal: (on a b) (on c d)\n"
        "disturbances: [{knock: a, after: 1.0, speed: 5}]",
    )
    episode = icarus_json("run", world, "--camera", "--seed", seed, expect=1)
    assert "waiting to see a" in episode["reason"] or "not perceived: a" in episode["reason"]


def test_a_noisy_first_frame_pulls_no_block_from_the_middle_of_a_tower(tmp_path):
    world = write_world(
        tmp_path,
        "towers: [[b0, b2, b4, b1], [b3, b5]]\nnoise: 0.005\nseed: 18\n"
        "goal: (on b4 b2) (on b3 b5) (on b0 b3) (on b1 b0)",
    )
    done = icarus("run", world)
    starts = [line for line in (done.stdout + done.stderr).splitlines() if "starting" in line]
    assert starts[0].endswith(("(unstack b1 b4)", "(unstack b5 b3)"))


def test_a_block_that_was_knocked_off_is_not_believed_in_again_when_the_arm_passes(tmp_path):
    world = write_world(
        tmp_path,
        "towers: [[p, q], [r], [s]]\ngoal: (on q p) (on s r)\n"
        "disturbances: [{knock: q, after: 1.5, speed: 5}]",
    )
    episode = icarus_json("run", world, "--camera", "--seed", 491, expect=1)
    assert "not perceived: q" in episode["reason"]
