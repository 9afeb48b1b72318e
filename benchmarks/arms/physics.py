"""The arm server as a process of its own, over DDS, on each simulated arm's controllers.

`towers`: with the agent as a third process, a tower of four through the camera, from `front` on even
seeds and `overhead` on odd ones. `cancels`: moves of one block back and forth, each cancelled at a
random moment and then sent again. The simulator runs in this process, where a referee watches its physics.
"""

import math
import multiprocessing
import random
import signal
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path

import click
import rclpy
import yaml
from rclpy.action import ActionClient
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import Parameter

from icarus_ros.messages.conversion import CYCLE, move_goal_fields
from icarus_ros.messages.move import MoveGoal, Obstacle, Pose
from icarus_ros.robot.bindings import MOVE_TYPE
from icarus_ros.ros.interfaces import STREAM, find_type, make
from icarus_ros.ros.simulator.node import SimulatorNode
from icarus_ros.sim.engine import GRAVITY
from icarus_ros.sim.fixtures import SPOTS
from icarus_ros.sim.models import MODELS

sys.path.append(str(Path(__file__).parents[2] / "scripts"))
from demo import NAMESPACE, isolate, start

SPEED = 4.0
GOAL = [f"(on {top} {base})" for top, base in pairwise("abcd")]


class Referee:
    """`names` are the step's: the block to be moved, and the one that it is set on.

    `touched` has what else the arm or that block has touched, but for what it stood on.
    `fall` is the furthest that a block has
    fallen, from its speed, and `press` the most newtons with which the moved one has met its support.
    """

    def __init__(self, simulator):
        self.simulator = simulator
        self.names = []
        self._stood_on = []
        self.touched = set()
        self.fall = 0.0
        self.press = 0.0
        simulator.controllers.append(self.look)

    def begin(self, names):
        table = self.simulator.tabletop
        self.names = names
        self._stood_on = [base for base in table.cubes if table.rests_on(names[0], base)]

    def look(self):
        if not self.names:
            return
        simulator = self.simulator
        (moved, *_) = self.names
        engine = simulator.engine
        table = simulator.tabletop
        arm = simulator.arm.body
        body = table.bodies[moved]
        by_arm = {c[2] for c in engine.getContactPoints(arm) if c[9] > 0}
        contacts = [c for c in engine.getContactPoints(body) if c[9] > 0]
        supports = [c for c in contacts if c[2] != arm]
        self.touched |= {table.names.get(b, "the table") for b in by_arm} - {moved}
        met = {table.names[c[2]] for c in supports if c[2] in table.names}
        self.touched |= met - {*self.names, *self._stood_on}
        self.press = max(self.press, sum(c[9] for c in supports))
        if body not in by_arm and not supports:
            self.fall = max(self.fall, engine.getBaseVelocity(body)[0][2] ** 2 / (2 * GRAVITY))


@contextmanager
def running(fields, arm, seed, with_agent):
    """The simulator's node, what spins it, and the agent's process if there is one."""
    isolate()
    rclpy.init()
    with tempfile.TemporaryDirectory() as folder:
        (world := Path(folder) / "world.yaml").write_text(yaml.safe_dump(fields))
        shared = {"world": str(world), "arm": arm, "camera": with_agent}
        given = {**shared, "seed": seed, "speed": SPEED}
        node = SimulatorNode(
            namespace=NAMESPACE,
            cli_args=["--ros-args", "-r", "/clock:=clock"],
            parameter_overrides=[Parameter(name, value=value) for name, value in given.items()],
        )
        executor = SingleThreadedExecutor()
        executor.add_node(node)

        def until(condition):
            while not condition():
                executor.spin_once(timeout_sec=0.01)

        processes = [start("arm_server", arm=arm, use_sim_time=True)]
        processes += [
            start("agent", experience="none", exit_when_done=True, **shared)
            for _ in range(with_agent)
        ]
        try:
            yield node, until, processes[-1]
        finally:
            for process in processes:
                process.send_signal(signal.SIGINT)
                process.wait()


def build_tower(arm, seed):
    camera = ("front", "overhead")[seed % 2]
    fields = {"towers": [["a", "b"], ["c"], ["d"]], "goal": GOAL, "camera": camera, "timeout": 240}
    with running(fields, arm, seed, with_agent=True) as (node, until, agent):
        referee = Referee(node.simulator)
        steps = []

        def hear(cycle):
            if any(decision.startswith("start") for decision in cycle.decisions):
                steps.append(cycle.step)
                referee.begin(cycle.step.strip("()").split()[1:])

        node.create_subscription(find_type(CYCLE), "agent/cycle", hear, STREAM)
        until(lambda: agent.poll() is not None)
        built = agent.returncode == 0 and node.simulator.towers() == [list("dcba")]
        return built, len(steps), referee.touched, referee.fall, referee.press


def apart(function, *arguments):
    """Each run has a process, and so a ROS graph, of its own."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


@click.group()
def main():
    pass


@main.command()
@click.option("--seeds", default=20)
@click.option("--arm", "arms", multiple=True, default=list(MODELS))
def towers(seeds, arms):
    for arm in arms:
        runs = [apart(build_tower, arm, seed) for seed in range(seeds)]
        built, attempts, touched, falls, presses = zip(*runs, strict=True)
        print(
            f"{arm}: built {sum(built)} of {seeds}, in {sum(attempts) / seeds:.1f} attempts; touched "
            f"{[each for each in enumerate(touched) if each[1]]}; the longest fall was "
            f"{1000 * max(falls):.1f} mm, the hardest press {max(presses):.0f} N",
            flush=True,
        )


def cancel_often(arm, count):
    rng = random.Random(0)
    places = [SPOTS["spot-01"], SPOTS["spot-02"]]
    fields = {
        "towers": [["a"], ["b"]],
        "blocks": {"a": {"at": list(places[0])}, "b": {"at": list(places[1])}},
    }
    with running(fields, arm, 0, with_agent=False) as (node, until, _):
        simulator = node.simulator
        kind = find_type(MOVE_TYPE)
        referee = Referee(simulator)
        client = ActionClient(node, kind, "move")
        referee.names = ["a", "b"]
        table = simulator.tabletop
        phases = []
        until(client.server_is_ready)
        while len(phases) < count:
            base = table.pose("b")
            pose = table.pose("a")
            heard = ["starting"]
            if not simulator.holding:
                stacked = math.dist(pose[:2], base[:2]) < 0.03
                target = Pose(*places[0], 0.02) if stacked else base._replace(z=base.z + 0.04)
            goal = MoveGoal(
                "a", pose, (0.04,) * 3, target, True, (Obstacle("b", base, (0.04,) * 3),)
            )
            message = kind.Goal(**move_goal_fields(make, goal, 0, "world"))
            sent = client.send_goal_async(
                message, lambda m, heard=heard: heard.append(m.feedback.phase)
            )
            until(sent.done)
            if not sent.result().accepted:
                raise SystemExit("a goal was rejected")
            ended = sent.result().get_result_async()
            due = simulator.time + rng.uniform(0, 9)
            until(lambda ended=ended, due=due: ended.done() or simulator.time > due)
            if not ended.done():
                phases.append(heard[-1])
                sent.result().cancel_goal_async()
            until(ended.done)
            due = simulator.time + 0.5
            until(lambda due=due: simulator.time > due)
        print(
            f"{arm}: { ({phase: phases.count(phase) for phase in phases}) }; the longest fall was "
            f"{1000 * referee.fall:.1f} mm; touched {referee.touched or 'nothing else'}",
            flush=True,
        )


@main.command()
@click.option("--count", default=100)
def cancels(count):
    for arm in MODELS:
        apart(cancel_often, arm, count)


if __name__ == "__main__":
    main()
