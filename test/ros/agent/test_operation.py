import multiprocessing
import time

import pytest
from lifecycle_msgs.msg import Transition
from rclpy.action import ActionServer

from icarus_ros.ros.agent import questions
from icarus_ros.ros.agent.running_agent import RunningAgent
from icarus_ros.ros.interfaces import find_type
from support import ROOT
from support.command import icarus
from support.graph import Graph
from support.stage import DOMAIN, EXAMPLE_SERVER, Stage


def change(graph, name):
    transition = Transition(id=getattr(Transition, f"TRANSITION_{name}"))
    return graph.call(
        "lifecycle_msgs/srv/ChangeState", "agent/change_state", transition=transition
    ).success


def test_nothing_is_sent_without_a_task_or_in_a_dry_run(graph):
    stage = Stage(graph, dry_run=True)
    stage.idles("there is no task")
    graph.send_task(goal=["(lifted a)"])
    stage.idles("dry run: would start (lift a)")
    graph.spin(0.5)
    assert not stage.requests


def test_pause_cancels_the_goal_and_resume_goes_on(graph):
    stage = Stage(graph, cancel_timeout=30).begin()
    assert graph.trigger("agent/pause").success
    stage.cancelled(0)
    stage.idles("paused")
    graph.spin(0.5)
    assert len(stage.requests) == 1
    graph.trigger("agent/resume")
    stage.end(1)
    assert graph.result(stage.task).result == "succeeded"


def test_the_node_acts_only_while_active_and_can_be_configured_again(graph):
    stage = Stage(graph, autostart=False, cancel_timeout=30)
    assert not graph.trigger("agent/resume").success
    for round_ in range(2):
        assert change(graph, "CONFIGURE")
        graph.trigger("agent/resume")
        assert graph.result(graph.send_task(goal=["(lifted a)"])).reason == "the node is not active"
        assert change(graph, "ACTIVATE")
        task = graph.send_task(goal=["(lifted a)"])
        stage.goal(round_)
        assert change(graph, "DEACTIVATE")
        assert not change(graph, "CLEANUP")
        stage.cancelled(round_)
        task.cancel_goal_async()
        graph.result(task)
        assert change(graph, "CLEANUP")
    assert change(graph, "UNCONFIGURED_SHUTDOWN")
    assert (stage.agent.exit_code, len(stage.requests)) == (0, 2)


def test_a_bad_reload_leaves_the_old_domain_and_a_good_one_keeps_experience_and_replays(
    graph, tmp_path
):
    stage = Stage(graph, record=tmp_path / "bag").begin()
    for text, cause in (
        (DOMAIN + "(", "d.icarus:5:1"),
        (DOMAIN.replace("lifted", "up"), "unknown concept 'lifted'"),
    ):
        (tmp_path / "d.icarus").write_text(text)
        answer = graph.trigger("agent/reload")
        assert not answer.success
        assert cause in answer.message
    (tmp_path / "d.icarus").write_text(DOMAIN + "(spare ())")
    assert graph.trigger("agent/reload").success
    stage.end(0, lifted=False)
    stage.end(1)
    assert graph.result(stage.task).result == "succeeded"
    graph.until(lambda: "(spare)" in stage.cycles[-1].beliefs)
    assert stage.learned == [(2, 1)]
    graph.remove_node(stage.agent)
    assert "no decision differs" in icarus("replay", tmp_path / "bag").stdout


def test_diagnostics_tell_the_rate_the_age_of_percepts_and_the_servers_state(graph):
    stage = Stage(graph, serve=False)
    heard = graph.listen("diagnostic_msgs/msg/DiagnosticArray", "/diagnostics")

    def status(part):
        ours = [
            s
            for array in heard
            for s in array.status
            if s.name == f"{graph.namespace}/agent: {part}"
        ]
        return (ours[-1].message, {v.key: v.value for v in ours[-1].values}) if ours else ("", {})

    graph.until(lambda: status("percepts")[0] == "fresh" and float(status("cycle")[1]["rate"]) > 0)
    assert float(status("percepts")[1]["age"]) < 1
    assert "overruns" in status("cycle")[1]
    assert "there is no action server" in status("*move")[0]
    stage.serve()
    graph.until(lambda: status("*move")[0] == "ready")


def test_the_example_server_picks_and_heeds_a_cancel(graph):
    stage = Stage(graph, serve=False, cancel_timeout=30)
    server = graph.spawn(EXAMPLE_SERVER)
    task = graph.send_task(goal=["(lifted a)"])
    graph.until(lambda: "closing" in graph.log(server))
    task.cancel_goal_async()
    assert stage.verdicts(1) == ["cancelled"]
    assert "going to (0.500, 0.000, 0.020)" in graph.log(server)


@pytest.mark.parametrize(("stalled", "result"), [(True, "succeeded"), (False, "failed")])
def test_the_example_gripper_binding_takes_a_stall_for_a_grasp(graph, stalled, result):
    pytest.importorskip("control_msgs")
    kind = find_type("control_msgs/action/ParallelGripperCommand")
    goals = []

    def abort(handle):
        goals.append(handle.request.command)
        handle.abort()
        return kind.Result(stalled=stalled)

    ActionServer(graph.node, kind, "robotiq_gripper_controller/gripper_cmd", abort)
    state = find_type("sensor_msgs/msg/JointState")
    knuckle = "robotiq_85_left_knuckle_joint"
    publisher = graph.node.create_publisher(state, "joint_states", 1)
    graph.node.create_timer(0.03, lambda: publisher.publish(state(name=[knuckle], position=[0.0])))
    graph.add_agent(config=ROOT / "examples" / "gripper.yaml", patience=0.2)
    assert graph.result(graph.send_task(intention="(squeeze hand)")).result == result
    assert (goals[0].name, list(goals[0].position), list(goals[0].effort)) == (
        [knuckle],
        [0.79],
        [20],
    )


@pytest.mark.usefixtures("vision_messages")
def test_a_robot_config_builds_a_tower_from_the_camera_alone_and_its_bag_previews(graph, tmp_path):
    config = ROOT / "config" / "sim_camera.yaml"
    graph.start("simulator", world="clutter", camera=True, speed=1.5)
    agent = graph.start("agent", config=config, use_sim_time=True, record=tmp_path / "bag")
    assert (
        graph.result(graph.send_task(goal=["(on a b)", "(on b c)", "(on c d)"])).result
        == "succeeded"
    )
    assert list("dcba") in graph.towers()
    agent.terminate()
    assert graph.exit_code(agent) == 0
    assert "no decision differs" in icarus("replay", tmp_path / "bag").stdout
    assert "(three-tower a b c)" in icarus("replay", tmp_path / "bag", "--config", config).stdout


def test_two_agents_and_simulators_share_a_domain_without_cross_talk(graph, tmp_path):
    other = Graph(tmp_path)
    try:
        heard = {}
        for side, world in ((graph, "tower"), (other, "sussman")):
            side.start("simulator", world=world, speed=2)
            side.start("agent", world=world, use_sim_time=True)
            heard[side] = side.attempts()
        for side, tower in ((graph, "dcba"), (other, "cba")):
            side.until(lambda side=side: len(heard[side]) == 6)
            assert {attempt.verdict for attempt in heard[side]} == {"succeeded"}
            assert len({attempt.id[:24] for attempt in heard[side]}) == 1
            assert side.towers() == [list(tower)]
    finally:
        other.close()


def test_a_question_that_takes_long_holds_up_no_cancel_and_is_cut_off(graph, monkeypatch):
    monkeypatch.setattr(questions, "ANSWER_SECONDS", 6)
    monkeypatch.setattr(RunningAgent, "why", lambda *_: time.sleep(60))
    stage = Stage(graph, cancel_timeout=30).begin()
    kind = find_type("icarus_ros/srv/Why")
    client = graph.node.create_client(kind, "agent/why")
    graph.until(client.service_is_ready)
    asked = client.call_async(kind.Request(question="(lifted a)"))
    graph.until(multiprocessing.active_children)
    graph.trigger("agent/pause")
    graph.until(lambda: stage.cancels)
    assert not asked.done()
    assert "no answer within 6 s" in graph.wait(asked).answer


def test_the_example_sends_a_task_from_another_node(graph):
    stage = Stage(graph)
    sender = graph.spawn(["-u", ROOT / "examples" / "send_task.py", "(lifted a)"])
    graph.until(lambda: "(lift a)\n" in graph.log(sender))  # A result may overtake feedback.
    stage.end(0)
    assert graph.exit_code(sender) == 0
    assert "succeeded: the goal holds" in graph.log(sender)
