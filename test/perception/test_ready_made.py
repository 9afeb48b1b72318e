import math

import pytest

from icarus_ros.bags.types import make
from icarus_ros.language.percepts import Percept
from icarus_ros.messages.conversion import percepts_message
from support.messages import BOX, Listener, place

LOW = (0.5, 0, 0.02)
HIGH = (0.5, 0, 0.06)
APART = (0.3, 0.4, 0.02)


def block(name, position, unseen=False):
    return Percept("block", name, dict(zip("xyz", position, strict=True), height=0.04), unseen)


def scene(*percepts, offset=0):
    return lambda time: percepts_message(make, time + offset, "base", percepts)


@pytest.fixture
def stack(tmp_path):
    listener = Listener(tmp_path)
    listener.feed(5, percepts=scene(block("a", HIGH), block("b", LOW), block("c", APART)))
    return listener


@pytest.mark.parametrize("more", [BOX, "domain: d.icarus\n"], ids=["workspace", "none"])
@pytest.mark.parametrize("bad", [(math.nan, 0, 0.06), (0, 0, 0), (50, 0, 0.06)], ids=str)
def test_an_implausible_pose_leaves_an_object_missing_where_it_was_until_it_is_gone(
    tmp_path, more, bad
):
    (tmp_path / "d.icarus").write_text("(held (?b) :percepts ((hand ?h holds ?b)))")
    listener = Listener(tmp_path, more=more)
    listener.feed(5, percepts=scene(block("a", HIGH), block("b", LOW)))
    broken = scene(block("a", bad), block("b", LOW))
    for frames in (1, 190):
        assert place(listener.feed(frames, percepts=broken)["a"]) == HIGH
        assert listener.unseen["a"].startswith("missing (its pose")
    assert list(listener.feed(200, percepts=broken)) == ["b"]
    assert place(listener.feed(percepts=scene(block("a", APART)))["a"]) == APART


def test_what_has_always_stood_at_the_origin_or_outside_the_workspace_is_seen(tmp_path):
    listener = Listener(tmp_path)
    listener.feed(20, percepts=scene(block("table", (0, 0, 0)), block("shelf", (3, 0, 0))))
    assert not listener.unseen


def test_a_lone_object_that_is_left_out_is_gone_at_once(stack):
    assert sorted(stack.feed(percepts=scene(block("a", HIGH), block("b", LOW)))) == ["a", "b"]


@pytest.mark.parametrize("base", [[], [block("b", LOW, unseen=True)]], ids=["left out", "marked"])
def test_a_covered_object_is_hidden_for_as_long_as_it_is_covered(stack, base):
    stack.feed(600, percepts=scene(block("a", HIGH), *base))
    assert stack.unseen == {"b": "hidden (under a)"}


def test_the_top_of_a_stack_is_missing_before_it_is_gone(stack):
    stack.feed(190, percepts=scene(block("b", LOW)))
    assert stack.unseen == {"a": "missing (left out of percepts)"}
    assert list(stack.feed(20, percepts=scene(block("b", LOW)))) == ["b"]


def test_a_held_object_that_is_left_out_is_hidden(stack):
    stack.feed(600, percepts=scene(Percept("hand", "h", {"holds": "C"})))
    assert stack.unseen == {"c": "hidden (held by h)"}


def test_what_its_publisher_remembers_is_missing_but_never_gone(stack):
    stack.feed(600, percepts=scene(block("c", APART, unseen=True)))
    assert stack.unseen == {"c": "missing (marked unseen on percepts)"}


def test_two_publishers_with_a_part_of_the_scene_each_make_one_steady_scene(tmp_path):
    listener = Listener(tmp_path)
    for frame in range(100):
        objects = listener.feed(
            percepts=scene(block("c", APART) if frame % 20 == 0 else block("b", LOW))
        )
        assert frame < 22 or (sorted(objects), listener.unseen) == (["b", "c"], {})


def test_percepts_stamped_ahead_are_as_old_as_their_arrival(tmp_path):
    listener = Listener(tmp_path)
    listener.feed(5, percepts=scene(block("b", LOW), offset=30))
    last = listener.time
    listener.feed(30)
    assert listener.snapshot.stamp == pytest.approx(last)
    assert listener.snapshot.trouble == "percepts: its messages have stopped"


def test_one_long_dropout_does_not_become_an_objects_usual_period(stack):
    others = block("a", HIGH), block("b", LOW)
    stack.feed(24, percepts=scene(*others))
    stack.feed(20, percepts=scene(*others, block("c", APART)))
    assert "c" not in stack.feed(12, percepts=scene(*others))
