"""The paper's shift on any cycle: whether a rival should cut an `:interruptible` step short."""

from icarus_ros.cognition.selection.choice import Alternatives
from icarus_ros.cognition.value.equations import total_cycles
from icarus_ros.cognition.value.trees import Candidate, Tree, score


def find_preemptor(alternatives: Alternatives, tree: Tree, cycles_spent: float) -> Candidate | None:
    """The best candidate from the present state, if it beats a tree whose first step is in flight.

    That step is credited with the time that it has run. A tree that no longer applies is worth nothing.
    """
    if not alternatives.candidates:
        return None
    best = alternatives.candidates[0]
    predictor = alternatives.predictor
    predicted = predictor.repredict(tree, alternatives.state)
    if any(step.attempt and step.identity == best.steps[0].identity for step in tree.steps()):
        return None
    if predicted is None:
        return best if best.value > 0 else None
    tree_now, _ = predicted
    value = score(_shortened(tree_now, cycles_spent), predictor.settings).value
    better = best.value > max(0.0, value + predictor.settings.switch_margin * abs(value))
    restarts = best.tree.instance == tree.instance and best.tree.change <= tree_now.change
    return best if better and not restarts else None


def _shortened(tree: Tree, cycles: float) -> Tree:
    """The tree with so many cycles taken off its first step, which keeps at least one."""
    if not tree.children:
        return tree._replace(cycles=max(1.0, tree.cycles - cycles))
    first = _shortened(tree.children[0], cycles)
    children = (first, *tree.children[1:])
    return tree._replace(
        children=children, cycles=total_cycles(children, tree.decomposition.together)
    )
