"""The two example jobs, from a domain and a config alone."""

import json
import random
import re

import pytest

from icarus_ros.learning.experience import Experience
from support import ROOT
from support.command import icarus, icarus_json
from support.mobile_robot import MobileRobot
from support.nav2 import TOLERANCE

FETCH = ROOT / "examples" / "fetch.yaml"


def starts(graph):
    return json.loads(graph.trigger("simulator/starts").message)


def test_tending_machines_as_many_parts_as_the_tray_takes_and_bins_scrap_meanwhile(graph, tmp_path):
    graph.start("simulator", world="tending", speed=4)
    options = {"use_sim_time": True, "exit_when_done": True, "record": tmp_path / "bag"}
    agent = graph.start("agent", world="tending", **options)
    assert graph.exit_code(agent) == 0
    assert list(starts(graph).values()) == [1, 1, 1]
    log = graph.log(agent)
    assert len(re.findall(r"\(put p. tray-.\) succeeded", log)) == 3
    assert len(re.findall(r"\(put s. bin-.\) succeeded", log)) == 4
    assert re.search(
        r"starting \(await p1.*bin-.\) succeeded.*\(await p1 station\) succ", log, re.S
    )
    assert "no decision differs" in icarus("replay", tmp_path / "bag").stdout


def test_after_kills_no_part_is_machined_twice_and_what_was_in_flight_is_unknown(
    graph, tmp_path, pytestconfig
):
    rng = random.Random(1)
    file = tmp_path / "experience.sqlite"
    logs = []
    options = {"world": "tending", "use_sim_time": True, "exit_when_done": True, "experience": file}
    for _ in range(0, pytestconfig.getoption("--kills"), 8):
        simulator = graph.start("simulator", world="tending", speed=4)
        while (agent := graph.start("agent", **options)).poll() is None:
            graph.until(lambda a=agent: "starting" in graph.log(a) or a.poll() is not None)
            graph.spin(rng.uniform(0, 3))
            if "task succeeded" in graph.log(agent):
                break
            agent.kill()
            agent.wait()
            logs.append(graph.log(agent))
        assert graph.exit_code(agent) == 0
        assert list(starts(graph).values()) == [1, 1, 1]
        simulator.terminate()
        simulator.wait()
    assert any("remembering (machined p" in log for log in logs)
    with Experience(file, create=False) as experience:
        attempts = list(experience.attempts())
    unknown = [attempt for attempt in attempts if "outcome is unknown" in attempt.reason]
    assert {attempt.verdict.value for attempt in unknown} == {"lost"}
    started = sum(log.count("starting (") for log in [*logs, graph.log(agent)])
    assert len(attempts) >= started


@pytest.mark.usefixtures("vision_messages")
def test_fetch_looks_elsewhere_and_breaks_off_a_drive_to_recharge(graph, tmp_path):
    pytest.importorskip("nav2_msgs")
    robot = MobileRobot(graph, mug=18.5)
    file = tmp_path / "experience.sqlite"
    options = {"exit_when_done": True, "record": tmp_path / "bag", "experience": file}
    options["settle_time"] = 2.0
    agent = graph.start("agent", config=FETCH, goal="(delivered mug office)", **options)
    nav2 = robot.nav2
    graph.until(lambda: nav2.x > 1)
    nav2.active = False
    graph.until(lambda: "refused the goal" in graph.log(agent))
    nav2.active = True
    graph.until(lambda: "basket/load" in robot.log and nav2.x < 17)
    robot.level = 0.15
    robot.report_battery()
    assert graph.exit_code(agent) == 0
    assert robot.log[:3] == ["drive to 12", "drive to 12", "look_around"]
    assert robot.log[robot.log.index("basket/load") :] == [
        *("basket/load", "drive to 6", "stopped", "drive to 0"),
        *("dock", "drive to -0.8", "undock", "drive to 6", "basket/unload"),
    ]
    assert robot.mug == pytest.approx(6, abs=TOLERANCE)
    (drives,) = (row for row in icarus_json("stats", file) if row["skill"] == "drive")
    arrivals = len(re.findall(r"\(drive \w+ \w+\) succeeded", graph.log(agent)))
    assert (drives["attempts"], drives["successes"]) == (arrivals, arrivals)
    assert "no decision differs" in icarus("replay", tmp_path / "bag").stdout
