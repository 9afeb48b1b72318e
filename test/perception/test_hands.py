from types import SimpleNamespace as Fields

import pytest

from icarus_ros.perception.pipeline import Perception
from icarus_ros.robot.config import load_robot
from support import ROOT
from support.messages import GRIPPER, NAMING, Listener, fingers, joints, place, showing
from support.serialising import HearingObjects

HERE = (0.5, 0, 0.02)
THERE = (0.5, 0.3, 0.02)
HANDS = {
    "by name": (
        "type: std_msgs/String, kind: hand, name: hand, attributes: {holds: data}",
        "A",
        "",
    ),
    "suction": ("type: std_msgs/Bool, grips: data", True, False),
    "pressure": ("type: std_msgs/Float64, grips: data, holding: [-90, -40]", -60.0, -2.0),
}


@pytest.mark.parametrize("silent", [False, True])
@pytest.mark.parametrize("hand", HANDS)
def test_any_source_can_say_what_a_hand_holds(tmp_path, hand, silent):
    keys, full, empty = HANDS[hand]
    listener = Listener(tmp_path, NAMING, f"{{topic: hand, silent: {silent}, {keys}}}")

    def feed(frames, value, **places):
        topic = {"hand": lambda _: Fields(data=value)}
        listener.feed(seen=showing(**places), **topic)
        return listener.feed(frames, seen=showing(**places), **({} if silent else topic))

    assert feed(10, empty, a=HERE)["hand"].attributes["holds"] == "nothing"
    listener.start("a", THERE)
    feed(5, full)
    listener.end()
    assert feed(400, full)["hand"].attributes["holds"].lower() == "a"
    assert listener.unseen == {"a": "hidden (held by hand)"}
    assert "x" not in feed(5, empty)["a"].attributes
    assert listener.unseen == {"a": "missing (not detected since it was let go)"}
    assert place(feed(3, empty, a=THERE)["a"]) == pytest.approx(THERE)
    assert not listener.unseen


@pytest.mark.parametrize("every", [1, 2, 20])
def test_a_second_publisher_of_zeros_makes_the_hand_missing_and_is_named(tmp_path, every):
    listener = Listener(tmp_path, GRIPPER)
    for frame in range(100):
        if frame % every == 0:
            listener.perception.hear("joint_states", fingers(0.0)(listener.time), listener.time)
        listener.feed(joint_states=fingers(0.04))
        assert frame < 2 * every + 5 or "two nodes" in listener.unseen["hand"]
    assert "joint_states keeps giving different positions for finger" in listener.snapshot.trouble
    listener.feed(70, joint_states=fingers(0.04))
    assert not listener.unseen


def test_brisk_picking_and_placing_is_no_dispute(tmp_path):
    listener = Listener(tmp_path, GRIPPER)
    for gap in [0.08, 0.04] * 10:
        listener.feed(4, joint_states=fingers(gap))
        assert not listener.unseen


def test_fingers_may_come_in_messages_of_their_own(tmp_path):
    listener = Listener(tmp_path, GRIPPER.replace("[finger]", "[left, right]"))
    listener.feed(joint_states=lambda t: joints(t, left=0.04))
    hand = listener.feed(joint_states=lambda t: joints(t, right=0.03))["hand"]
    assert hand.attributes["gap"] == pytest.approx(0.07)


@pytest.mark.parametrize(
    ("angle", "gap", "holds"),
    [(0, 0.085, "nothing"), (0.4, 0.042, "something"), (0.79, 0, "nothing")],
)
def test_the_robotiq_example_reads_radians_with_zero_open(tmp_path, angle, gap, holds):
    listener = Listener(tmp_path, GRIPPER)
    config = load_robot(ROOT / "examples" / "gripper.yaml")[0].perception
    listener.perception = HearingObjects(Perception(config), config)
    objects = listener.feed(
        5, joint_states=lambda t: joints(t, robotiq_85_left_knuckle_joint=angle)
    )
    assert objects["hand"].attributes == {"holds": holds, "gap": pytest.approx(gap, abs=0.001)}


@pytest.mark.parametrize(("seen_at", "holds"), [(0.08, "a"), (0.02, "something")])
def test_a_hand_does_not_hold_what_is_seen_to_have_stayed_on_the_table(tmp_path, seen_at, holds):
    listener = Listener(tmp_path, NAMING, GRIPPER)
    listener.feed(10, seen=showing(a=HERE), joint_states=fingers(0.08))
    listener.start("a", (0.5, 0, 0.08))
    listener.feed(10, seen=showing(a=HERE), joint_states=fingers(0.04))
    after = {"seen": showing(a=(0.5, 0, seen_at)), "joint_states": fingers(0.04)}
    assert listener.feed(5, **after)["hand"].attributes["holds"] == "a"
    listener.end()
    assert listener.feed(**after)["hand"].attributes["holds"] == holds


def test_fingers_that_drop_out_of_a_busy_topic_are_named(tmp_path):
    listener = Listener(tmp_path, GRIPPER)
    listener.feed(10, joint_states=fingers(0.08))
    listener.feed(30, joint_states=lambda t: joints(t, elbow=1.0))
    assert listener.snapshot.trouble.endswith("no longer have a usable value for finger")
