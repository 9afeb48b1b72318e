"""The most that a partial tree could be worth once it is complete.

A is a mean over time. The time that is spent already, with the horizon at the most that C can be,
gives one figure. Any further time earns at most the highest level of reward on the way. So A is at
most the larger of those two.

The root's direct subskills fall into those that are *done*, the *current* one, and the *later* ones.
A *level* is the reward that has been gained since the root began.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from icarus_ros.cognition.inference import Beliefs
from icarus_ros.cognition.selection.bounds import Bounds
from icarus_ros.cognition.selection.partial_trees import PartialTree
from icarus_ros.cognition.value.equations import average_change, horizon_cycles, last_change
from icarus_ros.cognition.value.prediction import Predictor
from icarus_ros.cognition.value.trees import Tree


@dataclass(slots=True)
class _DoneSubskills:
    """What the root's finished subskills come to, if they take the least `cycles` that they can.

    They end at a `level`, and gather their part of B `during` that time. Any time that features
    add to them earns at most the `level_of_delay`.
    """

    cycles: float
    level: float
    during: float
    level_of_delay: float


@dataclass(slots=True)
class _CurrentSubskill:
    """The subskill that the `root` is in the middle of.

    It began at a `level`, has taken at least so many `cycles`, and its C is at most `most_change`.
    """

    root: PartialTree
    level: float
    cycles: float
    most_change: float


class CompletionBound:
    """An upper bound on the A of every completion of a partial tree, for trees from one state."""

    def __init__(self, predictor: Predictor, bounds: Bounds, start: Beliefs) -> None:
        self._bounds = bounds
        self._reward = predictor.reward
        self._reward_at_start = predictor.reward(start)
        self._varying = predictor.durations
        self._horizon = horizon_cycles(predictor.settings.horizon, predictor.settings.rate)

    def highest_value(self, partial: PartialTree, state: Beliefs) -> float:
        """The bound for a tree that has led to `state`, and whose next subskill is yet to begin."""
        current = self._current_subskill(partial, state)
        root = current.root
        done = self._done_subskills(root)
        later_gains = self._bounds.later[root.decomposition][root.position]

        change = self._most_change(current, later_gains)
        last = _most_last_change(current, later_gains)
        cycles = done.cycles + current.cycles
        if cycles + self._horizon == 0 or math.isinf(change + last):
            return math.inf
        during = done.during + done.level * current.cycles + last

        with_no_more_time = average_change(change, during, cycles, self._horizon)
        level_ahead = _highest_level_ahead(done, current, later_gains)
        return max(with_no_more_time, level_ahead, done.level_of_delay)

    def _current_subskill(self, partial: PartialTree, state: Beliefs) -> _CurrentSubskill:
        """Climb to the root, adding up the time that each skill has taken and what it may still gain."""
        bounds = self._bounds
        next_call = partial.decomposition.subskills[partial.position]
        gain = bounds.skill[next_call.name]
        cycles = 0.0
        began = state
        while partial.parent:
            gain += bounds.remaining[partial.decomposition][partial.position]
            earlier = [self._least_cycles(child) for child in partial.children]
            if partial.decomposition.together:
                cycles = max([cycles, *earlier])
            else:
                cycles += sum(earlier)
            began = partial.entered
            partial = partial.parent
        reward_before = self._reward(began)
        most_after = min(self._reward(state) + gain, bounds.ceiling)
        level = reward_before - self._reward_at_start
        return _CurrentSubskill(partial, level, cycles, most_after - reward_before)

    def _done_subskills(self, root: PartialTree) -> _DoneSubskills:
        done = _DoneSubskills(0.0, 0.0, 0.0, -math.inf)
        for child in root.children:
            cycles = self._least_cycles(child)
            if self._varying:
                done.level_of_delay = max(done.level_of_delay, done.level)
            done.during += done.level * cycles
            done.level += child.change
            done.cycles += cycles
        return done

    def _most_change(self, current: _CurrentSubskill, later_gains: Sequence[float]) -> float:
        """The most that the whole tree's C can be."""
        own_gain = self._bounds.own[current.root.decomposition]
        all_gains = current.level + current.most_change + sum(later_gains) + own_gain
        return min(all_gains, self._bounds.ceiling - self._reward_at_start)

    def _least_cycles(self, tree: Tree) -> float:
        """The least d of any of a tree's images, whatever their features."""
        varying = self._varying
        if not varying:
            return tree.cycles
        return sum(
            [
                varying[step.decomposition].least if step.decomposition in varying else step.cycles
                for step in tree.steps()
            ]
        )


def _most_last_change(current: _CurrentSubskill, later_gains: Sequence[float]) -> float:
    """The most that C(J) can be. Any subskill may turn out to be the last that takes time."""
    return max(current.most_change, *later_gains, last_change(current.root.children), 0.0)


def _highest_level_ahead(
    done: _DoneSubskills, current: _CurrentSubskill, later_gains: Sequence[float]
) -> float:
    """The highest level at which the current subskill or a later one can run.

    A subskill's gain raises the level only once it is over, so the last one's never does.
    """
    if not later_gains:
        return done.level
    return done.level + max(current.most_change, 0.0) + sum(later_gains[:-1])
