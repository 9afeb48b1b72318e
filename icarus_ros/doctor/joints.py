"""Whether the joint states and the trajectory controller say where an arm is, as the arm server needs."""

import math
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from dataclasses import replace

from icarus_ros.arm.driver import Fault
from icarus_ros.arm.execution import OLDEST_REPORT
from icarus_ros.arm.readings import AGREEMENT, Readings, Timestamp, by_joint
from icarus_ros.doctor.expected import Expected
from icarus_ros.doctor.finding import Finding, Relapses, Verdict, fault, listed, note, ok, unchecked
from icarus_ros.doctor.graph import Graph, Look, Role
from icarus_ros.doctor.presence import Wanted, inactivity_fault, presence_fault
from icarus_ros.doctor.traffic import Traffic, remedy_for_lag, remedy_for_silence, untimed
from icarus_ros.errors import likeliest
from icarus_ros.messages.conversion import Message, read_time
from icarus_ros.perception.gripper import Spikes
from icarus_ros.robot.arm import CONTROLLER_STATE, SLACK, ArmConfig

JOINT_STATE = "sensor_msgs/msg/JointState"

_AGES = 50
"""The controller's reports are as old as the youngest of the last so many. One fresh run is enough."""


class JointCheck:
    """Hears what the arm server hears of the joints, and judges it by the arm server's `Readings`."""

    def __init__(self, expected: Expected, config: ArmConfig) -> None:
        self.controlled: list[str] = []
        """The joints that the controller says it has."""
        self.is_sound = False
        """Whether the last findings show where the arm stands."""
        self._expected = expected
        self._config = config
        self._topics = [
            Wanted.of(expected, Role.PUBLISHER, topic, JOINT_STATE) for topic in config.joint_states
        ]
        self._state = Wanted.of(expected, Role.PUBLISHER, config.controller_state, CONTROLLER_STATE)
        self._readings = Readings(" or ".join(each.name for each in self._topics), self._state.name)
        self._traffic: dict[str, Traffic] = defaultdict(Traffic)
        self._last: dict[str, float] = {}
        self._spikes: dict[str, Spikes] = {}
        self._ages: deque[float] = deque(maxlen=_AGES)
        self._relapses: dict[str, Relapses] = defaultdict(Relapses)

    def hear(self, topic: str, message: Message, received: float) -> None:
        self._traffic[topic].hear(received)
        if topic == self._config.controller_state:
            self._hear_controller(message, received)
        else:
            self._hear_joint_states(message, received)

    def positions(self, joints: Sequence[str], now: float) -> dict[str, float]:
        """Raises `Fault` unless all have been reported lately."""
        return self._readings.positions(joints, Timestamp(now, now))

    def findings(self, needed: Sequence[str], moved: Sequence[str], look: Look) -> list[Finding]:
        """The joint states must have the `needed` joints, and the controller just the `moved` ones."""
        joints = list(self._of_joints(needed, look))
        has_all = all(finding.verdict is Verdict.OK for finding in joints)
        topics = [self._of_topic(wanted, has_all, look.graph) for wanted in self._topics]
        finding = self._of_controller(moved, look)
        controller = self._relapses[self._state.name].weigh(finding, look.now)
        self.is_sound = all(finding.is_sound for finding in (*joints, controller))
        return [*topics, *joints, controller]

    def _hear_joint_states(self, message: Message, received: float) -> None:
        self._readings.hear_joint_states(message, Timestamp(received, received))
        for joint, position in by_joint(message.name, message.position).items():
            if joint not in self._spikes:
                self._spikes[joint] = Spikes(self._smallest_jump(joint))
            change = math.remainder(position - self._last.get(joint, position), math.tau)
            self._spikes[joint].note(change, received)
            self._last[joint] = position

    def _hear_controller(self, message: Message, received: float) -> None:
        self.controlled = list(message.joint_names)
        self._readings.hear_controller(message, Timestamp(received, received))
        if received:
            self._ages.append(received - read_time(message.header.stamp))

    def _smallest_jump(self, joint: str) -> float:
        """By how much two publishers must differ about a joint, for that to matter."""
        gripper = self._config.gripper
        if joint == gripper.joint:
            return SLACK * abs(gripper.open - gripper.closed) / gripper.width
        return AGREEMENT

    def _of_topic(self, wanted: Wanted, has_all: bool, graph: Graph) -> Finding:
        """`has_all` says that every joint has come, on one topic or another."""
        if has_all and not wanted.endpoints(graph):
            return note(wanted.thing, "nothing publishes it, but other topics have all the joints")
        absence = presence_fault(wanted, self._expected, graph) or _relay_fault(wanted, graph)
        if absence:
            return absence
        traffic = self._traffic[wanted.written]
        if not traffic.messages:
            return fault(wanted.thing, "nothing has come", remedy_for_silence(wanted, graph))
        nodes = listed(endpoint.node for endpoint in wanted.endpoints(graph))
        return ok(wanted.thing, f"{traffic}, from {nodes}")

    def _of_joints(self, joints: Sequence[str], look: Look) -> Iterator[Finding]:
        if not any(self._traffic[wanted.written].messages for wanted in self._topics):
            yield unchecked("joints", "no joint states have come")
        elif not look.runs:
            yield untimed("joints")
        else:
            for joint in joints:
                yield self._relapses[joint].weigh(self._of_joint(joint, look), look.now)

    def _of_joint(self, joint: str, look: Look) -> Finding:
        thing = f"joint {joint}"
        publishers = [each.node for wanted in self._topics for each in wanted.endpoints(look.graph)]
        disputed = joint in self._spikes and self._spikes[joint].frequent(look.now)
        if disputed and len(publishers) > 1 and not self._is_moving(look.graph):
            cause = (
                f"its position leaps to and fro, so its publishers disagree: {listed(publishers)}"
            )
            remedy = "Stop the one that is wrong, or name the driver's own topic in `joint_states`."
            return fault(thing, cause, remedy)
        try:
            position = self.positions([joint], look.now)[joint]
        except Fault as error:
            return fault(thing, str(error), self._how_to_hear(joint, look.graph))
        gripper = self._config.gripper
        is_old = joint == gripper.joint and not gripper.reports_at_rest
        when = " when its last command ended" if is_old else ""
        return ok(thing, f"at {round(position, 3) or 0:g}{when}")

    def _how_to_hear(self, joint: str, graph: Graph) -> str:
        if joint in self._last:
            return "Have the driver publish it steadily, and see that its broadcaster is active."
        ours = [wanted.name for wanted in self._topics]
        others = [
            name
            for name, endpoints in graph.names(Role.PUBLISHER).items()
            if endpoints[0].type == JOINT_STATE and name not in ours
        ]
        hints = ["Correct the joint's name, or add the topic that has it to `joint_states`."]
        likely = likeliest(joint, self._last.keys() - set(self.controlled))
        if likely:
            hints.append(f"A near name is {likely}.")
        if others:
            hints.append(f"There are joint states on {listed(others)} too.")
        return " ".join(hints)

    def _of_controller(self, moved: Sequence[str], look: Look) -> Finding:
        thing = self._state.thing
        absence = presence_fault(self._state, self._expected, look.graph)
        if absence:
            return absence
        if not look.runs:
            return untimed(thing)
        if self.controlled and set(self.controlled) != set(moved):
            remedy = (
                "Name the arm's own controller in `controller`, or list its joints in `joints`."
            )
            return fault(thing, _difference(self.controlled, moved), remedy)
        age = min(self._ages, default=0.0)
        if age > OLDEST_REPORT:
            cause = f"its reports are {age:.2g} s old, and may be {OLDEST_REPORT:g} s at most"
            return fault(thing, cause, remedy_for_lag(age, self._expected))
        if self._is_moving(look.graph):
            return unchecked(thing, "the joint states cannot be compared while the arm moves")
        try:
            self._readings.controller_state(moved, Timestamp(look.now, look.now))
        except Fault as error:
            remedy = "`ros2 control list_controllers` must show it and the broadcaster as active."
            return fault(thing, str(error), remedy)
        traffic = self._traffic[self._state.written]
        return ok(thing, f"{traffic}; the joint states agree with its {len(moved)} joints")

    def _is_moving(self, graph: Graph) -> bool:
        return self._expected.resolve(self._config.controller) in graph.busy


def _relay_fault(wanted: Wanted, graph: Graph) -> Finding | None:
    """`joint_state_publisher` goes on repeating what it last heard from a broadcaster that has stopped."""
    relays = {endpoint.node for endpoint in wanted.endpoints(graph)}
    for topic, subscribers in graph.names(Role.SUBSCRIBER).items():
        if any(each.node in relays and each.type == JOINT_STATE for each in subscribers):
            stopped = inactivity_fault(wanted.thing, graph.find(Role.PUBLISHER, topic), graph)
            if stopped:
                return replace(stopped, words=f"it repeats {topic}, and {stopped.words}")
    return None


def _difference(controlled: Sequence[str], moved: Sequence[str]) -> str:
    lacking = set(moved) - set(controlled)
    extra = set(controlled) - set(moved)
    parts = []
    if lacking:
        parts.append(f"lacks {listed(lacking)}")
    if extra:
        parts.append(f"also has {listed(extra)}")
    return f"the controller has other joints than the arm: it {', and '.join(parts)}"
