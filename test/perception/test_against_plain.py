"""Tracking, occlusion and absence in arrays, against the same worked out object by object."""

import math
from types import SimpleNamespace

from icarus_ros.bags.types import make
from icarus_ros.language.percepts import Percept
from icarus_ros.messages.move import Workspace
from icarus_ros.perception.config import PerceptionConfig, TrackingSettings
from icarus_ros.perception.detection_columns import Description
from icarus_ros.perception.feed import Feed, Publishers
from icarus_ros.perception.grip_reader import GripMessage
from icarus_ros.perception.ready_made import ReadyMade
from support.messages import BOX, Listener, transforms
from support.plain_perception.perceivers import PlainPerception, PlainReadyMade
from support.tabletop import Tabletop

PERIOD = 1 / 16
IDLE = SimpleNamespace(step="(move)", commands=[], reports=[])
LENS = (1.4, 0.0, 0.5)
MORE = f"""{BOX}tracking: {{forget_after: 2}}
fixed: (bin bin x 0.9 y 0.3 z 0.1 width 0.1 depth 0.3 height 0.2) (block post x 0.5 y 0.5 z 0.02)
"""
SOURCES = [
    "{preset: detection3d, topic: front, view: {frame: lens, range: 2, angles: [0.9, 1.5]}}",
    "{preset: detection3d, topic: above, silent: true, view: {box: {x: [0, 0.4], y: [-1, 0], z: [0, 1]}}}",
    "{topic: lamps, type: sensor_msgs/msg/JointState, each: name, name: lamp, on_change: true}",
    "{topic: vacuum, type: std_msgs/msg/Bool, grips: data, on_change: true}",
]


def assert_same(found, expected):
    """The plain perceiver of configured sources leaves out the gripper's own percept."""
    extra = {"hand"} - set(expected.objects.get("hand", ()))
    assert set(map(found.spell, found.present)) - extra == set(
        map(expected.spell, expected.present)
    )
    assert {key: found.unseen[key] for key in found.unseen.keys() - extra} == expected.unseen
    assert found.brief == expected.brief
    for percept in expected.percepts():
        twin = found.percept(percept.name.lower())
        assert (twin.kind, twin.attributes.keys()) == (percept.kind, percept.attributes.keys())
        for name, value in percept.attributes.items():
            other = twin.attributes[name]
            assert str(value) == str(other) or math.isclose(value, other, abs_tol=1e-9), (
                twin,
                name,
            )


def sorts_of_state(scene):
    """The first words of each unseen object's state."""
    return {" ".join(str(state).replace("(", "").split()[:2]) for state in scene.unseen.values()}


class Twins:
    """Both perceivers of configured sources, which hear the same."""

    def __init__(self, folder, world, named):
        listener = Listener(folder, *SOURCES, more=MORE)
        self.quick = listener.perception
        self.plain = PlainPerception(listener.config)
        self.world = world
        self.named = named
        self.heading = math.pi
        self.grips = False

    def take(self, index, columns):
        self.quick.take_columns(self.quick.feeds[index], columns, self.world.time)
        self.plain.take(index, columns, self.world.time)

    def frame(self):
        world = self.world
        rng = world.rng
        world.advance(PERIOD)
        if rng.random() < 0.003:
            world.time -= 20
            self.plain.set_back(PERIOD - 20, world.time)
            self.plain.scene(world.time)
            self.quick.snapshot(world.time)
        if rng.random() < 0.04:
            self.heading = math.pi + rng.choice([0, 0, 0.4, -0.4, 2])
        turn = (0, 0, math.sin(self.heading / 2), math.cos(self.heading / 2))
        message = transforms(world.time, "base", "lens", LENS, turn)
        self.plain.frames.hear(message, False, world.time)
        self.quick.hear("/tf", message, world.time)

        blocks = world.in_sight()
        ahead = [block for block in blocks if self._is_ahead(block.place)]
        stamp = world.time - rng.choice([0.0] * 30 + [2 * PERIOD])
        self.take(0, world.detect(ahead, LENS, self.named, stamp))
        corner = [block for block in blocks if block.place[0] < 0.4 and block.place[1] < 0]
        columns = world.detect(corner, None, self.named, world.time)
        if len(columns) and round(world.time / PERIOD) % 3 == 0:
            self.take(1, columns)
        for _ in range(rng.choice([0] * 8 + [1, 2, 3])):
            self.take(2, world.columns(self._lamps(), world.time))
        if rng.random() < 0.01:
            publishers = Publishers(rng.randrange(3))
            index = rng.randrange(3)
            self.quick.connect(self.quick.feeds[index].source.topic, publishers)
            self.plain.feeds[index].connect(publishers)
        if rng.random() < 0.04:
            self.grips = not self.grips
            message = make("std_msgs/msg/Bool", data=self.grips)
            self.quick.hear("vacuum", message, world.time)
            self.plain.gripper.hear(GripMessage(0.0, float(self.grips), {}), world.time, world.time)
            self.plain.feeds[3].hear(None, world.time)

    def notice(self, cycle):
        self.quick.notice(cycle)
        self.plain.arm.notice(cycle, self.world.time)
        self.plain.gripper.intended = self.quick._gripper.intended

    def _is_ahead(self, place):
        bearing = math.atan2(place[1] - LENS[1], place[0] - LENS[0])
        return abs(math.remainder(bearing - self.heading, math.tau)) < 0.47

    def _lamps(self):
        rng = self.world.rng
        lamps = []
        for name in ["Red", "green", "green", ""][: rng.choice([1, 4, 4, 4])]:
            attributes = (("on", None), ("mode", rng.choice(["steady"] * 5 + ["blinking"])))
            on = rng.choice([0.0, 0.0, 1.0, 1.0, 0.5, math.nan])
            lamps.append((Description("lamp", name, attributes, "lamp"), [on]))
        return lamps


def run_sources(folder, world, named, frames):
    """Returns the sorts of state that were met."""
    twins = Twins(folder, world, named)
    met = set()
    for _ in range(frames):
        twins.frame()
        expected = twins.plain.scene(world.time)
        assert_same(twins.quick.peek(world.time).scene, expected)
        met |= sorts_of_state(expected)
        twins.notice(world.arm_cycle(expected, twins.plain.arm.moving) or IDLE)
    return met


def ready_made_scene(world, holds):
    rng = world.rng
    percepts = [Percept("hand", "hand", {"holds": holds})]
    in_sight = world.in_sight()
    for block in world.blocks:
        marked = not any(block is other for other in in_sight)
        if marked and block.number % 2:
            continue
        position = block.place.tolist()
        if marked and block.number % 6 == 0:
            marked = False
            position = rng.choice([[0.0, 0.0, 0.0], [math.nan, 0.0, 0.0], [40.0, 0.0, 0.0]])
        attributes = dict(zip("xyz" if block.number % 7 != 6 else "xy", position, strict=False))
        sizes = dict(zip(("width", "depth", "height"), block.size, strict=True), yaw=block.yaw)
        attributes |= {"height": 0.04} if block.number % 3 else sizes
        kind = "Block" if block.label == "cube" else "brick"
        percepts.append(
            Percept(kind, f"B{block.number}", attributes | {"Class": block.label}, marked)
        )
    return percepts


def run_ready_made(seed, count, frames):
    """Returns the sorts of state that were met."""
    world = Tabletop(seed, count)
    rng = world.rng
    config = PerceptionConfig(
        "base",
        fixed=[Percept("block", "post", {"x": 0.5, "y": 0.5, "z": 0.02})] * (seed % 3 == 0),
        workspace=Workspace(((0, 1), (-0.3, 1), (0, 1))) if seed % 2 else None,
        tracking=TrackingSettings(forget_after=2),
    )
    quick = ReadyMade(config)
    plain = PlainReadyMade(config)
    holds = "nothing"
    met = set()
    for _ in range(frames):
        world.advance(PERIOD if rng.random() > 0.003 else -5)
        if rng.random() < 0.05:
            holds = rng.choice(["nothing", f"b{rng.choice(world.blocks).number}"])
        percepts = ready_made_scene(world, holds)
        if seed % 4 > 1:
            percepts = [each for each in percepts if rng.random() > 0.05]
            rng.shuffle(percepts)
        expected = plain.take(percepts, world.time - 0.01, world.time)
        quick.take(percepts, world.time - 0.01, world.time)
        found = quick.snapshot(world.time).scene
        assert found.objects == expected.objects
        assert_same(found, expected)
        met |= sorts_of_state(expected)
        cycle = world.arm_cycle(expected, plain.arm.moving)
        if cycle:
            quick.notice(cycle)
            plain.arm.notice(cycle, world.time)
    return met


def test_lookalikes_are_tracked_and_judged_as_the_plain_way_does(tmp_path):
    met = set()
    for seed in range(2):
        met |= run_sources(tmp_path, Tabletop(seed, 9, labels=["cube"]), False, 200)
    assert met >= {"hidden under", "hidden behind", "hidden out", "hidden the", "missing not"}


def test_many_classes_and_ids_are_tracked_and_judged_as_the_plain_way_does(tmp_path, monkeypatch):
    # A feed keeps the pace of one of its objects. Among several identities, the two choose another.
    pace = property(lambda feed: PERIOD * (1 + 2 * feed.index), lambda feed, period: None)
    monkeypatch.setattr(Feed, "period", pace, raising=False)
    met = run_sources(tmp_path, Tabletop(7, 70), False, 30)
    for seed in range(3):
        met |= run_sources(tmp_path, Tabletop(seed, 9), seed != 1, 200)
    assert met >= {"hidden under", "hidden held", "hidden perhaps", "missing its"}


def test_ready_made_percepts_are_judged_as_the_plain_way_does():
    met = run_ready_made(7, 70, 25)
    for seed in range(4):
        met |= run_ready_made(seed, 7, 200)
    assert met >= {"hidden under", "hidden held", "hidden the", "missing left", "missing its"}
