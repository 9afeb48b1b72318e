"""The arm's shape comes from its URDF, and the config must agree with that."""

import math
import re
from xml.etree import ElementTree

import numpy as np
import pytest

from icarus_ros.arm.pick_and_place import StepKind
from icarus_ros.errors import IcarusError
from icarus_ros.messages.move import Obstacle, Pose
from icarus_ros.robot.config import load_robot
from icarus_ros.shipped import find_arm
from icarus_ros.sim.models import PANDA, XARM6
from support.arms import Planner

ROBOTIQ = """frame: world
workspace: {x: [0, 1], y: [-1, 1], z: [0, 1]}
arm:
  controller: arm_controller
  tool: link6
  gripper: {preset: robotiq_2f_85, closes_along: y}
"""
PANDAS = find_arm("panda").read_text()


@pytest.fixture
def load(tmp_path):
    def load(name, urdf, config):
        (tmp_path / "robot.yaml").write_text(config)
        return Planner(name, urdf, load_robot(tmp_path / "robot.yaml")[0].arm)

    return load


def without_gripper():
    """An xArm6 that ends at its flange, as a UR's stock URDF does."""
    robot = ElementTree.fromstring(XARM6.description())
    kept = {"world", "link_base", *(f"link{n}" for n in range(1, 7))}
    for each in list(robot):
        link = each.find("child").get("link") if each.tag == "joint" else each.get("name")
        if link not in kept:
            robot.remove(each)
    return ElementTree.tostring(robot, encoding="unicode")


def with_shape(link, shape):
    robot = ElementTree.fromstring(PANDA.description())
    element = robot.find(f"link[@name='{link}']")
    element.remove(element.find("collision"))
    if shape:
        element.append(
            ElementTree.fromstring(f"<collision><geometry>{shape}</geometry></collision>")
        )
    return ElementTree.tostring(robot, encoding="unicode")


def test_fingertips_that_leave_out_the_grippers_coupling_are_refused(load):
    with pytest.raises(IcarusError, match=r"robot.yaml:7:15: arm.fingertips: .* needs 0\.164"):
        load("xarm6", without_gripper(), ROBOTIQ + "  fingertips: 0.15\n")


def test_a_urdf_that_leaves_out_the_grippers_coupling_is_refused(load):
    with pytest.raises(
        IcarusError, match=r"arm.gripper: the fingers end 0\.175 m .* 0\.186 m long"
    ):
        load("xarm6", XARM6.description(), ROBOTIQ.replace("y}", "y, length: 0.186}"))


def test_without_a_gripper_in_the_urdf_the_preset_gives_the_hand(load):
    planner = load("xarm6", without_gripper(), ROBOTIQ)
    flange = planner.arm.frames(planner.angles)[-1, :3, 3]
    assert math.dist(flange, planner.arm.position(planner.angles)) == pytest.approx(0.164)
    assert "the hand by boxes from the gripper's keys" in planner.arm.body.describe()
    assert planner.plan().legs
    lamp = Obstacle("lamp", Pose(0.53, 0.03, 0.1), (0.01,) * 3)
    with pytest.raises(IcarusError, match="the hand would touch lamp"):
        planner.plan(obstacles=[lamp])


@pytest.mark.parametrize(
    ("more", "complaint"),
    [
        ("", "arm: the URDF has no shapes for the fingers, so give `fingertips`"),
        ("  fingertips: 0\n", "arm.fingertips: this puts them 0.000 m beyond the arm's last joint"),
    ],
)
def test_a_gripper_that_neither_the_urdf_nor_a_preset_knows_needs_its_fingertips(
    load, more, complaint
):
    own = "parallel_gripper_command, joint: finger, open: 1, closed: 0, width: 0.08"
    with pytest.raises(IcarusError, match=re.escape(complaint)):
        load("xarm6", without_gripper(), ROBOTIQ.replace("robotiq_2f_85", own) + more)


def test_fingertips_that_are_left_out_are_one_centimetre_short_of_the_urdfs_fingers(load):
    planner = load("panda", None, PANDAS.replace("  fingertips: 0.105\n", ""))
    grasp = planner.plan().legs[2]
    assert grasp.act is StepKind.APPROACH
    wrist = planner.arm.frames(grasp.trajectory.positions[-1])[-1, 2, 3]
    flange = 0.107
    knuckle = 0.0584
    finger = 0.0538
    assert wrist - flange - knuckle - finger == pytest.approx(0.02 - 0.01, abs=1e-4)


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("width: 0.08", "width: 0.16", "width: in the URDF the fingers open by 0.080 m, not 0.16"),
        ("open: 0.04", "open: 0.015", "width: in the URDF the fingers open by 0.030 m, not 0.08"),
        (
            "closed: 0",
            "closed: 0\n    closes_along: x",
            "closes_along: in the URDF the fingers close along (0.00, 1.00)",
        ),
        ("closed: 0", "closed: 0.01", "closed: in the URDF the fingers are still 0.020 m apart"),
        (
            "closed: 0",
            "closed: 0\n    finger_length: 0.08",
            "finger_length: in the URDF the palm is only 0.039 m",
        ),
    ],
)
def test_a_grippers_key_that_contradicts_the_urdf_is_refused(load, old, new, complaint):
    with pytest.raises(
        IcarusError, match=r"robot.yaml:\d+:\d+: arm.gripper." + re.escape(complaint)
    ):
        load("panda", None, PANDAS.replace(old, new))


def test_fingers_that_never_meet_hold_only_what_is_wider_than_their_closed_width(load):
    config = PANDAS.replace("closed: 0", "closed: 0.01\n    closed_width: 0.02")
    planner = load("panda", None, config)
    gripper = planner.config.gripper
    assert (gripper.gap(0.02), gripper.position(0.04)) == pytest.approx((0.04, 0.02))
    assert [gripper.holds(position) for position in (0.01, 0.02, 0.04)] == [False, True, False]
    assert planner.config.hand_source().gripper.holding == pytest.approx((0.004, 0.056))
    assert planner.plan().legs
    with pytest.raises(IcarusError, match=r"the fingers hold 0\.026 to 0\.074"):
        planner.plan(size=(0.02, 0.02, 0.04))


def test_fingers_with_no_shapes_get_boxes_and_tips_beyond_their_joints(load):
    robot = ElementTree.fromstring(PANDA.description())
    for link in robot.findall("link"):
        if link.get("name").endswith("finger"):
            link.remove(link.find("collision"))
    urdf = ElementTree.tostring(robot, encoding="unicode")
    assert "the hand by boxes" in load("panda", urdf, PANDAS).arm.body.describe()
    with pytest.raises(IcarusError, match=r"fingertips: the URDF has a finger's joint 0\.058 m"):
        load("panda", urdf, PANDAS.replace("0.105", "0.05"))


def test_a_palm_of_the_users_own_is_kept_clear_beside_the_urdfs_hand(load):
    lamp = Obstacle("lamp", Pose(0.57, 0.07, 0.08), (0.01,) * 3)
    assert load("panda", None, PANDAS).plan(obstacles=[lamp]).legs
    with pytest.raises(IcarusError, match="the hand would touch lamp"):
        load("panda", None, PANDAS + "    palm: [0.21, 0.2]\n").plan(obstacles=[lamp])


def test_an_arm_with_a_mesh_that_cannot_be_read_is_refused():
    complaint = "cannot read package://absent/arm.stl, the collision shape of panda_link4; install"
    with pytest.raises(IcarusError, match=r"panda.yaml:\d+:\d+: arm: " + re.escape(complaint)):
        Planner("panda", with_shape("panda_link4", '<mesh filename="package://absent/arm.stl"/>'))


def test_an_arm_with_no_collision_shapes_is_checked_by_capsules(load):
    robot = ElementTree.fromstring(PANDA.description())
    for link in robot.findall("link[collision]"):
        link.remove(link.find("collision"))
    planner = load("panda", ElementTree.tostring(robot, encoding="unicode"), PANDAS)
    assert "as they have no shape: panda_link2, " in planner.arm.body.describe()
    assert planner.plan().legs
    beam = Obstacle("beam", Pose(0.3, 0, 0.52), (0.04, 1.0, 0.04))
    with pytest.raises(IcarusError, match="would touch beam"):
        planner.plan(obstacles=[beam])


def test_a_mesh_is_found_in_a_sourced_package(tmp_path, monkeypatch):
    (tmp_path / "share" / "parts").mkdir(parents=True)
    (tmp_path / "share" / "parts" / "flat.obj").write_text("v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")
    monkeypatch.setenv("AMENT_PREFIX_PATH", str(tmp_path))
    mesh = '<mesh filename="package://parts/flat.obj" scale="0.1 0.1 0.1"/>'
    links = Planner("panda", with_shape("panda_link4", mesh)).arm.body.links
    (link,) = (each for each in links if each.name == "panda_link4")
    assert link.points.max(axis=0) == pytest.approx([0.1, 0.1, 0], abs=2e-4)


@pytest.mark.parametrize(
    ("shape", "reach"),
    [
        ('<sphere radius="0.05"/>', lambda ways: 0.05),
        (
            '<cylinder radius="0.05" length="0.2"/>',
            lambda ways: 0.05 * np.hypot(*ways[:2]) + 0.1 * np.abs(ways[2]),
        ),
        ('<box size="0.1 0.2 0.3"/>', lambda ways: [0.05, 0.1, 0.15] @ np.abs(ways)),
    ],
)
def test_a_links_solid_lies_closely_around_its_shape(shape, reach):
    links = Planner("panda", with_shape("panda_link4", shape)).arm.body.links
    (link,) = (each for each in links if each.name == "panda_link4")
    ways = np.random.default_rng(0).normal(size=(3, 500))
    ways /= np.linalg.norm(ways, axis=0)
    spare = (link.points @ ways).max(axis=0) - reach(ways)
    assert -1e-9 < spare.min() <= spare.max() < 0.001


def test_a_grippers_length_is_not_added_to_a_tool_that_is_no_flange(load):
    tcp = '<link name="tcp"/><joint name="j" type="fixed"><parent link="link6"/><child link="tcp"/><origin xyz="0 0 0.164"/></joint>'
    urdf = without_gripper().replace("</robot>", f"{tcp}</robot>")
    config = ROBOTIQ.replace("link6", "tcp")
    with pytest.raises(IcarusError, match="so give `fingertips`"):
        load("xarm6", urdf, config)
    assert load("xarm6", urdf, config + "  fingertips: 0\n").plan().legs


@pytest.mark.parametrize("rpy", ["0 -1.5707963 0", "1.5707963 0 0", "3.1415927 0 0"])
def test_any_axis_of_the_tool_may_point_out_of_the_hand(load, rpy):
    tcp = f'<link name="tcp"/><joint name="j" type="fixed"><parent link="panda_hand"/><child link="tcp"/><origin xyz="0 0 0.08" rpy="{rpy}"/></joint>'
    urdf = PANDA.description().replace("</robot>", f"{tcp}</robot>")
    turned = load("panda", urdf, PANDAS.replace("panda_hand", "tcp").replace("0.105", "0.025"))
    usual = Planner("panda")
    assert np.abs(turned.arm.body.hand.grasp) == pytest.approx(
        np.abs(usual.arm.body.hand.grasp), abs=1e-6
    )
    assert turned.arm.hand(usual.angles)[1] == pytest.approx(
        usual.arm.hand(usual.angles)[1], abs=1e-6
    )


def test_fingers_whose_joints_are_at_their_tips_give_the_same_hand(load):
    """As on AgileX's Piper."""
    robot = ElementTree.fromstring(PANDA.description())
    for joint in robot.findall("joint[@type='prismatic']"):
        joint.find("origin").set("xyz", "0 0 0.1122")
        shape = robot.find(f"link[@name='{joint.find('child').get('link')}']/collision")
        if shape.find("origin") is None:
            ElementTree.SubElement(shape, "origin")
        shape.find("origin").set("xyz", "0 0 -0.0538")
    hand = load("panda", ElementTree.tostring(robot, encoding="unicode"), PANDAS).arm.body.hand
    usual = Planner("panda").arm.body.hand
    assert (hand.from_urdf, hand.radius) == (True, pytest.approx(usual.radius))
