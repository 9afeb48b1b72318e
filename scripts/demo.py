"""`make demo`: the simulator and the agent as processes over DDS, until the tower stands."""

import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import click
import rclpy
from std_srvs.srv import Trigger

from icarus_ros.cli.tables import print_summaries
from icarus_ros.learning.experience import Experience
from icarus_ros.learning.summary import summarise
from icarus_ros.shipped import DATA

NAMESPACE = f"/demo{os.getpid()}"
ARMS = [path.stem for path in (DATA / "config" / "arms").iterdir()]


def isolate() -> None:
    """Keep this process and its children on loopback, in a domain that robots rarely use."""
    os.environ.pop("ROS_STATIC_PEERS", None)
    os.environ.pop("ROS_DISCOVERY_SERVER", None)
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    if os.environ.get("ROS_DISTRO") == "humble":  # It has only this, of which later ones warn.
        os.environ["ROS_LOCALHOST_ONLY"] = "1"
    os.environ["ROS_DOMAIN_ID"] = str(215 + os.getpid() % 18)


def start(node: str, **parameters: object) -> subprocess.Popen[bytes]:
    """Start a node with the parameter file that sim.launch.xml uses."""
    command = [sys.executable, "-m", f"icarus_ros.ros.{node}.node", "--ros-args"]
    command += ["--params-file", str(DATA / "config" / "sim.yaml")]
    command += ["-r", f"__ns:={NAMESPACE}", "-r", "/clock:=clock"]
    for name, value in parameters.items():
        command += ["-p", f"{name}:={json.dumps(value)}"]
    return subprocess.Popen(command)


def ask_for_towers() -> str:
    """What stands on the table, by the simulator's own state."""
    rclpy.init()
    node = rclpy.create_node("demo", namespace=NAMESPACE)
    client = node.create_client(Trigger, "simulator/towers")
    try:
        for _ in range(5):
            client.wait_for_service(timeout_sec=2)
            answer = client.call_async(Trigger.Request())
            rclpy.spin_until_future_complete(node, answer, timeout_sec=2)
            if answer.done():
                return str(answer.result().message)
        raise click.ClickException("the simulator does not answer")
    finally:
        rclpy.shutdown()


@click.command()
@click.option("--world", default="tower", show_default=True, help="A world's name or file.")
@click.option("--speed", default=2.0, show_default=True, help="Simulated seconds per real second.")
@click.option("--gui", is_flag=True, help="Open a PyBullet window.")
@click.option(
    "--arm",
    type=click.Choice(ARMS, case_sensitive=False),
    help="Simulate this arm's controllers, and drive them with the arm server.",
)
def demo(world: str, speed: float, gui: bool, arm: str | None) -> None:
    """Run a world over ROS 2."""
    isolate()
    os.environ["RCUTILS_CONSOLE_OUTPUT_FORMAT"] = "[{name}] {message}"
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "experience.sqlite"
        servers = [start("simulator", world=world, speed=speed, gui=gui, arm=arm or "")]
        if arm:
            # It goes first, so that it is stopped while the simulator still runs.
            servers.insert(0, start("arm_server", arm=arm, use_sim_time=True))
        agent = start("agent", world=world, experience=str(file), exit_when_done=True)
        try:
            while all(process.poll() is None for process in (agent, *servers)):
                time.sleep(0.1)
            stopped = [server.returncode for server in servers if server.poll() is not None]
            if stopped or agent.returncode not in (0, 1):
                sys.exit(max(stopped, default=0) or agent.returncode or 1)
            click.echo(f"\nTowers in the simulator, bottom first: {ask_for_towers()}\n")
        finally:
            for process in (agent, *servers):
                process.send_signal(signal.SIGINT)
                process.wait()
        with Experience(file, create=False) as experience:
            click.echo("\nLearned, with p the chance of success and t the duration:\n")
            print_summaries(summarise(experience))
    sys.exit(agent.returncode)


if __name__ == "__main__":
    demo()
