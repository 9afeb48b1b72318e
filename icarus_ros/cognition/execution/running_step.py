"""A step in flight: how it is prepared, and what beliefs say about it."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

from icarus_ros.cognition.addresses import Address
from icarus_ros.cognition.attempts import DECLARED_SECONDS, Attempt, Start, Verdict
from icarus_ros.cognition.execution.attempt_tracker import AttemptTracker
from icarus_ros.cognition.execution.certainty import Certainty
from icarus_ros.cognition.execution.evidence import Evidence
from icarus_ros.cognition.execution.halting import find_halt, why_false
from icarus_ros.cognition.execution.missing_values import Missing, MissingValues, asked_by, in_words
from icarus_ros.cognition.execution.moved_quantities import SHARE_OF_ACTION, SHARE_OF_WAIT, Move
from icarus_ros.cognition.execution.running_task import RunningTask
from icarus_ros.cognition.execution.situation import Situation, StepInFlight
from icarus_ros.cognition.execution.unsure_steps import unsure_first_step
from icarus_ros.cognition.execution.wait_tracker import WaitTracker
from icarus_ros.cognition.execution.workings import Workings, work_out
from icarus_ros.cognition.inference import Beliefs
from icarus_ros.cognition.memory import AgentMemory, UnsureStep
from icarus_ros.cognition.settings import Settings
from icarus_ros.cognition.value.compiled_domain import removed
from icarus_ros.cognition.value.prediction import Predictor
from icarus_ros.cognition.value.resources import Resources, declared_resources, resources_of
from icarus_ros.cognition.value.trees import Tree, guards_over
from icarus_ros.language.expressions import Value, evaluate
from icarus_ros.language.model import WAIT, Decomposition, Fact
from icarus_ros.language.text import fold

_SHOWN_OBJECTS = 3


@dataclass(frozen=True, eq=False)
class RunningStep:
    """A step that has been started for a task. It may be an action or a wait."""

    task: RunningTask
    primitive: Tree
    """The skill and its objects."""
    start: Start
    objects: tuple[str, ...]
    """Those of its arguments that were perceived at the start."""
    effects: dict[Fact, bool]
    """What must be perceived for it to have succeeded."""
    tracker: AttemptTracker
    workings: Workings

    @cached_property
    def resources(self) -> Resources:
        return resources_of(self.primitive, self.task.predictor.servers)

    @cached_property
    def uses(self) -> Resources:
        """Its resources, without its server."""
        return declared_resources(self.primitive)

    @property
    def acts(self) -> bool:
        """Whether it is an action."""
        return not self.primitive.decomposition.waits

    @property
    def address(self) -> Address:
        return self.task.predictor.address(self.primitive)

    @property
    def summary(self) -> StepInFlight:
        tracker = self.tracker
        return StepInFlight(
            attempt=self.start.attempt,
            path=self._path,
            resources=self.resources,
            began=tracker.attempt.start,
            seconds=None if self.acts else _seconds_of(self.start),
            called_off=tracker.state.stop in (Verdict.CANCELLED, Verdict.PREEMPTED),
        )

    @property
    def waits_for_effects(self) -> bool:
        """Whether it is a `(*wait)` with no seconds."""
        return self.primitive.decomposition.waits and not self.start.arguments

    @property
    def why_idle(self) -> str:
        """What holds the step up, once its action is over or should be."""
        tracker = self.tracker
        if tracker.busy and tracker.judged:
            return f"the server has not ended {self.start.step}, so the robot may still be moving"
        if tracker.awaited and not tracker.busy:
            return f"to judge {self.start.step}, waiting to see {tracker.awaited}"
        return ""

    @property
    def no_evidence(self) -> Evidence:
        """For a cycle that has no beliefs."""
        return Evidence(stamp=-math.inf, unmet=() if self._can_be_perceived else None)

    def evidence(self, situation: Situation) -> Evidence:
        scene = situation.scene
        debouncer = situation.debouncer
        predictor = self.task.predictor
        certainty = Certainty(situation, predictor)
        moves = () if self.effects or self.primitive.decomposition.removes else self.workings.moves
        missing = certainty.awaited_by(
            self.effects, self.objects, [each.quantity for each in moves]
        )
        believed = debouncer.readings.believed() if self.workings.moves else {}
        newest = predictor.compiled.inference.measure(scene) if moves else {}
        unmoved = self._unmoved(moves, believed)
        leaving = removed(self.primitive.decomposition, self.primitive.objects)
        gone = [name for name in self.objects if name not in scene and name not in leaving]
        staying = [f"{scene.spell(name)} to be gone" for name in leaving if name in scene]
        unmet = (*self._unmet_effects(situation.beliefs), *staying)
        unmet += tuple(move.as_unmet(believed, scene) for move in unmoved)
        guards = guards_over(self._path) if predictor.compiled.domain.has_guards else []
        halt = find_halt(self.primitive, guards, predictor, situation)
        return Evidence(
            guarded=bool(guards),
            halt=halt.reason if halt else "",
            stamp=-math.inf if debouncer.stamp is None else debouncer.stamp,
            unmet=unmet if self._can_be_perceived else None,
            steady=not debouncer.changing(self.objects, self.effects)
            and unmoved == self._unmoved(moves, newest),
            lagging=not moves and bool(self._unmoved(self.workings.moves, believed)),
            drifted=not unmoved and not all(move.is_exact(believed) for move in moves),
            missing=tuple(map(scene.spell, missing))
            or tuple(map(scene.show, self._unread_quantities(moves, believed, situation))),
            causes=f": {situation.stale}" if situation.stale else situation.causes(missing),
            unchecked=self._why_unchecked(certainty, situation),
            removal=bool(leaving),
            remembers=predictor.compiled.domain.changes_memory(self.primitive.decomposition),
            gone=(*gone, *self._missing_destinations(situation)),
            broken_requirement=self._broken_requirement(situation.beliefs),
        )

    def as_unsure(self, reason: str, memory: AgentMemory) -> UnsureStep | None:
        """What to remember of the step if its outcome stays unknown. None if nothing is at stake."""
        compiled = self.task.predictor.compiled
        if not compiled.domain.remembered:
            return None
        own = self.changes_in(memory)
        return unsure_first_step(self._tree, own, self.start.attempt, reason, compiled, memory)

    def changes_in(self, memory: AgentMemory) -> dict[Fact, bool]:
        """What its success would do to memory."""
        return self.workings.in_memory(self.primitive, self.task.predictor.compiled, memory)

    @property
    def _tree(self) -> Tree:
        """The tree whose first step it is."""
        activity = self.task.activity_of(self.start.attempt)
        return activity.tree.with_attempt_first(self.start.attempt) if activity else self.primitive

    @property
    def _path(self) -> tuple[Tree, ...]:
        """The step, and then the skills that it is part of."""
        activity = self.task.activity_of(self.start.attempt)
        return activity.path_of(self.start.attempt) if activity else (self.primitive,)

    @property
    def _can_be_perceived(self) -> bool:
        return bool(self.effects or self.primitive.decomposition.removes or self.workings.moves)

    def _unmoved(self, moves: Iterable[Move], values: Mapping[Fact, float]) -> list[Move]:
        share = SHARE_OF_WAIT if self.waits_for_effects else SHARE_OF_ACTION
        return [move for move in moves if not move.is_made(values, share)]

    def _unmet_effects(self, beliefs: Beliefs) -> list[str]:
        show = beliefs.scene.show
        return [
            show(fact) if holds else f"(not {show(fact)})"
            for fact, holds in self.effects.items()
            if (fact in beliefs) != holds
        ]

    def _broken_requirement(self, beliefs: Beliefs) -> str:
        compiled = self.task.predictor.compiled
        step = self.primitive
        if compiled.skills.requirements_hold(step.decomposition, step.objects, beliefs):
            return ""
        return why_false(step.decomposition.requires, step.bindings, beliefs, compiled.domain)

    def _why_unchecked(self, certainty: Certainty, situation: Situation) -> str:
        requires = self.primitive.decomposition.requires
        if not (requires.positives or requires.negatives):
            return ""
        awaited = certainty.awaited_by_requirements(self.primitive)[:_SHOWN_OBJECTS]
        domain = self.task.predictor.compiled.domain
        values = MissingValues(domain, situation.beliefs, asked_by(self.primitive))
        return (
            situation.stale
            or "; ".join(map(situation.state, awaited))
            or in_words(values.behind(requires, self.primitive.bindings), situation.scene)
        )

    def _unread_quantities(
        self, moves: Iterable[Move], believed: Mapping[Fact, float], situation: Situation
    ) -> Missing:
        """Those that have no value, and without which its effects cannot be judged."""
        domain = self.task.predictor.compiled.domain
        if not domain.quantities:
            return ()
        beliefs = situation.beliefs
        unread = tuple(move.quantity for move in moves if move.is_unread(believed))
        deleted = [fact for fact, holds in self.effects.items() if not (holds or fact in beliefs)]
        return unread or MissingValues(domain, beliefs).behind_absent(deleted)

    def _missing_destinations(self, situation: Situation) -> list[str]:
        """The missing objects that an effect relates to one that is being carried."""
        missing = situation.scene.missing
        if not missing:
            return []
        carried = situation.snapshot.carried.intersection(map(fold, self.start.handled))
        added = [row for (_, row), holds in self.effects.items() if holds]
        related = {name for row in added if not carried.isdisjoint(row) for name in row}
        return sorted((related - carried) & missing)


def prepare(task: RunningTask, step: Tree, situation: Situation) -> RunningStep | None:
    """Prepare an attempt from the newest percepts. None if its action's arguments are undefined."""
    predictor = task.predictor
    beliefs = situation.beliefs
    scene = situation.scene
    decomposition = step.decomposition
    arguments = _action_arguments(step, predictor, beliefs)
    if arguments is None or decomposition.action is None:
        return None
    objects = tuple(name for name in dict.fromkeys(step.objects) if name in scene)
    features = predictor.features(decomposition, step.objects, beliefs)
    seconds = features.get(DECLARED_SECONDS, decomposition.duration)
    deadline, _ = decomposition.deadlines(seconds)
    attempt = Attempt(
        id=situation.attempt_id,
        skill=decomposition.name,
        decomposition=decomposition.key,
        arguments=tuple(map(scene.spell, step.instance[1])),
        objects=tuple(map(scene.percept, objects)),
        features=features,
        prior_success=decomposition.success,
        prior_duration=seconds,
        prior_weight=task.settings.prior_weight,
        origin=situation.origin,
        verdict=Verdict.LOST,
        reason="it never ended",
        start=situation.now,
        end=situation.now,
    )
    start = Start(
        attempt=attempt.id,
        step=attempt.step,
        action=decomposition.action.name,
        arguments=arguments,
        objects=attempt.objects,
        handled=tuple(map(scene.spell, step.handled)),
        deadline=deadline,
        scene=scene,
        decomposition=decomposition.key,
        duration=seconds,
    )
    tracker = tracker_of(start, attempt, decomposition, task.settings)
    effects = predictor.effects(step, beliefs)
    all_met = all((fact in beliefs) == holds for fact, holds in effects.items())
    workings = work_out(step, predictor.compiled, situation)
    is_judged_by_moves = workings.moves and not effects
    tracker.state.met_at_start = all_met and not (decomposition.removes or is_judged_by_moves)
    return RunningStep(task, step, start, objects, effects, tracker, workings)


def tracker_of(
    start: Start, attempt: Attempt, skill: Decomposition, settings: Settings
) -> AttemptTracker:
    is_computed = skill.computed_duration is not None
    deadline, last_deadline = skill.deadlines(
        attempt.prior_duration if is_computed else skill.duration
    )
    if start.action != WAIT:
        return AttemptTracker(attempt, deadline, settings, last_deadline)
    return WaitTracker(attempt, deadline, settings, _seconds_of(start))


def _seconds_of(wait: Start) -> float | None:
    seconds = [0.0 if isinstance(value, str) else value for value in wait.arguments]
    return seconds[0] if seconds else None


def _action_arguments(
    step: Tree, predictor: Predictor, beliefs: Beliefs
) -> tuple[Value, ...] | None:
    """Names as perception spells them, and finite numbers."""
    action = step.decomposition.action
    measured = predictor.compiled.skills.measure(step.decomposition, step.objects, beliefs)
    if action is None or measured is None:
        return None
    arguments: list[Value] = []
    for expression in action.arguments:
        value = evaluate(expression, measured)
        if isinstance(value, str):
            arguments.append(beliefs.scene.spell(value))
        elif math.isfinite(value):
            arguments.append(float(value))
        else:
            return None
    return tuple(arguments)
