"""The paper's cheaper scheme: statistics per decomposition, for choosing one level at a time.

A decomposition's reward is that of the effects which it and its subskills declare, and its
duration follows from the primitive estimates. Neither depends on the state or on the objects.
"""

import math

from icarus_ros.cognition.value.prediction import Foresight
from icarus_ros.cognition.value.trees import Tree, expected_cycles, score
from icarus_ros.language.model import Decomposition


def preferences(foresight: Foresight) -> dict[Decomposition, tuple[float, float]]:
    """For each decomposition, a key that sorts the best first: by its stored A, then its d."""
    domain, settings, pays = foresight.knowledge.domain, foresight.settings, foresight.rewards.flat
    keys = dict.fromkeys(domain.decompositions, (math.inf, math.inf))
    typical: dict[str, Tree] = {}
    # Each round reaches one level higher. A skill's call to itself counts for nothing.
    for _ in range(min(len(domain.skills), settings.max_depth)):
        for way in (way for way in domain.decompositions if keys[way][1] == math.inf):
            calls = [call.name for call in way.subskills if call.name != way.name]
            if not all(name in typical for name in calls):
                continue
            children = tuple(typical[name] for name in calls)
            own = sum(pays.get(x.name, 0) for x in way.adds) - sum(
                pays.get(x.name, 0) for x in way.deletes
            )
            change, cycles = sum(c.change for c in children) or own, sum(c.cycles for c in children)
            if way.action:
                cycles = expected_cycles(*foresight.estimator.expect(way, {}), settings.rate)
            tree = Tree(way, (), children, change, max(cycles, 1.0))
            keys[way] = -score(tree, settings).value, tree.cycles
            if way.name not in typical or keys[way] < keys[typical[way.name].way]:
                typical[way.name] = tree
    return keys
