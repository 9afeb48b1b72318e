"""What the node loads: no heavy library that it does not need, and none for the first time in a cycle."""

import json
import subprocess
import sys

import pytest

HEAVY = {"matplotlib", "networkx", "pinocchio", "pybullet", "rosbags", "scipy"}

# It shows a new agent two blocks and then one, and prints what was loaded before that and after.
PROGRAM = """
import json, sys, time
import rclpy
from icarus_ros.language.percepts import Percept
from icarus_ros.messages.conversion import PERCEPTS, percepts_message
from icarus_ros.ros.agent.node import AgentNode
from icarus_ros.ros.interfaces import find_type, make

rclpy.init()
node = AgentNode()
at_start = list(sys.modules)
publisher = node.create_publisher(find_type(PERCEPTS), "percepts", 10)
sizes = dict.fromkeys(("width", "depth", "height"), 0.04)
blocks = [Percept("block", f"b{z}", {"x": 0.4, "y": 0, "z": z, **sizes}) for z in (0.02, 0.06)]
while node.executive.agent.cycles < 20:
    shown = blocks if node.executive.agent.cycles < 10 else blocks[1:]
    publisher.publish(percepts_message(make, time.time(), "world", shown))
    rclpy.spin_once(node, timeout_sec=0.01)
print(json.dumps([at_start, list(sys.modules)]))
"""


def loaded(graph, parameter):
    """The names of the modules that a node has loaded when it is ready, and after some cycles."""
    command = [sys.executable, "-c", PROGRAM, "--ros-args", "-r", f"__ns:={graph.namespace}"]
    command += ["-p", "experience:=none", "-p", "rate:=100", "-p", parameter]
    printed = subprocess.run(command, stdout=subprocess.PIPE, check=True, timeout=60).stdout
    at_start, later = json.loads(printed)
    return set(at_start), set(later)


def test_a_node_that_reads_percepts_loads_no_heavy_library(graph):
    at_start, later = loaded(graph, "domain:=blocks")
    assert not HEAVY & later
    assert not {"icarus_ros.planning.solving", "icarus_ros.sim.worlds"} & later
    assert "kairos" in at_start  # Or the cycle that first wants a plan would load it.
    assert not {name for name in later - at_start if name.startswith("icarus_ros")}


@pytest.mark.usefixtures("vision_messages")
def test_a_node_with_a_detector_has_loaded_its_solver_before_the_first_cycle(graph):
    at_start, _ = loaded(graph, "camera:=true")
    assert "scipy.optimize" in at_start
