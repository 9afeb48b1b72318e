"""All that is asked of Kairos, the planner. It is imported only when it is needed, and may be absent."""

import math
import time
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from importlib import import_module
from typing import Any, NamedTuple

from icarus_ros.cognition.cycle import NO_PLANNER, OVER_A_LIMIT
from icarus_ros.errors import IcarusError, InputError, Place, Problem

Call = tuple[str, list[str]]
"""A plan's step in PDDL's names: its action and its arguments."""

TOO_SLOW = f"{OVER_A_LIMIT} plan_time"
TOO_LARGE = f"{OVER_A_LIMIT} plan_memory"
_LIMITS = {
    "TIMEOUT": TOO_SLOW,
    "CANCELLED": TOO_SLOW,
    "OUT_OF_MEMORY": TOO_LARGE,
    "GROUNDING_TOO_LARGE": TOO_LARGE,
}
_GROUNDED_ONLY = "m1"
"""Kairos's name for the engine that always grounds a problem."""

_HEAD_START = 0.1
"""Seconds for which a search runs without a plan before the next joins in."""

_SMALL_SEARCH = 20_000
"""The states within which a repeatable search must prove its plan the best."""
_PROOF_SECONDS = 2.0
"""Time enough for that many on a slow or busy machine."""
_PROOFS = ("PROVEN_OPTIMAL", "EXHAUSTED")
_KEPT_ANSWERS = 256

_TIMED_SEARCHES = ("auto", "lama-novelty", "lama")
"""Each of these finds the earliest finish of some jobs for several robots, where the others do not."""
_TIMED_EXPANDED = 600
_TIMED_EVALUATED = 6000
"""The states within which a repeatable search must find a timed plan."""
_TIMED_SECONDS = 0.6
"""Time enough for that many on a slow or busy machine."""

_POLL_SECONDS = 0.005
_UNDECLARED = "dialect.undeclared_"


class PddlFile(NamedTuple):
    """A PDDL file's text, and its name for error messages."""

    text: str
    name: str


class NoPlan(IcarusError):
    """The error for a plan that was not found. Its message says why."""


class Unsolvable(NoPlan):
    """The error for a problem that, as the planner was given it, is proven to have no plan."""


def load_kairos() -> Any:
    try:
        return import_module("kairos")
    except ImportError:
        raise NoPlan(f"{NO_PLANNER}; `pip install kairos-planner` adds it") from None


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
                newest = kairos.Planner().start(parsed, engine=engine, threads=1, **options)
                started.append(newest)
                if newest.wait_first(_HEAD_START) is not None or not newest.running():
                    break
            _await_plan(started, content_at, due)
        finally:
            for each in started:
                each.stop()
        return min((each.wait() for each in started), key=_cost)

    return _calls(_confirmed(search))


def solve_repeatably(
    domain: str, problem: str, searches: tuple[str, ...], seconds: float, megabytes: int
) -> list[Call]:
    """The best plan if a small search proves it so, or else the first that is found.

    The machine's speed decides only whether there is any plan within the `seconds`.
    """
    found = _search_repeatably(domain, problem, searches, seconds, megabytes)
    if isinstance(found, NoPlan):
        raise type(found)(*found.args)
    return found


@lru_cache(maxsize=_KEPT_ANSWERS)
def _search_repeatably(
    domain: str, problem: str, searches: tuple[str, ...], seconds: float, megabytes: int
) -> list[Call] | NoPlan:
    kairos = load_kairos()
    parsed = kairos.parse_problem(problem, kairos.parse_domain(domain))

    def search(engine: str) -> Any:
        share = seconds / len(searches)
        for (
            name
        ) in searches:  # One after another, since the winner of a race depends on the machine.
            options = {"search": name, "engine": engine, "threads": 1, "memory_limit_mb": megabytes}
            solve_by = partial(kairos.Planner().solve, parsed, **options)
            result = solve_by(anytime=True, timeout=min(share, _PROOF_SECONDS))
            if result.stop_reason.name in _PROOFS and result.stats.expanded <= _SMALL_SEARCH:
                break
            result = solve_by(anytime=False, timeout=share)
            if result.status.name not in _LIMITS:
                break
        return result

    try:
        return _calls(_confirmed(search))
    except NoPlan as error:
        return error.with_traceback(None)  # Or the cache would keep the planner's objects.


def solve_timed(domain: str, problem: str, seconds: float, megabytes: int) -> list[list[Call]]:
    """The best plan that each of several searches finds in so many seconds, in the order of its starts."""
    kairos = load_kairos()
    parsed = kairos.parse_problem(problem, kairos.parse_domain(domain))
    options = {
        "timeout": seconds,
        "threads": 1,
        "memory_limit_mb": megabytes // len(_TIMED_SEARCHES),
    }
    searches = [kairos.Planner().start(parsed, search=name, **options) for name in _TIMED_SEARCHES]
    results = [search.wait() for search in searches]
    return [_calls(result) for result in results if result.plan is not None]


@lru_cache(maxsize=_KEPT_ANSWERS)
def solve_timed_repeatably(domain: str, problem: str, megabytes: int) -> list[list[Call]]:
    """The same, of the plans that are found within so many states."""
    kairos = load_kairos()
    parsed = kairos.parse_problem(problem, kairos.parse_domain(domain))
    plans = []
    for name in _TIMED_SEARCHES:
        options = {
            "search": name,
            "timeout": _TIMED_SECONDS,
            "threads": 1,
            "memory_limit_mb": megabytes,
        }
        costs = [plan.cost for plan in kairos.Planner().plans(parsed, **options)]
        for cost in reversed(
            costs
        ):  # Only a search that stops at a plan says how many states it took.
            result = kairos.Planner().start(parsed, target_cost=cost + 1e-6, **options).wait()
            stats = result.stats
            is_small = stats.expanded <= _TIMED_EXPANDED and stats.evaluated <= _TIMED_EVALUATED
            if is_small and result.plan is not None:
                plans.append(_calls(result))
                break
    return plans


def _confirmed(search: Callable[[str], Any]) -> Any:
    """The result of a search that is given the name of an engine."""
    result = search("auto")
    if result.status.name == "UNSOLVABLE":
        # Left to itself, Kairos searches a large problem without grounding it. That search can
        # take a goal to be out of reach when it is not, so only the grounded one gives a proof.
        return search(_GROUNDED_ONLY)
    return result


def _calls(result: Any) -> list[Call]:
    if result.plan is not None:
        return [(step.name, step.args) for step in result.plan.steps]
    if result.status.name == "UNSOLVABLE":
        raise Unsolvable("no plan exists")
    if result.status.name in _LIMITS:
        raise NoPlan(_LIMITS[result.status.name])
    causes = "; ".join(diagnostic.message for diagnostic in result.diagnostics)
    raise NoPlan(TOO_LARGE if "bad_alloc" in causes else f"no plan was found: {causes}")


def _await_plan(searches: Sequence[Any], content_at: float, due: float) -> None:
    """Wait until one of the searches ends, or until it is time to take what they have."""
    while all(search.running() for search in searches):
        found = any(search.best() is not None for search in searches)
        if time.monotonic() >= (min(content_at, due) if found else due):
            return
        time.sleep(_POLL_SECONDS)


def _cost(result: Any) -> float:
    if result.plan is None:
        return math.inf
    return result.plan.cost or 0


def check(domain: PddlFile, problem: PddlFile | None) -> None:
    """Raises `InputError` unless these are valid PDDL."""
    kairos = load_kairos()
    if problem is None:
        report = kairos.check_domain(domain.text, domain.name)
        whole_file = Place(domain.name)
    else:
        report = kairos.check_problem(problem.text, domain.text, problem.name, domain.name)
        whole_file = Place(problem.name)
    # Kairos takes an undeclared predicate for one that never holds, which would hide a misspelling.
    errors = [
        Problem(_place(diagnostic.location, whole_file), diagnostic.message)
        for diagnostic in report.diagnostics
        if diagnostic.severity.name == "ERROR" or diagnostic.code.startswith(_UNDECLARED)
    ]
    if errors:
        raise InputError(*errors)


def _place(location: Any, default: Place) -> Place:
    return Place(location.file, location.line, location.column) if location else default
