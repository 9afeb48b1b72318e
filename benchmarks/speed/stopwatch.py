"""Times engines in turns, so that the machine's drift falls on all alike."""

import gc
import statistics
import time
from typing import NamedTuple

ROUNDS = 9
CYCLES = 12
FRAMES = 2 + ROUNDS * CYCLES
_TURN_SECONDS = 0.2
_MOST_MILLISECONDS = 4000


class Runner:
    """Feeds an engine its frames. Reading its beliefs would slow its next cycle, so a twin is checked."""

    def __init__(self, make, frames, answers):
        self._make = make
        self._frames = frames
        self._answers = answers
        self._engine = make()
        self._done = 0
        for _ in range(2):
            self.cycle()

    def cycle(self):
        frame = self._frames[self._done]
        self._done = self._done + 1
        began = time.process_time()
        self._engine.cycle(frame)
        return time.process_time() - began

    def check(self):
        """Every `answer` of a twin that is given the same frames, and the last of its own."""
        last = self._engine.answer()
        twin = self._make()
        for frame, answer in zip(self._frames[: self._done], self._answers, strict=False):
            twin.cycle(frame)
            if not answer == twin.answer():
                raise SystemExit(f"{twin} is wrong: {twin.answer()}, not {answer}")
        if last != twin.answer():
            raise SystemExit(f"{twin} does not repeat itself")
        for engine in (self._engine, twin):
            getattr(engine, "close", int)()

    def turn(self):
        """The median CPU milliseconds of some successive cycles."""
        times = [self.cycle()]
        while len(times) < CYCLES and sum(times) < _TURN_SECONDS:
            times.append(self.cycle())
        return 1e3 * statistics.median(times)


def race(runners):
    """Each runner's time in every round, by its name. One that takes seconds has fewer rounds."""
    gc.freeze()  # As the node does, so that collections do not walk the prepared frames.
    times = {name: [] for name in runners}
    for _ in range(ROUNDS):
        for name, runner in runners.items():
            if sum(times[name]) < _MOST_MILLISECONDS:
                times[name].append(runner.turn())
    for runner in runners.values():
        runner.check()
    return times


class Ratio(NamedTuple):
    median: float
    least: float
    most: float


def ratio(these, those):
    """Round by round."""
    ratios = [a / b for a, b in zip(these, those, strict=True)]
    return Ratio(statistics.median(ratios), min(ratios), max(ratios))
