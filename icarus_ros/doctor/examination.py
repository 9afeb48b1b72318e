"""Puts the checks together. They are told what is heard and seen, and never touch ROS."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

from icarus_ros.doctor.clock import ClockCheck
from icarus_ros.doctor.expected import Expected
from icarus_ros.doctor.finding import Finding, Verdict, fault
from icarus_ros.doctor.graph import Graph, Look
from icarus_ros.doctor.hardware import HardwareCheck
from icarus_ros.doctor.obstacles import obstacle_findings
from icarus_ros.doctor.ready_made import ReadyMadeCheck
from icarus_ros.doctor.servers import agent_finding, binding_findings
from icarus_ros.doctor.sources import PerceptionCheck
from icarus_ros.doctor.transforms import TransformCheck
from icarus_ros.errors import IcarusError
from icarus_ros.messages.conversion import Message
from icarus_ros.messages.field_paths import Fields
from icarus_ros.perception.feed import Publishers
from icarus_ros.perception.frames import TF, TF_STATIC, TF_TYPE

if TYPE_CHECKING:
    from icarus_ros.doctor.arm import ArmCheck

_DISCOVERY_VARIABLES = (
    "ROS_DOMAIN_ID",
    "ROS_AUTOMATIC_DISCOVERY_RANGE",
    "ROS_LOCALHOST_ONLY",
    "ROS_DISCOVERY_SERVER",
    "RMW_IMPLEMENTATION",
)


class Examination:
    """The checks of one config. Call `findings` about ten times a second, as the agent would run a cycle.

    It must hear the messages of its `topics`, and its `arm` must hear those of the arm's.
    """

    def __init__(self, expected: Expected, environment: Mapping[str, str]) -> None:
        self._expected = expected
        self._environment = environment
        self._clock = ClockCheck(expected)
        self._transforms = TransformCheck(expected)
        self._hardware = HardwareCheck(expected)
        self._percepts: PerceptionCheck | ReadyMadeCheck
        if expected.robot.perception.sources:
            self._percepts = PerceptionCheck(expected, self._transforms.frames)
        else:
            self._percepts = ReadyMadeCheck(expected)
        self.arm: ArmCheck | None = None
        self._lacking_library = ""
        try:
            self.arm = self._make_arm_check()
        except ImportError as error:
            self._lacking_library = str(error)
        self._check_one_type_each()

    @property
    def topics(self) -> dict[str, str]:
        """The type of each topic that the agent would hear, and of the transforms for an arm."""
        transforms = {TF: TF_TYPE, TF_STATIC: TF_TYPE} if self.arm else {}
        return transforms | self._hardware.topics | self._expected.robot.perception.topics

    def define(self, topic: str, fields: Fields) -> None:
        """Give the definition of a topic's type, before its first message."""
        if isinstance(self._percepts, PerceptionCheck):
            self._percepts.define(topic, fields)

    def hear(self, topic: str, message: Message, data: bytes, received: float) -> None:
        """Take in a message, both decoded and serialised. The agent's perception reads the latter."""
        self._transforms.hear(topic, message, received)
        self._hardware.hear(topic, message)
        if topic in self._expected.robot.perception.topics:
            self._percepts.hear(topic, data, received)

    def connect(self, topic: str, publishers: Publishers) -> None:
        self._percepts.connect(topic, publishers)

    def findings(self, graph: Graph, now: float, wall: float) -> list[Finding]:
        """What there is to say so far. `now` is on the robot's clock."""
        self._clock.tick(now, wall)
        if graph.is_empty:
            return [self._nothing_there()]
        return _without_repeats(list(self._all(Look(graph, now, self._clock.runs))))

    def _make_arm_check(self) -> "ArmCheck | None":
        config = self._expected.robot.arm
        if config is None:
            return None
        from icarus_ros.doctor.arm import ArmCheck  # Only a robot with an arm needs Pinocchio.

        return ArmCheck(self._expected, config, self._transforms.frames)

    def _check_one_type_each(self) -> None:
        """Raise `IcarusError` if the config wants one topic with two types. No node can hear both."""
        types: dict[str, str] = {}
        arms_topics = self.arm.topics if self.arm else {}
        for topic, type_name in (*self.topics.items(), *arms_topics.items()):
            name = self._expected.resolve(topic)
            first_type = types.setdefault(name, type_name)
            if type_name != first_type:
                raise IcarusError(f"in the config, {name} is both {first_type} and {type_name}")

    def _all(self, look: Look) -> Iterator[Finding]:
        expected = self._expected
        if expected.sim_time:
            yield self._clock.finding(look.graph)
        yield from self._hardware.findings(look.graph)
        yield from self._percepts.findings(look)
        needs = {**self.arm.needs, **self._percepts.needs} if self.arm else self._percepts.needs
        yield from self._transforms.findings(needs, look)
        if self.arm:
            yield from self.arm.findings(look)
        yield from obstacle_findings(expected)
        if self._lacking_library:
            remedy = "Install Pinocchio and coal for the arm server."
            yield fault("arm", self._lacking_library, remedy)
        yield from binding_findings(expected, look.graph)
        yield agent_finding(expected, look.graph)
        overload = self._clock.overload()
        if overload:
            yield overload

    def _nothing_there(self) -> Finding:
        settings = {"ROS_DOMAIN_ID": "0", **self._environment}
        here = [f"{name}={settings[name]}" for name in _DISCOVERY_VARIABLES if name in settings]
        remedy = (
            "Start the robot's drivers. If they run, source the same ROS, with the same settings; "
            f"this shell has {' '.join(here)}. "
            "Between two machines, discovery must not be limited to localhost, and multicast must pass."
        )
        return fault("graph", "no other node is there", remedy)


def _without_repeats(findings: list[Finding]) -> list[Finding]:
    """Several checks may look at one thing. It is called ok just once, and only if none says otherwise."""
    said = {finding.thing for finding in findings if finding.verdict is not Verdict.OK}
    kept = []
    for finding in dict.fromkeys(findings):
        if finding.verdict is not Verdict.OK or finding.thing not in said:
            kept.append(finding)
            said.add(finding.thing)
    return kept
