"""Predicts what remains of the running tree, reusing the last prediction where it can."""

from typing import NamedTuple

from icarus_ros.cognition.inference import Beliefs
from icarus_ros.cognition.value.prediction import Predictor
from icarus_ros.cognition.value.trees import Candidate, Tree, score


class Reprediction(NamedTuple):
    """What has become of a tree in a new state.

    There is a `candidate` if the tree still applies and has steps to take. The tree is `fulfilled`
    if it still applies and none of its steps is needed.
    """

    candidate: Candidate | None
    fulfilled: bool


def repredict(predictor: Predictor, tree: Tree | None, state: Beliefs) -> Reprediction:
    """Predict and score a tree afresh."""
    predicted = None if tree is None else predictor.repredict(tree, state)
    if predicted is None:
        return Reprediction(None, fulfilled=False)
    tree_now, _ = predicted
    if not tree_now.cycles:
        return Reprediction(None, fulfilled=True)
    return Reprediction(score(tree_now, predictor.settings), fulfilled=False)


class RemainderCache:
    """Keeps the prediction of the running tree's remainder until that remainder changes.

    Its owner must have it `forget` whenever the state or the predictor may give another answer.
    """

    def __init__(self) -> None:
        self._remainder: Tree | None = None
        self._prediction: Reprediction | None = None

    def forget(self) -> None:
        self._prediction = None

    def predict(self, predictor: Predictor, remainder: Tree | None, state: Beliefs) -> Reprediction:
        if self._prediction is None or self._remainder != remainder:
            self._prediction = repredict(predictor, remainder, state)
            self._remainder = remainder
        return self._prediction
