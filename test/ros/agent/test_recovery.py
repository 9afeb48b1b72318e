"""Outages, feedback, answers and names with holes, over real DDS."""

import time

from rclpy.action import ActionServer, GoalResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.task import Future
from std_msgs.msg import Bool
from std_srvs.srv import Trigger

from icarus_ros.ros.interfaces import HISTORY, find_type
from support import ROOT
from support.command import icarus
from support.stage import Stage

DOORS = """
(open (?door) :remembered true :reward 1)
(door (?door) :remembered true)
(push (?door) :conds ((door ?door)) :action ((*push ?door)) :adds ((open ?door)) :duration 1)
"""


def start(graph, binding, facts="(door front)", **parameters):
    (graph.folder / "d.icarus").write_text(DOORS)
    config = graph.folder / "r.yaml"
    config.write_text(
        f"domain: d.icarus\nframe: f\nfacts: ['{facts}']\nactions: {{push: {binding}}}"
    )
    attempts = graph.attempts()
    graph.add_agent(config=config, experience="none", patience=0.2, **parameters)
    return attempts


def test_a_server_that_rejects_goals_at_first_is_waited_for_and_its_feedback_is_heard(graph):
    kind = find_type("icarus_ros/action/Move")
    node = graph.add_node("server")
    asked = []

    def consider(goal):
        asked.append(goal.object)
        return GoalResponse.ACCEPT if len(asked) > 4 else GoalResponse.REJECT

    async def execute(handle):
        heard = Future(executor=graph.executor)

        def work():
            handle.publish_feedback(kind.Feedback())
            if any('"feedback":true' in cycle.inputs for cycle in cycles):
                timer.cancel()
                heard.set_result(None)

        timer = node.create_timer(0.05, work)
        await heard
        handle.succeed()
        return kind.Result()

    group = ReentrantCallbackGroup()
    ActionServer(node, kind, "push", execute, goal_callback=consider, callback_group=group)
    cycles = graph.cycles()
    attempts = start(
        graph, '{server: push, type: icarus_ros/Move, goal: {object: "the {$1} door"}}'
    )
    assert graph.result(graph.send_task(goal=["(open front)"])).result == "succeeded"
    graph.until(lambda: len(attempts) == 5)
    assert [attempt.verdict for attempt in attempts] == ["rejected"] * 4 + ["succeeded"]
    assert set(asked) == {"the front door"}


def test_an_argument_names_the_service(graph):
    node = graph.add_node("doors")
    opened = []
    for door in ("front", "back"):

        def push(request, response, door=door):
            opened.append(door)
            response.success = True
            return response

        node.create_service(find_type("std_srvs/srv/Trigger"), f"doors/{door}/push", push)
    binding = '{service: "doors/{$1}/push", type: std_srvs/srv/Trigger}'
    start(graph, binding, "(door absent) (door front) (door back) (door up/../x)", outage_time=1.0)
    result = graph.result(graph.send_task())
    assert sorted(opened) == ["back", "front"]
    assert "'up/../x' cannot be part of a ROS name" in result.reason
    assert "cannot start (push absent): there is no service" in result.reason


def test_the_inspection_example_goes_by_each_first_answer_and_replays(graph, tmp_path):
    node = graph.add_node("cell")
    calls = []
    door = {"opens_until": 0.0}

    def serve(name, response):
        assert time.monotonic() > door["opens_until"] or name == "inspect"
        calls.append(name)
        response.success = name != "inspect" or calls.count("inspect") != 2
        if name == "inspect" and not response.success:
            door["opens_until"] = time.monotonic() + 1.5
            publish()
        return response

    def publish():
        switch.publish(switch.msg_type(data=time.monotonic() < door["opens_until"]))

    for name in ("load", "inspect", "ship", "scrap"):
        trigger = find_type("std_srvs/srv/Trigger")
        node.create_service(trigger, name, lambda _, response, name=name: serve(name, response))
    switch = node.create_publisher(find_type("std_msgs/msg/Bool"), "door_open", 10)
    node.create_timer(0.03, publish)
    shown = graph.listen("std_msgs/msg/String", "display", 10)

    config = ROOT / "examples" / "inspection.yaml"
    options = {"record": tmp_path / "bag", "exit_when_done": True, "experience": "none"}
    agent = graph.start("agent", config=config, **options)
    graph.send_task()
    assert graph.exit_code(agent) == 0
    assert " ".join(calls) == "load inspect ship load inspect scrap load inspect ship"
    assert [message.data for message in shown] == ["Scrapping p2"]
    assert "halted: (shut) is false, guard's open is 1" in graph.log(agent)
    assert "no decision differs" in icarus("replay", tmp_path / "bag").stdout


def test_a_task_a_reply_and_a_guard_are_acted_on_with_no_tick(graph):
    domain = """
    (shut () :percepts ((door front open 0)))
    (done (?n) :remembered true)
    (call () :action ((*call)) :adds ((done call)))
    (note () :action ((*note)) :adds ((done note)))
    (work () :action ((*work)) :adds ((done work)) :guard ((shut)))
    (job () :skills ((call) (note) (work)))
    """
    config = """
perception:
  - {topic: door, type: std_msgs/Bool, kind: door, name: front, on_change: true, attributes: {open: data}}
actions:
  call: {service: call, type: std_srvs/srv/Trigger}
  note: {service: call, type: std_srvs/srv/Trigger}
  work: {server: move, type: icarus_ros/Move, goal: {object: a}}
"""
    stage = Stage(graph, domain, config, stale_after=100, accept_timeout=100)
    graph.node.create_service(Trigger, "call", lambda _, __: Trigger.Response(success=True))
    door = graph.node.create_publisher(Bool, "door", HISTORY)
    door.publish(Bool(data=False))
    graph.until(lambda: stage.cycles and "(shut)" in stage.cycles[-1].beliefs)
    graph.until(lambda: not any(map(stage.agent.executive._actuator.obstacle, ["*call", "*work"])))
    stage.agent.executive._timers._ticks.cancel()

    task = graph.send_task(intention="(job)")
    stage.goal(0)
    door.publish(Bool(data=True))
    stage.cancelled(0)
    assert stage.verdicts(3) == ["succeeded", "succeeded", "halted"]
    door.publish(Bool(data=False))
    stage.end(1, lifted=False)
    assert graph.result(task).result == "succeeded"
