"""Mistakes that must stop the start, and defaults that must not move a robot."""

import pytest
from lifecycle_msgs.msg import Transition
from rosgraph_msgs.msg import Clock

from icarus_ros.errors import IcarusError
from icarus_ros.messages.conversion import time_message
from icarus_ros.ros.interfaces import make
from icarus_ros.shipped import find_domain
from support import ROOT
from support.stage import DOMAIN, Stage


@pytest.mark.parametrize(
    "name", ["dryrun", "dry-run", "DRY_RUN", "dry", "use_simtime", "confg", "config_file"]
)
def test_a_near_miss_of_a_parameter_stops_the_start(graph, name):
    with pytest.raises(IcarusError, match=f"unknown parameter '{name}'; did you mean"):
        graph.add_agent(**{name: True})


@pytest.mark.parametrize(
    "arguments",
    [
        ["dry_run:=true"],
        ["--dry-run"],
        ["-p", "dry_run:=true"],
        ["--ros-args", "dry_run:=true"],
        ["--ros-args", "-r", "dry_run:=true", "--"],
    ],
)
def test_a_parameter_that_is_not_given_as_one_stops_the_start(graph, arguments):
    process = graph.spawn([ROOT / "bin" / "agent", *arguments])
    assert graph.exit_code(process) == 2
    assert "--ros-args -p NAME:=VALUE" in graph.log(process)


def test_a_dry_run_in_a_section_that_does_not_apply_stops_the_start(graph, tmp_path):
    (path := tmp_path / "p.yaml").write_text("agent:\n  ros__parameters:\n    dry_run: true\n")
    process = graph.spawn([ROOT / "bin" / "agent", "--ros-args", "--params-file", path])
    assert graph.exit_code(process) == 2
    assert "call the section /**/agent" in graph.log(process)


def test_a_name_that_clashes_only_once_it_is_resolved_stops_the_start_with_the_cause(graph):
    sources = [("d", "Bool"), (f"{graph.namespace}/d", "String")]
    text = ", ".join(f"{{topic: {t}, type: std_msgs/{kind}, name: {kind}}}" for t, kind in sources)
    with pytest.raises(IcarusError, match="incompatible type"):
        Stage(graph, config=f"perception: [{text}]")


def test_an_agent_with_no_config_sends_nothing_beyond_an_arms_reach(graph):
    stage = Stage(graph, DOMAIN.replace("?x 0 0.1", "1e308 0 0.1"), start=False)
    graph.add_agent(domain=stage.folder / "d.icarus", patience=0.2)
    stage.frame = "world"
    assert "outside the workspace" in graph.result(graph.send_task(goal=["(lifted a)"])).reason
    assert not stage.requests


@pytest.mark.parametrize(
    ("goal", "reason"),
    [
        (["(on a b)", "(on b cc)"], "not perceived: cc, which the task names; did you mean 'c'?"),
        (["(on a b)", "(on b c)", "(on c a)"], "the goal can never hold"),
    ],
)
def test_a_goal_that_cannot_be_reached_moves_nothing(graph, goal, reason):
    stage = Stage(
        graph, find_domain("blocks").read_text(), "fixed: (table t z 0) (spot s x 0.5 y 0.4)"
    )
    stage.blocks = {"a": 0.3, "b": 0.5, "c": 0.7}
    assert reason in graph.result(graph.send_task(goal=goal)).reason
    assert not stage.requests


@pytest.mark.parametrize(("asked", "moves"), [({}, False), ({"epsilon": 0.1}, True)])
def test_a_real_robot_explores_only_when_asked_to(graph, asked, moves):
    stage = Stage(graph, learner="q", **asked)
    task = graph.send_task(goal=["(lifted a)"]).get_result_async()
    graph.until(lambda: stage.requests or task.done())
    assert bool(stage.requests) == moves
    assert moves or "epsilon" in task.result().result.reason


def test_a_lifecycle_transition_that_does_not_apply_is_refused(graph):
    stage = Stage(graph)
    for number in (Transition.TRANSITION_CONFIGURE, 99):
        request = {"transition": Transition(id=number)}
        assert not graph.call(
            "lifecycle_msgs/srv/ChangeState", "agent/change_state", **request
        ).success
    assert stage.begin().requests


def test_a_node_that_is_configured_again_records_into_a_new_folder(graph):
    stage = Stage(graph, record=str(graph.folder / "bag"))
    stage.idles("there is no task")
    for label in ("deactivate", "cleanup", "configure", "activate"):
        request = {"transition": Transition(label=label)}
        assert graph.call("lifecycle_msgs/srv/ChangeState", "agent/change_state", **request).success
    assert sorted(path.name for path in graph.folder.glob("bag*")) == ["bag", "bag_2"]


def test_an_agent_in_a_namespace_with_no_clock_of_its_own_runs_on_the_shared_one(graph):
    stage = Stage(graph, use_sim_time=True)
    clocks = {"shared_clock": 1000.0}
    publishers = {"shared_clock": graph.node.create_publisher(Clock, "shared_clock", 10)}

    def advance():
        for topic, publisher in publishers.items():
            clocks[topic] += 0.02
            publisher.publish(Clock(clock=time_message(make, clocks[topic])))

    graph.node.create_timer(0.02, advance)
    graph.until(lambda: stage.cycles and stage.cycles[-1].header.stamp.sec >= 1000)
    clocks["clock"], publishers["clock"] = 5000.0, graph.node.create_publisher(Clock, "clock", 10)
    graph.until(lambda: stage.cycles[-1].header.stamp.sec >= 5001)
    assert min(cycle.header.stamp.sec for cycle in stage.cycles[-10:]) >= 5000
