"""The agent for a Python program: your percepts in, your actions out. It needs no ROS."""

import logging
import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack
from itertools import count
from pathlib import Path
from typing import Any

from icarus_ros.actuation.functions import Functions
from icarus_ros.assembly import Assembly, Setup, safe_defaults
from icarus_ros.bags.writer import BagWriter
from icarus_ros.cognition.attempts import Actuator, Attempt, Cancel, Outcome, Start, Status
from icarus_ros.cognition.cycle import (
    Assign,
    Cycle,
    Ending,
    Pause,
    Quit,
    Request,
    Result,
    Withdraw,
)
from icarus_ros.cognition.settings import make_settings
from icarus_ros.errors import IcarusError, InputError, Place, Problem, refuse, unknown
from icarus_ros.explanation.narration import Narrator
from icarus_ros.explanation.why_skill import Explainer
from icarus_ros.language.domain import load_domain, parse_domain
from icarus_ros.language.hands import has_arm
from icarus_ros.language.model import Domain, Fact
from icarus_ros.language.percepts import Percept
from icarus_ros.language.task import TASK_KEYS, make_task, read_facts
from icarus_ros.learning.experience import ORIGINS, REAL, Experience
from icarus_ros.learning.jobs import RobotName, describe_job
from icarus_ros.perception.config import PerceptionConfig
from icarus_ros.perception.ready_made import ReadyMade
from icarus_ros.recall import Recall
from icarus_ros.recording import Recording
from icarus_ros.shipped import find_domain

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

STOP_SECONDS = 2.0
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
        self._actuator = _bind(actions, self._domain) if isinstance(actions, Mapping) else actions
        settings = safe_defaults(origin, make_settings(parameters), parameters)
        with ExitStack() as stack:
            file = stack.enter_context(
                Experience(Path(experience).expanduser() if experience else None)
            )
            job = describe_job(RobotName(name), self._domain, _read_facts(facts, self._domain))
            beside = file.path if origin == REAL else None
            self._recall = Recall(
                beside, job, self._domain, forget, settings.dry_run, _LOG.info, _LOG.warning
            )
            stack.callback(self._recall.close)
            bag = stack.enter_context(BagWriter(Path(record))) if record else None
            setup = Setup(self._domain, settings, origin)
            self._assembly = Assembly(
                setup,
                file,
                time.time_ns(),
                _LOG.error,
                real_time=True,
                recovered=self._recall.take_recovered(),
            )
            stack.callback(self._assembly.close)
            self._open: ExitStack | None = stack.pop_all()
        self._agent = self._assembly.new_agent()
        self._recording = bag and Recording(bag, self._agent, self._assembly.estimates, "")
        self._percepts = ReadyMade(
            PerceptionConfig("", has_arm=has_arm(self._domain)), settings.stale_after
        )
        self._narrator = Narrator()
        self._tasks = count(1)
        self._task = ""
        self._requests: list[Request] = []
        self._last: Cycle | None = None

    def __enter__(self) -> "Executive":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def run(self, perceive: Callable[[], Iterable[Percept] | None], **task: Any) -> Ending:
        """Give a task, and run cycles at the agent's `rate` until it ends."""
        name = self.assign(**task)
        period = 1 / self._agent.settings.rate
        try:
            while True:
                due = time.monotonic() + period
                for ending in self.step(perceive()).endings:
                    if ending.task == name:
                        return ending
                time.sleep(max(0.0, due - time.monotonic()))
        except BaseException:  # No action may go on unsupervised.
            if self._open:
                self.cancel()
                self.step(None)
            raise

    def assign(self, **task: Any) -> str:
        """Give a task, in place of the present one. Returns the name that its `Ending` will have."""
        for key in sorted(task.keys() - set(TASK_KEYS)):
            raise refuse(Place(key), unknown("field", key, TASK_KEYS))
        checked = make_task(self._domain, **task)
        self._task = f"task-{next(self._tasks)}"
        self._requests.append(Assign(self._task, checked))
        return self._task

    def step(self, percepts: Iterable[Percept] | None) -> Cycle:
        """Run one cycle on the whole scene, or on the last one if there is nothing newer."""
        self._check_open()
        now = self._clock()
        if percepts is not None:
            self._percepts.take(map(Percept.with_floats, percepts), None, now)
        requests = [*self._requests, *self._assembly.requests()]
        self._requests = []
        snapshot = self._percepts.snapshot(now)
        cycle = self._last = self._recall.step(self._agent, self._actuator, snapshot, requests)
        if recovered := self._recall.take_recovered():
            self._assembly.recover(recovered)
        self._percepts.notice(cycle)
        self._assembly.attend(cycle)
        for level, line in self._narrator.tell(cycle):
            _LOG.log(level, "%s", line)
        if self._recording:
            self._recording(cycle)
        return cycle

    def tell(self, facts: str | Iterable[str]) -> None:
        """State beliefs of remembered concepts, or retract them with `(not ...)`, from the next cycle on.

        Returns once they are stored. If they cannot be, it raises `IcarusError` and changes nothing.
        """
        self._check_open()
        self._recall.tell(_read_facts(facts, self._domain))

    def cancel(self) -> None:
        """Give up the task, from the next cycle on."""
        self._requests.append(Withdraw(self._task))

    def pause(self) -> None:
        """Call off the action in flight and start none, from the next cycle on."""
        self._requests.append(Pause("paused"))

    def resume(self) -> None:
        self._requests.append(Pause(""))

    def why(self, question: str) -> str:
        """Why a concept or skill, such as `(on a b)`, did or did not hold or win in the last cycle."""
        if self._last is None:
            raise IcarusError("no cycle has run yet")
        return Explainer.of(self._agent, self._last).answer(question)

    def close(self) -> None:
        if self._open is None:
            return
        try:
            self.cancel()
            deadline = time.monotonic() + STOP_SECONDS
            while self._agent.supervisor.moving and time.monotonic() < deadline:
                self.step(None)
                time.sleep(0.02)
            self._requests.append(Quit())
            self.step(None)
        finally:
            stack = self._open
            self._open = None
            stack.close()

    def _check_open(self) -> None:
        if self._open is None:
            raise IcarusError("the executive is closed")


def _read_domain(domain: str | Path) -> Domain:
    if isinstance(domain, str) and domain.lstrip().startswith(("(", ";", "#|")):
        return parse_domain(domain)
    return load_domain(find_domain(str(domain)))


def _read_facts(facts: str | Iterable[str], domain: Domain) -> dict[Fact, bool]:
    return read_facts([facts] if isinstance(facts, str) else facts, domain)


def _bind(functions: Mapping[str, Callable[..., object]], domain: Domain) -> Actuator:
    actuator = Functions(functions)
    if problems := [
        Problem(
            action.place,
            f"no function is given for {action.name}",
        )
        for action in domain.actions
        if not callable(actuator.functions.get(action.name))
    ]:
        raise InputError(*problems)
    return actuator
