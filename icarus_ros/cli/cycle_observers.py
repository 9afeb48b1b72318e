"""What `icarus run` does with each cycle besides running it."""

from typing import TYPE_CHECKING

import click

from icarus_ros.cognition.cycle import Cycle
from icarus_ros.explanation.narration import Narrator
from icarus_ros.runtime import Observer

if TYPE_CHECKING:  # They load the physics engine.
    from icarus_ros.sim.film import Film
    from icarus_ros.sim.simulator import Simulator


def say(time: float, line: str) -> None:
    click.echo(f"[{time:6.1f}] {line}", err=True)


def say_nothing(time: float, line: str) -> None:
    pass


def logging() -> Observer:
    narrator = Narrator()

    def log(cycle: Cycle) -> None:
        for _, line in narrator.tell(cycle):
            say(cycle.snapshot.time, line)

    return log


def filming(film: "Film", simulator: "Simulator") -> Observer:
    def shoot(cycle: Cycle) -> None:
        doing = "  >  ".join(part for part in (cycle.skill, " ".join(cycle.steps)) if part)
        film.shoot(simulator, doing or cycle.idle)

    return shoot
