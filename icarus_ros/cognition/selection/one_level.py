"""The paper's cheaper scheme: statistics per decomposition, for choosing one level at a time.

A decomposition's reward is that of the effects which it and its subskills declare, and its
duration follows from the primitive estimates. Neither depends on the state or on the objects.
"""

import math

from icarus_ros.cognition.value.equations import (
    expected_cycles,
    total_cycles,
)
from icarus_ros.cognition.value.prediction import Predictor
from icarus_ros.cognition.value.trees import Tree, score
from icarus_ros.language.model import Decomposition


def preferences(predictor: Predictor) -> dict[Decomposition, tuple[float, float]]:
    """For each decomposition, a key that sorts the best first: by its stored A, then its d."""
    domain = predictor.compiled.domain
    settings = predictor.settings
    pays = predictor.rewards.flat
    keys = dict.fromkeys(domain.decompositions, (math.inf, math.inf))
    typical: dict[str, Tree] = {}
    # Each round reaches one level higher. A skill's call to itself counts for nothing.
    for _ in range(min(len(domain.skills), settings.max_depth)):
        for decomposition in (
            decomposition
            for decomposition in domain.decompositions
            if keys[decomposition][1] == math.inf
        ):
            calls = [
                call.name for call in decomposition.subskills if call.name != decomposition.name
            ]
            if not all(name in typical for name in calls):
                continue
            children = tuple(typical[name] for name in calls)
            own = sum(pays.get(x.name, 0) for x in decomposition.adds) - sum(
                pays.get(x.name, 0) for x in decomposition.deletes
            )
            change = sum(c.change for c in children) or own
            cycles = total_cycles(children)
            if decomposition.action:
                cycles = expected_cycles(
                    *predictor.estimator.expect(decomposition, {}), settings.rate
                )
            tree = Tree(decomposition, (), children, change, max(cycles, 1.0))
            keys[decomposition] = -score(tree, settings).value, tree.cycles
            if (
                decomposition.name not in typical
                or keys[decomposition] < keys[typical[decomposition.name].decomposition]
            ):
                typical[decomposition.name] = tree
    return keys
