"""The agent node's parameters, read into what it starts with."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import platformdirs
from rclpy.node import Node

from icarus_ros.assembly import safe_defaults
from icarus_ros.cognition.settings import Settings
from icarus_ros.errors import Place, refuse
from icarus_ros.language.domain import load_domain
from icarus_ros.language.hands import has_arm
from icarus_ros.language.task import make_task
from icarus_ros.language.text import fold
from icarus_ros.learning.experience import REAL, SIMULATED
from icarus_ros.learning.jobs import Job, RobotName, describe_job
from icarus_ros.perception.config import PerceptionConfig
from icarus_ros.robot.bindings import Binding, Kind
from icarus_ros.robot.config import Robot, load_robot
from icarus_ros.robot.mission import DEFAULT_DOMAIN, Mission
from icarus_ros.robot.mock import with_mock_table
from icarus_ros.ros.agent.action_routes import make_routes
from icarus_ros.ros.agent.percept_source import check_sources
from icarus_ros.ros.parameters import declare, declare_settings
from icarus_ros.shipped import CAMERA_CONFIG, find_arm, find_domain, find_robot, find_world
from icarus_ros.sim.fixtures import FRAME
from icarus_ros.sim.station import START

if TYPE_CHECKING:
    from icarus_ros.sim.world import World


@dataclass(frozen=True)
class Startup:
    """A mission, the robot that is to carry it out, and where what happens is kept."""

    mission: Mission
    robot: Robot
    job: Job
    origin: str
    experience: Path | None
    record: Path | None
    autostart: bool
    exit_when_done: bool
    forget: bool


class _Loaded(NamedTuple):
    """A robot and its mission, whether it is simulated or mock, and the config or world that says so."""

    robot: Robot
    mission: Mission
    simulated: bool
    source: Path | None


def read_startup(node: Node) -> Startup:
    """Declare the node's parameters, and load and check all that they name."""
    robot, mission, simulated, source = _read_robot(node)
    mission = _with_first_task(node, mission)
    origin = SIMULATED if simulated or node.get_parameter("use_sim_time").value else REAL
    defaults = safe_defaults(origin, mission.settings, mission.given)
    mission = replace(mission, settings=declare_settings(node, defaults))
    check_sources(robot.perception)
    make_routes(robot, mission.domain)  # For its errors, so that a bad binding stops the start.
    experience = _experience_file(node, origin)
    record = declare(node, "record", "", "A new folder in which to record a rosbag2.")
    name = RobotName(
        node.get_fully_qualified_name(), str(node.context.get_domain_id()), origin != REAL
    )
    job = describe_job(name, mission.domain, mission.facts, source)
    autostart = declare(
        node, "autostart", True, "Configure and activate at once, with no lifecycle manager."
    )
    exit_when_done = declare(
        node, "exit_when_done", False, "Exit when a task ends: 1 if it failed, else 0."
    )
    forget = declare(node, "forget", False, "Start without what an earlier run remembered.")
    return Startup(
        mission=mission,
        robot=robot,
        job=job,
        origin=origin,
        experience=experience,
        record=Path(record) if record else None,
        autostart=autostart,
        exit_when_done=exit_when_done,
        forget=forget,
    )


def _with_first_task(node: Node, mission: Mission) -> Mission:
    """The mission with the task that the parameters give, if they give one."""
    goal = declare(
        node, "goal", "", "Goal literals to pursue from the start, such as (on a b) (on b c)."
    )
    intention = declare(
        node, "intention", "", "A skill to carry out from the start, such as (puton a b)."
    )
    if not (goal or intention):
        return mission
    return replace(mission, task=make_task(mission.domain, goal=[goal], intention=intention))


def _experience_file(node: Node, origin: str) -> Path | None:
    file = declare(
        node,
        "experience",
        "",
        "The experience file, or none. Default: one in the user's data folder.",
    )
    if file == "none":
        return None
    default = platformdirs.user_data_path("icarus_ros") / f"{origin}.sqlite"
    return Path(file or default).expanduser()


def _read_robot(node: Node) -> _Loaded:
    config = declare(node, "config", "", "A robot's config: a file, or a shipped one's name.")
    mock = declare(node, "mock", False, "The robot is mock hardware: store nothing as real.")
    world = declare(
        node, "world", "", "A world's name or file, for its domain, task and parameters."
    )
    domain = declare(
        node, "domain", "", "A domain's name or file, with neither of those. Default: blocks."
    )
    camera = declare(node, "camera", False, "See a world through the simulator's camera.")
    arm = declare(node, "arm", "", "Which of the simulator's arms the camera sees, if not its own.")
    given = [value for value in (config, world, domain) if value]
    if len(given) > 1:
        raise refuse(Place(given[1]), "give only one of the parameters config, world and domain")
    if config:
        path = find_robot(config)
        robot, mission = load_robot(path)
        return _Loaded(with_mock_table(robot) if mock else robot, mission, mock, path)
    robot = _robot_with_camera(arm) if camera else Robot(PerceptionConfig(FRAME))
    if world:
        from icarus_ros.sim.worlds import load_world_for_nodes  # A robot has no need of it.

        path = find_world(world)
        loaded = load_world_for_nodes(path)
        return _Loaded(_robot_of(loaded, robot), loaded.mission, simulated=True, source=path)
    mission = Mission(load_domain(find_domain(domain or DEFAULT_DOMAIN)), None, Settings())
    perception = replace(robot.perception, has_arm=has_arm(mission.domain))
    return _Loaded(replace(robot, perception=perception), mission, camera or mock, source=None)


def _robot_with_camera(arm: str) -> Robot:
    """The simulator as its camera shows it, with the gripper of `arm` if that is given."""
    robot, _ = load_robot(CAMERA_CONFIG)
    if not arm:
        return robot
    with_arm, _ = load_robot(find_arm(arm))
    if with_arm.arm is None:
        return robot
    hand = with_arm.arm.hand_source()
    sources = [hand if source.gripper else source for source in robot.perception.sources]
    return replace(robot, perception=replace(robot.perception, sources=sources))


def _robot_of(world: "World", robot: Robot) -> Robot:
    """The robot with bindings to the simulator's servers, and expecting the world's blocks."""
    actions = dict(robot.actions)
    if world.station:
        actions[START] = Binding("station/start", "std_srvs/srv/Trigger", kind=Kind.SERVICE)
    if not world.has_arm:
        actions = {each.name: Binding(kind=Kind.NOWHERE) for each in world.mission.domain.actions}
    return replace(robot, actions=actions, expected=frozenset(map(fold, world.blocks)))
