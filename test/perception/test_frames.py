import pytest
from scipy.spatial.transform import Rotation

from icarus_ros.perception.frames import Frames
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


def x_of(frames, frame, time):
    return frames.transform(frame, "base", time)[0, 3]


@pytest.mark.parametrize("parent", ["camera", ""], ids=["itself", "none"])
def test_a_transform_with_no_proper_parent_leaves_the_good_one_alone(parent):
    frames = Frames()
    frames.hear(transforms(0, "base", "camera", (1, 0, 0)), True, 0)
    frames.hear(transforms(5, parent, "camera", (9, 0, 0)), False, 5)
    assert x_of(frames, "camera", 5) == 1


def test_a_frame_that_changes_its_parent_keeps_its_past():
    frames = Frames()
    frames.hear(transforms(0, "base", "hand", (10, 0, 0)), True, 0)
    for time, parent in enumerate(["base", "base", "hand", "hand"], 1):
        frames.hear(transforms(time, parent, "cup", (time, 0, 0)), False, time)
    assert [x_of(frames, "cup", time) for time in (1.5, 2.5, 3.5, None)] == [1.5, 2, 13.5, 14]


def test_frames_on_another_clock_delete_none_however_many_they_are():
    frames = Frames()
    for time in range(100, 130):
        frames.hear(transforms(time, "base", "camera", (time, 0, 0)), False, time)
        for other in "abc":
            frames.hear(transforms(time + 5000, "base", other, (time, 0, 0)), False, time)
        frames.forget(time)
    assert (x_of(frames, "camera", 125.5), x_of(frames, "a", 5125.5)) == (125.5, 125.5)


def test_one_stamp_from_the_future_is_forgotten_like_any_other():
    frames = Frames()
    for time in range(100, 130):
        frames.hear(
            transforms(9000 if time == 105 else time, "base", "a", (time, 0, 0)), False, time
        )
        frames.forget(time)
    assert x_of(frames, "a", None) == 129
