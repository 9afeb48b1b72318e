"""Reads what a script does to its scene, and finds the names in it that are misspelt."""

import math
from collections.abc import Iterator, Mapping, Set
from dataclasses import replace
from itertools import chain

from icarus_ros.errors import InputError, Place, Problem, near_misses, refuse, suggestion, unknown
from icarus_ros.language.expressions import Sort
from icarus_ros.language.model import Domain
from icarus_ros.language.percepts import Percept, parse_percepts
from icarus_ros.language.text import as_name, as_number, fold
from icarus_ros.language.yaml_reader import Entry
from icarus_ros.sim.scripted.formulas import (
    Formula,
    Reference,
    read_formula,
    read_reference,
    spells_nan,
)
from icarus_ros.sim.scripted.script import SceneChange

CHANGE_KEYS = ("sets", "adds", "removes")


class ChangeReader:
    """Reads the parts of one script. It notes their objects and references, for a `check` at the end.

    `arity` is the number of arguments that `$1`, `$2` and so on can stand for. An event has None.
    """

    def __init__(self, domain: Domain) -> None:
        self.attributes: dict[str, set[str]] = {}
        """For each object, those that it is given and those that the domain reads of its kind."""
        self.words: set[str] = set()
        """The objects' names, and the values of their attributes."""
        self._patterns = [pattern for body in domain.bodies for pattern in body.percepts]
        self._kinds: dict[str, set[str]] = {}
        self._targets: set[str] = set()
        self._compared: list[tuple[str, Place]] = []
        self._objects: dict[str, tuple[Percept, Place]] = {}
        self._references: list[Reference] = []

    @property
    def offered(self) -> dict[str, set[str]]:
        """For each kind, the attributes that its objects have at first, and all that are ever set."""
        return {kind: given | self._targets for kind, given in self._kinds.items()}

    def percepts(self, entry: Entry) -> tuple[Percept, ...]:
        percepts: dict[str, Percept] = {}
        for item in entry.items():
            for percept in map(_with_nan, parse_percepts(item.text(), item.text_place)):
                if percepts.setdefault(fold(percept.name), percept) is not percept:
                    raise item.error(f"there is already an object '{percept.name}'")
                first, _ = self._objects.setdefault(fold(percept.name), (percept, item.place))
                if first.kind != percept.kind:
                    cause = f"'{percept.name}' is a {first.kind}, so it cannot be added as a {percept.kind}"
                    raise item.error(f"{cause}; to change an object, use 'sets'")
        for name, percept in percepts.items():
            patterns = [each for each in self._patterns if each.kind == percept.kind]
            read = [attribute for each in patterns for attribute, _ in each.attributes]
            self.attributes.setdefault(name, set()).update(percept.attributes, read)
            self._kinds.setdefault(percept.kind, set()).update(percept.attributes)
            self.words.update([name], (fold(as_name(v)) for v in percept.attributes.values()))
        return tuple(percepts.values())

    def change(self, fields: Mapping[str, Entry], arity: int | None) -> SceneChange:
        """The `CHANGE_KEYS` of an action or an event."""
        sets = []
        for key, entry in fields["sets"].pairs() if "sets" in fields else []:
            target = self._noted(read_reference(key.text(), key.place), arity)
            if not target.attribute:
                raise key.expected("an object and its attribute, such as door.open or $1.open")
            formula = self.formula(entry, "value", arity)
            if isinstance(formula.expression, str | float):
                self.words.add(as_name(formula.expression))
            self._targets.add(target.attribute)
            sets.append((target, formula))
        adds = self.percepts(fields["adds"]) if "adds" in fields else ()
        gone = fields["removes"].items() if "removes" in fields else []
        return SceneChange(tuple(sets), adds, tuple(self.object(each, arity) for each in gone))

    def formula(self, entry: Entry, sort: Sort, arity: int | None) -> Formula:
        return self.noted_formula(read_formula(entry, sort), arity)

    def noted_formula(self, formula: Formula, arity: int | None = None) -> Formula:
        self._compared += formula.words
        for reference in formula.references.values():
            self._noted(reference, arity)
        return formula

    def object(self, entry: Entry, arity: int | None) -> Reference:
        """An object's name, or an argument."""
        if entry.text().startswith("$"):
            reference = read_reference(entry.text(), entry.place)
            if reference.attribute:
                raise entry.expected("an object, such as $1")
            return self._noted(reference, arity)
        return self._noted(Reference(fold(entry.text()), "", entry.place), arity)

    def check(self, words: Set[str]) -> None:
        """Raises `InputError` for each name that stands for nothing. `words` are all that may be a value."""
        of_any_object = set(chain.from_iterable(self.attributes.values()))
        problems = list(self._misspellings_in_scene())
        for word, place in self._compared:
            if spells_nan(word):
                problems.append(
                    Problem(place, "NaN equals nothing, so no test can compare with it")
                )
            elif word not in words:
                known_words = [each for each in words if as_number(each, place) is None]
                problems.append(
                    Problem(place, f"nothing is ever '{word}'; {suggestion(word, known_words)}")
                )
        for reference in self._references:
            owner, attribute, place = reference
            if isinstance(owner, str) and owner not in self.attributes:
                problems.append(Problem(place, unknown("object", owner, self.attributes)))
                continue
            known = self.attributes[owner] if isinstance(owner, str) else of_any_object
            if attribute and attribute not in known:
                cause = unknown("attribute", attribute, known)
                problems.append(Problem(place, f"{cause} (a new one needs a value in the scene)"))
        if problems:
            raise InputError(*problems)

    def _misspellings_in_scene(self) -> Iterator[Problem]:
        """A kind or attribute that nothing reads, and that is very like one that the domain misses."""
        kinds = {pattern.kind for pattern in self._patterns}
        scripted = {reference.attribute for reference in self._references}
        for percept, place in self._objects.values():
            complaints = []
            if percept.kind not in kinds:
                complaints = near_misses("kind", [percept.kind], kinds - self._kinds.keys())
            patterns = [each for each in self._patterns if each.kind == percept.kind]
            read = {attribute for each in patterns for attribute, _ in each.attributes}
            unread = percept.attributes.keys() - read - scripted
            complaints += near_misses("attribute", unread, read - percept.attributes.keys())
            yield from (Problem(place, f"{percept.name}: {complaint}") for complaint in complaints)

    def _noted(self, reference: Reference, arity: int | None) -> Reference:
        if isinstance(reference.owner, int):
            if arity is None:
                raise refuse(
                    reference.place, f"an event has no arguments, so {reference} means nothing"
                )
            if reference.owner > arity:
                raise refuse(
                    reference.place, f"there is no ${reference.owner}: the action is given {arity}"
                )
        self._references.append(reference)
        return reference


def _with_nan(percept: Percept) -> Percept:
    """A copy with NaN in place of each word that spells it."""
    values = percept.attributes.items()
    attributes = {name: math.nan if spells_nan(value) else value for name, value in values}
    return replace(percept, attributes=attributes)
