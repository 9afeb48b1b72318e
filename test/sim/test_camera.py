import pytest

from icarus_ros.bags.types import make
from icarus_ros.cognition.attempts import Status
from icarus_ros.messages.conversion import read_time
from icarus_ros.messages.move import move_goal
from icarus_ros.sim.camera import Camera
from icarus_ros.sim.simulator import Simulator
from support.worlds import make_world, move

PLACES = "blocks: {a: {at: [0.45, 0]}, d: {at: [0.4, 0.4]}}"


@pytest.fixture
def watch(tmp_path):
    made = []

    def mount(text):
        world = make_world(tmp_path, f"towers: [[a, b, c], [d]]\n{PLACES}\n{text}")
        made.append(Simulator(world, 0, watched=True))
        return made[-1], Camera(made[-1], 0, make)

    yield mount
    for simulator in made:
        simulator.close()


@pytest.mark.parametrize(("position", "seen"), [("front", "abcd"), ("overhead", "cd")])
def test_from_overhead_only_the_top_of_a_tower_is_seen(watch, position, seen):
    assert sorted(watch(f"camera: {position}")[1].in_sight()) == list(seen)


def test_the_arm_covers_a_block_until_it_has_drawn_back_however_long_a_move_takes(watch):
    simulator, camera = watch("camera: overhead\nmove_time: 15")
    goal = move_goal(move(simulator.percepts(), "d", (0.4, -0.3, 0.02), "release"))
    motion = simulator.begin(goal)
    sightings = []
    while not motion.result:
        simulator.run_until(simulator.time + 0.25)
        sightings.append("d" in camera.in_sight())
    assert motion.result[0] is Status.SUCCEEDED
    assert simulator.time >= 15
    assert (sightings[0], all(sightings), sightings[-1]) == (True, False, True)


def test_a_world_gives_the_camera_a_rate_a_latency_a_clock_and_one_message_per_object(watch):
    simulator, camera = watch("camera: {rate: 4, latency: 0.3, clock_offset: 30, split: true}")
    heard = [(simulator.time, message) for message in camera.run_until(2.4)]
    assert {len(message.detections) for _, message in heard} == {1}
    assert sorted({round(time, 2) for time, _ in heard}) == [
        round(0.3 + frame / 4, 2) for frame in range(1, 9)
    ]
    for time, message in heard:
        assert read_time(message.header.stamp) == pytest.approx(time - 0.3 + 30, abs=0.01)


def test_a_camera_that_looks_away_sees_nothing_until_it_turns_back(watch):
    simulator, camera = watch("disturbances: [{look_away: 2, after: 0.2}]")
    counts = []
    for time in (0.1, 1.0, 2.3):
        simulator.run_until(time)
        counts.append(len(camera.in_sight()))
    assert counts == [4, 0, 4]


@pytest.mark.parametrize("speed", [0.7, 5])
def test_a_swap_leaves_the_tower_standing_with_another_block_in_it(watch, speed):
    simulator, _ = watch(f"disturbances: [{{swap: b, after: 0, speed: {speed}}}]")
    simulator.run_until(7)
    assert simulator.towers() == [["a", "other-b", "c"], ["d"]]
