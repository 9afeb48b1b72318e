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
from icarus_ros.language.model import GOAL, Decomposition, Domain, Fact, Literal, Row, Term
from icarus_ros.revision.instances import object_variables
from icarus_ros.revision.quantities import is_writable

ANY = Variable("?")
"""Some object. A literal has it at most once."""

_MOST_READINGS = 64  # Of one fact. They multiply where several variables share an object.


@dataclass(frozen=True)
class Observation:
    """What was true around one attempt, in its skill's variables.

    `held` has every literal that was true at the start; `before` and `after` those that may be effects.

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

    @property
    def shows_change(self) -> bool:
        return self.before != self.after or bool(self.gained)

    def change(self, literal: Literal) -> tuple[bool, bool] | None:
        """A literal's values before and after, if they are known."""
        parts = literal, literal.name, *variables(*literal.terms)
        if self.sees(literal) and (literal in self.owns or self.ambiguous.isdisjoint(parts)):
            return literal in self.before, literal in self.after
        return None

    def sees(self, literal: Literal) -> bool:
        return self.unseen.isdisjoint(literal.terms)


@lru_cache(maxsize=256)
def as_lifted(literal: Literal, decomposition: Decomposition) -> Literal:
    """One of a decomposition's literals, with `ANY` for the variables that it does not bind."""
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
    """Turns the beliefs around an attempt into an `Observation`.

    Concepts that rest on the goal are left out, since it changes nothing that an action does.
    So are quantities, and the concepts that read them: no literal says what a step does to those.
    """

    def __init__(self, inference: Inference) -> None:
        self._inference = inference
        domain = inference.domain
        self._conditions = {
            name
            for name in domain.concepts
            if not _rests_on_goal(name, domain)
            and domain.underlying([name]).isdisjoint(domain.quantities)
        }
        # An effect on a derived concept is overruled by its definition, unless that has :tests.
        self._effects = {
            name
            for name in self._conditions
            if domain.perceivable(name)
            and (domain.concepts[name].tested or not domain.concepts[name].derived)
        }

    def observe(
        self,
        skill: Decomposition,
        bindings: Bindings,
        looks: Looks,
        disturbed: Set[str],
        neighbours: Set[str],
    ) -> Observation:
        """What one attempt shows. Something else may have changed the `disturbed` concepts meanwhile.

        Beside other actions, whose objects are among the `neighbours`, an undeclared change may be theirs.
        It counts only if it is about one of this attempt's objects, and about none of theirs.
        """
        disturbed = set(disturbed).union(*(each.affects for each in skill.whenever))
        own = set(bindings.values()) - neighbours
        before = looks.before
        after = looks.after
        terms = _Terms(bindings, self._inference.domain.constants)
        missing = before.scene.missing | after.scene.missing
        missing |= set(before.scene.present).symmetric_difference(after.scene.present)
        unseen = {term for name in missing for term in terms.of(name)}
        unseen |= set(object_variables(skill)) - bindings.keys()

        declared = self._declared(skill, bindings)
        doubtful = self._foreseen(before, after) | _passing(looks)
        changes = _LiftedChanges(skill, bindings, terms, looks, disturbed)
        for fact in {*before, *after} - declared.keys():
            concept, objects = fact
            if concept in self._effects:
                is_doubtful = fact in doubtful or not missing.isdisjoint(objects)
                may_be_theirs = bool(neighbours) and (
                    own.isdisjoint(objects) or not neighbours.isdisjoint(objects)
                )
                changes.add_undeclared(fact, is_doubtful or may_be_theirs)
        for fact, effects in declared.items():
            changes.add_declared(fact, effects)

        held: set[Literal] = set()
        for concept, objects in before:
            if concept in self._conditions:
                held.update(terms.all_readings(concept, objects))
        gone = {
            variable
            for variable, name in bindings.items()
            if name in before.scene and name not in after.scene
        }
        return Observation(
            held=frozenset(held),
            before=frozenset(changes.before),
            after=frozenset(changes.after),
            unseen=frozenset(unseen),
            ambiguous=frozenset(changes.ambiguous),
            owns=frozenset(changes.owns),
            late=frozenset(changes.late),
            gained=frozenset(changes.gained),
            gone=frozenset(gone),
        )

    def _declared(self, skill: Decomposition, bindings: Bindings) -> dict[Fact, set[Literal]]:
        """The facts that a skill's perceivable effects are about, with those effects."""
        declared: dict[Fact, set[Literal]] = defaultdict(set)
        for literal in (*skill.adds, *skill.deletes):
            if self._inference.domain.perceivable(literal.name):
                declared[literal.name, substitute(literal, bindings)].add(literal)
        return declared

    def _foreseen(self, before: Beliefs, after: Beliefs) -> set[Fact]:
        """The changes in derived concepts that follow from those in primitive ones, and need no effect."""
        changed = set(before).symmetric_difference(after)
        primitive = {
            (concept, objects): (concept, objects) in after
            for concept, objects in changed
            if concept in self._inference.primitive
        }
        predicted = self._inference.predict(before, primitive)
        derived = changed - primitive.keys()
        return {fact for fact in derived if (fact in predicted) == (fact in after)}


def _passing(looks: Looks) -> set[Fact]:
    """The changes that did not last, and those that the action before may have made."""
    changed_by_verdict = set(looks.before) ^ set(looks.judged)
    changed_since_verdict = set(looks.judged) ^ set(looks.after)
    passing = changed_by_verdict & changed_since_verdict
    for first, last in looks.shared:
        passing |= set(first) ^ set(last)
    return passing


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
        return [each for group in self._variables.values() if len(group) > 1 for each in group]

    def of(self, name: str) -> list[Term]:
        """An object's variables, or failing those its name, if the domain mentions that."""
        if name in self._variables:
            return list(self._variables[name])
        return [name] if name in self._constants else []

    def readings(self, concept: str, objects: Row) -> set[Literal]:
        """The literals that state a fact, with `ANY` only for an object that nothing else stands for."""
        return set(_literals(concept, [self.of(name) or [ANY] for name in objects]))

    def naming_others(self, concept: str, objects: Row) -> Iterator[Literal]:
        """The literals that state a fact by naming objects that nothing stands for, if it has any."""
        others = [name for name in objects if not self.of(name)]
        if others and all(map(is_writable, others)):
            yield from _literals(concept, [self.of(name) or [name] for name in objects])

    def all_readings(self, concept: str, objects: Row) -> Iterator[Literal]:
        """The literals that a fact makes true."""
        options = [self._all_of(name) for name in objects]
        yield from _literals(concept, options)
        for position in range(len(options)):
            yield from _literals(concept, [*options[:position], [ANY], *options[position + 1 :]])

    def _all_of(self, name: str) -> list[Term]:
        """An object's variables, and its name too if the domain mentions that."""
        terms: list[Term] = list(self._variables.get(name, ()))
        if name in self._constants:
            terms.append(name)
        return terms


class _LiftedChanges:
    """Gathers, fact by fact, the fields of an `Observation` that say what an attempt changed."""

    def __init__(
        self,
        skill: Decomposition,
        bindings: Bindings,
        terms: _Terms,
        looks: Looks,
        disturbed: Set[str],
    ) -> None:
        self._skill = skill
        self._bindings = bindings
        self._terms = terms
        self._looks = looks
        self._disturbed = disturbed
        self.before: set[Literal] = set()
        self.after: set[Literal] = set()
        self.ambiguous: set[Literal | Variable | str] = {*disturbed, *terms.sharing}
        self.owns: set[Literal] = set()
        self.late: set[Literal] = set()
        self.gained: set[Literal] = set()

    def add_undeclared(self, fact: Fact, is_doubtful: bool) -> None:
        """Take in a fact that was true before or after, and that no declared effect is about."""
        concept, objects = fact
        readings = self._terms.readings(concept, objects)
        was_true = fact in self._looks.before
        is_true = fact in self._looks.after
        if is_doubtful:
            self.ambiguous |= readings
        elif not is_true and _cleared(fact, self._skill, self._bindings):
            clears = {as_lifted(literal, self._skill) for literal in self._skill.clears}
            self.ambiguous |= readings - clears
        elif not was_true and concept not in self._disturbed:
            self.gained.update(self._terms.naming_others(concept, objects))
        if was_true:
            self.before |= readings
        if is_true:
            self.after |= readings
        if was_true and is_true:
            # What stayed true of one object was not cleared of all.
            lasting = self._terms.all_readings(concept, objects)
            self.after.update(literal for literal in lasting if ANY in literal.terms)

    def add_declared(self, fact: Fact, effects: set[Literal]) -> None:
        """Take in a fact that these declared `effects` are about."""
        looks = self._looks
        wanted = not effects.isdisjoint(self._skill.adds)
        # An effect that the agent saw at its verdict happened, whether or not it lasted.
        happened = (fact in looks.judged) == wanted or (fact in looks.after) == wanted
        is_true = wanted if happened else not wanted
        readings = self._terms.readings(*fact)
        self.ambiguous |= effects
        self.ambiguous |= {literal for literal in readings if ANY not in literal.terms}
        if fact in looks.before:
            self.before |= effects
        if is_true:
            self.after |= effects
        if not happened and (fact in looks.later) == wanted:
            self.late |= effects
        elif len(effects) == 1:
            self.owns |= effects


def _literals(concept: str, options: list[list[Term]]) -> Iterator[Literal]:
    """A literal for each way to pick one option for each argument."""
    for terms in islice(product(*options), _MOST_READINGS):
        if terms.count(ANY) <= 1:
            yield _shared_literal(concept, terms)


# Most trials have the same literals, and one copy of each saves memory.
_shared_literal = lru_cache(maxsize=4096)(Literal)


def _cleared(fact: Fact, skill: Decomposition, bindings: Bindings) -> bool:
    """Whether one of a skill's `:clears` covers a fact."""
    concept, objects = fact
    for literal in skill.clears:
        if literal.name == concept:
            pairs = zip(substitute(literal, bindings), objects, strict=True)
            if all(isinstance(term, Variable) or term == name for term, name in pairs):
                return True
    return False


def _rests_on_goal(concept: str, domain: Domain) -> bool:
    reads = (read for name in domain.underlying([concept]) for read in domain.concepts[name].reads)
    return any(read.startswith(GOAL) for read in reads)
