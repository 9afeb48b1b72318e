"""One start of one executive against the mock robot, in a folder and a namespace of its own."""

import json
import os
import select
import subprocess
import sys
import tempfile
from pathlib import Path

import yaml
from processes import stopping
from reaction_cases import CASES, DOOR_TOPIC, SERVER

HERE = Path(__file__).resolve().parent
PATIENCE = 30
"""Seconds within which a trial must end."""

DOOR_SOURCE = {
    "topic": DOOR_TOPIC,
    "type": "std_msgs/msg/Bool",
    "kind": "door",
    "name": "gate",
    "attributes": {"open": "data"},
    "silent": True,
}


def agent_command(case_name, folder):
    """Write the job's domain and config. Give the command of the agent node, at its defaults."""
    case = CASES[case_name]
    steps = " ".join(f"({case.skill} {place})" for place in case.places)
    job = f"(job () :guard ((shut)) :skills ({steps}))\n"
    (folder / "job.icarus").write_text((HERE / "reaction.icarus").read_text() + job)

    binding = {"server": SERVER, "type": "icarus_ros/action/Move", "goal": {"object": "$1"}}
    config = {"domain": "job.icarus", "frame": "world", "actions": {"*step": binding}}
    if not case.frame_rate:
        config["perception"] = [DOOR_SOURCE]
    (folder / "robot.yaml").write_text(yaml.safe_dump(config))

    command = [sys.executable, HERE.parents[1] / "bin" / "agent", "--ros-args"]
    command += ["-p", f"config:={folder / 'robot.yaml'}", "-p", "intention:=(job)"]
    if case.recorded:
        command += ["-p", f"record:={folder / 'bag'}"]
    return command


def bare_command(case_name, _folder):
    return [sys.executable, HERE / "reaction_bare_node.py", case_name]


def namespace_of(folder):
    return "/" + folder.name.replace("_", "x")  # ROS refuses two underscores in a row.


def start_in(folder, command, **streams):
    """Start a node whose namespace, log, experience and memory all belong to the folder."""
    environment = os.environ | {"XDG_DATA_HOME": str(folder), "ROS_LOG_DIR": str(folder)}
    command = [*command, "--ros-args", "-r", f"__ns:={namespace_of(folder)}"]
    with (folder / "log").open("a") as log:
        streams = {"stdout": log, "stderr": log} | streams
        return subprocess.Popen(command, env=environment, **streams)


def read_times(server, folder):
    """The times that the mock robot prints. If none come, exit with the trial's log."""
    readable, _, _ = select.select([server.stdout], [], [], PATIENCE)
    line = server.stdout.readline() if readable else b""
    if not line:
        raise SystemExit(f"a trial did not finish. Its log:\n{(folder / 'log').read_text()}")
    return json.loads(line)


def run_trial(make_command, case_name):
    """The reaction times, in seconds, of the executive whose command `make_command` gives."""
    server_command = [sys.executable, HERE / "reaction_server.py", case_name]
    with tempfile.TemporaryDirectory(prefix="reaction") as name:
        folder = Path(name)
        server = start_in(folder, server_command, stdout=subprocess.PIPE, bufsize=0)
        with stopping(server), stopping(start_in(folder, make_command(case_name, folder))):
            return read_times(server, folder)
