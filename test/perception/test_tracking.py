import gc
import math
import sys
from functools import lru_cache
from types import SimpleNamespace

import numpy as np
import pytest

from icarus_ros.cognition.agent import Agent
from icarus_ros.cognition.attempts import Start, Status
from icarus_ros.cognition.cycle import Assign
from icarus_ros.cognition.settings import Settings
from icarus_ros.cognition.value.compiled_domain import CompiledDomain
from icarus_ros.language.domain import load_domain
from icarus_ros.language.task import make_task
from icarus_ros.learning.estimates import Estimates
from icarus_ros.shipped import find_domain
from support.messages import GRIPPER, Listener, detection, detections, fingers, place, transforms
from support.rig import ScriptedActuator

CAMERA = "{preset: detection3d, topic: seen}"
STACK = [(0.5, 0, 0.02), (0.5, 0, 0.06), (0.5, 0, 0.10), (0.6, 0.2, 0.02)]


def camera(positions, rng=None, dropouts=0.0, outliers=0.0):
    def frame(time):
        if rng is None:
            return detections(time, [detection(position) for position in positions])
        kept = [p for p in rng.permutation(positions) if rng.random() >= dropouts]
        errors = [rng.normal(0, 0.1 if rng.random() < outliers else 0.003, 3) for _ in kept]
        return detections(
            time, [detection(p + error) for p, error in zip(kept, errors, strict=True)]
        )

    return frame


def name_at(objects, position):
    (name,) = [
        n
        for n, p in objects.items()
        if "x" in p.attributes and math.dist(place(p), position) < 0.012
    ]
    return name


@pytest.mark.parametrize("seed", range(3))
def test_lookalikes_keep_their_names_and_steady_places_through_dropouts_and_outliers(
    tmp_path, seed
):
    listener = Listener(tmp_path, CAMERA)
    seen = camera(STACK, np.random.default_rng(seed), 0.1, 0.03)
    first = listener.feed(20, seen=seen)
    names = [name_at(first, position) for position in STACK]
    errors = []
    for _ in range(400):
        objects = listener.feed(seen=seen)
        assert sorted(objects) == sorted(names)
        errors += [math.dist(place(objects[n]), p) for n, p in zip(names, STACK, strict=True)]
    assert np.mean(errors) < 0.0015
    assert max(errors) < 0.012


def test_smoothing_keeps_up_with_a_jump_a_nudge_and_a_steady_motion(tmp_path):
    listener = Listener(tmp_path, CAMERA)
    listener.feed(40, seen=camera([(0.2, 0, 0)]))
    assert place(listener.feed(3, seen=camera([(0.5, 0, 0)]))["cube-1"]) == pytest.approx(
        (0.5, 0, 0)
    )
    listener.feed(40, seen=camera([(0.5, 0, 0)]))
    assert place(listener.feed(6, seen=camera([(0.515, 0, 0)]))["cube-1"])[0] == pytest.approx(
        0.515, abs=0.003
    )
    for step in range(1, 15):
        objects = listener.feed(seen=camera([(0.515, 0.03 * step, 0)]))
        assert step < 3 or place(objects["cube-1"])[1] == pytest.approx(0.03 * step)
    assert list(objects) == ["cube-1"]


def test_a_turn_is_followed_at_once_but_one_wild_orientation_is_not(tmp_path):
    listener = Listener(tmp_path, CAMERA)

    def yaw_after(frames, yaw):
        turned = detection(STACK[0], orientation=(0, 0, math.sin(yaw / 2), math.cos(yaw / 2)))
        return listener.feed(frames, seen=lambda t: detections(t, [turned]))["cube-1"].attributes[
            "yaw"
        ]

    assert yaw_after(20, 0.1) == pytest.approx(yaw_after(5, 0.1 + math.pi / 2))
    assert yaw_after(1, -0.6) == pytest.approx(0.1, abs=0.02)
    assert yaw_after(2, 0.6) == pytest.approx(0.6)


def test_a_slow_detector_can_follow_a_fast_object(tmp_path):
    listener = Listener(tmp_path, CAMERA)
    for step in range(8):
        listener.time += 0.5
        objects = listener.feed(seen=camera([(0.5, 0.25 * step - 1, 0)]))
    assert {name: place(percept) for name, percept in objects.items()} == {"cube-1": (0.5, 0.75, 0)}


def test_an_object_that_vanishes_is_missing_and_only_later_gone(tmp_path):
    listener = Listener(tmp_path, CAMERA)
    listener.feed(10, seen=camera(STACK[:1]))
    assert not listener.feed(5, seen=camera([]))["cube-1"].unseen
    assert listener.feed(185, seen=camera([]))["cube-1"].unseen
    assert not listener.feed(20, seen=camera([]))


def test_a_silent_detector_makes_the_scene_stale_and_nothing_gone(tmp_path):
    listener = Listener(tmp_path, CAMERA, GRIPPER)
    listener.feed(10, seen=camera(STACK), joint_states=fingers(0.08))
    last = listener.time
    assert len(listener.feed(2000, joint_states=fingers(0.08))) == len(STACK) + 1
    assert listener.snapshot.stamp == pytest.approx(last)
    assert listener.snapshot.trouble == "seen: its messages have stopped"


@pytest.mark.parametrize(
    "bad",
    [
        detection((320, 240, 0)),
        detection((0, 0, 0)),
        detection((math.nan, 0, 0)),
        detection((0.5, 7, 0.02)),
        detection((0.5, 0, 0.02), orientation=(0, 0, 0, 0)),
    ],
    ids=["pixels", "origin", "nan", "metres off", "no quaternion"],
)
def test_an_unusable_pose_leaves_its_object_unseen_where_it_was(tmp_path, bad):
    listener = Listener(tmp_path, CAMERA)
    listener.feed(10, seen=camera(STACK[3:]))
    (cube,) = listener.feed(20, seen=lambda t: detections(t, [bad])).values()
    assert (cube.unseen, place(cube)) == (True, pytest.approx(STACK[3]))
    assert "unusable" in listener.snapshot.trouble


@pytest.mark.parametrize("clue", ["attempt", "hand frame", "none"])
def test_a_hidden_block_stays_held_and_keeps_its_name_across_the_carry(tmp_path, clue):
    listener = Listener(
        tmp_path,
        CAMERA,
        GRIPPER.replace("}", ", hand_frame: tcp}") if clue == "hand frame" else GRIPPER,
    )
    hand = {"tf": lambda t: transforms(t, "base", "tcp", STACK[2])}
    objects = listener.feed(10, seen=camera(STACK), joint_states=fingers(0.08), **hand)
    top = name_at(objects, STACK[2])
    other = name_at(objects, STACK[3])
    if clue == "attempt":
        start = Start("1", "(lift)", "*move", (), (objects[top],))
        listener.perception.notice(
            SimpleNamespace(step=start.step, commands=[start], activities=())
        )
    rest = [*STACK[:2], STACK[3]]
    objects = listener.feed(400, seen=camera(rest), joint_states=fingers(0.04), **hand)
    assert (objects["hand"].attributes["holds"], objects[top].unseen) == (top, False)

    objects = listener.feed(4, seen=camera(STACK[:2]), joint_states=fingers(0.08))
    assert objects["hand"].attributes["holds"] == "nothing"
    assert objects[top].unseen
    assert "x" not in objects[top].attributes
    # It turns up right beside a lookalike that is itself hidden just then.
    objects = listener.feed(
        3, seen=camera([*STACK[:2], (0.6, 0.2, 0.06)]), joint_states=fingers(0.08)
    )
    assert (name_at(objects, (0.6, 0.2, 0.06)), name_at(objects, STACK[3])) == (top, other)


def test_fingers_that_close_on_nothing_never_hold_and_an_unknown_load_is_named_as_trouble(tmp_path):
    listener = Listener(tmp_path, CAMERA, GRIPPER)
    for gap in [0.08] * 10 + [0.07, 0.06, 0.05, 0.04, 0.03, 0.02, 0.01] + [0] * 5:
        assert (
            listener.feed(seen=camera(STACK), joint_states=fingers(gap))["hand"].attributes["holds"]
            == "nothing"
        )
    assert (
        listener.feed(5, seen=camera(STACK), joint_states=fingers(0.04))["hand"].attributes["holds"]
        == "something"
    )
    assert "the gripper holds something" in listener.snapshot.trouble


def test_after_the_clock_jumps_back_perception_starts_afresh_under_the_same_names(tmp_path):
    listener = Listener(tmp_path, CAMERA)
    before = listener.feed(10, seen=camera(STACK))
    listener.time -= 50
    listener.feed()
    assert listener.snapshot.stamp is None
    assert listener.feed(10, seen=camera(STACK)) == before
    assert listener.snapshot.stamp == pytest.approx(listener.time)


def allocated_blocks():
    """Without the caches that have a size limit, since they take longer than a test to fill."""
    kind = type(lru_cache(len))
    for cache in [each for each in gc.get_objects() if type(each) is kind]:
        if cache.cache_info().maxsize:
            cache.cache_clear()
    gc.collect()
    return sys.getallocatedblocks()


def test_memory_stays_flat_while_objects_and_frames_come_and_go(tmp_path, pytestconfig):
    listener = Listener(tmp_path, CAMERA, GRIPPER)
    domain = load_domain(find_domain("blocks"))
    settings = Settings(rate=20, retry_after=5, patience=0)
    agent = Agent(CompiledDomain(domain), Estimates(settings), settings, "run", "real")
    actuator = ScriptedActuator(lambda _: Status.ABORTED)
    requests = [Assign("task", make_task(domain, rewards={"on": 10}, maintain=True))]
    total = pytestconfig.getoption("--cycles")
    blocks = []
    attempts = 0
    for number in range(total):
        ids = range(number // 150, number // 150 + 2)
        items = [detection((0.1 + i % 8 / 10, 0, 0.02), id=f"thing{i}") for i in ids]
        listener.feed(
            seen=lambda t, items=items: detections(t, items),
            joint_states=fingers(0.08),
            tf=lambda t, child=f"frame{number // 10}": transforms(t, "base", child, (1, 0, 0)),
        )
        cycle = agent.step(listener.snapshot, actuator.drain(), requests)
        for command in cycle.commands:
            actuator.submit(command)
        requests = []
        actuator.started = []
        attempts += len(cycle.attempts)
        if number in (total // 3, total - 1):
            blocks.append(allocated_blocks())
    assert attempts > total / 200
    print(f"allocated blocks after a third of {total} cycles, and at their end: {blocks}")
    assert blocks[1] - blocks[0] < 1000


def test_a_lookalike_that_stays_is_not_taken_for_the_start_of_anothers_course(tmp_path):
    listener = Listener(tmp_path, CAMERA)
    for time, x in [(100.05, 0.3), (100.1, 0.35), (100.1, 0.3), (100.15, 0.4)]:
        listener.perception.hear("seen", detections(time, [detection((x, 0, 0.02))]), time)
    assert not listener.perception.snapshot(100.15).scene.objects


def names_by_lane(tmp_path, speed, rate, lanes=1):
    """The names that cubes get in 120 frames, as they move side by side, 6 cm apart, with 5% dropouts."""
    listener = Listener(tmp_path, CAMERA, more="workspace: {x: [0, 30], y: [-1, 1], z: [0, 1]}\n")
    rng = np.random.default_rng([round(100 * speed), rate])
    names = [set() for _ in range(lanes)]
    for frame in range(120):
        time = 100 + frame / rate
        places = [(0.2 + speed * frame / rate, 0.06 * lane, 0.02) for lane in range(lanes)]
        dropouts = 0.05 if lanes == 1 or frame > 15 else 0.0
        found = [detection(rng.normal(each, 0.002)) for each in places if rng.random() >= dropouts]
        listener.perception.hear("seen", detections(time, found), time)
        if frame % 4 == 0:
            for percept in listener.perception.snapshot(time).scene.percepts():
                names[round(place(percept)[1] / 0.06)].add(percept.name)
    return [len(each) for each in names]


@pytest.mark.parametrize("rate", [10, 30, 60])
def test_an_object_that_moves_steadily_keeps_one_name_at_any_speed(tmp_path, rate):
    speeds = [step * rate for step in (0.005, 0.01, 0.015, 0.02, 0.025)] + [1.9]
    assert [names_by_lane(tmp_path, speed, rate) for speed in speeds] == [[1]] * len(speeds)


@pytest.mark.parametrize("speed", [0.15, 0.2, 0.5])
def test_lookalikes_that_move_side_by_side_keep_their_own_names(tmp_path, speed):
    assert names_by_lane(tmp_path, speed, 10, lanes=4) == [1] * 4


def test_an_object_that_has_stopped_is_averaged_again_and_no_outlier_moves_it(tmp_path):
    listener = Listener(tmp_path, CAMERA)
    for step in range(11):
        listener.feed(seen=camera([(0.3 + 0.018 * step, 0, 0.02)]))
    listener.feed(20, seen=camera([(0.48, 0, 0.02)]))
    for x in (0.51, 0.492):
        (cube,) = listener.feed(seen=camera([(x, 0, 0.02)])).values()
        assert place(cube)[0] == pytest.approx(0.48, abs=0.001)


def two_things(first, second, apart=0.4):
    """A camera's messages with two objects, each given by its class and its id."""
    items = [
        detection((0.2, y, 0.02), label, id=item_id)
        for y, (label, item_id) in zip((0, apart), (first, second), strict=True)
    ]
    return lambda time: detections(time, items)


@pytest.mark.parametrize(
    ("first", "second", "name"),
    [(("cup", "1"), ("box", "1"), "1"), (("cup", "a b"), ("cup", "a-b"), "a-b")],
)
def test_a_name_that_objects_far_apart_keep_sharing_is_trouble_while_that_lasts(
    tmp_path, first, second, name
):
    listener = Listener(tmp_path, CAMERA)
    listener.feed(20, seen=two_things(first, second, apart=0.03))
    listener.feed(2, seen=two_things(first, second))
    assert not listener.snapshot.trouble
    listener.feed(5, seen=two_things(first, second))
    assert f"seen: objects far apart share a name ('{name}')" in listener.snapshot.trouble
    assert "missing (objects far apart share its name)" in listener.snapshot.scene.state(name)
    listener.feed(25, seen=two_things(first, ("cup", "2")))
    assert not listener.snapshot.trouble
    assert not listener.snapshot.scene.unseen


def test_a_false_detection_now_and_then_does_not_make_its_namesake_missing(tmp_path):
    listener = Listener(tmp_path, CAMERA)
    for _ in range(20):
        listener.feed(3, seen=two_things(("cup", "1"), ("cup", "1"), apart=0))
        listener.feed(1, seen=two_things(("cup", "1"), ("cup", "1")))
        assert not listener.snapshot.scene.unseen


@pytest.mark.parametrize("cure", ['name: "{class}-{id}"', "id: "])
def test_each_cure_for_a_shared_name_works(tmp_path, cure):
    listener = Listener(tmp_path, f"{{preset: detection3d, topic: seen, {cure}}}")
    assert list(listener.feed(20, seen=two_things(("cup", "1"), ("box", "1")))) == [
        "cup-1",
        "box-1",
    ]
    assert not listener.snapshot.trouble
