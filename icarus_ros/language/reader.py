"""The reader: text to nested lists of words, each with its place."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from icarus_ros.errors import InputError, Place, refuse
from icarus_ros.language.text import MAX_NESTING

# A line's end, a comment's mark, a parenthesis, or a word, which stops short of any of those.
_TOKEN = re.compile(r"\r\n?|\n|#\||\|#|[();]|(?:(?!#\||\|#)[^\s();])+")
# Other languages' punctuation, and the quotes, dashes and unseen marks of a word processor.
_STRAY = re.compile(r"[,\"'`\[\]{}\u2018\u2019\u201c\u201d\u2013\u2212\x00-\x1f\u200b\ufeff]")


@dataclass(frozen=True, slots=True)
class Word:
    """A name, variable, keyword or number, as it was spelled."""

    text: str
    place: Place


@dataclass(frozen=True, slots=True)
class Group:
    """Whatever stands between a pair of parentheses. The closing one is at `end`."""

    items: tuple["Form", ...]
    place: Place
    end: Place


Form = Word | Group


def read_forms(text: str, start: Place) -> list[Form]:
    """Read all of `text`, which begins at `start`, leaving out `;` and `#| |#` comments."""
    open_groups: list[tuple[Place, list[Form]]] = []
    items: list[Form] = []
    for token, place in _tokens(text, start):
        if token == "(":
            if len(open_groups) == MAX_NESTING:
                raise refuse(place, f"parentheses nest deeper than the limit of {MAX_NESTING}")
            open_groups.append((place, items))
            items = []
        elif token == ")":
            if not open_groups:
                raise refuse(place, "this ')' closes nothing")
            opened, outer = open_groups.pop()
            outer.append(Group(tuple(items), opened, place))
            items = outer
        else:
            items.append(_word(token, place))
    if open_groups:
        outermost, _ = open_groups[0]
        raise refuse(outermost, "this '(' is never closed")
    return items


def _word(token: str, place: Place) -> Word:
    stray = _STRAY.search(token)
    if stray:
        raise refuse(
            place,
            f"unexpected {stray.group()!r} in {token!r}; separate words with spaces, "
            "leave names unquoted, and write numbers like -0.5",
        )
    return Word(token, place)


def _tokens(text: str, start: Place) -> Iterator[tuple[str, Place]]:
    line = max(start.line, 1)
    column_zero = -max(start.column, 1)  # The offset just before this line's first column.
    in_line_comment = False
    block_comments: list[Place] = []
    for match in _TOKEN.finditer(text):
        token = match.group()
        if token[0] in "\r\n":
            line += 1
            column_zero = match.end() - 1
            in_line_comment = False
            continue
        if in_line_comment:
            continue
        place = Place(start.source, line, match.start() - column_zero)
        if token == "#|":
            block_comments.append(place)
        elif token == "|#":
            if not block_comments:
                raise refuse(place, "this '|#' closes no comment")
            block_comments.pop()
        elif block_comments:
            continue
        elif token == ";":
            in_line_comment = True
        else:
            yield token, place
    if block_comments:
        raise refuse(block_comments[0], "this '#|' comment is never closed")


def expected(what: str, found: Form) -> InputError:
    """The error for a form of the wrong shape."""
    text = show(found)
    shown = text if len(text) <= 60 else text[:57] + "..."
    return refuse(found.place, f"expected {what}, found '{shown}'")


def show(form: Form) -> str:
    """The form as text, on one line."""
    return form.text if isinstance(form, Word) else f"({' '.join(map(show, form.items))})"
