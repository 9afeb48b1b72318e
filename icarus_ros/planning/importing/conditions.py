"""PDDL conditions as bodies. In a derived predicate, any formula will do: its parts become concepts."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from icarus_ros.language.reader import Form
from icarus_ros.planning.importing.forms import OBJECT, Atom, atom, head, items, typed, words
from icarus_ros.planning.importing.vocabulary import Vocabulary


@dataclass
class Conjunction:
    positives: list[Atom] = field(default_factory=list)
    negatives: list[Atom] = field(default_factory=list)
    tests: list[str] = field(default_factory=list)

    def add(self, literal: Atom, holds: bool) -> None:
        if literal.name == "=":
            self.tests.append(f"({'=' if holds else '!='} {' '.join(literal.terms)})")
        elif literal not in (group := self.positives if holds else self.negatives):
            group.append(literal)

    def give_types(self, variables: Mapping[str, str], vocabulary: Vocabulary) -> None:
        """It also binds any variable that only negations and tests have."""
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
        text = f"({_wrapped(value)})" if isinstance(value, list) else value
        lines += [f" {key:<10} {text}"] * bool(value)
    return "\n".join(lines) + ")"


def _wrapped(parts: list[object]) -> str:
    lines = [""]
    for text in map(str, parts):
        if lines[-1] and len(lines[-1]) + len(text) > 85:
            lines.append("")
        lines[-1] += " " * bool(lines[-1]) + text
    return f"\n{' ' * 13}".join(lines)


def derived_clauses(form: Form, vocabulary: Vocabulary) -> Iterator[str]:
    """The clauses for a `(:derived ...)`, and for the concepts that its parts need."""
    _, declared, body = items(form)
    name = vocabulary.predicate(Atom(head(declared), ())).name
    return _clauses(name, dict(typed(items(declared)[1:])), body, True, vocabulary)


def _clauses(
    name: str, parameters: Mapping[str, str], form: Form, holds: bool, vocabulary: Vocabulary
) -> Iterator[str]:
    helpers: list[str] = []

    def gather(part: Form, holds: bool, body: Conjunction, scope: dict[str, str]) -> None:
        operator, parts = _in_normal_form(part, holds)
        inner = dict(typed(items(items(part)[1]))) if operator in ("exists", "forall") else {}
        if operator == "atom":
            body.add(vocabulary.predicate(atom(part)), holds)
        elif operator == "and" or (operator == "exists" and scope.keys().isdisjoint(inner)):
            scope |= inner
            for each in parts:
                gather(*each, body, scope)
        else:  # "For all" is the absence of a counterexample.
            free = {v: kind for v, kind in scope.items() if v in words(part) and v not in inner}
            helper = vocabulary.fresh(f"{name}-part")
            universal = operator == "forall"
            helpers.extend(_clauses(helper, free, part, holds != universal, vocabulary))
            body.add(Atom(helper, tuple(free)), not universal)

    operator, parts = _in_normal_form(form, holds)
    for way in parts if operator == "or" else [(form, holds)]:
        body = Conjunction()
        scope = dict(parameters)
        gather(*way, body, scope)
        body.give_types(scope, vocabulary)
        fields = {":positives": body.positives, ":negatives": body.negatives, ":tests": body.tests}
        yield definition(f"{name} ({' '.join(parameters)})", fields)
    yield from helpers


def _in_normal_form(form: Form, holds: bool) -> tuple[str, list[tuple[Form, bool]]]:
    """A formula's operator and parts, once a negation around it has been moved inwards."""
    parts = items(form)[1:]
    operator = head(form) or "and"
    if operator == "not":
        return "and", [(parts[0], not holds)]
    if operator == "imply":
        return "or" if holds else "and", [(parts[0], not holds), (parts[1], holds)]
    dual = {"and": "or", "or": "and", "exists": "forall", "forall": "exists"}
    if operator not in dual:
        return "atom", []
    parts = parts[1:] if operator in ("exists", "forall") else parts
    return operator if holds else dual[operator], [(part, holds) for part in parts]
