"""Which objects a claim depends on, found by following definitions down to their patterns."""

from collections.abc import Iterable, Mapping, Set
from enum import Enum
from typing import NamedTuple

from icarus_ros.cognition.execution.guarded_attributes import GuardedAttributes
from icarus_ros.cognition.execution.word_readings import Words, is_compared_with
from icarus_ros.cognition.scene import Scene
from icarus_ros.language.expressions import Variable
from icarus_ros.language.model import Body, Clause, Domain, Fact, Pattern, Term


class Quantifier(Enum):
    """What a variable stands for in a claim."""

    SOME = "any one object that fits makes the claim true"
    EVERY = "any one object that fits makes the claim false"


Meaning = str | Quantifier
Meanings = Mapping[Variable, Meaning]


class _Reading(NamedTuple):
    """A pattern, and the objects that its subject stands for.

    One that `relates_places` only asks where its object is, as `(on ?a ?b)` does. A match `denies` the
    claim or supports it, and needs a number for each `numeric` attribute. It asks what the `compared`
    attributes are, and not only whether they are there.
    """

    pattern: Pattern
    subject: Meaning
    relates_places: bool
    denies: bool
    numeric: tuple[str, ...]
    compared: tuple[str, ...]


class Dependence:
    """The patterns on which one claim depends. It starts empty, and parts of the claim are added."""

    def __init__(self, domain: Domain) -> None:
        self._domain = domain
        self._readings: set[_Reading] = set()
        self._followed: set[object] = set()

    def add_conditions(self, body: Body, bindings: Meanings, holds: bool = True) -> None:
        """The claim needs a body to match, or else not to."""
        self._follow_body(body, bindings, holds, clause=None)

    def add_fact(self, fact: Fact, holds: bool) -> None:
        """The claim needs a fact to be true, or else to be false."""
        self._follow_concept(fact[0], fact[1], holds)

    def add_concept(self, name: str) -> None:
        """The claim needs a concept to have no more beliefs than it has."""
        self._follow_concept(name, (None,) * self._domain.concepts[name].arity, holds=False)

    def needs(self, objects: Set[str], scene: Scene) -> set[str]:
        """Those of some objects whose present state must be known: it is named, or could deny the claim."""
        named = {each.subject for each in self._readings}
        # In (not (on ?any b)), an object that was last seen elsewhere is no reason for doubt.
        kinds = {
            each.pattern.kind
            for each in self._readings
            if each.subject is Quantifier.EVERY and not each.relates_places
        }
        return {name for name in objects if name in named or scene.kind_of(name) in kinds}

    def may_rest_on(self, objects: Set[str], scene: Scene) -> set[str]:
        """Those of some objects that are of a kind that the claim reads."""
        kinds = {each.pattern.kind for each in self._readings}
        return {name for name in objects if scene.kind_of(name) in kinds}

    def unreadable(self, scene: Scene) -> set[str]:
        """The objects that could deny the claim by a value for which their sensor has no reading."""
        return {
            name
            for name, unknown in scene.unknown_values.items()
            for pattern, subject, *_ in self._readings
            if subject in (name, Quantifier.EVERY)
            and pattern.kind == scene.kind_of(name)
            and any(attribute in unknown for attribute, _ in pattern.attributes)
        }

    def with_words(self, words: Words, scene: Scene) -> set[str]:
        """The objects that could deny the claim if they had a number in place of one of some `words`."""
        return {
            name
            for name, attributes in words.items()
            for reading in self._readings
            if reading.denies
            and (reading.subject == name or isinstance(reading.subject, Quantifier))
            and reading.pattern.kind == scene.kind_of(name)
            and not attributes.keys().isdisjoint(reading.numeric)
        }

    def not_perceived(self, scene: Scene) -> list[str]:
        """The objects that are named and not there, and so could not deny the claim even if it were false."""
        named = {each.subject for each in self._readings if each.denies}
        return sorted(name for name in named if isinstance(name, str) and name not in scene)

    def lacking_attributes(self, guarded: GuardedAttributes, scene: Scene) -> list[tuple[str, str]]:
        """The objects that could not deny the claim for want of an attribute, each with its name."""
        found: set[tuple[str, str]] = set()
        for reading in self._readings:
            named = reading.subject if isinstance(reading.subject, str) else None
            for attribute in reading.compared if reading.denies else ():
                lacking = guarded.lacking(reading.pattern.kind, attribute, named, scene)
                found.update((name, attribute) for name in lacking)
        return sorted(found)

    def _follow_concept(
        self, name: str, arguments: tuple[Meaning | None, ...], holds: bool
    ) -> None:
        if name not in self._domain.concepts or (name, arguments, holds) in self._followed:
            return
        self._followed.add((name, arguments, holds))
        for clause in self._domain.concepts[name].clauses:
            pairs = zip(clause.parameters, arguments, strict=True)
            given = {parameter: meaning for parameter, meaning in pairs if meaning is not None}
            self._follow_body(clause.body, given, holds, clause)

    def _follow_body(self, body: Body, given: Meanings, holds: bool, clause: Clause | None) -> None:
        parameters = clause.parameters if clause else ()
        is_quantity = clause is not None and clause.value is not None  # It may have no value.
        free = Quantifier.SOME if holds else Quantifier.EVERY
        meanings = {**dict.fromkeys(body.bound, free), **given}
        for pattern in body.percepts:
            subject = _meaning(pattern.subject, meanings) or free
            relates_places = pattern.subject in parameters and pattern.reads_only_place
            numeric = tuple(
                name
                for name, value in pattern.attributes
                if value in body.numbers or is_compared_with(float, value, body)
            )
            compared = () if is_quantity else body.compared_attributes(pattern)
            self._readings.add(
                _Reading(pattern, subject, relates_places, not holds, numeric, compared)
            )
        for literal in body.positives:
            self._follow_concept(literal.name, _meanings(literal.terms, meanings), holds)
        for literal in body.negatives:
            self._follow_concept(literal.name, _meanings(literal.terms, meanings), not holds)
        for lookup in body.lookups:  # Any change in what it reads could deny the claim.
            self._follow_concept(lookup.name, _meanings(lookup.terms, meanings), holds=False)


def _meaning(term: Term, meanings: Meanings) -> Meaning | None:
    """None for a variable that occurs only in a negation."""
    return term if isinstance(term, str) else meanings.get(term)


def _meanings(terms: Iterable[Term], meanings: Meanings) -> tuple[Meaning | None, ...]:
    return tuple(_meaning(term, meanings) for term in terms)
