"""Definitions: forms to concept clauses and skill decompositions."""

import math
import re
from dataclasses import replace

from icarus_ros.errors import Place, Problem, refuse
from icarus_ros.language import phrases
from icarus_ros.language.changes import (
    is_change,
    must_have_values,
    read_change,
    read_changes,
    read_whenever,
    within,
)
from icarus_ros.language.experience_keys import experience_key
from icarus_ros.language.expressions import (
    OPERATORS,
    Expression,
    Operation,
    Quantity,
    Variable,
    lookups,
)
from icarus_ros.language.fields import MAX_ITEMS, Fields, list_items
from icarus_ros.language.guards import guard_parts
from icarus_ros.language.limits import MAX_SECONDS
from icarus_ros.language.model import (
    Action,
    Body,
    Change,
    Clause,
    Decomposition,
    Literal,
    QuantityChange,
    Term,
    expressions_of,
    terms_of,
)
from icarus_ros.language.reader import Form, Group, Word, expected, show
from icarus_ros.language.text import as_number, fold
from icarus_ros.language.together import read_subskill
from icarus_ros.language.value_facts import NONE

DEFAULT_SUCCESS = 0.9
DEFAULT_DURATION = 5.0
MAX_TRIES = 10**6
NO_REWARD: Expression = 0.0
MAX_WORDS = 1000
MAX_VARIABLES = 100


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


def declared_quantity(form: Form) -> Quantity | None:
    """The quantity that a top-level form defines, if any. Others may read it before its definition."""
    name, parameters, rest = parse_head(form)
    given = {fold(show(key)): value for key, value in zip(rest[::2], rest[1::2], strict=False)}
    if ":value" not in given or ":action" in given or ":skills" in given:
        return None
    if name in OPERATORS:
        raise refuse(form.place, f"'{name}' is an operator, so no quantity can have that name")
    is_remembered = ":remembered" in given and _flag(given[":remembered"])
    default = as_number(show(given[":value"]), form.place) if is_remembered else None
    return Quantity(
        name, parameters, form.place, math.nan if default is None else default, is_remembered
    )


def parse_definition(
    form: Form, problems: list[Problem], quantities: phrases.Quantities
) -> tuple[Clause | Decomposition, bool]:
    """One top-level form, less any field that adds to `problems`, and whether its bindings are whole.

    It defines a skill if it has `:action` or `:skills`, and otherwise a concept.
    """
    name, parameters, rest = parse_head(form)
    words = re.findall(r"[^\s()]+", show(form))
    variable_names = {word for word in words if word.startswith("?")}
    if len(words) > MAX_WORDS or len(variable_names) > MAX_VARIABLES:
        cause = f"'{name}' is over the limit of {MAX_WORDS:,} words or {MAX_VARIABLES} variables"
        raise refuse(form.place, f"{cause}; split it into several definitions")
    fields = Fields(rest, problems, quantities)
    is_skill = ":action" in fields.given or ":skills" in fields.given
    parse = _decomposition if is_skill else _clause
    definition = parse(name, parameters, fields, form.place)
    return definition, fields.whole


def _clause(name: str, parameters: tuple[Variable, ...], fields: Fields, place: Place) -> Clause:
    remembered = fields.one(":remembered", _flag, False)
    if not remembered:
        fields.given.pop(":remembered", None)
    if ":value" in fields.given:
        return _quantity(name, parameters, fields, place, remembered)
    fields.allow_those_of("a remembered concept" if remembered else "a concept")
    reward = fields.one(":reward", fields.arithmetic, NO_REWARD)
    body = Body(
        fields.many(":percepts", phrases.pattern),
        fields.many(":positives", phrases.belief),
        fields.many(":negatives", phrases.belief),
        fields.tests(),
    )
    body = body.sorted_for(names=parameters, numbers=[reward])
    learned = fields.one(":learned", _flag, False)
    return Clause(name, parameters, body, reward, place, remembered, learned=learned)


def _quantity(
    name: str, parameters: tuple[Variable, ...], fields: Fields, place: Place, remembered: bool
) -> Clause:
    fields.allow_those_of("a remembered quantity" if remembered else "a perceived quantity")
    value: Expression = math.nan
    value = fields.one(":value", _default if remembered else fields.arithmetic, value)
    body = Body(percepts=fields.many(":percepts", phrases.pattern), tests=fields.tests())
    for other in lookups(value, *body.tests):
        cause = f"'{name}' is a quantity, so it cannot be worked out from another"
        fields.problems.append(Problem(other.place, cause))
    if not (remembered or ":percepts" in fields.given):
        fields.problems.append(Problem(place, "a quantity needs :percepts, or `:remembered true`"))
        fields.whole = False
    body = body.sorted_for(names=parameters, numbers=[value])
    return Clause(name, parameters, body, NO_REWARD, place, remembered, value)


def _decomposition(
    name: str, parameters: tuple[Variable, ...], fields: Fields, place: Place
) -> Decomposition:
    primitive = ":action" in fields.given
    fields.allow_those_of("a skill with an :action" if primitive else "a skill with :skills")
    action = fields.one(":action", lambda form: _only_action(form, fields), None)
    subskills = fields.many(":skills", read_subskill)
    adds = fields.many(":adds", phrases.literal)
    deletes = fields.many(":deletes", phrases.literal)
    expected_items = fields.many(":expects", lambda form: _expected(form, fields))
    expects = tuple(each for each in expected_items if not isinstance(each, QuantityChange))
    changes = read_changes(fields)
    changes += tuple(each for each in expected_items if isinstance(each, QuantityChange))
    whenever = fields.many(":whenever", lambda form: read_whenever(form, fields))
    on_failure = fields.many(":on-failure", _change)
    requires = fields.conditions(":requires")
    guard = fields.conditions(":guard")
    body = replace(
        fields.conditions(":conds"),
        percepts=fields.many(":percepts", phrases.pattern),
        tests=fields.tests(),
    )
    removes: tuple[Term, ...] = fields.one(":removes", _objects, ())
    clears = fields.many(":clears", phrases.literal)
    uses = fields.one(":uses", _resources, None)
    features = fields.many(":features", lambda form: _feature(form, fields))
    if len(dict(features)) < len(features):
        fields.problems.append(Problem(fields.places[":features"], "two features have one name"))
    duration: Expression = DEFAULT_DURATION
    duration = fields.one(":duration", lambda form: _duration(form, fields), duration)
    computed_duration = None if isinstance(duration, float) else duration

    literals = [*subskills, *adds, *deletes, *clears, *requires.literals, *guard.literals]
    literals += [literal for literal, _ in expects + on_failure]
    literals += [each for each in uses or () if isinstance(each, Literal)]
    used = [each for each in uses or () if not isinstance(each, Literal)]
    arguments = action.arguments if action else ()
    computed: list[Expression] = [
        argument for argument in arguments if isinstance(argument, Operation | Quantity)
    ]
    computed += [*dict(features).values(), duration, *expressions_of(*changes)]
    for each in whenever:
        used += body.bound & each.conditions.names
        computed += body.bound & each.conditions.numbers
    body = body.sorted_for(
        names=[*parameters, *terms_of(*literals), *removes, *used], numbers=computed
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
        duration=duration if isinstance(duration, float) else DEFAULT_DURATION,
        written_deadline=fields.one(":deadline", _deadline, None),
        features=features,
        key="",
        place=place,
        removes=removes,
        clears=clears,
        interruptible=fields.one(":interruptible", _flag, False),
        guards=guard_parts(guard, body.bound.union(parameters)) if guard.literals else (),
        expects=expects,
        on_failure=on_failure,
        tries=fields.one(":tries", _tries, None),
        optional=fields.one(":optional", _flag, False),
        repeatable=fields.one(":repeatable", _flag, False),
        uses=uses,
        changes=changes,
        whenever=tuple(within(each, body) for each in whenever),
        computed_duration=computed_duration,
        learned=fields.one(":learned", _flag, False),
    )
    label = fields.one(":id", lambda form: phrases.name(form, "a name"), "")
    key = f"{name}/{label}" if label else experience_key(decomposition)
    tests = (*body.tests, *must_have_values(changes, computed_duration))
    return replace(decomposition, key=key, body=replace(body, tests=tests))


def _expected(form: Form, fields: Fields) -> Change | QuantityChange:
    if not is_change(form):
        return _change(form)
    if ":action" not in fields.given:
        raise refuse(form.place, "only a skill with an :action can change a quantity")
    return replace(read_change(form, fields), expected=True)


def _default(form: Form) -> Expression:
    if isinstance(form, Word) and fold(form.text) == NONE:
        return math.nan
    if not isinstance(form, Word) or as_number(form.text, form.place) is None:
        raise expected(f"the number that it is until it is set, or {NONE}", form)
    return phrases.number(form)


def _duration(form: Form, fields: Fields) -> Expression:
    is_computed = isinstance(form, Group) or form.text.startswith("?")
    return fields.arithmetic(form) if is_computed else _seconds(form)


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


def _feature(form: Form, fields: Fields) -> tuple[str, Expression]:
    what = "a feature's name and its value, such as (mass ?m)"
    name, rest = phrases.head_and_rest(form, what)
    if len(rest) != 1:
        raise expected(what, form)
    return phrases.name(name, what), fields.arithmetic(rest[0])


def _only_action(form: Form, fields: Fields) -> Action:
    actions = list_items(form)
    if len(actions) != 1:
        raise expected("exactly one action, as in ((*open ?door)); use :skills for several", form)
    return phrases.action(actions[0], fields.quantities)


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
