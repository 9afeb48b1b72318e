"""An eight-hour shift of queued deliveries, through the Python interface, on a simulated clock.

    python benchmarks/shift.py

A third of the orders are there at the start, and the rest come during the first seven hours. One in ten
is urgent. One step in twenty is aborted. Every cycle is run, and experience and memory are stored.
"""

import argparse
import gc
import logging
import resource
import tempfile
import time
from collections import Counter, deque
from pathlib import Path
from random import Random
from statistics import mean, quantiles

from icarus_ros.api import Executive, Outcome, Start, Status

DOMAIN = """
(at (?room) :remembered true)
(drive (?to) :uses (base) :action ((*drive ?to)) :clears ((at ?any)) :adds ((at ?to))
 :interruptible true :duration 40 :tries 9)
(tuck () :uses (arm) :action ((*tuck)) :duration 5 :tries 9)
(load () :uses (arm base) :action ((*load)) :duration 6 :tries 9)
(unload () :uses (arm base) :action ((*unload)) :duration 6 :tries 9)
(travel (?to) :skills ((:together (drive ?to) (tuck))))
(deliver (?from ?to) :skills ((travel ?from) (load) (travel ?to) (unload)))
"""
SECONDS = {"*drive": (25, 50), "*tuck": (3, 6), "*load": (4, 8), "*unload": (4, 8)}
ROOMS = [f"room{number}" for number in range(12)]
RATE = 10
HOUR = 3600


class Robot:
    """An actuator whose actions take a random time."""

    def __init__(self, random):
        self.now = 0.0
        self._random = random
        self._ends = {}
        self._reports = []

    def submit(self, command):
        if isinstance(command, Start):
            self._reports.append(Outcome(command.attempt, Status.ACCEPTED))
            status = Status.ABORTED if self._random.random() < 0.05 else Status.SUCCEEDED
            self._ends[command.attempt] = (
                self.now + self._random.uniform(*SECONDS[command.action]),
                status,
            )
        elif command.attempt in self._ends:
            self._ends[command.attempt] = self.now, Status.CANCELED

    def drain(self):
        reports = self._reports
        self._reports = []
        for attempt, (end, status) in list(self._ends.items()):
            if end <= self.now:
                del self._ends[attempt]
                reports.append(Outcome(attempt, status))
        return reports


def play(orders, hours, folder, report=lambda hour, seconds, waiting: None):
    """Counts of what came about. Raises `AssertionError` if a task runs out of its turn."""
    random = Random(0)
    robot = Robot(random)
    later = [random.uniform(0, 7 / 8 * hours * HOUR) for _ in range(orders - orders // 3)]
    arrivals = deque([0.0] * (orders // 3) + sorted(later))
    places = {}
    counts = Counter()
    seconds = []
    last = ""
    options = {"experience": folder / "shift.sqlite", "clock": lambda: robot.now, "rate": RATE}
    with Executive(DOMAIN, robot, **options) as executive:
        for number in range(1, round(hours * HOUR * RATE) + 1):
            robot.now = number / RATE
            while arrivals and arrivals[0] <= robot.now:
                arrivals.popleft()
                priority = int(random.random() < 0.1)
                intention = "(deliver {} {})".format(*random.sample(ROOMS, 2))
                name = executive.assign(intention=intention, queue=True, priority=priority)
                places[name] = -priority, counts["given"]
                counts.update(given=1, urgent=priority)
            began = time.thread_time()
            cycle = executive.step([])
            seconds.append(time.thread_time() - began)
            if cycle.task and cycle.task != last:
                assert cycle.task == min(places, key=places.get)
                counts["suspended"] += last in places
                last = cycle.task
            for ending in cycle.endings:
                del places[ending.task]
                counts[ending.result.value] += 1
            if number % (HOUR * RATE) == 0:
                report(number // (HOUR * RATE), seconds, len(places))
                seconds.clear()
        counts["with no result"] = len(places)
    return counts


def print_hour(hour, seconds, waiting):
    gc.collect()
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(
        f"hour {hour}: {1000 * mean(seconds):.3f} ms a cycle, {1000 * quantiles(seconds, n=1000)[-1]:.2f} "
        f"at the 99.9th percentile; {megabytes:.1f} MB at most; {len(gc.get_objects()):,} objects; "
        f"{waiting} tasks open",
        flush=True,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--orders", type=int, default=300)
    parser.add_argument("--hours", type=float, default=8)
    options = parser.parse_args()
    logging.disable(logging.WARNING)  # Or each aborted step would be printed.
    with tempfile.TemporaryDirectory() as folder:
        print(dict(play(options.orders, options.hours, Path(folder), print_hour)))


if __name__ == "__main__":
    main()
