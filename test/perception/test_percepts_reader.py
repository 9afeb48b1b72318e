"""`Percepts` read straight from their bytes, against the same messages decoded the plain way."""

import math
import random

import pytest

from icarus_ros.bags.types import fields_of, known_types, make
from icarus_ros.errors import IcarusError
from icarus_ros.language.percepts import Percept
from icarus_ros.messages.conversion import PERCEPTS, percepts_message, read_percept
from icarus_ros.perception.config import PerceptionConfig
from icarus_ros.perception.percepts_reader import PERCEPTS_FIELDS, PerceptsReader
from icarus_ros.perception.ready_made import ReadyMade
from support.random_messages import random_text
from support.serialising import serialise


def percepts_in(columns):
    items = zip(columns.codes.tolist(), columns.numbers.tolist(), strict=True)
    described = [(columns.catalogue.descriptions[code], numbers) for code, numbers in items]
    return [
        Percept(each.kind, each.name, each.values(numbers), each.unseen)
        for each, numbers in described
    ]


def serialised(percepts, **options):
    return serialise(percepts_message(make, 7.25, "world", percepts), PERCEPTS, **options)


def random_percept(rng, number):
    """Mostly one of a few sorts, as in a real scene."""
    if rng.random() < 0.1:
        values = {
            random_text(rng): rng.choice([rng.random(), math.inf, random_text(rng)])
            for _ in range(rng.randrange(5))
        }
        return Percept(random_text(rng), f"{random_text(rng)}{number}", values, rng.random() < 0.2)
    if rng.random() < 0.5:
        return Percept("block", f"b{number}", {axis: rng.random() for axis in "xyz"})
    return Percept("robot", f"r{number}", {"x": rng.random(), "zone": f"z{rng.randrange(12)}"})


def test_the_definition_is_that_of_the_msg_files():
    known = fields_of(known_types())
    for name, fields in PERCEPTS_FIELDS.items():
        assert list(fields.items()) == list(known[name].items())


def test_percepts_in_any_order_are_read_as_the_library_reads_them():
    reader = PerceptsReader("world")
    for seed in range(20):
        rng = random.Random(seed)
        percepts = [random_percept(rng, number) for number in range(rng.choice([0, 1, 5, 30, 200]))]
        for _ in range(2):
            rng.shuffle(percepts)
            data = serialised(percepts, order=rng.choice("<>"), stray=lambda: rng.randrange(256))  # noqa: B023
            plain = known_types().deserialize_cdr(data, PERCEPTS)
            columns = reader.read(data)
            assert percepts_in(columns) == list(map(read_percept, plain.percepts)), seed
            assert columns.stamp == 7.25


def test_codes_are_the_same_array_while_only_numbers_change():
    reader = PerceptsReader("world")
    first, second, third = (
        reader.read(serialised([Percept("block", "a", {"x": x, "state": state})]))
        for x, state in ((1.0, "raw"), (2.0, "raw"), (2.0, "cut"))
    )
    assert second.codes is first.codes
    assert second.numbers.tolist() == [[2.0]]
    assert percepts_in(third)[0].attributes == {"x": 2.0, "state": "cut"}


@pytest.mark.parametrize("field", ["number_names", "symbol_names"])
def test_names_that_do_not_pair_with_values_are_refused_each_time(field):
    message = percepts_message(make, 1, "world", [Percept("block", "a", {"x": 1.0, "is": "red"})])
    getattr(message.percepts[0], field).append("extra")
    reader = PerceptsReader("world")
    for _ in range(3):
        with pytest.raises(IcarusError, match="'a' has 2 names for 1 values"):
            reader.read(serialise(message, PERCEPTS))


def test_a_message_that_is_cut_short_is_named_as_trouble_and_changes_nothing():
    perceiver = ReadyMade(PerceptionConfig("world"))
    data = serialised([Percept("block", "a", {"x": 1.0})])
    perceiver.hear("percepts", data, 7.25)
    for length in range(len(data)):
        perceiver.hear("percepts", data[:length], 7.25)
        snapshot = perceiver.snapshot(7.25)
        assert snapshot.trouble.startswith("ignoring percepts"), length
        assert snapshot.scene.present == ["a"]
