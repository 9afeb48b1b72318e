"""Writes the Python source of a walk through the messages of one type.

The walk reads nothing but counts, and passes each run of numbers in one step. For a list of
`{string name, float64 x, float64 y}`, of which the name and y are wanted, it is

    marks[word] = 2
    count0 = words[word]
    word += 1
    while count0:
        count0 -= 1
        marks[word] = 3
        word = after_string[word]
        word |= 1
        anchor0(word)
        word += 4

The source has only numbers, and names made up here. `cdr_types.py` describes the format.
"""

from collections.abc import Callable, Collection
from typing import Any, Literal, NamedTuple

from icarus_ros.messages.cdr_types import (
    HEADER,
    SIZES,
    STRING,
    WORD,
    Packing,
    Unreadable,
    first_size,
    members,
    packing_of,
    stored_type,
)
from icarus_ros.messages.field_paths import Fields, list_type

Names = tuple[str, ...]
"""The fields that lead from a message to a value, with `ITEM` wherever the way enters a list."""

ITEM = "[]"

_UNWANTED = 1
"""The mark of a count that no wanted field needs."""

_Unit = Literal["word", "byte"]

_PARAMETERS = "words, after_string, marks, size, has_shape, shape_length, passed, walked, anchors"
"""`Walk.follow` gives these."""


class Anchored(NamedTuple):
    """The place of a number: so many bytes after a position that the walk adds to a list."""

    anchor: int
    offset: int


def _refuse(count: int, limit: int) -> None:
    raise Unreadable(f"a message has {count:,} items, over the limit of {limit:,}")


def _round_up(value: int, size: int) -> int:
    return value + -value % size


class WalkWriter:
    """Writes a walk, field by field.

    The walk keeps its position in the variable `word`, which is quicker, or where it has to in `byte`.
    `_unit` says which. The position is `_ahead` bytes further than that variable, because steps of a
    known size are added up here. The variable's own position is a multiple of `_aligned` bytes into
    the body. The header is one word, so a number of two words begins at an odd word.

    A method's `then` is the unit that the next field needs: bytes if that is smaller than a word.
    """

    def __init__(
        self, fields: Fields, wanted: Collection[Names], each: Names | None, most_items: int | None
    ) -> None:
        self.places: dict[Names, int | Anchored] = {}
        """For each wanted field, the mark that its counts get, or else where it is anchored."""
        self.highest_mark = _UNWANTED
        self.anchor_units: list[_Unit] = []
        self._fields = fields
        self._wanted = wanted
        self._each = each
        self._most_items = most_items
        self._lines = [f"word = {HEADER // WORD}"]
        self._depth = 0
        self._unit: _Unit = "word"
        self._ahead = 0
        self._aligned = max(SIZES.values())
        self._is_anchored = False
        """Whether the last anchor has the variable's present value."""

    def compile(self, type_name: str) -> Callable[..., int]:
        """The walk through a whole message. It returns the position at which that ends."""
        self._value(type_name, (), then="byte")
        self._settle("byte")
        anchors = [f"anchor{index} = anchors[{index}]" for index in range(len(self.anchor_units))]
        source = "\n    ".join([f"def walk({_PARAMETERS}):", *anchors, *self._lines, "return byte"])
        namespace: dict[str, Any] = {"refuse": _refuse}
        exec(compile(source, "<walk>", "exec"), namespace)  # noqa: S102
        return namespace["walk"]  # type: ignore[no-any-return]

    def _value(self, type_name: str, names: Names, then: _Unit) -> None:
        """Pass one value of any type."""
        as_list = list_type(type_name)
        if as_list:
            self._list(stored_type(as_list.item), as_list.length, names, then)
        elif type_name == STRING:
            self._string(names, then)
        elif type_name in SIZES:
            self._numbers(SIZES[type_name], SIZES[type_name], names)
        else:
            own = members(self._fields, type_name)
            following = [*map(self._unit_for, own.values()), then][1:]
            for (name, member), unit in zip(own.items(), following, strict=True):
                self._value(member, (*names, name), unit)

    def _numbers(self, size: int, total: int, names: Names) -> None:
        """Pass `total` bytes of numbers, each of one size."""
        self._align(size)
        if names in self._wanted:
            if not self._is_anchored:
                self._write(f"anchor{len(self.anchor_units)}({self._unit})")
                self.anchor_units.append(self._unit)
                self._is_anchored = True
            self.places[names] = Anchored(len(self.anchor_units) - 1, self._ahead)
        self._ahead += total

    def _string(self, names: Names, then: _Unit) -> None:
        self._mark_count(names)
        if then == "word":
            self._move("word = after_string[word]", "word")
        else:
            self._move("byte = 4 * word + 4 + words[word]", "byte")

    def _list(self, item: str, length: int | None, names: Names, then: _Unit) -> None:
        packing = packing_of(self._fields, item)
        if length is None:
            self._read_count(names)
            if packing:
                self._packed_sequence(packing)
            else:
                self._loop(item, names, then)
        elif packing:
            self._numbers(packing.size, length * packing.stride, names)
        else:
            self._write(f"{self._count} = {length}")
            self._loop(item, names, then)

    def _read_count(self, names: Names) -> None:
        count = self._count
        self._mark_count(names)
        self._write(f"{count} = words[word]")
        if names == self._each and self._most_items:
            limit = self._most_items
            self._write(f"if {count} > {limit}: refuse({count}, {limit})")
        self._ahead = WORD

    def _packed_sequence(self, packing: Packing) -> None:
        """Pass the count that has just been read, and its items. An empty sequence has no gap."""
        count = self._count
        item_words = packing.stride // WORD
        if packing.size < WORD:
            self._move(f"byte = 4 * word + 4 + {count} * {packing.stride}", "byte")
        elif packing.size == WORD:
            self._move(f"word += 1 + {count} * {item_words}", "word")
        else:
            end = f"((word + 1) | 1) + {count} * {item_words}"
            self._move(f"word = {end} if {count} else word + 1", "word")

    def _loop(self, item: str, names: Names, then: _Unit) -> None:
        """Pass items one by one. Each is followed by another, or by the next field."""
        unit: _Unit = "byte" if "byte" in (then, self._unit_for(item)) else "word"
        if not self._has_count(item):  # Else a count beyond the message's end stops the loop.
            self._settle("byte")
            self._write(f"if byte + {self._count} > size: return size + 1")
        self._settle(unit)
        count = self._count
        self._write(f"while {count}:")
        self._depth += 1
        self._forget_position()
        is_main_list = names == self._each and self._depth == 1
        if is_main_list and self._has_count(item) and self._unit_for(item) == "word":
            self._shortcut(count)
        self._write(f"{count} -= 1")
        self._value(item, (*names, ITEM), unit)
        self._settle(unit)
        self._depth -= 1
        self._forget_position()

    def _shortcut(self, count: str) -> None:
        """Pass the next items that have a known shape, as `cdr_shapes.py` explains.

        The last item is always walked, because a shape does not say at which byte it ends.
        """
        self._settle("word")
        self._write(f"while has_shape[word] and {count} > 1:")
        self._write("    passed(word)")
        self._write("    word += shape_length")
        self._write(f"    {count} -= 1")
        self._write("walked(word)")

    def _mark_count(self, names: Names) -> None:
        self._settle("word")
        mark = _UNWANTED
        if names in self._wanted:
            self.highest_mark += 1
            mark = self.highest_mark
            self.places[names] = mark
        self._write(f"marks[word] = {mark}")

    def _align(self, size: int) -> None:
        """Go on to a multiple of some bytes."""
        if size >= WORD and self._unit == "byte":
            self._settle("word")
        if size <= self._aligned:
            self._ahead = _round_up(self._ahead, size)
            return
        if self._unit == "word":
            words_ahead = _round_up(self._ahead, WORD) // WORD
            self._move(f"word = (word + {words_ahead}) | 1" if words_ahead else "word |= 1", "word")
        else:
            self._move(f"byte = (byte + {self._ahead + 1}) & -2", "byte")
        self._aligned = size

    def _settle(self, unit: _Unit) -> None:
        """Bring the position into the variable of a unit. For words, it is rounded up."""
        ahead = self._ahead
        if self._unit == "word" and unit == "byte":
            self._move(f"byte = 4 * word + {ahead}", unit)
        elif self._unit == "byte" and unit == "word":
            self._move(f"word = (byte + {ahead + WORD - 1}) >> 2", unit)
        elif ahead:
            step = ahead if unit == "byte" else _round_up(ahead, WORD) // WORD
            self._move(f"{unit} += {step}", unit)

    def _move(self, statement: str, unit: _Unit) -> None:
        """Write a statement that leaves the very position in the variable of a unit."""
        self._write(statement)
        self._unit = unit
        self._forget_position()

    def _forget_position(self) -> None:
        self._ahead = 0
        self._aligned = WORD if self._unit == "word" else 1
        self._is_anchored = False

    def _write(self, statement: str) -> None:
        self._lines.append("    " * self._depth + statement)

    @property
    def _count(self) -> str:
        """The variable for the count of a list at the present depth."""
        return f"count{self._depth}"

    def _unit_for(self, type_name: str) -> _Unit:
        return "byte" if first_size(self._fields, type_name) < WORD else "word"

    def _has_count(self, type_name: str) -> bool:
        as_list = list_type(type_name)
        if as_list:
            return as_list.length is None or self._has_count(stored_type(as_list.item))
        if type_name == STRING or type_name in SIZES:
            return type_name == STRING
        return any(map(self._has_count, members(self._fields, type_name).values()))
