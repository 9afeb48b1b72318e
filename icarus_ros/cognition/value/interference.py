"""Whether two steps may overlap, or change places: neither may undo what the other needs or does."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from icarus_ros.cognition.inference import Beliefs
from icarus_ros.cognition.value.compiled_domain import removed
from icarus_ros.cognition.value.prediction import Predictor
from icarus_ros.cognition.value.skill_instances import substitute
from icarus_ros.cognition.value.trees import Tree, guards_over
from icarus_ros.language.expressions import Variable, variables
from icarus_ros.language.model import Decomposition, Domain, Fact, Literal, Row

Path = Sequence[Tree]
"""A step, followed by the skills that it is part of."""


@dataclass
class Footprint:
    """What the text of some steps says that they touch. A fact comes with whether it holds."""

    needs: set[tuple[Fact, bool]] = field(default_factory=set)
    does: set[tuple[Fact, bool]] = field(default_factory=set)
    locks: set[Fact] = field(default_factory=set)
    """The resources that are written as beliefs."""
    concepts: set[str] = field(default_factory=set)
    """Those that they need in ways that no single fact shows: through a definition, or a free variable."""
    objects: set[str] = field(default_factory=set)
    removes: set[str] = field(default_factory=set)
    changes: set[Fact] = field(default_factory=set)
    """The quantities that they change."""
    reads: set[Fact] = field(default_factory=set)
    """The quantities that they read."""
    may_change: set[str] = field(default_factory=set)
    """The concepts and quantities of which they may change any instance."""
    may_read: set[str] = field(default_factory=set)
    """Those of which any instance may decide their effects, and the quantities that their concepts read."""

    def add(self, other: "Footprint") -> None:
        self.needs |= other.needs
        self.does |= other.does
        self.locks |= other.locks
        self.concepts |= other.concepts
        self.objects |= other.objects
        self.removes |= other.removes
        self.changes |= other.changes
        self.reads |= other.reads
        self.may_change |= other.may_change
        self.may_read |= other.may_read

    def clashes_with(self, other: "Footprint") -> bool:
        return self.undoes(other) or other.undoes(self) or self.excludes(other)

    def undoes(self, other: "Footprint") -> bool:
        contrary = [(fact, not holds) for fact, holds in self.does]
        return (
            other._touches(contrary)
            or not self.removes.isdisjoint(other.objects)
            or self._changes_the_grounds_of(other)
        )

    def _changes_the_grounds_of(self, other: "Footprint") -> bool:
        """Whether the other's effects, or its numbers, could depend on which comes first."""
        if not self.changes.isdisjoint(other.changes | other.reads):
            return True
        if not (self.may_change or other.may_read):
            return False
        beliefs = [fact for fact, _ in other.needs | other.does]
        touched = {name for name, _ in [*beliefs, *other.changes, *other.reads]}
        changed = {name for name, _ in [*(fact for fact, _ in self.does), *self.changes]}
        return not (
            self.may_change.isdisjoint(touched | other.concepts | other.may_change)
            and other.may_read.isdisjoint(changed | self.may_change)
        )

    def excludes(self, other: "Footprint") -> bool:
        """Whether either has a lock on what the other touches. They may then run in any order."""
        return self._locks_out(other) or other._locks_out(self)

    def _locks_out(self, other: "Footprint") -> bool:
        locked = [(fact, holds) for fact in self.locks for holds in (True, False)]
        return other._touches(locked) or any(name in other.concepts for name, _ in self.locks)

    def _touches(self, facts: list[tuple[Fact, bool]]) -> bool:
        return not (self.needs.isdisjoint(facts) and self.does.isdisjoint(facts))


def footprint_of(step: Tree, domain: Domain) -> Footprint:
    """It is shared, and must not be changed."""
    return _footprint(step.decomposition, step.objects, domain)


@lru_cache(maxsize=4096)
def _footprint(skill: Decomposition, objects: Row, domain: Domain) -> Footprint:
    bindings = dict(zip(skill.identifying, objects, strict=True))
    footprint = Footprint(
        does={(literal.ground(bindings), holds) for literal, holds in skill.predicted},
        locks={each.ground(bindings) for each in skill.uses or () if isinstance(each, Literal)},
        objects=set(objects),
        removes=set(removed(skill, objects)),
    )
    for body in (skill.start_conditions, *(guard.conditions for guard in skill.guards)):
        for literals, holds in ((body.positives, True), (body.negatives, False)):
            for literal in literals:
                is_ground = bindings.keys() >= set(variables(*literal.terms))
                if is_ground:
                    footprint.needs.add((literal.ground(bindings), holds))
                concept = domain.concepts.get(literal.name)
                if concept and (concept.derived or not is_ground):
                    footprint.concepts |= domain.underlying([literal.name])
    footprint.changes = {change.quantity.ground(bindings) for change in skill.changes}
    for quantity in skill.quantities:
        if bindings.keys() >= set(variables(quantity)):
            footprint.reads.add(quantity.ground(bindings))
        else:
            footprint.may_read.add(quantity.name)
    for literal in skill.start_conditions.literals:
        _note_quantities(literal, bindings, domain, footprint)
    for each in skill.whenever:
        footprint.may_change |= each.affects
        footprint.may_read |= domain.underlying(each.reads)
    return footprint


def _note_quantities(
    literal: Literal, bindings: Mapping[Variable, str], domain: Domain, footprint: Footprint
) -> None:
    """Add the quantities that a condition reads. They are followed one definition down, and then by name."""
    concept = domain.concepts.get(literal.name)
    for clause in concept.clauses if concept and domain.quantities else ():
        given = zip(clause.parameters, substitute(literal, bindings), strict=True)
        objects = {parameter: term for parameter, term in given if isinstance(term, str)}
        names = [each.name for each in clause.body.literals]
        for quantity in clause.body.lookups:
            if objects.keys() >= set(variables(quantity)):
                footprint.reads.add(quantity.ground(objects))
            else:
                names.append(quantity.name)
        footprint.may_read |= domain.underlying(names) & domain.quantities.keys()


def must_wait_for(predictor: Predictor, path: Path, running: Path, state: Beliefs) -> bool:
    """Whether a step must not start in `state`, because another is `running`."""
    domain = predictor.compiled.domain
    own = footprint_of(path[0], domain)
    other = footprint_of(running[0], domain)
    # An effect may be perceived before its step has ended.
    awaited = [
        fact
        for fact, holds in own.needs & other.does
        if domain.perceivable(fact[0]) or (fact in state) != holds
    ]
    if awaited or own.clashes_with(other):
        return True
    unfinished = {
        fact: not holds for fact, holds in sorted(other.does) if domain.perceivable(fact[0])
    }
    before = predictor.compiled.inference.predict(state, unfinished)
    return (
        _loses_a_need(predictor, path, state, before)
        or _undoes(predictor, running[0], path, state)
        or _undoes(predictor, path[0], running, state)
        or _undoes(predictor, path[0], running, before)
    )


def _undoes(predictor: Predictor, step: Tree, path: Path, state: Beliefs) -> bool:
    """Whether a step would take from another what that needs, or what that has brought about."""
    if _loses_a_need(predictor, path, state, _after(predictor, step, state)):
        return True
    done = _after(predictor, path[0], state)
    both = _after(predictor, step, done)
    effects = footprint_of(path[0], predictor.compiled.domain).does
    return any((fact in done) == holds != (fact in both) for fact, holds in effects)


def _loses_a_need(predictor: Predictor, path: Path, state: Beliefs, other: Beliefs) -> bool:
    """Whether something that a step needs holds in one state, but not in the `other`."""
    pairs = zip(_needs_met(predictor, path, state), _needs_met(predictor, path, other), strict=True)
    return any(met and not still_met for met, still_met in pairs)


def _needs_met(predictor: Predictor, path: Path, state: Beliefs) -> list[bool]:
    skills = predictor.compiled.skills
    step = path[0]
    starting = [step, *(skill for skill in path[1:] if not skill.begun)]
    return [
        *(skills.measure(each.decomposition, each.objects, state) is not None for each in starting),
        skills.requirements_hold(step.decomposition, step.objects, state),
        *(skills.guard_holds(*guard, state) for guard in guards_over(path)),
    ]


def _after(predictor: Predictor, step: Tree, state: Beliefs) -> Beliefs:
    return predictor.after(step.decomposition, step.objects, state)
