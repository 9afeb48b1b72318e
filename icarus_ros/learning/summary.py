"""What a set of attempts shows, without their domain at hand."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from operator import attrgetter

from icarus_ros.cognition.records import Attempt
from icarus_ros.learning.estimates import Estimates


@dataclass(frozen=True)
class Summary:
    """One primitive decomposition's record. `uncounted` were cancelled, rejected or lost."""

    skill: str
    decomposition: str
    origin: str
    attempts: int
    successes: int
    uncounted: int
    p: float
    t: float


def summarise(attempts: Iterable[Attempt]) -> list[Summary]:
    """A summary per decomposition and origin, under the priors of its newest attempt."""
    estimates: dict[str, Estimates] = defaultdict(lambda: Estimates(weight=1))
    newest: dict[tuple[str, str], Attempt] = {}
    totals: Counter[tuple[str, str]] = Counter()
    for attempt in attempts:
        group = attempt.decomposition, attempt.origin
        estimates[attempt.origin].learn(attempt)
        newest[group] = max(newest.get(group, attempt), attempt, key=attrgetter("id"))
        totals[group] += 1
    summaries = []
    for (key, origin), last in sorted(newest.items()):
        tally = estimates[origin].tally(key)
        p, t = tally.estimate(last.prior_success, last.prior_duration, last.prior_weight)
        uncounted = totals[key, origin] - tally.attempts
        summaries.append(
            Summary(last.skill, key, origin, tally.attempts, tally.successes, uncounted, p, t)
        )
    return summaries
