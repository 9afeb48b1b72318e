import math
import random

import numpy as np
import pytest
from arms.planning import excess, random_goal

from icarus_ros.arm.pick_and_place import StepKind
from icarus_ros.arm.planner import plan_move
from icarus_ros.errors import IcarusError
from icarus_ros.messages.move import Obstacle, Pose
from icarus_ros.sim.models import MODELS
from support.arms import CUBE, Planner, top_speed


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("speed", [0.2, 1.0])
def test_trajectories_join_up_end_at_rest_and_keep_to_the_urdfs_limits_and_the_speed(name, speed):
    planner = Planner(name, speed=speed)
    rng = random.Random(1)
    for _ in range(4):
        goal = random_goal(rng, (MODELS[name].forward, 0), (0.36, 0.58), math.pi / 2)
        for each in plan_move(planner.arm, planner.config, planner.angles, goal, None).trajectories:
            beyond, share = excess(planner.urdf, planner.arm.joints, each)
            assert (beyond < 0, share <= 0.91) == (True, True)
            assert (each.positions[0] == planner.angles).all()
            assert not each.velocities[[0, -1]].any()
            assert top_speed(planner.arm, *each[:3]) <= speed
            planner.angles = each.positions[-1]


def test_a_slow_joint_in_the_urdf_slows_the_whole_move():
    slow = Planner(urdf=MODELS["xarm6"].description().replace('velocity="3.14"', 'velocity="0.1"'))
    assert (
        0.85
        < max(excess(slow.urdf, slow.arm.joints, each)[1] for each in slow.plan().trajectories)
        <= 0.91
    )


@pytest.mark.parametrize("degrees", [10, 100, -170, -80])
def test_a_cube_is_taken_with_the_least_turn(degrees):
    planner = Planner()
    before = planner.arm.hand(planner.angles)[0].yaw
    plan = planner.plan(pose=(0.5, 0, 0.02, before + math.radians(degrees)))
    assert math.remainder(
        planner.hand_at(plan, StepKind.CLOSE).yaw - before, math.tau
    ) == pytest.approx(math.radians(10), abs=1e-4)


def test_the_fingers_come_down_where_a_neighbour_leaves_room():
    for offset, yaw in (((0.07, 0), 0), ((0, 0.07), math.pi / 2)):
        planner = Planner()
        neighbour = Obstacle("b", Pose(0.5 + offset[0], offset[1], 0.02), CUBE)
        grasp = planner.hand_at(planner.plan(obstacles=[neighbour]), StepKind.CLOSE)
        assert math.remainder(grasp.yaw - yaw, math.pi) == pytest.approx(0, abs=1e-4)


def test_an_oblong_is_held_by_its_narrow_side_and_a_tall_one_near_its_top_and_it_lands_as_asked():
    planner = Planner()
    plan = planner.plan((0.5, 0, 0.08, 0.2), (0.5, 0.25, 0.08, 1.5), size=(0.03, 0.15, 0.16))
    grasp = planner.hand_at(plan, StepKind.CLOSE)
    release = planner.hand_at(plan, StepKind.OPEN)
    assert math.remainder(grasp.yaw - 0.2 - math.pi / 2, math.pi) == pytest.approx(0, abs=1e-4)
    assert math.remainder(release.yaw - grasp.yaw - 1.3, math.pi) == pytest.approx(0, abs=1e-4)
    assert 0.16 - planner.arm.body.hand.finger_length < grasp.z < 0.15
    assert release.z == pytest.approx(grasp.z + 0.001, abs=1e-4)


def test_an_object_that_is_only_to_be_turned_is_turned():
    planner = Planner()
    plan = planner.plan(
        (0.5, 0, 0.02, 0), (0.5, 0, 0.1, 1.0), size=(0.1, 0.04, 0.04), release=False
    )
    assert math.remainder(planner.hands(plan)[-1, 3] - 1.0, math.pi) == pytest.approx(0, abs=1e-4)


def test_the_load_passes_over_what_is_on_its_way_but_does_not_climb_for_what_is_not():
    planner = Planner(rest=None)
    tower = Obstacle("tower", Pose(0.5, 0, 0.1), (0.04, 0.04, 0.2))
    ends = (0.5, -0.25, 0.02), (0.5, 0.25, 0.02)
    over, past = (
        planner.plan(*ends, obstacles=[each]).trajectories[-4].hand
        for each in (tower, tower._replace(pose=Pose(0.75, 0, 0.1)))
    )
    assert over[:, 2].min() - 0.02 > 0.2 + 0.03
    assert past[:, 2].max() < 0.1


def test_the_hand_goes_around_the_base_on_the_side_of_the_workspace():
    planner = Planner()
    hands = planner.hands(planner.plan((-0.05, -0.4, 0.02), (-0.05, 0.4, 0.02)))
    assert hands[:, 0].min() > -0.06
    assert np.hypot(hands[:, 0] - 0.12, hands[:, 1]).min() > 0.2


def test_a_hand_that_starts_tilted_comes_upright_before_it_comes_down_unless_it_is_far_over():
    planner = Planner()
    planner.angles[4] -= 0.3
    approach = next(leg for leg in planner.plan().legs if leg.act is StepKind.APPROACH)
    assert np.linalg.norm(planner.arm.hand(approach.trajectory.positions[0])[1]) < 1e-4
    planner.angles[4] -= 0.5
    with pytest.raises(IcarusError, match="the hand is 46 degrees from pointing down"):
        planner.plan()


@pytest.mark.parametrize(
    ("goal", "reason"),
    [
        ({"target": (0.8, 0.5, 0.02)}, "cannot reach|would jump"),
        ({"target": (0.27, 0, 0.02)}, "would touch the robot's own|limit"),
        ({"size": (0.1, 0.09, 0.04)}, "a is 0.100 by 0.090 m, and the fingers hold 0.006 to 0.080"),
        ({"size": (0.04, 0.04, 0.003)}, "a is too flat"),
        ({"obstacles": [Obstacle("b", Pose(0.5, 0, 0.06), CUBE)]}, "would touch b"),
        ({"obstacles": [Obstacle("b", Pose(0.5, 0.26, 0.02), CUBE)]}, "would touch b"),
        (
            {"obstacles": [Obstacle("beam", Pose(0.3, 0.1, 0.5), (0.04, 0.04, 0.3))]},
            "the arm would touch beam|cannot reach|would jump",
        ),
    ],
)
def test_a_goal_that_cannot_be_met_is_refused_with_the_reason(goal, reason):
    with pytest.raises(IcarusError, match=reason):
        Planner().plan(**goal)


def test_the_links_keep_clear_too():
    planner = Planner(rest=None)
    lamp = Obstacle("lamp", Pose(0.25, 0.2, 0.5), (0.04,) * 3)
    with pytest.raises(IcarusError, match="the arm would touch lamp"):
        planner.plan(target=(0.45, 0.45, 0.02), obstacles=[lamp])


def test_a_joints_limit_on_the_way_refuses_the_goal_and_the_wrists_only_that_grasp():
    wide = 'lower="-6.28318530718" upper="6.28318530718"'
    text = MODELS["xarm6"].description()
    with pytest.raises(IcarusError, match="joint1 would come to its limit"):
        Planner(urdf=text.replace(wide, 'lower="-0.3" upper="0.3"', 1)).plan()
    planner = Planner(urdf='lower="-0.1" upper="3"'.join(text.rsplit(wide, 1)))
    wrists = [
        planner.plan((0.5, 0, 0.02, yaw), (0.5, 0, 0.1, yaw), release=False)
        .trajectories[-1]
        .positions[-1, -1]
        for yaw in (0.3, -0.3)
    ]
    assert sorted(wrists) == pytest.approx([0.3, math.pi / 2 - 0.3], abs=1e-3)


def test_a_rest_that_is_out_of_reach_is_named():
    with pytest.raises(IcarusError, match="on the way to `rest`"):
        Planner(rest=(1.5, 0, 0.3)).plan()


@pytest.mark.parametrize("past", [1e-6, 0.01])
def test_a_joint_that_is_read_to_be_past_its_limit_may_move_away_but_not_further(past):
    wide = 'lower="-6.28318530718" upper="6.28318530718"'
    text = MODELS["xarm6"].description().replace(wide, f'lower="{past}" upper="3"', 1)
    planner = Planner(urdf=text, rest=None)
    assert planner.plan(pose=(0.5, 0.1, 0.02)).legs
    with pytest.raises(IcarusError, match="joint1 would come to its limit"):
        planner.plan(pose=(0.5, -0.002, 0.02))


def test_a_hand_that_does_not_point_down_first_goes_to_ready_within_the_speed_and_clear_of_all():
    ready = tuple(MODELS["xarm6"].joints.values())
    level = np.array([0.8, -0.5, -0.9, 0, -0.2, 0])
    planner = Planner(ready=ready)
    planner.angles = level
    first = planner.plan().trajectories[0]
    assert first.positions[[0, -1]] == pytest.approx(np.array([level, ready]))
    assert top_speed(planner.arm, *first[:3]) <= planner.config.speed
    halfway = first.hand[len(first.hand) // 2, :3]
    with pytest.raises(IcarusError, match=r"on the way to `ready`, .* would touch lamp"):
        planner.plan(obstacles=[Obstacle("lamp", Pose(*halfway), CUBE)])
    with pytest.raises(IcarusError, match=r"on the way to `ready`, .* would touch a$"):
        planner.plan(pose=halfway)
    planner = Planner()
    planner.angles = level
    with pytest.raises(IcarusError, match=r"92 degrees from pointing down; .* a `ready`"):
        planner.plan()
