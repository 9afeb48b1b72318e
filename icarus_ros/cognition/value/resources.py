"""The resources that a step holds while it is in flight."""

from collections.abc import Iterable

from icarus_ros.cognition.addresses import Servers, call_of, server_of
from icarus_ros.cognition.value.trees import Tree
from icarus_ros.language.expressions import Variable
from icarus_ros.language.model import Decomposition, Literal

Resources = frozenset[str]

NO_RESOURCES: Resources = frozenset()
WHOLE_ROBOT: Resources = frozenset({"the whole robot"})
"""It includes every other resource. The spaces keep it apart from users' names."""


def declared_resources(step: Tree) -> Resources:
    """What a step `:uses`."""
    skill = step.decomposition
    if skill.uses is None:
        return NO_RESOURCES if skill.waits else WHOLE_ROBOT
    bindings = step.bindings
    names = []
    for resource in skill.uses:
        if isinstance(resource, Literal):
            names.append(str(Literal(*resource.ground(bindings))))
        else:
            names.append(bindings[resource] if isinstance(resource, Variable) else resource)
    return frozenset(names)


def resources_of(step: Tree, servers: Servers) -> Resources:
    """All that a step holds. An action also holds its server, or at least keeps out a copy of itself."""
    skill = step.decomposition
    declared = declared_resources(step)
    if skill.waits or skill.uses is None:
        return declared
    server = server_of(call_of(skill, step.objects), servers)
    return declared | ({f"the server {server}"} if server else itself(step))


def itself(step: Tree) -> Resources:
    """The resource by which a step keeps out a copy of itself."""
    return frozenset({f"the step {Literal(*step.instance)}"})


def resources_of_all(steps: Iterable[Tree], servers: Servers) -> Resources:
    return NO_RESOURCES.union(*(resources_of(step, servers) for step in steps))


def in_common(one: Resources, other: Resources) -> Resources:
    """The resources that two holders would have to share."""
    if one >= WHOLE_ROBOT:
        return other
    return one if other >= WHOLE_ROBOT else one & other


def performer_of(step: Decomposition, servers: Servers) -> Variable | None:
    """The variable for whoever carries a step out: the one that names its server, or else its first resource.

    Only a skill that has `:uses`, and no `:features`, tells its performers apart.
    """
    if step.uses is None or step.features or step.action is None:
        return None
    arguments = dict(enumerate(step.action.arguments))
    naming = [arguments.get(at) for at in servers.get(step.action.name, ()) if isinstance(at, int)]
    for term in (*naming, *step.resource_terms):
        if isinstance(term, Variable) and term in step.identifying:
            return term
    return None
