"""Shares trees out among robots or arms. Trees that change the same paying beliefs do the same *work*."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence

from icarus_ros.cognition.execution.other_work import OtherWork
from icarus_ros.cognition.inference import Beliefs
from icarus_ros.cognition.selection.remainder_cache import repredict
from icarus_ros.cognition.value.hold_ups import runs_through
from icarus_ros.cognition.value.prediction import without_waits_barred
from icarus_ros.cognition.value.resources import Resources, declared_resources, in_common
from icarus_ros.cognition.value.trees import Candidate, Tree
from icarus_ros.language.model import Fact

Work = frozenset[Fact]

_SURELY_SOONER = 1.2
"""How many times as long a tree must take, before its work is left to one that is busy."""


class WorkSharing:
    """Compares a chosen tree with all that are `listed`: those that apply `later`, after the `others`."""

    def __init__(
        self, listed: Sequence[Candidate], later: Beliefs, others: OtherWork, now: Beliefs
    ) -> None:
        self._predictor = others.predictor
        self._later = later
        self._others = others
        self._now = now
        self._trees: dict[Work, list[Candidate]] = defaultdict(list)
        for candidate in listed:
            if candidate.value > 0:
                self._trees[self._work_of(candidate)].append(candidate)

    def least_shareable(self, best: Candidate) -> Candidate:
        """A tree about as good, with the same resources, whose work the fewest others could take over.

        Otherwise two arms would both take the parts that either can reach, and one would have all the rest.
        """
        to_beat = _takers(self._trees.get(self._work_of(best), []))
        less_shared = [trees for trees in self._trees.values() if _takers(trees) < to_beat]
        ranked = [tree for trees in sorted(less_shared, key=_takers) for tree in trees]
        alike = [tree for tree in ranked if _first_resources(tree) == _first_resources(best)]
        return self._first_to_begin(alike, self._nearly(best)) or best

    def in_place_of(self, stuck: Candidate, able: Iterable[Candidate]) -> Candidate | None:
        """Of the trees that are `able` to start, one about as good, or else one that is not in its way."""
        able = list(able)
        work = self._work_of(stuck)
        apart = [
            tree
            for tree in able
            if not in_common(_first_resources(tree), _first_resources(stuck))
            and self._work_of(tree) != work
        ]
        return self._first_to_begin(able, self._nearly(stuck)) or self._first_to_begin(apart, 0.0)

    def is_better_left(self, chosen: Candidate) -> bool:
        """Whether one that is busy would have done a tree's work sooner, even after all other work."""
        for rival in self._trees.get(self._work_of(chosen), []):
            resources = _first_resources(rival)
            busy = [
                self._cycles_of(other.tree)
                for other in self._others.trees
                if other.going_on
                and any(
                    in_common(declared_resources(step), resources) for step in other.tree.steps()
                )
            ]
            if busy and not in_common(resources, _first_resources(chosen)):
                done_in = max(busy) + len(self._trees) * rival.tree.cycles
                if _SURELY_SOONER * done_in < chosen.tree.cycles:
                    return True
        return False

    def _cycles_of(self, tree: Tree) -> float:
        predicted = without_waits_barred(self._predictor).repredict(tree, self._now)
        return predicted[0].cycles if predicted else math.inf

    def _nearly(self, best: Candidate) -> float:
        return best.value * (1 - self._predictor.settings.switch_margin)

    def _first_to_begin(self, candidates: Iterable[Candidate], least: float) -> Candidate | None:
        """The first that can begin now, and is worth more than nothing and at least so much."""
        others = self._others
        now = self._now
        for candidate in candidates:
            found = repredict(self._predictor, candidate.tree, now).candidate
            if found is None or found.value < least or found.value <= 0:
                continue
            fits = others.admits_first(found.steps[0], now) and not others.refusal(found.tree, now)
            if fits and runs_through(self._predictor, found.tree, now):
                return found
        return None

    def _work_of(self, candidate: Candidate) -> Work:
        before = self._later
        predicted = self._predictor.repredict(candidate.tree, before)
        after = predicted[1] if predicted else before
        paying = self._predictor.rewards.concepts
        return frozenset((name, row) for name in paying for row in before[name] ^ after[name])


def _first_resources(candidate: Candidate) -> Resources:
    return declared_resources(candidate.steps[0])


def _takers(trees: Iterable[Candidate]) -> int:
    return len(set(map(_first_resources, trees)))
