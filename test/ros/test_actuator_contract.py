"""What the agent relies on, for the scripted, the in-process and the ROS actuator, and the arm server."""

from dataclasses import replace

import pytest

from icarus_ros.cognition.attempts import Cancel, Outcome, Status
from icarus_ros.perception.config import PerceptionConfig
from icarus_ros.robot.config import Robot
from icarus_ros.ros.agent.action_routes import make_routes
from icarus_ros.ros.agent.actuator import NodeActuator
from icarus_ros.ros.move_server import MoveServer
from icarus_ros.sim.actuator import SimulatedActuator
from icarus_ros.sim.simulator import Simulator
from support.rig import ScriptedActuator
from support.worlds import make_world, move, write_world


class Bench:
    def __init__(self, kind, simulator, graph):
        self.simulator = simulator
        self.graph = graph
        self.server = None
        self.heard = []
        if kind == "scripted":
            self.actuator = ScriptedActuator(lambda start: Status.SUCCEEDED)
            self.actuator.rejects = lambda start: start.action != "*move" or start.arguments[1] > 1
        elif kind == "simulated":
            self.actuator = SimulatedActuator(simulator)
        else:
            if kind == "arm server":
                world = write_world(graph.folder, "towers: [[a]]")
                graph.start("simulator", world=world, arm="xarm6", speed=4)
                graph.start("arm_server", arm="xarm6", use_sim_time=True)
            else:
                self.server = MoveServer(
                    graph.add_node("server"), "move", "world", simulator.prepare
                )
            self.actuator = NodeActuator(
                graph.node,
                make_routes(Robot(PerceptionConfig("world")), simulator.world.mission.domain),
            )
            graph.until(lambda: not self.actuator.drain())

    def lift(self, attempt, x=0.5):
        return move(self.simulator.percepts(), "a", (x, 0, 0.15), attempt=attempt)

    def tick(self):
        self.simulator.run_until(self.simulator.time + 0.02)
        if self.server:
            self.server.attend()
        self.heard += [
            each
            for each in self.actuator.drain()
            if isinstance(each, Outcome) and not each.feedback
        ]

    def statuses(self, attempt):
        """All that is heard of an attempt, up to its end and for a while after."""

        def heard():
            self.tick()
            return [outcome.status for outcome in self.heard if outcome.attempt == attempt]

        self.graph.until(lambda: set(heard()) - {Status.ACCEPTED})
        for _ in range(10):
            self.graph.spin(0.005)
            self.tick()
        return heard()


@pytest.fixture(params=["scripted", "simulated", "ros", "arm server"])
def bench(request, tmp_path, graph):
    simulator = Simulator(make_world(tmp_path, "towers: [[a]]"), 0)
    yield Bench(request.param, simulator, graph)
    simulator.close()


def test_a_goal_is_accepted_and_ends_once_and_a_late_cancel_changes_nothing(bench):
    bench.actuator.submit(bench.lift("1"))
    assert bench.statuses("1") == [Status.ACCEPTED, Status.SUCCEEDED]
    bench.actuator.submit(Cancel("1", "late"))
    assert bench.statuses("1") == [Status.ACCEPTED, Status.SUCCEEDED]


def test_a_cancel_right_behind_its_goal_takes_effect_and_the_next_goal_runs(bench):
    bench.actuator.submit(bench.lift("1"))
    bench.actuator.submit(Cancel("1", "at once"))
    assert bench.statuses("1") == [Status.ACCEPTED, Status.CANCELED]
    bench.actuator.submit(bench.lift("2"))
    assert bench.statuses("2") == [Status.ACCEPTED, Status.SUCCEEDED]


def test_an_unreachable_target_or_an_unknown_action_is_rejected(bench):
    bench.actuator.submit(bench.lift("1", x=5))
    assert bench.statuses("1") == [Status.REJECTED]
    bench.actuator.submit(replace(bench.lift("2"), action="*juggle"))
    assert bench.statuses("2") == [Status.REJECTED]
