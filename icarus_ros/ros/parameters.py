"""Declares described, validated parameters. All are read at start-up."""

from collections.abc import Sequence
from dataclasses import fields
from itertools import pairwise
from pathlib import Path
from typing import Any, TypeVar, cast

from rcl_interfaces.msg import ParameterDescriptor
from rclpy.node import Node

from icarus_ros.cognition.settings import Settings
from icarus_ros.errors import IcarusError, Place, near_misses, refuse, unknown
from icarus_ros.language.text import fold
from icarus_ros.language.yaml_reader import Entry, load_document

T = TypeVar("T")
_TAKE_VALUES = (
    "-p",
    "--param",
    "--params-file",
    "--log-level",
    "--log-file-name",
    "-e",
    "--enclave",
)
_REMAPS = ("-r", "--remap")
_WANTED: dict[type, str] = {
    bool: "true or false",
    int: "a whole number",
    float: "a number",
    str: "text",
}


def declare(
    node: Node, name: str, default: T, description: str, span: tuple[float, float] = (0, 0)
) -> T:
    """The value of a parameter, within `span` if that has a width. `10` will do for `10.0`."""
    least, most = span
    constraint = f"from {least:g} to {most:g}" if least < most else ""
    descriptor = ParameterDescriptor(
        description=description,
        additional_constraints=constraint,
        read_only=True,
        dynamic_typing=True,
    )
    value: Any = node.declare_parameter(name, default, descriptor).value
    kind: type = type(default)
    if kind is float and type(value) is int:
        value = float(value)
    fits = type(value) is kind
    if not fits or (constraint and not least <= value <= most):
        wanted = f"{_WANTED[kind]} {constraint}".strip()
        raise refuse(Place(f"parameter {name}"), f"expected {wanted}, found {value!r}")
    return cast(T, value)


def declare_settings(node: Node, defaults: Settings) -> Settings:
    """A parameter for each of the agent's settings."""
    values = {}
    for setting in fields(Settings):
        default = getattr(defaults, setting.name)
        description = setting.metadata["description"]
        span = setting.metadata["range"]
        values[setting.name] = declare(node, setting.name, default, description, span)
    # A launch file always passes these two, and its defaults must not undo what a file asks for.
    values["dry_run"] = values["dry_run"] or defaults.dry_run
    values["learner"] = values["learner"] or defaults.learner
    return Settings(**values)


def check_unknown(node: Node) -> None:
    """Refuse a parameter that is a near miss of one of ours, since ROS would ignore it.

    Any other may be another node's, from a file that both read, and is only warned of.
    """
    declared = list(node.get_parameters_by_prefix(""))
    # rclpy has no public way to list them.
    given = [name for name in node._parameter_overrides if name not in declared]
    slips = near_misses("parameter", given, declared)
    if slips:
        raise IcarusError("\n".join(slips))
    for name in given:
        node.get_logger().warning(f"ignoring the {unknown('parameter', name, declared)}")


def check_command_line(arguments: Sequence[str], node: Node) -> None:
    """Refuse what looks like a parameter, but ROS would take for a remapping or pass over."""
    declared = list(node.get_parameters_by_prefix(""))
    for_ros = False
    for before, argument in pairwise(arguments):
        if before == "--ros-args":
            for_ros = True
        elif before == "--":
            for_ros = False
        if for_ros and before == "--params-file":
            _check_dry_run_applies(Path(argument), node)
        if for_ros and before in _TAKE_VALUES:
            continue
        name = argument.lstrip("-").partition("=")[0].removesuffix(":")
        like_ours = name in declared or near_misses("parameter", [name], declared)
        # A topic may well be called `camera`, but is not remapped to `true`.
        is_remapping = before in _REMAPS and not fold(argument).endswith(("=true", "=false"))
        if like_ours and not is_remapping:
            raise IcarusError(f"'{argument}' sets no parameter; write --ros-args -p NAME:=VALUE")


def _check_dry_run_applies(path: Path, node: Node) -> None:
    """Refuse a parameter file that asks for a dry run in vain.

    A section with just the node's name is passed over once the node has a namespace.
    """
    if node.get_namespace() == "/" or not node.has_parameter("dry_run"):
        return
    for name, section in load_document(path).pairs():
        is_ours = name.text().lstrip("/") == node.get_name()
        if is_ours and not node.get_parameter("dry_run").value and _asks_for_dry_run(section):
            cause = f"this asks for a dry run, but not of {node.get_fully_qualified_name()}"
            raise name.error(f"{cause}; call the section /**/{node.get_name()}")


def _asks_for_dry_run(section: Entry) -> bool:
    for _, parameters in section.pairs():
        for key, value in parameters.pairs():
            if key.text() == "dry_run" and value.flag():
                return True
    return False
