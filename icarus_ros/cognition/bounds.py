"""Admissible bounds on what a skill can gain, worked out from the domain's text.

A flipped belief can flip only so many beliefs of a concept that reads it: one, if it fixes all of
that concept's arguments, and otherwise one per choice of the rest. Multiplying along the concepts'
definitions bounds how many paying beliefs an effect can add or remove.
"""

import math
from collections import defaultdict
from collections.abc import Mapping
from itertools import count

from icarus_ros.cognition.rewards import Rewards
from icarus_ros.cognition.scene import Scene
from icarus_ros.language.model import Decomposition, Domain

Flips = dict[tuple[str, bool], float]
"""The most beliefs of each concept that can come to hold (True), or cease to (False)."""


class Bounds:
    """`own[way]` is the most that a decomposition's effects can gain, and `skill[name]` a whole tree.

    No state pays more than `ceiling`. Any of them may be infinite.
    """

    def __init__(self, domain: Domain, rewards: Rewards, scene: Scene, names: int) -> None:
        self._domain = domain
        self._names = names
        self._ranges = rewards.ranges(scene)
        self._goal = {name for name, _ in rewards.goal}, rewards.goal_reward
        self._unbounded = rewards.unsteady
        self.ceiling = rewards.goal_reward * bool(rewards.goal) + sum(
            most * names ** domain.concepts[name].arity
            for name, (_, most) in self._ranges.items()
            if most > 0
        )
        self.own = {way: self._gain(self._flips(way)) for way in domain.decompositions}
        self.skill = self._skill_gains()

    def _flips(self, way: Decomposition) -> Flips:
        concepts = self._domain.concepts
        flips: Flips = defaultdict(float)
        for literals, holds in ((way.adds, True), (way.deletes, False)):
            for literal in literals:
                concept = concepts[literal.name]
                flips[literal.name, holds] += concept.tested or not concept.derived
        for stratum in self._domain.strata:
            recursive = any(concepts[name].reads & set(stratum) for name in stratum)
            for name in stratum * (len(stratum) + 1 if recursive else 1):
                self._spread(name, flips, recursive)
        return flips

    def _spread(self, name: str, flips: Flips, recursive: bool) -> None:
        """Add what the flips so far can do to a derived concept. Recursion can do anything."""
        concept = self._domain.concepts[name]
        for clause in concept.clauses:
            for literals, positive in (
                (clause.body.positives, True),
                (clause.body.negatives, False),
            ):
                for literal, holds in (
                    (literal, holds) for literal in literals for holds in (True, False)
                ):
                    if flipped := flips[literal.name, holds]:
                        free = (
                            concept.arity
                            if recursive
                            else len(set(clause.parameters) - set(literal.terms))
                        )
                        total = flips[name, holds == positive] + flipped * self._names**free
                        flips[name, holds == positive] = min(total, self._names**concept.arity)

    def _gain(self, flips: Flips) -> float:
        goal, goal_reward = self._goal
        gain = goal_reward * any(flips[name, True] for name in goal)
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
                    self.own[w] + sum(gains[call.name] for call in w.subskills)
                    for w in skill.decompositions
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
