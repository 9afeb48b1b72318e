"""Lists what some expressions come to in the present state, for each choice of their objects."""

import math
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import replace
from typing import Any

from icarus_ros.cognition.inference import Beliefs
from icarus_ros.cognition.matching.query_compiler import UNSEEDED, Query
from icarus_ros.cognition.matching.relations import Relation
from icarus_ros.language.expressions import (
    Expression,
    Input,
    Variable,
    inputs,
    lookups,
    quantities_in,
    variables,
)
from icarus_ros.language.model import Body, Literal, Row

_OBJECT = "an object"


class Tables:
    """Matches bodies among the `objects` of a planning problem. Steps change the `changing` quantities."""

    def __init__(self, beliefs: Beliefs, objects: Set[str], changing: Set[str]) -> None:
        self.beliefs = beliefs
        self.objects = objects
        self.changing = changing
        self._relations = beliefs.relations | {_OBJECT: Relation({(name,) for name in objects})}

    def matches(
        self, body: Body, terms: Sequence[Variable], read: Sequence[Input] = ()
    ) -> list[Row]:
        """The values of `terms`, and then of what is `read`, wherever a body's patterns and tests match.

        A term that no pattern binds ranges over the objects for which a quantity has a value, or else all.
        """
        set_ones = [
            Literal(quantity.name, (*quantity.terms, Variable(f"?value {index}")))
            for index, quantity in enumerate(quantities_in(*body.tests, *read))
            if math.isnan(quantity.default) and quantity.name not in self.changing
        ]
        body = replace(body, positives=tuple(set_ones), negatives=())
        ranging = [Literal(_OBJECT, (term,)) for term in terms if term not in body.bound]
        query = Query(replace(body, positives=(*set_ones, *ranging)), (), [*terms, *read])
        return query.run(self.beliefs.scene, self._relations, UNSEEDED)

    def inputs(
        self, expressions: Sequence[Expression], body: Body, also: Sequence[Variable] = ()
    ) -> tuple[tuple[Variable, ...], Iterator[tuple[Row, Mapping[Input, Any]]]]:
        """The variables whose objects some expressions of a body depend on, and the inputs for each row."""
        measured = body.supplying(variables(*expressions))
        subjects = [pattern.subject for pattern in measured.percepts]
        terms = variables(*also, *subjects, *lookups(*expressions))
        read = inputs(*expressions)
        count = len(terms)
        rows = self.matches(measured, terms, read)
        return terms, ((row[:count], dict(zip(read, row[count:], strict=True))) for row in rows)
