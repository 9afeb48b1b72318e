import math
from types import SimpleNamespace as Fields

import pytest

from icarus_ros.bags.types import make
from icarus_ros.messages.conversion import header_message
from icarus_ros.perception.source_reader import presets
from support.messages import Listener, detection, detections, place, pose, transforms, vector

# The camera is a metre up and turned a quarter, so its (0.2, -0.5, -0.9) is our (0.5, 0.2, 0.1).
SEEN = (0.2, -0.5, -0.9)
TRUE = (0.5, 0.2, 0.1)
Y_UP = (0.2, 0.5, -0.9)  # The same, as depthai puts it.
VIEW_AXES = (0.5, -0.9, -0.2)  # And as Gazebo does.
PIXELS = (320, 240, 0)
QUARTER = (0, 0, math.sqrt(0.5), math.sqrt(0.5))


def header(time, frame="camera"):
    return header_message(make, time, frame)


def marker(time, action=0, shape=1):
    return Fields(
        header=header(time),
        ns="cube",
        id=0,
        action=action,
        type=shape,
        pose=pose(SEEN),
        scale=vector([0.04] * 3),
    )


def yolo(time):
    box = Fields(center=pose(SEEN), size=vector([0.04, 0.04, 0.0001]), frame_id="camera")
    return Fields(
        header=header(time, "elsewhere"),
        detections=[Fields(class_name="toy cube", score=0.9, bbox3d=box)],
    )


PRODUCERS = {
    "detection3d": ("7", lambda t: detections(t, [detection(SEEN, id="7")], "camera")),
    "isaac_dope": ("cube-1", lambda t: detections(t, [detection(SEEN, result=SEEN)], "camera")),
    "isaac_foundationpose": ("block-1", lambda t: detections(t, [detection(SEEN, None)], "camera")),
    "depthai": (
        "41-1",
        lambda t: detections(t, [detection(PIXELS, "41", size=(60, 60, 0), result=Y_UP)], "camera"),
    ),
    "gazebo_boxes": ("cube-1", lambda t: detections(0, [detection(VIEW_AXES, frame="camera")], "")),
    "yolo_ros": ("toy-cube-1", yolo),
    "tf": ("mug", lambda t: transforms(t, "camera", "mug", SEEN)),
    "apriltag": ("tag36h11:3", lambda t: transforms(t, "camera", "tag36h11:3", SEEN)),
    "markers": (
        "cube-1",
        lambda t: Fields(markers=[marker(t), marker(t, action=2), marker(t, shape=9)]),
    ),
    "pose_stamped": ("mug", lambda t: Fields(header=header(t), pose=pose(SEEN))),
    "aruco": ("marker-12", lambda t: Fields(header=header(t), marker_ids=[12], poses=[pose(SEEN)])),
}


def test_every_preset_has_a_case():
    assert set(presets()) == {*PRODUCERS, "gripper"}


@pytest.mark.parametrize("preset", PRODUCERS)
def test_a_preset_finds_its_producers_object_in_the_robots_frame(tmp_path, preset):
    name, message = PRODUCERS[preset]
    topic = "tf" if preset in ("tf", "apriltag") else "seen"
    own = "name: mug" if preset == "pose_stamped" else "kind: block"
    written = "/tf" if topic == "tf" else topic
    source = f"{{preset: {preset}, topic: {written}, default_size: [0.04, 0.04, 0.04], {own}}}"
    listener = Listener(tmp_path, source)
    listener.feed(tf_static=lambda t: transforms(0, "base", "camera", (0, 0, 1), QUARTER))
    objects = listener.feed(10, **{topic: message})
    assert list(objects) == [name]
    assert place(objects[name]) == pytest.approx(TRUE)
    assert objects[name].attributes["height"] == pytest.approx(0.04)
    assert (listener.snapshot.stamp, listener.snapshot.trouble) == (
        pytest.approx(listener.time),
        "",
    )


def test_a_class_map_names_describes_offsets_and_filters(tmp_path):
    classes = '{"4?": {kind: cup, name: mine, set: {colour: red}, offset: [0, 0, -0.02]}}'
    listener = Listener(
        tmp_path, f"{{preset: detection3d, topic: seen, min_score: 0.5, classes: {classes}}}"
    )
    items = [
        detection((0.1, 0, 0.5), "41", score=0.2),
        detection(TRUE, "41", score=0.8),
        detection((0.3, 0, 0), "person", score=1.0),
    ]
    (cup,) = listener.feed(5, seen=lambda t: detections(t, items)).values()
    assert (cup.kind, cup.name, cup.attributes["colour"]) == ("cup", "mine", "red")
    assert place(cup) == pytest.approx((0.5, 0.2, 0.08))


def test_a_box_on_its_side_has_the_height_of_its_upright_axis(tmp_path):
    lying = detection(
        TRUE, orientation=(math.sqrt(0.5), 0, 0, math.sqrt(0.5)), size=(0.1, 0.02, 0.05)
    )
    (box,) = (
        Listener(tmp_path, "{preset: detection3d, topic: seen}")
        .feed(5, seen=lambda t: detections(t, [lying]))
        .values()
    )
    assert [box.attributes[side] for side in ("width", "depth", "height")] == pytest.approx(
        [0.1, 0.05, 0.02]
    )


def test_a_topic_of_any_type_can_give_attributes_without_a_pose(tmp_path):
    source = "{topic: power, type: sensor_msgs/BatteryState, kind: battery, name: main, attributes: {level: percentage}}"
    listener = Listener(tmp_path, source)
    assert listener.feed(power=lambda t: Fields(percentage=0.5))["main"].attributes == {
        "level": 0.5
    }
    assert listener.feed(power=lambda t: Fields(percentage=0.25))["main"].attributes == {
        "level": 0.25
    }
    assert list(listener.config.topics) == ["power"]


@pytest.mark.parametrize(
    ("parent", "keys"), [("camera_optical_frame", ""), ("camera", "classes: {Mug: {}}")]
)
def test_apriltag_takes_the_tags_that_its_drivers_config_names(tmp_path, parent, keys):
    listener = Listener(tmp_path, f"{{preset: apriltag, {keys}}}")
    listener.feed(tf_static=lambda t: transforms(0, "base", parent, (0, 0, 1), QUARTER))
    listener.feed(10, tf=lambda t: transforms(t, "base", "elbow", TRUE))
    assert list(listener.feed(10, tf=lambda t: transforms(t, parent, "mug", SEEN))) == ["mug"]


def test_a_source_that_wants_nothing_of_what_comes_says_what_that_is(tmp_path):
    listener = Listener(tmp_path, "{preset: apriltag}")
    listener.feed(60, tf=lambda t: transforms(t, "base", "mug", TRUE))
    assert listener.snapshot.stamp is None
    assert (
        listener.snapshot.trouble
        == "/tf: nothing has come that fits `classes` and `where`; it has mug"
    )


def test_gazebos_axes_turn_a_boxs_sides_with_its_place(tmp_path):
    # Upright and facing as the camera does, a box is turned in the view's axes just as the camera is.
    box = detection((0, 0.1, -0.5), orientation=(-0.5, 0.5, 0.5, 0.5), size=(0.1, 0.2, 0.3))
    listener = Listener(tmp_path, "{preset: gazebo_boxes, topic: seen}")
    (found,) = listener.feed(5, seen=lambda t: detections(t, [box])).values()
    keys = ("x", "y", "z", "yaw", "width", "depth", "height")
    assert [found.attributes[key] for key in keys] == pytest.approx([0.5, 0, 0.1, 0, 0.1, 0.2, 0.3])
