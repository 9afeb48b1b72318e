"""Whether the arm server would start on a robot, and find it able to move."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from icarus_ros.arm.kinematics import Kinematics
from icarus_ros.arm.mock_layout import lay_out
from icarus_ros.arm.paths import Array
from icarus_ros.arm.planner import plan_rest
from icarus_ros.arm.reach import check_poses, reaches_workspace
from icarus_ros.doctor.expected import Expected
from icarus_ros.doctor.finding import Finding, fault, listed, note, ok, unchecked
from icarus_ros.doctor.graph import Graph, Look, Role
from icarus_ros.doctor.hardware import HARDWARE, MATCH_MOCK, STRING
from icarus_ros.doctor.joints import JOINT_STATE, JointCheck
from icarus_ros.doctor.presence import Wanted, presence_fault
from icarus_ros.doctor.servers import server_finding
from icarus_ros.doctor.traffic import remedy_for_silence
from icarus_ros.doctor.transforms import Needs
from icarus_ros.errors import IcarusError
from icarus_ros.messages.conversion import Message
from icarus_ros.perception.frames import Frames
from icarus_ros.robot.arm import (
    CONTROLLER_STATE,
    FRANKA_GRASP,
    FRANKA_MOVE,
    STANDARD_COMMANDS,
    TRAJECTORY,
    ArmConfig,
)
from icarus_ros.robot.hardware import Hardware, read_hardware
from icarus_ros.robot.mock import block_names

_POSE = "the arm's pose"
_DOES_NOT_START = "The arm server does not start until that is corrected."


class ArmCheck:
    """The check of a config's `arm`. `topics` has the type of each topic that it must hear."""

    def __init__(self, expected: Expected, config: ArmConfig, frames: Frames) -> None:
        self.topics = {
            config.description: STRING,
            config.controller_state: CONTROLLER_STATE,
            **dict.fromkeys(config.joint_states, JOINT_STATE),
        }
        self.needs: Needs = {}
        self._expected = expected
        self._config = config
        self._frames = frames
        self._frame = expected.robot.perception.frame.lstrip("/")
        self._joints = JointCheck(expected, config)
        self._urdfs: set[str] = set()
        self._arm: Kinematics | None = None
        self._hardware = Hardware(frozenset(), frozenset())
        self._refusal = ""
        """Why the URDF and the config do not go together."""
        self._pose: Finding | None = None

    def hear(self, topic: str, message: Message, received: float) -> None:
        if topic != self._config.description:
            self._joints.hear(topic, message, received)
            return
        if not self._urdfs:
            self._read_urdf(message.data)
        self._urdfs.add(message.data)

    def findings(self, look: Look) -> Iterator[Finding]:
        yield self._of_description(look.graph)
        yield from self._of_hardware()
        moved = self._arm.joints if self._arm else self._config.joints or self._joints.controlled
        chain = self._arm.chain if self._arm else moved
        fingers = [self._config.gripper.joint] if self._works_gripper else []
        yield from self._joints.findings([*chain, *fingers], moved, look)
        for wanted in self._servers(look.graph):
            finding = server_finding(wanted, self._expected, look.graph)
            is_arms = wanted.written == self._config.controller
            yield self._with_active_one(finding, wanted, look.graph) if is_arms else finding
        if self._pose is None and self._joints.is_sound:
            self._pose = self._of_pose(look.now)
        lacking = (
            "that needs the URDF, the config's `frame`, and joints that are reported and still"
        )
        yield self._pose or unchecked(_POSE, lacking)

    @property
    def _works_gripper(self) -> bool:
        """With `mock`, the arm server leaves alone a gripper that is not mock too."""
        return not self._expected.mock or self._config.gripper.joint in self._hardware.mock

    def _read_urdf(self, urdf: str) -> None:
        try:
            self._arm = Kinematics(urdf, self._config)
            self._hardware = read_hardware(urdf)
            if self._arm.fixed_root(self._frame) is None:
                self.needs = {self._arm.root: None}
        except IcarusError as error:
            self._refusal = str(error)

    def _of_description(self, graph: Graph) -> Finding:
        wanted = Wanted.of(self._expected, Role.PUBLISHER, self._config.description, STRING)
        thing = wanted.thing
        absence = presence_fault(wanted, self._expected, graph)
        if absence and not wanted.endpoints(graph):
            return replace(absence, words=f"{absence.words}, as robot_state_publisher would")
        if absence:
            return absence
        if len(self._urdfs) > 1:
            remedy = "Give each robot its own namespace, or name another topic in `description`."
            return fault(thing, f"{len(self._urdfs)} different URDFs have come", remedy)
        if self._refusal:
            return fault(thing, self._refusal, _DOES_NOT_START)
        if self._arm is None:
            return fault(thing, "nothing has come", remedy_for_silence(wanted, graph))
        return ok(thing, f"the config fits the URDF; {self._arm.body.describe()}")

    def _of_hardware(self) -> Iterator[Finding]:
        if self._arm is None:
            return
        try:
            if self._expected.mock:
                self._hardware.check_is_mock(self._arm.joints)
                fingers = "" if self._works_gripper else ", and its gripper will be simulated"
                yield ok(HARDWARE, f"the arm is mock{fingers}")
            elif self._expected.counts_as_real:
                self._hardware.check_is_real(self._arm.joints, self._config.gripper.joint)
        except IcarusError as error:
            yield fault(HARDWARE, str(error), MATCH_MOCK)

    def _servers(self, graph: Graph) -> Iterator[Wanted]:
        """The trajectory controller's action, and the gripper's."""
        action = partial(Wanted.of, self._expected, Role.ACTION_SERVER)
        yield action(self._config.controller, TRAJECTORY)
        if not self._works_gripper:
            return
        gripper = self._config.gripper
        if gripper.type == FRANKA_GRASP:
            yield action(f"{gripper.server}/grasp", FRANKA_GRASP)
            yield action(f"{gripper.server}/move", FRANKA_MOVE)
            return
        types = [gripper.type] if gripper.type else STANDARD_COMMANDS
        choices = [action(server, *types) for server in gripper.servers]
        yield next((wanted for wanted in choices if wanted.endpoints(graph)), choices[0])

    def _with_active_one(self, finding: Finding, wanted: Wanted, graph: Graph) -> Finding:
        """The finding on the trajectory controller. If another is active in its place, that is the remedy."""
        is_there = any(not graph.is_inactive(each.node) for each in wanted.endpoints(graph))
        active = list(_active_trajectory_controllers(graph, self._expected.namespace))
        if is_there or not active:
            return finding
        remedy = f"If the active {listed(active)} moves this arm, make that the `controller`."
        return replace(finding, remedy=f"{remedy} Otherwise: {finding.remedy}")

    def _of_pose(self, now: float) -> Finding | None:
        """Whether a move could start where the arm stands, and end at `rest`. None until that is known."""
        arm = self._arm
        if arm is None:
            return None
        try:
            root = arm.fixed_root(self._frame)
            if root is None:
                root = self._frames.transform(arm.root, self._frame, None)
            angles = arm.put(root, self._joints.positions(arm.chain, now))
        except IcarusError:
            return None
        finding = _judge_pose(arm, self._config, angles)
        if self._expected.mock and not finding.is_fault:
            robot = self._expected.robot
            try:
                lay_out(arm, self._config, angles, block_names(robot), robot.perception.fixed)
            except IcarusError as error:
                return fault(_POSE, str(error), _DOES_NOT_START)
        return finding


def _active_trajectory_controllers(graph: Graph, namespace: str) -> Iterator[str]:
    """Those within a namespace, by the names that a config would give them."""
    for endpoints in graph.names(Role.ACTION_SERVER).values():
        for node, type_name, _ in endpoints:
            is_active = node in graph.states and not graph.is_inactive(node)
            if type_name == TRAJECTORY and is_active and node.startswith(namespace):
                yield node.removeprefix(namespace)


def _judge_pose(arm: Kinematics, config: ArmConfig, angles: Array) -> Finding:
    try:
        check_poses(arm, config)
    except IcarusError as error:
        return fault(_POSE, str(error), _DOES_NOT_START)
    if not reaches_workspace(arm, config, angles):
        remedy = "Check the `workspace` and the config's `frame`. Lengths are in metres."
        return fault(_POSE, "the hand cannot reach the workspace", remedy)
    try:
        way_to_ready = plan_rest(arm, replace(config, rest=None), angles).legs
    except IcarusError as error:
        remedy = "Move the arm by its own means. If the hand does point down, correct `tool`."
        return fault(_POSE, str(error), remedy)
    start = "the first move would go to `ready`" if way_to_ready else "the hand points down"
    if config.rest is None:
        return ok(_POSE, start)
    try:
        plan_rest(arm, config, angles)
    except IcarusError as error:  # From where a move ends, there may yet be a way.
        remedy = "If a dry run rejects its goals, choose another `rest`, or start in another pose."
        return note(_POSE, f"from where the arm stands, {error}", remedy)
    return ok(_POSE, f"{start}, and there is a way to `rest`")
