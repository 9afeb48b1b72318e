"""HSMQ and MAXQ (Dietterich, 2000). Both learn a recursively optimal policy."""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from icarus_ros.hrl.core import Episode, Memory, State, Transition, standing
from icarus_ros.hrl.graphs import Task, TaskGraph


class _PreferredChild(NamedTuple):
    """The child that a task would pick, with its Q `inside` that task and as seen from `outside`.

    Only the first includes pseudo-rewards.
    """

    child: Task
    inside: float
    outside: float


@dataclass
class _Recursive:
    """A learner that runs a task by picking children until the task terminates."""

    graph: TaskGraph
    memory: Memory

    def episode(self, state: State) -> Episode[tuple[Task, Transition]]:
        return self._run(self.graph.root, state)

    def _run(self, task: Task, state: State) -> Episode[tuple[Task, Transition]]:
        """Returns what the task has become, and its whole course as one transition."""
        graph = self.graph
        course = standing(state)
        while not course.terminal:
            start = course.state
            children = graph.children(task, start)
            if not children:
                break
            child = self.memory.pick(children, partial(self._preference, task, start))
            if graph.is_action(child):
                ended = child
                run = yield child
            else:
                ended, run = yield from self._run(child, start)
            following = graph.after(task, ended)
            self._learn(task, start, child, run, following)
            task = following
            course = course.then(run)
        return task, course

    def _preference(self, task: Task, state: State, child: Task) -> float:
        """The value by which a task picks among its children."""
        raise NotImplementedError

    def _learn(
        self, task: Task, state: State, child: Task, run: Transition, following: Task
    ) -> None:
        """Learn from a child's whole `run`, after which the task has become `following`."""
        raise NotImplementedError


class Hsmq(_Recursive):
    """A learner for which each subtask is an SMDP of its own.

    Q(p, s, a) moves towards r + gamma^N max Q(p, s', a').
    """

    def value(self, task: Task, state: State) -> float:
        children = self.graph.children(task, state)
        return max((self._preference(task, state, child) for child in children), default=0.0)

    def _preference(self, task: Task, state: State, child: Task) -> float:
        return self.memory.table[self.graph.key(task, state, child)]

    def _learn(
        self, task: Task, state: State, child: Task, run: Transition, following: Task
    ) -> None:
        target = run.target(partial(self.value, following))
        self.memory.learn(self.graph.key(task, state, child), target)


class Maxq(_Recursive):
    """A learner that splits each Q into the child's own value, and that of completing the task after it.

        Q(p, s, a) = V(a, s) + C(p, s, a)

    It keeps two completion tables. One includes pseudo-rewards and is chosen by; the other does
    not, and is what a parent sees. With no pseudo-rewards they agree, and MAXQ-Q is MAXQ-0.
    """

    def value(self, task: Task, state: State) -> float:
        """V(task, state)."""
        if self.graph.is_action(task):
            return self.memory.table[self._reward_key(task, state)]
        best = self._best(task, state)
        return best.outside if best else 0.0

    def decompose(self, state: State) -> list[tuple[str, float]]:
        """The terms of V(root, state), from the action's up to the root's completion."""
        task = self.graph.root
        terms = []
        name = self.graph.name
        while not self.graph.is_action(task):
            best = self._best(task, state)
            if best is None:
                break
            completion = self.memory.table[("C", *self.graph.key(task, state, best.child))]
            terms.append((f"C({name(task)}, s, {name(best.child)})", completion))
            task = best.child
        return [(f"V({name(task)}, s)", self.value(task, state)), *reversed(terms)]

    def explain(self, state: State) -> str:
        """The decomposition as an equation."""
        names, values = zip(*self.decompose(state), strict=True)
        numbers = " + ".join(f"{round(value, 2) + 0:g}" for value in values)  # + 0 turns -0 into 0.
        root = self.graph.name(self.graph.root)
        return f"V({root}, s) = {' + '.join(names)} = {numbers} = {sum(values):.3g}"

    def _best(self, task: Task, state: State) -> _PreferredChild | None:
        """None if the task has terminated."""
        table = self.memory.table
        best: _PreferredChild | None = None
        for child in self.graph.children(task, state):
            own = self.value(child, state)
            key = self.graph.key(task, state, child)
            inside = own + table[("C~", *key)]
            if best is None or inside > best.inside:
                best = _PreferredChild(child, inside, own + table[("C", *key)])
        return best

    def _preference(self, task: Task, state: State, child: Task) -> float:
        key = self.graph.key(task, state, child)
        return self.value(child, state) + self.memory.table[("C~", *key)]

    def _learn(
        self, task: Task, state: State, child: Task, run: Transition, following: Task
    ) -> None:
        if self.graph.is_action(child):
            self.memory.learn(self._reward_key(child, state), run.reward)
        best = None if run.terminal else self._best(following, run.state)
        inside = best.inside if best else self.graph.pseudo_reward(task, run.state)
        outside = best.outside if best else 0.0
        key = self.graph.key(task, state, child)
        self.memory.learn(("C~", *key), run.discount * inside)
        self.memory.learn(("C", *key), run.discount * outside)

    def _reward_key(self, action: Task, state: State) -> tuple[object, ...]:
        return "V", self.graph.name(action), self.graph.abstract(action, state)
