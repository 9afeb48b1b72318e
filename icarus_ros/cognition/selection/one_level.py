"""The paper's cheaper scheme: statistics per decomposition, for choosing one level at a time.

A decomposition's reward is that of the effects which it and its subskills declare, and its
duration follows from the primitive estimates. Neither depends on the state or on the objects.
"""

import math
from collections.abc import Mapping
from typing import NamedTuple

from icarus_ros.cognition.value.equations import expected_cycles, total_cycles
from icarus_ros.cognition.value.prediction import Predictor
from icarus_ros.cognition.value.trees import Tree, score
from icarus_ros.language.model import Decomposition


class Preference(NamedTuple):
    """A key that sorts the best decomposition first: by its stored A, then by its d."""

    negated_value: float
    cycles: float


_UNKNOWN = Preference(math.inf, math.inf)


def preferences(predictor: Predictor) -> dict[Decomposition, Preference]:
    """How good each decomposition is by its stored statistics."""
    domain = predictor.compiled.domain
    settings = predictor.settings
    found = dict.fromkeys(domain.decompositions, _UNKNOWN)
    best_trees: dict[str, Tree] = {}
    # Each round reaches one level higher.
    for _ in range(min(len(domain.skills), settings.max_depth)):
        for decomposition in domain.decompositions:
            if found[decomposition] is not _UNKNOWN:
                continue
            tree = _typical_tree(predictor, decomposition, best_trees)
            if tree is None:
                continue
            found[decomposition] = Preference(-score(tree, settings).value, tree.cycles)
            best = best_trees.get(decomposition.name)
            if best is None or found[decomposition] < found[best.decomposition]:
                best_trees[decomposition.name] = tree
    return found


def _typical_tree(
    predictor: Predictor, decomposition: Decomposition, best_trees: Mapping[str, Tree]
) -> Tree | None:
    """A tree without objects, made of each subskill's best. None until all of those are known.

    A skill's call to itself counts for nothing.
    """
    names = [call.name for call in decomposition.subskills if call.name != decomposition.name]
    if not all(name in best_trees for name in names):
        return None
    children = tuple(best_trees[name] for name in names)
    change = sum(child.change for child in children)
    if change == 0:
        change = _declared_change(decomposition, predictor.rewards.flat)
    if decomposition.action:
        success, seconds = predictor.estimator.expect(decomposition, {})
        cycles = expected_cycles(success, seconds, predictor.settings.rate)
    else:
        cycles = total_cycles(children, decomposition.together)
    return Tree(decomposition, (), children, change, max(cycles, 1.0))


def _declared_change(decomposition: Decomposition, rewards: Mapping[str, float]) -> float:
    changes = decomposition.predicted
    gained = sum(rewards.get(literal.name, 0) for literal, holds in changes if holds)
    lost = sum(rewards.get(literal.name, 0) for literal, holds in changes if not holds)
    return gained - lost
