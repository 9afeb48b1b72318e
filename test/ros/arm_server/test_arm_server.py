"""The arm server as a process, on mock drivers and on the simulator's controllers."""

import pytest
from action_msgs.msg import GoalStatus
from rclpy.action import ActionClient

from icarus_ros.arm.mover import LEFT_ALONE_SECONDS
from icarus_ros.messages.conversion import move_goal_fields, tf_message
from icarus_ros.messages.move import MoveGoal, Pose
from icarus_ros.robot.arm import COMMAND, FRANKA_GRASP, FRANKA_MOVE, PARALLEL_COMMAND, TRAJECTORY
from icarus_ros.ros.interfaces import HISTORY, LATEST, find_type, make
from support.mock_arm import MockArm
from support.worlds import write_world

MOVE = "icarus_ros/action/Move"
ROBOTIQ = "robotiq_gripper_controller/gripper_cmd", "robotiq_85_left_knuckle_joint", 0.0, 0.7929
XARM_MOCK = "xarm_gripper_traj_controller/follow_joint_trajectory", "drive_joint", 0.0, 0.85
FRANKA = "franka_gripper", "fr3_finger_joint1", 0.04, 0.0


@pytest.fixture(autouse=True)
def messages():
    pytest.importorskip("control_msgs")


class Client:
    def __init__(self, graph, preset="robotiq_2f_85", frame="world", **parameters):
        self.graph = graph
        self.config = graph.folder / "robot.yaml"
        self.config.write_text(
            f"frame: {frame}\nworkspace: {{x: [0, 0.9], y: [-0.5, 0.5], z: [0, 0.5]}}\n"
            "arm: {controller: arm_controller, tool: link6, fingertips: 0.163, "
            f"gripper: {{preset: {preset}, closes_along: y}}}}"
        )
        self.process = graph.start("arm_server", config=self.config, **parameters)
        self.client = ActionClient(graph.node, find_type(MOVE), "move")

    def send(self, target=(0.5, 0.2, 0.02), release=True):
        self.graph.until(self.client.server_is_ready)
        goal = MoveGoal("a", Pose(0.5, 0, 0.02), (0.04,) * 3, Pose(*target), release)
        return self.graph.wait(
            self.client.send_goal_async(find_type(MOVE).Goal(**move_goal_fields(make, goal, 0, "")))
        )

    def send_until_accepted(self):
        """The server may not have heard yet that the robot is in order again."""

        def accepted():
            handle = self.send()
            return handle if handle.accepted else None

        return self.graph.until(accepted)

    def ending(self, handle):
        answer = self.graph.wait(handle.get_result_async())
        return answer.status, answer.result.fault, answer.result.message

    def rejection(self, **goal):
        assert not self.send(**goal).accepted
        return self.graph.trigger("move/last_rejection").message


@pytest.mark.parametrize(
    ("preset", "kind", "gripper", "grip"),
    [
        ("robotiq_2f_85", PARALLEL_COMMAND, ROBOTIQ, "hang"),
        ("robotiq_2f_85", COMMAND, ROBOTIQ, "stall"),
        ("franka", FRANKA_GRASP, FRANKA, "succeed"),
    ],
)
def test_each_kind_of_gripper_grasps_however_its_goal_ends_and_is_never_cancelled(
    graph, preset, kind, gripper, grip
):
    pytest.importorskip(kind.partition("/")[0])
    robot = MockArm(graph, kind, *gripper)
    client = Client(graph, preset)
    robot.grip = grip
    assert client.ending(client.send()) == (GoalStatus.STATUS_SUCCEEDED, False, "")
    (_, close), (opening, _) = (goal for goal in robot.goals if goal[0] != TRAJECTORY)
    assert (opening, robot.cancels) == (FRANKA_MOVE if preset == "franka" else kind, [])
    if preset == "franka":
        assert (close.force, close.width + close.epsilon.outer) == (20, 0.08)
        robot.grip = "abort"
        assert client.ending(client.send())[2].endswith(
            "franka_gripper/grasp failed: it is not homed"
        )


def test_a_gripper_may_be_a_trajectory_controller_on_the_second_of_its_servers(graph):
    robot = MockArm(graph, TRAJECTORY, *XARM_MOCK)
    client = Client(graph, "xarm")
    assert client.ending(client.send((0.5, 0, 0.1), release=False))[::2] == (
        GoalStatus.STATUS_SUCCEEDED,
        "",
    )
    sent = [goal.trajectory for _, goal in robot.goals]
    fingers = [each.points[0].positions[0] for each in sent if each.joint_names == ["drive_joint"]]
    assert fingers == [0, 0.85, 0.85]


def test_a_robot_that_is_out_of_order_gives_a_clear_result_and_is_sent_nothing_more(graph):
    robot = MockArm(graph, COMMAND, *ROBOTIQ)
    client = Client(graph)

    def ending(trouble=lambda: None):
        robot.goals.clear()
        handle = client.send_until_accepted()
        graph.until(lambda: robot.goals or not robot.accepting)
        trouble()
        status, fault, message = client.ending(handle)
        sent = len(robot.goals)
        graph.spin(0.2)
        assert (status, len(robot.goals)) == (GoalStatus.STATUS_ABORTED, sent)
        return fault, message.replace(graph.namespace, ""), sent

    name = "/arm_controller/follow_joint_trajectory"
    graph.until(client.client.server_is_ready)
    robot.accepting = False
    assert ending() == (
        True,
        f"{name} refused a trajectory; is it active, and has it just these joints?",
        0,
    )
    robot.accepting = True
    robot.arm = "abort"
    assert ending() == (False, f"{name} aborted: joint2 is off the path", 1)
    robot.arm = "hang"
    fault, message, sent = ending(lambda: setattr(robot, "reporting", False))
    assert (fault, "/joint_states has stopped giving" in message, sent, robot.cancels) == (
        True,
        True,
        1,
        [TRAJECTORY],
    )
    assert "has stopped giving" in client.rejection()
    robot.reporting = True
    fault, message, sent = ending(robot.controller.destroy)
    assert (fault, sent) == (True, 1)
    assert "went away" in message or "has not moved" in message


def test_a_motion_sent_on_the_controllers_topic_is_a_fault_and_is_not_stopped(graph):
    robot = MockArm(graph, COMMAND, *ROBOTIQ)
    client = Client(graph)
    kind = find_type("trajectory_msgs/msg/JointTrajectory")
    topic = graph.node.create_publisher(kind, "arm_controller/joint_trajectory", 1)
    robot.arm = "hang"
    handle = client.send()
    graph.until(lambda: robot.goals and topic.get_subscription_count())
    topic.publish(kind())
    graph.spin(0.3)
    robot.joints["joint1"] += 1.0
    assert client.ending(handle) == (
        GoalStatus.STATUS_ABORTED,
        True,
        "another client has taken over the controller",
    )
    assert not robot.cancels


def test_no_trajectory_starts_from_a_pose_that_the_joint_states_only_repeat(graph):
    robot = MockArm(graph, COMMAND, *ROBOTIQ)
    client = Client(graph)
    robot.frozen = dict(robot.joints)
    graph.until(client.client.server_is_ready)
    robot.joints["joint1"] += 0.5
    graph.spin(LEFT_ALONE_SECONDS + 0.5)
    handle = client.send()
    reason = client.ending(handle)[2] if handle.accepted else client.rejection()
    assert not robot.goals
    assert reason.endswith("has the joint state broadcaster stopped?")
    robot.frozen = {}
    robot.arm = "hang"
    client.send_until_accepted()
    _, goal = graph.until(lambda: robot.goals)[0]
    assert goal.trajectory.points[0].positions[0] == 0.5


def test_nothing_is_carried_while_a_command_to_open_is_outstanding(graph):
    robot = MockArm(graph, COMMAND, *ROBOTIQ)
    client = Client(graph)
    robot.grip = "stick"
    assert client.ending(client.send((0.5, 0.03, 0.02))) == (
        GoalStatus.STATUS_ABORTED,
        True,
        "the gripper has not opened in 8 s; "
        "it neither moves nor answers, as when its controller is inactive",
    )
    assert client.rejection() == "fault: the gripper has not ended an earlier command to open"


def test_a_server_that_is_stopped_leaves_no_trajectory_running(graph):
    robot = MockArm(graph, COMMAND, *ROBOTIQ)
    client = Client(graph)
    robot.arm = "hang"
    client.send()
    graph.until(lambda: robot.goals)
    client.process.terminate()
    assert (graph.exit_code(client.process), robot.cancels) == (0, [TRAJECTORY])


def test_a_dry_run_shows_the_path_and_moves_nothing(graph):
    robot = MockArm(graph, COMMAND, *ROBOTIQ)
    client = Client(graph, dry_run=True)
    paths = graph.listen("visualization_msgs/msg/Marker", "arm_server/path", LATEST)
    assert client.rejection().startswith("dry run: the arm would move for")
    lowest = sorted(graph.until(lambda: paths)[-1].points, key=lambda point: point.z)[0]
    assert (lowest.x, lowest.y, lowest.z) == pytest.approx((0.5, 0, 0.02))
    assert "outside the workspace" in client.rejection(target=(0.5, 0.6, 0.02))
    graph.until(lambda: not paths[-1].points)
    assert not robot.goals


def test_it_says_what_it_waits_for_and_finds_a_frame_through_the_transforms(graph):
    pytest.importorskip("tf2_msgs")
    robot = MockArm(graph, COMMAND, *ROBOTIQ)
    client = Client(graph, frame="bench")
    graph.until(
        lambda: "waiting: no transform from 'world' to 'bench'" in graph.log(client.process)
    )
    assert not client.client.server_is_ready()
    frames = graph.node.create_publisher(find_type("tf2_msgs/msg/TFMessage"), "tf_static", HISTORY)
    frames.publish(tf_message(make, 0, "world", "bench", (0, 0.3, 0), (0, 0, 0, 1)))
    assert (
        client.ending(client.send((0.5, 0, 0.1), release=False))[0] == GoalStatus.STATUS_SUCCEEDED
    )
    assert robot.joints["joint1"] == pytest.approx(
        0.668, abs=0.002
    )  # Towards (0.38, 0.3) from the base.


@pytest.mark.usefixtures("vision_messages")
def test_simulator_arm_server_and_agent_build_a_tower_through_the_camera_despite_an_inactive_controller(
    graph,
):
    shared = {"world": "tower", "arm": "xarm6", "camera": True}
    graph.start("simulator", speed=3, **shared)
    graph.towers()  # Once it answers, its services are known.
    assert not any(
        name.endswith("/move/_action/send_goal")
        for name, _ in graph.node.get_service_names_and_types()
        if name.startswith(graph.namespace)
    )
    arm = graph.start("arm_server", arm="xarm6", use_sim_time=True)
    graph.until(lambda: "serving" in graph.log(arm))
    assert graph.call("std_srvs/srv/SetBool", "simulator/activate", data=False).success
    attempts = graph.attempts()
    agent = graph.start("agent", use_sim_time=True, exit_when_done=True, max_tries=100, **shared)
    graph.until(lambda: attempts)
    assert (attempts[0].verdict, "active" in attempts[0].reason) == ("lost", True)
    graph.call("std_srvs/srv/SetBool", "simulator/activate", data=True)
    graph.until(lambda: agent.poll() is not None, patience=300)
    assert (agent.returncode, graph.towers()) == (0, [list("dcba")])


def test_an_agents_dry_run_is_previewed_and_a_rejection_reaches_its_attempt(graph, tmp_path):
    world = write_world(
        tmp_path, "towers: [[a], [b]]\nblocks: {a: {at: [0.39, -0.67]}}\nintention: (pickup a)"
    )
    graph.start("simulator", world=world, arm="xarm6")
    graph.start("arm_server", arm="xarm6", use_sim_time=True)
    dry = graph.start("agent", use_sim_time=True, dry_run=True, intention="(pickup b)")
    graph.until(lambda: "dry run: for (pickup b), the arm would move for" in graph.log(dry))
    reason = graph.result(graph.send_task(intention="(pickup b)")).reason
    assert "of (pickup b); for (pickup b), the arm would move for" in reason
    dry.terminate()
    graph.exit_code(dry)
    attempts = graph.attempts()
    graph.start("agent", world=world, use_sim_time=True)
    attempt = graph.until(lambda: attempts)[0]
    assert attempt.verdict == "rejected"
    assert "cannot reach" in attempt.reason or "would jump" in attempt.reason
