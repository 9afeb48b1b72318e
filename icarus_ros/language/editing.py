"""Changes the fields of definitions in a domain's text, and leaves its comments and layout alone."""

import re
from collections.abc import Callable, Collection
from itertools import pairwise

from icarus_ros.errors import Place
from icarus_ros.language.model import Domain, Pattern
from icarus_ros.language.reader import Form, Group, Word, read_forms, show
from icarus_ros.language.text import LINE_END, fold

_ORDER = (":percepts", ":conds", ":tests", ":requires", ":action", ":adds", ":deletes", ":clears")


class _Offsets:
    """Where in a text the forms that were read from it lie."""

    def __init__(self, text: str) -> None:
        self._lines = [0, *(end.end() for end in LINE_END.finditer(text))]

    def of(self, place: Place) -> int:
        return self._lines[place.line - 1] + place.column - 1

    def start(self, form: Form) -> int:
        return self.of(form.place)

    def end(self, form: Form) -> int:
        return (
            self.start(form) + len(form.text) if isinstance(form, Word) else self.of(form.end) + 1
        )


class Definition:
    """The `text` of one definition, with the indent before it and any comment after it."""

    def __init__(self, text: str, newline: str) -> None:
        self._newline = newline
        self.text = ""
        self._splice(0, 0, text)

    def has(self, keyword: str) -> bool:
        return keyword in self._fields

    def add(self, keyword: str, item: str) -> None:
        """Put an item last in a field's list, which it need not have yet."""
        if self.has(keyword):
            self._append(self._list(keyword), item)
        else:
            self.put(keyword, f"({item})")

    def remove(self, keyword: str, item: str) -> None:
        """Take an item out of a field's list, and the field too if nothing is left in it."""
        while found := [x for x in self._list(keyword).items if fold(show(x)) == item]:
            self._cut(self._list(keyword), found[0], found[0])
        word, value = self._fields[keyword]
        if re.fullmatch(r"\S+\s*\(\s*\)", self.text[self._at.start(word) : self._at.end(value)]):
            self._cut(self._form, word, value)

    def perceive(self, pattern: Pattern) -> None:
        """Add a pattern, or only its attributes if its subject has one."""
        for own in self._list(":percepts").items if self.has(":percepts") else ():
            if isinstance(own, Group) and fold(show(own.items[1])) == str(pattern.subject):
                given = {fold(show(name)) for name in own.items[2::2]}
                if pairs := [f"{a} {value}" for a, value in pattern.attributes if a not in given]:
                    self._append(own, " ".join(pairs))
                return
        self.add(":percepts", str(pattern))

    def put(self, keyword: str, value: str) -> None:
        """Give a field a value. A new field goes in its usual place, laid out like the first."""
        at = self._at
        if self.has(keyword):
            old = self._fields[keyword][1]
            return self._splice(at.start(old), at.end(old), value)
        first, first_value = next(iter(self._fields.values()))
        last = list(self._fields.values())[-1][0]
        stacked = last.place.line > self._form.place.line
        model = first if first.place.line > self._form.place.line else last
        indent = re.sub(
            r"\S", " ", self.text[at.start(model) - model.place.column + 1 : at.start(model)]
        )
        gap = self._newline + indent if stacked else " "
        width = first_value.place.column - first.place.column if stacked else 0
        field = f"{keyword} ".ljust(width) + value
        earlier = _ORDER[: _ORDER.index(keyword)] if keyword in _ORDER else self._fields
        words = [word for word, _ in self._fields.values()]
        after = max((i + 1 for i, name in enumerate(self._fields) if name in earlier), default=0)
        if after < len(words):
            return self._splice(at.start(words[after]), at.start(words[after]), field + gap)
        end = at.end(self._form.items[-1])
        comment = re.match(r"([ \t]*\))?([ \t]*;[^\r\n]*)", self.text[end:]) if stacked else None
        if comment:  # It stays beside what it is about.
            kept = " " * len(comment[1] or "") + comment[2]
            return self._splice(end, end + comment.end(), kept + gap + field + (comment[1] or ""))
        return self._splice(end, end, gap + field)

    def _list(self, keyword: str) -> Group:
        value = self._fields[keyword][1]
        assert isinstance(value, Group)
        return value

    def _append(self, group: Group, text: str) -> None:
        end = self._at.end(group.items[-1]) if group.items else self._at.start(group) + 1
        self._splice(end, end, " " * bool(group.items) + text)

    def _cut(self, group: Group, first: Form, last: Form) -> None:
        """Remove some of a group's items, with the blanks on one side of them. Comments stay."""
        at = self._at
        start = at.start(first)
        end = at.end(last)
        if first is last and (inside := self._between_words(first)).strip():
            return self._splice(start, end, inside)
        for left, right in pairwise(group.items):
            if left is last and not self.text[end : at.start(right)].strip():
                return self._splice(start, at.start(right), "")
        for left, right in pairwise(group.items):
            if right is first and not self.text[at.end(left) : start].strip():
                return self._splice(at.end(left), end, "")
        return self._splice(start, end, "")

    def _between_words(self, form: Form) -> str:
        """The blanks and comments within a form."""
        if isinstance(form, Word):
            return ""
        at = self._at
        done = self._at.start(form) + 1
        pieces = []
        for item in form.items:
            pieces += [self.text[done : at.start(item)], self._between_words(item)]
            done = at.end(item)
        return "".join(pieces) + self.text[done : at.of(form.end)]

    def _splice(self, start: int, end: int, text: str) -> None:
        self.text = self.text[:start] + text + self.text[end:]
        (form,) = read_forms(self.text, Place(""))
        assert isinstance(form, Group)
        self._form, self._at = form, _Offsets(self.text)
        pairs = zip(form.items[2::2], form.items[3::2], strict=True)
        self._fields = {fold(show(word)): (word, value) for word, value in pairs}


def replace_definitions(
    domain: Domain, places: Collection[Place], edit: Callable[[Place, Definition], None]
) -> str:
    """The domain's text, once `edit` has had each of the definitions that begin at those places."""
    text = domain.text
    at = _Offsets(domain.text)
    newline = found.group() if (found := LINE_END.search(text)) else "\n"
    pieces = []
    done = 0
    for form in (form for form in read_forms(text, Place(domain.source)) if form.place in places):
        start = at.start(form)
        end = at.end(form)
        comment = re.compile(r"[ \t]*;[^\r\n]*").match(text, end)
        end = comment.end() if comment else end
        indent = " " * (form.place.column - 1)
        edit(form.place, definition := Definition(indent + text[start:end], newline))
        pieces += [text[done:start], definition.text.removeprefix(indent)]
        done = end
    return "".join([*pieces, text[done:]])
