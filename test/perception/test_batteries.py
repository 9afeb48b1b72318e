import math
from types import SimpleNamespace as Fields

import pytest

from icarus_ros.bags.types import make
from icarus_ros.errors import InputError
from icarus_ros.messages.conversion import header_message
from support.messages import GRIPPER, NAMING, Listener, joints, showing

BATTERY = (
    "{topic: power, type: sensor_msgs/BatteryState, kind: battery, name: main, "
    "attributes: {level: %s}}"
)
GAUGE = (
    "{topic: power, type: std_msgs/Float32, kind: tank, name: main, attributes: {level: data}%s}"
)
CAMERA = showing(a=(0.5, 0, 0.02))


def reading(value):
    return lambda _: Fields(percentage=value, data=value)


@pytest.mark.parametrize("source", [BATTERY % "percentage", GAUGE % ", holds_for: 30"])
def test_a_slow_reading_is_waited_for_and_holds_until_it_is_overdue(tmp_path, source):
    listener = Listener(tmp_path, NAMING, source)
    listener.feed(100, seen=CAMERA)
    assert (listener.snapshot.stamp, listener.snapshot.trouble) == (None, "power: nothing has come")
    for level in (0.5, 0.25):
        listener.feed(seen=CAMERA, power=reading(level))
        assert listener.feed(100, seen=CAMERA)["main"].attributes == {"level": level}
        assert listener.snapshot.stamp == pytest.approx(listener.time)
        assert (listener.unseen, listener.snapshot.trouble) == ({}, "")
    listener.feed(510, seen=CAMERA)
    assert listener.unseen == {"main": "missing (nothing usable has come on power for 30 s)"}
    assert "for 30 s" in listener.snapshot.trouble
    listener.feed(seen=CAMERA, power=reading(0.2))
    assert not listener.unseen


def test_a_battery_that_is_published_on_change_holds_without_limit(tmp_path):
    listener = Listener(tmp_path, BATTERY.replace("}}", "}, on_change: true}") % "percentage")
    listener.feed(power=reading(0.5))
    assert listener.feed(1000)["main"].attributes == {"level": 0.5}
    assert not listener.unseen


def test_another_slow_topic_is_stale_and_is_named_with_the_key_to_add(tmp_path):
    listener = Listener(tmp_path, GAUGE % "")
    for _ in range(2):
        listener.feed(power=reading(0.5))
        listener.feed(99)
    assert listener.time - listener.snapshot.stamp > 4
    assert "`holds_for`" in listener.snapshot.trouble


def test_a_battery_that_counts_to_100_holds_the_agent_up_and_says_how_to_mend_that(tmp_path):
    listener = Listener(tmp_path, NAMING, BATTERY % "percentage")
    assert "main" in listener.feed(700, seen=CAMERA, power=reading(15.0))
    assert listener.snapshot.stamp is None
    assert "missing" in listener.unseen["main"]
    assert "{field: percentage, full: 100}" in listener.snapshot.trouble


@pytest.mark.parametrize(
    ("attribute", "value", "level"),
    [
        ("{field: percentage, full: 100}", 15.0, 0.15),
        ("{field: percentage, full: 100}", 0.5, 0.005),
        ("percentage", 1.1, 1.1),
        ("percentage", math.nan, math.nan),
    ],
)
def test_a_level_is_a_share_of_full(tmp_path, attribute, value, level):
    objects = Listener(tmp_path, BATTERY % attribute).feed(power=reading(value))
    assert objects["main"].attributes["level"] == pytest.approx(level, nan_ok=True)


@pytest.mark.parametrize(
    ("attribute", "complaint"),
    [
        ("{field: location, full: 100}", "expected a number, but this is string"),
        ("{field: percentage, full: 0}", "level.full"),
        ("{field: percentage}", "'full' is missing"),
    ],
)
def test_a_scale_needs_a_number_and_a_full_above_zero(tmp_path, attribute, complaint):
    with pytest.raises(InputError, match=complaint):
        Listener(tmp_path, BATTERY % attribute)


def stamped(stamp):
    return lambda _: Fields(percentage=0.9, header=header_message(make, stamp))


@pytest.mark.parametrize(
    ("stamp", "keys", "seconds"),
    [
        (96, "", 6),
        (96, ", stamp: header.stamp", 6),
        (0, "", 10),
        (5000, "", 10),
        (1, ", stamp: ", 10),
    ],
)
def test_a_reading_is_as_old_as_its_stamp_or_its_arrival(tmp_path, stamp, keys, seconds):
    source = BATTERY.replace("}}", "}, holds_for: 10%s}") % ("percentage", keys)
    listener = Listener(tmp_path, source)
    listener.feed(power=stamped(stamp))
    listener.feed(20 * seconds - 5)
    assert not listener.unseen
    listener.feed(10)
    assert "main" in listener.unseen


def test_a_reading_that_is_too_old_when_it_comes_is_never_relied_on(tmp_path):
    listener = Listener(tmp_path, BATTERY % "percentage")
    listener.feed(power=stamped(40))
    assert "on power come 60 s after their stamps" in listener.unseen["main"]
    listener.feed(power=stamped(listener.time))
    assert not listener.unseen


@pytest.mark.parametrize(("keys", "missing"), [("", True), (", stamp: ", False)])
def test_a_slow_hand_ages_by_its_stamp_too(tmp_path, keys, missing):
    listener = Listener(tmp_path, GRIPPER.replace("}", f", holds_for: 10{keys}}}"))
    listener.feed(20, joint_states=lambda time: joints(time - 60, finger=0.08))
    assert ("60 s after their stamps" in listener.unseen.get("hand", "")) == missing


def test_a_field_that_is_nan_is_named_with_its_topic(tmp_path):
    listener = Listener(tmp_path, BATTERY % "percentage")
    listener.feed(power=reading(math.nan))
    assert listener.snapshot.trouble == "power: its percentage is NaN"
    listener.feed(power=reading(0.5))
    assert not listener.snapshot.trouble


def test_a_reading_far_above_a_given_scale_is_not_told_to_give_one(tmp_path):
    listener = Listener(tmp_path, BATTERY % "{field: percentage, full: 100}")
    listener.feed(power=reading(500.0))
    assert listener.snapshot.trouble.endswith("check the sensor, or raise the attribute's `full`")


def test_a_scale_on_the_source_is_shown_where_it_belongs(tmp_path):
    with pytest.raises(InputError, match=r"full: this belongs to one attribute, .*\{field: "):
        Listener(tmp_path, GAUGE % ", full: 100")
