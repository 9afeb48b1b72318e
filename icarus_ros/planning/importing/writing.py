"""Lays out the definitions of an imported domain."""

from collections.abc import Mapping, Sequence

_LINE_LENGTH = 85
"""How many characters of a list go on one line."""

_LIST_INDENT = 13
"""The column at which a list's items begin, after its key."""


def definition(name: object, fields: Mapping[str, object]) -> str:
    """One definition in our language, with the fields that are not empty. Lists are wrapped."""
    lines = [f"({name}"]
    for key, value in fields.items():
        if value:
            text = f"({_wrapped(value)})" if isinstance(value, list) else value
            lines.append(f" {key:<10} {text}")
    return "\n".join(lines) + ")"


def _wrapped(parts: list[object]) -> str:
    lines: list[str] = []
    for text in map(str, parts):
        if lines and len(lines[-1]) + len(text) <= _LINE_LENGTH:
            lines[-1] += f" {text}"
        else:
            lines.append(text)
    line_break = "\n" + " " * _LIST_INDENT
    return line_break.join(lines)


def on_one_line(fields: Mapping[str, Sequence[object]]) -> str:
    """The fields that are not empty, in parentheses."""
    texts = [f"{key} ({' '.join(map(str, value))})" for key, value in fields.items() if value]
    return f"({' '.join(texts)})"
