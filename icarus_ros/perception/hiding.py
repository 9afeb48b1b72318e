"""The physical reasons why an object may be there and yet not be detected.

Objects are given by their rows in `Tracks`. A *mask* has a flag for each row.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from icarus_ros.perception.arm import WorkingArm
from icarus_ros.perception.boxes import Boxes, neighbours
from icarus_ros.perception.detection_columns import Flags, Indices, Numbers, Objects
from icarus_ros.perception.occlusion import in_the_way, looks_down
from icarus_ros.perception.tracks import NO_ROW, NO_ROWS, Tracks

BY_ARM = "the arm is over it"
OUT_OF_VIEW = "out of view"


class Sights(NamedTuple):
    """Lines of sight. Each has the row of an object, and the position of a sensor that has it in view.

    `sensors` is (n, 3), with NaN for a sensor whose position is unknown.
    """

    rows: Indices
    sensors: Numbers

    def to(self, objects: Flags) -> "Sights":
        """The lines to the objects in a mask."""
        kept = objects[self.rows]
        return Sights(self.rows[kept], self.sensors[kept])


class Surroundings:
    """The undetected objects in some `rows`, and the objects around them.

    The masks say which objects are `seen` in a place, and which are known to be `present`, seen or not.
    A seen object that is fixed or in a hand is not `loose`: it needs nothing to rest on.

    Each undetected object is paired with each of its neighbours. For every such pair, `owners` and
    `others` have the two rows, and `own_boxes` and `other_boxes` the two boxes.
    """

    def __init__(self, tracks: Tracks, rows: Indices, seen: Flags, present: Flags) -> None:
        self.tracks = tracks
        self.rows = rows
        self.undetected = tracks.mask(rows)
        self.seen = seen
        self.present = present
        self.loose = seen & ~(tracks.held | tracks.is_fixed)
        self.boxes = Boxes.of(tracks.kinds, tracks.values)

        placed = rows[tracks.placed[rows]]
        (around,) = (tracks.placed & (present | self.undetected)).nonzero()
        firsts, seconds = neighbours(self.boxes.take(placed), self.boxes.take(around))
        owners = placed[firsts]
        others = around[seconds]
        different = owners != others
        self.owners = owners[different]
        self.others = others[different]
        self.own_boxes = self.boxes.take(self.owners)
        self.other_boxes = self.boxes.take(self.others)
        self.covered = different[:0]
        """For each pair, whether the other covers the owner."""
        if len(self.owners):
            self.covered = self.other_boxes.covers(self.own_boxes)

    def first_of(self, owners: Indices, others: Indices, count: int) -> Indices:
        """For each of `count` owners, the first of its others or `NO_ROW`. Seen objects come first."""
        rows = len(self.tracks)
        none = 2 * rows
        ranks = np.full(count, none)
        np.minimum.at(ranks, owners, np.where(self.seen[others], others, others + rows))
        return np.where(ranks < none, ranks % rows, NO_ROW)


@dataclass
class Reasons:
    """Why objects are not detected. Each array has an entry for each row.

    An `explained` object has its cause in `causes`, and in `tops` the row of what rests on it, if that
    is why. It may be missing all the same.
    """

    explained: Flags
    causes: Objects
    tops: Indices


class _Obstacles(NamedTuple):
    """What may stand in some `sights`: the arm, and pairs of a line's index and an object's row."""

    sights: Sights
    by_arm: Flags
    lines: Indices
    others: Indices

    def clear_rows(self, present: Flags) -> Indices:
        """The objects to which some line is clear, counting only the obstacles that are `present`."""
        blocked = self.by_arm.copy()
        blocked[self.lines[present[self.others]]] = True
        return self.sights.rows[~blocked]


def explain(
    around: Surroundings, asked: Flags, sights: Sights, arm: WorkingArm, arm_may_hide: Flags
) -> Reasons:
    """What keeps the sensors from finding each undetected object in the mask `asked`.

    Only an object that is itself seen or hidden can hide another, and a missing one never is hidden.
    """
    tracks = around.tracks
    places = asked & tracks.placed & ~tracks.held
    search = _Search(around, places)
    search.spread(None)
    # Lines of sight cost the most, and what lies under a present object needs none.
    obstacles = _find_obstacles(around, sights.to(places & ~search.explained), arm, arm_may_hide)
    search.spread(obstacles)
    reasons = search.reasons(obstacles)

    held = asked & tracks.held
    if np.count_nonzero(held):
        reasons.causes[held] = "held by " + tracks.holders[held]
    unplaced = asked & ~tracks.placed & ~tracks.held
    if np.count_nonzero(unplaced):
        unplaced &= tracks.mask_of_keys(arm.worked_on)
        reasons.causes[unplaced] = BY_ARM
    reasons.explained |= held | unplaced
    return reasons


class _Search:
    """Finds the objects in the mask `places` that are hidden. Each one that it finds may hide more."""

    def __init__(self, around: Surroundings, places: Flags) -> None:
        self.explained = np.zeros(len(places), dtype=bool)
        self._around = around
        self._places = places
        self._present = around.present.copy()
        self._may_be_present = ~around.tracks.missing
        covered = around.covered & places[around.owners]
        self._lowers = around.owners[covered]
        self._uppers = around.others[covered]

    def spread(self, obstacles: _Obstacles | None) -> None:
        """Go on until no more are found. With no `obstacles`, only resting on an object hides it."""
        count = np.count_nonzero(self.explained)
        while True:
            self.explained[self._lowers[self._present[self._uppers]]] = True
            if obstacles:
                out_of_sight = self._places.copy()
                out_of_sight[obstacles.clear_rows(self._present)] = False
                self.explained |= out_of_sight
            before = count
            count = np.count_nonzero(self.explained)
            if count == before:
                return
            self._present |= self.explained & self._may_be_present

    def reasons(self, obstacles: _Obstacles) -> Reasons:
        """An object's top is its cause, or else what stands in its first line of sight."""
        around = self._around
        names = around.tracks.names
        causes = np.empty(len(names), dtype=object)
        causes[self.explained] = OUT_OF_VIEW

        line_rows = obstacles.sights.rows
        if np.count_nonzero(self.explained[line_rows]):
            there = self._present[obstacles.others]
            lines = obstacles.lines[there]
            blockers = around.first_of(lines, obstacles.others[there], len(line_rows))
            rows, first_lines = np.unique(line_rows, return_index=True)
            blockers = blockers[first_lines]
            causes[rows] = np.where(blockers == NO_ROW, BY_ARM, "behind " + names[blockers])

        there = self._present[self._uppers]
        tops = around.first_of(self._lowers[there], self._uppers[there], len(names))
        under = tops != NO_ROW
        causes[under] = "under " + names[tops[under]]
        return Reasons(self.explained, causes, tops)


def _find_obstacles(
    around: Surroundings, sights: Sights, arm: WorkingArm, arm_may_hide: Flags
) -> _Obstacles:
    if not len(sights.rows):
        return _Obstacles(sights, np.zeros(0, dtype=bool), NO_ROWS, NO_ROWS)
    centres = around.boxes.centres[sights.rows]
    by_arm = arm.covers(centres, sights.sensors) & arm_may_hide[sights.rows]
    if np.count_nonzero(by_arm) and len(around.owners):
        # The arm's picture is rough. It is wrong wherever a sensor above sees what was beneath.
        on_seen = around.loose[around.others] & around.own_boxes.covers(around.other_boxes)
        base_is_seen = around.tracks.mask(around.owners[on_seen])
        by_arm &= ~(base_is_seen[sights.rows] & looks_down(sights.sensors, centres))
    return _Obstacles(sights, by_arm, *_objects_in_the_way(around, sights))


def _objects_in_the_way(around: Surroundings, sights: Sights) -> tuple[Indices, Indices]:
    """Pairs of a line's index, and the row of an object in it that would explain an absence.

    A loose object in the air right above another is being carried by someone. That person may have been
    at the stack while something else hid it, so this counts only as the first cause.
    """
    tracks = around.tracks
    (known,) = (~np.isnan(sights.sensors[:, 0])).nonzero()
    if not len(known):
        return NO_ROWS, NO_ROWS
    (candidates,) = (tracks.placed & (around.present | around.undetected)).nonzero()
    targets = around.boxes.take(sights.rows[known])
    lines, found = in_the_way(targets, sights.sensors[known], around.boxes.take(candidates))
    if not len(lines):
        return NO_ROWS, NO_ROWS
    others = candidates[found]
    supported = around.seen[others] & ~around.loose[others]
    in_the_air = ~supported & targets.take(lines).lies_beneath(around.boxes.take(others))
    hidden_by = tracks.hidden_by[sights.rows[known[lines]]]
    first_cause = (hidden_by == "") | (hidden_by == "behind " + tracks.names[others])
    counts = ~in_the_air | first_cause
    return known[lines[counts]], others[counts]
