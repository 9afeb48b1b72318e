"""Whether an object that is not detected is hidden, missing or gone, whatever its source.

It passes through those states in that order. Only a sighting takes it back: its own detection, or a
hand's word that it holds the object.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from icarus_ros.cognition.scene import Unseen
from icarus_ros.perception.arm import WorkingArm
from icarus_ros.perception.detection_columns import Flags, Indices, Numbers, Objects
from icarus_ros.perception.hiding import OUT_OF_VIEW, Reasons, Sights, Surroundings, explain
from icarus_ros.perception.tracks import NO_ROW, Tracks

_LONGEST_SUSPICION = 6.0
"""Seconds in which even the slowest detector confirms where an object has moved to."""


@dataclass
class Undetected:
    """What their sources say of some objects that are not seen. Each array has an entry for each.

    An object has not been detected in the last `lately` seconds, and its source has worked until
    `heard_at`. `causes` says why it is missing, should it be.

    A source that lists the whole scene says more. It has `left_out` some objects, which means that they
    have gone. It `remembers` others, which are then never gone.

    `find_suspect` is given a row, and names an object that may have come to cover it, if the next frames
    may yet show that.
    """

    around: Surroundings
    sights: Sights
    causes: Objects
    heard_at: Numbers
    lately: Numbers
    left_out: Flags | None = None
    remembers: Flags | None = None
    find_suspect: Callable[[int], str] | None = None


def begin_absence(tracks: Tracks, rows: Indices, counted_from: Numbers | float) -> None:
    """Note that some objects are absent from now on. Their time counts from `counted_from`."""
    tracks.absent[rows] = True
    tracks.known_at[rows] = tracks.seen_at[rows]
    tracks.counted_until[rows] = counted_from


def judge(undetected: Undetected, arm: WorkingArm, now: float, forget_after: float) -> Flags:
    """Bring what is known of some absent objects up to date, `states` too. Says which of them are gone."""
    return _Judgement(undetected, arm, now).reach(forget_after)


class _Judgement:
    """One application of the rules. A *mask* has a flag for each row of the tracks."""

    def __init__(self, undetected: Undetected, arm: WorkingArm, now: float) -> None:
        self._undetected = undetected
        self._around = undetected.around
        self._tracks = undetected.around.tracks
        self._rows = undetected.around.rows
        self._arm = arm
        self._now = now
        self._worked_on = self._tracks.mask_of_keys(arm.worked_on)

    def reach(self, forget_after: float) -> Flags:
        undetected = self._undetected
        tracks = self._tracks
        rows = self._rows
        displaced = self._displace()
        self._rule_out_uncovered()
        remaining = self._around.undetected & ~displaced
        reasons = explain(
            self._around, remaining, undetected.sights, self._arm, self._arm_may_hide()
        )
        self._rule_out_under_newcomers(remaining & ~reasons.explained)
        hidden = self._advance(reasons, displaced[rows])

        gone: Flags = displaced[rows] | (~hidden & (tracks.looked[rows] > forget_after))
        if undetected.left_out is not None:
            # What stood on another is missing first, so that nothing is pulled from under it.
            gone |= undetected.left_out & ~hidden & ~self._were_stacked(undetected.left_out)
        if undetected.remembers is not None:
            gone &= ~undetected.remembers
        return gone

    def _arm_may_hide(self) -> Flags:
        """A mask. Leaving an object out says that it has gone, which an arm nearby does not deny."""
        left_out = self._undetected.left_out
        if left_out is None:
            return self._around.undetected
        was_hidden = self._tracks.hidden_by[self._rows] != ""
        return self._tracks.mask(self._rows[was_hidden | ~left_out])

    def _were_stacked(self, left_out: Flags) -> Flags:
        """Whether each object stood on or under another of its kind when it was first left out."""
        tracks = self._tracks
        around = self._around
        new = self._rows[left_out & ~tracks.left_out[self._rows]]
        tracks.left_out[new] = True
        tracks.stacked[new] = False
        if len(new) and len(around.owners):
            own = around.own_boxes
            other = around.other_boxes
            movable = (around.loose | around.undetected)[around.others]
            stacked = movable & (own.kinds == other.kinds) & tracks.mask(new)[around.owners]
            stacked &= own.rests_on(other) | other.rests_on(own)
            tracks.stacked[around.owners[stacked]] = True
        return tracks.stacked[self._rows]

    def _rule_out(self, rows: Indices) -> None:
        """Count some objects as missing from now on."""
        missing_since = self._tracks.missing_since
        missing_since[rows[missing_since[rows] == math.inf]] = self._now

    def _displace(self) -> Flags:
        """Rule out each object that has another seen in its place, and the stack that it covered.

        Returns a mask of those that are gone. One in the place of something far larger may be inside that.
        """
        tracks = self._tracks
        around = self._around
        gone = np.zeros(len(tracks), dtype=bool)
        if not len(around.owners):
            return gone
        rises = np.abs(around.other_boxes.centres[:, 2] - around.own_boxes.centres[:, 2])
        level = 2 * rises < np.maximum(around.other_boxes.heights, around.own_boxes.heights)
        (pairs,) = (level & around.seen[around.others] & ~tracks.held[around.owners]).nonzero()
        if not len(pairs):
            return gone

        owners = around.owners[pairs]
        own = around.own_boxes.take(pairs)
        other = around.other_boxes.take(pairs)
        # A tray or a slot shared the place while both were seen, and a tracked tool comes to grasp.
        shared_until = tracks.seen_at.copy()
        shared_until[self._rows] -= self._undetected.lately
        newcomer = tracks.moved_at[around.others[pairs]] > shared_until[owners]
        intrudes = newcomer & ~self._worked_on[owners] & other.takes_place_of(own)
        displaces = other.coincides(own) | intrudes
        gone[owners[displaces & ~other.could_contain(own)]] = True
        displaced = owners[displaces]
        self._rule_out(displaced)

        had_top = tracks.mask(displaced[tracks.tops[displaced] != NO_ROW])
        lower = had_top[around.owners] & (around.undetected & ~tracks.held)[around.others]
        self._rule_out(around.others[lower & around.other_boxes.lies_beneath(around.own_boxes)])
        return gone

    def _rule_out_uncovered(self) -> None:
        """An object whose top is seen to have left must be seen itself, unless the arm took that top.

        Someone has been at the stack, and may put the top back on something else.
        """
        tracks = self._tracks
        around = self._around
        rows = self._rows[tracks.tops[self._rows] != NO_ROW]
        if not len(rows):
            return
        tops = tracks.tops[rows]
        taken = self._worked_on[tops]
        still_on = around.covered & (around.others == tracks.tops[around.owners])
        covered = tracks.mask(around.owners[still_on])[rows]
        self._rule_out(rows[around.seen[tops] & tracks.placed[rows] & ~covered & ~taken])
        tracks.tops[rows[taken]] = NO_ROW

    def _rule_out_under_newcomers(self, unexplained: Flags) -> None:
        """Rule out what was hidden, if something has come above it. Someone must be holding that there."""
        tracks = self._tracks
        around = self._around
        newcomer = tracks.moved_at[around.others] > tracks.seen_at[around.owners]
        suspect = unexplained[around.owners] & around.loose[around.others] & newcomer
        if np.count_nonzero(suspect):
            suspect &= tracks.hidden_by[around.owners] != ""
            self._rule_out(
                around.owners[suspect & around.own_boxes.lies_beneath(around.other_boxes)]
            )

    def _find_vouched(self, reasons: Reasons) -> Flags:
        """A mask of the objects that must still be there, since they are held or hold up a seen one."""
        tracks = self._tracks
        (under,) = ((reasons.tops != NO_ROW) & ~tracks.missing).nonzero()
        tops = reasons.tops[under]
        shown = self._around.loose.copy()
        while np.count_nonzero(shown[tops] != shown[under]):
            shown[under] = shown[tops]
        return shown | tracks.held

    def _advance(self, reasons: Reasons, displaced: Flags) -> Flags:
        """Count the time since the objects were last judged, and set their states. Says which are hidden."""
        tracks = self._tracks
        rows = self._rows
        counted_until = tracks.counted_until[rows]
        heard_at = np.where(displaced, counted_until, self._undetected.heard_at)
        seconds = np.maximum(heard_at - counted_until, 0.0)
        tracks.counted_until[rows] = heard_at
        vouched = self._find_vouched(reasons)[rows]
        tracks.missing_since[rows[tracks.held[rows]]] = math.inf
        may_be_hidden = ~tracks.missing[rows]
        has_reason = reasons.explained[rows]
        tops = reasons.tops[rows]

        covered = has_reason & may_be_hidden
        causes = np.where(covered, reasons.causes[rows], self._undetected.causes)
        tracks.hidden_by[rows[covered]] = causes[covered]
        under = covered & (tops != NO_ROW)
        tracks.tops[rows[under]] = tops[under]
        tracks.known_at[rows[vouched]] = heard_at[vouched]
        looked = np.where(vouched, 0.0, tracks.looked[rows])

        due = self._excuse(may_be_hidden & ~has_reason, looked + seconds, causes)
        hidden: Flags = covered | due
        counts = due
        if np.count_nonzero(hidden) < len(rows):
            self._rule_out(rows[~hidden])
            counts = due | (~hidden & ~self._cannot_be_found(reasons))
        tracks.looked[rows] = np.where(counts, looked + seconds, looked)

        tracks.resting[rows] = covered & ~vouched & tracks.placed[rows]
        tracks.resting[self._undetected.sights.rows] = False
        self._set_states(hidden, causes, hidden & ~vouched, due)
        return hidden

    def _excuse(self, unexplained: Flags, looked: Numbers, causes: Objects) -> Flags:
        """Which objects that nothing is known to hide are not missing just yet. Sets their `causes`."""
        if not np.count_nonzero(unexplained):
            return unexplained
        # What hid it has only just left. The detector needs a moment to find it, or its new cover.
        hidden_by = self._tracks.hidden_by[self._rows]
        due: Flags = unexplained & (hidden_by != "") & (looked <= 2 * self._undetected.lately)
        causes[due] = hidden_by[due]
        find_suspect = self._undetected.find_suspect
        if find_suspect:
            for index in (unexplained & ~due & (looked <= _LONGEST_SUSPICION)).nonzero()[0]:
                suspect = find_suspect(self._rows.item(index))
                if suspect:
                    due[index] = True
                    causes[index] = f"perhaps under {suspect}"
        return due

    def _cannot_be_found(self, reasons: Reasons) -> Flags:
        """Whether each missing object is kept for now, since the sensors could not find it again.

        One under another, or out of view, is given up in the usual time, for that need never change.
        """
        rows = self._rows
        behind = reasons.explained[rows] & (reasons.tops[rows] == NO_ROW)
        kept: Flags = behind & (reasons.causes[rows] != OUT_OF_VIEW)
        if self._arm.moving:
            # The arm's picture is rough, so what vanishes during a move is not given up in that move.
            kept |= self._tracks.missing_since[rows] >= self._arm.since
        return kept

    def _set_states(self, hidden: Flags, causes: Objects, unvouched: Flags, due: Flags) -> None:
        known_at = self._tracks.known_at[self._rows].astype(object)
        known_at[~unvouched] = None
        states = map(Unseen, hidden.tolist(), causes.tolist(), known_at.tolist(), due.tolist())
        column = self._tracks.states
        for row, state in zip(self._rows.tolist(), states, strict=True):
            column[row] = state
