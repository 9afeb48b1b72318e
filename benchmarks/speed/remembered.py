"""What a cycle costs with 100,000 remembered facts, beside what it costs with 1,000 and with 10.

Half of the facts are beliefs, from which as many more are derived, and half are a table of distances.
Each path stores its memory and records a bag. Ten boxes jitter in every frame. Times are the mean CPU
milliseconds of the whole process for a cycle, checkpoints included. It fails if a cycle in which no fact
changes costs over twice as much with 100,000 facts as with 1,000.
"""

import gc
import itertools
import json
import logging
import math
import random
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import rclpy
from ours import serialise
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import Parameter
from rclpy.task import Future
from tabulate import tabulate

from icarus_ros.api import Executive, Percept
from icarus_ros.bags.writer import BagWriter
from icarus_ros.cognition.cycle import Assign
from icarus_ros.language.task import make_task
from icarus_ros.learning.experience import Experience
from icarus_ros.messages.conversion import PERCEPTS
from icarus_ros.recording import Recording
from icarus_ros.ros.agent.node import AgentNode
from icarus_ros.ros.interfaces import find_type
from icarus_ros.sim.fixtures import FRAME
from icarus_ros.sim.scripted.episodes import ScriptedEpisodes
from icarus_ros.sim.watching import Observers
from icarus_ros.sim.worlds import load_any_world

sys.path += [str(Path(__file__).parents[2] / folder) for folder in ("scripts", "test")]
from demo import isolate

from support.store import Robot

SIZES = (10, 1000, 100_000)
MOST_RATIO = 2.0
SETTLING = 20
"""The cycles at the start of each case that are not timed."""
TIMED = 90
NODE_RATE = 200

DOMAIN = """
(in (?part ?bin) :remembered true)
(at (?bin) :remembered true)
(distance (?from ?to) :remembered true :value none)
(kept (?part) :positives ((in ?part ?bin)))
(near (?box) :percepts ((box ?box x ?x)) :positives ((in ?box ?bin)) :tests ((< ?x 50)))
(high (?box) :percepts ((box ?box z ?z)) :tests ((> ?z 1)))
(gone (?box) :percepts ((box ?box z ?z)) :tests ((< ?z -1)))

(clear-away (?box) :percepts ((box ?box)) :conds ((near ?box)) :guard ((kept ?box))
 :action ((*clear-away)) :adds ((gone ?box)) :duration 1000)
(go (?to) :conds ((at ?from)) :tests ((>= (distance ?from ?to) 0)) :action ((*go))
 :deletes ((at ?from)) :adds ((at ?to)))
"""


class Case(NamedTuple):
    """Some cycles, the first of which gives a `task`. In a `restless` one, beliefs and objects change."""

    name: str
    task: dict | None = None
    restless: bool = False


CASES = [
    Case("No task"),
    Case("A maintained task holds", {"goal": ["(near p0) (kept ?any)"], "maintain": True}),
    Case("A step is in flight", {"goal": ["(gone p0)"], "skills": ["clear-away"]}),
    Case("The same, as objects change", restless=True),
]
CYCLES = len(CASES) * (SETTLING + TIMED)


def case_of(cycle):
    return CASES[min(cycle // (SETTLING + TIMED), len(CASES) - 1)]


def task_of(cycle):
    begins_case = cycle % (SETTLING + TIMED) == 0 and cycle < CYCLES
    return case_of(cycle).task if begins_case else None


def facts_of(size):
    places = [f"b{number}" for number in range(math.isqrt(size // 2))]
    rows = " ".join(f"({place} {' 1' * len(places)})" for place in places)
    parts = range(size - len(places) ** 2 - 1)
    beliefs = "".join(f"(in p{part} b{part % len(places)})" for part in parts)
    return [f"(:table distance ({' '.join(places)}) {rows})", "(at b0)", beliefs]


def boxes_at(cycle):
    """In a restless case one box rises or falls, and another comes or goes, in every tenth cycle."""
    noise = random.Random(cycle)
    changed = case_of(cycle).restless and cycle // 10 % 2 == 1
    heights = [0, 2 if changed else 0, *[0] * (9 if changed else 8)]
    return [
        Percept("box", f"p{number}", {"x": number + noise.gauss(0, 0.01), "z": float(z)})
        for number, z in enumerate(heights)
    ]


class Clock:
    """An observer of cycles, which notes the CPU time after each."""

    def __init__(self):
        self.times = []
        self.steps = []

    def note(self, is_acting):
        self.times.append(time.process_time())
        self.steps.append(is_acting)
        if len(self.times) == SETTLING // 2:
            gc.collect()  # What loading the facts has left is no cycle's garbage.

    def by_case(self):
        means = {}
        for number, case in enumerate(CASES):
            last = (number + 1) * (SETTLING + TIMED) - 1
            if self.steps[last] != (number >= 2):
                raise SystemExit(f"'{case.name}' did not go as it should")
            means[case.name] = 1e3 * (self.times[last] - self.times[last - TIMED]) / TIMED
        return means


def through_python(size, folder):
    clock = Clock()
    numbers = itertools.count()
    now = 0.0

    def step():
        nonlocal now
        number = next(numbers)
        now = number / 10
        return executive.step(boxes_at(number))

    def mean_after(change):
        """Of the cycles in which it is made, with the call that makes it."""
        change(0)
        step()
        began = time.process_time()
        for number in range(1, 11):
            change(number)
            step()
        return 1e3 * (time.process_time() - began) / 10

    files = {"experience": folder / "experience.sqlite", "record": folder / "bag"}
    with Executive(DOMAIN, Robot(), facts=facts_of(size), clock=lambda: now, **files) as executive:
        for number in range(CYCLES):
            if task_of(number):
                executive.assign(**task_of(number))
            clock.note(bool(step().step))
        times = clock.by_case()
        executive.assign(**CASES[1].task)
        for _ in range(SETTLING):
            step()
        changes = {
            "A fact of a small concept is told": lambda n: executive.tell(f"(at c{n})"),
            "A value in the table is told": lambda n: executive.tell(f"(= (distance b0 b1) {n})"),
            "A fact of the large concept is told": lambda n: executive.tell(f"(in q{n} b0)"),
            "A step starts or ends": lambda n: (
                n % 2 or executive.assign(goal=f"(at b{(n // 2 + 1) % 2})")
            ),
        }
        return times | {name: mean_after(change) for name, change in changes.items()}


def write_files(folder, size, **keys):
    (folder / "domain.icarus").write_text(DOMAIN)
    path = folder / "job.yaml"
    path.write_text(json.dumps({"domain": "domain.icarus", "facts": facts_of(size), **keys}))
    return path


def through_icarus_run(size, folder):
    """As `icarus run --quiet --record` does."""

    def scene(cycle):
        return " ".join(
            f"(box {box.name} x {box.attributes['x']:.4f} z {box.attributes['z']})"
            for box in boxes_at(cycle)
        )

    events = []
    for cycle in range(1, CYCLES):
        events.append({"at": cycle / 10, "adds": scene(cycle)})
        if len(boxes_at(cycle)) < len(boxes_at(cycle - 1)):
            events[-1]["removes"] = boxes_at(cycle - 1)[-1].name
        if task_of(cycle):
            events[-1]["task"] = task_of(cycle)
    path = write_files(folder, size, scene=scene(0), events=events, until=CYCLES / 10)
    world = load_any_world(path)
    clock = Clock()

    def observe(agent, _):
        recording = Recording(bag, agent, series.estimates, "")
        return Observers([recording, lambda cycle: clock.note(bool(cycle.step))], recording.tap)

    with Experience(folder / "experience.sqlite") as file, BagWriter(folder / "bag") as bag:
        series = ScriptedEpisodes(world, file, 0, recorded=True)
        series.episode(0, observe)
        series.save()
    return clock.by_case()


def through_node(size, folder):
    """The robot's node is in the same process, so its time counts too."""
    service = {"type": "std_srvs/srv/Trigger"}
    actions = {"clear-away": service | {"service": "clear"}, "go": service | {"service": "go"}}
    parameters = {
        "config": str(write_files(folder, size, frame=FRAME, actions=actions)),
        "experience": str(folder / "experience.sqlite"),
        "record": str(folder / "bag"),
        "rate": NODE_RATE,
    }
    executor = SingleThreadedExecutor()
    robot = rclpy.create_node("robot")
    finished = Future(executor=executor)

    async def clear(_, response):
        await finished
        return response

    group = ReentrantCallbackGroup()
    robot.create_service(find_type(service["type"]), "clear", clear, callback_group=group)
    publisher = robot.create_publisher(find_type(PERCEPTS), "percepts", 1)
    frames = [serialise(boxes_at(cycle)) for cycle in range(CYCLES)]
    node = AgentNode(
        parameter_overrides=[Parameter(name, value=value) for name, value in parameters.items()],
        cli_args=["--ros-args", "--log-level", "error"],
    )
    executor.add_node(robot)
    executor.add_node(node)
    agent = node.executive.agent

    def run_cycle(frame):
        publisher.publish(frame)
        before = agent.cycles
        while agent.cycles == before:
            executor.spin_once()

    clock = Clock()
    began = time.monotonic()
    while not (agent.debouncer.ready and agent.memory.facts) and time.monotonic() < began + 60:
        run_cycle(frames[0])
    for number, frame in enumerate(frames):
        if task_of(number):
            task = make_task(agent.compiled.domain, **task_of(number))
            node.executive.ask(Assign(f"task-{number}", task))
        run_cycle(frame)
        clock.note(node.executive.moving)
    finished.set_result(None)
    node.wind_down(lambda: executor.spin_once(timeout_sec=0.001))
    executor.shutdown()
    node.destroy_node()
    robot.destroy_node()
    return clock.by_case()


PATHS = {"Python": through_python, "icarus run": through_icarus_run, "The node": through_node}


def main():
    """Whether every ratio is within its limit."""
    rclpy.init(args=["--ros-args", "--log-level", "error"])
    logging.disable(logging.WARNING)
    rows = []
    passed = True
    for path, measure in PATHS.items():
        times = []
        for size in SIZES:
            with tempfile.TemporaryDirectory() as folder:
                times.append(measure(size, Path(folder)))
        for case in times[0]:
            few, some, many = (each[case] for each in times)
            rows.append([path, case, few, some, many, many / some])
            if case in [each.name for each in CASES] and many > MOST_RATIO * some:
                passed = False
    rclpy.shutdown()
    header = ["path", "case", *(f"{size:,} facts" for size in SIZES), "ratio"]
    print(tabulate(rows, header, "github", floatfmt=".2f"))
    return passed


if __name__ == "__main__":
    isolate()
    sys.exit(not main())
