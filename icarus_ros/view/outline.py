"""The story as the page lists it: some events around a moment, and the whole run at a glance."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from operator import attrgetter
from typing import Any

from icarus_ros.view.events import CHOICE, ENDING, EPISODE, GAP, INVALID, QUEUED, TASK, Event

PAGE = 200  # Events on one page.
BINS = 240  # Stretches into which the whole run is divided for its marks.
FILTERS: dict[str, Callable[[Event], bool]] = {
    "all": lambda event: True,
    "tasks": lambda event: event.kind in (EPISODE, GAP, TASK, QUEUED, ENDING, INVALID),
    "choices": lambda event: event.kind in (EPISODE, GAP, CHOICE),
    "wrong": lambda event: event.wrong or event.kind in (EPISODE, GAP),
}
_INDEX = attrgetter("index")


def outline(
    events: Sequence[Event], span: tuple[int, int], only: str, index: int, page: int | None
) -> dict[str, Any]:
    """One `page` of the events that pass a filter; by default the page that has the cycle at `index`."""
    passes = FILTERS.get(only, FILTERS["all"])
    passing = [event for event in events if passes(event)]
    pages = max(1, math.ceil(len(passing) / PAGE))
    if page is None:
        last_event_so_far = bisect_right(passing, index, key=_INDEX) - 1
        page = last_event_so_far // PAGE
    page = min(max(page, 0), pages - 1)
    return {
        "events": passing[page * PAGE : (page + 1) * PAGE],
        "page": page,
        "pages": pages,
        "marks": _marks(events, span),
    }


def events_at(events: Sequence[Event], index: int) -> Sequence[Event]:
    return events[bisect_left(events, index, key=_INDEX) : bisect_right(events, index, key=_INDEX)]


def task_so_far(events: Sequence[Event], index: int, task: str) -> list[Event]:
    """The cycle's `task`, or else the run's last one: its beginning, its end, and any refusal since.

    If cycles are missing since then, so that the last one is not known, the gap is given in its place.
    """
    found: list[Event] = []
    is_present = bool(task)
    for position in reversed(range(bisect_right(events, index, key=_INDEX))):
        event = events[position]
        if event.kind == EPISODE:
            return [each for each in found if each.kind == INVALID]
        if event.kind == GAP and not is_present and not any(each.kind == ENDING for each in found):
            return [event]
        if event.kind == TASK and event.task == (task or event.task):
            own = [each for each in reversed(found) if each.task in (event.task, "")]
            return [event, *own]
        is_newest_refusal = event.kind == INVALID and not any(
            each.kind == INVALID for each in found
        )
        if event.kind == ENDING or is_newest_refusal:
            found.append(event)
    return [Event(GAP, "The story of this run begins too long ago")]


def _marks(events: Sequence[Event], span: tuple[int, int]) -> list[tuple[int, str]]:
    """The first event of each sort in each of `BINS` equal stretches."""
    first, last = span
    marks: dict[tuple[int, str], int] = {}
    for event in events[bisect_left(events, first, key=_INDEX) :]:
        if event.wrong or event.kind in (EPISODE, ENDING):
            stretch = (event.index - first) * BINS // (last - first + 1)
            sort = "wrong" if event.wrong else event.kind
            marks.setdefault((stretch, sort), event.index)
    return [(index, sort) for (_, sort), index in marks.items()]
