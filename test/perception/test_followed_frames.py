import math
from types import SimpleNamespace as Fields

import pytest

from icarus_ros.errors import InputError
from icarus_ros.perception.feed import Publishers
from support.messages import Listener, place, transforms

ROBOT = "{tf_frame: body, name: me%s}"
QUARTER_TURN = (0, 0, math.sqrt(0.5), math.sqrt(0.5))


def odometry(x):
    return lambda time: transforms(time, "odom", "wheels", (x, 0, 0))


def localised(x):
    """Odometry, with a localiser's transform. That is stamped ahead, as AMCL's is."""

    def both(time):
        correction = transforms(time + 1, "base", "odom", (0, 0, 0), QUARTER_TURN)
        return Fields(transforms=[*correction.transforms, *odometry(x)(time).transforms])

    return both


def listening(folder, more=""):
    listener = Listener(folder, ROBOT % more)
    listener.feed(tf_static=lambda time: transforms(time, "wheels", "body", (0, 0, 0)))
    return listener


def test_a_frame_is_placed_at_once_by_its_newest_transforms_even_at_the_origin(tmp_path):
    listener = listening(tmp_path)
    for x in (0, 0.005, 0.9):
        me = listener.feed(tf=localised(x))["me"]
        assert (me.kind, *place(me)) == pytest.approx(("robot", 0, x, 0))
        assert me.attributes["yaw"] == pytest.approx(math.pi / 2)
        assert (listener.snapshot.stamp, listener.unseen) == (listener.time, {})


def test_a_frame_takes_traits(tmp_path):
    listener = listening(tmp_path, ", kind: cart, offset: [0.1, 0, 0], set: {load: 2}")
    me = listener.feed(tf=localised(0.5))["me"]
    assert (me.kind, me.attributes["load"], *place(me)) == pytest.approx(("cart", 2, 0, 0.6, 0))


def test_nothing_starts_until_the_frame_is_localised(tmp_path):
    listener = listening(tmp_path)
    listener.feed(200, tf=odometry(0.5))
    assert listener.snapshot.stamp is None
    assert "no transform from 'body' to 'base'" in listener.snapshot.trouble
    listener.feed(tf=localised(0.5))
    assert (listener.snapshot.stamp, listener.snapshot.trouble) == (listener.time, "")


def test_odometry_alone_carries_a_frame_for_a_few_seconds(tmp_path):
    listener = listening(tmp_path)
    listener.feed(tf=localised(0.1))
    assert place(listener.feed(50, tf=odometry(0.5))["me"]) == pytest.approx((0, 0.5, 0))
    assert not listener.unseen
    for frames in (20, 1300):
        listener.feed(frames, tf=odometry(0.5))
        assert listener.unseen == {"me": "missing (a transform to 'body' has not come for 3 s)"}
    listener.feed(tf=localised(0.5))
    assert not listener.unseen


def test_a_frame_is_missing_once_nothing_publishes_transforms(tmp_path):
    listener = listening(tmp_path)
    listener.feed(tf=localised(0.1))
    listener.perception.connect("/tf", Publishers(0))
    listener.feed(2)
    assert listener.unseen == {"me": "missing (nothing publishes /tf)"}
    listener.perception.connect("/tf", Publishers(1))
    listener.feed(tf=localised(0.1))
    assert not listener.unseen


def test_a_frame_is_followed_after_the_clock_is_set_back(tmp_path):
    listener = listening(tmp_path)
    listener.feed(5, tf=localised(0.1))
    listener.time = 10.0
    assert place(listener.feed(2, tf=localised(0.7))["me"]) == pytest.approx((0, 0.7, 0))
    assert not listener.unseen


@pytest.mark.parametrize(
    ("source", "complaint"),
    [("{tf_frame: body}", "'name' is missing"), (ROBOT % ", topic: pose", "topic")],
)
def test_a_frame_needs_a_name_and_reads_no_topic(tmp_path, source, complaint):
    with pytest.raises(InputError, match=complaint):
        Listener(tmp_path, source)


@pytest.mark.parametrize("sound_frames", [0, 5])
@pytest.mark.parametrize(
    ("message", "cause"),
    [
        (localised(math.nan), "the transforms to 'wheels' have NaN"),
        (lambda time: localised(0.1)(time - 20), "come 20 s after their stamps"),
    ],
)
def test_useless_transforms_are_not_taken_for_silence(tmp_path, sound_frames, message, cause):
    listener = listening(tmp_path)
    listener.feed(sound_frames, tf=localised(0.1))
    for frames in (70, 160):
        listener.feed(frames, tf=message)
        assert cause in listener.snapshot.trouble
        assert "me" in listener.unseen
    listener.feed(tf=localised(0.1))
    assert (listener.unseen, listener.snapshot.trouble) == ({}, "")
