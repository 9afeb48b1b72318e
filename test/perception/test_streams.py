"""One scene, sent in many forms, gives the same beliefs or else the true reason to idle."""

import random
import re
from dataclasses import dataclass
from itertools import pairwise

import pytest

from icarus_ros.cognition.agent import Agent
from icarus_ros.cognition.cycle import Assign
from icarus_ros.cognition.settings import Settings
from icarus_ros.cognition.value.compiled_domain import CompiledDomain
from icarus_ros.language.domain import load_domain
from icarus_ros.language.task import make_task
from icarus_ros.learning.estimates import Estimates
from icarus_ros.perception.feed import Publishers
from icarus_ros.shipped import find_domain
from support.messages import (
    BOX,
    GRIPPER,
    NAMING,
    Listener,
    detection,
    detections,
    fingers,
    showing,
    transforms,
)

DOMAIN = load_domain(find_domain("blocks"))
CAMERA = "{preset: detection3d, topic: seen, classes: {cube: {}, '*': {name: '{class}'}}}"
BEFORE = [("a", (0.3, 0.3, 0.02)), ("b", (0.5, 0, 0.02)), ("c", (0.7, 0.3, 0.02))]
BEFORE += [("cube", (0.5, -0.4, z)) for z in (0.02, 0.06, 0.10)]
AFTER = [("a", (0.5, 0, 0.06)), None, None, *BEFORE[3:]]  # b is covered, and c is taken away.
CUBES = ["(clear cube)", "(on cube cube)", "(on cube cube)", "(ontable cube)", "(hand-empty)"]
PRIMITIVE = ("(clear", "(on", "(hand-empty")


@dataclass(frozen=True)
class Publisher:
    """`split` is "merged", "burst" for one object a message, or "in turn" for that spread in time."""

    objects: range
    rate: float
    latency: float
    offset: float
    split: str

    def messages(self, scene_at, seconds, rng):
        """Each with the time at which it arrives."""
        phase = rng.random()
        for frame in range(int(seconds * self.rate)):
            for turn, part in enumerate(
                [self.objects] if self.split == "merged" else zip(self.objects)
            ):
                share = turn / len(self.objects) if self.split == "in turn" else 0
                time = 100 + (frame + phase + share) / self.rate
                items = [
                    detection([v + rng.gauss(0, 0.002) for v in position], label)
                    for label, position in filter(None, (scene_at(time)[i] for i in part))
                ]
                yield time + self.latency + 1e-5 * turn, detections(time + self.offset, items)


def random_publisher(rng, objects, rates):
    rate = rng.choice(rates)
    latencies = [0, 0, 0.05, 0.3, 0.3, 0.6]
    if rng.random() < 0.3:
        latencies.append(2)
    latency = rng.choice(latencies)
    offsets = [0, 0, 0, 0.2, -0.1, 30]
    if rng.random() < 0.3:
        offsets.append(-30)
    offset = rng.choice(offsets)
    manners = ["merged", "burst", "in turn"] if rate < 1000 or len(objects) < 3 else ["merged"]
    return Publisher(objects, rate, latency, offset, rng.choice(manners))


def random_form(rng):
    cuts = [0, *sorted(rng.sample(range(1, 6), rng.choice([0, 0, 1, 2]))), 6]
    rates = rng.choice([[1, 2, 5, 10, 30], [1, 30, 200], [20, 1000]])
    return [random_publisher(rng, range(first, last), rates) for first, last in pairwise(cuts)]


def hear(folder, publishers, rng):
    """The cycles just before the scene changes, and those at the end."""
    slowest = min(publisher.rate for publisher in publishers)
    half = 3.5 + 13 / slowest
    more = f"{BOX}fixed: (table t z 0)\ntracking: {{forget_after: {1.6 + 4 / slowest}}}\n"
    perception = Listener(folder, CAMERA, GRIPPER, more=more).perception
    perception.connect("seen", Publishers(len(publishers)))
    events = [
        (arrival, "seen", message)
        for publisher in publishers
        for arrival, message in publisher.messages(
            lambda time: BEFORE if time < 100 + half else AFTER, 2 * half + 1, rng
        )
    ]
    for tick in range(round(20 * half)):
        time = 100 + tick / 10
        events += [(time, "joint_states", fingers(0.08)(time)), (time + 0.01, "", None)]
    settings = Settings(dry_run=True)
    agent = Agent(CompiledDomain(DOMAIN), Estimates(settings), settings, "run", "real")
    requests = [Assign("task", make_task(DOMAIN, goal=["(on a b)"], maintain=True))]
    cycles = []
    for time, topic, message in sorted(events, key=lambda event: event[0]):
        if topic:
            perception.hear(topic, message, time)
        elif time < 100 + 2 * half:
            cycles.append(agent.step(perception.snapshot(time), (), requests))
            requests = []
    middle = int(10 * half)
    return cycles[middle - 10 : middle], cycles[-10:]


def beliefs(cycle):
    """The primitive ones, with no heed to which lookalike got which number."""
    texts = [text for text in cycle.beliefs.texts() if text.startswith(PRIMITIVE)]
    return sorted(re.sub(r"cube-\d+", "cube", text) for text in texts)


@pytest.mark.parametrize("seed", range(40))
def test_any_form_of_a_stream_gives_the_same_beliefs_or_the_true_reason_to_idle(tmp_path, seed):
    rng = random.Random(seed)
    publishers = random_form(rng)
    before, after = hear(tmp_path, publishers, rng)
    apart = [f"({concept} {name})" for concept in ("clear", "ontable") for name in "abc"]
    lag = max(p.latency - p.offset for p in publishers)
    period = 1 / max(p.rate for p in publishers)
    for cycles, expected, idle, unseen in (
        (before, apart, "dry run: would start (pickup a) of (advance a b)", {}),
        (
            after,
            ["(clear a)", "(on a b)", "(ontable b)"],
            "the goal holds",
            {"b": "hidden (under a)"},
        ),
    ):
        for cycle in cycles:
            if cycle.idle == idle or lag < 1:
                assert beliefs(cycle) == sorted(expected + CUBES)
                assert {k: str(v) for k, v in cycle.snapshot.scene.unseen.items()} == unseen
            if cycle.idle != idle:
                assert lag + period > 0.99, cycle.idle
                cause = "after their stamps" if lag > 0.5 else "too seldom"
                assert "seen: its messages come" in cycle.idle
                assert cause in cycle.idle or abs(lag - 0.5) < 0.01
        assert any(cycle.idle == idle for cycle in cycles) == (lag < 1)


@pytest.mark.parametrize("offset", [30, 0, -0.3])
def test_a_camera_that_stops_makes_the_scene_stale_whatever_its_clock(tmp_path, offset):
    listener = Listener(tmp_path, NAMING, GRIPPER)
    camera = showing(a=(0.5, 0, 0.02))
    listener.feed(20, seen=lambda t: camera(t + offset), joint_states=fingers(0.08))
    assert (listener.time - listener.snapshot.stamp < 0.4, listener.snapshot.trouble) == (True, "")
    listener.feed(25, joint_states=fingers(0.08))
    assert listener.time - listener.snapshot.stamp > 1
    assert listener.snapshot.trouble == "seen: its messages have stopped"


def test_a_camera_that_repeats_its_last_picture_makes_the_scene_stale(tmp_path):
    listener = Listener(tmp_path, NAMING)
    camera = showing(a=(0.5, 0, 0.02))
    listener.feed(20, seen=lambda t: camera(t + 30))
    frozen = camera(listener.time + 30)
    listener.feed(25, seen=lambda _: frozen)
    assert listener.time - listener.snapshot.stamp > 1
    assert listener.snapshot.trouble == "seen: its messages all have the same stamp"


def test_tags_that_come_one_to_a_message_from_two_cameras_are_seen_and_followed(tmp_path):
    listener = Listener(tmp_path, "{preset: apriltag, default_size: [0.04, 0.04, 0.04]}")
    places = {f"tag36h11:{number}": (0.1 * number + 0.1, 0.2, 0.02) for number in range(7)}
    for camera in ("left", "right"):
        listener.feed(tf_static=lambda _, camera=camera: transforms(0, "base", camera, (0, 0, 0)))

    def sweep(times):
        for _ in range(times):
            for number, (tag, position) in enumerate(places.items()):
                camera = ("left", "right")[number % 2]
                objects = listener.feed(tf=lambda t: transforms(t, camera, tag, position))  # noqa: B023
        return {name: percept.attributes["y"] for name, percept in objects.items()}

    assert sweep(10) == pytest.approx(dict.fromkeys(places, 0.2))
    places["tag36h11:3"] = (0.4, -0.5, 0.02)
    assert sweep(3)["tag36h11:3"] == pytest.approx(-0.5)
    assert (listener.unseen, listener.snapshot.trouble) == ({}, "")
    assert listener.snapshot.stamp == pytest.approx(listener.time)


def test_outliers_make_no_objects_at_a_high_rate(tmp_path):
    rng = random.Random(0)
    listener = Listener(tmp_path, CAMERA)
    for number in range(8000):
        time = 100 + number / 1000
        spreads = [0.1 if rng.random() < 0.02 else 0.003 for _ in range(3)]
        items = [
            detection([v + rng.gauss(0, spread) for v in position])
            for (_, position), spread in zip(BEFORE[3:], spreads, strict=True)
        ]
        listener.perception.hear("seen", detections(time, items), time)
        if number % 100 == 99:
            assert len(listener.perception.snapshot(time).scene.percepts()) == 3
