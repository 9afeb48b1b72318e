"""Finds the tracks of configured sources that are not being detected, and has them judged."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np

from icarus_ros.cognition.scene import Unseen
from icarus_ros.perception.absence import Undetected, begin_absence, judge
from icarus_ros.perception.arm import WorkingArm
from icarus_ros.perception.candidates import TentativeTrack, boxes_of
from icarus_ros.perception.config import TrackingSettings
from icarus_ros.perception.detected_tracks import DetectedTracks
from icarus_ros.perception.detection_columns import Flags, Indices, Numbers, Objects
from icarus_ros.perception.feed import Feed
from icarus_ros.perception.hiding import Sights, Surroundings, explain
from icarus_ros.perception.left_behind import find_undisturbed
from icarus_ros.perception.sensor_views import SensorViews
from icarus_ros.perception.tracks import NO_ROWS


class UndetectedTracks:
    """Judges the tracks that are not detected, by telling `absence.judge` what their sources say."""

    def __init__(
        self,
        tracks: DetectedTracks,
        feeds: Sequence[Feed],
        views: SensorViews,
        arm: WorkingArm,
        settings: TrackingSettings,
    ) -> None:
        self._tracks = tracks
        self._feeds = feeds
        self._views = views
        self._arm = arm
        self._settings = settings
        self._not_detected = np.array(
            [f"not detected on {feed.source.topic}" for feed in feeds], dtype=object
        )
        self._last_judged = b""
        """The rows that were last judged, and the times up to which they were."""

    def judge(
        self, candidates: Sequence[TentativeTrack], now: float, news: bool
    ) -> tuple[Indices, Indices]:
        """Bring the tracks' `states` up to date. Returns the rows that are unseen, and those that are gone.

        With no `news` since the last call, only the passing of time can change a state.
        """
        tracks = self._tracks
        self._views.aim()
        failed = self._find_failed_states(now)
        rows = self._find_undetected(failed, now)
        if not len(rows):
            return failed, NO_ROWS
        heard_at = self._worked_until(rows, now)
        judged = rows.tobytes() + heard_at.tobytes()
        if judged == self._last_judged and not news:
            return np.concatenate([failed, rows]), NO_ROWS
        self._last_judged = judged

        self._begin_absences(rows, heard_at)
        around, sights = self._survey(rows)
        disturbed = around.undetected[rows] if around else np.zeros(len(rows), dtype=bool)
        tracks.counted_until[rows[~disturbed]] = heard_at[~disturbed]
        gone = np.zeros(len(rows), dtype=bool)
        if around:
            undetected = self._describe(around, sights, heard_at[disturbed], candidates)
            gone[disturbed] = judge(undetected, self._arm, now, self._settings.forget_after)
        return np.concatenate([failed, rows[~gone]]), rows[gone]

    def hidden(self, rows: Indices) -> Flags:
        """Whether something hides each of some overdue tracks. No track is changed."""
        tracks = self._tracks
        self._views.aim()
        around, sights = self._survey(rows)
        if around is None:
            return np.ones(len(rows), dtype=bool)
        reasons = explain(around, around.undetected, sights, self._arm, around.undetected)
        hidden = ~around.undetected | (reasons.explained & (tracks.held | ~tracks.missing))
        return hidden[rows]

    def _survey(self, rows: Indices) -> tuple[Surroundings | None, Sights]:
        """The surroundings of those of some undetected tracks that may have changed, if any may."""
        tracks = self._tracks
        undetected = tracks.mask(rows)
        sights = self._views.sights(rows)
        undisturbed = find_undisturbed(tracks, undetected, sights, self._arm)
        disturbed = rows[~undisturbed[rows]]
        if not len(disturbed):
            return None, sights
        seen = tracks.placed & ~undetected
        return Surroundings(tracks, disturbed, seen, present=seen | undisturbed), sights

    def _find_failed_states(self, now: float) -> Indices:
        """The rows of the objects of states that no longer hold. They are missing, and are never gone."""
        tracks = self._tracks
        causes: dict[int, str] = {}
        for feed in self._feeds:
            lapse = feed.why_lapsed(now)
            if lapse:
                causes |= dict.fromkeys((tracks.feeds == feed.index).nonzero()[0].tolist(), lapse)
            if not feed.alive and feed.holds_state:
                tracks.orphaned[tracks.feeds == feed.index] = True
        for row in (tracks.orphaned | tracks.faulty).nonzero()[0].tolist():
            feed = self._feeds[tracks.feeds[row]]
            if tracks.orphaned[row]:
                causes[row] = f"nothing publishes {feed.source.topic}"
            elif feed.holds_state:
                causes[row] = self._fault(row)
        for row, cause in causes.items():
            tracks.states[row] = Unseen(False, cause)
            tracks.resting[row] = False
        return np.array(list(causes), dtype=np.intp) if causes else NO_ROWS

    def _find_undetected(self, failed: Indices, now: float) -> Indices:
        """The rows of the tracks that their sources should have reported lately, and have not."""
        tracks = self._tracks
        reports_all = [not feed.holds_state or feed.source.lists_all for feed in self._feeds]
        if not any(reports_all):
            return NO_ROWS
        times = [
            now if feed.holds_state or feed.source.silent else feed.timing.arrived
            for feed in self._feeds
        ]
        undetected = tracks.absent | ~tracks.located
        least = self._settings.unseen_after
        due_at = np.array([*times, math.nan])[tracks.feeds]
        (late,) = ((due_at - tracks.seen_at > least) & ~undetected).nonzero()
        if len(late):
            seen_at = tracks.seen_at[late]
            # A state's object is overdue only once a later list has left it out.
            listed_until = [
                feed.timing.arrived if feed.holds_state else math.inf for feed in self._feeds
            ]
            left_out = seen_at < np.array(listed_until)[tracks.feeds[late]]
            undetected[late] = left_out & (due_at[late] - seen_at > tracks.lately(late, least))
        undetected[failed] = False
        (rows,) = undetected.nonzero()
        if len(rows) and not all(reports_all):
            rows = rows[np.array(reports_all)[tracks.feeds[rows]]]
        return rows

    def _worked_until(self, rows: Indices, now: float) -> Numbers:
        """The time up to which each track's source would have reported the object in plain sight."""
        tracks = self._tracks
        feeds = tracks.feeds[rows]
        seen_at = tracks.seen_at[rows]
        times = [now if _is_looking(feed) else feed.timing.arrived for feed in self._feeds]
        heard_at: Numbers = np.maximum(np.array(times)[feeds], seen_at)
        for feed in self._views.lost:
            counted_until = np.where(tracks.absent[rows], tracks.counted_until[rows], seen_at)
            np.copyto(heard_at, counted_until, where=feeds == feed.index)
        return heard_at

    def _begin_absences(self, rows: Indices, heard_at: Numbers) -> None:
        tracks = self._tracks
        new = ~tracks.absent[rows]
        if np.count_nonzero(new):
            rows = rows[new]
            of_state = np.array([feed.holds_state for feed in self._feeds])[tracks.feeds[rows]]
            awaited = tracks.located[rows] & ~of_state
            begin_absence(tracks, rows, np.where(awaited, tracks.seen_at[rows], heard_at[new]))

    def _describe(
        self,
        around: Surroundings,
        sights: Sights,
        heard_at: Numbers,
        candidates: Sequence[TentativeTrack],
    ) -> Undetected:
        tracks = self._tracks
        rows = around.rows
        lags = np.array([feed.timing.lag for feed in self._feeds])
        lately = tracks.lately(rows, self._settings.unseen_after) + lags[tracks.feeds[rows]]
        causes = self._why_missing(rows, strayed=heard_at - tracks.strayed_at[rows] < lately)
        find_suspect = partial(self._find_suspect, candidates)
        return Undetected(around, sights, causes, heard_at, lately, find_suspect=find_suspect)

    def _why_missing(self, rows: Indices, strayed: Flags) -> Objects:
        """The cause to give if nothing hides each track. It has `strayed` if lately reported far off."""
        tracks = self._tracks
        causes = self._not_detected[tracks.feeds[rows]]
        causes[~tracks.located[rows]] = "not detected since it was let go"
        for index in (strayed | tracks.faulty[rows]).nonzero()[0].tolist():
            causes[index] = self._fault(rows[index])
        return causes

    def _fault(self, row: int) -> str:
        """What is wrong with the reports of a track that is faulty or has strayed."""
        tracks = self._tracks
        fault = tracks.faults[row] if tracks.faulty[row] else "its pose has jumped"
        return f"{fault}, on {self._feeds[tracks.feeds[row]].source.topic}"

    def _find_suspect(self, candidates: Sequence[TentativeTrack], row: int) -> str:
        """An object whose coming to cover a track may not have been confirmed yet, or even reported."""
        tracks = self._tracks
        if not tracks.placed[row]:
            return ""
        if candidates:
            boxes = boxes_of([candidate.latest for candidate in candidates])
            covers = boxes.covers(tracks.boxes(np.array([row])))
            if covers.any():
                description = candidates[int(covers.argmax())].latest.profile.description
                return description.name or description.label

        # Another publisher's object may have moved, if there has been no news of it since this vanished.
        vanished_at = tracks.seen_at[row] + tracks.period(row)
        no_news_after = [
            vanished_at + feed.timing.lag
            if (feed.index != tracks.feeds[row] or feed.shared) and not feed.holds_state
            else math.nan
            for feed in self._feeds
        ]
        no_news = tracks.seen_at <= np.array([*no_news_after, math.nan])[tracks.feeds]
        suspects = no_news & tracks.placed & ~tracks.absent
        return str(tracks.names[suspects.argmax()]) if suspects.any() else ""


def _is_looking(feed: Feed) -> bool:
    """Whether a feed's silence says that nothing is there."""
    return (feed.source.silent or feed.holds_state) and feed.alive and not feed.dropping
