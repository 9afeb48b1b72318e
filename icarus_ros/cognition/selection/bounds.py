"""Admissible bounds on what a skill can gain, from how many paying beliefs its effects can flip."""

import math
from collections.abc import Mapping
from functools import lru_cache

from icarus_ros.cognition.scene import Scene
from icarus_ros.cognition.selection.effect_reach import Flips, possible_flips
from icarus_ros.cognition.value.rewards import Rewards
from icarus_ros.language.model import Decomposition, Domain

Ranges = tuple[tuple[str, tuple[float, float]], ...]
"""Each paying concept, with the least and the most that one of its beliefs can pay."""

SLACK = 1e-7
"""The share by which rounding errors may leave a bound short of the value that it bounds."""


def less_slack(value: float) -> float:
    """What a bound must reach, if it is not to rule out a tree of this value."""
    return value - SLACK * (1 + abs(value))


class Bounds:
    """The most reward that the parts of a tree can gain, among so many `names`. Any may be infinite.

    `own` is for a decomposition's own effects, and `skill` for a skill's whole tree. For each position
    among a decomposition's subskills, `later` lists the gains of those that follow it, and `remaining`
    is their sum with the decomposition's own. No state pays more than `ceiling`.
    """

    def __init__(self, domain: Domain, rewards: Rewards, ranges: Ranges, names: int) -> None:
        self._domain = domain
        self._rewards = rewards
        self._ranges = dict(ranges)
        self.ceiling = self._most_paid(names)
        self.own = {
            decomposition: self._gain(possible_flips(domain, [decomposition], names))
            for decomposition in domain.decompositions
        }
        self.skill = self._skill_gains()
        self.later: dict[Decomposition, list[list[float]]] = {}
        self.remaining: dict[Decomposition, list[float]] = {}
        for decomposition, own in self.own.items():
            gains = [self.skill[call.name] for call in decomposition.subskills]
            later = [gains[position + 1 :] for position in range(len(gains))]
            self.later[decomposition] = later
            self.remaining[decomposition] = [own + sum(following) for following in later]

    def _most_paid(self, names: int) -> float:
        """What a state would pay if the goal held, and every belief that can pay."""
        for_goal = self._rewards.goal_reward if self._rewards.goal else 0.0
        for_beliefs: float = sum(
            most * max(names, 1) ** self._domain.concepts[name].arity
            for name, (_, most) in self._ranges.items()
            if most > 0
        )
        return for_goal + for_beliefs

    def _gain(self, flips: Flips) -> float:
        """The most that so many flips can gain."""
        if any(flips[name, True] or flips[name, False] for name in self._rewards.unsteady):
            return math.inf
        goal = self._rewards.goal
        helping = [flips[name, True] for name in goal.gained]
        helping += [flips[name, False] for name in goal.lost]
        gain = self._rewards.goal_reward if any(helping) else 0.0
        for name, (least, most) in self._ranges.items():
            if flips[name, True] and most > 0:
                gain += flips[name, True] * most
            if flips[name, False] and least < 0:
                gain += flips[name, False] * -least
        return gain

    def _skill_gains(self) -> Mapping[str, float]:
        """The gains are raised from zero, round by round, until they are steady.

        A skill whose gain still rises after more rounds than any chain without a loop has no bound.
        """
        gains = dict.fromkeys(self._domain.skills, 0.0)
        rounds = 0
        while True:
            raised = {name: self._raised_gain(name, gains) for name in gains}
            if raised == gains:
                return gains
            if rounds > len(gains):
                raised |= {name: math.inf for name in gains if raised[name] > gains[name]}
            gains = raised
            rounds += 1

    def _raised_gain(self, skill: str, gains: Mapping[str, float]) -> float:
        """The most that a skill can gain if its subskills gain so much."""
        most = gains[skill]
        for decomposition in self._domain.skills[skill].decompositions:
            by_subskills = sum(gains[call.name] for call in decomposition.subskills)
            most = max(most, self.own[decomposition] + by_subskills)
        return most


_bounds = lru_cache(maxsize=4)(Bounds)


def bounds_for(domain: Domain, rewards: Rewards, scene: Scene, names: int) -> Bounds:
    """The bounds among so many `names`. They are cached, since they seldom change within a task."""
    return _bounds(domain, rewards, tuple(rewards.ranges(scene).items()), names)
