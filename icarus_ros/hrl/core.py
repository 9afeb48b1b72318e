"""What every algorithm shares: transitions, tables, exploration, and the episode loop."""

import random
from collections.abc import Callable, Generator, Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol, TypeVar

State = Any
Action = Any
T = TypeVar("T")


class Transition(NamedTuple):
    """What an action led to. `discount` is gamma to the power of its duration.

    An episode that is merely cut off is not `terminal`: its last state still has a value.
    """

    state: State
    reward: float
    discount: float
    terminal: bool = False

    def then(self, following: "Transition") -> "Transition":
        """This transition and the next, as one."""
        reward = self.reward + self.discount * following.reward
        discount = self.discount * following.discount
        return Transition(following.state, reward, discount, following.terminal)

    def target(self, value: Callable[[State], float]) -> float:
        """The reward, and the discounted value of where it led."""
        return self.reward if self.terminal else self.reward + self.discount * value(self.state)


def standing(state: State) -> Transition:
    """The transition in which nothing has happened yet."""
    return Transition(state, 0.0, 1.0)


Episode = Generator[Action, Transition, T]
"""Yields actions and is sent what they led to. Whoever owns the loop drives it, an environment or
a robot, so each algorithm is written once. It returns at a terminal state, or with nothing to do."""


class Learner(Protocol):
    """An algorithm that acts through an episode, and learns from it."""

    def episode(self, state: State) -> Episode[Any]: ...


class ValueTable(dict[Hashable, float]):
    """A table of learned numbers, each 0 until it is first moved.

    `updates` counts how often each has been moved. Its key is also added to `moved`, for whoever
    stores the table.
    """

    def __init__(self) -> None:
        super().__init__()
        self.updates: dict[Hashable, int] = {}
        self.moved: set[Hashable] = set()

    def __missing__(self, key: Hashable) -> float:
        return 0.0

    def move(self, key: Hashable, step: float) -> None:
        self[key] += step
        self.updates[key] = self.updates.get(key, 0) + 1
        self.moved.add(key)


@dataclass
class Memory:
    """A learner's table, and how it learns and explores. `rate` and `epsilon` may change as it goes."""

    rate: float = 0.25
    epsilon: float = 0.1
    rng: random.Random = field(default_factory=lambda: random.Random(0))
    table: ValueTable = field(default_factory=ValueTable)

    def learn(self, key: Hashable, target: float) -> None:
        """Move a value towards a target, by the share `rate`."""
        self.table.move(key, self.rate * (target - self.table[key]))

    def pick(self, choices: Sequence[T], value: Callable[[T], float]) -> T:
        """Epsilon-greedy. Ties go to the first, as MAXQ's convergence requires."""
        if len(choices) == 1:
            return choices[0]
        if self.rng.random() < self.epsilon:
            return self.rng.choice(choices)
        return max(choices, key=value)


class Environment(Protocol):
    """The part of Gymnasium's interface that is used."""

    def step(self, action: Any) -> tuple[State, Any, bool, bool, Any]: ...


def run_episode(
    learner: Learner, env: Environment, state: State, gamma: float = 1.0
) -> tuple[float, int]:
    """One episode from the `state` that `env.reset` gave. Returns its total reward and its steps."""
    episode = learner.episode(state)
    total = 0.0
    steps = 0
    with suppress(StopIteration):
        action = next(episode)
        truncated = False
        while not truncated:
            state, reward, terminal, truncated, _ = env.step(action)
            total += float(reward)
            steps += 1
            action = episode.send(Transition(state, float(reward), gamma, terminal))
    return total, steps
