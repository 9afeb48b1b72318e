"""The ROS graph at one moment, as plain data. All names are full ones."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

ACTIVE = "active"


class Role(Enum):
    """What a node does with a name."""

    PUBLISHER = auto()
    SUBSCRIBER = auto()
    SERVICE = auto()
    ACTION_SERVER = auto()


class Endpoint(NamedTuple):
    """One node's use of a name. `mismatch` says why its QoS does not suit our nodes, if it does not."""

    node: str
    type: str
    mismatch: str = ""


class NodeState(NamedTuple):
    """The state of a lifecycle node or of a controller, such as `inactive`. A controller has a `manager`."""

    label: str
    manager: str = ""


class NoAnswer(NamedTuple):
    """Why a node's state is unknown, and whether it has been `asked` at all."""

    cause: str
    asked: bool


@dataclass(frozen=True)
class Graph:
    """All but the doctor's own node.

    `busy` has the action servers that are running a goal. `unanswered` has the lifecycle nodes and
    controllers that are not in `states`.
    """

    nodes: Sequence[str] = ()
    endpoints: Mapping[Role, Mapping[str, Sequence[Endpoint]]] = field(default_factory=dict)
    busy: frozenset[str] = frozenset()
    states: Mapping[str, NodeState] = field(default_factory=dict)
    unanswered: Mapping[str, NoAnswer] = field(default_factory=dict)

    @property
    def is_empty(self) -> bool:
        """Whether it has nothing but idle hidden nodes, such as the `ros2` command's daemon."""
        visible = [node for node in self.nodes if not node.rpartition("/")[2].startswith("_")]
        return not visible and not self.names(Role.PUBLISHER)

    def names(self, role: Role) -> Mapping[str, Sequence[Endpoint]]:
        return self.endpoints.get(role, {})

    def find(self, role: Role, name: str) -> Sequence[Endpoint]:
        return self.names(role).get(name, ())

    def is_inactive(self, node: str) -> bool:
        return node in self.states and self.states[node].label != ACTIVE


class Look(NamedTuple):
    """The `graph` at the time `now` on the robot's clock. Nothing can be timed unless that clock `runs`."""

    graph: Graph
    now: float
    runs: bool = True
