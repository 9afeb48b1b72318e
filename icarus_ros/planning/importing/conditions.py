"""PDDL conditions as bodies. Any formula will do: the parts that a body cannot have become concepts."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from icarus_ros.language.expressions import Expression, Operation, lookups, parts
from icarus_ros.language.reader import Form
from icarus_ros.planning.importing.arithmetic import comparison, is_comparison
from icarus_ros.planning.importing.forms import OBJECT, Atom, atom, head, items, typed, words
from icarus_ros.planning.importing.vocabulary import Vocabulary
from icarus_ros.planning.importing.writing import definition

_QUANTIFIERS = ("exists", "forall")
_DUALS = {"and": "or", "or": "and", "exists": "forall", "forall": "exists"}


@dataclass
class Conjunction:
    """The literals and the tests of one body, as they are gathered."""

    positives: list[Atom] = field(default_factory=list)
    negatives: list[Atom] = field(default_factory=list)
    tests: list[Expression] = field(default_factory=list)

    def add(self, literal: Atom, holds: bool) -> None:
        if literal.name == "=":
            self.tests.append(Operation("=" if holds else "!=", literal.terms))
            return
        group = self.positives if holds else self.negatives
        if literal not in group:
            group.append(literal)

    def give_types(self, variables: Mapping[str, str], vocabulary: Vocabulary) -> None:
        """Ask for each variable's type. That also binds any that only negations and tests have."""
        bound = {term for literal in self.positives for term in literal.terms}
        self.positives += [
            vocabulary.of_type(variable, kind)
            for variable, kind in variables.items()
            if kind != OBJECT or variable not in bound
        ]

    @property
    def literals(self) -> list[str]:
        return [*map(str, self.positives), *(f"(not {literal})" for literal in self.negatives)]

    @property
    def reads(self) -> set[str]:
        """The names of its concepts and quantities."""
        names = {literal.name for literal in self.positives + self.negatives}
        return names | {quantity.name for quantity in lookups(*self.tests)}


Scope = dict[str, str]
"""The type of each variable."""


class Concepts:
    """Turns formulas into bodies, and gathers the `definitions` of the concepts that it needs for that."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary
        self.definitions: list[str] = []
        self._in_exception = False
        """Whether a match of the body that is being made would deny the whole condition."""

    def derive(self, form: Form) -> None:
        """Define the concept of a `(:derived ...)`."""
        _, declared, body = items(form)
        name = self.vocabulary.predicate(Atom(head(declared), ())).name
        self._define_by(name, dict(typed(items(declared)[1:])), body, True)

    def add(
        self,
        form: Form,
        holds: bool,
        body: Conjunction,
        scope: Scope,
        owner: str,
        widen: bool = False,
    ) -> None:
        """Make a body ask that a formula has this value. If it may `widen`, `exists` adds to its scope."""
        operator, operands = _in_normal_form(form, holds)
        quantified = dict(typed(items(items(form)[1]))) if operator in _QUANTIFIERS else {}
        if is_comparison(form, self.vocabulary) and self._in_exception:
            # A function that has no value is an exception too.
            opposite = Conjunction(tests=[comparison(form, not holds, self.vocabulary)])
            body.add(self.any_of([opposite], scope, f"{owner}-condition"), False)
        elif is_comparison(form, self.vocabulary):
            body.tests.append(comparison(form, holds, self.vocabulary))
        elif operator == "atom":
            body.add(self.vocabulary.predicate(atom(form)), holds)
        elif operator == "and" or (
            operator == "exists" and widen and scope.keys().isdisjoint(quantified)
        ):
            scope |= quantified
            for operand, operand_holds in operands:
                self.add(operand, operand_holds, body, scope, owner, widen)
        else:
            used = words(form) - quantified.keys()
            free = {variable: kind for variable, kind in scope.items() if variable in used}
            is_universal = operator == "forall"  # That is the absence of a counterexample.
            concept = self.vocabulary.fresh(
                f"{owner}-{'exception' if is_universal else 'condition'}"
            )
            self._in_exception ^= is_universal
            try:
                self._define_by(concept, free, form, holds != is_universal)
            finally:
                self._in_exception ^= is_universal
            body.add(Atom(concept, tuple(free)), not is_universal)

    def any_of(self, ways: Sequence[Conjunction], scope: Scope, stem: str) -> Atom:
        """A new concept, which holds if one of some bodies matches."""
        used = {
            term for way in ways for each in way.positives + way.negatives for term in each.terms
        }
        used.update(str(part) for way in ways for part in parts(*way.tests))
        parameters = {variable: kind for variable, kind in scope.items() if variable in used}
        name = self.vocabulary.fresh(stem)
        for way in ways:
            self._define(name, parameters, way, parameters)
        return Atom(name, tuple(parameters))

    def _define_by(self, name: str, parameters: Scope, form: Form, holds: bool) -> None:
        """Clauses by which a concept holds just if `form` has the value `holds`."""
        operator, operands = _in_normal_form(form, holds)
        for way, way_holds in operands if operator == "or" else [(form, holds)]:
            body = Conjunction()
            scope = dict(parameters)
            self.add(
                way,
                way_holds,
                body,
                scope,
                re.sub(r"-(condition|exception).*", "", name),
                widen=True,
            )
            self._define(name, parameters, body, scope)

    def _define(self, name: str, parameters: Scope, body: Conjunction, scope: Scope) -> None:
        body.give_types(scope, self.vocabulary)
        self.vocabulary.note_reads(name, body.reads)
        fields = {":positives": body.positives, ":negatives": body.negatives, ":tests": body.tests}
        self.definitions.append(definition(f"{name} ({' '.join(parameters)})", fields))


def _in_normal_form(form: Form, holds: bool) -> tuple[str, list[tuple[Form, bool]]]:
    """A formula's operator and parts, once a negation around it has been moved inwards."""
    operands = items(form)[1:]
    operator = head(form) or "and"
    if operator == "not":
        return "and", [(operands[0], not holds)]
    if operator == "imply":
        premise, conclusion = operands
        return ("or" if holds else "and"), [(premise, not holds), (conclusion, holds)]
    if operator not in _DUALS:
        return "atom", []
    if operator in _QUANTIFIERS:
        operands = operands[1:]  # The first lists the variables.
    return (operator if holds else _DUALS[operator]), [(part, holds) for part in operands]
