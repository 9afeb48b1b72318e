"""A step in flight: how it is prepared, and what beliefs say about it."""

import math
from dataclasses import dataclass

from icarus_ros.cognition.attempts import Attempt, Start, Verdict
from icarus_ros.cognition.cycle import Snapshot
from icarus_ros.cognition.debounce import Debouncer
from icarus_ros.cognition.execution.certainty import Certainty
from icarus_ros.cognition.execution.running_task import RunningTask
from icarus_ros.cognition.execution.verdicts import Evidence, Execution
from icarus_ros.cognition.execution.waiting import Waiting
from icarus_ros.cognition.inference import Beliefs
from icarus_ros.cognition.settings import Settings
from icarus_ros.cognition.value.compiled_domain import removed
from icarus_ros.cognition.value.trees import Tree
from icarus_ros.language.expressions import Value, evaluate
from icarus_ros.language.model import WAIT, Fact
from icarus_ros.language.text import fold


@dataclass(frozen=True)
class RunningStep:
    """A started step. `objects` are those of its arguments that were perceived at the start."""

    task: RunningTask
    step: Tree
    start: Start
    objects: tuple[str, ...]
    effects: dict[Fact, bool]
    execution: Execution

    @property
    def perceived(self) -> bool:
        """Whether perception can judge it."""
        return bool(self.effects or self.step.decomposition.removes)

    def evidence(
        self, snapshot: Snapshot, beliefs: Beliefs, debouncer: Debouncer, stale: str
    ) -> Evidence:
        """`stale` says why the percepts are too old, if they are."""
        predictor = self.task.predictor
        scene = beliefs.scene
        certainty = Certainty(snapshot, beliefs, debouncer, predictor)
        missing = certainty.awaited_by(self.effects, self.objects)
        leaving = removed(self.step.decomposition, self.step.objects)
        gone = [name for name in self.objects if name not in scene and name not in leaving]
        unchecked = ""
        if self.step.decomposition.requires.positives or self.step.decomposition.requires.negatives:
            awaited = certainty.awaited_by_requirements(self.step)
            unchecked = stale or "; ".join(map(scene.state, awaited[:3]))
        unmet = tuple(
            scene.show(fact) if holds else f"(not {scene.show(fact)})"
            for fact, holds in self.effects.items()
            if (fact in beliefs) != holds
        )
        unmet += tuple(f"{scene.spell(name)} to be gone" for name in leaving if name in scene)
        return Evidence(
            stamp=-math.inf if debouncer.stamp is None else debouncer.stamp,
            unmet=unmet if self.perceived else None,
            steady=not debouncer.changing(self.objects, self.effects),
            missing=tuple(map(scene.spell, missing)),
            causes=f": {stale}" if stale else scene.causes(missing),
            unchecked=unchecked,
            removal=bool(leaving),
            gone=(*gone, *self._missing_bases(snapshot)),
            requirements_hold=predictor.compiled.skills.requirements_hold(
                self.step.decomposition, self.step.objects, beliefs
            ),
        )

    def _missing_bases(self, snapshot: Snapshot) -> list[str]:
        """The missing objects that the one in the hand is on its way to."""
        scene = snapshot.scene
        if not scene.missing:
            return []
        carried = snapshot.carried.intersection(map(fold, self.start.handled))
        rows = [row for (_, row), holds in self.effects.items() if holds]
        bases = {name for row in rows if not carried.isdisjoint(row) for name in row}
        return sorted((bases - carried) & scene.missing)


def prepare(
    task: RunningTask, step: Tree, attempt_id: str, origin: str, now: float, beliefs: Beliefs
) -> RunningStep | None:
    """Prepare an attempt from the newest percepts. None if its action's arguments are undefined."""
    predictor = task.predictor
    scene = beliefs.scene
    decomposition = step.decomposition
    skills = predictor.compiled.skills
    values = skills.measure(decomposition, step.objects, beliefs)
    if values is None or decomposition.action is None:
        return None
    arguments: list[Value] = [
        evaluate(argument, values) for argument in decomposition.action.arguments
    ]
    if not all(isinstance(argument, str) or math.isfinite(argument) for argument in arguments):
        return None
    spelled = tuple(scene.spell(a) if isinstance(a, str) else float(a) for a in arguments)
    objects = tuple(name for name in dict.fromkeys(step.objects) if name in scene)
    percepts = tuple(map(scene.percept, objects))
    attempt = Attempt(
        id=attempt_id,
        skill=decomposition.name,
        decomposition=decomposition.key,
        arguments=tuple(map(scene.spell, step.instance[1])),
        objects=percepts,
        features=skills.features(decomposition, step.objects, scene),
        prior_success=decomposition.success,
        prior_duration=decomposition.duration,
        prior_weight=predictor.settings.prior_weight,
        origin=origin,
        verdict=Verdict.LOST,
        reason="it never ended",
        start=now,
        end=now,
    )
    in_hand = tuple(map(scene.spell, step.handled))
    start = Start(
        attempt_id,
        attempt.step,
        decomposition.action.name,
        spelled,
        percepts,
        in_hand,
        decomposition.deadline,
        scene,
    )
    execution = execution_of(start, attempt, predictor.settings)
    effects = predictor.effects(step, beliefs)
    all_met = all((fact in beliefs) == holds for fact, holds in effects.items())
    execution.state.met_at_start = all_met and not decomposition.removes
    return RunningStep(task, step, start, objects, effects, execution)


def execution_of(start: Start, attempt: Attempt, settings: Settings) -> Execution:
    if start.action != WAIT:
        return Execution(attempt, start.deadline, settings)
    seconds = [0.0 if isinstance(value, str) else value for value in start.arguments]
    return Waiting(attempt, start.deadline, settings, seconds[0] if seconds else None)
