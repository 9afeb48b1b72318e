"""A job that only memory can keep track of, run through the Python interface."""

import errno
import os
import time

from icarus_ros.api import Executive

DOMAIN = """
(painted (?wall) :remembered true)
(bare (?wall) :remembered true)
(paint (?wall) :conds ((bare ?wall)) :action ((*paint ?wall)) :adds ((painted ?wall)) :deletes ((bare ?wall)))
"""
FACTS = "(bare north) (bare south)"
QUICK = {"rate": 200, "patience": 0.02, "cancel_timeout": 0.02}


def painter(folder, paint, domain=DOMAIN, facts=FACTS, **options):
    """`paint` is the action's function."""
    options = {"experience": folder / "e.sqlite", **QUICK, **options}
    return Executive(domain, {"paint": paint}, facts=facts, **options)


def paint_north(folder, **options):
    """Run the job once, and return the walls that it had to paint."""
    painted = []
    with painter(folder, painted.append, **options) as executive:
        ending = executive.run(list, goal="(painted north)")
    assert ending.result.value == "succeeded", ending.reason
    return painted


def until(executive, condition):
    """The first cycle that meets a condition."""
    for _ in range(5000):
        if condition(cycle := executive.step([])):
            return cycle
        time.sleep(0.002)
    raise AssertionError(f"it never happened; the agent is idle because {cycle.idle!r}")


def cycles(executive, count):
    return [executive.step([]) for _ in range(count)]


class Disk:
    """Stands between memory files and the disk. It can be `full`, and calls `syncing` for each sync."""

    def __init__(self, monkeypatch):
        self.full = False
        self.syncing = lambda: None
        self._sync = os.fsync
        monkeypatch.setattr(os, "fsync", self._fsync)

    def _fsync(self, descriptor):
        self.syncing()
        if self.full:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        self._sync(descriptor)
