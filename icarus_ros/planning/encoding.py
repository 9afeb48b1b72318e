"""A task and the present beliefs as a planning problem that means just what our own prediction does."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from icarus_ros.cognition.inference import Beliefs
from icarus_ros.cognition.matching.query_compiler import UNSEEDED, Query
from icarus_ros.cognition.scene import ANY_KIND
from icarus_ros.cognition.selection.plans import plannable
from icarus_ros.cognition.value.prediction import Predictor
from icarus_ros.language.expressions import Variable, variables
from icarus_ros.language.model import (
    GOAL,
    Body,
    Concept,
    Decomposition,
    Literal,
    Pattern,
    Row,
    terms_of,
)
from icarus_ros.language.task import Task
from icarus_ros.language.text import as_name
from icarus_ros.planning.allowed_bindings import allowed_bindings
from icarus_ros.planning.conditions import PRESENT, Conditions
from icarus_ros.planning.problem import (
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


def encode(
    predictor: Predictor, task: Task, beliefs: Beliefs, any_binding: bool = False
) -> PlanningProblem:
    """It has only the concepts that the goal or a skill's conditions rest on.

    With `any_binding`, its goal pays no heed to `:never` and `:acyclic`, and so may be easier than ours.
    """
    return _Encoder(predictor, task, beliefs).problem(any_binding)


class _Encoder:
    def __init__(self, predictor: Predictor, task: Task, beliefs: Beliefs) -> None:
        self._predictor = predictor
        self._task = task
        self._beliefs = beliefs
        domain = self._domain = predictor.compiled.domain
        self._calls = {
            each: calls
            for each, calls in plannable(domain, task).items()
            if not predictor.barred.bars_action(each)
        }
        bodies = [task.open_goal, *(each.start_conditions for each in self._calls)]
        read = {x.name for body in bodies for x in body.positives + body.negatives}
        self._needed = domain.underlying(read.union(name for name, _ in task.goal))
        read.update(*(domain.concepts[name].reads for name in self._needed))
        self._goals = sorted(name for name in read if name.startswith(GOAL))
        effects = {
            x.name for each in self._calls for x in each.adds + each.deletes + each.clears
        } & self._needed
        self._pinned = {n for n in effects if (c := domain.concepts[n]).derived and c.tested}
        self._changed = self._pinned | {n for n in effects if not domain.concepts[n].derived}
        self._removes = any(each.removes for each in self._calls)
        self._objects = self._find_objects()
        self._conditions = Conditions(beliefs.scene, self._objects, self._removes)
        self._barred: dict[str, set[Row]] = {}

    def problem(self, any_binding: bool) -> PlanningProblem:
        beliefs = self._beliefs
        concepts = self._domain.concepts
        varying = [name for name in sorted(self._needed) if self._is_derived(concepts[name])]
        derived = [self._definition(concepts[name]) for name in varying]
        operators = [self._operator(each, calls) for each, calls in self._calls.items()]
        goal = self._goal(any_binding)
        kinds = {name: kind for kind, names in beliefs.scene.objects.items() for name in names}
        facts = {name: beliefs[name] for name in [*self._needed.difference(varying), *self._goals]}
        facts |= self._conditions.facts | self._barred
        if self._removes:
            facts[PRESENT] = {(name,) for name in kinds}
        problem = PlanningProblem(self._objects, kinds, facts, derived, operators, goal)
        return replace(problem, objects=self._objects | names_in(goal, *problem.formulas))

    def _goal(self, any_binding: bool) -> Formula:
        body = self._task.open_goal
        bound = variables(*terms_of(*body.positives))
        asked = self._predictor.rewards.goal.prohibitions.asked
        allowed = [] if any_binding else allowed_bindings(asked, self._domain)
        rest = every([self._conditions.of(body, bound, "goal"), *allowed])
        facts = [Literal(*fact) for fact in self._task.goal]
        return every([*facts, quantified("exists", bound, rest)])

    def _find_objects(self) -> set[str]:
        """Those that are perceived or believed of, and the words that stand where an object could."""
        scene = self._beliefs.scene
        found = set(self._task.goal_names)
        found.update(*scene.objects.values(), *(r for n in self._needed for r in self._beliefs[n]))
        written = terms_of(*self._task.skills, *(x for each in self._calls for x in each.adds))
        found.update(term for term in written if isinstance(term, str))
        named = (
            (pattern.kind, attribute)
            for body in self._domain.bodies
            for pattern in body.percepts
            for attribute, value in pattern.attributes
            if value in body.names
        )
        for kind, attribute in named:
            found.update(as_name(v) for (v,) in scene.rows(kind, ((attribute, "name"),)).values())
        return found

    def _is_derived(self, concept: Concept) -> bool:
        """One that no step can change is given as facts."""
        changes = not self._changed.isdisjoint(self._domain.underlying([concept.name]))
        return concept.derived and (changes or self._removes)

    def _definition(self, concept: Concept) -> tuple[Literal, Formula]:
        head = Literal(concept.name, parameters := concept.clauses[0].parameters)
        ways = []
        for clause in concept.clauses:
            own = self._conditions.of(clause.body, clause.parameters, concept.name)
            ways.append(renamed(own, dict(zip(clause.parameters, parameters, strict=True))))
        if concept.name not in self._pinned:
            return head, some(ways)
        return head, some([_pin(head, True), every([negated(_pin(head, False)), some(ways)])])

    def _operator(self, each: Decomposition, calls: Sequence[Literal]) -> PlanningOperator:
        parts = [
            self._conditions.of(each.start_conditions, each.identifying, each.name),
            some(self._as_called(each, call) for call in calls),
        ]
        barred = self._predictor.barred.steps
        if rows := {
            row for key, row in barred if key == each.key and self._objects.issuperset(row)
        }:
            self._barred[name := f"set aside {each.key}"] = rows
            parts.append(negated(Literal(name, each.identifying)))
        return PlanningOperator(each, every(parts), tuple(self._effects(each)), *self._costs(each))

    def _as_called(self, each: Decomposition, call: Literal) -> Formula:
        """A task may offer a skill with some arguments filled in. One that nothing binds is any object."""
        parts: list[Formula] = []
        for parameter, term in zip(each.parameters, call.terms, strict=True):
            first = each.parameters[call.terms.index(term)]
            if isinstance(term, str) or first != parameter:
                parts.append(equal(parameter, term if isinstance(term, str) else first))
            if not isinstance(term, str) and parameter not in each.body.bound:
                anything = Body((Pattern(ANY_KIND, parameter),))
                parts.append(self._conditions.of(anything, [parameter], "anything"))
        return every(parts)

    def _effects(self, each: Decomposition) -> Iterator[Formula]:
        for literal in (literal for literal in each.clears if literal.name in self._changed):
            free = [v for v in variables(*literal.terms) if v not in each.identifying]
            yield quantified("forall", free, negated(literal))
        for literal, holds in [
            *((x, False) for x in each.deletes),
            *((x, True) for x in each.adds),
        ]:
            if literal.name in self._pinned:
                yield from (_pin(literal, holds), negated(_pin(literal, not holds)))
            elif literal.name in self._changed and not holds:
                yield negated(literal)
            elif literal.name in self._changed:
                removed = () if literal.name in self._domain.remembered else each.removes
                stays = [negated(equal(term, gone)) for term in literal.terms for gone in removed]
                yield when(every(stays), literal) if stays else literal
        for gone in each.removes:
            yield negated(Literal(PRESENT, (gone,)))
            for name in sorted(
                self._needed.intersection(self._predictor.compiled.inference.primitive)
            ):
                others = [
                    Variable(f"?any {i}") for i in range(self._domain.concepts[name].arity - 1)
                ]
                for position in range(self._domain.concepts[name].arity):
                    about = Literal(name, (*others[:position], gone, *others[position:]))
                    yield quantified("forall", others, negated(about))

    def _costs(self, each: Decomposition) -> tuple[tuple[Variable, ...], dict[Row, float]]:
        predictor = self._predictor
        scene = self._beliefs.scene
        measured = each.body.supplying(variables(*(value for _, value in each.features)))
        costed = variables(*(pattern.subject for pattern in measured.percepts))
        costs = {}
        for row in Query(measured, (), costed).run(scene, {}, UNSEEDED):
            known = dict(zip(costed, row, strict=True))
            objects = tuple(known.get(variable, "") for variable in each.identifying)
            costs[row] = predictor.cycles(each, objects, scene) / predictor.settings.rate
        return costed, costs


def _pin(literal: Literal, holds: bool) -> Literal:
    """That an effect has given this value to a derived concept with tests."""
    return Literal(f"{'made' if holds else 'unmade'} {literal.name}", literal.terms)
