"""A domain's skills as a task graph. Conditions are matched against real beliefs, never predicted."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from icarus_ros.cognition.value.skill_instances import Bindings, substitute, unify
from icarus_ros.hrl.graphs import TaskGraph
from icarus_ros.language.model import Decomposition, Literal
from icarus_ros.learning.choosers.learner_state import LearnerState

MAX_DEPTH = 12  # Of skills within skills.


@dataclass(frozen=True)
class Instance:
    """A decomposition with its objects, and how many of its subskills are behind it.

    `label` is the same for instances that differ only in interchangeable objects. `called` is the
    position, among its parent's subskills, that it was called from.
    """

    decomposition: Decomposition | None
    label: str
    bindings: Bindings = field(default_factory=dict, compare=False)
    position: int = 0
    called: int = field(default=0, compare=False)
    objects: tuple[str | None, ...] = ()


ROOT = Instance(None, "root")
REST = Instance(None, "rest")


class SkillGraph(TaskGraph):
    """A task's skills and their subskills, as the graph that `hrl` learners walk.

    The root chooses among the task's skills, and may `REST` if the task has no goal.
    A skill's children are the instances of its next subskill that is not achieved. A failed
    attempt ends every skill that is under way, so that the root decides again.
    """

    root = ROOT

    def __init__(self, calls: Sequence[Literal], may_rest: bool) -> None:
        self.calls = calls
        self.rest = [REST] if may_rest else []

    def is_action(self, task: Instance) -> bool:
        return task is REST or bool(task.decomposition and task.decomposition.action)

    def name(self, task: Instance) -> Hashable:
        return f"{task.label}@{task.position}" if task.position else task.label

    def abstract(
        self, task: Instance, state: LearnerState, child: Instance | None = None
    ) -> Hashable:
        return state.key

    def children(self, task: Instance, state: LearnerState) -> Sequence[Instance]:
        if task.position and state.faltered:
            return []
        found: list[Instance] | None = state.cache.get(task)
        if found is None:
            found = self._children(task, state, ())
            state.cache[task] = found
        return found

    def after(self, task: Instance, child: Instance) -> Instance:
        if task.decomposition is None:
            return task
        call = task.decomposition.subskills[child.called]
        bindings = _bind(call, child, task.bindings) or task.bindings
        objects = tuple(map(bindings.get, task.decomposition.identifying))
        return replace(task, bindings=bindings, objects=objects, position=child.called + 1)

    def instances(
        self, call: Literal, bindings: Bindings, state: LearnerState
    ) -> Iterator[Instance]:
        """The instances of a call that apply, are not achieved, and are not set aside."""
        skills = state.predictor.compiled.skills
        terms = substitute(call, bindings)
        if skills.achieved(call.name, terms, state.beliefs):
            return
        for decomposition, wanted, rows in skills.instances(call.name, terms, state.beliefs):
            for row in sorted(set(rows)):
                found = dict(zip(wanted, row, strict=True))
                objects = tuple(map(found.get, decomposition.identifying))
                if not state.predictor.barred.bars(decomposition, objects):
                    names = " ".join(state.blur(name or "?" for name in objects))
                    label = f"{decomposition.key} {names}"
                    yield Instance(decomposition, label, found, objects=objects)

    def _children(
        self, task: Instance, state: LearnerState, above: tuple[Instance, ...]
    ) -> list[Instance]:
        """The called instances that lead down to an action, one for each label."""
        chosen: dict[str, Instance] = {}
        for child in self._called(task, state):
            if child.label in chosen:
                continue
            if not self.is_action(child) and child not in state.cache:
                if child in above or len(above) == MAX_DEPTH:
                    continue
                state.cache[child] = self._children(child, state, (*above, child))
            if self.is_action(child) or state.cache[child]:
                chosen[child.label] = child
        children = list(chosen.values())
        return children + self.rest if task is ROOT else children

    def _called(self, task: Instance, state: LearnerState) -> Iterator[Instance]:
        """The instances of the root's calls, or of a skill's next subskill that is not achieved."""
        if task.decomposition is None:
            for call in self.calls:
                for child in self.instances(call, {}, state):
                    if _bind(call, child, {}) is not None:
                        yield child
            return
        skills = state.predictor.compiled.skills
        scene = state.beliefs.scene
        remaining = task.decomposition.subskills[task.position :]
        for position, call in enumerate(remaining, start=task.position):
            if skills.achieved(call.name, substitute(call, task.bindings), state.beliefs):
                continue
            for child in self.instances(call, task.bindings, state):
                bindings = _bind(call, child, task.bindings)
                if bindings is not None and skills.admits(task.decomposition, bindings, scene):
                    yield replace(child, called=position)
            return


def _bind(call: Literal, child: Instance, bindings: Bindings) -> Bindings | None:
    """The caller's bindings with the child's objects added, or None if the two disagree."""
    known = [(term, name) for term, name in zip(call.terms, child.objects, strict=False) if name]
    return unify([term for term, _ in known], [name for _, name in known], bindings)
