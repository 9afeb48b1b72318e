"""The story as the page lists it: some events around a moment, and the whole run at a glance."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from dataclasses import asdict
from operator import attrgetter
from typing import Any

from icarus_ros.view.story import CHOICE, ENDING, EPISODE, INVALID, TASK, Event

PAGE = 200  # Events on one page.
BINS = 240  # Stretches into which the whole run is divided for its marks.
FILTERS: dict[str, Callable[[Event], bool]] = {
    "all": lambda event: True,
    "tasks": lambda event: event.kind in (EPISODE, TASK, ENDING, INVALID),
    "choices": lambda event: event.kind in (EPISODE, CHOICE),
    "wrong": lambda event: event.wrong or event.kind == EPISODE,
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
        "events": [asdict(event) for event in passing[page * PAGE : (page + 1) * PAGE]],
        "page": page,
        "pages": pages,
        "marks": _marks(events, span),
    }


def task_so_far(events: Sequence[Event], index: int) -> list[dict[str, Any]]:
    """The episode's last task up to a cycle, with its end and any task that was refused since."""
    found: dict[str, Event] = {}
    events_so_far = bisect_right(events, index, key=_INDEX)
    for position in reversed(range(events_so_far)):
        event = events[position]
        task = found.get(TASK)
        if event.kind == EPISODE or (task and event.index < task.index):
            break
        if event.kind == INVALID or (event.kind in (TASK, ENDING) and not task):
            found.setdefault(event.kind, event)
    return [asdict(event) for event in reversed(found.values())]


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
