"""Hierarchies of abstract machines, and HAMQ (Parr and Russell, 1998). It is hierarchically optimal."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, Protocol

from icarus_ros.hrl.core import Action, Episode, Memory, State, standing
from icarus_ros.hrl.graphs import Task, TaskGraph

Node = Any
"""A state of one of the machines."""


class Act(NamedTuple):
    """A machine state that takes an action, and goes on from `then`."""

    action: Action
    then: Node


class Call(NamedTuple):
    """A machine state that runs another machine from `start`.

    `then` is given what that machine stops with, and says where to go on.
    """

    start: Node
    then: Callable[[Any], Node]


class Choose(NamedTuple):
    """A machine state that goes on from one `among` several. Only this choice is learned."""

    among: Sequence[Node]


class Stop(NamedTuple):
    """A machine state that returns to the caller."""

    result: Any = None


class Machines(Protocol):
    """A hierarchy of machines, which begins in the machine state `start`."""

    @property
    def start(self) -> Node: ...

    def at(self, node: Node, state: State) -> Act | Call | Choose | Stop:
        """What a machine state does in a state of the world."""

    def key(self, stack: Sequence[Node], state: State, choice: Node) -> Hashable:
        """Where a choice's value is kept. The `stack` has the callers, and last the choice point."""


@dataclass
class Hamq:
    """Q-learning from one choice point to the next, over the world's and the machines' joint state."""

    machines: Machines
    memory: Memory

    def q(self, stack: Sequence[Node], state: State, choice: Node) -> float:
        return self.memory.table[self.machines.key(stack, state, choice)]

    def episode(self, state: State) -> Episode[None]:
        node = self.machines.start
        callers: list[tuple[Node, Callable[[Any], Node]]] = []
        chosen: Hashable = None  # The key of the last choice,
        since = standing(state)  # and all that has happened since that was made.
        while not since.terminal:
            match self.machines.at(node, since.state):
                case Act(action, following):
                    step = yield action
                    since = since.then(step)
                    node = following
                case Call(start, then):
                    callers.append((node, then))
                    node = start
                case Stop(result) if callers:
                    _, then = callers.pop()
                    node = then(result)
                case Stop():
                    break
                case Choose([only]):
                    node = only
                case Choose(among):
                    stack = [*(caller for caller, _ in callers), node]
                    q = partial(self.q, stack, since.state)
                    if chosen is not None:
                        onward = max(map(q, among))
                        self.memory.learn(chosen, since.reward + since.discount * onward)
                    node = self.memory.pick(among, q)
                    chosen = self.machines.key(stack, since.state, node)
                    since = standing(since.state)
        if chosen is not None:
            self.memory.learn(chosen, since.reward)


@dataclass(frozen=True)
class GraphMachines:
    """A task graph as machines: each subtask chooses a child, runs it, and chooses again.

    A machine state is a task with the child that it has chosen, or with None while it is to choose.
    """

    graph: TaskGraph

    @property
    def start(self) -> tuple[Task, Task | None]:
        return self.graph.root, None

    def at(self, node: tuple[Task, Task | None], state: State) -> Act | Call | Choose | Stop:
        graph = self.graph
        task, child = node
        if child is None:
            children = graph.children(task, state)
            return Choose([(task, child) for child in children]) if children else Stop(task)
        if graph.is_action(child):
            return Act(child, (graph.after(task, child), None))
        return Call((child, None), lambda ended: (graph.after(task, ended), None))

    def key(self, stack: Sequence[Node], state: State, choice: Node) -> Hashable:
        task, child = choice
        callers = [self.graph.name(caller) for caller, _ in stack[:-1]]
        return (*callers, *self.graph.key(task, state, child))
