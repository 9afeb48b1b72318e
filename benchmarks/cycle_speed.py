"""CPU microseconds of the cycles on which a robot waits, through the Python interface.

Nine guarded steps follow one another, among ten objects. Their effects are remembered, and memory is
stored. A cycle that sends a command is timed until then. Time spent waiting for the disk is left out.
"""

import logging
import statistics
import tempfile
import time
from collections import defaultdict
from pathlib import Path

from tabulate import tabulate

from icarus_ros.api import Executive, Outcome, Percept, Start, Status

PARTS = [f"p{number}" for number in range(9)]
DOMAIN = f"""
(done (?part) :remembered true :reward 1)
(shut () :percepts ((door ?door open 0)))
(work (?part) :percepts ((part ?part)) :guard ((shut)) :action ((*work ?part)) :adds ((done ?part)))
(job () :skills ({" ".join(f"(work {part})" for part in PARTS)}))
"""
JOBS = 30


class Cell:
    """The agent's actuator and clock. It has one `attempt` at a time."""

    def __init__(self):
        self.now = 0.0
        self.attempt = None
        self.commanded_at = None
        self._reports = []

    def submit(self, command):
        self.commanded_at = time.thread_time()
        if isinstance(command, Start):
            self.attempt = command.attempt
            self._reports.append(Outcome(command.attempt, Status.ACCEPTED))
        else:
            self.end(Status.CANCELED)

    def end(self, status):
        self._reports.append(Outcome(self.attempt, status))
        self.attempt = None

    def drain(self):
        reports = self._reports
        self._reports = []
        return reports


def run_jobs(executive, cell):
    times = defaultdict(list)

    def step(door_open=0):
        cell.now += 0.1
        cell.commanded_at = None
        percepts = [Percept("part", part, {"x": cell.now}) for part in PARTS]
        percepts.append(Percept("door", "door", {"open": door_open}))
        began = time.thread_time()
        executive.step(percepts)
        return (cell.commanded_at or time.thread_time()) - began

    def until_under_way():
        while cell.attempt is None:
            step()
        step()

    for _ in range(JOBS):
        executive.tell([f"(not (done {part}))" for part in PARTS])
        executive.assign(intention="job")
        until_under_way()
        times["A guard turns false, until the cancel"].append(step(door_open=1))
        for _ in PARTS:
            until_under_way()
            times["A step is in flight, and nothing is new"].append(step())
            cell.end(Status.SUCCEEDED)
            seconds = step()
            if cell.attempt:
                times["A step succeeds, until the next goal"].append(seconds)
        step()
    return times


def main():
    logging.disable(logging.WARNING)
    cell = Cell()
    with tempfile.TemporaryDirectory() as folder:
        experience = Path(folder) / "experience.sqlite"
        with Executive(DOMAIN, cell, experience=experience, clock=lambda: cell.now) as executive:
            times = run_jobs(executive, cell)
    rows = [[name, 1e6 * statistics.median(each), 1e6 * each[0]] for name, each in times.items()]
    print(tabulate(rows, ["cycle", "median", "the first time"], "github", floatfmt=",.0f"))


if __name__ == "__main__":
    main()
