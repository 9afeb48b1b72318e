import math
from types import SimpleNamespace as Fields

import pytest

from icarus_ros.errors import InputError
from support.messages import NAMING, Listener, showing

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
