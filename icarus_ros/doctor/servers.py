"""Whether the servers, services and topics to which actions are sent are ready for them."""

from collections.abc import Iterator
from dataclasses import replace

from icarus_ros.cognition.addresses import address_at
from icarus_ros.doctor.expected import Expected
from icarus_ros.doctor.finding import Finding, Verdict, awaited, fault, listed, note, ok, unchecked
from icarus_ros.doctor.graph import Graph, Role
from icarus_ros.doctor.presence import Wanted, package_fault, presence_fault
from icarus_ros.language.hands import MOVE
from icarus_ros.robot.bindings import Binding, Kind

_ROLES = {Kind.ACTION: Role.ACTION_SERVER, Kind.SERVICE: Role.SERVICE, Kind.TOPIC: Role.SUBSCRIBER}


def binding_findings(expected: Expected, graph: Graph) -> Iterator[Finding]:
    for action, binding in expected.robot.actions.items():
        for finding in _of_binding(action, binding, expected, graph):
            if finding.is_fault and _may_do_without(action, binding, expected, graph):
                words = f"{finding.words}; {action} is optional, so the agent goes on without it"
                yield replace(finding, verdict=Verdict.NOTE, words=words)
            else:
                yield finding


def server_finding(wanted: Wanted, expected: Expected, graph: Graph) -> Finding:
    """Whether a server or a service is there once, active and free; or whether a topic is listened to."""
    absence = presence_fault(wanted, expected, graph)
    if absence:
        return absence
    thing = wanted.thing
    nodes = [endpoint.node for endpoint in wanted.endpoints(graph)]
    if wanted.role is Role.SUBSCRIBER:
        return ok(thing, f"heard by {listed(nodes)}")
    if len(nodes) > 1:
        cause = f"{len(nodes)} servers share the name, in {listed(nodes)}"
        return fault(thing, cause, "Stop all but one.")
    node = nodes[0]
    if wanted.name in graph.busy:
        if expected.agents(graph):
            return note(thing, f"{node} is running a goal, which may be the running agent's")
        remedy = "Let that goal end, or cancel it. Until then nothing is sent."
        return fault(thing, f"{node} is running a goal that another client sent", remedy)
    if node in graph.unanswered:
        cause, asked = graph.unanswered[node]
        words = f"served by {node}, but whether that is active is unknown: {cause}"
        return awaited(thing, words) if asked else unchecked(thing, words)
    state = ", which is active" if node in graph.states else ""
    return ok(thing, f"served by {node}{state}")


def agent_finding(expected: Expected, graph: Graph) -> Finding:
    thing = f"node {expected.resolve('agent')}"
    agents = expected.agents(graph)
    if agents > 1:
        cause = f"{agents} agents share the name, so none sends a goal"
        return fault(thing, cause, "Stop all but one.")
    if agents:
        remedy = "Stop it before you launch another. Two agents of one name send no goal."
        return note(thing, "an agent is running already", remedy)
    return ok(thing, "the name is free")


def _of_binding(
    action: str, binding: Binding, expected: Expected, graph: Graph
) -> Iterator[Finding]:
    role = _ROLES[binding.kind]
    if binding.name_template:
        yield from _of_named_servers(action, binding, expected, graph)
        return
    wanted = Wanted.of(expected, role, binding.server, binding.type)
    if action == MOVE and expected.robot.arm:
        yield _of_own_move(wanted, expected, graph)
    else:
        yield server_finding(wanted, expected, graph)


def _of_own_move(wanted: Wanted, expected: Expected, graph: Graph) -> Finding:
    """The server that the arm server offers, once it is launched."""
    nodes = {endpoint.node for endpoint in wanted.endpoints(graph)}
    others = nodes - {expected.arm_server}
    if others:
        cause = f"{listed(others)} serves it, and the arm server would too"
        return fault(wanted.thing, cause, "Stop that node, or leave `arm` out of the config.")
    if nodes:
        return server_finding(wanted, expected, graph)
    uninstalled = package_fault(wanted.thing, wanted.types, expected)
    return uninstalled or ok(wanted.thing, "the name is free for the arm server")


def _of_named_servers(
    action: str, binding: Binding, expected: Expected, graph: Graph
) -> Iterator[Finding]:
    """Each server that an action's arguments could name, as in `{$1}/navigate_to_pose`."""
    role = _ROLES[binding.kind]
    template = Wanted(role, binding.server, binding.server, [binding.type])
    fitting = [
        template._replace(name=name)
        for name, endpoints in sorted(graph.names(role).items())
        if address_at(name, action, expected.destinations[action])
        and any(endpoint.type == binding.type for endpoint in endpoints)
    ]
    if not fitting:
        yield server_finding(template, expected, graph)
        return
    for wanted in fitting:
        yield server_finding(wanted, expected, graph)
    yield unchecked(template.thing, "only a task shows whether it needs others than those above")


def _may_do_without(action: str, binding: Binding, expected: Expected, graph: Graph) -> bool:
    """Whether an action's server is simply not there, and every step that needs it is optional."""
    if binding.name_template or expected.why_missing(binding.type):
        return False
    if graph.find(_ROLES[binding.kind], expected.resolve(binding.server)):
        return False
    steps = expected.mission.domain.decompositions
    return all(step.optional for step in steps if step.action and step.action.name == action)
