"""A domain's skills as a task graph. Conditions are matched against real beliefs, never predicted."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from icarus_ros.cognition.value.skill_instances import Bindings, substitute, unify
from icarus_ros.hrl.graphs import TaskGraph
from icarus_ros.language.model import Decomposition, Literal
from icarus_ros.learning.choosers.situation import Situation

MAX_DEPTH = 12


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
    """The root chooses among the task's skills, and may `REST` if the task has no goal.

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

    def abstract(self, task: Instance, state: Situation, child: Instance | None = None) -> Hashable:
        return state.key

    def children(self, task: Instance, state: Situation) -> Sequence[Instance]:
        if task.position and state.faltered:
            return []
        if (found := state.cache.get(task)) is None:
            found = state.cache[task] = self._children(task, state, ())
        return found

    def after(self, task: Instance, child: Instance) -> Instance:
        if task.decomposition is None:
            return task
        bindings = (
            _fits(task.decomposition.subskills[child.called], child, task.bindings) or task.bindings
        )
        objects = tuple(map(bindings.get, task.decomposition.identifying))
        return replace(task, bindings=bindings, objects=objects, position=child.called + 1)

    def instances(self, call: Literal, bindings: Bindings, state: Situation) -> Iterator[Instance]:
        """Those of a call that apply, are not achieved, and are not set aside."""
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
                    yield Instance(
                        decomposition,
                        f"{decomposition.key} {names}",
                        found,
                        objects=objects,
                    )

    def _children(
        self, task: Instance, state: Situation, above: tuple[Instance, ...]
    ) -> list[Instance]:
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
        return [*chosen.values(), *(self.rest if task is ROOT else [])]

    def _called(self, task: Instance, state: Situation) -> Iterator[Instance]:
        skills = state.predictor.compiled.skills
        scene = state.beliefs.scene
        if task.decomposition is None:
            for call in self.calls:
                yield from (
                    c for c in self.instances(call, {}, state) if _fits(call, c, {}) is not None
                )
            return
        for position, call in list(enumerate(task.decomposition.subskills))[task.position :]:
            if skills.achieved(call.name, substitute(call, task.bindings), state.beliefs):
                continue
            for child in self.instances(call, task.bindings, state):
                bindings = _fits(call, child, task.bindings)
                if bindings is not None and skills.admits(task.decomposition, bindings, scene):
                    yield replace(child, called=position)
            return


def _fits(call: Literal, child: Instance, bindings: Bindings) -> Bindings | None:
    known = [(term, name) for term, name in zip(call.terms, child.objects, strict=False) if name]
    return unify([term for term, _ in known], [name for _, name in known], bindings)
