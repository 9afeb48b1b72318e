import math
from dataclasses import replace

import pytest

from icarus_ros.cognition.attempts import Status
from icarus_ros.errors import IcarusError
from icarus_ros.messages.move import move_goal
from icarus_ros.sim.simulator import Simulator
from support.worlds import make_world, move


@pytest.fixture
def simulate(tmp_path):
    made = []

    def make(text, seed=0):
        made.append(Simulator(make_world(tmp_path, text), seed))
        return made[-1]

    yield make
    for simulator in made:
        simulator.close()


def begin(simulator, name, target, then="hold"):
    return simulator.begin(move_goal(move(simulator.percepts(), name, target, then)))


def finish(simulator, motion):
    while not motion.result:
        simulator.run_until(simulator.time + 0.05)
    return motion.result


def test_a_block_is_carried_to_its_target_and_left_there(simulate):
    simulator = simulate("towers: [[a]]")
    assert (
        finish(simulator, begin(simulator, "a", (0.5, 0.2, 0.02), "release"))[0] is Status.SUCCEEDED
    )
    assert math.dist(simulator.tabletop.pose("a").position, (0.5, 0.2, 0.02)) < 0.005
    assert simulator.holding is None


def test_the_fingers_let_go_after_a_long_grip(tmp_path):
    """With this seed, PyBullet keeps a stale contact unless it is made to forget it."""
    world = make_world(tmp_path, "towers: [[b], [e, d, c]]\nmove_time: 15\nnoise: 0.002")
    simulator = Simulator(world, seed=134, watched=True)
    b, c = map(simulator.tabletop.pose, "bc")
    finish(simulator, begin(simulator, "b", (b.x, b.y, b.z + 0.1)))
    finish(simulator, begin(simulator, "b", (c.x, c.y, c.z + 0.04), "release"))
    towers = simulator.towers()
    simulator.close()
    assert towers == [list("edcb")]


@pytest.mark.parametrize("block", ["{mass: 3, friction: 0.5}", "{mass: 0.5, friction: 0.02}"])
def test_only_friction_holds_a_block(simulate, block):
    simulator = simulate(f"towers: [[a]]\nblocks: {{a: {block}}}")
    result = finish(simulator, begin(simulator, "a", (0.5, 0, 0.15)))
    assert result == (Status.ABORTED, "it slipped out of the fingers")
    assert simulator.tabletop.pose("a").z < 0.03


def test_the_arm_goes_where_it_was_told_the_block_is(simulate):
    simulator = simulate("towers: [[a]]\nblocks: {a: {at: [0.5, 0.3]}}")
    goal = move_goal(move(simulator.percepts(), "a", (0.5, 0, 0.15)))
    motion = simulator.begin(replace(goal, pose=goal.pose._replace(y=-0.3)))
    assert finish(simulator, motion) == (Status.ABORTED, "the fingers got no grip")


def test_a_cancel_in_mid_carry_stops_the_arm_and_keeps_the_block(simulate):
    simulator = simulate("towers: [[a]]\nblocks: {a: {at: [0.4, -0.4]}}")
    motion = begin(simulator, "a", (0.4, 0.4, 0.02), "release")
    while simulator.tabletop.pose("a").y < -0.1:
        simulator.run_until(simulator.time + 0.01)
    motion.cancel()
    assert finish(simulator, motion)[0] is Status.CANCELED
    stopped = simulator.arm.position
    simulator.run_until(simulator.time + 2)
    assert math.dist(simulator.arm.position, stopped) < 0.002
    assert simulator.holding == "a"


@pytest.mark.parametrize(
    "target", [(1.5, 0, 0.1), (0.1, 0, 0.1), (0.5, 0, -0.1), (0.5, math.nan, 0.1)]
)
def test_an_unreachable_target_is_rejected(simulate, target):
    with pytest.raises(IcarusError, match="the target is out of reach"):
        begin(simulate("towers: [[a]]"), "a", target)


def test_a_full_hand_does_not_carry_off_the_wrong_block(simulate):
    with pytest.raises(IcarusError, match="holds something other than a"):
        begin(simulate("towers: [[a]]\nholding: b"), "a", (0.5, 0, 0.1))


def test_the_seed_decides_the_layout_the_masses_and_the_noise(simulate):
    text = "towers: [[a], [b]]\nevery_block: {mass: [0.1, 2]}"
    assert (
        simulate(text, 1).percepts() == simulate(text, 1).percepts() != simulate(text, 2).percepts()
    )
