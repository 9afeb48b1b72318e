"""What the referee's rules are judged by: the true scene, and what was sent to the servers."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from icarus_ros.cognition.attempts import Start
from icarus_ros.cognition.cycle import Cycle
from icarus_ros.language.expressions import Variable
from icarus_ros.language.model import WAIT, Body, Decomposition, Domain, Fact, Literal, terms_of
from icarus_ros.language.percepts import Percept
from icarus_ros.language.task import Task
from icarus_ros.language.text import fold, words_of
from icarus_ros.sim.scripted.expectations import DOING, SceneCondition
from icarus_ros.sim.scripted.run import ScriptedRun
from icarus_ros.sim.scripted.script import PERCEPTS
from icarus_ros.sim.scripted.servers import SAME_TIME, ServerCall
from icarus_ros.testing.truth import Assignment, Truth, goal_facts, ground, is_ground

_KEPT_TRUTHS = 8


class Guarding(NamedTuple):
    """The conditions of a guard, and the objects that its skill gives it."""

    conditions: Body
    objects: Assignment


class SeenChange(NamedTuple):
    """What a quantity truly was when a step began, and what that step declared it would be."""

    quantity: Fact
    before: float
    after: float


@dataclass(eq=False)
class SeenStep:
    """A step that the agent has begun. It has a `call` unless it is a wait, or was never sent."""

    start: Start
    task: str
    skill: Decomposition
    began: float
    matches: list[Assignment]
    """The ways in which its conditions held at its start, less any that do not fit its action."""
    call: ServerCall | None
    verdicts: int = 0
    effects: dict[Fact, bool] = field(default_factory=dict)
    """Its declared effects, as far as all its matches agree on them."""
    guards: list[Guarding] = field(default_factory=list)
    changes: list[SeenChange] = field(default_factory=list)
    """Its own changes of quantities, on which all its matches agree."""

    @property
    def instance(self) -> Fact:
        name, *arguments = words_of(self.start.step)
        return name, tuple(arguments)


class Witness:
    """Follows a run. The agent's memory is taken at its word here, and one of the rules checks that."""

    def __init__(self, run: ScriptedRun) -> None:
        self.run = run
        self.domain = run.world.mission.domain
        self.remembered: frozenset[Fact] = frozenset()
        self.steps: dict[str, SeenStep] = {}
        """Those of the agent that is running now, by their attempts' ids."""
        self.started: SeenStep | None = None
        """In the present cycle."""
        self.framed_at: float | None = None
        """When the agent was last shown the scene."""
        self.changed_at = 0.0
        """When the scene, or what is shown of it, last changed."""
        self.restarted = False
        """Whether the present cycle is the first of an agent that follows a crash."""
        self._task: Task | None = None
        self._agent: object = None
        self._framed: Mapping[str, Percept] = {}
        self._hidden: Mapping[str, object] = {}
        self._truths: dict[object, tuple[object, Truth]] = {}

    @property
    def is_stale(self) -> bool:
        """Whether the agent has had no percepts for too long."""
        return self._has_had_no_frame_for(self.run.settings.stale_after + SAME_TIME)

    @property
    def may_be_stale(self) -> bool:
        """Also true just at the limit, where rounding decides."""
        return self._has_had_no_frame_for(self.run.settings.stale_after - SAME_TIME)

    @property
    def is_informed(self) -> bool:
        """Whether the agent has this moment's percepts, or must know that it lacks them."""
        return self.framed_at == self.run.now or self.is_stale or not self.domain.needs_percepts

    @property
    def hidden(self) -> list[str]:
        """The objects that were not detected in the last frame."""
        return list(self._hidden)

    def see(self, cycle: Cycle | None) -> None:
        run = self.run
        runtime = run.operator.runtime
        self.started = None
        self.restarted = False
        if cycle is None or runtime is None:
            return
        if runtime.agent is not self._agent:
            self.restarted = self._agent is not None
            self._agent = runtime.agent
            self.steps = {}
            self.framed_at = None
        self.domain = runtime.agent.compiled.domain
        self.remembered = frozenset(cycle.remembered)
        given = run.operator.given(cycle.task)
        self._task = given.task if given else None
        if PERCEPTS not in run.stopped:
            if run.scene.objects is not self._framed or run.scene.hidden is not self._hidden:
                self.changed_at = run.now
            self._framed = run.scene.objects
            self._hidden = run.scene.hidden
            self.framed_at = run.now
        if cycle.started:
            self.started = self._step_of(cycle.started, cycle.task)
            self.started.guards = guards_of_next_step(cycle)
            self.steps[cycle.started.attempt] = self.started

    def is_judged_by_server(self, step: SeenStep) -> bool:
        """Whether a step has no effect that could be perceived."""
        return not self.domain.is_judged_by_percepts(step.skill)

    def uncancelled(self) -> list[SeenStep]:
        """The actions that the present agent lets run."""
        calls = [call for call in self.run.servers.running if not (call.cancelled or call.orphaned)]
        return [
            self.steps[call.start.attempt] for call in calls if call.start.attempt in self.steps
        ]

    def denies(self, guards: list[Guarding]) -> bool:
        """Whether one of some guards was false in the last frame, whatever that did not show."""
        truths = [self.knowable(), self.detected()] if self._hidden else [self.knowable()]
        return any(not any(truth.satisfies(*guard) for truth in truths) for guard in guards)

    def confirms(self, guards: list[Guarding]) -> bool:
        """Whether some guards were all true in the last frame, with or without what that did not show."""
        truths = [self.knowable(), self.detected()] if self._hidden else [self.knowable()]
        return all(truth.satisfies(*guard) for truth in truths for guard in guards)

    def may_halt(self, guards: list[Guarding], cycle: Cycle) -> bool:
        """Whether one of some guards is false, or there is any ground to say that it cannot be checked."""
        if self._hidden or self.may_be_stale or cycle.unsure or not self.confirms(guards):
            return True
        if self.domain.quantities and self.knowable().has_lacked_a_value:
            return True
        literals = [literal for guard in guards for literal in guard.conditions.literals]
        named = [
            *terms_of(*literals),
            *(name for guard in guards for name in guard.objects.values()),
        ]
        readings = []
        for body in self.domain.definitions(literal.name for literal in literals):
            for pattern in body.percepts:
                named.append(pattern.subject)
                numeric = [key for key, value in pattern.attributes if value in body.numbers]
                of_kind = [each for each in self._framed.values() if each.kind == pattern.kind]
                readings += [each.attributes.get(key) for each in of_kind for key in numeric]
                if any(
                    key not in each.attributes for each in of_kind for key, _ in pattern.attributes
                ):
                    return True
        absent = [name for name in named if isinstance(name, str) and name not in self._framed]
        return bool(absent) or any(isinstance(reading, str) for reading in readings)

    def lacks_percepts_for(self, guards: list[Guarding]) -> bool:
        concepts = [literal.name for guard in guards for literal in guard.conditions.literals]
        return self.is_stale and any(body.percepts for body in self.domain.definitions(concepts))

    def example_of(self, conjunction: SceneCondition, cycle: Cycle | None) -> Assignment | None:
        """Objects with which a conjunction is true at this moment, if there are any."""
        scene = self.run.scene
        truth = self._truth(scene.objects, self._doing(cycle))
        for values in truth.matches(conjunction.body, {}):
            look = scene.look([values[variable] for variable in conjunction.bound])
            if all(test.value(look) for test in conjunction.tests):
                return values
        return None

    def goal_is_true(self, task: Task) -> bool:
        """At this moment."""
        return self._truth(self.run.scene.objects, ()).has_reached(task)

    def knowable(self) -> Truth:
        """As things really were at the last frame, with the objects that it did not show."""
        return self._truth(self._framed, ())

    def supposing(self, changes: Mapping[Fact, bool]) -> Truth:
        """The same after some changes to memory."""
        remembered = {fact for fact in {*self.remembered, *changes} if changes.get(fact, True)}
        return Truth(self.domain, self._framed.values(), [*remembered, *goal_facts(self._task)])

    def with_tests_passing(self, quantities: frozenset[str]) -> Truth:
        """As `knowable`, but a test passes if one of these quantities has no value."""
        return self._truth(self._framed, (), quantities)

    def with_object(self, percept: Percept) -> Truth:
        """As `knowable`, but with one object otherwise."""
        objects = {**self._framed, fold(percept.name): percept}
        return Truth(self.domain, objects.values(), [*self.remembered, *goal_facts(self._task)])

    def detected(self) -> Truth:
        """As `knowable`, but without the objects that the last frame did not show."""
        objects = [percept for name, percept in self._framed.items() if name not in self._hidden]
        return Truth(self.domain, objects, [*self.remembered, *goal_facts(self._task)])

    def _doing(self, cycle: Cycle | None) -> tuple[Fact, ...]:
        """The facts of `(doing ...)`: each action that a server is carrying out, and each wait."""
        starts = [call.start for call in self.run.servers.running]
        in_flight = [each.step for each in cycle.activities if each.step] if cycle else []
        starts += [start for start in in_flight if start.action == WAIT]
        steps = [words_of(start.step) for start in starts]
        return tuple((DOING + name, tuple(arguments)) for name, *arguments in steps)

    def _has_had_no_frame_for(self, seconds: float) -> bool:
        if not self.domain.needs_percepts:
            return False
        return self.framed_at is None or self.run.now - self.framed_at > seconds

    def _truth(
        self,
        objects: Mapping[str, Percept],
        doing: tuple[Fact, ...],
        supposed: frozenset[str] = frozenset(),
    ) -> Truth:
        goal = self._task and self._task.goal
        key = (id(objects), self.domain, self.remembered, goal, doing, supposed)
        if key not in self._truths:
            if len(self._truths) > _KEPT_TRUTHS:
                self._truths.clear()
            given = [*self.remembered, *goal_facts(self._task), *doing]
            # The objects are kept too, so that no others can come to have their id.
            self._truths[key] = (objects, Truth(self.domain, objects.values(), given, supposed))
        return self._truths[key][1]

    def _step_of(self, start: Start, task: str) -> SeenStep:
        skill = _primitive_skills(self.domain)[start.decomposition]
        calls = self.run.servers.calls
        call = calls[-1] if calls and calls[-1].start is start else None
        step = SeenStep(start, task, skill, self.run.now, [], call)
        step.matches = start_matches(step, self.knowable())
        for literals, holds in ((skill.deletes, False), (skill.adds, True)):
            for literal in literals:
                fact = agreed(literal, step.matches)
                if fact:
                    step.effects[fact] = holds
        outcomes = {_changes_of(skill, values, self.knowable()) for values in step.matches}
        step.changes = list(outcomes.pop()) if len(outcomes) == 1 else []
        return step


def start_matches(step: SeenStep, truth: Truth) -> list[Assignment]:
    """The ways in which a step's `:percepts`, `:tests`, `:conds` and `:requires` all hold."""
    skill = step.skill
    given = dict(zip(skill.parameters, step.instance[1], strict=True))
    arguments = skill.action.arguments if skill.action else ()
    for term, value in zip(arguments, step.start.arguments, strict=True):
        if isinstance(term, Variable) and term in skill.body.names and isinstance(value, str):
            given.setdefault(term, fold(value))
    matches = truth.matches(skill.body, given)
    return [values for values in matches if truth.satisfies(skill.requires, values)]


def guards_of_next_step(cycle: Cycle) -> list[Guarding]:
    """Only the agent knows which skills are around a step, so the shape of its tree is taken at its word."""
    found = []
    in_a_skill = False
    for skill, objects in skills_of_next_step(cycle):
        guards = skill.guards if in_a_skill else skill.guards + skill.outer_guards
        for guard in guards:
            found.append(Guarding(guard.conditions, {each: objects[each] for each in guard.given}))
        in_a_skill = bool(skill.subskills) and not skill.learned
    return found


def skills_of_next_step(cycle: Cycle) -> Iterator[tuple[Decomposition, Assignment]]:
    """The next step and the skills around it, outermost first, each with its objects."""
    tree = cycle.running.tree if cycle.running else None
    while tree:
        yield (
            tree.decomposition,
            dict(zip(tree.decomposition.identifying, tree.objects, strict=True)),
        )
        tree = next((child for child in tree.children if child.cycles), None)


def _changes_of(skill: Decomposition, values: Assignment, truth: Truth) -> tuple[SeenChange, ...]:
    """Those that are declared outright. A quantity that the step changes in other ways too is left out."""
    others = {each.quantity.name for each in skill.changes if each.expected}
    others = others.union(*(each.affects for each in skill.whenever))
    after: dict[Fact, float] = {}
    for change in skill.changes:
        quantity = ground(Literal(change.quantity.name, change.quantity.terms), values)
        amount = truth.work_out(change.amount, values)
        old = after.get(quantity, truth.value(quantity))
        by_operator = {"assign": amount, "increase": old + amount, "decrease": old - amount}
        after[quantity] = by_operator[change.operator]
    return tuple(
        SeenChange(quantity, truth.value(quantity), value)
        for quantity, value in after.items()
        if quantity[0] not in others
    )


def agreed(literal: Literal, matches: list[Assignment]) -> Fact | None:
    """The fact that a literal states in all of some matches. None if they differ."""
    facts = {ground(literal, values) for values in matches if is_ground(literal, values)}
    return facts.pop() if len(facts) == 1 else None


@lru_cache(maxsize=8)
def _primitive_skills(domain: Domain) -> dict[str, Decomposition]:
    return {each.key: each for each in domain.decompositions if each.action}
