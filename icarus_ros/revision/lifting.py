"""Restates the beliefs around an attempt in its skill's variables, so that attempts can be compared."""

from collections import defaultdict
from collections.abc import Iterator, Set
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice, product
from typing import NamedTuple

from icarus_ros.cognition.inference import Beliefs, Inference
from icarus_ros.cognition.value.skill_instances import Bindings, substitute
from icarus_ros.language.expressions import Variable, variables
from icarus_ros.language.model import GOAL, Decomposition, Domain, Fact, Literal, Term
from icarus_ros.revision.instances import object_variables
from icarus_ros.revision.quantities import is_writable

ANY = Variable("?")
"""Some object. A literal has it at most once."""

_MOST_READINGS = 64


@dataclass(frozen=True)
class Observation:
    """`held` has every literal that was true at the start; `before` and `after` those that may be effects.

    Nothing is known of a literal with one of the `unseen` variables. A change cannot be put down to one
    that is `ambiguous`, or has a concept or a variable that is, unless the skill `owns` it.
    Declared effects that came only `late` are unknown too. `gained` has the new beliefs about objects that
    neither the skill nor the domain names, and `gone` the variables whose objects left the scene.
    """

    held: frozenset[Literal]
    before: frozenset[Literal]
    after: frozenset[Literal]
    unseen: frozenset[Term]
    ambiguous: frozenset[Literal | Variable | str]
    owns: frozenset[Literal]
    late: frozenset[Literal]
    gained: frozenset[Literal]
    gone: frozenset[Variable]

    def change(self, literal: Literal) -> tuple[bool, bool] | None:
        """Its values before and after, if they are known."""
        parts = literal, literal.name, *variables(*literal.terms)
        if self.sees(literal) and (literal in self.owns or self.ambiguous.isdisjoint(parts)):
            return literal in self.before, literal in self.after
        return None

    def sees(self, literal: Literal) -> bool:
        return self.unseen.isdisjoint(literal.terms)


@lru_cache(maxsize=256)
def as_lifted(literal: Literal, decomposition: Decomposition) -> Literal:
    """One of its own literals, with `ANY` for the variables that it does not bind."""
    free = set(variables(*literal.terms)).difference(object_variables(decomposition))
    return Literal(literal.name, tuple(ANY if term in free else term for term in literal.terms))


class Looks(NamedTuple):
    """The beliefs in an attempt's frames, as `AttemptFrames` describes those."""

    before: Beliefs
    judged: Beliefs
    after: Beliefs
    later: Beliefs
    shared: list[tuple[Beliefs, Beliefs]]


class Lifter:
    """Concepts that rest on the goal are left out, since it changes nothing that an action does."""

    def __init__(self, inference: Inference) -> None:
        self._inference = inference
        domain = inference.domain
        self._conditions = {name for name in domain.concepts if not _rests_on_goal(name, domain)}
        self._effects = {
            name
            for name in self._conditions
            if domain.perceivable(name)
            and (domain.concepts[name].tested or not domain.concepts[name].derived)
        }

    def observe(
        self, skill: Decomposition, bindings: Bindings, looks: Looks, disturbed: Set[str]
    ) -> Observation:
        """Something else may have changed the `disturbed` concepts meanwhile."""
        before = looks.before
        after = looks.after
        terms = _Terms(bindings, self._inference.domain.constants)
        missing = before.scene.missing | after.scene.missing
        missing |= set(before.scene.present).symmetric_difference(after.scene.present)
        unseen = {term for name in missing for term in terms.of(name)}
        unseen |= set(object_variables(skill)) - bindings.keys()
        declared = self._declared(skill, bindings)
        doubtful = self._foreseen(before, after) | _passing(looks)
        ambiguous: set[Literal | Variable | str] = {*disturbed, *terms.sharing}
        was = set[Literal]()
        became = set[Literal]()
        gained = set[Literal]()
        for fact in {f for f in (*before, *after) if f[0] in self._effects} - declared.keys():
            readings = terms.readings(fact)
            if fact in doubtful or not missing.isdisjoint(fact[1]):
                ambiguous |= readings
            elif fact not in after and _cleared(fact, skill, bindings):
                ambiguous |= readings - {as_lifted(literal, skill) for literal in skill.clears}
            elif fact not in before and fact[0] not in disturbed:
                gained.update(terms.naming_others(fact))
            was.update(readings if fact in before else ())
            became.update(readings if fact in after else ())
            if fact in before and fact in after:
                became.update(x for x in terms.all_readings(fact) if ANY in x.terms)
        owns = set[Literal]()
        late = set[Literal]()
        for fact, owners in declared.items():
            # One that the agent saw at its verdict happened, whether or not it lasted.
            wanted = not owners.isdisjoint(skill.adds)
            met = wanted in (fact in looks.judged, fact in after)
            ambiguous |= owners | {x for x in terms.readings(fact) if ANY not in x.terms}
            was.update(owners if fact in before else ())
            became.update(owners if wanted == met else ())
            if not met and wanted == (fact in looks.later):
                late |= owners
            elif len(owners) == 1:
                owns |= owners
        held = (x for f in before if f[0] in self._conditions for x in terms.all_readings(f))
        return Observation(
            held=frozenset(held),
            before=frozenset(was),
            after=frozenset(became),
            unseen=frozenset(unseen),
            ambiguous=frozenset(ambiguous),
            owns=frozenset(owns),
            late=frozenset(late),
            gained=frozenset(gained),
            gone=frozenset(
                v for v, n in bindings.items() if n in before.scene and n not in after.scene
            ),
        )

    def _declared(self, skill: Decomposition, bindings: Bindings) -> dict[Fact, set[Literal]]:
        """The facts that its perceivable effects are about, with those effects."""
        declared: dict[Fact, set[Literal]] = defaultdict(set)
        for literal in (*skill.adds, *skill.deletes):
            if self._inference.domain.perceivable(literal.name):
                declared[literal.name, substitute(literal, bindings)].add(literal)
        return declared

    def _foreseen(self, before: Beliefs, after: Beliefs) -> set[Fact]:
        """The changes in derived concepts that follow from those in primitive ones, and need no effect."""
        changed = set(before).symmetric_difference(after)
        primitive = {
            fact: fact in after for fact in changed if fact[0] in self._inference.primitive
        }
        predicted = self._inference.predict(before, primitive)
        return {f for f in changed - primitive.keys() if (f in predicted) == (f in after)}


def _passing(looks: Looks) -> set[Fact]:
    """The changes that did not last, and those that the action before may have made."""
    brief = (set(looks.before) ^ set(looks.judged)) & (set(looks.judged) ^ set(looks.after))
    return brief.union(*(set(first) ^ set(last) for first, last in looks.shared))


class _Terms:
    """What can stand for each object in one instance."""

    def __init__(self, bindings: Bindings, constants: Set[str]) -> None:
        self._constants = constants
        self._variables: dict[str, list[Variable]] = defaultdict(list)
        for variable, name in bindings.items():
            self._variables[name].append(variable)

    @property
    def sharing(self) -> list[Variable]:
        """The variables that have the same object as another."""
        return [each for group in self._variables.values() if group[1:] for each in group]

    def of(self, name: str) -> list[Term]:
        return [*self._variables.get(name, ())] or [name] * (name in self._constants)

    def readings(self, fact: Fact) -> set[Literal]:
        """The literals that state a fact, with `ANY` only for an object that nothing else stands for."""
        return set(_literals(fact[0], [self.of(name) or [ANY] for name in fact[1]]))

    def naming_others(self, fact: Fact) -> Iterator[Literal]:
        """Those that state it with the names of objects that nothing stands for, if it has any."""
        others = [name for name in fact[1] if not self.of(name)]
        if others and all(map(is_writable, others)):
            yield from _literals(fact[0], [self.of(name) or [name] for name in fact[1]])

    def all_readings(self, fact: Fact) -> Iterator[Literal]:
        """The literals that a fact makes true."""
        options = [[*dict.fromkeys([*self.of(n), *({n} & self._constants)])] for n in fact[1]]
        yield from _literals(fact[0], options)
        for at in range(len(options)):
            yield from _literals(fact[0], [*options[:at], [ANY], *options[at + 1 :]])


def _literals(concept: str, options: list[list[Term]]) -> Iterator[Literal]:
    for terms in islice(product(*options), _MOST_READINGS):
        if terms.count(ANY) <= 1:
            yield _shared(concept, terms)


_shared = lru_cache(maxsize=4096)(Literal)


def _cleared(fact: Fact, skill: Decomposition, bindings: Bindings) -> bool:
    return any(
        all(
            isinstance(term, Variable) or term == name
            for term, name in zip(substitute(literal, bindings), fact[1], strict=True)
        )
        for literal in skill.clears
        if literal.name == fact[0]
    )


def _rests_on_goal(concept: str, domain: Domain) -> bool:
    reads = (read for name in domain.underlying([concept]) for read in domain.concepts[name].reads)
    return any(read.startswith(GOAL) for read in reads)
