"""`icarus doctor`."""

from importlib.util import find_spec

import click

from icarus_ros.doctor.report import report
from icarus_ros.errors import IcarusError
from icarus_ros.messages.ros_names import is_ros_name
from icarus_ros.robot.config import load_robot
from icarus_ros.shipped import find_robot


@click.command(short_help="Check a robot's config against the live ROS graph.")
@click.argument("config")
@click.option("--namespace", default="", help="The robot's namespace, as for robot.launch.xml.")
@click.option(
    "--tf",
    default="tf",
    metavar="TOPIC",
    help="The transforms' topic, as for robot.launch.xml. /tf shares one tree between namespaces.",
)
@click.option("--use-sim-time", is_flag=True, help="Judge stamps by /clock.")
@click.option("--mock", is_flag=True, help="The robot is mock hardware, as for robot.launch.xml.")
@click.option(
    "--wait",
    type=click.IntRange(2, 3600),
    default=8,
    show_default=True,
    metavar="SECONDS",
    help="How long to listen for what is missing or slow.",
)
def doctor(config: str, namespace: str, tf: str, use_sim_time: bool, mock: bool, wait: int) -> None:
    """Say whether each topic, transform, server and joint of CONFIG is there and works.

    CONFIG is a robot's config file, or a shipped one's name. Start the robot's drivers first. This only
    looks at the live ROS graph: it moves nothing, and may run beside an agent. For each fault it says
    what to do, and the exit status is 1.
    """
    if namespace.strip("/") and not is_ros_name(namespace.strip("/")):
        raise click.BadParameter("expected a name such as /robot1", param_hint="--namespace")
    if not is_ros_name(tf):
        raise click.BadParameter("expected a topic such as /tf", param_hint="--tf")
    robot, mission = load_robot(find_robot(config))
    if not find_spec("rclpy"):
        raise IcarusError(
            "ROS is not sourced in this shell; source its setup file, and your workspace's"
        )
    from icarus_ros.ros.doctor.node import LaunchArguments, examine

    findings = examine(robot, mission, LaunchArguments(namespace, tf, use_sim_time, mock), wait)
    for line in report(findings):
        click.echo(line)
    if any(finding.fails for finding in findings):
        raise SystemExit(1)
