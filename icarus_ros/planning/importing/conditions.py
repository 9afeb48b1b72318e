"""PDDL conditions as bodies. In a derived predicate, any formula will do: its parts become concepts."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from icarus_ros.language.reader import Form
from icarus_ros.planning.importing.forms import OBJECT, Atom, atom, head, items, typed, words
from icarus_ros.planning.importing.vocabulary import Vocabulary

_LINE_LENGTH = 85
"""How many characters of a list go on one line."""

_LIST_INDENT = 13
"""The column at which a list's items begin, after its key."""

_QUANTIFIERS = ("exists", "forall")
_DUALS = {"and": "or", "or": "and", "exists": "forall", "forall": "exists"}


@dataclass
class Conjunction:
    """The literals and the tests of one body, as they are gathered."""

    positives: list[Atom] = field(default_factory=list)
    negatives: list[Atom] = field(default_factory=list)
    tests: list[str] = field(default_factory=list)

    def add(self, literal: Atom, holds: bool) -> None:
        if literal.name == "=":
            self.tests.append(f"({'=' if holds else '!='} {' '.join(literal.terms)})")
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


def definition(name: object, fields: Mapping[str, object]) -> str:
    """One definition in our language, with the fields that are not empty. Lists are wrapped."""
    lines = [f"({name}"]
    for key, value in fields.items():
        if value:
            text = f"({_wrapped(value)})" if isinstance(value, list) else value
            lines.append(f" {key:<10} {text}")
    return "\n".join(lines) + ")"


def _wrapped(parts: list[object]) -> str:
    lines: list[str] = []
    for text in map(str, parts):
        if lines and len(lines[-1]) + len(text) <= _LINE_LENGTH:
            lines[-1] += f" {text}"
        else:
            lines.append(text)
    line_break = "\n" + " " * _LIST_INDENT
    return line_break.join(lines)


def derived_clauses(form: Form, vocabulary: Vocabulary) -> Iterator[str]:
    """The clauses for a `(:derived ...)`, and for the concepts that its parts need."""
    _, declared, body = items(form)
    name = vocabulary.predicate(Atom(head(declared), ())).name
    return _clauses(name, dict(typed(items(declared)[1:])), body, True, vocabulary)


def _clauses(
    name: str, parameters: Mapping[str, str], form: Form, holds: bool, vocabulary: Vocabulary
) -> Iterator[str]:
    """Clauses by which a concept holds just if `form` has the value `holds`, then those of its parts."""
    of_parts: list[str] = []

    def gather(part: Form, holds: bool, body: Conjunction, scope: dict[str, str]) -> None:
        """Add a part to a body. `scope` has the type of each of that body's variables."""
        operator, operands = _in_normal_form(part, holds)
        quantified = dict(typed(items(items(part)[1]))) if operator in _QUANTIFIERS else {}
        if operator == "atom":
            body.add(vocabulary.predicate(atom(part)), holds)
        elif operator == "and" or (operator == "exists" and scope.keys().isdisjoint(quantified)):
            scope |= quantified
            for operand, operand_holds in operands:
                gather(operand, operand_holds, body, scope)
        else:
            used = words(part) - quantified.keys()
            free = {variable: kind for variable, kind in scope.items() if variable in used}
            concept = vocabulary.fresh(f"{name}-part")
            if operator == "forall":  # "For all" is the absence of a counterexample.
                of_parts.extend(_clauses(concept, free, part, not holds, vocabulary))
                body.add(Atom(concept, tuple(free)), False)
            else:
                of_parts.extend(_clauses(concept, free, part, holds, vocabulary))
                body.add(Atom(concept, tuple(free)), True)

    operator, operands = _in_normal_form(form, holds)
    ways = operands if operator == "or" else [(form, holds)]
    for way, way_holds in ways:
        body = Conjunction()
        scope = dict(parameters)
        gather(way, way_holds, body, scope)
        body.give_types(scope, vocabulary)
        fields = {":positives": body.positives, ":negatives": body.negatives, ":tests": body.tests}
        yield definition(f"{name} ({' '.join(parameters)})", fields)
    yield from of_parts


def _in_normal_form(form: Form, holds: bool) -> tuple[str, list[tuple[Form, bool]]]:
    """A formula's operator and parts, once a negation around it has been moved inwards."""
    parts = items(form)[1:]
    operator = head(form) or "and"
    if operator == "not":
        return "and", [(parts[0], not holds)]
    if operator == "imply":
        premise, conclusion = parts
        return ("or" if holds else "and"), [(premise, not holds), (conclusion, holds)]
    if operator not in _DUALS:
        return "atom", []
    if operator in _QUANTIFIERS:
        parts = parts[1:]  # The first lists the variables.
    return (operator if holds else _DUALS[operator]), [(part, holds) for part in parts]
