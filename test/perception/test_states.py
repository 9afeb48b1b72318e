from types import SimpleNamespace as Fields

import pytest

from icarus_ros.bags.types import make
from icarus_ros.messages.conversion import header_message
from icarus_ros.perception.feed import Publishers
from support.messages import NAMING, Listener, place, pose, showing, transforms

FLAG = "{topic: flag, type: std_msgs/Bool, kind: door, name: front, attributes: {open: data}%s}"
AMCL = "{preset: pose_stamped, topic: pose, kind: robot, name: me%s}"
CAMERA = showing(a=(0.5, 0, 0.02))


def flag(value):
    return lambda _: Fields(data=value)


def at(position, frame="base"):
    return lambda _: Fields(header=header_message(make, 3, frame), pose=pose(position))


def is_fresh(listener):
    return listener.snapshot.stamp == pytest.approx(listener.time)


@pytest.mark.parametrize(("declared", "latched"), [(", silent: true", False), ("", True)])
def test_a_state_holds_while_its_publisher_lives_and_is_then_missing_until_the_next_message(
    tmp_path, declared, latched
):
    listener = Listener(tmp_path, FLAG % declared)
    listener.perception.connect("flag", Publishers(1, latched))
    listener.feed(flag=flag(True))
    assert listener.feed(1000)["front"].attributes == {"open": 1}
    assert (is_fresh(listener), listener.unseen) == (True, {})
    for publishers in (Publishers(0), Publishers(1, latched)):
        listener.perception.connect("flag", publishers)
        listener.feed(1000)
        assert listener.unseen == {"front": "missing (nothing publishes flag)"}
    assert listener.feed(flag=flag(False))["front"].attributes == {"open": 0}
    assert not listener.unseen


def test_a_latched_topic_that_streams_goes_stale_when_it_stops(tmp_path):
    listener = Listener(tmp_path, FLAG % "")
    listener.perception.connect("flag", Publishers(1, latched=True))
    listener.feed(20, flag=flag(True))
    listener.feed(30)
    assert (is_fresh(listener), listener.snapshot.trouble) == (
        False,
        "flag: its messages have stopped",
    )


def test_a_state_that_has_said_nothing_is_waited_for_a_moment_and_then_named(tmp_path):
    listener = Listener(tmp_path, NAMING, FLAG % ", silent: true")
    listener.feed(30, seen=CAMERA)
    assert listener.snapshot.stamp is None
    listener.feed(15, seen=CAMERA)
    assert (is_fresh(listener), listener.snapshot.trouble) == (True, "flag: nothing has come")


def test_an_undeclared_state_is_named_with_the_key_to_add(tmp_path):
    listener = Listener(tmp_path, FLAG % "")
    listener.feed(flag=flag(True))
    listener.feed(30)
    assert "flag: its messages have stopped" in listener.snapshot.trouble
    assert "`on_change: true`" in listener.snapshot.trouble


def test_a_pose_published_on_change_is_believed_at_once_even_at_the_origin_and_holds(tmp_path):
    listener = Listener(tmp_path, AMCL % ", on_change: true")
    for position in [(0, 0, 0), (0.005, 0, 0), (0.9, 0.5, 0)]:
        listener.feed(pose=at(position))
        assert place(listener.feed(400)["me"]) == pytest.approx(position)
        assert (is_fresh(listener), listener.unseen) == (True, {})
    listener.feed(pose=at((float("nan"), 0, 0)))
    listener.feed(1000)
    assert listener.unseen == {"me": "missing (its pose is not usable, on pose)"}


def test_a_state_waits_for_its_transform_for_as_long_as_it_takes(tmp_path):
    listener = Listener(tmp_path, AMCL % ", on_change: true")
    listener.feed(pose=at((0.2, 0, 0), "map"))
    assert not listener.feed(100)
    assert "no transform from 'map' to 'base'" in listener.snapshot.trouble
    objects = listener.feed(tf=lambda t: transforms(t, "base", "map", (0.3, 0, 0)))
    assert (place(objects["me"]), listener.snapshot.trouble) == (pytest.approx((0.5, 0, 0)), "")


def test_a_state_outlasts_the_clock_being_set_back(tmp_path):
    listener = Listener(tmp_path, FLAG % ", silent: true")
    listener.feed(flag=flag(True))
    listener.time -= 50
    assert listener.feed(100)["front"].attributes == {"open": 1}
    assert (is_fresh(listener), listener.unseen) == (True, {})


def test_an_item_that_a_later_list_leaves_out_is_missing_and_then_gone(tmp_path):
    source = "{topic: jobs, type: sensor_msgs/JointState, each: name, id: '/name[#]', silent: true}"
    listener = Listener(tmp_path, source)
    listener.feed(jobs=lambda _: Fields(name=["one", "two"]))
    listener.feed(400)
    listener.feed(jobs=lambda _: Fields(name=["two"]))
    listener.feed(20)
    assert listener.unseen == {"one": "missing (not detected on jobs)"}
    assert list(listener.feed(400)) == ["two"]
