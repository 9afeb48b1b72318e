"""A PDDL action as a primitive skill. A durative one becomes its net effect, and its locks."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from icarus_ros.errors import refuse
from icarus_ros.language.limits import MAX_SECONDS
from icarus_ros.language.reader import Form, Word
from icarus_ros.language.text import as_number
from icarus_ros.planning.importing.conditions import Conjunction, definition
from icarus_ros.planning.importing.forms import (
    Atom,
    atom,
    conjuncts,
    head,
    items,
    literal,
    typed,
    unsupported,
    word,
)
from icarus_ros.planning.importing.vocabulary import Vocabulary

TOTAL_COST = "total-cost"

_LEAST_SECONDS = 0.1
"""The duration that a free action gets, since every skill takes some time."""

Values = Mapping[str, Sequence[float]]
"""The different values that a problem gives each function."""


class _ActionCondition(NamedTuple):
    """A literal that an action asks for, and the `form` in which it was written."""

    atom: Atom
    holds: bool
    form: Form


@dataclass
class _Phase:
    """What an action asks for and does at its start, or else after that."""

    conditions: list[_ActionCondition] = field(default_factory=list)
    effects: dict[Atom, bool] = field(default_factory=dict)

    def making(self, holds: bool) -> list[Atom]:
        """The atoms to which the effects give this value."""
        return [effect for effect, value in self.effects.items() if value == holds]


class _Duration(NamedTuple):
    """The `seconds` that an action takes, if they are stated, under a `condition`, if they vary."""

    seconds: float | None
    condition: Atom | None = None


def skill_definitions(
    form: Form, vocabulary: Vocabulary, values: Values, costed: bool
) -> Iterator[str]:
    """An action's skill, or one for each value of the function that gives its duration or cost.

    A cost counts as seconds. In a domain that is `costed`, an action without one is free.
    """
    _, name_form, *rest = items(form)
    name = word(name_form)
    given = dict(zip(map(word, rest[::2]), rest[1::2], strict=True))
    parameters = dict(typed(items(given[":parameters"]))) if ":parameters" in given else {}
    durative = head(form) == ":durative-action"
    start, later, costs = _read_phases(given, vocabulary, durative)
    body, requires = _conditions(start, later)
    body.give_types(parameters, vocabulary)
    net = _Phase(effects=start.effects | later.effects)
    action = Atom(vocabulary.action(name), tuple(parameters))
    _check_derived_conditions(start, later, vocabulary)
    if len(costs) > 1:
        raise unsupported(costs[1], "several costs or a cost beside a duration, for one action,")
    unstated = _Duration(0.0 if costed else None)
    durations = _durations(costs[0], vocabulary, values) if costs else [unstated]
    for seconds, condition in durations:
        own = body if condition is None else replace(body, positives=[*body.positives, condition])
        yield definition(
            f"{name} ({' '.join(parameters)})",
            {
                ":conds": own.literals,
                ":tests": own.tests,
                ":requires": requires.literals,
                ":uses": f"({' '.join(map(str, _locks(start, later)))})" if durative else "",
                ":action": [action],
                ":adds": net.making(True),
                ":deletes": net.making(False),
                ":duration": "" if seconds is None else f"{max(seconds, _LEAST_SECONDS):.10g}",
                ":deadline": "none",
            },
        )


def _locks(start: _Phase, later: _Phase) -> list[Atom]:
    """What an action changes at its start, and changes back at its end. Its net effect does not show that."""
    return [
        each for each, holds in start.effects.items() if later.effects.get(each, holds) != holds
    ]


def _read_phases(
    given: Mapping[str, Form], vocabulary: Vocabulary, durative: bool
) -> tuple[_Phase, _Phase, list[Form]]:
    """An action's start, what comes later, and the forms that give its duration or its costs."""
    start = _Phase()
    later = _Phase()
    costs = []

    def parts(key: str) -> Iterator[tuple[_Phase, Form]]:
        """Each conjunct under a key, with the phase that it belongs to."""
        if key not in given:
            return
        for part in conjuncts(given[key]):
            if not durative:
                yield start, part
            elif head(part) in ("at", "over"):
                phase = start if word(items(part)[1]) == "start" else later
                for inner in conjuncts(items(part)[2]):
                    yield phase, inner
            elif head(part) in ("increase", "decrease"):
                raise unsupported(part, "continuous effects")
            else:
                raise unsupported(part)

    for key in (":precondition", ":condition"):
        for phase, part in parts(key):
            found, holds = literal(part)
            phase.conditions.append(_ActionCondition(vocabulary.predicate(found), holds, part))
    for phase, part in parts(":effect"):
        if head(part) == "increase" and word(items(part)[1]).strip("()") == TOTAL_COST:
            costs.append(items(part)[2])
            continue
        found, holds = literal(part)
        found = vocabulary.predicate(found)
        # What a phase both adds and deletes, it adds.
        phase.effects[found] = holds or phase.effects.get(found, False)
    if durative:
        duration = given[":duration"]
        if head(duration) != "=":
            raise unsupported(duration, "duration inequalities")
        costs.insert(0, items(duration)[2])
    return start, later, costs


def _conditions(start: _Phase, later: _Phase) -> tuple[Conjunction, Conjunction]:
    """What must hold beforehand, and what of that must last.

    Instances in which two of its literals coincide, and so would undo one another, are ruled out.
    """
    body = Conjunction()
    requires = Conjunction()
    for asked, holds, _ in start.conditions:
        body.add(asked, holds)
    for asked, holds, form in later.conditions:
        undone = start.making(not holds)
        if asked in undone:
            raise refuse(
                form.place, "the action undoes this at its start, so it can never run alone"
            )
        body.tests += _apart(asked, undone)
        if asked not in start.effects:
            body.add(asked, holds)
            if asked.name != "=" and asked not in later.making(not holds):
                requires.add(asked, holds)
    lasting = [added for added in start.making(True) if added not in later.effects]
    for deleted in later.making(False):
        body.tests += _apart(deleted, lasting)
    return body, requires


def _check_derived_conditions(start: _Phase, later: _Phase, vocabulary: Vocabulary) -> None:
    """Later conditions are checked beforehand, which is wrong for one that the start may change."""
    changed_at_start = {effect.name for effect in start.effects}
    for asked, _, form in later.conditions:
        if not vocabulary.underlying(asked.name).isdisjoint(changed_at_start):
            raise unsupported(form, "derived conditions that the action's own start may change")


def _apart(one: Atom, others: Sequence[Atom]) -> Iterator[str]:
    """Tests that keep an atom from being the same fact as any of the others."""
    for other in others:
        if other.name == one.name:
            pairs = zip(one.terms, other.terms, strict=True)
            tests = [f"(!= {ours} {theirs})" for ours, theirs in pairs if ours != theirs]
            yield tests[0] if len(tests) == 1 else f"(or {' '.join(tests)})"


def _durations(form: Form, vocabulary: Vocabulary, values: Values) -> list[_Duration]:
    """Each number that a cost or a duration can be, with the condition under which it is."""
    number = as_number(form.text, form.place) if isinstance(form, Word) else None
    if number is not None:
        _check_range([number], form)
        return [_Duration(number)]
    function = head(form)
    if isinstance(form, Word) or function in ("+", "-", "*", "/"):
        raise unsupported(form, "numeric expressions")
    if function not in values:
        raise refuse(form.place, f"give a problem file that has the values of '{function}'")
    _check_range(values[function], form)
    return [_Duration(value, vocabulary.value(atom(form), value)) for value in values[function]]


def _check_range(numbers: Sequence[float], form: Form) -> None:
    if not all(0 <= number <= MAX_SECONDS for number in numbers):
        raise refuse(form.place, f"a cost or a duration must be from 0 to {MAX_SECONDS:,.0f}")
