import re
import signal
import socket
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
import yaml

from icarus_ros.shipped import find_domain
from support import ROOT, page
from support.stage import Stage
from support.worlds import write_world


def start_viewer(graph, port=0):
    viewer = graph.start("viewer", port=port)
    return viewer, int(
        graph.until(lambda: re.search(r"http://127.0.0.1:(\d+)/", graph.log(viewer)))[1]
    )


def check_the_story(browser):
    """Of the run below, whether live or recorded."""
    for result, reason in (
        ("The task succeeded", "the goal holds"),
        ("A task was refused", "did you mean 'on'?"),
        ("The task failed", "ran out"),
    ):
        browser.click("#story button", result)
        browser.shows("#task", reason)
        browser.shows("#story [aria-current]", reason)
    assert browser.text("#story .heading").count("Episode") == 1
    browser.click("#story .wrong", "No longer believed: (on b c)")
    browser.shows("#answer", "(on b c) is false, because")
    browser.click("#story button", "The task succeeded")
    page.check_beliefs_add_up(browser)
    browser.shows("#estimates", "each unit of reach")
    browser.shows("#scene text", "c (hidden)")
    page.check_labels(browser, [f"{spot:02}" for spot in range(1, 25)])
    browser.click("#story button", "(pickup b) succeeded")
    browser.shows("#scene text", "b (held)")
    browser.click("#story button", "Chose (advance a b)")
    browser.shows("#answer", "(pickup a) is in flight")
    browser.click("#forward")
    browser.shows("#outlook", "once (pickup a) succeeds")
    browser.click("#candidates .literal")
    browser.shows("#answer", "(advance a b) is being carried out")
    browser.ask("(stack ?x ?x)")
    browser.shows("#answer", "does not apply")
    assert "set aside" not in browser.text("#answer")
    page.check_address(browser)
    page.check_phone_and_keyboard(browser)


@pytest.mark.usefixtures("vision_messages")
def test_the_page_tells_of_a_node_run_live_and_from_its_bag(graph, browser, tmp_path):
    blocks = find_domain("blocks").read_text()
    (tmp_path / "far.icarus").write_text(
        blocks.replace(" :duration 3)", " :features ((reach ?x)) :duration 3)", 1)
    )
    text = (
        "domain: far.icarus\ntowers: [[a, b], [c]]\ncamera: overhead\ngoal: [(on b c), (on a b)]\n"
    )
    world = write_world(tmp_path, text + "disturbances: [{knock: b, once_on: c, after: 2.6}]")
    viewer, port = start_viewer(graph)
    browser.driver.get(f"http://127.0.0.1:{port}/")
    browser.shows("#notice", "Waiting for the agent")
    browser.click("#play")
    agent = graph.start(
        "agent", world=world, camera=True, use_sim_time=True, record=tmp_path / "bag"
    )
    browser.shows("#idle", "the clock stands still")
    graph.start("simulator", world=world, camera=True, speed=2)
    browser.shows("#task", "The task succeeded")
    assert graph.result(graph.send_task(goal=["(onn a b)"])).result == "invalid"
    assert graph.result(graph.send_task(goal=["(on c a)"], timeout=0.01)).result == "failed"
    browser.shows("#idle", "there is no task")
    browser.shows("#task", "The task failed")
    assert browser.text("#status") == "The present"

    agent.send_signal(signal.SIGSTOP)
    browser.shows("#status", "The agent is silent")
    check_the_story(browser)
    browser.shows("#status", "The past")
    browser.shows("#notice", "Nothing has come from the agent")
    agent.send_signal(signal.SIGCONT)
    for process in (agent, viewer):
        process.terminate()
        graph.exit_code(process)
    browser.shows("#status", "Disconnected")
    start_viewer(graph, port)
    graph.start("agent", use_sim_time=True)
    browser.shows("#status", "The present")
    browser.shows("#task", "None")  # The rest depends on whether the first cycle was heard.
    assert "The task failed" not in browser.text("#task")

    with page.viewing(browser, tmp_path / "bag"):
        check_the_story(browser)
    with page.viewing(browser, page.cut_off(tmp_path / "bag")):
        browser.shows("#notice", "This recording is incomplete")


def test_the_page_and_the_markers_follow_a_live_run_past_a_stalled_client(graph, browser):
    _, port = start_viewer(graph)
    with socket.create_connection(("127.0.0.1", port)) as stalled:
        stalled.send(b"GET /frame")
        browser.driver.get(f"http://127.0.0.1:{port}/")
        graph.start("simulator", world="sussman", speed=4)
        graph.start("agent", use_sim_time=True)
        browser.shows("#idle", "there is no task")
        graph.result(graph.send_task(goal=["(on a b)", "(on b c)"]))
    browser.shows("#story", "The task succeeded")
    assert browser.text("#story").count(") succeeded after") == 6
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
            "holds is nothing"
            in graph.call("icarus_ros/srv/Why", "agent/why", question="(lifted a)").answer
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
