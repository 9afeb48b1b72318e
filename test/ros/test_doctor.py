"""Only the transport. `test/doctor/` has the judging."""

import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from click.testing import CliRunner
from rclpy.action import ActionServer
from rclpy.lifecycle import LifecycleNode

from icarus_ros.cli.main import main
from icarus_ros.doctor.finding import Verdict
from icarus_ros.robot.config import load_robot
from icarus_ros.ros.doctor.node import LaunchArguments, examine
from icarus_ros.ros.interfaces import LATEST, find_type, make
from support.messages import BOX, detection, detections

DOMAIN = """
(drive () :action ((*drive)))
(ring () :action ((*ring)))
(say () :action ((*say)))
"""
CONFIG = f"""
domain: job.icarus
frame: base
{BOX}
perception:
  - {{preset: detection3d, topic: seen}}
  - {{topic: door, type: std_msgs/msg/Bool, kind: door, name: d, attributes: {{open: data}}, silent: true}}
  - {{topic: odd, type: absent_msgs/msg/Odd, kind: odd, name: o, attributes: {{value: data}}}}
actions:
  drive: {{server: go, type: nav2_msgs/action/NavigateToPose, goal: {{}}}}
  ring: {{service: ring, type: std_srvs/srv/Trigger}}
  say: {{topic: say, type: std_msgs/msg/String, message: {{data: hello}}}}
"""


@pytest.mark.usefixtures("vision_messages")
def test_the_doctor_reads_a_live_graph_and_leaves_it_alone(graph, tmp_path):
    (tmp_path / "job.icarus").write_text(DOMAIN)
    (tmp_path / "robot.yaml").write_text(CONFIG)
    node = graph.node
    used = []
    camera = node.create_publisher(find_type("vision_msgs/msg/Detection3DArray"), "seen", 10)
    seen = [detection((0.5, 0, 0.02), make=make)]
    node.create_timer(0.05, lambda: camera.publish(detections(time.time(), seen, "base", make)))
    door = node.create_publisher(find_type("std_msgs/msg/Bool"), "door", LATEST)
    door.publish(door.msg_type())
    node.create_publisher(find_type("tf2_msgs/msg/TFMessage"), "tf_static", 10)
    node.create_subscription(find_type("std_msgs/msg/String"), "say", used.append, 10)
    navigator = LifecycleNode("navigator", namespace=graph.namespace, context=graph.context)
    graph.executor.add_node(navigator)
    ActionServer(navigator, find_type("nav2_msgs/action/NavigateToPose"), "go", used.append)
    for each in (node, navigator):
        each.create_service(
            find_type("std_srvs/srv/Trigger"), "ring", lambda *call: used.append(call)
        )

    launch = LaunchArguments(graph.namespace)
    talkers = set()
    with ThreadPoolExecutor() as pool:
        visit = pool.submit(examine, *load_robot(tmp_path / "robot.yaml"), launch, 4)
        while not visit.done():
            graph.spin(0.2)
            talkers |= {
                each.node_name for each in node.get_publishers_info_by_topic("/parameter_events")
            }
            talkers |= {each.node_name for each in node.get_publishers_info_by_topic("/rosout")}

    found = {each.thing.replace(graph.namespace, ""): each for each in visit.result()}
    sound = {thing for thing, finding in found.items() if finding.verdict is Verdict.OK}
    assert sound == {"topic /seen", "topic /door", "topic /say", "node /agent"}
    assert "absent_msgs installed" in found["topic /odd"].words
    assert "Volatile publisher" in found["topic /tf_static"].words
    assert found["server /go"].words.endswith("/navigator is unconfigured")
    assert "2 servers share the name" in found["service /ring"].words
    assert not used
    assert not any("doctor" in name for name in talkers)


def test_without_ros_the_doctor_says_so(monkeypatch):
    monkeypatch.setitem(sys.modules, "rclpy", None)
    done = CliRunner().invoke(main, ["doctor", "ur5e"])
    assert (done.exit_code, "ROS is not sourced" in done.output) == (2, True)
