"""Starts the nodes that start.py compares, and reads what they cost."""

import os
import re
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from processes import stopping
from reaction_trial import namespace_of, start_in
from spinning import PATIENCE

from icarus_ros.ros.agent.node import READY

HERE = Path(__file__).resolve().parent
AGENT = [sys.executable, HERE.parents[1] / "bin" / "agent"]
BARE = [sys.executable, HERE / "start_bare_node.py"]

READY_LINE = re.compile(rf"\[([\d.]+)\] \[\S+\]: {READY}")


class Started(NamedTuple):
    """A node's process and namespace, and the seconds that it took to be ready."""

    pid: int
    namespace: str
    seconds: float


def agent_with(parameter):
    return [*AGENT, "--ros-args", "-p", parameter]


@contextmanager
def started(command, folder):
    """Run a node, with its files in `folder`. Its log tells when it was ready.

    No client is asked, since DDS takes up to seconds to discover any node, which would hide the rest.
    """
    (folder / "log").unlink(missing_ok=True)
    began = time.time()
    with stopping(start_in(folder, command)) as process:
        seconds = time_when_ready(process, folder) - began - seconds_without_a_core(process.pid)
        yield Started(process.pid, namespace_of(folder), seconds)


def time_when_ready(process, folder):
    deadline = time.monotonic() + PATIENCE
    while True:
        time.sleep(0.05)
        log = (folder / "log").read_text()
        ready = READY_LINE.search(log)
        if ready:
            return float(ready[1])
        if process.poll() is not None or time.monotonic() > deadline:
            raise SystemExit(f"a node did not start. Its log:\n{log}")


def seconds_without_a_core(pid):
    """How long the main thread has waited while other programs ran."""
    _, nanoseconds, _ = Path(f"/proc/{pid}/schedstat").read_text().split()
    return int(nanoseconds) / 1e9


def cpu_seconds(pid):
    """What the threads of a process and of its children have used, to the nanosecond."""
    threads = [thread for each in family(pid) for thread in Path(f"/proc/{each}/task").iterdir()]
    return sum(int((thread / "schedstat").read_text().split()[0]) for thread in threads) / 1e9


def megabytes(pid):
    """The resident memory of a process and of its children."""
    pages = sum(int(Path(f"/proc/{each}/statm").read_text().split()[1]) for each in family(pid))
    return pages * os.sysconf("SC_PAGE_SIZE") / 1e6


def family(pid):
    members = [pid]
    for children in Path(f"/proc/{pid}/task").glob("*/children"):
        for child in children.read_text().split():
            members += family(int(child))
    return members
