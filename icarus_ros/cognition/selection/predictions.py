"""Predicts the trees that are under way, reusing what has not changed."""

from collections.abc import Iterable

from icarus_ros.cognition.inference import Beliefs
from icarus_ros.cognition.selection.search_cache import all_that_is_read
from icarus_ros.cognition.value.prediction import Predictor, without_waits_barred
from icarus_ros.cognition.value.trees import Tree

Prediction = tuple[Tree, Beliefs]
"""A tree as it is predicted, and the state after it."""

_KEPT = 256


class Predictions:
    """Keeps the predictions from one state for as long as nothing that they read has changed."""

    def __init__(self) -> None:
        self._asked: tuple[Predictor, Beliefs, int] | None = None
        self._read: object = None
        self._found: dict[Tree, Prediction | None] = {}

    def of(self, predictor: Predictor, tree: Tree, state: Beliefs) -> Prediction | None:
        """None if the tree no longer applies. No tree is barred from a wait that it has itself."""
        self._forget_if_changed(predictor, state)
        if tree not in self._found:
            self._found[tree] = without_waits_barred(predictor).repredict(tree, state)
        return self._found[tree]

    def _forget_if_changed(self, predictor: Predictor, state: Beliefs) -> None:
        version = predictor.estimator.version
        if self._asked:
            last_predictor, last_state, last_version = self._asked
            if predictor is last_predictor and state is last_state and version == last_version:
                return
        self._asked = (predictor, state, version)
        read = all_that_is_read(predictor, state)
        if read != self._read or len(self._found) > _KEPT:
            self._read = read
            self._found = {}


def state_after_all(predictor: Predictor, trees: Iterable[Tree], state: Beliefs) -> Beliefs | None:
    """The state after some trees under way, one after another. None if one does not apply in its turn."""
    predictor = without_waits_barred(predictor)
    for tree in trees:
        predicted = predictor.repredict(tree, state)
        if predicted is None:
            return None
        _, state = predicted
    return state
