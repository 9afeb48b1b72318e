"""The agent node's parameters, read into what it starts with."""

from dataclasses import dataclass
from pathlib import Path

import platformdirs
from rclpy.node import Node

from icarus_ros.cognition.settings import Settings
from icarus_ros.errors import Place, refuse
from icarus_ros.language.domain import load_domain
from icarus_ros.language.task import make_task
from icarus_ros.learning.experience import REAL, SIMULATED
from icarus_ros.mission import DEFAULT_DOMAIN, Mission
from icarus_ros.ros.parameters import declare, declare_settings
from icarus_ros.shipped import find_domain, find_world
from icarus_ros.sim.world import load_world


@dataclass(frozen=True)
class Briefing:
    """A mission, where its experience is kept, and how the node behaves around it."""

    mission: Mission
    origin: str
    experience: Path | None
    record: Path | None
    frame: str
    exit_when_done: bool


def read_briefing(node: Node) -> Briefing:
    """Declare the node's parameters, and load the files that they name."""
    world = declare(
        node, "world", "", "A world's name or file, for its domain, task and parameters."
    )
    domain = declare(
        node, "domain", "", "A domain's name or file, when there is no world. Default: blocks."
    )
    goal = declare(
        node, "goal", "", "Goal literals to pursue from the start, such as (on a b) (on b c)."
    )
    intention = declare(
        node, "intention", "", "A skill to carry out from the start, such as (puton a b)."
    )
    if world and domain:
        raise refuse(
            Place("parameter domain"), "a world names its own domain; give one or the other"
        )
    if world:
        mission = load_world(find_world(world)).mission
    else:
        mission = Mission(load_domain(find_domain(domain or DEFAULT_DOMAIN)), None, Settings())
    task = (
        make_task(mission.domain, goal=[goal], intention=intention)
        if goal or intention
        else mission.task
    )
    simulated = world or node.get_parameter("use_sim_time").value
    origin = SIMULATED if simulated else REAL
    file = declare(
        node,
        "experience",
        "",
        "The experience file, or none. Default: one in the user's data folder.",
    )
    record = declare(node, "record", "", "A new folder in which to record a rosbag2.")
    default = platformdirs.user_data_path("icarus_ros") / f"{origin}.sqlite"
    return Briefing(
        Mission(mission.domain, task, declare_settings(node, mission.settings)),
        origin,
        None if file == "none" else Path(file or default).expanduser(),
        Path(record) if record else None,
        declare(node, "frame", "world", "The frame of percepts and of the poses in goals."),
        declare(node, "exit_when_done", False, "Exit when a task ends: 0 if it succeeded, else 1."),
    )
