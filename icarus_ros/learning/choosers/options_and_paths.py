"""The skill graph as options, and as ICARUS/3's paths."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass

from icarus_ros.hrl.icarus3 import Path, Sensed
from icarus_ros.language.model import Decomposition, Literal, Row
from icarus_ros.learning.choosers.learner_state import LearnerState
from icarus_ros.learning.choosers.skill_graph import ROOT, Instance, SkillGraph


@dataclass(frozen=True)
class SkillOptions:
    """The options: every primitive instance that applies and, unless `flat`, every top-level one.

    A top-level instance takes the first path below it, and goes on for as long as it could be
    started afresh. That makes it Markov.
    """

    graph: SkillGraph
    primitives: Sequence[Literal]
    flat: bool

    def available(self, state: LearnerState) -> Sequence[Instance]:
        if "options" not in state.cache:
            state.cache["options"] = self._find(state)
        options: list[Instance] = state.cache["options"]
        return options

    def _find(self, state: LearnerState) -> list[Instance]:
        by_label: dict[str, Instance] = {}
        if not self.flat:
            for option in self.graph.children(ROOT, state):
                by_label[option.label] = option
        for call in self.primitives:
            for step in self.graph.instances(call, {}, state):
                if self.graph.is_action(step):
                    by_label.setdefault(step.label, step)
        return list(dict.fromkeys([*by_label.values(), *self.graph.rest]))

    def action(self, option: Instance, state: LearnerState) -> Instance:
        while not self.graph.is_action(option):
            option = self.graph.children(option, state)[0]
        return option

    def stops(self, option: Instance, state: LearnerState) -> bool:
        return self.graph.is_action(option) or state.faltered or option not in self.available(state)

    def key(self, state: LearnerState, option: Instance) -> Hashable:
        return state.key, option.label


def allowable_paths(graph: SkillGraph, state: LearnerState) -> list[Path]:
    """Every descent from the task's skills to an action, made afresh on each step."""

    def descend(task: Instance, skills: Sensed) -> Iterator[Path]:
        for child in graph.children(task, state):
            objects = tuple(name or "?" for name in child.objects)
            sensed = [*skills, sense(child.decomposition, objects, state)]
            if graph.is_action(child):
                yield Path(sensed, child)
            else:
                yield from descend(child, sensed)

    return list(descend(ROOT, []))


def sense(
    decomposition: Decomposition | None, objects: Row, state: LearnerState
) -> tuple[str, dict[str, float]]:
    """A skill's name for its value function, and its sensors: its features, and beliefs."""
    if decomposition is None:
        return "rest", state.sensors(())
    sensors = state.sensors(objects[: len(decomposition.parameters)])
    if not decomposition.action:
        return decomposition.name, sensors
    features = state.predictor.compiled.skills.features(decomposition, objects, state.beliefs)
    return decomposition.key, sensors | {f":{name}": value for name, value in features.items()}
