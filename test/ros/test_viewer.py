import re
import socket
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import yaml

from support import ROOT
from support.stage import Stage


def test_the_page_and_the_markers_follow_a_live_run_past_a_stalled_client(graph, browser):
    viewer = graph.start("viewer", port=0)
    port = graph.until(lambda: re.search(r"http://127.0.0.1:(\d+)/", graph.log(viewer)))[1]
    with socket.create_connection(("127.0.0.1", int(port))) as stalled:
        stalled.send(b"GET /frame")
        browser.driver.get(f"http://127.0.0.1:{port}/")
        browser.shows("#notice", "waiting for the agent")
        graph.start("simulator", world="sussman", speed=2)
        graph.start("agent", world="sussman", use_sim_time=True)
        browser.shows("#goal .holds", "(on b c)")
        browser.shows("#idle", "there is no task")
    assert browser.text("#timeline title").count("succeeded") == 6
    browser.ask("(on a b)")
    browser.shows("#answer", "(on a b) holds")
    assert browser.errors() == []

    arrays = graph.listen("visualization_msgs/msg/MarkerArray", "markers")
    markers = graph.until(lambda: arrays)[-1].markers
    heights = sorted(marker.pose.position.z for marker in markers if marker.ns == "objects")
    assert [round(z, 2) for z in heights] == [0.02, 0.06, 0.1]
    assert {marker.header.frame_id for marker in markers[1:]} == {"world"}
    assert all(0 < marker.scale.x < marker.scale.z for marker in markers if marker.text)


def test_the_running_node_answers_why_not(graph):
    Stage(graph).idles("there is no task")
    graph.until(
        lambda: (
            "nothing" in graph.call("icarus_ros/srv/Why", "agent/why", question="(lifted a)").answer
        )
    )
    assert "applies" in graph.call("icarus_ros/srv/Why", "agent/why", question="lift").answer
    assert not graph.call("icarus_ros/srv/Why", "agent/why", question="(lifted").success


def test_the_arms_description_has_its_meshes_and_joints_and_the_layouts_frame(graph):
    text = subprocess.run(
        [sys.executable, ROOT / "bin" / "describe_arm"], capture_output=True, text=True
    ).stdout
    robot = ElementTree.fromstring(text)
    meshes = [Path(mesh.get("filename").removeprefix("file://")) for mesh in robot.iter("mesh")]
    assert meshes
    assert all(mesh.is_file() for mesh in meshes)
    roots = {link.get("name") for link in robot.findall("link")} - {
        child.get("link") for child in robot.iter("child")
    }
    layout = yaml.safe_load((ROOT / "config" / "icarus.rviz").read_text())
    assert roots == {layout["Visualization Manager"]["Global Options"]["Fixed Frame"]}
    graph.start("simulator")
    states = graph.listen("sensor_msgs/msg/JointState", "joint_states")
    moving = {joint.get("name") for joint in robot.findall("joint") if joint.get("type") != "fixed"}
    assert set(graph.until(lambda: states)[0].name) == moving
