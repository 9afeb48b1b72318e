"""Random message types, paths into them, and messages of any type."""

import struct
from types import SimpleNamespace

from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from icarus_ros.messages.field_paths import SAME_INDEX, list_type
from support.serialising import NUMBERS

ROOT_TYPE = "odd/msg/T0"
_SIMPLE = [*(name for name in NUMBERS if name != "byte"), *["string"] * 6, *["float64"] * 3]


def random_types(rng):
    """A type store with `ROOT_TYPE`, which has a list of `items`, and the types that it is made of."""
    store = get_typestore(Stores.EMPTY)
    count = rng.randint(2, 4)
    types = {}
    for number in range(count):
        nested = [f"T{other}" for other in range(number + 1, count)]
        alike = [rng.choice(_SIMPLE)] if number and rng.random() < 0.3 else None
        lines = []
        for field in range(rng.randint(0 if number > 1 else 1, 5)):
            kind = rng.choice(alike or (nested if nested and rng.random() < 0.4 else _SIMPLE))
            suffix = "" if alike else rng.choice(["", "", "", "", "[]", "[]", "[<=70]", "[2]"])
            lines.append(f"{kind}{suffix} f{field}")
        if number == 0:
            item = rng.choice(["T1", "T1", "T1", *nested, rng.choice(_SIMPLE)])
            lines.insert(rng.randrange(len(lines) + 1), f"{item}[] items")
        types |= get_types_from_msg("\n".join(lines), f"odd/msg/T{number}")
    store.register(types)
    return store


def random_path(rng, fields, kind, whole_lists):
    """Steps from a value of some type to a number or a string, or to a list, and the type that they reach."""
    steps = []
    while True:
        as_list = list_type(kind)
        if as_list and whole_lists(as_list) and rng.random() < 0.4:
            return tuple(steps), kind
        if as_list:
            steps.append(rng.choice([0, 0, 1, 3, SAME_INDEX]))
            kind = as_list.item
        elif kind in fields:
            name, kind = rng.choice(list(fields[kind].items()))
            steps.append(name)
        else:
            return tuple(steps), kind


def random_number(rng, kind):
    if kind == "bool":
        return rng.random() < 0.5
    if kind.startswith("float"):
        return rng.uniform(-9, 9)
    letter = "<" + NUMBERS[kind]
    (number,) = struct.unpack(letter, rng.randbytes(struct.calcsize(letter)))
    return number


def random_text(rng):
    return "".join(rng.choices("aZé字 \0", k=rng.choice([0, 1, 2, 3, 4, 5, 7, 8, 12])))


def random_message(rng, fields, kind, special=lambda path, kind: None, path=""):
    """`special` is asked first for each value, given its dotted path. For a list it gives the length."""
    as_list = list_type(kind)
    given = special(path, kind)
    if as_list:
        length = as_list.length or (rng.choice([0, 1, 1, 2, 4]) if given is None else given)
        return [random_message(rng, fields, as_list.item, special, path) for _ in range(length)]
    if given is not None:
        return given
    if kind in fields:
        values = {
            name: random_message(rng, fields, member, special, f"{path}.{name}")
            for name, member in fields[kind].items()
        }
        return SimpleNamespace(**values)
    return random_text(rng) if kind == "string" else random_number(rng, kind)
