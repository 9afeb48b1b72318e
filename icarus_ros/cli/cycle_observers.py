"""What `icarus run` does with each cycle besides running it."""

from collections.abc import Callable

import click

from icarus_ros.cognition.cycle import Cycle
from icarus_ros.explanation.narration import Narrator
from icarus_ros.sim.film import Film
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
