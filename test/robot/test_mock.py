import pytest

from icarus_ros.robot.config import load_robot
from icarus_ros.robot.mock import block_names, with_mock_table
from icarus_ros.shipped import DATA, find_robot
from support.command import icarus

SHIPPED = sorted(path.stem for path in (DATA / "config" / "robots").glob("*.yaml"))
DOOR = (
    "  - {topic: door, type: std_msgs/msg/Bool, kind: door, name: front, attributes: {open: data}}"
)


def edited(tmp_path, old, new):
    text = find_robot("ur5e").read_text()
    assert old in text
    (tmp_path / "robot.yaml").write_text(text.replace(old, new))
    return load_robot(tmp_path / "robot.yaml")[0]


@pytest.mark.parametrize("name", SHIPPED)
def test_a_shipped_config_is_found_by_name_names_its_launch_file_and_fits_any_namespace(name):
    robot, _ = load_robot(find_robot(name.upper()))
    assert "ros2 launch" in find_robot(name).read_text()
    names = [source.topic for source in robot.perception.sources]
    names += [robot.arm.controller, robot.arm.description, *robot.arm.joint_states]
    assert not any(each.startswith("/") for each in names)


def test_a_command_takes_a_shipped_config_by_name():
    icarus("check", "--config", "fr3", "--strict")
    assert "did you mean 'ur5e'?" in icarus("check", "--config", "ur5", expect=2).stderr


def test_the_fr3_reads_its_fingers_where_the_driver_tells_the_truth():
    robot, _ = load_robot(find_robot("fr3"))
    assert "joint_states" not in robot.arm.joint_states
    assert robot.arm.hand_source().topic == "franka_gripper/joint_states"


def test_the_table_takes_the_place_of_the_camera_and_the_hand_but_of_no_other_sensor(tmp_path):
    robot = edited(tmp_path, "perception:", f"perception:\n{DOOR}")
    mock = with_mock_table(robot)
    topics = [source.topic for source in mock.perception.sources]
    assert topics == ["door", "mock/detections", "mock/joint_states"]
    assert mock.expected == {"red", "green", "blue", "front"}


def test_the_table_has_the_blocks_that_the_config_names(tmp_path):
    assert block_names(edited(tmp_path, "{name: green}", "{name: Lid}")) == ["red", "Lid", "blue"]
    tray = edited(tmp_path, "{name: green}", "{name: tray, kind: tray}")
    assert block_names(tray) == ["red", "blue"]


@pytest.mark.parametrize("name", SHIPPED)
def test_a_shipped_config_swings_to_ready_only_on_mock_hardware(name):
    robot, _ = load_robot(find_robot(name))
    assert robot.arm.ready == ()
    assert bool(with_mock_table(robot).arm.ready) == (name != "fr3")
