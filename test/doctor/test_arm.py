import re
import sys
from types import SimpleNamespace

import pytest

from icarus_ros.bags.types import make
from icarus_ros.doctor.finding import Verdict
from icarus_ros.doctor.graph import NodeState, Role
from icarus_ros.errors import IcarusError
from icarus_ros.messages.conversion import PERCEPTS, header_message, percepts_message
from icarus_ros.perception.frames import TF_TYPE
from icarus_ros.robot.arm import COMMAND, CONTROLLER_STATE, TRAJECTORY
from icarus_ros.shipped import find_arm
from icarus_ros.sim.models import XARM6
from support.examined import Examined
from support.messages import joints, transforms

CONFIG = find_arm("xarm6").read_text()
JOINTS = "sensor_msgs/msg/JointState"
FINGER = XARM6.fingers.joint
HOME = {**XARM6.joints, FINGER: 0.0}
STATE = "topic /arm_controller/controller_state"
URDF = "topic /robot_description"
POSE = "the arm's pose"


def without_meshes(urdf):
    """Reading them takes most of a test's time. The links are then taken for capsules."""
    return re.sub(r"<collision>.*?</collision>", "", urdf, flags=re.S)


def on_mock_hardware(names):
    plugin = "<hardware><plugin>mock_components/GenericSystem</plugin></hardware>"
    section = plugin + "".join(f'<joint name="{name}"/>' for name in names)
    urdf = without_meshes(XARM6.description())
    return urdf.replace("</robot>", f"<ros2_control>{section}</ros2_control></robot>")


def reporting(angles, behind=0.0):
    def report(time):
        point = SimpleNamespace(positions=list(angles.values()))
        header = header_message(make, time - behind)
        return SimpleNamespace(
            header=header, joint_names=list(angles), feedback=point, reference=point
        )

    return report


@pytest.fixture
def arm(tmp_path):
    def examine(config=CONFIG, urdf=None, states=HOME, controller=None, mock=False):
        examined = Examined(tmp_path, config, mock=mock)
        description = SimpleNamespace(data=urdf or without_meshes(XARM6.description()))
        examined.publish("percepts", PERCEPTS, lambda now: percepts_message(make, now, "", []))
        examined.publish("robot_description", "std_msgs/msg/String", lambda _: description, every=0)
        examined.publish("joint_states", JOINTS, lambda now: joints(now, **states))
        report = controller or reporting({joint: states.get(joint, 0) for joint in XARM6.joints})
        examined.publish("arm_controller/controller_state", CONTROLLER_STATE, report)
        examined.add(Role.ACTION_SERVER, "arm_controller/follow_joint_trajectory", TRAJECTORY)
        examined.add(Role.ACTION_SERVER, "gripper_controller/gripper_cmd", COMMAND, "/fingers")
        return examined

    return examine


def test_a_sound_arm_has_a_line_for_each_joint(arm):
    examined = arm(urdf=XARM6.description())
    found = examined.look(2)
    assert examined.all_sound
    assert [thing for thing in found if thing.startswith("joint")] == [f"joint {j}" for j in HOME]
    assert "there is a way to `rest`" in found[POSE].words


@pytest.mark.parametrize(
    ("change", "thing", "words"),
    [
        ({"config": re.sub(r"tool: \w+", "tool: flange", CONFIG)}, URDF, "unknown link 'flange'"),
        ({"urdf": re.sub(r'filename="[^"]*/', 'filename="/absent/', XARM6.description())}, URDF, "cannot read /absent/"),
        ({"config": re.sub(r"rest: .*", "rest: [1.5, 0, 0.3]", CONFIG)}, POSE, "cannot reach"),
        ({"config": CONFIG.replace("x: [-0.4, 0.8]", "x: [1.3, 1.7]")}, POSE, "cannot reach the workspace"),
        ({"states": {**HOME, "joint5": HOME["joint5"] + 1}}, POSE, "degrees from pointing down"),
        ({"states": {**XARM6.joints, f"left_{FINGER}": 0}}, f"joint {FINGER}", f"near name is left_{FINGER}"),
        ({"controller": reporting({**XARM6.joints, "rail": 0})}, STATE, "also has rail"),
        ({"controller": reporting({"joint1": 0})}, STATE, "lacks joint2, "),
        ({"controller": reporting(XARM6.joints, behind=0.4)}, STATE, "0.4 s old"),
        ({"controller": reporting({**XARM6.joints, "joint1": 0.5})}, STATE, "broadcaster stopped?"),
        ({"urdf": on_mock_hardware(HOME)}, "hardware", "launch with mock:=true"),
        ({"mock": True}, "hardware", "this arm may be real"),
        ({"config": CONFIG.replace("frame: world", "frame: link3")}, URDF, "moves with the robot's joints"),
    ],
)  # fmt: skip
def test_an_arm_that_the_arm_server_would_refuse_is_given_its_cause(arm, change, thing, words):
    assert words in arm(**change).faults(2)[thing]


def test_a_level_hand_is_no_fault_if_the_arm_has_a_ready(arm):
    config = CONFIG.replace("  rest:", f"  ready: {list(XARM6.joints.values())}\n  rest:")
    found = arm(config, states={**HOME, "joint5": HOME["joint5"] - 1}).look(2)
    assert (found[POSE].verdict, "go to `ready`" in found[POSE].words) == (Verdict.OK, True)


def test_the_first_of_a_grippers_servers_that_is_there_counts(arm):
    servers = "    server: [real/gripper, gripper_controller/gripper_cmd]\n"
    examined = arm(CONFIG.replace("    preset: gripper_command\n", servers))
    assert "server /gripper_controller/gripper_cmd" in examined.look(2)
    assert examined.all_sound


def test_a_mock_arm_needs_no_camera_and_no_gripper_until_the_arm_server_runs(arm):
    config = CONFIG.replace("  rest:", "  joint_states: [joint_states, fingers]\n  rest:")
    examined = arm(config, on_mock_hardware(XARM6.joints), XARM6.joints, mock=True)
    del examined.endpoints[Role.ACTION_SERVER]["/gripper_controller/gripper_cmd"]
    assert not examined.faults(2)
    assert examined.look(0.1)[POSE].is_sound
    examined.nodes.append("/arm_server")
    assert list(examined.faults(0.1)) == ["topic /mock/detections", "topic /mock/joint_states"]


def test_mock_hardware_is_found_without_an_arm_section_too(tmp_path):
    examined = Examined(tmp_path, CONFIG.partition("arm:")[0])
    urdf = SimpleNamespace(data=on_mock_hardware(HOME))
    examined.publish("robot_description", "std_msgs/msg/String", lambda _: urdf, every=0)
    assert "whole robot on mock hardware" in examined.faults(0.1)["hardware"]


def test_a_frame_outside_the_urdf_needs_a_transform(arm):
    examined = arm(CONFIG.replace("frame: world", "frame: table"))
    assert list(examined.faults(1)) == ["transform world to table"]
    assert examined.look(0.1)[POSE].verdict is Verdict.UNCHECKED
    examined.publish("/tf", TF_TYPE, lambda now: transforms(now, "table", "world", (0, 0, 0)))
    examined.look(2)
    assert examined.all_sound


def test_two_publishers_are_a_fault_only_for_the_joints_on_which_they_disagree(arm):
    examined = arm()
    examined.publish(
        "joint_states", JOINTS, lambda now: joints(now, **{**HOME, FINGER: 0.85}), 3, "/gui"
    )
    faults = examined.faults(2)
    assert list(faults) == [f"joint {FINGER}"]
    assert "disagree: /driver, /gui" in faults[f"joint {FINGER}"]


def test_an_inactive_controller_is_found_though_its_action_is_there(arm):
    examined = arm()
    examined.options = {"states": {"/fingers": NodeState("inactive", "/manager")}}
    (said,) = examined.faults(2).values()
    assert "set_controller_state fingers active -c /manager" in said


def test_an_inactive_broadcaster_is_found_behind_a_node_that_repeats_its_last_word(arm):
    examined = arm()
    examined.add(Role.SUBSCRIBER, "raw/joint_states", JOINTS)
    examined.publish("raw/joint_states", JOINTS, node="/broadcaster")
    assert not examined.faults(2)
    examined.options = {"states": {"/broadcaster": NodeState("inactive", "/manager")}}
    assert "/broadcaster is inactive" in examined.faults(0.1)["topic /joint_states"]


def test_a_moving_arm_is_not_blamed_for_joint_states_that_trail_it(arm):
    examined = arm(controller=reporting({**XARM6.joints, "joint1": 0.5}))
    examined.nodes.append("/agent")
    examined.options = {"busy": {"/arm_controller/follow_joint_trajectory"}}
    assert not examined.faults(0.5)


def test_only_the_arm_server_may_serve_move(arm):
    examined = arm()
    examined.add(Role.ACTION_SERVER, "move", "icarus_ros/action/Move", "/arm_server")
    assert not examined.faults(2)
    examined.add(Role.ACTION_SERVER, "move", "icarus_ros/action/Move", "/simulator")
    assert "/simulator serves it" in examined.faults(0.1)["server /move"]


def test_a_source_on_one_of_the_arms_topics_is_refused(arm):
    with pytest.raises(IcarusError, match="/robot_description is both"):
        arm(CONFIG + "perception: [{preset: detection3d, topic: /robot_description}]")


def test_without_pinocchio_the_arm_is_a_fault_and_the_rest_is_checked(arm, monkeypatch):
    monkeypatch.setitem(sys.modules, "icarus_ros.doctor.arm", None)
    examined = arm()
    assert "Install Pinocchio" in examined.faults(2)["arm"]
    assert examined.look(0.1)["topic /percepts"].is_sound


def test_a_mock_table_that_cannot_be_laid_is_a_fault(arm):
    config = CONFIG + "fixed: (table table z -0.1)"
    examined = arm(config, on_mock_hardware(HOME), mock=True)
    assert "give both the height of the table's top" in examined.faults(2)[POSE]


def test_a_wrong_controller_is_pointed_to_the_active_one(arm):
    examined = arm(CONFIG.replace("controller: arm_controller", "controller: other"))
    examined.add(Role.ACTION_SERVER, "scaled/follow_joint_trajectory", TRAJECTORY, "/scaled")
    examined.options = {"states": {"/scaled": NodeState("active", "/manager")}}
    advice = examined.faults(2)["server /other/follow_joint_trajectory"]
    assert "If the active scaled moves this arm" in advice
