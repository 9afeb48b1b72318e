"""The `:keyword value` pairs of a definition, and which of them each kind of definition takes."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import zip_longest
from typing import TypeVar

from icarus_ros.errors import InputError, Place, Problem, likeliest, refuse, unknown
from icarus_ros.language import phrases
from icarus_ros.language.expressions import Expression
from icarus_ros.language.model import Body
from icarus_ros.language.reader import Form, Group, Word, expected, show
from icarus_ros.language.text import fold
from icarus_ros.language.together import TOGETHER

MAX_ITEMS = 64

_ANY_SKILL = (":percepts", ":conds", ":tests", ":adds", ":deletes", ":guard", ":expects", ":tries")
_FIELDS = {
    "a concept": (":percepts", ":positives", ":negatives", ":tests", ":reward", ":learned"),
    "a remembered concept": (":remembered", ":reward"),
    "a perceived quantity": (":percepts", ":tests", ":value"),
    "a remembered quantity": (":remembered", ":value"),
    "an item of :whenever": (":conds", ":tests", ":adds", ":deletes", ":changes"),
    "a skill with :skills": (*_ANY_SKILL, ":skills", ":learned"),
    "a skill with an :action": (
        *_ANY_SKILL, ":action", ":requires", ":success", ":duration", ":deadline", ":features",
        ":id", ":removes", ":clears", ":interruptible", ":on-failure", ":optional", ":repeatable",
        ":uses", ":changes", ":whenever",
    ),
}  # fmt: skip
_BINDING = (":percepts", ":positives", ":conds", ":skills")  # The fields that bind variables.
_ALL_FIELDS = {keyword for keywords in _FIELDS.values() for keyword in keywords}

T = TypeVar("T")


@contextmanager
def noting(problems: list[Problem]) -> Iterator[None]:
    """Add an input error's problems to `problems` and go on, so that one pass finds them all."""
    try:
        yield
    except InputError as error:
        problems.extend(error.problems)


class Fields:
    """The `:keyword value` pairs of one definition. A bad value is noted and left out."""

    def __init__(
        self, forms: tuple[Form, ...], problems: list[Problem], quantities: phrases.Quantities
    ) -> None:
        self.problems = problems
        self.quantities = quantities
        self.whole = True
        """Whether all that binds variables could be read."""
        self.given: dict[str, Form] = {}
        self.places: dict[str, Place] = {}
        for word, value in zip_longest(forms[::2], forms[1::2]):
            if not _is_keyword(word):
                raise expected("a keyword such as :percepts (is a parenthesis misplaced?)", word)
            keyword = fold(show(word))
            if value is None or _is_keyword(value):
                raise refuse(word.place, f"{keyword} has no value")
            self._add(keyword, value, word.place)

    def _add(self, keyword: str, value: Form, place: Place) -> None:
        if keyword == TOGETHER:
            raise refuse(
                place, f"{TOGETHER} goes within :skills, as in :skills (({TOGETHER} (a) (b)))"
            )
        if keyword not in _ALL_FIELDS:
            self.problems.append(Problem(place, unknown("keyword", keyword, _ALL_FIELDS)))
            # Reading it as the likely one keeps a slip from being reported many times over.
            keyword = likeliest(keyword, _ALL_FIELDS - self.given.keys())
            if not keyword:
                self.whole = False
                return
        if keyword in self.given:
            self.problems.append(Problem(place, f"{keyword} is given twice"))
        self.given[keyword] = value
        self.places[keyword] = place

    def allow_those_of(self, what: str) -> None:
        """Note each field that does not belong in this kind of definition."""
        for keyword in self.given.keys() - _FIELDS[what]:
            cause = f"{keyword} does not belong in {what}, which takes {' '.join(_FIELDS[what])}"
            hint = "; a skill needs :action or :skills" if what == "a concept" else ""
            self.problems.append(Problem(self.places[keyword], cause + hint))

    def one(self, keyword: str, parse: Callable[[Form], T], default: T) -> T:
        """A field's value, or the `default` if that is absent or bad."""
        if keyword in self.given:
            with noting(self.problems):
                return parse(self.given[keyword])
        return default

    def many(self, keyword: str, parse: Callable[[Form], T]) -> tuple[T, ...]:
        """The good items of a field whose value is a list of lists."""
        parsed = []
        before = len(self.problems)
        items: tuple[Form, ...] = self.one(keyword, list_items, ())
        for item in items:
            with noting(self.problems):
                parsed.append(parse(item))
        if keyword in _BINDING and len(self.problems) > before:
            self.whole = False
        return tuple(parsed)

    def arithmetic(self, form: Form) -> Expression:
        return phrases.expression(form, "number", self.quantities)

    def tests(self) -> tuple[Expression, ...]:
        return self.many(":tests", lambda form: phrases.expression(form, "truth", self.quantities))

    def conditions(self, keyword: str) -> Body:
        conditions = self.many(keyword, phrases.condition)
        return Body(
            positives=tuple(literal for holds, literal in conditions if holds),
            negatives=tuple(literal for holds, literal in conditions if not holds),
        )


def _is_keyword(form: Form) -> bool:
    return isinstance(form, Word) and form.text.startswith(":")


def list_items(form: Form) -> tuple[Form, ...]:
    if not isinstance(form, Group) or any(isinstance(item, Word) for item in form.items):
        raise expected("a list of lists, with double parentheses as in ((on ?a ?b))", form)
    if len(form.items) > MAX_ITEMS:
        raise refuse(form.place, f"this list is over the limit of {MAX_ITEMS} items")
    return form.items
