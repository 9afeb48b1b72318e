"""One arm, one goal: other clients, other servers, other agents, and an agent that was killed."""

import signal

from rclpy.action import ActionClient

from support import ROOT
from support.stage import DOMAIN, MOVE, QUICK, Stage

RIVALS = """
(lifted (?block) :percepts ((hand ?hand holds ?block) (block ?block)))
(snatch (?block) :percepts ((block ?block)) :action ((*snatch)) :adds ((lifted ?block)) :duration 1)
(lift (?block) :percepts ((block ?block x ?x)) :action ((*move ?block ?x 0 0.1 0 hold))
 :adds ((lifted ?block)) :duration 9)
"""


def send_foreign_goal(stage):
    client = ActionClient(stage.graph.add_node("teleop"), MOVE, "move")
    stage.graph.until(client.server_is_ready)
    return stage.graph.wait(client.send_goal_async(MOVE.Goal(object="theirs")))


def test_nothing_is_sent_beside_another_clients_goal_and_a_pause_cancels_that(graph):
    stage = Stage(graph)
    send_foreign_goal(stage)
    graph.spin(0.3)
    graph.send_task(goal=["(lifted a)"])
    stage.idles("is running a goal that another client sent")
    assert (len(stage.requests), stage.cancels) == (1, 0)
    assert "also cancelling the goals of other clients" in graph.trigger("agent/pause").message
    stage.cancelled(0)
    send_foreign_goal(stage)
    graph.spin(1.2)
    assert not stage.goal(1).is_cancel_requested
    stage.end(1, lifted=False)
    graph.trigger("agent/resume")
    assert stage.goal(2).request.object == "a"


def test_a_killed_agents_goal_is_cancelled_and_a_restarted_agent_waits_for_its_end(graph):
    stage = Stage(graph, start=False)
    options = {"config": stage.folder / "r.yaml", "goal": "(lifted a)", **QUICK}
    first = graph.start("agent", **options)
    stage.goal(0)
    first.send_signal(signal.SIGKILL)
    first.wait()
    graph.until(lambda: stage.goal(0).is_cancel_requested)
    graph.until(lambda: "move; it is cancelled now" in graph.log(first))
    graph.start("agent", **options)
    stage.idles("that was left from earlier")
    assert len(stage.requests) == 1
    stage.cancelled(0)
    stage.end(1)
    assert stage.verdicts(2) == ["lost", "succeeded"]


def test_nothing_is_sent_while_two_servers_share_the_name(graph):
    stage = Stage(graph)
    first = stage.node, stage.server
    stage.serve()
    graph.send_task(goal=["(lifted a)"])
    stage.idles("2 action servers share the name")
    assert not stage.requests
    first[1].destroy()
    graph.remove_node(first[0])
    assert stage.goal(0)


def test_nothing_is_sent_while_two_agents_share_a_name(graph):
    stage = Stage(graph)
    graph.send_task(goal=["(lifted b)"], maintain=True)
    twin = graph.start("agent", config=stage.folder / "r.yaml", **QUICK)
    graph.until(lambda: "sending no goal: another agent has this one's name" in graph.log(twin))
    name = ("agent", graph.namespace)  # One may discover the other first.
    graph.until(lambda: stage.agent.get_node_names_and_namespaces().count(name) == 2)
    stage.blocks["b"] = 0.7
    graph.until(lambda: any("another agent has this one's name" in c.idle for c in stage.cycles))
    graph.spin(1)
    assert not stage.requests
    twin.terminate()
    assert stage.goal(0).request.object == "b"


def test_a_rival_is_taken_when_the_best_steps_server_stays_down(graph):
    binding = "actions: {snatch: {server: snatch, type: icarus_ros/Move, goal: {}}}"
    stage = Stage(graph, RIVALS, binding, accept_timeout=1.5).begin()
    stage.end(0)
    assert graph.result(stage.task).result == "succeeded"
    assert any("cannot start (snatch a): there is no action server" in c.idle for c in stage.cycles)


def test_two_actions_may_share_a_server(graph):
    binding = "actions: {snatch: {server: move, type: icarus_ros/Move, goal: {object: a}}}"
    stage = Stage(graph, RIVALS, binding).begin()
    graph.spin(1.5)
    stage.end(0)
    assert (graph.result(stage.task).result, stage.cancels) == ("succeeded", 0)


def test_the_example_server_teaches_nothing_until_it_has_an_arm(graph):
    stage = Stage(graph, DOMAIN, serve=False)
    server = graph.spawn([ROOT / "examples" / "move_server.py"])
    assert graph.result(graph.send_task(goal=["(lifted a)"])).result == "failed"
    assert (stage.verdicts(3), stage.learned) == (["rejected"] * 3, [])
    assert "would take a to (0.500, 0.000, 0.100) and hold it" in graph.log(server)
