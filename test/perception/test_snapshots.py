"""What a snapshot costs and keeps, however often one is taken and whatever the order of a message."""

import random

import pytest

from icarus_ros.language.percepts import Percept
from icarus_ros.messages.move import Workspace
from icarus_ros.perception import hiding, reported_objects, undetected_tracks
from icarus_ros.perception.config import PerceptionConfig
from icarus_ros.perception.ready_made import ReadyMade
from support.messages import NAMING, Listener, detection, detections, showing, transforms
from support.plain_perception.perceivers import PlainReadyMade

LOW = (0.5, 0, 0.02)
HIGH = (0.5, 0, 0.06)
APART = (0.3, 0.6, 0.02)
PLACES = [(0.1 * (number % 8 + 1), 0.1 * (number // 8), 0.02) for number in range(64)]


def spy(monkeypatch, owner, name):
    """The list to which the arguments and the result of each call will be added."""
    calls = []
    function = getattr(owner, name)

    def spying(*arguments):
        result = function(*arguments)
        calls.append((arguments, result))
        return result

    monkeypatch.setattr(owner, name, spying)
    return calls


def block(name, position, unseen=False):
    return Percept("block", name, dict(zip("xyz", position, strict=True), height=0.04), unseen)


def test_a_detectors_order_and_dropouts_change_no_table(tmp_path):
    listener = Listener(tmp_path, "{preset: detection3d, topic: seen}")
    rng = random.Random(0)
    items = [detection(place) for place in PLACES]
    listener.feed(4, seen=lambda time: detections(time, rng.sample(items, 64)))
    scene = listener.snapshot.scene
    listener.feed(6, seen=lambda time: detections(time, rng.sample(items, 60)))
    assert len(scene.present) == 64
    assert listener.snapshot.scene is scene


def test_of_shuffled_percepts_only_what_has_moved_is_matched_again():
    perceiver = ReadyMade(PerceptionConfig("world"))
    percepts = [block(f"b{number}", place) for number, place in enumerate(PLACES)]
    perceiver.take(percepts, None, 1.0)
    before = perceiver.snapshot(1.0).scene
    percepts[7] = block("b7", APART)
    perceiver.take(reversed(percepts), None, 1.1)
    assert perceiver.snapshot(1.1).scene.succeed(before) == {"block": {"b7"}}


def test_a_symbol_that_changes_is_shown_without_checking_the_whole_message(monkeypatch):
    checks = spy(monkeypatch, reported_objects, "find_implausible")
    perceiver = ReadyMade(PerceptionConfig("world"))
    for frame, holds in enumerate(["nothing", "a", "b", "a", "nothing", "b"]):
        hand = Percept("hand", "hand", {"holds": holds})
        perceiver.take([block("a", LOW), block("b", APART), hand], None, frame / 10)
        assert perceiver.snapshot(frame / 10).scene.percept("hand") == hand
    assert len(checks) == 2

    perceiver.take([block("a", LOW), block("b", APART, unseen=True), hand], None, 0.6)
    assert str(perceiver.snapshot(0.6).scene.unseen["b"]).startswith("hidden")


def test_a_snapshot_with_no_news_judges_nothing_and_has_the_same_scene(tmp_path, monkeypatch):
    listener = Listener(tmp_path, NAMING)
    listener.feed(10, seen=showing(a=HIGH, b=LOW))
    listener.feed(20, seen=showing(a=HIGH))
    scene = listener.snapshot.scene
    judged = spy(monkeypatch, undetected_tracks, "judge")
    listener.feed(5)
    assert listener.unseen == {"b": "hidden (under a)"}
    assert (listener.snapshot.scene, judged) == (scene, [])


def test_snapshots_after_each_message_change_nothing_at_the_ticks(tmp_path):
    stages = [
        (10, {"a": HIGH, "b": LOW, "c": APART}),
        (30, {"a": HIGH}),
        (30, {"a": APART}),
        (10, {"a": APART, "b": LOW}),
    ]

    def states_at_ticks(eager):
        listener = Listener(tmp_path, NAMING)
        perception = listener.perception
        states = []
        for frames, places in stages:
            for frame in range(frames):
                listener.time += 1 / 16
                for name, place in places.items():
                    perception.hear("seen", showing(**{name: place})(listener.time), listener.time)
                    if eager:
                        perception.peek(listener.time)
                if frame % 2:
                    scene = perception.snapshot(listener.time).scene
                    states.append([scene.state(name) for name in "abc"])
        return states

    states = states_at_ticks(eager=True)
    assert states == states_at_ticks(eager=False)
    assert {b.split()[2] for _, b, _ in states[2:]} == {"seen", "hidden", "missing"}


def test_stacks_that_are_left_behind_are_not_judged_until_something_comes_near(
    tmp_path, monkeypatch
):
    view = "view: {frame: lens, range: 1.6, angles: [3, 3]}"
    more = "workspace: {x: [-1, 99], y: [-1, 1], z: [0, 1]}\n"
    source = f"{{preset: detection3d, topic: seen, name: '{{class}}', {view}}}"
    listener = Listener(tmp_path, source, more=more)
    surveys = spy(monkeypatch, hiding, "neighbours")

    def stand(x, frames, **places):
        listener.feed(
            frames,
            tf=lambda time: transforms(time, "base", "lens", (x, 0, 0.5)),
            seen=showing(**places),
        )

    for x in range(12):
        stand(x, 6, **{f"top{x}": (x + 0.9, 0, 0.06), f"base{x}": (x + 0.9, 0, 0.02)})
    assert len(listener.unseen) >= 18
    assert max(len(boxes.kinds) for (boxes, _), _ in surveys) <= 4
    assert listener.unseen["base0"] == "hidden (under top0)"

    stand(20, 4, newcomer=(0.9, 0, 0.06))
    assert "top0" not in listener.snapshot.scene
    assert listener.unseen["base1"] == "hidden (under top1)"


@pytest.mark.parametrize("workspace", [None, Workspace(((0, 1), (0, 1), (0, 1)))])
@pytest.mark.parametrize(
    "odd", [(0.0, 0.0, 0.0), (float("nan"), 0.0, 0.0), (11.0, 0.0, 0.02), (1.5, 0.0, 0.02), LOW]
)
def test_a_steady_run_of_percepts_is_not_checked_but_misses_nothing(monkeypatch, workspace, odd):
    config = PerceptionConfig("world", workspace=workspace)
    quick = ReadyMade(config)
    plain = PlainReadyMade(config)
    taken = spy(monkeypatch, reported_objects.ReportedObjects, "take_quickly")
    tray = Percept("tray", "t", {"x": 0.3, "y": 0.6, "z": 0.02, "height": 0.05})
    scenes = [[block("a", (0.8 - 0.01 * step, 0.6, 0.02)), tray] for step in range(51)]
    scenes += [scenes[-1]] * 20
    scenes += [[block("a", odd), tray], scenes[-1], [block("a", APART, unseen=True), tray]]
    for step, percepts in enumerate(scenes):
        now = step / 16
        quick.take(percepts, None, now)
        expected = plain.take(percepts, None, now)
        found = quick.snapshot(now).scene
        assert (found.percepts(), found.unseen) == (expected.percepts(), expected.unseen)
    assert sum(result for _, result in taken) > 60


@pytest.mark.parametrize(("pause", "stays"), [(2, False), (30, True)])
def test_after_a_steady_run_only_a_recent_newcomer_takes_an_objects_place(pause, stays):
    def tray(x):
        return Percept("tray", "t", {"x": x, "y": 0.0, "z": 0.02, "height": 0.05})

    perceiver = ReadyMade(PerceptionConfig("world"))
    stack = [block("a", LOW), block("top", HIGH)]
    scenes = [[*stack, tray(0.9)]] * 20 + [[*stack, tray(0.5)]] * pause + [[tray(0.5)]]
    for step, percepts in enumerate(scenes):
        perceiver.take(percepts, None, step / 16)
    assert ("a" in perceiver.snapshot(step / 16).scene) == stays


@pytest.mark.parametrize("percepts", [[], [Percept("hand", "h", {"holds": "nothing"})]], ids=len)
def test_a_steady_run_needs_no_numbers(percepts):
    perceiver = ReadyMade(PerceptionConfig("world"))
    for step in range(5):
        perceiver.take(percepts, None, step)
        assert perceiver.snapshot(step).scene.percepts() == percepts
    perceiver.take([block("a", LOW)], None, 5)
    assert perceiver.snapshot(5).scene.present == ["a"]
