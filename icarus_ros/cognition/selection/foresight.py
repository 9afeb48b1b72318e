"""Predicts whether a task's skills will reach its goal, by choosing one tree after another.

A learned tree gains a part of the goal, and may spoil the rest. The planner can only prevent that if it
is asked before the first step.
"""

from collections.abc import Sequence
from dataclasses import replace

from icarus_ros.cognition.inference import Beliefs
from icarus_ros.cognition.selection.search import Allowance, Restriction, Search, unlimited
from icarus_ros.cognition.value.prediction import Predictor
from icarus_ros.cognition.value.trees import Tree
from icarus_ros.language.model import Literal


class Rollout:
    """The `trees` that would run one after another from a state, if every step succeeded.

    It ends at the goal, at `max_expansions` in all, or where no tree gains. Then it `is_stuck`.
    """

    def __init__(self, predictor: Predictor, calls: Sequence[Literal], state: Beliefs) -> None:
        self._predictor = predictor
        self._calls = calls
        self._search: Search | None = None
        self._spent = 0
        self.state = state
        self.trees: list[Tree] = []
        self.is_stuck = False

    @property
    def expansions(self) -> int:
        return self._spent + (self._search.expansions if self._search else 0)

    @property
    def reached_goal(self) -> bool:
        return self._predictor.rewards.goal.holds(self.state)

    @property
    def finished(self) -> bool:
        is_spent = self._spent >= self._predictor.settings.max_expansions
        return self.is_stuck or is_spent or self.reached_goal

    def advance(self, allowance: Allowance = unlimited) -> None:
        """Go on until finished, or until the allowance says to pause."""
        while not self.finished:
            search = self._search or Search(self._predictor, self._calls, self.state, keep=1)
            self._search = search
            search.advance(lambda expansions: allowance(self._spent + expansions))
            if not search.finished:
                return
            self._spent += search.expansions
            self._search = None
            self._follow(search)

    def _follow(self, search: Search) -> None:
        best = search.candidates[0].tree if search.candidates else None
        gains = best is not None and best.change > 0
        predicted = self._predictor.repredict(best, self.state) if best and gains else None
        if predicted is None:
            self.is_stuck = True
            return
        tree, state = predicted
        self.trees.append(tree)
        self.state = replace(state, flipped=frozenset())  # The next search starts from it.


class ForeseeingSearch(Search):
    """A search that goes on with a rollout, if its best tree bears on the goal."""

    def __init__(
        self,
        predictor: Predictor,
        calls: Sequence[Literal],
        state: Beliefs,
        keep: int | None,
        restriction: Restriction | None,
    ) -> None:
        super().__init__(predictor, calls, state, keep, restriction)
        self.rollout: Rollout | None = None
        self._own_expansions = 0

    @property
    def finished(self) -> bool:
        return super().finished and (self.rollout is None or self.rollout.finished)

    def advance(self, allowance: Allowance = unlimited) -> None:
        if self.rollout is None:
            super().advance(allowance)
            best = self.candidates[:1] if super().finished else []
            if not (best and bears_on_goal(best[0].tree, self._predictor)):
                return
            self._own_expansions = self.expansions
            self.rollout = Rollout(self._predictor, self._calls, self._start)
        self.rollout.advance(lambda expansions: allowance(self._own_expansions + expansions))
        self.expansions = self._own_expansions + self.rollout.expansions


def bears_on_goal(tree: Tree, predictor: Predictor) -> bool:
    """Whether a step of a tree changes a concept on which the goal rests. Other work needs no rollout."""
    concepts = predictor.compiled.domain.underlying(predictor.rewards.goal.gained)
    return any(not concepts.isdisjoint(step.decomposition.affects) for step in tree.steps())
