"""Changes the fields of definitions in a domain's text, and leaves its comments and layout alone."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from itertools import pairwise

from icarus_ros.errors import Place
from icarus_ros.language.model import Domain, Pattern
from icarus_ros.language.reader import Form, Group, Word, read_forms, show
from icarus_ros.language.text import LINE_END, fold

# The usual order of fields. Any other field goes last.
_ORDER = (":percepts", ":conds", ":tests", ":requires", ":action", ":adds", ":deletes", ":clears")
_EMPTY_FIELD = re.compile(r"\S+\s*\(\s*\)")
_COMMENT = re.compile(r"[ \t]*;[^\r\n]*")
_CLOSING_AND_COMMENT = re.compile(rf"([ \t]*\))?({_COMMENT.pattern})")


class _Offsets:
    """Where in a text the forms that were read from it lie."""

    def __init__(self, text: str) -> None:
        self._line_starts = [0, *(end.end() for end in LINE_END.finditer(text))]

    def of(self, place: Place) -> int:
        return self._line_starts[place.line - 1] + place.column - 1

    def start(self, form: Form) -> int:
        return self.of(form.place)

    def end(self, form: Form) -> int:
        """The offset just after the form."""
        if isinstance(form, Word):
            return self.start(form) + len(form.text)
        return self.of(form.end) + 1


@dataclass(frozen=True)
class _WrittenField:
    """One `:keyword value` pair, as it stands in the text."""

    keyword: Form
    value: Form


class Definition:
    """The editable `text` of one definition, with the indent before it and any comment after it."""

    def __init__(self, text: str, newline: str) -> None:
        self._newline = newline
        self._read(text)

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
        while True:  # Each cut moves the other items, so they are looked up anew.
            group = self._list(keyword)
            copies = [form for form in group.items if _spelling(form) == item]
            if not copies:
                break
            self._cut(group, copies[0], copies[0])
        field = self._fields[keyword]
        written = self.text[self._offsets.start(field.keyword) : self._offsets.end(field.value)]
        if _EMPTY_FIELD.fullmatch(written):
            self._cut(self._form, field.keyword, field.value)

    def perceive(self, pattern: Pattern) -> None:
        """Add a pattern, or only its attributes if its subject has one."""
        existing = self._pattern_of(str(pattern.subject))
        if existing is None:
            self.add(":percepts", str(pattern))
            return
        given = {_spelling(name) for name in existing.items[2::2]}
        missing = [f"{name} {value}" for name, value in pattern.attributes if name not in given]
        if missing:
            self._append(existing, " ".join(missing))

    def put(self, keyword: str, value: str) -> None:
        """Give a field a value. A new field goes in its usual place, laid out like the first."""
        if self.has(keyword):
            old = self._fields[keyword].value
            self._splice(self._offsets.start(old), self._offsets.end(old), value)
            return
        field = f"{keyword} ".ljust(self._keyword_width()) + value
        following = self._field_to_follow(keyword)
        if following:
            start = self._offsets.start(following.keyword)
            self._splice(start, start, field + self._separator())
        else:
            self._put_last(field)

    def _put_last(self, field: str) -> None:
        end = self._offsets.end(self._form.items[-1])
        addition = self._separator() + field
        tail = _CLOSING_AND_COMMENT.match(self.text, end)
        if tail and self._is_stacked():
            # The comment stays beside what it is about, and the closing parenthesis moves down.
            closing, comment = tail.groups(default="")
            self._splice(end, tail.end(), " " * len(closing) + comment + addition + closing)
        else:
            self._splice(end, end, addition)

    def _field_to_follow(self, keyword: str) -> _WrittenField | None:
        """The field before which a new one goes, or None if the new one goes last."""
        if keyword not in _ORDER:
            return None
        earlier = _ORDER[: _ORDER.index(keyword)]
        following = None
        for name, field in reversed(self._fields.items()):
            if name in earlier:
                break
            following = field
        return following

    def _is_stacked(self) -> bool:
        """Whether the fields run over several lines."""
        *_, last = self._fields.values()
        return last.keyword.place.line > self._form.place.line

    def _separator(self) -> str:
        """What stands between two fields: a space, or a new line and its indent."""
        if not self._is_stacked():
            return " "
        keywords = [field.keyword for field in self._fields.values()]
        first_is_below_name = keywords[0].place.line > self._form.place.line
        example = keywords[0] if first_is_below_name else keywords[-1]
        start = self._offsets.start(example)
        line_start = start - (example.place.column - 1)
        return self._newline + re.sub(r"\S", " ", self.text[line_start:start])

    def _keyword_width(self) -> int:
        """The columns that a keyword is padded to, so that its value lines up with the first."""
        if not self._is_stacked():
            return 0
        first, *_ = self._fields.values()
        return first.value.place.column - first.keyword.place.column

    def _pattern_of(self, subject: str) -> Group | None:
        if not self.has(":percepts"):
            return None
        for pattern in self._list(":percepts").items:
            if isinstance(pattern, Group) and _spelling(pattern.items[1]) == subject:
                return pattern
        return None

    def _list(self, keyword: str) -> Group:
        value = self._fields[keyword].value
        assert isinstance(value, Group)
        return value

    def _append(self, group: Group, text: str) -> None:
        if group.items:
            end = self._offsets.end(group.items[-1])
            self._splice(end, end, " " + text)
        else:
            inside = self._offsets.start(group) + 1
            self._splice(inside, inside, text)

    def _cut(self, group: Group, first: Form, last: Form) -> None:
        """Remove some of a group's items, with the blanks on one side of them. Comments stay."""
        offsets = self._offsets
        start = offsets.start(first)
        end = offsets.end(last)
        comments = self._between_words(first) if first is last else ""
        if comments.strip():
            self._splice(start, end, comments)
            return
        for left, right in pairwise(group.items):
            if left is last and self._is_blank(end, offsets.start(right)):
                self._splice(start, offsets.start(right), "")
                return
        for left, right in pairwise(group.items):
            if right is first and self._is_blank(offsets.end(left), start):
                self._splice(offsets.end(left), end, "")
                return
        self._splice(start, end, "")

    def _is_blank(self, start: int, end: int) -> bool:
        return not self.text[start:end].strip()

    def _between_words(self, form: Form) -> str:
        """The blanks and comments within a form."""
        if isinstance(form, Word):
            return ""
        offsets = self._offsets
        done = offsets.start(form) + 1
        pieces = []
        for item in form.items:
            pieces += [self.text[done : offsets.start(item)], self._between_words(item)]
            done = offsets.end(item)
        return "".join(pieces) + self.text[done : offsets.of(form.end)]

    def _splice(self, start: int, end: int, text: str) -> None:
        self._read(self.text[:start] + text + self.text[end:])

    def _read(self, text: str) -> None:
        (form,) = read_forms(text, Place(""))
        assert isinstance(form, Group)
        self.text = text
        self._form = form
        self._offsets = _Offsets(text)
        after_parameters = form.items[2:]
        pairs = zip(after_parameters[::2], after_parameters[1::2], strict=True)
        self._fields = {_spelling(word): _WrittenField(word, value) for word, value in pairs}


def _spelling(form: Form) -> str:
    """The form as text, in which case and layout do not count."""
    return fold(show(form))


def replace_definitions(
    domain: Domain, places: Collection[Place], edit: Callable[[Place, Definition], None]
) -> str:
    """The domain's text, once `edit` has had each of the definitions that begin at those places."""
    text = domain.text
    offsets = _Offsets(text)
    first_line_end = LINE_END.search(text)
    newline = first_line_end.group() if first_line_end else "\n"
    pieces = []
    done = 0
    for form in read_forms(text, Place(domain.source)):
        if form.place not in places:
            continue
        start = offsets.start(form)
        end = offsets.end(form)
        comment = _COMMENT.match(text, end)
        if comment:
            end = comment.end()
        indent = " " * (form.place.column - 1)
        definition = Definition(indent + text[start:end], newline)
        edit(form.place, definition)
        pieces += [text[done:start], definition.text.removeprefix(indent)]
        done = end
    return "".join([*pieces, text[done:]])
