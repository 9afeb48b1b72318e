"""Admissible bounds on what a skill can gain, from how many paying beliefs its effects can flip."""

import math
from collections.abc import Mapping
from functools import lru_cache
from itertools import count

from icarus_ros.cognition.scene import Scene
from icarus_ros.cognition.selection.effect_reach import Flips, possible_flips
from icarus_ros.cognition.value.rewards import Rewards
from icarus_ros.language.model import Domain

Ranges = tuple[tuple[str, tuple[float, float]], ...]


class Bounds:
    """`own` has the most that each decomposition's effects can gain, and `skill` each whole tree.

    No state pays more than `ceiling`. Any of them may be infinite.
    """

    def __init__(self, domain: Domain, rewards: Rewards, ranges: Ranges, names: int) -> None:
        self._domain = domain
        self._ranges = dict(ranges)
        self._goal = rewards.goal, rewards.goal_reward
        self._unbounded = rewards.unsteady
        self.ceiling = rewards.goal_reward * bool(rewards.goal) + sum(
            most * names ** domain.concepts[name].arity
            for name, (_, most) in self._ranges.items()
            if most > 0
        )
        self.own = {
            decomposition: self._gain(possible_flips(domain, [decomposition], names))
            for decomposition in domain.decompositions
        }
        self.skill = self._skill_gains()

    def _gain(self, flips: Flips) -> float:
        goal, goal_reward = self._goal
        helps = [flips[name, True] for name in goal.gained] + [flips[n, False] for n in goal.lost]
        gain = goal_reward * any(helps)
        for name, (least, most) in self._ranges.items():
            for flipped, amount in ((flips[name, True], most), (flips[name, False], -least)):
                gain += flipped * amount if flipped and amount > 0 else 0.0
        shaken = any(flips[name, holds] for name in self._unbounded for holds in (True, False))
        return math.inf if shaken else gain

    def _skill_gains(self) -> Mapping[str, float]:
        """Raised until steady. One that is still rising after any loop-free chain has no bound."""
        skills = self._domain.skills
        gains = dict.fromkeys(skills, 0.0)
        for round_ in count():
            raised = {
                name: max(
                    gains[name],
                    *(
                        self.own[w] + sum(gains[c.name] for c in w.subskills)
                        for w in skill.decompositions
                    ),
                )
                for name, skill in skills.items()
            }
            if raised == gains:
                break
            gains = {
                n: math.inf if round_ > len(skills) and g > gains[n] else g
                for n, g in raised.items()
            }
        return gains


_bounds = lru_cache(maxsize=4)(Bounds)


def bounds_for(domain: Domain, rewards: Rewards, scene: Scene, names: int) -> Bounds:
    """Among so many `names`. They seldom change within a task."""
    return _bounds(domain, rewards, tuple(rewards.ranges(scene).items()), names)
