"""Servers whose names an action's arguments fill in, as in `{$1}/navigate_to_pose`."""

from collections.abc import Callable, Iterator

from rclpy.action import get_action_names_and_types
from rclpy.node import Node

from icarus_ros.cognition.addresses import Address, ServerName, Servers, address_at
from icarus_ros.cognition.attempts import Start
from icarus_ros.language.fields import MAX_ITEMS
from icarus_ros.language.text import as_name, fold
from icarus_ros.robot.bindings import Binding, Kind
from icarus_ros.robot.config import Robot
from icarus_ros.robot.goal_template import Hole, read_text_holes

_MARK = "HoLe"
"""Stands in for an argument, while ROS resolves the rest of a name."""


def servers_of(robot: Robot, node: Node) -> Servers:
    """The full name of each action's server or service. A topic takes any number of messages at once."""
    return {
        action: server_name(binding, node)
        for action, binding in robot.actions.items()
        if binding.kind in (Kind.ACTION, Kind.SERVICE)
    }


def address_for(start: Start, binding: Binding) -> Address:
    """A goal's action, with the arguments that name its server."""
    positions = [hole.position - 1 for hole in _pieces(binding) if isinstance(hole, Hole)]
    arguments = start.arguments[: max(positions) + 1]
    names = [as_name(each) if at in positions else "" for at, each in enumerate(arguments)]
    return Address(start.action, tuple(names))


def find_servers(
    node: Node, action: str, binding: Binding, is_known: Callable[[str], bool]
) -> Iterator[tuple[str, Address]]:
    """The action servers in the graph that known objects would name, each with its address."""
    holes = [piece for piece in _pieces(binding) if isinstance(piece, Hole)]
    if binding.kind is not Kind.ACTION or any(hole.attribute for hole in holes):
        return
    template = server_name(binding, node)
    for name, types in get_action_names_and_types(node):
        address = address_at(name, action, template) if binding.type in types else None
        if address and all(is_known(value) for value in address.arguments if value):
            yield name, address._replace(arguments=tuple(map(fold, address.arguments)))


def _pieces(binding: Binding) -> list[str | Hole]:
    template = binding.name_template
    return read_text_holes(template, MAX_ITEMS) if template else [binding.server]


def server_name(binding: Binding, node: Node) -> ServerName:
    pieces = _pieces(binding)
    marked = [
        f"{_MARK}{each.position - 1}{_MARK}" if isinstance(each, Hole) else each for each in pieces
    ]
    parts = node.resolve_topic_name("".join(marked)).split(_MARK)
    return tuple(int(part) if index % 2 else part for index, part in enumerate(parts))
