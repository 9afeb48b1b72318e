"""SMDP value iteration over option models (Sutton, Precup and Singh, 1999)."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.floating[Any]]
Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class OptionModel:
    """An option's model: where it is `available`, its discounted `reward` r(s) and `outcome` p(s' | s).

    The outcome already holds gamma^k for the option's length k, so nothing discounts it again.
    """

    available: Mask
    reward: Array
    outcome: Array


def option_model(
    transitions: Array,
    rewards: Array,
    gamma: float,
    policy: NDArray[np.intp],
    available: Mask,
    stops: Array,
) -> OptionModel:
    """The exact model of a Markov option that ends in each state with probability `stops`.

    `transitions` is indexed [action, state, next state] and `rewards` [action, state]. Where the
    probabilities add up to less than 1, the episode ends. With P and r those of the policy,

        reward = r + gamma P (1 - stops) reward,   outcome = gamma P stops + gamma P (1 - stops) outcome.
    """
    states = np.arange(len(policy))
    step = gamma * transitions[policy, states]
    going_on = np.eye(len(policy)) - step * (1 - stops)
    solved = np.linalg.solve(going_on, np.column_stack([rewards[policy, states], step * stops]))
    return OptionModel(available, solved[:, 0], solved[:, 1:])


def action_models(transitions: Array, rewards: Array, gamma: float) -> list[OptionModel]:
    """Each primitive action as an option of one step."""
    everywhere = np.ones(transitions.shape[1], dtype=bool)
    return [
        OptionModel(everywhere, reward, gamma * outcome)
        for outcome, reward in zip(transitions, rewards, strict=True)
    ]


def sweeps(models: Sequence[OptionModel], values: Array) -> Iterator[Array]:
    """The values after each backup V(s) = max over options of r(s) + sum of p(s' | s) V(s')."""
    while True:
        options = [
            np.where(model.available, model.reward + model.outcome @ values, -np.inf)
            for model in models
        ]
        best = np.max(options, axis=0)
        values = np.where(np.isfinite(best), best, 0.0)
        yield values


def value_iteration(
    models: Sequence[OptionModel], tolerance: float = 1e-12, limit: int = 100_000
) -> Array:
    """The optimal values, given those options."""
    values: Array = np.zeros(len(models[0].reward))
    for following in islice(sweeps(models, values), limit):
        if np.abs(following - values).max() < tolerance:
            return following
        values = following
    raise ArithmeticError(f"the values did not settle in {limit:,} sweeps; is gamma below 1?")
