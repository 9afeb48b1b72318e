"""The `arm` section of a robot's config: what the arm server needs beyond the URDF."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache

from icarus_ros.errors import InputError
from icarus_ros.language.yaml_reader import Entry, load_document, parse_document
from icarus_ros.messages.move import Workspace
from icarus_ros.messages.ros_names import read_ros_name
from icarus_ros.perception.source_reader import read_source
from icarus_ros.perception.sources import Source
from icarus_ros.shipped import DATA

SLACK = 0.004
"""Fingers that are within so many metres of open or closed hold nothing."""

TRAJECTORY = "control_msgs/action/FollowJointTrajectory"
CONTROLLER_STATE = "control_msgs/msg/JointTrajectoryControllerState"
PARALLEL_COMMAND = "control_msgs/action/ParallelGripperCommand"
COMMAND = "control_msgs/action/GripperCommand"
FRANKA_GRASP = "franka_msgs/action/Grasp"
FRANKA_MOVE = "franka_msgs/action/Move"

STANDARD_COMMANDS = (PARALLEL_COMMAND, COMMAND, TRAJECTORY)
"""The types of a gripper's action that can be read from the graph."""

NOISE = 0.01
"""An object or a target that is no deeper than this in the floor, or in another object, stands on it.

It is the only allowance for noise. It raises the hand, and never permits a contact.
"""

_LEAST_STROKE = 0.015
"""Metres by which fingers must close, for a grip to be told from open and from closed."""

_NEEDED = ("controller", "tool", "gripper")
_KEYS = (
    *_NEEDED,
    *("fingertips", "rest", "ready", "mock_ready", "speed"),
    *("joints", "joint_states", "description"),
)
_GRIPPER_NEEDED = ("server", "joint", "open", "closed", "width")
_GRIPPER_KEYS = (
    *_GRIPPER_NEEDED,
    "preset",
    "type",
    "force",
    "closed_width",
    "length",
    "palm",
    "finger_length",
    "closes_along",
    "reports_at_rest",
)


@dataclass(frozen=True)
class GripperConfig:
    """How to command a gripper, and its shape. Lengths are in metres.

    Of the `servers`, the first that is there is used. With no `type`, it is whichever of the
    `STANDARD_COMMANDS` that server has. `open` and `closed` are the positions of `joint` at which the
    fingers are `width` and `closed_width` apart. With no `force`, the controller uses its own. Unless
    the driver `reports_at_rest`, the joint's position is that of the last command's end. `own` has the
    keys that the user wrote in `entry`, beside a preset's.
    """

    servers: tuple[str, ...]
    type: str
    joint: str
    open: float
    closed: float
    width: float
    closed_width: float
    force: float | None
    length: float | None
    palm: tuple[float, ...] | None
    finger_length: float | None
    closes_along: str
    reports_at_rest: bool
    entry: Entry
    own: Mapping[str, Entry]

    @property
    def server(self) -> str:
        """The server that is preferred."""
        return self.servers[0]

    @property
    def stroke(self) -> float:
        """The metres by which the fingers close."""
        return self.width - self.closed_width

    def error(self, key: str, cause: str) -> InputError:
        """The error that blames a key, in the user's file even if the key is a preset's."""
        if key in self.own:
            return self.own[key].error(cause)
        return self.entry.error(f"the preset's `{key}` does not fit: {cause}")

    def gap(self, position: float) -> float:
        """The metres between the fingers, taking the linkage for linear."""
        return self.closed_width + self.stroke * (position - self.closed) / (
            self.open - self.closed
        )

    def position(self, gap: float) -> float:
        """The joint's position at which the fingers are so many metres apart."""
        return self.closed + (self.open - self.closed) * (gap - self.closed_width) / self.stroke

    def holds(self, position: float) -> bool:
        """Whether fingers that have come to rest at a position of the joint have something between."""
        return self.closed_width + SLACK < self.gap(position) < self.width - SLACK


@dataclass(frozen=True)
class ArmConfig:
    """How to command an arm, and where it may go.

    `controller` is the trajectory's action. `joints` are empty if the controller has all that lead to
    the `tool`. `ready` has an angle for each joint, or none, and so has `mock_ready`. `entries` has the
    keys that the user wrote in `entry`.
    """

    controller: str
    tool: str
    fingertips: float | None
    gripper: GripperConfig
    rest: tuple[float, ...] | None
    ready: tuple[float, ...]
    mock_ready: tuple[float, ...]
    speed: float
    joints: tuple[str, ...]
    joint_states: tuple[str, ...]
    description: str
    workspace: Workspace
    entry: Entry
    entries: Mapping[str, Entry]

    @property
    def controller_state(self) -> str:
        """The topic on which the trajectory controller itself says where the arm is."""
        return self.controller.removesuffix("follow_joint_trajectory") + "controller_state"

    @property
    def trajectory_topic(self) -> str:
        """The topic on which other clients may command the controller."""
        return self.controller.removesuffix("follow_joint_trajectory") + "joint_trajectory"

    def error(self, key: str, cause: str) -> InputError:
        """The error that blames a key, or the section if that key was left out."""
        return self.entries.get(key, self.entry).error(cause)

    def on_mock_hardware(self) -> "ArmConfig":
        """The config with `mock_ready` for its `ready`, unless it has one."""
        if self.ready or not self.mock_ready:
            return self
        entries = {**self.entries, "ready": self.entries["mock_ready"]}
        return replace(self, ready=self.mock_ready, entries=entries)

    def hand_source(self) -> Source:
        """The source of percepts that says what the gripper holds, just as the arm server judges it."""
        gripper = self.gripper
        keys = {
            "preset": "gripper",
            "topic": self.joint_states[-1],
            "joints": [gripper.joint],
            "closed_at": gripper.closed,
            "scale": gripper.stroke / abs(gripper.open - gripper.closed),
            "holding": [SLACK, gripper.stroke - SLACK],
        }
        return read_source(parse_document(json.dumps(keys), self.entries["gripper"].source))


def read_arm(entry: Entry, workspace: Workspace) -> ArmConfig:
    keys = entry.fields(_KEYS, _NEEDED)
    controller = read_ros_name(keys["controller"]).removesuffix("/follow_joint_trajectory")
    joints = [item.text() for item in keys["joints"].items()] if "joints" in keys else []
    if len(set(joints)) < len(joints):
        raise keys["joints"].error("a joint is named twice")
    rest = keys["rest"].numbers(3, -100, 100) if "rest" in keys else None
    floor, _ = workspace.spans[2]
    if rest and rest[2] <= floor:
        raise keys["rest"].error("this is not above the floor of the workspace")
    topics = keys["joint_states"].items() if "joint_states" in keys else []
    return ArmConfig(
        controller=f"{controller}/follow_joint_trajectory",
        tool=keys["tool"].text(),
        fingertips=keys["fingertips"].number(-0.05, 0.5) if "fingertips" in keys else None,
        gripper=_read_gripper(keys["gripper"]),
        rest=rest,
        ready=_read_angles(keys, "ready"),
        mock_ready=_read_angles(keys, "mock_ready"),
        speed=keys["speed"].number(0.01, 1) if "speed" in keys else 0.2,
        joints=tuple(joints),
        joint_states=tuple(map(read_ros_name, topics)) or ("joint_states",),
        description=_read_description(keys),
        workspace=workspace,
        entry=entry,
        entries=keys,
    )


def _read_angles(keys: Mapping[str, Entry], key: str) -> tuple[float, ...]:
    angles = keys[key].items() if key in keys else []
    return tuple(angle.number(-100, 100) for angle in angles)


def _read_description(keys: Mapping[str, Entry]) -> str:
    return read_ros_name(keys["description"]) if "description" in keys else "robot_description"


@cache
def _presets() -> dict[str, dict[str, Entry]]:
    document = load_document(DATA / "config" / "grippers.yaml")
    return {key.text(): value.fields(_GRIPPER_KEYS) for key, value in document.pairs()}


def _read_gripper(entry: Entry) -> GripperConfig:
    own = entry.fields(_GRIPPER_KEYS)
    keys = own
    if "preset" in own:
        preset = own["preset"].choice("preset", _presets())
        keys = _presets()[preset] | own
    types = {name.casefold(): name for name in (*STANDARD_COMMANDS, FRANKA_GRASP)}
    type_name = types[keys["type"].choice("type", types)] if "type" in keys else ""
    needed = list(_GRIPPER_NEEDED)
    if type_name not in (PARALLEL_COMMAND, TRAJECTORY):
        needed.append("force")
    for key in needed:
        if key not in keys:
            raise entry.error(f"the key '{key}' is missing")
    if keys["open"].number() == keys["closed"].number():
        raise keys["open"].error("this is the same as `closed`")
    width = keys["width"].number(_LEAST_STROKE, 0.5)
    widest_closed = width - _LEAST_STROKE
    return GripperConfig(
        servers=_read_servers(keys["server"], type_name),
        type=type_name,
        joint=keys["joint"].text(),
        open=keys["open"].number(),
        closed=keys["closed"].number(),
        width=width,
        closed_width=keys["closed_width"].number(0, widest_closed)
        if "closed_width" in keys
        else 0.0,
        force=keys["force"].number(0.01, 1000) if "force" in keys else None,
        length=keys["length"].number(0.03, 0.5) if "length" in keys else None,
        palm=keys["palm"].numbers(2, 0.01, 1) if "palm" in keys else None,
        finger_length=keys["finger_length"].number(0.015, 0.5) if "finger_length" in keys else None,
        closes_along=_read_closing_axis(keys),
        reports_at_rest=keys["reports_at_rest"].flag() if "reports_at_rest" in keys else True,
        entry=entry,
        own=own,
    )


def _read_servers(entry: Entry, type_name: str) -> tuple[str, ...]:
    servers = tuple(map(read_ros_name, entry.items()))
    if not servers:
        raise entry.expected("an action's name")
    if type_name and len(servers) > 1:
        raise entry.error("with a `type` there can be only one server")
    return servers


def _read_closing_axis(keys: Mapping[str, Entry]) -> str:
    return keys["closes_along"].choice("axis", ("x", "y")) if "closes_along" in keys else ""
