"""Carries a running tree over into an edited domain."""

from icarus_ros.cognition.value.trees import PLAN, Tree
from icarus_ros.language.model import Decomposition, Domain


def carry_over(tree: Tree, domain: Domain) -> Tree | None:
    """The same skills and objects under their new definitions. None unless each has a counterpart.

    A plan never has: its skills may no longer be offered, and it can be made anew.
    """
    if tree.decomposition is PLAN:
        return None
    children = [carry_over(child, domain) for child in tree.children]
    decomposition = _counterpart(tree, domain)
    if decomposition is None or None in children:
        return None
    if not all(skipped.fits(domain) for skipped in tree.skipped):
        return None
    return tree._replace(
        decomposition=decomposition,
        objects=_objects(tree, decomposition),
        children=tuple(child for child in children if child),
    )


def _counterpart(tree: Tree, domain: Domain) -> Decomposition | None:
    """The tree's own decomposition if that is unchanged, or else the only one of its skill that fits."""
    skill = domain.skills.get(tree.decomposition.name)
    if skill is None:
        return None
    fitting = [each for each in skill.decompositions if _fits(tree, each)]
    for decomposition in fitting:
        if decomposition.key == tree.decomposition.key:
            return decomposition
    return fitting[0] if len(fitting) == 1 else None


def _fits(tree: Tree, decomposition: Decomposition) -> bool:
    """An edit may change conditions, effects and actions, but not the objects or the subskills."""
    old = tree.decomposition
    return (
        bool(decomposition.action) == bool(old.action)
        and len(decomposition.parameters) == len(old.parameters)
        and len(decomposition.identifying) == len(old.identifying)
        and (decomposition.key == old.key or set(decomposition.identifying) == set(old.identifying))
        and [call.name for call in decomposition.subskills] == [call.name for call in old.subskills]
    )


def _objects(tree: Tree, decomposition: Decomposition) -> tuple[str, ...]:
    """Parameters go by position, and the other variables by name unless they were renamed."""
    given = len(decomposition.parameters)
    bindings = tree.bindings
    if set(decomposition.identifying[given:]) != set(tree.decomposition.identifying[given:]):
        return tree.objects
    return (
        *tree.objects[:given],
        *(bindings[variable] for variable in decomposition.identifying[given:]),
    )
