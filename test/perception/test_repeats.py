"""`Percepts` read straight from their bytes, against the same messages decoded the plain way."""

import math
import random
from itertools import islice

import pytest

from icarus_ros.bags.types import known_types, make
from icarus_ros.cognition.inference import Inference
from icarus_ros.language.domain import parse_domain
from icarus_ros.language.percepts import Percept
from icarus_ros.messages.conversion import PERCEPTS, percepts_message, read_percept
from icarus_ros.messages.move import Workspace
from icarus_ros.messages.percepts_layout import Layout
from icarus_ros.perception.config import PerceptionConfig
from icarus_ros.perception.ready_made import ReadyMade
from icarus_ros.perception.repeats import Repeats
from support import ROOT

CONCEPTS = parse_domain((ROOT / "benchmarks" / "speed" / "concepts.icarus").read_text())


def serialise(percepts, time=1.0, little_endian=True):
    message = percepts_message(make, time, "world", percepts)
    return bytes(known_types().serialize_cdr(message, PERCEPTS, little_endian=little_endian))


def odd_percept(rng, number):
    def word():
        return "".join(rng.choices("aZé字 ", k=rng.randrange(7)))

    values = {
        word(): rng.choice([rng.random(), 0.0, math.inf, word()]) for _ in range(rng.randrange(5))
    }
    return Percept(word(), f"{word()}{number}", values, rng.random() < 0.2)


@pytest.mark.parametrize("little_endian", [True, False])
def test_a_layout_reads_what_the_library_does_and_fits_just_what_differs_in_numbers(little_endian):
    for seed in range(200):
        rng = random.Random(seed)
        percepts = [odd_percept(rng, number) for number in range(rng.randrange(5))]
        data = serialise(percepts, 7.25, little_endian)
        layout = Layout(data)
        assert (layout.percepts(data), layout.stamp(data), layout.frame) == (
            percepts,
            7.25,
            "world",
        )
        for _ in range(20):
            at = rng.randrange(4, len(data))
            other = data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :]
            if layout.fits(other):
                plain = known_types().deserialize_cdr(other, PERCEPTS)
                assert (str(layout.percepts(other)), plain.header.frame_id) == (
                    str(list(map(read_percept, plain.percepts))),
                    "world",
                )


def test_a_layout_made_from_the_one_before_is_the_same_as_one_made_afresh():
    taken_over = 0
    for seed in range(300):
        rng = random.Random(seed)
        percepts = [odd_percept(rng, number) for number in range(rng.randrange(1, 40))]
        before = Layout(serialise(percepts, 1.0, seed % 10 > 0))
        for _ in range(rng.choice([1, 1, 2, 30])):
            at = rng.randrange(len(percepts) + 1)
            new = odd_percept(rng, at)
            inserted = [new] if rng.random() < 0.8 else []
            percepts[at : at + rng.randrange(2)] = inserted
        data = serialise(percepts)
        layout = Layout(data, before)
        afresh = Layout(data)
        assert (layout.percepts(data), layout.entries) == (percepts, afresh.entries)
        for at in rng.choices(range(len(data)), k=20):
            other = data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :]
            assert layout.fits(other) == afresh.fits(other)
        taken_over += sum(a is b for a, b in zip(layout.entries, before.entries, strict=False))
    assert taken_over > 1000


def test_a_message_that_is_cut_short_is_named_as_trouble_and_changes_nothing():
    perceiver = ReadyMade(PerceptionConfig("world"))
    data = serialise([Percept("block", "a", {"x": 1.0})])
    perceiver.hear("percepts", data, 1.0)
    for length in range(len(data)):
        perceiver.hear("percepts", data[:length], 1.0)
        snapshot = perceiver.snapshot(1.0)
        assert (snapshot.trouble.startswith("ignoring percepts"), snapshot.scene.present) == (
            True,
            ["a"],
        ), length


def scenes(rng, count):
    """Stacks in which now and then something moves, leaves, is marked, or has a pose that cannot be."""
    places = {f"B{n}": [0.1 * (n // 2), 0.3, 0.05 * (n % 2)] for n in range(count)}
    absent = set()
    marked = set()
    holds = "nothing"
    time = 100.0
    states = dict.fromkeys(places, "raw")
    start = dict(places)
    while True:
        time += rng.choice([0.05, 0.05, 0.05, 0.4]) if rng.random() > 0.005 else -5
        name = rng.choice(list(places))
        event = rng.randrange(60)
        odd = {}
        if event < 12:
            places[name] = [
                value + rng.gauss(0, rng.choice([0.001, 0.2])) for value in places[name]
            ]
        elif event < 14:
            places = {n: [v + rng.gauss(0, 0.002) for v in place] for n, place in places.items()}
        elif event < 16:
            odd = {
                name: rng.choice(
                    [[0.0, 0.0, 0.0], [math.nan, 0.0, 0.0], [40.0, 0.0, 0.0], [0.0, 0.0, 0.1]]
                )
            }
        elif event < 19:
            absent = set()
            marked = set()
            places = dict(start) if event == 18 else places
        elif event == 19:
            rng.choice([absent, marked]).add(name)
        if rng.random() < 0.1:
            holds = rng.choice(["nothing", name])
        if rng.random() < 0.1:
            states[name] = rng.choice(["raw", "cut", "painted", "painted-twice"])
        blocks = [
            Percept(
                "Block",
                n,
                dict(zip("xyz", odd.get(n, place), strict=True))
                | {"h": 0.05, "height": 0.05, "State": states[n]}
                | ({"Mass": place[0]} if n == "B1" else {}),
                n in marked,
            )
            for n, place in places.items()
            if n not in absent
        ]
        yield time, [Percept("hand", "hand", {"holds": holds}), *blocks]


def described(snapshot):
    scene = snapshot.scene
    return (
        {p.name: (p.kind, p.unseen, str(sorted(p.attributes.items()))) for p in scene.percepts()},
        scene.unseen,
        snapshot.stamp,
        snapshot.trouble,
    )


def spy_on_repeats(monkeypatch, name):
    """The list to which each result of a method of `Repeats` will be added."""
    results = []
    method = getattr(Repeats, name)

    def spy(*arguments):
        results.append(method(*arguments))
        return results[-1]

    monkeypatch.setattr(Repeats, name, spy)
    return results


@pytest.mark.parametrize("seed", range(8))
def test_bytes_give_the_same_snapshots_and_beliefs_as_decoded_messages(seed, monkeypatch):
    rng = random.Random(seed)
    quick_ones = spy_on_repeats(monkeypatch, "scene")
    reworded = spy_on_repeats(monkeypatch, "with_symbols")
    post = Percept("block", "post", {"x": 2.0, "y": 2.0, "z": 0.0, "h": 0.05})
    config = PerceptionConfig(
        "world",
        fixed=[post] if seed % 4 == 3 else [],
        workspace=Workspace(((0, 0.5), (0, 0.5), (0, 0.5))) if seed % 2 else None,
    )
    plain = ReadyMade(config)
    quick = ReadyMade(config)
    inference = Inference(CONCEPTS)
    beliefs = None
    anew = Inference(CONCEPTS)
    for time, percepts in islice(scenes(rng, 6 if seed < 4 else 26), 600):
        data = serialise(percepts, time - 0.01)
        plain.hear("percepts", known_types().deserialize_cdr(data, PERCEPTS), time)
        quick.hear("percepts", data, time)
        expected = plain.snapshot(time)
        found = quick.snapshot(time)
        assert described(found) == described(expected)
        assert quick._arm.held == plain._arm.held
        beliefs = inference.infer(found.scene, beliefs)
        assert set(beliefs) == set(anew.infer(expected.scene))
    assert sum(map(bool, quick_ones)) > 20
    assert len(reworded) > 2
