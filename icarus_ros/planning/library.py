"""All that is asked of Kairos, the planner. It is imported only when it is needed, and may be absent."""

import math
import time
from collections.abc import Sequence
from importlib import import_module
from typing import Any

from icarus_ros.errors import IcarusError, InputError, Place, Problem

Call = tuple[str, list[str]]
TOO_SLOW = "no plan was found within plan_time"
TOO_LARGE = "no plan was found within plan_memory"
_LIMITS = {
    "TIMEOUT": TOO_SLOW,
    "CANCELLED": TOO_SLOW,
    "OUT_OF_MEMORY": TOO_LARGE,
    "GROUNDING_TOO_LARGE": TOO_LARGE,
}
_GROUNDED_ONLY = "m1"
_HEAD_START = 0.1
_UNDECLARED = "dialect.undeclared_"


class NoPlan(IcarusError):
    """Says why there is none."""


class Unsolvable(NoPlan):
    """It is proven that the problem, as the planner was given it, has no plan."""


def load_kairos() -> Any:
    try:
        return import_module("kairos")
    except ImportError:
        raise NoPlan("the planner is not installed; `pip install kairos-planner` adds it") from None


def solve(
    domain: str,
    problem: str,
    searches: Sequence[str],
    content_at: float,
    due: float,
    megabytes: int,
) -> list[Call]:
    """The best plan by `content_at`, or else the first until `due`, on the monotonic clock.

    It is sooner if a plan is proven the best. While there is none, more of the `searches` join in.
    """
    kairos = load_kairos()
    parsed = kairos.parse_problem(problem, kairos.parse_domain(domain))

    def search(engine: str) -> Any:
        started = []
        try:
            for name in searches:
                seconds = max(0.001, due - time.monotonic())
                options = {"search": name, "timeout": seconds, "memory_limit_mb": megabytes}
                started.append(kairos.Planner().start(parsed, engine=engine, threads=1, **options))
                if started[-1].wait_first(_HEAD_START) is not None or not started[-1].running():
                    break
            _await_plan(started, content_at, due)
        finally:
            for each in started:
                each.stop()
        return min((each.wait() for each in started), key=_cost)

    result = search("auto")
    if result.status.name == "UNSOLVABLE":
        # Left to itself, Kairos searches a large problem without grounding it. That search can
        # take a goal to be out of reach when it is not, so only the grounded one gives a proof.
        result = search(_GROUNDED_ONLY)
    if result.plan is not None:
        return [(step.name, step.args) for step in result.plan.steps]
    if result.status.name == "UNSOLVABLE":
        raise Unsolvable("no plan exists")
    raise NoPlan(
        _LIMITS.get(result.status.name)
        or f"no plan was found: {'; '.join(d.message for d in result.diagnostics)}"
    )


def _await_plan(searches: Sequence[Any], content_at: float, due: float) -> None:
    while all(search.running() for search in searches):
        found = any(search.best() is not None for search in searches)
        if time.monotonic() >= (min(content_at, due) if found else due):
            return
        time.sleep(0.005)


def _cost(result: Any) -> float:
    return math.inf if result.plan is None else result.plan.cost or 0


def check(domain: tuple[str, str], problem: tuple[str, str] | None) -> None:
    """Raises `InputError` unless these are valid PDDL. Each is a text and its file's name."""
    kairos = load_kairos()
    report = (
        kairos.check_problem(problem[0], domain[0], problem[1], domain[1])
        if problem
        else kairos.check_domain(*domain)
    )
    # It takes an undeclared predicate for one that never holds, which would hide a misspelling.
    errors = [
        d
        for d in report.diagnostics
        if d.severity.name == "ERROR" or d.code.startswith(_UNDECLARED)
    ]
    if errors:
        default = Place((problem or domain)[1])
        raise InputError(*(Problem(_place(d.location, default), d.message) for d in errors))


def _place(location: Any, default: Place) -> Place:
    return Place(location.file, location.line, location.column) if location else default
