"""Asks lifecycle nodes and controller managers for their states. These are the doctor's only calls."""

import math
import time
from collections.abc import Iterator
from typing import Any

from rclpy.node import Node
from rclpy.task import Future

from icarus_ros.doctor.graph import Graph, NoAnswer, NodeState, Role
from icarus_ros.errors import IcarusError
from icarus_ros.ros.agent.outlets import DISCOVERY_SECONDS
from icarus_ros.ros.interfaces import find_type

_GET_STATE = "lifecycle_msgs/srv/GetState"
_LIST_CONTROLLERS = "controller_manager_msgs/srv/ListControllers"
_SERVICES = {_GET_STATE: "get_state", _LIST_CONTROLLERS: "list_controllers"}
"""The name that each type of question has under its node's."""

_ASK_AGAIN_SECONDS = 2.0


class _Question:
    """A read-only service, which is asked again and again. `trouble` says why there is no `answer`."""

    def __init__(self, node: Node, name: str, type_name: str) -> None:
        self.answer: Any = None
        self.trouble = NoAnswer(f"{name} has not answered", asked=True)
        self._due = math.inf
        self._future: Future | None = None
        self._client = None
        try:
            self._client = node.create_client(find_type(type_name), name)
        except IcarusError as error:
            self.trouble = NoAnswer(str(error), asked=False)

    def poll(self) -> None:
        client = self._client
        if client is None or not client.service_is_ready():
            return
        now = time.monotonic()
        if self._due == math.inf:
            self._due = now + DISCOVERY_SECONDS
        if self._future and self._future.done():
            self.answer = self._future.result()
        if now >= self._due:
            if self._future:
                client.remove_pending_request(self._future)
            self._future = client.call_async(client.srv_type.Request())
            self._due = now + _ASK_AGAIN_SECONDS


class States:
    """The states of the graph's lifecycle nodes and controllers. An agent is asked nothing."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._questions: dict[str, _Question] = {}

    def poll(self, graph: Graph) -> tuple[dict[str, NodeState], dict[str, NoAnswer]]:
        """The states that are known, and why each of the others is not."""
        states = {}
        unanswered = {}
        for owner, type_name, question in self._ask(graph):
            answer = question.answer
            if type_name == _GET_STATE and answer:
                states[owner] = NodeState(answer.current_state.label)
            elif type_name == _GET_STATE:
                unanswered[owner] = question.trouble
            elif answer:
                for controller in answer.controller:
                    name = f"{_namespace(owner)}/{controller.name}"
                    states[name] = NodeState(controller.state, owner)
            else:
                unanswered |= dict.fromkeys(_likely_controllers(owner, graph), question.trouble)
        return states, {node: why for node, why in unanswered.items() if node not in states}

    def _ask(self, graph: Graph) -> Iterator[tuple[str, str, _Question]]:
        """Each question that the graph offers, with its node and its type."""
        for name, (endpoint, *_) in graph.names(Role.SERVICE).items():
            owner = endpoint.node
            is_question = name == f"{owner}/{_SERVICES.get(endpoint.type)}"
            if not is_question or graph.find(Role.ACTION_SERVER, f"{owner}/task"):
                continue
            if name not in self._questions:
                self._questions[name] = _Question(self._node, name, endpoint.type)
            self._questions[name].poll()
            yield owner, endpoint.type, self._questions[name]


def _likely_controllers(manager: str, graph: Graph) -> Iterator[str]:
    """The nodes beside a manager that serve an action of ros2_control's."""
    for endpoints in graph.names(Role.ACTION_SERVER).values():
        for node, type_name, _ in endpoints:
            if type_name.startswith("control_msgs/") and _namespace(node) == _namespace(manager):
                yield node


def _namespace(node: str) -> str:
    return node.rpartition("/")[0]
