"""A world of facts alone, in which there is nothing to perceive and every action just succeeds."""

from icarus_ros.language.percepts import Percept
from icarus_ros.sim.world import World


class NoArm:
    """A stand-in for `Simulator` that has only a clock."""

    def __init__(self, world: World) -> None:
        self.world = world
        self.time = 0.0

    def close(self) -> None:
        pass

    def towers(self) -> list[list[str]]:
        return []

    def run_until(self, time: float) -> None:
        self.time = time

    def percepts(self, noise: float | None = None) -> list[Percept]:
        return []
