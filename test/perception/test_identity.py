import random

import pytest

from support.messages import GRIPPER, NAMING, Listener, detection, detections, fingers, place

CAMERA = "{preset: detection3d, topic: seen}"
LOW = (0.5, 0, 0.02)
HIGH = (0.5, 0, 0.06)
THERE = (0.5, 0.4, 0.02)


def camera(*items):
    return lambda time: detections(time, list(items))


def test_an_object_keeps_its_name_when_its_tracker_gives_it_new_ids(tmp_path):
    listener = Listener(tmp_path, CAMERA)
    listener.feed(10, seen=camera(detection(LOW, id="7")))
    for number in range(8, 12):
        listener.feed(4, seen=camera())
        for _ in range(20):
            assert list(listener.feed(seen=camera(detection(LOW, id=str(number))))) == ["7"]
        assert not listener.unseen


def test_an_id_that_comes_back_elsewhere_has_its_name_again(tmp_path):
    listener = Listener(tmp_path, CAMERA)
    listener.feed(10, seen=camera(detection(LOW, id="7")))
    listener.feed(10, seen=camera(detection(LOW, id="8")))
    objects = listener.feed(10, seen=camera(detection(LOW, id="8"), detection(THERE, id="7")))
    assert {name: place(percept) for name, percept in objects.items()} == {"7": THERE, "8": LOW}


def test_a_new_id_in_a_place_that_was_seen_empty_is_a_new_object(tmp_path):
    listener = Listener(tmp_path, CAMERA)
    listener.feed(10, seen=camera(detection(LOW, id="17")))
    listener.feed(40, seen=camera())
    assert list(listener.feed(5, seen=camera(detection(LOW, id="18")))) == ["18"]


def test_an_object_that_is_put_down_with_a_new_id_keeps_its_name(tmp_path):
    listener = Listener(tmp_path, CAMERA, GRIPPER)
    listener.feed(10, seen=camera(detection(LOW, id="7")), joint_states=fingers(0.08))
    listener.start("7", THERE)
    listener.feed(40, seen=camera(), joint_states=fingers(0.04))
    objects = listener.feed(10, seen=camera(detection(THERE, id="9")), joint_states=fingers(0.08))
    assert (sorted(objects), place(objects["7"])) == (["7", "hand"], THERE)


@pytest.mark.parametrize("source", [CAMERA, NAMING], ids=["lookalikes", "named"])
def test_a_class_that_flickers_makes_one_object_and_one_that_lasts_takes_over(tmp_path, source):
    listener = Listener(tmp_path, source)
    rng = random.Random(0)
    first = list(listener.feed(10, seen=camera(detection(LOW, "cup"))))
    for _ in range(200):
        label = "bowl" if rng.random() < 0.4 else "cup"
        assert list(listener.feed(seen=camera(detection(LOW, label)))) == first
    for _ in range(20):
        (only,) = listener.feed(seen=camera(detection(LOW, "bowl"))).values()
    assert only.attributes["class"] == "bowl"
    assert list(listener.feed(20, seen=camera(detection(LOW, "cup")))) == first


def test_two_objects_that_one_message_puts_in_one_place_are_two(tmp_path):
    listener = Listener(tmp_path, CAMERA)
    listener.feed(10, seen=camera(detection(LOW, "cup")))
    assert len(listener.feed(30, seen=camera(detection(LOW, "cup"), detection(LOW, "ball")))) == 2


def test_a_lookalike_put_on_another_does_not_take_its_name(tmp_path):
    listener = Listener(tmp_path, CAMERA)
    listener.feed(10, seen=camera(detection(LOW)))
    objects = listener.feed(30, seen=camera(detection(HIGH)))
    assert {name: place(p) for name, p in objects.items()} == {"cube-1": LOW, "cube-2": HIGH}
    assert listener.unseen == {"cube-1": "hidden (under cube-2)"}


def test_a_lookalike_that_lifting_uncovers_is_not_the_one_in_the_hand(tmp_path):
    listener = Listener(tmp_path, CAMERA, GRIPPER)
    listener.feed(10, seen=camera(detection(HIGH)), joint_states=fingers(0.08))
    listener.start("cube-1", THERE)
    listener.feed(10, seen=camera(), joint_states=fingers(0.04))
    listener.feed(10, seen=camera(detection(LOW)), joint_states=fingers(0.04))
    both = camera(detection(LOW), detection(THERE))
    objects = listener.feed(10, seen=both, joint_states=fingers(0.08))
    assert (place(objects["cube-1"]), place(objects["cube-2"])) == (THERE, LOW)


def test_a_lookalike_that_is_seen_being_carried_stays_one_object(tmp_path):
    listener = Listener(tmp_path, CAMERA, GRIPPER)
    listener.feed(10, seen=camera(detection(LOW)), joint_states=fingers(0.08))
    listener.start("cube-1", THERE)
    decomposition = [(0.5, 0, 0.02 + 0.01 * step) for step in range(10)]
    decomposition += [(0.5, 0.04 * step, 0.11) for step in range(11)]
    decomposition += [(0.5, 0.4, 0.11 - 0.01 * step) for step in range(10)]
    for position in [LOW] * 4 + decomposition:
        objects = listener.feed(seen=camera(detection(position)), joint_states=fingers(0.04))
        assert sorted(objects) == ["cube-1", "hand"]
