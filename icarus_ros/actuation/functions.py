"""The actuator that calls a Python function for each action."""

import asyncio
import inspect
from collections.abc import Callable, Iterable, Mapping
from queue import SimpleQueue
from threading import Event, Thread
from types import GeneratorType
from typing import cast

from icarus_ros.cognition.attempts import Actuator, Cancel, Command, Outcome, Report, Start, Status
from icarus_ros.language.text import fold


class _Cancelled(Event):
    """An event that knows whether anyone has found it set.

    A function that has not `noticed` its cancel has run to its end.
    """

    noticed = False

    def is_set(self) -> bool:
        return self._note(super().is_set())

    def wait(self, timeout: float | None = None) -> bool:
        return self._note(super().wait(timeout))

    def _note(self, found_set: bool) -> bool:
        if found_set:
            self.noticed = True
        return found_set


class Functions(Actuator):
    """Calls the function for an action, in a thread, with the action's arguments.

    To return is to succeed, and to raise is to abort. What it returns is its answer, if that is facts.
    A function with a parameter called `cancelled` is given a `threading.Event`, and should return once
    that is set.
    """

    def __init__(self, functions: Mapping[str, Callable[..., object]]) -> None:
        self.functions = {
            "*" + fold(name).removeprefix("*"): function for name, function in functions.items()
        }
        self.ended = Event()
        """Is set when a function has returned or raised."""
        self._cancels: dict[str, _Cancelled] = {}
        self._reports: SimpleQueue[Outcome] = SimpleQueue()

    def submit(self, command: Command) -> None:
        match command:
            case Start(attempt, action=action) if action not in self.functions:
                refusal = f"no function does {action}"
                self._reports.put(Outcome(attempt, Status.REJECTED, refusal, bad_goal=True))
            case Start(attempt):
                cancelled = _Cancelled()
                self._cancels[attempt] = cancelled
                self._reports.put(Outcome(attempt, Status.ACCEPTED))
                Thread(target=self._call, args=(command, cancelled), daemon=True).start()
            case Cancel(attempt) if attempt in self._cancels:
                self._cancels[attempt].set()

    def drain(self) -> list[Report]:
        reports = [self._reports.get() for _ in range(self._reports.qsize())]
        for report in reports:
            if report.status is not Status.ACCEPTED:
                self._cancels.pop(report.attempt, None)
        return list(reports)

    def _call(self, start: Start, cancelled: _Cancelled) -> None:
        function = self.functions[start.action]
        try:
            if _takes_cancelled(function):
                result = function(*start.arguments, cancelled=cancelled)
            else:
                self._reports.put(Outcome(start.attempt, Status.ACCEPTED, unstoppable=True))
                result = function(*start.arguments)
            if inspect.iscoroutine(result):
                result = asyncio.run(result)
            status = Status.CANCELED if cancelled.noticed else Status.SUCCEEDED
            outcome = Outcome(start.attempt, status, facts=_facts_in(result))
        except Exception as error:  # Whatever it is, the attempt is over.
            outcome = Outcome(start.attempt, Status.ABORTED, f"{type(error).__name__}: {error}")
        self._reports.put(outcome)
        self.ended.set()


def _facts_in(result: object) -> tuple[str, ...]:
    """A function may return anything. Only text that begins with a parenthesis is meant as a fact."""
    is_several = isinstance(result, list | tuple | set | frozenset | GeneratorType)
    items = list(cast(Iterable[object], result)) if is_several else [result]
    has_facts = any(isinstance(item, str) and item.lstrip().startswith("(") for item in items)
    return tuple(map(str, items)) if has_facts else ()


def _takes_cancelled(function: Callable[..., object]) -> bool:
    return not inspect.isbuiltin(function) and "cancelled" in inspect.signature(function).parameters
