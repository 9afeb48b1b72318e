"""The agent for a Python program: your percepts in, your actions out. It needs no ROS."""

import logging
import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack, closing
from dataclasses import replace
from itertools import count
from pathlib import Path
from threading import Event
from typing import Any

from icarus_ros.actuation.functions import Functions
from icarus_ros.assembly import Assembly, Pace, Setup, safe_defaults
from icarus_ros.cognition.attempts import Actuator, Attempt, Cancel, Outcome, Start, Status
from icarus_ros.cognition.cycle import (
    Assign,
    Cycle,
    Ending,
    Pause,
    Result,
    Withdraw,
)
from icarus_ros.cognition.settings import make_settings
from icarus_ros.errors import IcarusError, InputError, Place, Problem, refuse, unknown
from icarus_ros.explanation.narration import narrating
from icarus_ros.explanation.why_skill import Explainer
from icarus_ros.language.domain import load_domain, parse_domain
from icarus_ros.language.hands import has_arm
from icarus_ros.language.model import Domain
from icarus_ros.language.percepts import Percept
from icarus_ros.language.task import TASK_KEYS, make_task, read_facts, read_told
from icarus_ros.learning.experience import ORIGINS, REAL, Experience
from icarus_ros.learning.jobs import RobotName, describe_job
from icarus_ros.perception.config import PerceptionConfig
from icarus_ros.perception.ready_made import ReadyMade
from icarus_ros.recall import MemoryOptions
from icarus_ros.recording import RobotRecording
from icarus_ros.runtime import Runtime
from icarus_ros.shipped import find_domain
from icarus_ros.sleeper import Cause, Sleeper

__all__ = [
    "Actuator",
    "Attempt",
    "Cancel",
    "Cycle",
    "Ending",
    "Executive",
    "IcarusError",
    "Outcome",
    "Percept",
    "Result",
    "Start",
    "Status",
]

_CLOSING_PERIOD = 0.02
_LOG = logging.getLogger("icarus_ros")


class Executive:
    """One agent. Close it, or use it in `with`, to stop its action and store what it has learned.

    `domain` is a file, a shipped name, or the text itself. `actions` has a function for each action,
    or is an `Actuator`. Further keywords are the agent's parameters.
    """

    def __init__(
        self,
        domain: str | Path,
        actions: Mapping[str, Callable[..., object]] | Actuator,
        *,
        experience: str | Path | None = None,
        record: str | Path | None = None,
        facts: str | Iterable[str] = (),
        forget: bool = False,
        name: str = "api",
        origin: str = REAL,
        clock: Callable[[], float] = time.time,
        **parameters: Any,
    ) -> None:
        if origin not in ORIGINS:
            raise refuse(Place("origin"), unknown("origin", origin, ORIGINS))
        self._domain = _read_domain(domain)
        self._clock = clock
        actuator = _bind(actions, self._domain) if isinstance(actions, Mapping) else actions
        settings = safe_defaults(origin, make_settings(parameters), parameters)
        job = describe_job(RobotName(name), self._domain, read_facts(_as_list(facts), self._domain))
        # A clock of the program's own stands still for slow work, so that a run repeats.
        pace = Pace.REAL_TIME if clock is time.time else Pace.REPEATABLE
        self._action_ended: Event | None = None
        if pace is Pace.REAL_TIME:
            self._action_ended = actuator.ended if isinstance(actuator, Functions) else Event()
        seed = time.time_ns() if pace is Pace.REAL_TIME else 0
        with ExitStack() as stack:
            path = Path(experience).expanduser() if experience else None
            file = stack.enter_context(Experience(path))
            memory = MemoryOptions(job, file.path if origin == REAL else None, forget)
            setup = Setup(self._domain, settings, origin, seed, pace, memory=memory)
            assembly = stack.enter_context(closing(Assembly(setup, file, _LOG)))
            agent = assembly.new_agent()
            observers = [narrating(lambda level, line: _LOG.log(level, "%s", line))]
            if record:
                recording = RobotRecording(Path(record), agent, assembly.estimates, _LOG.error)
                observers.append(stack.enter_context(closing(recording)))
            self._open: ExitStack | None = stack.pop_all()
        perception = PerceptionConfig("", has_arm=has_arm(self._domain))
        self._percepts = ReadyMade(perception, settings.stale_after)
        self._recall = assembly.recall
        self._runtime = Runtime(
            agent, self._percepts, actuator, observers, [assembly], self._recall
        )
        self._task_numbers = count(1)

    def __enter__(self) -> "Executive":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def run(self, perceive: Callable[[], Iterable[Percept] | None], **task: Any) -> Ending:
        """Give a task, and run cycles until it ends: at the agent's `rate`, and when a function returns."""
        name = self.assign(**task)
        sleeper = Sleeper(self._runtime.agent, self._action_ended)
        try:
            while True:
                cause = sleeper.sleep()
                percepts = None if cause is Cause.MORE_TO_DO else perceive()
                for ending in self._step(percepts, is_frame=cause is Cause.TICK).endings:
                    if ending.task == name:
                        return ending
        except BaseException:  # No action may go on unsupervised.
            if self._open:
                self.cancel()
                self.step(None)
            raise

    def assign(self, **task: Any) -> str:
        """Give a task, or with `queue` add one. Returns the name that its `Ending` will have."""
        strange = sorted(task.keys() - set(TASK_KEYS))
        if strange:
            raise refuse(Place(strange[0]), unknown("field", strange[0], TASK_KEYS))
        checked = make_task(self._domain, **task)
        name = f"task-{next(self._task_numbers)}"
        self._runtime.ask(Assign(name, checked))
        return name

    def step(self, percepts: Iterable[Percept] | None) -> Cycle:
        """Run one cycle on the whole scene, or on the last one if there is nothing newer."""
        return self._step(percepts, is_frame=True)

    def tell(self, facts: str | Iterable[str]) -> None:
        """State beliefs of remembered concepts, or retract them with `(not ...)`, from the next cycle on.

        Returns once they are stored. If they cannot be, it raises `IcarusError` and changes nothing.
        """
        self._check_open()
        assert self._recall
        self._recall.tell(read_told(_as_list(facts), self._domain))

    def cancel(self, task: str | None = None) -> None:
        """Give up the task with this name, or else all tasks, from the next cycle on."""
        for name in [task] if task else self._runtime.open_tasks:
            self._runtime.ask(Withdraw(name))

    def pause(self) -> None:
        """Call off the actions in flight and start none, from the next cycle on."""
        self._runtime.ask(Pause("paused"))

    def resume(self) -> None:
        self._runtime.ask(Pause(""))

    def why(self, question: str) -> str:
        """Why a concept or skill, such as `(on a b)`, did or did not hold or win in the last cycle."""
        if self._runtime.last is None:
            raise IcarusError("no cycle has run yet")
        return Explainer.of(self._runtime.agent, self._runtime.last).answer(question)

    def close(self) -> None:
        if self._open is None:
            return
        with self._open:
            self._open = None
            self._runtime.close(self._clock, lambda: time.sleep(_CLOSING_PERIOD))

    def _step(self, percepts: Iterable[Percept] | None, is_frame: bool) -> Cycle:
        """Between ticks, percepts count as no new frame. They may well be the same picture again."""
        self._check_open()
        now = self._clock()
        if percepts is not None:
            self._percepts.take(map(Percept.with_floats, percepts), None, now)
        snapshot = self._runtime.look(now)
        if self._runtime.last and not is_frame:
            snapshot = replace(snapshot, stamp=self._runtime.last.snapshot.stamp)
        return self._runtime.step(snapshot)

    def _check_open(self) -> None:
        if self._open is None:
            raise IcarusError("the executive is closed")


def _read_domain(domain: str | Path) -> Domain:
    if isinstance(domain, str) and domain.lstrip().startswith(("(", ";", "#|")):
        return parse_domain(domain)
    return load_domain(find_domain(str(domain)))


def _as_list(facts: str | Iterable[str]) -> list[str]:
    return [facts] if isinstance(facts, str) else list(facts)


def _bind(functions: Mapping[str, Callable[..., object]], domain: Domain) -> Actuator:
    actuator = Functions(functions)
    problems = [
        Problem(action.place, f"no function is given for {action.name}")
        for action in domain.actions
        if not callable(actuator.functions.get(action.name))
    ]
    if problems:
        raise InputError(*problems)
    return actuator
