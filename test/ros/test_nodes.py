import signal
import subprocess
import sys

import pytest

from icarus_ros.learning.experience import Experience
from icarus_ros.messages.conversion import read_attempt
from support import ROOT
from support.command import train
from support.worlds import write_world


def test_the_demo_builds_the_tower_over_dds():
    command = [sys.executable, ROOT / "scripts" / "demo.py"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=200)
    assert done.returncode == 0, done.stderr
    assert 'Towers in the simulator, bottom first: [["d", "c", "b", "a"]]' in done.stdout
    assert "stack/" in done.stdout


def test_tasks_arrive_by_action_and_a_cancel_leaves_the_block_held(graph, tmp_path):
    places = "blocks: {a: {at: [0.3, -0.5]}, b: {at: [0.3, 0.5]}}"
    world = write_world(tmp_path, f"towers: [[a], [b]]\n{places}")
    graph.start("simulator", world=world, speed=2)
    agent = graph.start("agent", world=world, use_sim_time=True)
    attempts = graph.attempts()
    cycles = graph.cycles()
    feedback = []
    graph.until(lambda: cycles and "(clear a)" in cycles[-1].beliefs)
    assert cycles[-1].idle == "there is no task"

    invalid = graph.result(graph.send_task(goal=["(onn a b)"]))
    assert invalid.result == "invalid"
    assert "did you mean 'on'?" in invalid.reason

    handle = graph.send_task(feedback, goal=["(on a b)"])
    graph.until(lambda: feedback and feedback[-1].step == "(stack a b)")
    assert feedback[-1].unmet == ["(on a b)"]
    handle.cancel_goal_async()
    cancelled = graph.result(handle)
    assert cancelled.result == "cancelled"
    assert "(holding a)" in cancelled.reason
    assert graph.towers() == [["b"]]

    assert graph.result(graph.send_task(goal=["(on a b)"])).result == "succeeded"
    assert graph.towers() == [["b", "a"]]

    agent.send_signal(signal.SIGINT)
    assert graph.exit_code(agent) == 0
    assert [attempt.verdict for attempt in attempts] == ["succeeded", "cancelled", "succeeded"]
    with Experience(tmp_path / "data" / "icarus_ros" / "simulated.sqlite", create=False) as kept:
        assert list(kept.attempts()) == [read_attempt(message) for message in attempts]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_in_mid_move_cancels_the_goal_and_keeps_the_experience(graph, tmp_path, number):
    simulator = graph.start("simulator", world="tower", speed=1)
    agent = graph.start("agent", world="tower", use_sim_time=True, experience=tmp_path / "e.sqlite")
    graph.until(lambda: "starting (stack" in graph.log(agent))
    agent.send_signal(number)
    assert graph.exit_code(agent) == 0
    graph.until(lambda: "a goal was cancelled" in graph.log(simulator))
    assert "Traceback" not in graph.log(agent)
    with Experience(tmp_path / "e.sqlite", create=False) as kept:
        assert [attempt.verdict.value for attempt in kept.attempts()] == ["succeeded", "cancelled"]


@pytest.mark.parametrize(
    ("node", "parameters", "message"),
    [
        ("agent", {"rate": -1}, "parameter rate: expected a number from 0.01 to 1000, found -1"),
        ("agent", {"goal": "(on a)"}, "'on' takes 2 arguments, not 1"),
        ("simulator", {"world": "twoer"}, "did you mean 'tower'?"),
    ],
)
def test_a_bad_parameter_stops_a_node_with_a_message(graph, node, parameters, message):
    process = graph.start(node, **parameters)
    assert graph.exit_code(process) == 2
    assert message in graph.log(process)
    assert "Traceback" not in graph.log(process)


def test_another_nodes_parameter_and_a_missing_clock_are_named(graph):
    agent = graph.start("agent", robot_description="", use_sim_time=True)
    graph.until(lambda: "the ROS clock has not started" in graph.log(agent))
    assert "ignoring the unknown parameter 'robot_description'" in graph.log(agent)


def test_flat_q_learning_trained_without_physics_builds_the_tower_over_ros(graph, tmp_path):
    file = train("q", tmp_path)
    with Experience(file) as experience:
        before = sum(updates for _, _, updates in experience.values("q"))
    graph.start("simulator", world="sussman", speed=3, seed=1000)
    options = {"learner": "q", "epsilon": 0, "experience": file, "exit_when_done": True}
    assert graph.exit_code(graph.start("agent", world="sussman", use_sim_time=True, **options)) == 0
    assert graph.towers() == [list("cba")]
    with Experience(file) as experience:
        assert sum(updates for _, _, updates in experience.values("q")) == before + 6 + 1
