"""Why a belief holds or does not: the chain down to the failing test, with its numbers."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

from icarus_ros.cognition.inference import Beliefs
from icarus_ros.cognition.matching.join_order import Check, Exclude, Join, Perceive, Step, plan
from icarus_ros.cognition.matching.limits import TooLarge
from icarus_ros.cognition.matching.query_compiler import kept_query
from icarus_ros.language.expressions import (
    DEFINED,
    Expression,
    Operation,
    Quantity,
    Value,
    Variable,
    evaluate,
    inputs,
    lookups,
    quantities_in,
    show,
    substituted,
    variables,
)
from icarus_ros.language.model import (
    GOAL,
    Body,
    Clause,
    Decomposition,
    Domain,
    Literal,
    Pattern,
    Term,
)
from icarus_ros.language.percepts import Percept
from icarus_ros.language.text import as_name

Values = Mapping[Any, Any]
MAX_DEPTH = 6  # Of reasons within reasons.
MAX_CLAUSES = 8  # The definitions of one name that an answer goes through.
MAX_MATCHES = 100_000

_ORDERS = ("<", "<=", ">", ">=")


def reason_for(definition: Clause | Decomposition, lines: Iterable[str], alone: bool) -> list[str]:
    """Indent the lines about one definition. Its line is named, unless it is `alone` of its name."""
    first, *rest = lines
    if not alone:
        first = f"by line {definition.place.line}: {first}"
    return [f"  {line}" for line in (first, *rest)]


def given_objects(definition: Clause | Decomposition, literal: Literal) -> Values:
    """The objects that a literal gives to a definition's parameters."""
    pairs = zip(definition.parameters, literal.terms, strict=True)
    return {parameter: term for parameter, term in pairs if isinstance(term, str)}


def fill(literal: Literal, values: Values) -> Literal:
    """The literal with the objects that are known in place of their variables."""
    return replace(literal, terms=tuple(_filled(term, values) for term in literal.terms))


def _filled(term: Expression, values: Values) -> Any:
    """A variable's value if it has one, and otherwise the term itself."""
    return values.get(term, term) if isinstance(term, Variable) else term


def _value_of(term: Expression, values: Values) -> Any:
    """What a term stands for, or None for a variable that has no value."""
    return values.get(term) if isinstance(term, Variable) else term


class ConceptReasons:
    """Explains beliefs in one state, perceived or predicted, as lines of text."""

    def __init__(self, domain: Domain, beliefs: Beliefs) -> None:
        self._domain = domain
        self._beliefs = beliefs

    def text(self, literal: Literal) -> str:
        """The literal, with its objects spelled as perception spells them."""
        spell = self._beliefs.scene.spell
        terms = tuple(spell(term) if isinstance(term, str) else term for term in literal.terms)
        return str(replace(literal, terms=terms))

    def about(self, literal: Literal, above: tuple[Literal, ...] = ()) -> Iterator[str]:
        """Why a literal holds, or why not. One with variables holds if any objects make it.

        `above` are the literals whose explanations have led to this one.
        """
        if literal.name in self._domain.quantities:
            yield from self._values(literal)
            return
        found = self._instances(literal)
        if found:
            more = f", and {len(found) - 1} more like it" if len(found) > 1 else ""
            yield f"{self.text(found[0])} holds{more}"
            return
        beliefs = self._beliefs
        text = self.text(literal)
        is_ground = not variables(*literal.terms)
        if literal.name.startswith(GOAL):
            wanted = replace(literal, name=literal.name.removeprefix(GOAL))
            yield f"the goal has no {self.text(wanted)}"
            return
        remembered = literal.name in self._domain.remembered
        if not remembered and not beliefs.removed.isdisjoint(literal.terms):
            yield f"{text} is false, because an earlier step removes one of its objects"
        elif is_ground and literal.ground({}) in {*beliefs.flipped, *beliefs.pins}:
            yield f"{text} is false, because an earlier step deletes it"
        elif remembered:
            means = [f"{name} succeeds" for name in self._skills_adding(literal.name)]
            means += [f"{name} answers so" for name in self._skills_asking(literal.name)]
            yield ", or ".join([f"{text} is not remembered; it will be once it is told", *means])
        else:
            yield from self._unmet_definitions(literal, above)

    def about_test(self, test: Expression) -> Iterator[str]:
        """Whether a goal's comparison, or its `or`, holds."""
        holds = self._match(Body(tests=(test,)), {})
        quantities = quantities_in(test)
        details = ", ".join(self._state_quantity(each, {}) for each in quantities)
        yield f"{show(test)} {'holds' if holds else 'is false'}" + (
            f": {details}" if details else ""
        )

    def _values(self, quantity: Literal) -> Iterator[str]:
        """Those of a quantity, for any objects that fit."""
        default = self._domain.quantities[quantity.name].default
        rows = [quantity.ground({})[1]] if not variables(*quantity.terms) else []
        if not rows:
            fitting = self._instances(Literal(quantity.name, (*quantity.terms, Variable("? "))))
            rows = [each.ground({})[1][:-1] for each in fitting]
        for row in rows[:MAX_CLAUSES]:
            yield self._beliefs.value_in_words((quantity.name, row), default)
        if len(rows) > MAX_CLAUSES:
            yield f"and {len(rows) - MAX_CLAUSES} more"
        if not rows:
            yield f"no {self.text(quantity)} has been perceived or set"

    def _state_quantity(self, quantity: Quantity, values: Values) -> str:
        return self._beliefs.value_in_words(quantity.ground(values), quantity.default)

    def _with_quantities(self, test: Expression, values: Values) -> Values:
        read = {
            each: self._beliefs.value(each.ground(values), each.default)
            for each in quantities_in(test)
        }
        return {**values, **read}

    def _skills_adding(self, concept: str) -> list[str]:
        names = {
            decomposition.name
            for decomposition in self._domain.decompositions
            if any(effect.name == concept for effect in decomposition.adds)
        }
        return sorted(names)

    def _skills_asking(self, concept: str) -> list[str]:
        names = {
            decomposition.name
            for decomposition in self._domain.decompositions
            if any(asked.name == concept for asked, _ in decomposition.expects)
        }
        return sorted(names)

    def _unmet_definitions(self, literal: Literal, above: tuple[Literal, ...]) -> Iterator[str]:
        """That a literal is false, and what stops each of its concept's clauses."""
        free = [term for term in literal.terms if isinstance(term, Variable)]
        text = self.text(literal)
        denial = f"no {text} holds" if free else f"{text} is false"
        repeats_variable = len(set(free)) < len(free)
        if literal in above or len(above) == MAX_DEPTH or repeats_variable:
            yield denial
            return
        yield f"{denial}, because"
        clauses = self._domain.concepts[literal.name].clauses
        for clause in clauses[:MAX_CLAUSES]:
            given = given_objects(clause, literal)
            head = Literal(literal.name, clause.parameters) if free else None
            lines = list(self.obstacle(clause.body, given, (*above, literal), head))
            if not lines:
                lines = [self._false_though_matching()]
            yield from reason_for(clause, lines, alone=len(clauses) == 1)

    def obstacle(
        self,
        body: Body,
        given: Values,
        above: tuple[Literal, ...] = (),
        head: Literal | None = None,
    ) -> Iterator[str]:
        """What stops a body's furthest match. Nothing, if it matches. That match is named by its `head`."""
        steps = plan(body, given, as_written=True)
        matches = [given]
        for position, step in enumerate(steps):
            passed = steps[:position]
            further = self._match(_part(body, [*passed, step]), given)
            if not further:
                first, *rest = self._blame(step, matches, body, above, head)
                yield self._so_far(passed, step, given, matches[0]) + first
                yield from rest
                return
            matches = further

    def unmet_requirement(self, decomposition: Decomposition, given: Values) -> list[str]:
        """Why `:requires` keeps every instance from starting, if its other conditions let one."""
        matches = self._match(decomposition.body, given)
        if not matches or self._match(decomposition.start_conditions, given):
            return []
        objects = {
            variable: name
            for variable, name in matches[0].items()
            if variable in decomposition.identifying
        }
        lines = list(self.obstacle(decomposition.requires, objects))
        if lines:
            lines[0] = f"its :requires is not met: {lines[0]}"
        return lines

    def _so_far(self, steps: Sequence[Step], last: Step, given: Values, values: Values) -> str:
        """The beliefs that picked the objects for a literal that fails, if they are not the question's."""
        if not isinstance(last, Join):
            return ""
        picking = [
            self.text(fill(step.literal, values))
            for step in steps
            if isinstance(step, Join) and set(variables(*step.literal.terms)).difference(given)
        ]
        return f"with {' '.join(picking)}, " if picking else ""

    def _false_though_matching(self) -> str:
        if self._beliefs.flipped:
            return "an earlier step deletes it"
        return "its definition matches just now, but has not for enough frames in a row"

    def _match(self, body: Body, given: Values) -> list[Values]:
        wanted = sorted(body.bound | set(given))
        query = kept_query(body, tuple(given), tuple(wanted), self._domain)
        rows = query.run(self._beliefs.scene, self._beliefs.relations, [tuple(given.values())])
        if len(rows) > MAX_MATCHES:
            raise TooLarge(f"the answer is over the limit of {MAX_MATCHES:,} matches")
        return [dict(zip(wanted, row, strict=True)) for row in sorted(rows, key=str)]

    def _instances(self, literal: Literal) -> list[Literal]:
        return [fill(literal, values) for values in self._match(Body(positives=(literal,)), {})]

    def _blame(
        self,
        step: Step,
        matches: Sequence[Values],
        body: Body,
        above: tuple[Literal, ...],
        head: Literal | None,
    ) -> Iterator[str]:
        """Why none of the `matches` so far gets past a step."""
        match step:
            case Check(test):
                measured = (self._with_quantities(test, values) for values in matches)
                nearest = min(measured, key=lambda values: _miss(test, values))
                failure = self._failed_test(test, nearest, body)
                if head:
                    closest = self.text(fill(head, nearest))
                    yield f"even for {closest}, which comes closest, {failure}"
                else:
                    yield failure
            case Join(literal):
                yield from self.about(fill(literal, matches[0]), above)
            case Exclude(literal):
                offending = self._instances(fill(literal, matches[0]))
                yield f"{self.text(offending[0])} holds, and must not"
            case Perceive(pattern):
                yield self._unmatched(pattern, matches[0], body)

    def _unmatched(self, pattern: Pattern, values: Values, body: Body) -> str:
        """Why no percept fits a pattern."""
        scene = self._beliefs.scene
        name = _value_of(pattern.subject, values)
        of_that_kind = scene.objects.get(pattern.kind, ())
        if name is None and len(of_that_kind) != 1:
            attributes = tuple((key, _filled(term, values)) for key, term in pattern.attributes)
            return f"nothing perceived fits {replace(pattern, attributes=attributes)}"
        name = name or of_that_kind[0]
        if name not in scene:
            source = self._source_of(name, pattern, body)
            if source:
                return f"{source} is {name}, which is no perceived {pattern.kind}"
            return f"{name} is not perceived"
        if name not in of_that_kind:
            return f"{scene.spell(name)} is not a {pattern.kind}"
        return _wrong_attribute(scene.percept(name), pattern, values, body)

    def _source_of(self, name: str, pattern: Pattern, body: Body) -> str:
        """The attribute that gave a pattern this name for its subject, if one did."""
        scene = self._beliefs.scene
        for other in body.percepts:
            for attribute, term in other.attributes:
                if term != pattern.subject:
                    continue
                for owner, row in scene.rows(other.kind, ((attribute, "name"),)).items():
                    if row == (name,):
                        return f"{scene.spell(owner)}'s {attribute}"
        return ""

    def _failed_test(self, test: Expression, values: Values, body: Body) -> str:
        """A test that fails, with the value of each variable in it."""
        details = ", ".join(
            self._state_quantity(each, values)
            if isinstance(each, Quantity)
            else self._state_value(each, values, body)
            for each in inputs(test)
        )
        if quantities_in(test):
            objects = {variable: values[variable] for variable in variables(*lookups(test))}
            named = substituted(test, objects)
            if isinstance(named, Operation) and named.operator == DEFINED:
                is_bare = isinstance(named.operands[0], Quantity)
                return details if is_bare else f"{show(named.operands[0])} is undefined: {details}"
            return f"{show(named)} fails: {details}"
        match test:
            case Operation(operator, (left, right)) if operator in _ORDERS:
                limit_is_left = isinstance(left, float)
                measured = right if limit_is_left else left
                limit = left if limit_is_left else right
                side = "the right side" if limit_is_left else "the left side"
                what = _name_of_measure(measured, body) or side
                return (
                    f"{what} is {_number(evaluate(measured, values))} "
                    f"and the limit {_number(evaluate(limit, values))} in {show(test)}: {details}"
                )
        return f"{show(test)} fails: {details}"

    def _state_value(self, variable: Any, values: Values, body: Body) -> str:
        """A variable's value, as that of an object's attribute if it is one."""
        spell = self._beliefs.scene.spell
        sources = _attribute_sources(body)
        if variable not in sources:
            return f"{variable} is {spell(values[variable])}"
        subject, attribute = sources[variable]
        owner = _filled(subject, values)
        return f"{spell(owner)}'s {attribute} is {_number(values[variable])}"


def _wrong_attribute(percept: Percept, pattern: Pattern, values: Values, body: Body) -> str:
    """Why a percept of the right kind does not fit a pattern."""
    for key, term in pattern.attributes:
        found = percept.attributes.get(key)
        wanted = _value_of(term, values)
        if found is None or (term in body.numbers and not _is_finite_number(found)):
            return f"{percept.name} has no usable {key}"
        if wanted is not None and as_name(found) != as_name(wanted):
            return f"{percept.name}'s {key} is {_number(found)}, not {_number(wanted)}"
    return f"{percept.name} cannot match two patterns at once"


def _is_finite_number(value: Value) -> bool:
    return not isinstance(value, str) and math.isfinite(value)


def _attribute_sources(body: Body) -> dict[Variable, tuple[Term, str]]:
    """The object and the attribute from which each variable takes its value."""
    return {
        term: (pattern.subject, attribute)
        for pattern in body.percepts
        for attribute, term in pattern.attributes
        if isinstance(term, Variable)
    }


def _name_of_measure(measured: Expression, body: Body) -> str:
    """A name such as "the x offset" for an expression that reads one attribute, or else nothing."""
    used = variables(measured)
    sources = _attribute_sources(body)
    attributes = {attribute for variable, (_, attribute) in sources.items() if variable in used}
    if len(attributes) != 1:
        return ""
    (attribute,) = attributes
    return f"the {attribute} offset" if len(used) > 1 else f"the {attribute}"


def _part(body: Body, steps: Sequence[Step]) -> Body:
    """As much of a body as these steps of its plan match."""
    return replace(
        body,
        percepts=tuple(step.pattern for step in steps if isinstance(step, Perceive)),
        positives=tuple(step.literal for step in steps if isinstance(step, Join)),
        negatives=tuple(step.literal for step in steps if isinstance(step, Exclude)),
        tests=tuple(step.test for step in steps if isinstance(step, Check)),
    )


def _miss(test: Expression, values: Values) -> float:
    """How far a comparison is from holding."""
    if not isinstance(test, Operation) or test.operator not in _ORDERS:
        return 0.0
    sides: list[float] = [evaluate(side, values) for side in test.operands]
    return min(abs(left - right) for left, right in pairwise(sides))


def _number(value: Any) -> str:
    return value if isinstance(value, str) else f"{value:.4g}"
