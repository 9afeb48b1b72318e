"""Whether a topic, a service or an action is on the graph, with the right type, QoS and state."""

from collections.abc import Sequence
from difflib import get_close_matches
from typing import NamedTuple

from icarus_ros.doctor.expected import Expected
from icarus_ros.doctor.finding import Finding, fault, listed
from icarus_ros.doctor.graph import Endpoint, Graph, Role
from icarus_ros.robot.mock import DETECTIONS_TOPIC, FINGERS_TOPIC

_NEAR = 0.8
"""How alike, from 0 to 1, a name is to one that may have been meant."""

_GENERAL_PACKAGES = ("std_msgs/", "std_srvs/")
"""That two names share a type from these says nothing about what they are for."""


class _Words(NamedTuple):
    """What to call a name, what to say if nothing has a role for it, and what to do about its QoS."""

    noun: str
    absent: str
    qos_remedy: str = ""


_WORDS = {
    Role.PUBLISHER: _Words(
        "topic", "nothing publishes it", "Publish it latched: reliable and transient local."
    ),
    Role.SUBSCRIBER: _Words(
        "topic", "nothing subscribes to it", "Subscribe with the default QoS, which is volatile."
    ),
    Role.SERVICE: _Words("service", "nothing serves it"),
    Role.ACTION_SERVER: _Words("server", "nothing serves it"),
}


class Wanted(NamedTuple):
    """A name as the config has `written` it, for which some node must have a `role`, with one of `types`."""

    role: Role
    written: str
    name: str
    types: Sequence[str]

    @classmethod
    def of(cls, expected: Expected, role: Role, written: str, *types: str) -> "Wanted":
        return cls(role, written, expected.resolve(written), types)

    @property
    def thing(self) -> str:
        return f"{_WORDS[self.role].noun} {self.name}"

    def endpoints(self, graph: Graph) -> Sequence[Endpoint]:
        return graph.find(self.role, self.name)


def presence_fault(wanted: Wanted, expected: Expected, graph: Graph) -> Finding | None:
    """The first reason why our nodes could not use a name, as far as the graph shows."""
    endpoints = wanted.endpoints(graph)
    offered = [each.type for each in endpoints if each.type in wanted.types]
    uninstalled = package_fault(wanted.thing, offered or wanted.types, expected)
    if uninstalled:
        return uninstalled
    if not endpoints:
        absent = _WORDS[wanted.role].absent
        return fault(wanted.thing, absent, how_to_find(wanted, expected, graph))
    for endpoint in endpoints:
        if endpoint.type not in wanted.types:
            cause = f"{endpoint.node} has it as {endpoint.type}, not {' or '.join(wanted.types)}"
            remedy = "Correct the name, or the `type` or `preset`, in the config."
            return fault(wanted.thing, cause, remedy)
        if endpoint.mismatch:
            cause = f"the QoS of {endpoint.node} does not match: {endpoint.mismatch}"
            return fault(wanted.thing, cause, _WORDS[wanted.role].qos_remedy)
    return inactivity_fault(wanted.thing, endpoints, graph)


def inactivity_fault(thing: str, endpoints: Sequence[Endpoint], graph: Graph) -> Finding | None:
    """A fault if there are endpoints, and none of their nodes is active."""
    if not endpoints or not all(graph.is_inactive(endpoint.node) for endpoint in endpoints):
        return None
    node = endpoints[0].node
    return fault(thing, f"{node} is {graph.states[node].label}", _how_to_activate(node, graph))


def package_fault(thing: str, types: Sequence[str], expected: Expected) -> Finding | None:
    """A fault unless one of some types can be loaded."""
    causes = [expected.why_missing(type_name) for type_name in types]
    if not all(causes):
        return None
    package = types[0].partition("/")[0]
    return fault(thing, causes[0], f"Install {package} on this machine, and source it.")


def how_to_find(wanted: Wanted, expected: Expected, graph: Graph) -> str:
    """What to do about a name that is not on the graph."""
    others = {
        name: endpoints[0].type
        for name, endpoints in graph.names(wanted.role).items()
        if name not in expected.names and not name.endswith((DETECTIONS_TOPIC, FINGERS_TOPIC))
    }
    of_its_type = [name for name, type_name in others.items() if type_name in wanted.types]
    ending = "/" + wanted.written.lstrip("/")
    elsewhere = [name for name in of_its_type if name.endswith(ending)]
    if elsewhere:
        remedy = f"It is in another namespace, as {listed(elsewhere)}. Write that in the config"
        if wanted.written.startswith("/"):
            return f"{remedy}."
        namespace = min(elsewhere, key=len).removesuffix(ending)
        if not namespace:
            return f"{remedy}, or leave out the namespace."
        return f"{remedy}, or give --namespace {namespace} and launch with namespace:={namespace}."

    # A namespace that two names share must not make them look alike.
    by_short_name = {name.removeprefix(expected.namespace): name for name in others}
    short_name = wanted.name.removeprefix(expected.namespace)
    near = get_close_matches(short_name, by_short_name, n=1, cutoff=_NEAR)
    if near and others[by_short_name[near[0]]] in wanted.types:
        return f"Did you mean {by_short_name[near[0]]}? If so, write that in the config."

    hints = ["Start the node that has it, or correct the name in the config."]
    if near:
        name = by_short_name[near[0]]
        hints.append(f"A near name is {name}, of the type {others[name]}.")
    if of_its_type and not wanted.types[0].startswith(_GENERAL_PACKAGES):
        hints.append(f"Of the same type: {listed(of_its_type)}.")
    inactive = [
        f"{node} ({state.label})"
        for node, state in graph.states.items()
        if graph.is_inactive(node) and node.startswith(expected.namespace)
    ]
    if inactive:
        hints.append(f"Not active yet: {listed(inactive)}.")
    return " ".join(hints)


def _how_to_activate(node: str, graph: Graph) -> str:
    manager = graph.states[node].manager
    if manager:
        controller = node.rpartition("/")[2]
        command = f"ros2 control set_controller_state {controller} active -c {manager}"
        return f"Activate it: `{command}`. If that fails, see the driver's log."
    return (
        "If it is Nav2's, give the robot its initial pose, and see the lifecycle manager's log. "
        "Otherwise configure and activate it with `ros2 lifecycle set`."
    )
