import math

import pytest

from icarus_ros.cognition.attempts import Status
from support.messages import (
    BOX,
    GRIPPER,
    NAMING,
    Listener,
    detection,
    detections,
    fingers,
    place,
    showing,
    transforms,
)

A = (0.5, 0, 0.10)
B = (0.5, 0, 0.06)
C = (0.5, 0, 0.02)
APART = (0.3, 0.6, 0.02)
MISSING = "missing (not detected on seen)"
MINUTE = 1200


@pytest.fixture
def tower(tmp_path):
    listener = Listener(tmp_path, NAMING)
    listener.feed(10, seen=showing(a=A, b=B, c=C))
    return listener


def test_what_is_covered_stays_hidden_where_it_is_for_as_long_as_it_is_covered(tower):
    objects = tower.feed(MINUTE, seen=showing(a=A))
    assert tower.unseen == {"b": "hidden (under a)", "c": "hidden (under b)"}
    assert place(objects["c"]) == pytest.approx(C)
    tower.feed(30, seen=showing(a=APART))
    assert tower.unseen == {"b": MISSING, "c": MISSING}


def test_a_tower_outlasts_a_short_dropout_of_its_top_but_carries_nothing_meanwhile(tower):
    tower.feed(20, seen=showing(a=A))
    tower.feed(20, seen=showing())
    assert tower.snapshot.scene.in_doubt == set("abc")
    tower.feed(seen=showing(a=A))
    assert tower.unseen == {"b": "hidden (under a)", "c": "hidden (under b)"}
    assert not tower.snapshot.scene.in_doubt


@pytest.mark.parametrize(("frames", "left"), [(40, "bc"), (260, "")], ids=["missing", "gone"])
def test_a_top_that_comes_back_does_not_bring_back_what_was_under_it(tower, frames, left):
    tower.feed(20, seen=showing(a=A))
    tower.feed(frames, seen=showing())
    assert set(tower.feed(5, seen=showing(a=A))) == {"a", *left}
    assert tower.unseen == dict.fromkeys(left, MISSING)
    assert list(tower.feed(200, seen=showing(a=A))) == ["a"]


def test_when_a_hidden_stack_loses_a_block_nothing_in_it_is_trusted(tower):
    tower.feed(20, seen=showing(a=A))
    assert sorted(tower.feed(20, seen=showing(a=B))) == ["a", "c"]
    assert tower.unseen == {"c": MISSING}


def test_a_marker_whose_pose_flips_is_not_said_to_be_undetected(tmp_path):
    listener = Listener(tmp_path, NAMING)
    for position in [C] * 10 + [APART] * 2:
        listener.time += 0.25
        objects = listener.feed(seen=showing(a=position))
    assert listener.unseen == {"a": "missing (its pose has jumped, on seen)"}
    assert place(objects["a"]) == pytest.approx(C)


def test_objects_with_no_size_cover_one_another_too(tmp_path):
    listener = Listener(tmp_path, NAMING.replace("}'", "}', size: "))
    listener.feed(10, seen=showing(a=B, b=C, d=APART))
    listener.feed(20, seen=showing(a=B))
    assert listener.unseen == {"b": "hidden (under a)", "d": MISSING}


@pytest.mark.parametrize(("frame", "state"), [("lens", "hidden (behind a)"), ("odom", MISSING)])
def test_an_object_hides_another_from_a_sensor_but_not_from_the_origin_of_a_map(
    tmp_path, frame, state
):
    listener = Listener(tmp_path, NAMING)
    listener.feed(tf_static=lambda _: transforms(0, "base", frame, (1, 0, 0.02)))
    near = (-0.3, 0, 0)
    far = (-0.6, 0, 0)
    aside = (-0.6, 0.3, 0)
    listener.feed(10, seen=showing(frame, a=near, b=far, c=aside))
    listener.feed(40, seen=showing(frame, a=near))
    assert listener.unseen == {"b": state, "c": MISSING}


def test_a_part_taken_from_an_open_bin_is_missing(tmp_path):
    fixed = "fixed: (bin bin x 0.5 y 0 z 0.05 width 0.3 depth 0.3 height 0.1)\n"
    listener = Listener(tmp_path, NAMING, more=BOX + fixed)
    listener.feed(tf_static=lambda _: transforms(0, "base", "lens", (0.5, 0, 1)))
    listener.feed(10, seen=showing("lens", a=(0, 0, -0.98)))
    listener.feed(20, seen=showing("lens"))
    assert listener.unseen == {"a": MISSING}


@pytest.fixture
def reaching(tmp_path):
    """The arm is on its way to put a on b. Nothing is detected."""
    listener = Listener(tmp_path, NAMING, GRIPPER)
    seen = showing(a=(0.5, -0.2, 0.02), b=C, far=(0.1, 0.9, 0.02))
    listener.feed(10, seen=seen, joint_states=fingers(0.08))
    listener.start("a", B)
    listener.feed(400, seen=showing(), joint_states=fingers(0.08))
    return listener


def test_the_arm_hides_what_it_works_over_however_long_it_takes_and_no_longer(reaching):
    over = "hidden (the arm is over it)"
    assert reaching.unseen == {"a": over, "b": over, "far": MISSING}
    reaching.end()
    reaching.feed(seen=showing(), joint_states=fingers(0.08))
    assert reaching.snapshot.scene.in_doubt == {"a", "b", "far"}
    reaching.feed(21, seen=showing(), joint_states=fingers(0.08))
    assert reaching.unseen == dict.fromkeys(["a", "b", "far"], MISSING)


def test_an_arm_that_was_stopped_short_goes_on_hiding(reaching):
    reaching.end(Status.CANCELED)
    assert "far" not in reaching.feed(MINUTE, seen=showing(), joint_states=fingers(0.08))
    assert reaching.unseen == dict.fromkeys("ab", "hidden (the arm is over it)")


def test_an_object_that_was_missing_before_the_arm_came_stays_missing(tmp_path):
    listener = Listener(tmp_path, NAMING)
    listener.feed(10, seen=showing(a=(0.5, 0.08, 0.02), b=C))
    listener.feed(40, seen=showing(b=C))
    listener.start("b", B)
    listener.feed(20, seen=showing())
    assert listener.unseen == {"a": MISSING, "b": "hidden (the arm is over it)"}


class Rover(Listener):
    """Its camera looks along its x axis. There is a cup two metres from the origin."""

    def __init__(self, folder, silent):
        view = "view: {frame: lens, range: [0.3, 3], angles: [1.2, 0.9]}"
        source = f"{{preset: detection3d, topic: seen, silent: {silent}, {view}}}"
        super().__init__(
            folder, source, more="workspace: {x: [-20, 20], y: [-20, 20], z: [0, 2]}\n"
        )

    def stand(self, frames, x, heading, cups=()):
        """The cups are in the camera's frame."""
        turn = (0, 0, math.sin(heading / 2), math.cos(heading / 2))
        return self.feed(
            frames,
            tf=lambda t: transforms(t, "base", "lens", (x, 0, 1), turn),
            seen=lambda t: detections(t, [detection(cup, "cup") for cup in cups], "lens"),
        )


@pytest.mark.parametrize("silent", [False, True])
@pytest.mark.parametrize("away", [(0, math.pi), (-8, 0)], ids=["turned", "far"])
def test_a_rover_knows_where_a_cup_is_for_ten_minutes_and_until_it_looks_there(
    tmp_path, silent, away
):
    rover = Rover(tmp_path, silent)
    rover.stand(10, 0, 0, [(2, 0, -0.2)])
    assert place(rover.stand(10 * MINUTE, *away)["cup-1"]) == pytest.approx((2, 0, 0.8))
    assert rover.unseen == {"cup-1": "hidden (out of view)"}
    assert (rover.snapshot.stamp, rover.snapshot.trouble) == (pytest.approx(rover.time), "")
    rover.stand(30, 0, 0)
    assert rover.unseen == {"cup-1": MISSING}
    rover.stand(5, *away)
    assert rover.unseen == {"cup-1": MISSING}
    assert not rover.stand(200, *away)


def test_a_rover_finds_its_cup_again_and_does_not_take_another_for_it(tmp_path):
    rover = Rover(tmp_path, False)
    rover.stand(10, 0, 0, [(2, 0, -0.2)])
    assert sorted(rover.stand(100, 0, math.pi, [(1, 0, -0.2)])) == ["cup-1", "cup-2"]
    rover.stand(20, 0, 0, [(2, 0, -0.2)])
    assert rover.unseen == {"cup-2": "hidden (out of view)"}


def test_an_object_is_out_of_view_only_if_it_is_outside_every_sensors(tmp_path):
    def camera(topic, ys):
        view = f"view: {{box: {{x: [0, 1], y: {ys}, z: [0, 1]}}}}"
        return f"{{preset: detection3d, topic: {topic}, name: '{{class}}', {view}}}"

    listener = Listener(tmp_path, camera("left", [0.7, 1]), camera("right", [-1, 0.1]))
    listener.feed(10, left=showing(a=APART, b=C), right=showing())
    listener.feed(20, left=showing(), right=showing())
    assert listener.unseen == {"a": "hidden (out of view)", "b": "missing (not detected on left)"}


def test_a_view_that_cannot_be_placed_is_named_and_nothing_is_forgotten(tmp_path):
    listener = Listener(tmp_path, NAMING[:-1] + ", view: {frame: lenz, range: 2}}")
    listener.feed(10, seen=showing(a=C))
    listener.feed(400, seen=showing())
    assert listener.unseen == {"a": MISSING}
    assert "seen: its view cannot be placed: no transform from 'lenz'" in listener.snapshot.trouble
