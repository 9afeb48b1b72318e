import pytest
from scipy.spatial.transform import Rotation

from support.messages import Listener, detection, detections, place, transforms

SOURCE = "{preset: detection3d, topic: seen}"


def test_a_moving_camera_is_taken_where_it_was_at_the_stamp(tmp_path):
    listener = Listener(tmp_path, SOURCE)

    def camera(time):
        return (0.3 * (time - 100), 0, 1), Rotation.from_euler("z", time - 100)

    def late_and_between_samples(time):
        origin, turn = camera(time - 0.13)
        position = turn.inv().apply([a - b for a, b in zip((0.5, 0.2, 0.1), origin, strict=True)])
        return detections(time - 0.13, [detection(position)], "camera")

    def mount(time):
        origin, turn = camera(time)
        return transforms(time, "base", "camera", origin, turn.as_quat())

    (cube,) = listener.feed(20, tf=mount, seen=late_and_between_samples).values()
    assert place(cube) == pytest.approx((0.5, 0.2, 0.1), abs=1e-6)


def test_a_detection_waits_for_its_transform_and_frames_may_share_an_ancestor(tmp_path):
    listener = Listener(tmp_path, SOURCE)
    listener.feed(tf_static=lambda t: transforms(0, "/map", "base", (5, 0, 0)))
    objects = listener.feed(
        20,
        seen=lambda t: detections(t, [detection((0, 0, -0.9))], "camera"),
        tf=lambda t: transforms(t - 0.2, "map", "camera", (5.5, 0, 1)),
    )
    assert place(objects["cube-1"]) == pytest.approx((0.5, 0, 0.1))


@pytest.mark.parametrize("link", [("mast", "camera"), ("camera", "camera")], ids=["apart", "loop"])
def test_without_a_transform_both_frames_are_named_and_nothing_is_seen(tmp_path, link):
    listener = Listener(tmp_path, SOURCE)
    objects = listener.feed(
        30,
        tf=lambda t: transforms(t, *link, (0, 0, 1)),
        seen=lambda t: detections(t, [detection((0.5, 0, 0.1))], "camera"),
    )
    assert (objects, listener.snapshot.stamp) == ({}, None)
    assert "no transform from 'camera' to 'base'" in listener.snapshot.trouble


def test_transforms_on_another_clock_than_ours_still_place_what_bears_their_stamps(tmp_path):
    listener = Listener(tmp_path, SOURCE)
    objects = listener.feed(
        20,
        tf=lambda t: transforms(t - 90, "base", "camera", (0, 0, 0)),
        seen=lambda t: detections(t - 90.12, [detection((0.5, 0, 0.1))], "camera"),
    )
    assert (list(objects), listener.snapshot.stamp) == (
        ["cube-1"],
        pytest.approx(listener.time - 90.12),
    )


def test_a_transform_that_has_stopped_coming_is_not_used(tmp_path):
    listener = Listener(tmp_path, SOURCE)
    listener.feed(tf=lambda t: transforms(t, "base", "camera", (0, 0, 0)))
    assert not listener.feed(30, seen=lambda t: detections(t, [detection((0.5, 0, 0.1))], "camera"))
    assert "not known that late" in listener.snapshot.trouble
