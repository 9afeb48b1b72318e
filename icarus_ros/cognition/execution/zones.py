"""Tells which robot carries a step out, and which of the step's resources are zones.

A zone is a resource that another robot may use too. Only there can a robot that has stopped be in the way.
"""

from icarus_ros.cognition.addresses import call_of, server_of
from icarus_ros.cognition.value.prediction import Predictor
from icarus_ros.cognition.value.resources import NO_RESOURCES, Resources, declared_resources
from icarus_ros.cognition.value.trees import Tree
from icarus_ros.language.expressions import Variable
from icarus_ros.language.model import Decomposition


def zones_of(step: Tree, predictor: Predictor) -> Resources:
    """The zones among what an action `:uses`."""
    skill = step.decomposition
    if skill.waits or not skill.uses:
        return NO_RESOURCES
    robot = _robot_object(step, predictor)
    if robot:  # Another object may take its place, and so use all the rest.
        own_names = set(robot.split())
        used = declared_resources(step)
        return frozenset(name for name in used if own_names.isdisjoint(name.strip("()").split()))

    bindings = step.bindings
    skills = predictor.compiled.domain.decompositions
    foreign = [other for other in skills if _is_another_robots(other, skill, predictor)]
    foreign_uses = {term for other in foreign for term in other.uses or ()}
    zones = {term for term in skill.uses[1:] if isinstance(term, str) and term in foreign_uses}
    if any(isinstance(term, Variable) for term in foreign_uses):
        zones.update(bindings[term] for term in skill.uses if isinstance(term, Variable))
    return frozenset(zones)


def robot_of(step: Tree, predictor: Predictor) -> str:
    """The object that names a step's server, or else the first of its `:uses`, or else its server."""
    uses = step.decomposition.uses
    first_word = uses[0] if uses and isinstance(uses[0], str) else ""
    return _robot_object(step, predictor) or first_word or _server(step, predictor)


def main_resource(step: Tree, predictor: Predictor) -> str:
    """A step's robot, if that is among its resources, or else any one of them. Empty if it has none."""
    resources = declared_resources(step)
    robot = robot_of(step, predictor)
    return robot if robot in resources else min(resources, default="")


def sure_robot_of(step: Tree, predictor: Predictor) -> str:
    """The same without the first word of its `:uses`, which might be a zone. It may be empty."""
    return _robot_object(step, predictor) or _server(step, predictor)


def is_carried_out_by(step: Tree, robot: str, predictor: Predictor) -> bool:
    """`robot` is a name that `robot_of` or `sure_robot_of` has given."""
    own = _robot_object(step, predictor)
    if own:
        return robot == own
    return bool(robot) and robot in (_server(step, predictor), *declared_resources(step))


def _robot_object(step: Tree, predictor: Predictor) -> str:
    """The objects that name a step's server, or else the object that is first in its `:uses`."""
    skill = step.decomposition
    if _has_named_server(skill, predictor):
        return " ".join(name for name in predictor.address(step).arguments if name)
    if skill.uses and isinstance(skill.uses[0], Variable):
        return step.bindings[skill.uses[0]]
    return ""


def _server(step: Tree, predictor: Predictor) -> str:
    name = server_of(call_of(step.decomposition, step.objects), predictor.servers)
    return f"the server {name}" if name else ""


def _has_named_server(skill: Decomposition, predictor: Predictor) -> bool:
    pieces = predictor.servers.get(skill.action.name, ()) if skill.action else ()
    return any(isinstance(piece, int) for piece in pieces)


def _is_another_robots(other: Decomposition, skill: Decomposition, predictor: Predictor) -> bool:
    """Whether an action has an object for its robot, or neither skill uses the robot of the other."""
    if other.waits or not (other.uses and skill.uses):
        return False
    if skill.uses[0] in other.uses:
        return False
    has_object = isinstance(other.uses[0], Variable) or _has_named_server(other, predictor)
    return has_object or other.uses[0] not in skill.uses
