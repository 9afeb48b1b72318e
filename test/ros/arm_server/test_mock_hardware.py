"""The agent and the arm server on mock hardware, whose fingers close through everything."""

import pytest
from std_msgs.msg import String

from icarus_ros.robot.arm import PARALLEL_COMMAND, TRAJECTORY
from icarus_ros.ros.interfaces import LATEST
from support.mock_arm import MockArm
from support.stage import Stage

GRIPPER = (
    PARALLEL_COMMAND,
    "robotiq_gripper_controller/gripper_cmd",
    "robotiq_85_left_knuckle_joint",
)
MOCK = "mock_components/GenericSystem"


@pytest.fixture
def config(tmp_path, vision_messages):
    pytest.importorskip("control_msgs")
    (tmp_path / "robot.yaml").write_text(
        "frame: world\nworkspace: {x: [0.3, 0.7], y: [-0.3, 0.3], z: [0, 0.3]}\n"
        "arm: {controller: arm_controller, tool: link6, fingertips: 0.163, "
        "mock_ready: [0, -0.5, -0.9, 0, 1.4, 0], gripper: {preset: robotiq_2f_85, closes_along: y}}\n"
        "fixed: (table table z 0)"
    )
    return tmp_path / "robot.yaml"


def test_a_first_move_needs_no_camera_and_is_not_stored_as_real(graph, config, tmp_path):
    robot = MockArm(graph, *GRIPPER, closed=0.7929, plugin=MOCK)
    robot.joints["joint5"] -= 1  # The hand does not point down.
    graph.start("arm_server", config=config, mock=True)
    attempts = graph.attempts()
    graph.add_agent(config=config, mock=True, intention="(pickup red)")
    graph.until(lambda: attempts)
    assert (attempts[0].verdict, attempts[0].origin) == ("succeeded", "simulated")
    assert {kind for kind, _ in robot.goals} == {TRAJECTORY, PARALLEL_COMMAND}
    assert not list(tmp_path.rglob("real*"))


def test_mock_hardware_stops_both_nodes_unless_they_are_told_of_it(graph, config):
    robot = MockArm(graph, *GRIPPER, plugin=MOCK)
    for process in [graph.start(node, config=config) for node in ("arm_server", "agent")]:
        assert graph.exit_code(process) == 2
        assert "launch with mock:=true" in graph.log(process)
    assert not robot.goals


def test_simulated_blocks_are_never_shown_to_an_arm_that_may_be_real(graph, config):
    MockArm(graph, *GRIPPER, plugin="maker_driver/Hardware")
    process = graph.start("arm_server", config=config, mock=True)
    assert graph.exit_code(process) == 2
    assert "this arm may be real" in graph.log(process)
    assert "a simulated table has" not in graph.log(process)


def test_no_goal_is_sent_while_a_urdf_is_on_its_way(graph):
    description = graph.node.create_publisher(String, "robot_description", LATEST)
    stage = Stage(graph)
    graph.send_task(goal=["(lifted a)"])
    stage.idles("which says whether the robot is mock hardware")
    assert not stage.requests
    description.publish(String(data="<robot/>"))
    graph.until(lambda: stage.requests)
    graph.spin(0.1)  # The server begins on the goal.
