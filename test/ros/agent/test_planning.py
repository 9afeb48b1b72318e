import re
from pathlib import Path

import pytest

from icarus_ros.messages.conversion import PERCEPTS, percepts_message
from icarus_ros.ros.interfaces import find_type, make
from support import ROOT
from support.command import icarus
from support.mobile_robot import MobileRobot
from support.worlds import HARD


def children(process):
    """Those that are alive."""
    pids = " ".join(f.read_text() for f in Path(f"/proc/{process.pid}/task").glob("*/children"))
    return [
        pid for pid in pids.split() if "(zombie)" not in Path(f"/proc/{pid}/status").read_text()
    ]


def test_a_node_cycles_on_while_it_plans_and_a_cancel_ends_the_planner(graph, tmp_path):
    fixed = [f"(pigeon p{i})" for i in range(21)] + [f"(hole h{i})" for i in range(20)]
    (tmp_path / "d.icarus").write_text(HARD)
    (tmp_path / "r.yaml").write_text(f"domain: d.icarus\nframe: map\nfixed: {' '.join(fixed)}")
    topic = graph.node.create_publisher(find_type(PERCEPTS), "percepts", 10)
    graph.node.create_timer(0.05, lambda: topic.publish(percepts_message(make, 0, "map", [])))
    agent = graph.start("agent", config=tmp_path / "r.yaml", plan_time=1000)
    cycles = graph.cycles()
    graph.until(lambda: cycles)
    before = children(agent)
    task = graph.send_task(goal=[f"(housed p{i})" for i in range(21)])
    graph.until(lambda: sum(cycle.idle == "planning" for cycle in cycles) > 20)
    assert len(children(agent)) == len(before) + 1
    task.cancel_goal_async()
    assert graph.result(task).result == "cancelled"
    graph.until(lambda: children(agent) == before, patience=10)


@pytest.mark.usefixtures("vision_messages")
def test_the_config_for_plansys2_users_runs_its_plan_over_ros_and_replays(graph, tmp_path):
    pytest.importorskip("nav2_msgs")
    icarus("import", ROOT / "examples" / "pddl" / "domain.pddl", "-o", tmp_path)
    config = re.search(r"```yaml\n(.*?)```", (ROOT / "docs" / "plansys2.md").read_text(), re.S)[1]
    (tmp_path / "robot.yaml").write_text(config.replace("x 0 y 5", "x -2 y 0"))
    robot = MobileRobot(graph, mug=-2)
    options = {"exit_when_done": True, "record": tmp_path / "bag"}
    agent = graph.start(
        "agent", config=tmp_path / "robot.yaml", goal="(lies_in invoice office)", **options
    )
    assert graph.exit_code(agent) == 0
    assert robot.log == ["drive to -2", "basket/load", "drive to 0", "drive to 5", "basket/unload"]
    assert "no decision differs" in icarus("replay", tmp_path / "bag").stdout
