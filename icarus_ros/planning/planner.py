"""Plans for an agent in a process of its own, which delays no cycle and can be ended at once."""

import math
import multiprocessing
import os
import signal
from contextlib import suppress
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from pathlib import Path
from resource import RLIMIT_AS, getpagesize, setrlimit
from threading import Thread
from typing import NamedTuple

from icarus_ros.cognition.cycle import Planned, PlanWanted
from icarus_ros.errors import IcarusError
from icarus_ros.planning.library import TOO_LARGE, TOO_SLOW, load_kairos

_SPARE_SECONDS = 1
"""How long after `plan_time` the process is ended, if it has not answered by itself."""

_SPARE_MEGABYTES = 300
"""Threads' stacks and arenas take addresses, and hardly any memory."""


class _PlanningProcess(NamedTuple):
    """A process that is at work on a plan, and the pipe on which its answer will come."""

    process: BaseProcess
    pipe: Connection


class Planner:
    """Works on one wanted plan at a time. Unless it runs in `real_time`, `answers` waits for the plan."""

    def __init__(self, real_time: bool) -> None:
        self._real_time = real_time
        self._wanted: PlanWanted | None = None
        self._work: _PlanningProcess | None = None
        with suppress(IcarusError):
            load_kairos()  # Now, and not in a cycle or in every fork.

    def attend(self, wanted: PlanWanted | None) -> None:
        """Give up any other question, and take up this one."""
        if wanted is self._wanted:
            return
        self.close()
        self._wanted = wanted
        if wanted:
            self._work = _start(wanted)

    def answers(self) -> list[Planned]:
        """The answer to the question, once only, when it has come."""
        if self._wanted is None or self._work is None:
            return []
        process, pipe = self._work
        if not pipe.poll(0 if self._real_time else None):
            return []
        try:
            answer: Planned = pipe.recv()
        except EOFError:
            process.join()
            late = process.exitcode == -signal.SIGALRM
            cause = TOO_SLOW if late else f"the planner died with the status {process.exitcode}"
            answer = Planned(self._wanted.id, (), cause)
        self.close()
        return [answer]

    def close(self) -> None:
        """End any work at once."""
        if self._work:
            self._work.process.kill()
            self._work.pipe.close()
            self._work = None


def _start(wanted: PlanWanted) -> _PlanningProcess:
    context = multiprocessing.get_context("fork")
    ours, theirs = context.Pipe(duplex=False)
    process = context.Process(target=_work, args=(wanted, theirs), daemon=True)
    process.start()
    theirs.close()
    return _PlanningProcess(process, ours)


class RepeatablePlanner:
    """Plans in the caller's own process, and finds the same plan however quick the machine is."""

    def __init__(self) -> None:
        self._wanted: PlanWanted | None = None
        self._answered: PlanWanted | None = None

    def attend(self, wanted: PlanWanted | None) -> None:
        self._wanted = wanted

    def answers(self) -> list[Planned]:
        if self._wanted is None or self._wanted is self._answered:
            return []
        self._answered = self._wanted
        return [_answer(self._wanted, repeatable=True)]

    def close(self) -> None:
        pass


def _end_with_parent() -> None:
    parent = multiprocessing.parent_process()
    if parent:
        parent.join()
        os._exit(1)


def _work(wanted: PlanWanted, pipe: Connection) -> None:
    """All that the planning process does. It must not touch ROS, whose threads a fork leaves behind."""
    settings = wanted.predictor.settings
    for number in (signal.SIGALRM, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.SIG_DFL)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.alarm(math.ceil(settings.plan_time) + _SPARE_SECONDS)
    os.nice(5)
    Thread(target=_end_with_parent, daemon=True).start()
    _limit_memory(settings.plan_memory + _SPARE_MEGABYTES)
    pipe.send(_answer(wanted, repeatable=False))


def _answer(wanted: PlanWanted, repeatable: bool) -> Planned:
    from icarus_ros.planning.solving import find_plan  # A node loads it only in the fork.

    try:
        steps = find_plan(wanted.predictor, wanted.task, wanted.beliefs, repeatable)
        return Planned(wanted.id, tuple(steps))
    except MemoryError:
        return Planned(wanted.id, (), TOO_LARGE)
    except IcarusError as error:
        return Planned(wanted.id, (), str(error))


def _limit_memory(megabytes: int) -> None:
    """Allow this process so much more than it has inherited."""
    inherited_pages = int(Path("/proc/self/statm").read_text().split()[0])
    limit = inherited_pages * getpagesize() + megabytes * 2**20
    with suppress(ValueError):  # There is a lower limit already.
        setrlimit(RLIMIT_AS, (limit, limit))
