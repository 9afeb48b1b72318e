"""Definitions: forms to concept clauses and skill decompositions."""

import math
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import zip_longest
from typing import TypeVar

from icarus_ros.errors import InputError, Place, Problem, likeliest, refuse, unknown
from icarus_ros.language import phrases
from icarus_ros.language.experience_keys import experience_key
from icarus_ros.language.expressions import Expression, Operation, Variable
from icarus_ros.language.guards import guard_parts
from icarus_ros.language.limits import MAX_SECONDS
from icarus_ros.language.model import (
    Action,
    Body,
    Change,
    Clause,
    Decomposition,
    Literal,
    Term,
    terms_of,
)
from icarus_ros.language.reader import Form, Group, Word, expected, show
from icarus_ros.language.text import as_number, fold
from icarus_ros.language.together import TOGETHER, read_subskill

DEFAULT_SUCCESS = 0.9
DEFAULT_DURATION = 5.0
_LEAST_DEFAULT_DEADLINE = 30.0  # Seconds.
_DURATIONS_TO_DEADLINE = 10  # By default, a step may take so many times its :duration.
_MOST_EXTENSION = 10  # Feedback may make a default deadline so many times as long.
MAX_TRIES = 10**6
NO_REWARD: Expression = 0.0
MAX_ITEMS = 64
MAX_WORDS = 1000
MAX_VARIABLES = 100

_ANY_SKILL = (":percepts", ":conds", ":tests", ":adds", ":deletes", ":guard", ":expects", ":tries")
_FIELDS = {
    "a concept": (":percepts", ":positives", ":negatives", ":tests", ":reward"),
    "a remembered concept": (":remembered", ":reward"),
    "a skill with :skills": (*_ANY_SKILL, ":skills"),
    "a skill with an :action": (
        *_ANY_SKILL, ":action", ":requires", ":success", ":duration", ":deadline", ":features",
        ":id", ":removes", ":clears", ":interruptible", ":on-failure", ":optional", ":repeatable",
        ":uses",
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


class _Fields:
    """The `:keyword value` pairs of one definition. A bad value is noted and left out."""

    def __init__(self, forms: tuple[Form, ...], problems: list[Problem]) -> None:
        self.problems = problems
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
        items: tuple[Form, ...] = self.one(keyword, _items, ())
        for item in items:
            with noting(self.problems):
                parsed.append(parse(item))
        if keyword in _BINDING and len(self.problems) > before:
            self.whole = False
        return tuple(parsed)


def _is_keyword(form: Form) -> bool:
    return isinstance(form, Word) and form.text.startswith(":")


def _items(form: Form) -> tuple[Form, ...]:
    if not isinstance(form, Group) or any(isinstance(item, Word) for item in form.items):
        raise expected("a list of lists, with double parentheses as in ((on ?a ?b))", form)
    if len(form.items) > MAX_ITEMS:
        raise refuse(form.place, f"this list is over the limit of {MAX_ITEMS} items")
    return form.items


def parse_head(form: Form) -> tuple[str, tuple[Variable, ...], tuple[Form, ...]]:
    """A definition's name, its parameters, and the forms after them."""
    what = "a definition such as (name (?x) :percepts ...)"
    head, rest = phrases.head_and_rest(form, what)
    name = phrases.name(head, what)
    if name in ("not", "goal"):
        raise refuse(head.place, f"'{name}' is part of the language and cannot be defined")
    if not rest or not isinstance(rest[0], Group):
        found = rest[0] if rest else form
        raise expected(f"the parameters of '{name}', such as (?x ?y) or ()", found)
    return name, _parameters(rest[0]), rest[1:]


def _parameters(group: Group) -> tuple[Variable, ...]:
    if len(group.items) > MAX_ITEMS:
        raise refuse(group.place, f"this list is over the limit of {MAX_ITEMS} items")
    parameters: list[Variable] = []
    for item in group.items:
        parameter = phrases.term(item)
        if not isinstance(parameter, Variable) or parameter in parameters:
            raise expected("a ?variable that is not yet a parameter", item)
        parameters.append(parameter)
    return tuple(parameters)


def parse_definition(form: Form, problems: list[Problem]) -> tuple[Clause | Decomposition, bool]:
    """One top-level form, less any field that adds to `problems`, and whether its bindings are whole.

    It defines a skill if it has `:action` or `:skills`, and otherwise a concept.
    """
    name, parameters, rest = parse_head(form)
    words = re.findall(r"[^\s()]+", show(form))
    variable_names = {word for word in words if word.startswith("?")}
    if len(words) > MAX_WORDS or len(variable_names) > MAX_VARIABLES:
        cause = f"'{name}' is over the limit of {MAX_WORDS:,} words or {MAX_VARIABLES} variables"
        raise refuse(form.place, f"{cause}; split it into several definitions")
    fields = _Fields(rest, problems)
    is_skill = ":action" in fields.given or ":skills" in fields.given
    parse = _decomposition if is_skill else _clause
    definition = parse(name, parameters, fields, form.place)
    return definition, fields.whole


def _clause(name: str, parameters: tuple[Variable, ...], fields: _Fields, place: Place) -> Clause:
    remembered = fields.one(":remembered", _flag, False)
    if not remembered:
        fields.given.pop(":remembered", None)
    fields.allow_those_of("a remembered concept" if remembered else "a concept")
    reward = fields.one(":reward", _arithmetic, NO_REWARD)
    body = Body(
        fields.many(":percepts", phrases.pattern),
        fields.many(":positives", phrases.belief),
        fields.many(":negatives", phrases.belief),
        fields.many(":tests", _test),
    )
    body = body.sorted_for(names=parameters, numbers=[reward])
    return Clause(name, parameters, body, reward, place, remembered)


def _decomposition(
    name: str, parameters: tuple[Variable, ...], fields: _Fields, place: Place
) -> Decomposition:
    primitive = ":action" in fields.given
    fields.allow_those_of("a skill with an :action" if primitive else "a skill with :skills")
    action = fields.one(":action", _only_action, None)
    subskills = fields.many(":skills", read_subskill)
    adds = fields.many(":adds", phrases.literal)
    deletes = fields.many(":deletes", phrases.literal)
    expects = fields.many(":expects", _change)
    on_failure = fields.many(":on-failure", _change)
    requires = _conditions(fields.many(":requires", phrases.condition))
    guard = _conditions(fields.many(":guard", phrases.condition))
    body = replace(
        _conditions(fields.many(":conds", phrases.condition)),
        percepts=fields.many(":percepts", phrases.pattern),
        tests=fields.many(":tests", _test),
    )
    removes: tuple[Term, ...] = fields.one(":removes", _objects, ())
    clears = fields.many(":clears", phrases.literal)
    uses = fields.one(":uses", _resources, None)
    features = fields.many(":features", _feature)
    if len(dict(features)) < len(features):
        fields.problems.append(Problem(fields.places[":features"], "two features have one name"))
    duration = fields.one(":duration", _seconds, DEFAULT_DURATION)
    default_deadline = max(_LEAST_DEFAULT_DEADLINE, _DURATIONS_TO_DEADLINE * duration)
    written_deadline = fields.one(":deadline", _deadline, None)

    literals = [*subskills, *adds, *deletes, *clears, *requires.literals, *guard.literals]
    literals += [literal for literal, _ in expects + on_failure]
    literals += [each for each in uses or () if isinstance(each, Literal)]
    used = [each for each in uses or () if not isinstance(each, Literal)]
    arguments = action.arguments if action else ()
    computed = [argument for argument in arguments if isinstance(argument, Operation)]
    body = body.sorted_for(
        names=[*parameters, *terms_of(*literals), *removes, *used],
        numbers=[*computed, *dict(features).values()],
    )

    decomposition = Decomposition(
        name,
        parameters,
        body,
        requires,
        action,
        subskills,
        adds,
        deletes,
        success=fields.one(":success", _probability, DEFAULT_SUCCESS),
        duration=duration,
        deadline=written_deadline or default_deadline,
        features=features,
        key="",
        place=place,
        removes=removes,
        clears=clears,
        interruptible=fields.one(":interruptible", _flag, False),
        last_deadline=written_deadline or _MOST_EXTENSION * default_deadline,
        guards=guard_parts(guard, body.bound.union(parameters)) if guard.literals else (),
        expects=expects,
        on_failure=on_failure,
        tries=fields.one(":tries", _tries, None),
        optional=fields.one(":optional", _flag, False),
        repeatable=fields.one(":repeatable", _flag, False),
        uses=uses,
    )
    label = fields.one(":id", lambda form: phrases.name(form, "a name"), "")
    key = f"{name}/{label}" if label else experience_key(decomposition)
    return replace(decomposition, key=key)


def _conditions(conditions: tuple[tuple[bool, Literal], ...]) -> Body:
    return Body(
        positives=tuple(literal for holds, literal in conditions if holds),
        negatives=tuple(literal for holds, literal in conditions if not holds),
    )


def _change(form: Form) -> Change:
    holds, inner = phrases.negation(form)
    return phrases.literal(inner), holds


def _tries(form: Form) -> int:
    tries = phrases.number(form)
    if not (1 <= tries <= MAX_TRIES and tries.is_integer()):
        raise expected(f"a whole number from 1 to {MAX_TRIES:,}", form)
    return int(tries)


def _deadline(form: Form) -> float:
    if isinstance(form, Word) and fold(form.text) == "none":
        return math.inf
    if not isinstance(form, Word) or as_number(form.text, form.place) is None:
        raise expected("seconds, or none", form)
    return _seconds(form)


def _flag(form: Form) -> bool:
    if not isinstance(form, Word) or fold(form.text) not in ("true", "false"):
        raise expected("true or false", form)
    return fold(form.text) == "true"


def _objects(form: Form) -> tuple[Term, ...]:
    if not isinstance(form, Group) or len(form.items) > MAX_ITEMS:
        raise expected("a list of objects, as in (?part)", form)
    return tuple(map(phrases.term, form.items))


def _resources(form: Form) -> tuple[Term | Literal, ...]:
    if not isinstance(form, Group) or len(form.items) > MAX_ITEMS:
        raise expected("a list of resources, as in (?arm zone)", form)
    return tuple(
        phrases.literal(item) if isinstance(item, Group) else phrases.term(item)
        for item in form.items
    )


def _arithmetic(form: Form) -> Expression:
    return phrases.expression(form, "number")


def _feature(form: Form) -> tuple[str, Expression]:
    what = "a feature's name and its value, such as (mass ?m)"
    name, rest = phrases.head_and_rest(form, what)
    if len(rest) != 1:
        raise expected(what, form)
    return phrases.name(name, what), _arithmetic(rest[0])


def _test(form: Form) -> Expression:
    return phrases.expression(form, "truth")


def _only_action(form: Form) -> Action:
    actions = _items(form)
    if len(actions) != 1:
        raise expected("exactly one action, as in ((*open ?door)); use :skills for several", form)
    return phrases.action(actions[0])


def _probability(form: Form) -> float:
    probability = phrases.number(form)
    if not 0 < probability <= 1:
        raise expected("a probability above 0 and at most 1", form)
    return probability


def _seconds(form: Form) -> float:
    seconds = phrases.number(form)
    if not 0 < seconds <= MAX_SECONDS:
        raise expected(f"seconds above 0 and at most {MAX_SECONDS:,.0f}", form)
    return seconds
