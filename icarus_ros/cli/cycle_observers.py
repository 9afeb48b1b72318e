"""What `icarus run` does with each cycle besides running it."""

import time
from collections.abc import Callable

import click

from icarus_ros.bags.types import make
from icarus_ros.bags.writer import BagWriter
from icarus_ros.cognition.agent import Agent
from icarus_ros.cognition.cycle import Cycle
from icarus_ros.explanation.narration import Narrator
from icarus_ros.learning.estimates import Estimates
from icarus_ros.messages.conversion import Message, attempt_message
from icarus_ros.perception.frames import TF_STATIC
from icarus_ros.replay.journal import Journal
from icarus_ros.sim.film import Film
from icarus_ros.sim.fixtures import FRAME
from icarus_ros.sim.simulator import Simulator

Observer = Callable[[Cycle], None]


def logging() -> Observer:
    narrator = Narrator()

    def log(cycle: Cycle) -> None:
        for _, line in narrator.tell(cycle):
            click.echo(f"[{cycle.snapshot.time:6.1f}] {line}", err=True)

    return log


def filming(film: Film, simulator: Simulator) -> Observer:
    return lambda cycle: film.shoot(
        simulator, "  >  ".join(filter(None, [cycle.skill, cycle.step])) or cycle.idle
    )


class Recording:
    """One episode on the topics that the nodes would use, spaced as its simulated time is."""

    def __init__(self, bag: BagWriter, agent: Agent, estimates: Estimates) -> None:
        self._bag = bag
        self._began = bag.end or time.time()
        self._journal = Journal(agent, estimates, make, FRAME)

    def tap(self, topic: str, now: float, message: Message) -> None:
        latched = topic in (TF_STATIC, "agent/attempts")
        self._bag.write("/" + topic.lstrip("/"), self._began + now, message, latched)

    def __call__(self, cycle: Cycle) -> None:
        self.tap("agent/cycle", cycle.snapshot.time, self._journal.message(cycle, 0.0))
        for attempt in cycle.attempts:
            self.tap("agent/attempts", cycle.snapshot.time, attempt_message(make, attempt))
            self._bag.flush()
