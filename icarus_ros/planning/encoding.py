"""A task and the present beliefs as a planning problem that means just what our own prediction does."""

from collections.abc import Iterator, Sequence, Set
from dataclasses import replace
from typing import cast

from icarus_ros.cognition.addresses import Address
from icarus_ros.cognition.inference import Beliefs
from icarus_ros.cognition.selection.plans import plannable
from icarus_ros.cognition.value.prediction import Predictor
from icarus_ros.cognition.value.skill_instances import any_objects
from icarus_ros.language.expressions import (
    DEFINED,
    Expression,
    Operation,
    Variable,
    lookups,
    quantities_in,
    variables,
)
from icarus_ros.language.model import (
    ANY_NAME,
    GOAL,
    Body,
    Change,
    Concept,
    Decomposition,
    Guard,
    Literal,
    QuantityChange,
    Row,
    Term,
    Whenever,
    terms_of,
)
from icarus_ros.language.task import Task
from icarus_ros.language.text import as_name
from icarus_ros.planning.allowed_bindings import allowed_bindings
from icarus_ros.planning.conditions import PRESENT, Conditions
from icarus_ros.planning.costs import costs_of
from icarus_ros.planning.numbers import Numbers, combined
from icarus_ros.planning.problem import (
    Compound,
    Formula,
    PlanningOperator,
    PlanningProblem,
    equal,
    every,
    names_in,
    negated,
    quantified,
    renamed,
    some,
    when,
)
from icarus_ros.planning.tables import Tables


def encode(
    predictor: Predictor, task: Task, beliefs: Beliefs, any_binding: bool = False
) -> PlanningProblem:
    """A task's planning problem, with only the concepts that the goal or a skill's conditions rest on.

    With `any_binding`, its goal pays no heed to `:never` and `:acyclic`, and so may be easier than ours.
    """
    return _Encoder(predictor, task, beliefs).problem(any_binding)


class _Encoder:
    """Writes one task, from one state, as a planning problem."""

    def __init__(self, predictor: Predictor, task: Task, beliefs: Beliefs) -> None:
        domain = predictor.compiled.domain
        self._predictor = predictor
        self._domain = domain
        self._task = task
        self._beliefs = beliefs
        self._calls = {
            skill: calls
            for skill, calls in plannable(domain, task).items()
            if predictor.hopeful or _whole_address(skill) not in predictor.barred.unserved
        }
        read = self._read_directly()
        self._needed = domain.underlying(read)
        read.update(*(domain.concepts[name].reads for name in self._needed))
        self._goal_predicates = sorted(name for name in read if name.startswith(GOAL))
        affected = [domain.concepts[name] for name in self._affected() & self._needed]
        # An effect on a derived concept counts only if that has tests, and then pins its value.
        self._pinned = {concept.name for concept in affected if concept.derived and concept.tested}
        self._changed = self._pinned | {concept.name for concept in affected if not concept.derived}
        self._removes = any(skill.removes for skill in self._calls)
        self._objects = self._find_objects()
        self._tables = Tables(beliefs, self._objects, self._changed & domain.quantities.keys())
        self._numbers = Numbers(self._tables)
        self._conditions = Conditions(self._tables, self._numbers, self._removes)
        self._fixed: dict[str, Set[Row]] = {}
        """The facts of predicates that are no concepts, and that no step changes."""

    def problem(self, any_binding: bool) -> PlanningProblem:
        beliefs = self._beliefs
        concepts = self._domain.concepts
        varying = [name for name in sorted(self._needed) if self._needs_definition(concepts[name])]
        derived = [self._definition(concepts[name]) for name in varying]
        operators = [self._operator(skill, calls) for skill, calls in self._calls.items()]
        goal = self._goal(any_binding)
        kinds = {name: kind for kind, names in beliefs.scene.objects.items() for name in names}
        given = [*self._needed.difference(varying, self._domain.quantities), *self._goal_predicates]
        facts = {name: beliefs[name] for name in given}
        facts |= self._conditions.facts | self._fixed
        if self._removes:
            facts[PRESENT] = {(name,) for name in kinds}
        values = self._numbers.values
        problem = PlanningProblem(self._objects, kinds, facts, derived, operators, goal, values)
        return replace(problem, objects=self._objects | names_in(goal, *problem.formulas))

    def _read_directly(self) -> set[str]:
        """The concepts that the goal and the skills' conditions name, and that their effects read."""
        bodies = [self._task.open_goal, *(skill.start_conditions for skill in self._calls)]
        for skill in self._calls:
            bodies += [guard.conditions for guard in skill.guards + skill.outer_guards]
        read = set().union(*(body.reads for body in bodies))
        for skill in self._calls:
            read.update(each.name for each in lookups(*(change.amount for change in skill.changes)))
            for whenever in skill.whenever:
                read |= whenever.reads
        read.update(effect.name for skill in self._calls for effect, _ in _answered_by(skill))
        return read.union(name for name, _ in self._task.goal)

    def _affected(self) -> set[str]:
        """The concepts that the skills' effects name."""
        return set().union(*(skill.affects for skill in self._calls))

    def _goal(self, any_binding: bool) -> Formula:
        body = self._task.open_goal
        bound = variables(*terms_of(*body.positives))
        asked = self._predictor.rewards.goal.prohibitions.asked
        allowed = [] if any_binding else allowed_bindings(asked, self._domain)
        rest = every([self._conditions.of(body, bound, "goal"), *allowed])
        facts = [Literal(*fact) for fact in self._task.goal]
        return every([*facts, quantified("exists", bound, rest)])

    def _find_objects(self) -> set[str]:
        """The objects that are perceived or believed of, and the words that stand where one could."""
        found = set(self._task.goal_names)
        found.update(*self._beliefs.scene.objects.values())
        for concept in self._needed.difference(self._domain.quantities):
            found.update(*self._beliefs[concept])
        for quantity in self._domain.quantities:
            found.update(*self._beliefs.values_of(quantity))
        effects = [effect for skill in self._calls for effect in skill.predicted]
        effects += [
            effect for skill in self._calls for each in skill.whenever for effect in each.effects
        ]
        added = [literal for literal, holds in effects if holds]
        if self._domain.quantities:
            found.update(self._domain.named_in_quantities)
        found.update(term for term in terms_of(*self._task.skills, *added) if isinstance(term, str))
        for body in self._domain.bodies:
            found.update(self._named_by_attributes(body))
        return found

    def _named_by_attributes(self, body: Body) -> Iterator[str]:
        """The present values of the attributes that a body takes for objects."""
        for pattern in body.percepts:
            for attribute, term in pattern.attributes:
                if term in body.names:
                    rows = self._beliefs.scene.rows(pattern.kind, ((attribute, "name"),))
                    yield from (as_name(value) for (value,) in rows.values())

    def _needs_definition(self, concept: Concept) -> bool:
        """Whether a concept is derived, and a step can change it. Any other is given as facts."""
        changes = not self._changed.isdisjoint(self._domain.underlying([concept.name]))
        return concept.derived and (changes or self._removes)

    def _definition(self, concept: Concept) -> tuple[Literal, Formula]:
        parameters = concept.clauses[0].parameters
        head = Literal(concept.name, parameters)
        ways = []
        for clause in concept.clauses:
            own = self._conditions.of(clause.body, clause.parameters, concept.name)
            ways.append(renamed(own, dict(zip(clause.parameters, parameters, strict=True))))
        if concept.name not in self._pinned:
            return head, some(ways)
        unless_pinned_false = every([negated(_pin(head, False)), some(ways)])
        return head, some([_pin(head, True), unless_pinned_false])

    def _operator(self, skill: Decomposition, calls: Sequence[Literal]) -> PlanningOperator:
        parts = [
            self._conditions.of(self._to_be_checked(skill), skill.identifying, skill.name),
            some(self._as_called(skill, call) for call in calls),
        ]
        parts += [self._guard(guard, skill) for guard in skill.guards + skill.outer_guards]
        if _answered_by(skill):
            parts.append(self._not_yet_answered(skill))
        barred = self._predictor.barred
        steps = barred.aside | barred.waiting
        if not self._predictor.hopeful:
            steps |= barred.unchecked
        barred_rows = {
            row for key, row in steps if key == skill.key and self._objects.issuperset(row)
        }
        if barred_rows:
            name = f"set aside {skill.key}"
            self._fixed[name] = barred_rows
            parts.append(negated(Literal(name, skill.identifying)))
        if not self._predictor.hopeful:
            parts += [negated(sent) for sent in self._sent_to_unserved(skill)]
        costed, costs = costs_of(skill, self._predictor, self._tables)
        return PlanningOperator(skill, every(parts), tuple(self._effects(skill)), costed, costs)

    def _to_be_checked(self, skill: Decomposition) -> Body:
        """A step's conditions. To PDDL, it does not apply anyway if its cost or its effects lack a value."""
        written = [each for each in skill.changes if each.quantity.name in self._tables.changing]
        implied: list[Expression] = [
            change.quantity for change in written if change.operator != "assign"
        ]
        implied += quantities_in(*(change.amount for change in written))
        duration = skill.computed_duration
        if duration is not None and variables(duration) and not self._numbers.changes(duration):
            implied += [duration, *quantities_in(duration)]
        needless = {Operation(DEFINED, (each,)) for each in implied}
        conditions = skill.start_conditions
        return replace(
            conditions, tests=tuple(each for each in conditions.tests if each not in needless)
        )

    def _sent_to_unserved(self, skill: Decomposition) -> Iterator[Formula]:
        """For each server that is away, that an instance's arguments name it."""
        assert skill.action
        for address in sorted(self._predictor.barred.unserved):
            pairs = zip(skill.action.arguments, address.arguments, strict=False)
            naming = [(term, name) for term, name in pairs if name]
            terms = [t for t, _ in naming if isinstance(t, str) or t in skill.identifying]
            if address.action == skill.action.name and len(terms) == len(naming):
                yield every(equal(cast(Term, term), name) for term, name in naming)

    def _guard(self, guard: Guard, skill: Decomposition) -> Formula:
        """That a guard holds. With hope it is enough that the guard is false at first."""
        conditions = guard.conditions
        holds = self._conditions.of(conditions, guard.given, skill.name)
        if not self._predictor.hopeful:
            return holds
        first = Body(
            positives=tuple(map(self._at_first, conditions.positives)),
            negatives=tuple(map(self._at_first, conditions.negatives)),
        )
        return some([holds, negated(self._conditions.of(first, guard.given, skill.name))])

    def _at_first(self, literal: Literal) -> Literal:
        """That a literal holds in the present state."""
        name = f"at first {literal.name}"
        rows = self._beliefs[literal.name]
        self._fixed[name] = {row for row in rows if self._objects.issuperset(row)}
        return Literal(name, literal.terms)

    def _not_yet_answered(self, skill: Decomposition) -> Formula:
        """That one of a step's effects does not hold yet. What it both deletes and adds, it adds."""
        unmet = [negated(literal) for literal in skill.adds]
        for literal in skill.deletes:
            added_too = [
                _same(literal, added) for added in skill.adds if added.name == literal.name
            ]
            unmet.append(every([literal, *map(negated, added_too)]))
        return some(unmet)

    def _as_called(self, skill: Decomposition, call: Literal) -> Formula:
        """That an instance fits a call, which may fill in some arguments or repeat a variable.

        An argument that nothing binds is any perceived object.
        """
        parts: list[Formula] = []
        for parameter, term in zip(skill.parameters, call.terms, strict=True):
            if isinstance(term, str):
                parts.append(equal(parameter, term))
                continue
            first_use = skill.parameters[call.terms.index(term)]
            if first_use != parameter:
                parts.append(equal(parameter, first_use))
            if parameter not in skill.body.bound:
                anything = any_objects(skill, [parameter])
                if anything.positives:
                    self._fixed[ANY_NAME] = self._beliefs[ANY_NAME]
                parts.append(self._conditions.of(anything, [parameter], "anything"))
        return every(parts)

    def _effects(self, skill: Decomposition) -> Iterator[Formula]:
        for literal in skill.clears:
            if literal.name in self._changed:
                used = variables(*literal.terms)
                free = [variable for variable in used if variable not in skill.identifying]
                yield quantified("forall", free, negated(literal))
        for literal, holds in skill.predicted:
            if literal.name in self._pinned:
                yield from _pinning(literal, holds)
            elif literal.name in self._changed:
                yield self._addition(literal, skill) if holds else negated(literal)
        for gone in skill.removes:
            yield from self._removal(gone)
        for change in combined(skill.changes):
            for conditions, effect in self._changing(change, skill.body):
                yield when(every(conditions), effect) if conditions else effect
        for whenever in skill.whenever:
            yield from self._conditional(whenever, skill)

    def _changing(
        self, change: QuantityChange, body: Body
    ) -> Iterator[tuple[Sequence[Formula], Formula]]:
        """The effect for each case of the amount, with its conditions."""
        if change.quantity.name in self._tables.changing:
            function = self._numbers.function(change.quantity)
            for conditions, amount in self._numbers.cases(change.amount, body):
                yield conditions, Compound(change.operator, (function, amount))

    def _conditional(self, whenever: Whenever, skill: Decomposition) -> Iterator[Formula]:
        body = whenever.conditions
        own = sorted((body.bound & body.names).difference(skill.identifying))
        effects: list[tuple[Sequence[Formula], Formula]] = [
            ((), literal if holds else negated(literal))
            for literal, holds in whenever.effects
            if literal.name in self._changed
        ]
        effects += [
            each for change in combined(whenever.changes) for each in self._changing(change, body)
        ]
        matches = self._conditions.of(body, [*skill.identifying, *own], skill.name)
        for conditions, effect in effects:
            yield quantified("forall", own, when(every([matches, *conditions]), effect))

    def _addition(self, literal: Literal, skill: Decomposition) -> Formula:
        """Only a remembered fact can be added about an object that the same step removes."""
        if literal.name in self._domain.remembered:
            return literal
        stays = [negated(equal(term, gone)) for term in literal.terms for gone in skill.removes]
        return when(every(stays), literal) if stays else literal

    def _removal(self, gone: Term) -> Iterator[Formula]:
        """An object ceases to be present, and all that was perceived of it goes too."""
        yield negated(Literal(PRESENT, (gone,)))
        primitive = self._needed.intersection(self._predictor.compiled.inference.primitive)
        for name in sorted(primitive):
            arity = self._domain.concepts[name].arity
            others = [Variable(f"?any {index}") for index in range(arity - 1)]
            for position in range(arity):
                about = Literal(name, (*others[:position], gone, *others[position:]))
                yield quantified("forall", others, negated(about))


def _whole_address(skill: Decomposition) -> Address:
    assert skill.action
    return Address(skill.action.name)


def _answered_by(skill: Decomposition) -> tuple[Change, ...]:
    """The effects which show that a step has had the answer that it expects, or another."""
    return skill.effects if skill.asks else ()


def _same(one: Literal, other: Literal) -> Formula:
    return every(equal(*pair) for pair in zip(one.terms, other.terms, strict=True))


def _pinning(literal: Literal, holds: bool) -> list[Formula]:
    """The effects that pin a literal to one value, and release it from the other."""
    return [_pin(literal, holds), negated(_pin(literal, not holds))]


def _pin(literal: Literal, holds: bool) -> Literal:
    """That an effect has given this value to a derived concept with tests."""
    return Literal(f"{'made' if holds else 'unmade'} {literal.name}", literal.terms)
