"""With no task the agent seldom asks the graph. With one, it never acts on an old answer."""

from unittest.mock import Mock

import pytest

from icarus_ros.cognition.cycle import Assign
from icarus_ros.language.task import make_task
from icarus_ros.ros import action_channel
from icarus_ros.ros.agent import actuator, mock_watch, percept_source
from support.stage import Stage

HOUR = 3600.0


@pytest.fixture
def stage(graph, monkeypatch):
    """Its agent is at rest, and will not ask again until it has a task."""
    monkeypatch.setattr(action_channel, "_SURVEY_SECONDS", HOUR)
    monkeypatch.setattr(actuator, "_TWIN_COUNT_SECONDS", HOUR)
    monkeypatch.setattr(percept_source, "_SURVEY_SECONDS_AT_REST", HOUR)
    monkeypatch.setattr(mock_watch, "LONGEST_WAIT", 0.0)
    stage = Stage(graph)
    # That timer makes a survey whenever a cycle is late, as on a busy machine.
    stage.agent.executive._percepts._survey_timer.callback = lambda: None
    stage.begin().end(0)
    graph.result(stage.task)
    stage.holds = "nothing"
    run_cycles(stage, 6)
    return stage


def run_cycles(stage, number):
    agent = stage.agent.executive.agent
    last = agent.cycles + number
    stage.graph.until(lambda: agent.cycles >= last)


def test_the_graph_is_left_alone_at_rest_and_asked_as_soon_as_a_task_comes(stage):
    node = stage.agent
    node.count_publishers = Mock(wraps=node.count_publishers)
    node.get_node_names_and_namespaces = Mock(wraps=node.get_node_names_and_namespaces)
    run_cycles(stage, 8)
    node.count_publishers.assert_not_called()
    node.get_node_names_and_namespaces.assert_not_called()

    task = make_task(node.executive.agent.compiled.domain, goal=["(lifted a)"])
    node.executive.ask(Assign("next", task))
    node.count_publishers.assert_any_call(node.resolve_topic_name("percepts"))


def test_a_namesake_that_came_at_rest_holds_up_the_next_tasks_first_goal(stage):
    stage.graph.add_node("agent")
    run_cycles(stage, 4)
    stage.graph.send_task(goal=["(lifted a)"])
    stage.idles("another agent has this one's name")
    assert len(stage.requests) == 1


def test_a_server_that_was_replaced_at_rest_is_greeted_before_it_is_sent_a_goal(stage):
    stage.server.destroy()
    stage.graph.remove_node(stage.node)
    stage.serve()
    run_cycles(stage, 4)
    stage.cycles.clear()
    stage.graph.send_task(goal=["(lifted a)"])
    stage.end(1)
    assert any("waiting to hear whether" in cycle.idle for cycle in stage.cycles)
