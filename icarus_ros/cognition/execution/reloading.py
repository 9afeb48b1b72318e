"""Carries a running tree over into an edited domain."""

from icarus_ros.cognition.value.trees import Tree
from icarus_ros.language.model import Decomposition, Domain


def carry_over(tree: Tree, domain: Domain) -> Tree | None:
    """The same skills and objects under their new definitions. None unless each has a counterpart."""
    children = [carry_over(child, domain) for child in tree.children]
    skill = domain.skills.get(tree.way.name)
    fitting = [way for way in skill.decompositions if _fits(tree, way)] if skill else []
    unchanged = [way for way in fitting if way.key == tree.way.key]
    if None in children or not (unchanged or len(fitting) == 1):
        return None
    way = (unchanged or fitting)[0]
    return tree._replace(
        way=way, objects=_objects(tree, way), children=tuple(filter(None, children))
    )


def _fits(tree: Tree, way: Decomposition) -> bool:
    """An edit may change conditions, effects and actions, but not the objects or the subskills."""
    old = tree.way
    return (
        bool(way.action) == bool(old.action)
        and len(way.parameters) == len(old.parameters)
        and len(way.identifying) == len(old.identifying)
        and (way.key == old.key or set(way.identifying) == set(old.identifying))
        and [call.name for call in way.subskills] == [call.name for call in old.subskills]
    )


def _objects(tree: Tree, way: Decomposition) -> tuple[str, ...]:
    """Parameters go by position, and the other variables by name unless they were renamed."""
    given, bindings = len(way.parameters), tree.bindings
    if set(way.identifying[given:]) != set(tree.way.identifying[given:]):
        return tree.objects
    return (*tree.objects[:given], *(bindings[variable] for variable in way.identifying[given:]))
