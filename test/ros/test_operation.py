import re

import pytest
from lifecycle_msgs.msg import Transition
from rclpy.action import ActionServer

from icarus_ros.cognition.records import Start
from icarus_ros.errors import IcarusError, InputError
from icarus_ros.language.percepts import Percept
from icarus_ros.robot import load_robot
from icarus_ros.ros.interfaces import find_type
from icarus_ros.ros.routes import make_routes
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
    stage, heard = (
        Stage(graph, serve=False),
        graph.listen("diagnostic_msgs/msg/DiagnosticArray", "/diagnostics"),
    )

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
    kind, goals = find_type("control_msgs/action/ParallelGripperCommand"), []

    def abort(handle):
        goals.append(handle.request.command)
        handle.abort()
        return kind.Result(stalled=stalled)

    ActionServer(graph.node, kind, "robotiq_gripper_controller/gripper_cmd", abort)
    state, knuckle = find_type("sensor_msgs/msg/JointState"), "robotiq_85_left_knuckle_joint"
    publisher = graph.node.create_publisher(state, "joint_states", 1)
    graph.node.create_timer(0.03, lambda: publisher.publish(state(name=[knuckle], position=[0.0])))
    graph.add_agent(config=ROOT / "examples" / "gripper.yaml", patience=0.2)
    assert graph.result(graph.send_task(intention="(squeeze hand)")).result == result
    assert (goals[0].name, list(goals[0].position), list(goals[0].effort)) == (
        [knuckle],
        [0.79],
        [20],
    )


def routes(tmp_path, binding):
    (tmp_path / "d.icarus").write_text(
        "(poke (?b) :percepts ((block ?b x ?x)) :action ((*poke ?b ?x)))"
    )
    box = "workspace: {x: [0, 1], y: [-1, 1], z: [0, 1]}"
    action = f"{{server: s, type: icarus_ros/Move, {binding}}}"
    (tmp_path / "r.yaml").write_text(
        f"domain: d.icarus\nframe: base\n{box}\nactions:\n  poke: {action}"
    )
    robot, mission = load_robot(tmp_path / "r.yaml")
    return make_routes(robot, mission.domain)


def test_a_template_is_filled_from_arguments_and_attributes_and_its_target_is_checked(tmp_path):
    goal = "{header: {stamp: $now, frame_id: $frame}, object: $1, release: yes, target: {position: {x: $2, z: $1.z}}}"
    route = routes(tmp_path, f"goal: {goal}, target: [$2, 0, $1.z]")["*poke"]
    block = Percept("block", "$2", {"z": 0.25})
    filled = route.goal(Start("1", "", "*poke", ("$2", 0.5), (block,)), 12.5)
    assert (filled.object, filled.release, filled.header.frame_id) == ("$2", True, "base")
    assert (filled.target.position.x, filled.target.position.z, filled.header.stamp.nanosec) == (
        0.5,
        0.25,
        5 * 10**8,
    )
    with pytest.raises(IcarusError, match="outside the workspace"):
        route.goal(Start("1", "", "*poke", ("$2", 1.5), (block,)), 0)


@pytest.mark.parametrize(
    ("binding", "message"),
    [
        ("goal: {objekt: $1}", "actions.poke.goal: unknown key 'objekt'; did you mean 'object'?"),
        ("goal: {object: $3}", "actions.poke.goal.object: expected an argument from $1 to $2"),
        ("goal: {size: {x: wide}}", "actions.poke.goal.size.x: expected a number"),
        ("goal: {}, succeeded: '(= ?mesage ok)'", "did you mean 'message'?"),
        ("goal: {}, succeeded: '(> ?message 1)'", "?message is text"),
    ],
)
def test_a_mistake_in_a_binding_is_reported_at_start_with_its_key(tmp_path, binding, message):
    with pytest.raises(InputError, match=re.escape(message)):
        routes(tmp_path, binding)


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
