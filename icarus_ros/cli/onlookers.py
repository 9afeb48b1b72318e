"""What `icarus run` does with each cycle besides running it."""

import time
from collections.abc import Callable

import click

from icarus_ros.bags.types import make
from icarus_ros.bags.writer import BagWriter
from icarus_ros.cognition.agent import Agent
from icarus_ros.cognition.narration import Narrator
from icarus_ros.cognition.records import Cycle
from icarus_ros.learning.estimates import Estimates
from icarus_ros.messages import attempt_message, percepts_message
from icarus_ros.replay.journal import Journal
from icarus_ros.sim.film import Film
from icarus_ros.sim.simulator import Simulator
from icarus_ros.sim.table import FRAME

Onlooker = Callable[[Cycle], None]


def logging() -> Onlooker:
    narrator = Narrator()

    def log(cycle: Cycle) -> None:
        for _, line in narrator.tell(cycle):
            click.echo(f"[{cycle.snapshot.time:6.1f}] {line}", err=True)

    return log


def filming(film: Film, simulator: Simulator) -> Onlooker:
    return lambda cycle: film.shoot(
        simulator, "  >  ".join(filter(None, [cycle.skill, cycle.step])) or cycle.idle
    )


def recording(bag: BagWriter, agent: Agent, estimates: Estimates) -> Onlooker:
    """The topics that a node would publish, spaced as the simulated time is."""
    journal, began = Journal(agent, estimates, make), bag.end or time.time()

    def record(cycle: Cycle) -> None:
        now, percepts = cycle.snapshot.time, cycle.snapshot.scene.percepts()
        bag.write("/percepts", began + now, percepts_message(make, now, FRAME, percepts))
        bag.write("/agent/cycle", began + now, journal.message(cycle, 0.0))
        for attempt in cycle.attempts:
            bag.write("/agent/attempts", began + now, attempt_message(make, attempt))
            bag.flush()

    return record
