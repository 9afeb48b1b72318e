"""The values that a problem gives its functions at first, and how a world states them."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping

from icarus_ros.language.facts import BLANK, TABLE
from icarus_ros.language.model import Literal, Row
from icarus_ros.language.text import fold
from icarus_ros.language.value_facts import show_value, value_fact

Values = dict[str, dict[Row, float]]
"""By each function's name."""

_LEAST_IN_TABLE = 9
_MOST_CELLS_PER_VALUE = 4

_COMMENT = re.compile(r";[^\r\n]*")
_INIT = re.compile(r"\(\s*:init\b[^:]*", re.IGNORECASE)
_VALUE = re.compile(
    r"(?P<timed>\(\s*at\s+[\d.]+\s*)?\(\s*=\s*\((?P<function>[^()]+)\)\s*"
    r"(?P<value>[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?)\s*\)",
    re.IGNORECASE,
)
_NOT_LINE_END = re.compile(r"[^\r\n]")


def take_values(problem: str) -> tuple[Values, str]:
    """The values in a checked problem's `:init`, and its text without them.

    There may be tens of thousands, which our reader would take a second over.
    """
    values: Values = defaultdict(dict)

    def take(match: re.Match[str]) -> str:
        if match["timed"]:
            return match[0]
        name, *objects = fold(match["function"]).split()
        values[name][tuple(objects)] = float(match["value"])
        return _NOT_LINE_END.sub("", match[0]) if "\n" in match[0] else ""

    text = _INIT.sub(lambda init: _VALUE.sub(take, init[0]), _COMMENT.sub("", problem))
    return values, text


def value_texts(quantity: str, values: Mapping[Row, float]) -> Iterator[str]:
    """A table if that would be well filled, and otherwise a fact for each value."""
    rows = dict.fromkeys(objects[:-1] for objects in values)
    columns = list(dict.fromkeys(objects[-1] for objects in values if objects))
    is_full = len(rows) * len(columns) <= _MOST_CELLS_PER_VALUE * len(values)
    if len(values) < _LEAST_IN_TABLE or len(rows) == 1 or not is_full:
        for objects, value in values.items():
            yield str(Literal(*value_fact((quantity, objects), value)))
        return
    places = [row[-1] for row in rows]
    if set(places) == set(columns):
        columns = list(dict.fromkeys(places))
    cells = {objects: show_value(value) for objects, value in values.items()}
    lines = [["", *columns]]
    lines += [
        [" ".join(row), *(cells.get((*row, each), BLANK) for each in columns)] for row in rows
    ]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    texts = [" ".join(map(str.rjust, line, widths)) for line in lines]
    yield "\n ".join([f"({TABLE} {quantity}", *(f"({text})" for text in texts)]) + ")\n"
