"""Predicts whether a task's skills will reach its goal, by choosing one tree after another.

A learned tree gains a part of the goal, and may spoil the rest. The planner can only prevent that if it
is asked before the first step.
"""

from collections.abc import Sequence
from dataclasses import replace

from icarus_ros.cognition.inference import Beliefs
from icarus_ros.cognition.selection.learned_calls import needs_rollout
from icarus_ros.cognition.selection.search import Allowance, Restriction, Search, unlimited
from icarus_ros.cognition.value.equations import total_cycles
from icarus_ros.cognition.value.prediction import Predictor, without_waits_barred
from icarus_ros.cognition.value.trees import Tree
from icarus_ros.language.model import Literal


class Rollout:
    """The `trees` that would run one after another from a state, if every step succeeded.

    It ends at the goal, at `max_expansions` in all, or where no tree gains. Then it `is_stuck`.
    """

    def __init__(self, predictor: Predictor, calls: Sequence[Literal], state: Beliefs) -> None:
        self._predictor = without_waits_barred(predictor)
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
    def cycles(self) -> float:
        return total_cycles(self.trees)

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
            best = search.candidates[:1]
            self.is_stuck = not (best and best[0].tree.change > 0 and self.follow(best[0].tree))

    def follow(self, tree: Tree) -> bool:
        """Go on to the state after a tree. False if the tree does not apply."""
        predicted = self._predictor.repredict(tree, self.state)
        if predicted:
            self.trees.append(predicted[0])
            self.state = replace(
                predicted[1], flipped=frozenset()
            )  # The next search starts from it.
        return predicted is not None


class ForeseeingSearch(Search):
    """A search that goes on with a `rollout`, if its best tree needs one.

    That begins with the best tree, and with the rest of the trees that are `begun`.
    """

    def __init__(
        self,
        predictor: Predictor,
        calls: Sequence[Literal],
        state: Beliefs,
        keep: int | None,
        restriction: Restriction | None,
        begun: Sequence[Tree],
    ) -> None:
        super().__init__(predictor, calls, state, keep, restriction)
        self.rollout: Rollout | None = None
        self._first_predictor = predictor
        self._begun = begun
        self._own_expansions: int | None = None

    @property
    def finished(self) -> bool:
        return super().finished and (self.rollout is None or self.rollout.finished)

    def advance(self, allowance: Allowance = unlimited) -> None:
        if self._own_expansions is None:
            super().advance(allowance)
            if not super().finished:
                return
            self._own_expansions = self.expansions
            self.rollout = self._begin_rollout()
        if self.rollout:
            own = self._own_expansions
            self.rollout.advance(lambda expansions: allowance(own + expansions))
            self.expansions = own + self.rollout.expansions

    def _begin_rollout(self) -> Rollout | None:
        if not self.candidates or self.candidates[0].value <= 0:
            return None
        best = self.candidates[0].tree
        rollout = Rollout(self._first_predictor, self._calls, self._start)
        rollout.follow(best)
        if not needs_rollout(self._first_predictor, best, self._start, rollout.state):
            return None
        for tree in self._begun:
            rollout.follow(tree)
        return rollout
