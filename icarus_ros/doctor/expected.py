"""What the agent and the arm server would look for, if they were started here."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property

from icarus_ros.cognition.addresses import ServerName
from icarus_ros.doctor.graph import Graph
from icarus_ros.robot.config import Robot
from icarus_ros.robot.hardware import counts_as_real
from icarus_ros.robot.mission import Mission


@dataclass(frozen=True)
class Expected:
    """A config, and how ROS would run it.

    `resolve` gives the full name for one that the config writes. `destinations` has that of each action's
    server, service or topic. `why_missing` says why a type cannot be loaded, or else nothing.
    """

    robot: Robot
    mission: Mission
    resolve: Callable[[str], str]
    destinations: Mapping[str, ServerName]
    why_missing: Callable[[str], str]
    sim_time: bool = False
    mock: bool = False

    @property
    def counts_as_real(self) -> bool:
        return counts_as_real(self.mock or self.sim_time, self.mission.settings.dry_run)

    @property
    def stale_after(self) -> float:
        return self.mission.settings.stale_after

    @cached_property
    def namespace(self) -> str:
        """With a slash at its end."""
        return self.resolve("agent").removesuffix("agent")

    @cached_property
    def names(self) -> frozenset[str]:
        """The full names of the config's sources, bindings and joint states."""
        bindings = self.robot.actions.values()
        written = [binding.server for binding in bindings if not binding.name_template]
        written += self.robot.perception.topics
        if self.robot.arm:
            written += self.robot.arm.joint_states
        return frozenset(map(self.resolve, written))

    def agents(self, graph: Graph) -> int:
        """How many agents are running in this namespace."""
        return graph.nodes.count(self.resolve("agent"))

    @property
    def arm_server(self) -> str:
        """That node's full name."""
        return self.resolve("arm_server")
