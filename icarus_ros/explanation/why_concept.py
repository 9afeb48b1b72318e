"""Why a belief holds or does not: the chain down to the failing test, with its numbers."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

from icarus_ros.cognition.inference import Beliefs
from icarus_ros.cognition.matching.join_order import Check, Exclude, Join, Perceive, Step, plan
from icarus_ros.cognition.matching.limits import TooLarge
from icarus_ros.cognition.matching.query_compiler import Query
from icarus_ros.language.expressions import (
    Expression,
    Operation,
    Variable,
    evaluate,
    show,
    variables,
)
from icarus_ros.language.model import GOAL, Body, Decomposition, Domain, Literal, Pattern
from icarus_ros.language.text import as_name

Values = Mapping[Variable, Any]
MAX_DEPTH = 6
MAX_CLAUSES = 8
MAX_MATCHES = 100_000

_ORDERS = ("<", "<=", ">", ">=")


def indented(lines: Iterator[str]) -> Iterator[str]:
    return (f"  {line}" for line in lines)


def fill(literal: Literal, values: Values) -> Literal:
    """The literal with the objects that are known in place of their variables."""
    return replace(
        literal,
        terms=tuple(values.get(t, t) if isinstance(t, Variable) else t for t in literal.terms),
    )


class ConceptReasons:
    """Explains beliefs in one state, perceived or predicted, as lines of text."""

    def __init__(self, domain: Domain, beliefs: Beliefs) -> None:
        self._domain = domain
        self._beliefs = beliefs

    def text(self, literal: Literal) -> str:
        spell = self._beliefs.scene.spell
        return str(
            replace(
                literal, terms=tuple(spell(t) if isinstance(t, str) else t for t in literal.terms)
            )
        )

    def about(self, literal: Literal, above: tuple[Literal, ...] = ()) -> Iterator[str]:
        """Why a literal holds, or why not. One with variables holds if any objects make it."""
        if found := self._instances(literal):
            yield f"{self.text(found[0])} holds" + (
                f", and {len(found) - 1} more like it" if found[1:] else ""
            )
            return
        free = [term for term in literal.terms if isinstance(term, Variable)]
        text = self.text(literal)
        ground = not free
        if literal.name.startswith(GOAL):
            yield f"the goal has no {text.removeprefix('(goal ')[:-1]}"
        elif (
            not self._beliefs.removed.isdisjoint(literal.terms)
            and literal.name not in self._domain.remembered
        ):
            yield f"{text} is false, because an earlier step removes one of its objects"
        elif ground and literal.ground({}) in {*self._beliefs.flipped, *self._beliefs.pins}:
            yield f"{text} is false, because an earlier step deletes it"
        elif literal.name in self._domain.remembered:
            adders = {
                d.name
                for d in self._domain.decompositions
                for x in d.adds
                if x.name == literal.name
            }
            means = "".join(f", or {name} succeeds" for name in sorted(adders))
            yield f"{text} is not remembered; it will be once it is told{means}"
        elif literal in above or len(above) == MAX_DEPTH or len(set(free)) < len(free):
            yield f"{text} is false" if ground else f"no {text} holds"
        else:
            clauses = self._domain.concepts[literal.name].clauses
            yield f"{text} is false, because" if ground else f"no {text} holds, because"
            for clause in clauses[:MAX_CLAUSES]:
                given = {
                    p: t
                    for p, t in zip(clause.parameters, literal.terms, strict=True)
                    if isinstance(t, str)
                }
                head = None if ground else Literal(literal.name, clause.parameters)
                lines = self.obstacle(clause.body, given, (*above, literal), head)
                first, *rest = list(lines) or [self._lagging()]
                yield f"  by line {clause.place.line}: {first}" if clauses[1:] else f"  {first}"
                yield from indented(iter(rest))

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
        for count, step in enumerate(steps, 1):
            if not (further := self._match(_part(body, steps[:count]), given)):
                first, *rest = self._blame(step, matches, body, above, head)
                yield from (
                    self._so_far(steps[: count - 1], step, given, matches[0]) + first,
                    *rest,
                )
                return
            matches = further

    def unmet_requirement(self, decomposition: Decomposition, given: Values) -> list[str]:
        """Why `:requires` keeps every instance from starting, if its other conditions let one."""
        matches = self._match(decomposition.body, given)
        if not matches or self._match(decomposition.start_conditions, given):
            return []
        objects = {v: name for v, name in matches[0].items() if v in decomposition.identifying}
        lines = list(self.obstacle(decomposition.requires, objects))
        return [f"its :requires is not met: {lines[0]}", *lines[1:]] if lines else []

    def _so_far(self, steps: Sequence[Step], last: Step, given: Values, values: Values) -> str:
        """The beliefs that picked the objects for a literal that fails, if they are not the question's."""
        joins = [
            s.literal
            for s in steps
            if isinstance(s, Join) and set(variables(*s.literal.terms)) - {*given}
        ]
        if not (joins and isinstance(last, Join)):
            return ""
        return f"with {' '.join(self.text(fill(literal, values)) for literal in joins)}, "

    def _lagging(self) -> str:
        if self._beliefs.flipped:
            return "an earlier step deletes it"
        return "its definition matches just now, but has not for enough frames in a row"

    def _match(self, body: Body, given: Values) -> list[Values]:
        wanted = sorted(body.bound | set(given))
        rows = Query(body, list(given), wanted).run(
            self._beliefs.scene, self._beliefs.relations, [tuple(given.values())]
        )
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
        match step:
            case Check(test):
                nearest = min(matches, key=lambda values: _miss(test, values))
                closest = (
                    f"even for {self.text(fill(head, nearest))}, which comes closest, "
                    if head
                    else ""
                )
                yield closest + self._failed_test(test, nearest, body)
            case Join(literal):
                yield from self.about(fill(literal, matches[0]), above)
            case Exclude(literal):
                yield f"{self.text(self._instances(fill(literal, matches[0]))[0])} holds, and must not"
            case Perceive(pattern):
                yield self._unmatched(pattern, matches[0], body)

    def _unmatched(self, pattern: Pattern, values: Values, body: Body) -> str:
        scene = self._beliefs.scene
        name = (
            values.get(pattern.subject)
            if isinstance(pattern.subject, Variable)
            else pattern.subject
        )
        candidates = scene.objects.get(pattern.kind, ())
        if name is None and len(candidates) != 1:
            attributes = tuple(
                (key, values.get(v, v) if isinstance(v, Variable) else v)
                for key, v in pattern.attributes
            )
            return f"nothing perceived fits {replace(pattern, attributes=attributes)}"
        name = name or candidates[0]
        if name not in scene and (source := self._source_of(name, pattern, body)):
            return f"{source} is {name}, which is no perceived {pattern.kind}"
        if name not in candidates:
            return (
                f"{scene.spell(name)} is not a {pattern.kind}"
                if name in scene
                else f"{name} is not perceived"
            )
        percept = scene.percept(name)
        for key, term in pattern.attributes:
            found = percept.attributes.get(key)
            wanted = values.get(term) if isinstance(term, Variable) else term
            if found is None or (
                term in body.numbers and (isinstance(found, str) or not math.isfinite(found))
            ):
                return f"{percept.name} has no usable {key}"
            if wanted is not None and as_name(found) != as_name(wanted):
                return f"{percept.name}'s {key} is {_number(found)}, not {_number(wanted)}"
        return f"{percept.name} cannot match two patterns at once"

    def _source_of(self, name: str, pattern: Pattern, body: Body) -> str:
        """The attribute that gave a pattern this name for its subject, if one did."""
        scene = self._beliefs.scene
        sources = (
            f"{scene.spell(key)}'s {attribute}"
            for other in body.percepts
            for attribute, value in other.attributes
            if value == pattern.subject
            for key, row in scene.rows(other.kind, ((attribute, "name"),)).items()
            if row == (name,)
        )
        return next(sources, "")

    def _failed_test(self, test: Expression, values: Values, body: Body) -> str:
        sources = {
            v: (p.subject, key)
            for p in body.percepts
            for key, v in p.attributes
            if isinstance(v, Variable)
        }

        def source(variable: Variable) -> str:
            if variable not in sources:
                return f"{variable} is {self._beliefs.scene.spell(values[variable])}"
            subject, key = sources[variable]
            owner = values[subject] if isinstance(subject, Variable) else subject
            return f"{self._beliefs.scene.spell(owner)}'s {key} is {_number(values[variable])}"

        details = ", ".join(map(source, variables(test)))
        match test:
            case Operation(operator, (left, right)) if operator in _ORDERS:
                measured, limit = (right, left) if isinstance(left, float) else (left, right)
                keys = {sources[v][1] for v in variables(measured) if v in sources}
                what = (
                    ("the left side" if measured is left else "the right side")
                    if len(keys) != 1
                    else f"the {keys.pop()}" + " offset" * (len(variables(measured)) > 1)
                )
                numbers = [_number(evaluate(side, values)) for side in (measured, limit)]
                return (
                    f"{what} is {numbers[0]} and the limit {numbers[1]} in {show(test)}: {details}"
                )
        return f"{show(test)} fails: {details}"


def _part(body: Body, steps: Sequence[Step]) -> Body:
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
    return min(abs(a - b) for a, b in pairwise(evaluate(side, values) for side in test.operands))  # type: ignore[no-any-return]


def _number(value: Any) -> str:
    return value if isinstance(value, str) else f"{value:.4g}"
