"""A PDDL action as a primitive skill. A durative one becomes its net effect, as it runs alone."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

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

Values = Mapping[str, Sequence[float]]
"""The different values that a problem gives each function."""


@dataclass
class _Phase:
    """What an action asks for and does at its start, or else after that."""

    conditions: list[tuple[Atom, bool, Form]] = field(default_factory=list)
    effects: dict[Atom, bool] = field(default_factory=dict)


def skill_definitions(
    form: Form, vocabulary: Vocabulary, values: Values, costed: bool
) -> Iterator[str]:
    """One, or one for each value of the function that gives its duration or cost.

    A cost counts as seconds. In a domain that is `costed`, an action without one is free.
    """
    name = word(items(form)[1])
    rest = items(form)[2:]
    given = dict(zip(map(word, rest[::2]), rest[1::2], strict=True))
    parameters = dict(typed(items(given[":parameters"]))) if ":parameters" in given else {}
    start, later, costs = _read_phases(given, vocabulary, head(form) == ":durative-action")
    body, requires = _conditions(start, later)
    body.give_types(parameters, vocabulary)
    effects = start.effects | later.effects
    action = Atom(vocabulary.action(name), tuple(parameters))
    for each, _, place in later.conditions:
        if not vocabulary.underlying(each.name).isdisjoint(x.name for x in start.effects):
            raise unsupported(place, "derived conditions that the action's own start may change")
    if costs[1:]:
        raise unsupported(costs[1], "several costs or a cost beside a duration, for one action,")
    amounts = _amounts(costs[0], vocabulary, values) if costs else [(None, 0.0 if costed else None)]
    for condition, seconds in amounts:
        own = replace(body, positives=[*body.positives, *filter(None, [condition])])
        yield definition(
            f"{name} ({' '.join(parameters)})",
            {
                ":conds": own.literals,
                ":tests": own.tests,
                ":requires": requires.literals,
                ":action": [action],
                ":adds": [each for each, holds in effects.items() if holds],
                ":deletes": [each for each, holds in effects.items() if not holds],
                ":duration": seconds is not None and f"{max(seconds, _LEAST_SECONDS):.10g}",
            },
        )


def _read_phases(
    given: Mapping[str, Form], vocabulary: Vocabulary, durative: bool
) -> tuple[_Phase, _Phase, list[Form]]:
    start = _Phase()
    later = _Phase()
    costs = []

    def parts(*keys: str) -> Iterator[tuple[_Phase, Form]]:
        for part in (p for key in keys if key in given for p in conjuncts(given[key])):
            if durative and head(part) not in ("at", "over"):
                raise unsupported(
                    part, "continuous effects" * (head(part) in ("increase", "decrease"))
                )
            phase = start if not durative or word(items(part)[1]) == "start" else later
            yield from ((phase, inner) for inner in conjuncts(items(part)[2] if durative else part))

    for phase, part in parts(":precondition", ":condition"):
        found, holds = literal(part)
        phase.conditions.append((vocabulary.predicate(found), holds, part))
    for phase, part in parts(":effect"):
        if head(part) == "increase" and word(items(part)[1]).strip("()") == TOTAL_COST:
            costs.append(items(part)[2])
            continue
        found, holds = literal(part)
        found = vocabulary.predicate(found)
        phase.effects[found] = holds or phase.effects.get(found, False)
    if durative:
        if head(duration := given[":duration"]) != "=":
            raise unsupported(duration, "duration inequalities")
        costs.insert(0, items(duration)[2])
    return start, later, costs


def _conditions(start: _Phase, later: _Phase) -> tuple[Conjunction, Conjunction]:
    """What must hold beforehand, and what of that must last.

    Instances in which two of its literals coincide, and so would undo one another, are ruled out.
    """
    body = Conjunction()
    requires = Conjunction()
    for each, holds, _ in start.conditions:
        body.add(each, holds)
    for each, holds, form in later.conditions:
        if start.effects.get(each, holds) != holds:
            raise refuse(
                form.place, "the action undoes this at its start, so it can never run alone"
            )
        body.tests += _apart(each, [x for x, value in start.effects.items() if value != holds])
        if each not in start.effects:
            body.add(each, holds)
            if each.name != "=" and later.effects.get(each, holds) == holds:
                requires.add(each, holds)
    for each in (x for x, holds in later.effects.items() if not holds):
        body.tests += _apart(
            each, [x for x, v in start.effects.items() if v and x not in later.effects]
        )
    return body, requires


def _apart(one: Atom, others: Sequence[Atom]) -> Iterator[str]:
    for other in (other for other in others if other.name == one.name):
        tests = [f"(!= {a} {b})" for a, b in zip(one.terms, other.terms, strict=True) if a != b]
        yield tests[0] if len(tests) == 1 else f"(or {' '.join(tests)})"


def _amounts(
    form: Form, vocabulary: Vocabulary, values: Values
) -> Sequence[tuple[Atom | None, float | None]]:
    """Each number that it can be, with the condition under which it is."""
    number = as_number(form.text, form.place) if isinstance(form, Word) else None
    if number is None and (head(form) in tuple("+-*/") or isinstance(form, Word)):
        raise unsupported(form, "numeric expressions")
    if number is None and head(form) not in values:
        raise refuse(form.place, f"give a problem file that has the values of '{head(form)}'")
    numbers = values[head(form)] if number is None else [number]
    if not all(0 <= each <= MAX_SECONDS for each in numbers):
        raise refuse(form.place, f"a cost or a duration must be from 0 to {MAX_SECONDS:,.0f}")
    return [(vocabulary.value(atom(form), n) if number is None else None, n) for n in numbers]
