"""Whether the agent would refuse a robot for being mock hardware."""

from collections.abc import Iterator
from dataclasses import replace

from icarus_ros.doctor.expected import Expected
from icarus_ros.doctor.finding import Finding, fault, unchecked
from icarus_ros.doctor.graph import Graph, Role
from icarus_ros.errors import IcarusError
from icarus_ros.messages.conversion import Message
from icarus_ros.robot.hardware import DESCRIPTION, refuse_all_mock

STRING = "std_msgs/msg/String"
HARDWARE = "hardware"
MATCH_MOCK = "Give the doctor --mock if, and only if, you launch with mock:=true."


class HardwareCheck:
    """Reads the URDF as the agent does. An arm's check does that too, so this leaves its topic alone."""

    def __init__(self, expected: Expected) -> None:
        arm = expected.robot.arm
        is_the_arms = arm and expected.resolve(arm.description) == expected.resolve(DESCRIPTION)
        self.topics = {DESCRIPTION: STRING} if expected.counts_as_real and not is_the_arms else {}
        self._name = expected.resolve(DESCRIPTION)
        self._heard = False
        self._refusal = ""

    def hear(self, topic: str, message: Message) -> None:
        if topic not in self.topics:
            return
        self._heard = True
        try:
            refuse_all_mock(message.data)
        except IcarusError as error:
            self._refusal = str(error)

    def findings(self, graph: Graph) -> Iterator[Finding]:
        if self._refusal:
            yield fault(HARDWARE, self._refusal, MATCH_MOCK)
        elif self.topics and not self._heard and graph.find(Role.PUBLISHER, self._name):
            unknown = unchecked(HARDWARE, f"nothing has come on {self._name}, so it may be mock")
            yield replace(unknown, tentative=True)
