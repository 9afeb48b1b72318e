"""Holds a run to its world's `never`."""

from collections.abc import Iterator

from icarus_ros.cognition.cycle import Cycle
from icarus_ros.language.expressions import show
from icarus_ros.sim.scripted.expectations import SceneCondition
from icarus_ros.testing.truth import Assignment
from icarus_ros.testing.witness import Witness

MOST_CYCLES = 2


class NeverRule:
    """The true scene satisfies no conjunction of `never` for over two cycles.

    No agent could do better in a cycle whose percepts are lacking but not yet stale, so that does not count.
    """

    name = "never"

    def __init__(self, witness: Witness) -> None:
        self._witness = witness
        self._cycles: dict[SceneCondition, int] = {}
        """For each that holds, the cycles that have counted against it."""
        self._last = 0.0

    def check(self, cycle: Cycle) -> Iterator[str]:
        witness = self._witness
        run = witness.run
        # Cycles that were left out of the run were just like this one.
        cycles = 1 if witness.restarted else round((run.now - self._last) * run.settings.rate)
        self._last = run.now
        for conjunction in run.world.expectations.never:
            values = witness.example_of(conjunction, cycle)
            if values is None:
                self._cycles.pop(conjunction, None)
                continue
            if witness.is_informed:
                self._cycles[conjunction] = self._cycles.get(conjunction, 0) + cycles
            if self._cycles.get(conjunction, 0) > MOST_CYCLES:
                yield f"{conjunction.text} held for over {MOST_CYCLES} cycles{_with(values)}"

    def why_left_broken(self, last: Cycle | None) -> str:
        """For the end of a run whose tasks are over. Nothing is going to end what holds then."""
        run = self._witness.run
        for conjunction in run.world.expectations.never:
            values = None if run.operator.open_task else self._witness.example_of(conjunction, last)
            if values is not None:
                return f"{conjunction.text} still held at the end{_with(values)}"
        return ""


def _with(values: Assignment) -> str:
    return "".join(f", with {variable} = {show(value)}" for variable, value in values.items())
