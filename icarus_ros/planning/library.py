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
_HEAD_START = 0.1
_UNDECLARED = "dialect.undeclared_"


class NoPlan(IcarusError):
    """Says why there is none."""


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
    kairos, started = load_kairos(), []
    parsed = kairos.parse_problem(problem, kairos.parse_domain(domain))
    try:
        for name in searches:
            options = {"timeout": max(0.001, due - time.monotonic()), "memory_limit_mb": megabytes}
            started.append(kairos.Planner().start(parsed, search=name, threads=1, **options))
            if started[-1].wait_first(_HEAD_START) is not None or not started[-1].running():
                break
        while all(search.running() for search in started):
            found = any(search.best() is not None for search in started)
            if time.monotonic() >= (min(content_at, due) if found else due):
                break
            time.sleep(0.005)
    finally:
        for search in started:
            search.stop()
    results = [search.wait() for search in started]
    result = min(results, key=lambda each: math.inf if each.plan is None else each.plan.cost or 0)
    if result.plan is not None:
        return [(step.name, step.args) for step in result.plan.steps]
    raise NoPlan(
        {
            "UNSOLVABLE": "no plan exists",
            "TIMEOUT": TOO_SLOW,
            "CANCELLED": TOO_SLOW,
            "OUT_OF_MEMORY": TOO_LARGE,
            "GROUNDING_TOO_LARGE": TOO_LARGE,
        }.get(result.status.name)
        or f"no plan was found: {'; '.join(d.message for d in result.diagnostics)}"
    )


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
