"""Q-learning over options. With actions as the only options, it is flat Q-learning."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol

from icarus_ros.hrl.core import Action, Episode, Memory, State, Transition, standing

Option = Any


class Options(Protocol):
    """Markov options with deterministic policies."""

    def available(self, state: State) -> Sequence[Option]: ...

    def action(self, option: Option, state: State) -> Action:
        """What an option does in a state where it is available or has not stopped."""

    def stops(self, option: Option, state: State) -> bool: ...

    def key(self, state: State, option: Option) -> Hashable:
        """Where the value of taking this option here is kept."""


@dataclass(frozen=True)
class Actions:
    """A fixed set of actions, as options that last one step."""

    actions: Sequence[Action]

    def available(self, state: State) -> Sequence[Option]:
        return self.actions

    def action(self, option: Option, state: State) -> Action:
        return option

    def stops(self, option: Option, state: State) -> bool:
        return True

    def key(self, state: State, option: Option) -> Hashable:
        return state, option


@dataclass
class SmdpQ:
    """A learner that runs an option to its end, then moves Q(s, o) towards r + gamma^k max Q(s', o')."""

    options: Options
    memory: Memory

    def q(self, state: State, option: Option) -> float:
        return self.memory.table[self.options.key(state, option)]

    def value(self, state: State) -> float:
        return max((self.q(state, option) for option in self.options.available(state)), default=0.0)

    def episode(self, state: State) -> Episode[None]:
        run = standing(state)
        while not run.terminal:
            start = run.state
            available = self.options.available(start)
            if not available:
                break
            # Shuffled, so that ties go at random: a fixed order would keep it from exploring.
            shuffled = self.memory.rng.sample(list(available), len(available))
            option = self.memory.pick(shuffled, partial(self.q, start))
            run = standing(start)
            while True:
                action = self.options.action(option, run.state)
                step = yield action
                self._after_step(run.state, action, step)
                run = run.then(step)
                if run.terminal or self.options.stops(option, run.state):
                    break
            self._after_option(start, option, run)

    def _after_step(self, state: State, action: Action, step: Transition) -> None:
        pass

    def _after_option(self, state: State, option: Option, run: Transition) -> None:
        self.memory.learn(self.options.key(state, option), run.target(self.value))


class IntraOptionQ(SmdpQ):
    """A learner that moves every option that would have taken a step towards r + gamma U(s', o).

    U is Q(s', o) if the option goes on there, and otherwise the best available value.
    """

    def _after_step(self, state: State, action: Action, step: Transition) -> None:
        for option in self.options.available(state):
            if self.options.action(option, state) == action:
                target = step.target(partial(self._on_arrival, option))
                self.memory.learn(self.options.key(state, option), target)

    def _after_option(self, state: State, option: Option, run: Transition) -> None:
        pass

    def _on_arrival(self, option: Option, state: State) -> float:
        """U(state, option)."""
        return self.value(state) if self.options.stops(option, state) else self.q(state, option)


def flat_q(actions: Sequence[Action], memory: Memory) -> SmdpQ:
    """Plain Q-learning, the baseline."""
    return SmdpQ(Actions(actions), memory)
