"""What sources make of random messages in columns, against the plain way item by item."""

import math
import random
import re
from functools import cache
from types import SimpleNamespace as Fields

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from icarus_ros.bags.types import fields_of
from icarus_ros.errors import IcarusError
from icarus_ros.messages.field_paths import list_type
from icarus_ros.perception.frames import NoTransform
from icarus_ros.perception.sight import Sight
from icarus_ros.perception.source_reader import presets
from icarus_ros.robot.config import load_robot
from support.messages import BOX, Listener, detection, detections, transforms
from support.plain_perception import sight as plain_sight
from support.random_messages import random_message
from support.serialising import FOREIGN, serialise, types_with

ODD = {
    "odd/msg/Shelves": "bool open\nShelf[] shelves\nfloat32[] weights\nstring[] owners\nuint8 code",
    "odd/msg/Shelf": "int16 level\nBox[] boxes\nbuiltin_interfaces/Time[] times\nstring frame_id",
    "odd/msg/Box": "uint8 sort\ngeometry_msgs/Point[] places\nbool full\nstring[] tags\n"
    "float32[3] levels\nfloat32 score\ngeometry_msgs/Vector3[] sizes\nuint16[] ids",
}
CLASSES = (
    "classes: {'cu*': {kind: cup, offset: [0, 0.1, -0.02], set: {colour: red, mass: 2}}, "
    "'?': {name: '{class}', default_size: [0.1, 0.2, 0.3]}, Mug: {name: 'mug-{id}'}}"
)
SHELVES = (
    "type: odd/Shelves, each: 'shelves[0].boxes', pose: 'places[1]', size: 'sizes[0]', "
    "frame: ['tags[2]', '/shelves[0].frame_id'], stamp: ['/shelves[0].times[#]', '/shelves[1].times[0]']"
)
SOURCES = {
    **{name: f"preset: {name}" for name in presets() if name != "gripper"},
    "pose_stamped": "preset: pose_stamped, name: mug",
    "classes": f"preset: detection3d, min_score: 0.3, {CLASSES}",
    "second hypothesis": "preset: detection3d, pose: 'results[1].pose.pose', axes: [y, x, z], "
    "attributes: {spread: 'results[0].pose.covariance[7]', other: 'results[1].hypothesis.class_id'}",
    "listed frames": f"preset: apriltag, {CLASSES}",
    "markers with ids": "preset: markers, id: id, name: '{class}-{id}', attributes: {red: color.r}",
    "poses": "type: geometry_msgs/PoseArray, each: poses, pose: '/poses[#]', "
    "frame: /header.frame_id, stamp: /header.stamp, on_change: true",
    "joints": "type: sensor_msgs/JointState, each: name, id: '/name[#]', holds_for: 3, "
    "attributes: {angle: '/position[#]', effort: '/effort[#]', holds: '/name[0]'}",
    "flag": "type: std_msgs/Bool, name: door, attributes: {open: data}",
    "battery": "type: sensor_msgs/BatteryState, name: main, attributes: {level: percentage}",
    "nested": f"{SHELVES}, class: sort, id: 'ids[0]', score: score, min_score: 0.2, "
    "where: [{full: 'true'}, {/open: 'false', 'tags[0]': 'c*'}], set: {weight: 1, holds: 'a b'}, "
    "attributes: {weight: '/weights[#]', level: {field: 'levels[2]', full: 0.9}, holds: '/owners[#]', "
    "class: 'ids[1]', code: /code}",
}
WORDS = ["cube", "cube", "Cup", "mug", "7", "toy (red)", "tag36h11:3", "", "é"]
FRAMES = ["camera", "camera", "camera_optical", "/base", "base", ""]


@cache
def types():
    return types_with(FOREIGN | ODD)


def locate(frame, time):
    """A made-up transform for each frame and time."""
    if time == 3.25:
        raise NoTransform(f"'{frame}' is not known then")
    transform = np.eye(4)
    transform[:3, :3] = Rotation.from_rotvec([0.3 * len(frame), time or 0.2, 1]).as_matrix()
    transform[:3, 3] = len(frame), time or 0.0, 1
    return transform, frame.startswith("camera")


def values_for(rng):
    """Values that are mostly sensible, and now and then as odd as a driver's."""
    oddity = rng.choice([0, 0.03, 0.2])
    items = rng.choice([0, 1, 2, 6, 6])
    frames = rng.choice([FRAMES, FRAMES[:-1], ["camera"]])

    def usually(usual, odd):
        return rng.choice(odd) if rng.random() < oddity else usual

    def point(least, most):
        odd = [(0.0, 0.0, 0.0), (0.0, 0.0, 0.1), (math.nan, 0.1, 0.1), (1e300, 0.1, 0.1)]
        x, y, z = usually([rng.uniform(least, most) for _ in "xyz"], odd)
        return Fields(x=x, y=y, z=z)

    def special(path, kind):
        if list_type(kind):
            return items if path.count(".") == 1 or path.endswith("boxes") else None
        if kind.endswith("/Time"):
            return Fields(sec=usually(5, [0, 0, 3, 4]), nanosec=usually(250_000_000, [0]))
        if kind.endswith("/Quaternion"):
            turn = np.array([rng.gauss(0, 1) for _ in "xyzw"])
            x, y, z, w = usually(1, [0, 0.6, 1.4, 2, math.nan]) * turn / np.linalg.norm(turn)
            return Fields(x=x, y=y, z=z, w=w)
        if kind.endswith(("/Point", "/Vector3")):
            return point(0.001, 1) if re.search("size|scale", path) else point(-2, 2)
        if kind == "string":
            return rng.choice(frames if path.endswith(".frame_id") else WORDS)
        if kind.startswith("float"):
            return usually(rng.random(), [math.nan, -math.inf, 80.0])
        return rng.choice([0, 0, 1, 2]) if re.fullmatch(r"u?int\d+", kind) else None

    return special


def rounded(values):
    return [round(value, 7) + 0.0 for value in values]


def texts_of(each, attributes):
    return repr((each.kind, each.label, each.name, each.numbered, attributes))


def in_columns(sight, data):
    columns = sight.read(data, 9.0)
    rows = []
    for row, code in enumerate(columns.codes):
        description = columns.catalogue.descriptions[code]
        attributes = sorted(description.values(columns.numbers[row].tolist()).items())
        pose = (
            np.hstack([column[row] for column in columns.poses]).tolist() if columns.poses else []
        )
        rows.append((texts_of(description, attributes), float(columns.stamps[row]), rounded(pose)))
    implausible = [(texts_of(each, None), cause) for each, cause in columns.implausible]
    return sorted(map(repr, rows)), sorted(implausible), list(columns.passed_over), columns.stamp


def item_by_item(source, message, origin_means_lost):
    sighting = plain_sight.sight(source, message, 9.0, locate, origin_means_lost)
    unknown = [math.nan] * 3
    rows = []
    for each in sighting.detections:
        pose = []
        if each.position:
            pose = [*each.position, each.yaw, *(each.size or unknown), *(each.sensor or unknown)]
        rows.append((texts_of(each, sorted(each.attributes.items())), each.stamp, rounded(pose)))
    implausible = [(texts_of(each, None), cause) for each, cause in sighting.implausible]
    return sorted(map(repr, rows)), sorted(implausible), sighting.passed_over, sighting.stamp


def outcome(read, *arguments):
    """Of several faults in one message, either way may name another first."""
    try:
        return read(*arguments)
    except IcarusError:
        return "refused"


@pytest.mark.parametrize("case", SOURCES)
def test_columns_have_what_the_plain_way_sees(tmp_path, case):
    entry = f"{{topic: seen, {SOURCES[case]}}}"
    (tmp_path / "robot.yaml").write_text(f"frame: base\n{BOX}perception: [{entry}]")
    (source,) = load_robot(tmp_path / "robot.yaml")[0].perception.sources
    fields = fields_of(types())
    source.check(fields)
    sights = {lost: Sight(source, fields, locate, lost) for lost in (False, True)}
    with_objects = 0
    for seed in range(24):
        rng = random.Random(f"{case} {seed}")
        message = random_message(rng, fields, source.type, values_for(rng))
        data = serialise(message, source.type, fields, rng.choice("<<>"))
        decoded = types().deserialize_cdr(data, source.type)
        lost = rng.random() < 0.5
        expected = outcome(item_by_item, source, decoded, lost)
        for _ in range(2):  # The second time, the layout is known.
            assert outcome(in_columns, sights[lost], data) == expected, seed
        with_objects += expected != "refused" and bool(expected[0])
    assert with_objects >= 3


@pytest.mark.parametrize("topic", ["seen", "/tf"])
def test_bytes_that_make_no_sense_are_named_as_trouble_until_sound_ones_come(tmp_path, topic):
    listener = Listener(tmp_path, "{preset: detection3d, topic: seen}")
    sound = {
        "seen": lambda time: detections(time, [detection((0.5, 0, 0.1))]),
        "tf": lambda time: transforms(time, "base", "camera", (0, 0, 1)),
    }
    listener.feed(10, **sound)
    listener.perception.perceiver.hear(topic, b"\0\1\0\0nonsense", listener.time)
    assert list(listener.feed()) == ["cube-1"]
    assert listener.snapshot.trouble.startswith(f"{topic}: a message is cut short, or is no ")
    listener.feed(**sound)
    assert listener.snapshot.trouble == ""
