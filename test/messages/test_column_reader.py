"""Columns read from the bytes of messages of random types, against the library's plain decoder."""

import random
import struct
from itertools import count
from types import SimpleNamespace as Fields

import numpy as np
import pytest

from icarus_ros.bags.types import fields_of
from icarus_ros.errors import IcarusError
from icarus_ros.messages import cdr_shapes, cdr_texts, cdr_walk
from icarus_ros.messages.cdr_shapes import Shape
from icarus_ros.messages.cdr_types import Unreadable
from icarus_ros.messages.cdr_walk import Walk
from icarus_ros.messages.column_reader import ColumnReader, Wanted
from icarus_ros.messages.field_paths import SAME_INDEX, FieldPath, list_type
from support.random_messages import ROOT_TYPE, random_message, random_path, random_types
from support.serialising import NUMBERS, all_fields, serialise

JOINTS = "sensor_msgs/msg/JointState"
NAMES_AND_ANGLES = Wanted(("name",), [("name", SAME_INDEX)], [("position", SAME_INDEX)])


def random_wanted(rng, fields):
    item = list_type(fields[ROOT_TYPE]["items"]).item
    each = ("items",) if rng.random() < 0.8 else None

    def paths(fits, whole_lists):
        found = []
        for _ in range(5):
            if rng.random() < 0.6:
                steps, kind = random_path(rng, fields, item, whole_lists)
                steps = ("items", SAME_INDEX, *steps)
            else:
                steps, kind = random_path(rng, fields, ROOT_TYPE, whole_lists)
            if fits(kind):
                found.append(steps)
        return found

    return Wanted(
        each,
        texts=paths(lambda kind: True, lambda as_list: as_list.length is None),
        numbers=paths(lambda kind: kind != "string", lambda as_list: as_list.item in NUMBERS),
        singles=paths(lambda kind: True, lambda as_list: False),
    )


def plain(value):
    return value.item() if isinstance(value, np.generic) else value


def plainly_read(fields, wanted, message):
    """The same as `as_lists` gives, from a decoded message."""

    def get(steps, index=0):
        return plain(FieldPath(None, True, steps).get(message, None, index))

    def text_column(steps):
        kind = FieldPath(None, True, steps).type_in(fields, ROOT_TYPE, ROOT_TYPE)
        values = [get(steps, index) for index in range(items)]
        if kind == "string[]":
            return [None if value is None else tuple(value) for value in values]
        if list_type(kind):
            return [0 if value is None else len(value) for value in values]
        return values

    def number_columns(steps):
        values = [get(steps, index) for index in range(items)]
        if not list_type(FieldPath(None, True, steps).type_in(fields, ROOT_TYPE, ROOT_TYPE)):
            return [[None if value is None else float(value) for value in values]]
        rows = [[] if value is None else [float(each) for each in value] for value in values]
        width = max(map(len, rows), default=0)
        return [[row[at] if at < len(row) else None for row in rows] for at in range(width)]

    items = len(get(wanted.each)) if wanted.each else 1
    numbers = [column for steps in wanted.numbers for column in number_columns(steps)]
    return items, list(map(text_column, wanted.texts)), numbers, list(map(get, wanted.singles))


def as_lists(columns):
    numbers = columns.numbers.astype(object)
    if columns.present is not None:
        assert not columns.present.all()
        assert not columns.numbers[~columns.present].any()
        numbers[~columns.present] = None
    return columns.items, columns.texts, numbers.T.tolist(), columns.singles


def messages(rng, fields):
    """Fresh messages, some with many items of few texts, and after each some with a changed byte."""
    for _ in range(3):
        items = rng.choice([0, 1, 3, 12])
        words = rng.choice([None, ["cube"], ["cube", "cubs", "a long name " * 30, ""]])

        def special(path, kind, items=items, words=words):
            if path == ".items" and list_type(kind):
                return items
            return rng.choice(words) if kind == "string" and words else None

        message = random_message(rng, fields, ROOT_TYPE, special)
        order = rng.choice("<<<>")
        for _ in range(3):
            data = serialise(message, ROOT_TYPE, fields, order, lambda: rng.randrange(256))
            yield data, True
        for _ in range(8):
            at = rng.randrange(4, len(data))
            yield data[:at] + bytes([data[at] ^ 1 << rng.randrange(8)]) + data[at + 1 :], False
        yield data, True


def decode(store, data):
    """The library's result, or None if it refuses. ROS overlooks spare bytes at the end, so that is done too."""
    definition = store.get_msgdef(ROOT_TYPE)
    read = definition.deserialize_cdr_le if data[1] else definition.deserialize_cdr_be
    try:
        message, used = read(data[4:], 0, definition.cls, store)
    except Exception:
        return None
    return message if used <= len(data) - 4 else None


@pytest.mark.parametrize("seeds", [range(first, first + 20) for first in (0, 20, 40)])
def test_columns_hold_what_the_plain_decoder_finds(seeds, monkeypatch):
    monkeypatch.setattr(cdr_texts, "_MANY", 3)
    damaged_and_read = 0
    for seed in seeds:
        rng = random.Random(seed)
        store = random_types(rng)
        fields = fields_of(store)
        wanted = random_wanted(rng, fields)
        reader = ColumnReader(fields, ROOT_TYPE, wanted)
        for data, is_sound in messages(rng, fields):
            message = decode(store, data)
            assert message is not None or not is_sound, seed
            try:
                found = as_lists(reader.read(data))
            except Unreadable:
                assert message is None, seed
                continue
            # Damage to a text that is not wanted goes unnoticed, and does no harm.
            if message is not None:
                assert repr(found) == repr(plainly_read(fields, wanted, message)), seed
                damaged_and_read += not is_sound
    assert damaged_and_read > 100


def mostly_alike(rng):
    """Values for items that mostly have the same counts, and whose numbers look like counts."""

    def special(path, kind):
        is_odd = rng.random() < 0.06
        if list_type(kind):
            length = rng.randrange(3) if is_odd else 1
            return 12 if path == ".items" else length
        if kind == "string":
            return "".join(rng.choices("ab", k=rng.randrange(9) if is_odd else 8))
        return rng.randrange(10) if kind in NUMBERS else None

    return special


def test_items_that_are_passed_by_their_shape_are_read_as_if_they_were_walked(monkeypatch):
    monkeypatch.setattr(cdr_walk, "MANY_ITEMS", 4)
    monkeypatch.setattr(cdr_shapes, "MANY_ITEMS", 1)
    passed = []
    fill_in = Shape.fill_in
    monkeypatch.setattr(
        Shape, "fill_in", lambda *given: (passed.extend(given[-1]), fill_in(*given))
    )
    for seed in range(60):
        rng = random.Random(seed)
        fields = fields_of(random_types(rng))
        wanted = random_wanted(rng, fields)
        reader = ColumnReader(fields, ROOT_TYPE, wanted)
        for _ in range(4):
            message = random_message(rng, fields, ROOT_TYPE, mostly_alike(rng))
            data = serialise(message, ROOT_TYPE, fields, rng.choice("<>"), lambda: rng.randrange(3))  # noqa: B023
            afresh = ColumnReader(fields, ROOT_TYPE, wanted)
            assert as_lists(reader.read(data)) == as_lists(afresh.read(data)), seed
            with pytest.raises(Unreadable):
                reader.read(data[: rng.choice([-1, len(data) // 2])])
    assert len(passed) > 150


def test_an_item_whose_wide_number_has_another_gap_is_not_passed_by_its_shape():
    fields = {"top": {"items": "one[]"}, "one": {"name": "string", "x": "float64", "tag": "string"}}
    wanted = Wanted(("items",), numbers=[("items", SAME_INDEX, "x")])
    reader = ColumnReader(fields, "top", wanted)
    items = [Fields(name="abcd", x=float(number), tag="t") for number in range(400)]
    reader.read(serialise(Fields(items=items), "top", fields))
    items[7].tag = "longer"
    # This tag's text is where the others have their tag's count, and looks like that.
    items[8].tag = "\2\0\0\0"
    columns = reader.read(serialise(Fields(items=items), "top", fields))
    assert columns.numbers.ravel().tolist() == list(range(400))


def test_a_message_that_is_cut_short_anywhere_is_refused():
    for seed in range(15):
        rng = random.Random(seed)
        fields = fields_of(random_types(rng))
        reader = ColumnReader(fields, ROOT_TYPE, random_wanted(rng, fields))
        data = serialise(random_message(rng, fields, ROOT_TYPE), ROOT_TYPE, fields)
        reader.read(data)
        for length in {*range(6), *range(len(data))[-12:], *rng.choices(range(len(data)), k=30)}:
            with pytest.raises(Unreadable, match=r"cut short|not in plain CDR"):
                reader.read(data[:length])


@pytest.mark.parametrize("item", ["string", "uint8", "float64", "mixed", "float64[]", "mixed[3]"])
def test_a_huge_count_is_refused_without_going_through_it(item):
    fields = {"top": {"items": "one[]"}, "one": {"a": item}, "mixed": {"b": "bool", "x": "float64"}}
    data = b"\0\1\0\0" + struct.pack("<I", 2**32 - 1) + bytes(64)
    with pytest.raises(Unreadable, match="a message is cut short, or is no top"):
        ColumnReader(fields, "top", Wanted(("items",))).read(data)
    with pytest.raises(Unreadable, match="has 4,294,967,295 items, over the limit of 10"):
        ColumnReader(fields, "top", Wanted(("items",), most_items=10)).read(data)


def test_one_long_list_among_many_items_is_refused_and_takes_no_memory():
    fields = {"top": {"items": "one[]"}, "one": {"values": "float32[]"}}
    items = [Fields(values=[0.0] * 5000), *[Fields(values=[])] * 2000]
    reader = ColumnReader(fields, "top", Wanted(("items",), [], [("items", SAME_INDEX, "values")]))
    with pytest.raises(Unreadable, match="2,001 items with up to 5,000 numbers each"):
        reader.read(serialise(Fields(items=items), "top", fields))


def test_only_new_counts_are_walked_and_only_new_texts_are_new_objects(monkeypatch):
    walks = count()
    follow = Walk.follow
    monkeypatch.setattr(Walk, "follow", lambda *given: (next(walks), follow(*given))[1])
    reader = ColumnReader(all_fields(), JOINTS, NAMES_AND_ANGLES)
    strays = count()

    def read(**angles):
        message = Fields(name=list(angles), position=list(angles.values()))
        return reader.read(serialise(message, JOINTS, stray=lambda: next(strays) % 256))

    first = read(hip=1.0, knee=2.0)
    for angle in (3.0, 4.0, 5.0):
        read(finger=angle)  # Another publisher on the same topic.
        again = read(hip=angle, knee=2.0)
        assert again.texts is first.texts
        assert again.numbers.tolist() == [[angle], [2.0]]
    assert read(toe=1.0, knee=2.0).texts == [["toe", "knee"]]
    assert next(walks) == 2


def test_messages_of_one_length_with_different_counts_are_each_walked_once(monkeypatch):
    walks = count()
    follow = Walk.follow
    monkeypatch.setattr(Walk, "follow", lambda *given: (next(walks), follow(*given))[1])
    reader = ColumnReader(all_fields(), JOINTS, NAMES_AND_ANGLES)
    lengths = set()
    for angle, name in enumerate(["a", "ab", "abc"] * 4):
        data = serialise(Fields(name=[name], position=[angle]), JOINTS)
        lengths.add(len(data))
        columns = reader.read(data)
        assert (columns.texts, columns.numbers.tolist()) == ([[name]], [[angle]])
    assert (len(lengths), next(walks)) == (1, 3)


def test_a_refused_message_leaves_none_of_its_texts_behind():
    wanted = NAMES_AND_ANGLES._replace(singles=[("header", "frame_id")])
    reader = ColumnReader(all_fields(), JOINTS, wanted)
    sound = serialise(Fields(header=Fields(frame_id="base"), name=["hip"]), JOINTS)
    for _ in range(3):
        reader.read(sound)
    with pytest.raises(Unreadable, match="text that is not UTF-8"):
        reader.read(sound.replace(b"hip", b"toe").replace(b"base", b"ba\xffe"))
    assert reader.read(sound).texts == [["hip"]]


def test_wide_strings_and_empty_messages_are_passed_and_unknown_types_refused():
    fields = {"top": {"wide": "wstring", "nothing": "empty", "byte": "byte"}, "empty": {}}
    data = b"\0\1\0\0" + struct.pack("<3I2B", 2, ord("h"), ord("i"), 0, 200)
    assert ColumnReader(fields, "top", Wanted(singles=[("byte",)])).read(data).singles == [200]
    with pytest.raises(IcarusError, match="a field of the type float128 cannot be read"):
        ColumnReader({"top": {"x": "float128"}}, "top", Wanted())


def test_more_texts_can_be_wanted_than_a_byte_can_number():
    names = [f"f{number}" for number in range(300)]
    fields = {"top": dict.fromkeys(names, "string")}
    data = serialise(Fields(**{name: name for name in names}), "top", fields)
    reader = ColumnReader(fields, "top", Wanted(texts=[(name,) for name in names]))
    assert reader.read(data).texts == [[name] for name in names]
