"""Whether the sources have said enough for the agent to act, and how old their news is."""

import math
from collections.abc import Sequence

from icarus_ros.perception.feed import FIRST_WORD, WARM_UP, Feed
from icarus_ros.perception.tracking import Tracker

WARMING_UP = "its first messages are still coming"

_SHARE_OF_PERIOD = 0.75
_LONGEST_FRAME = 0.09
"""A frame lasts for this share of the slowest source's period, but for no more seconds than this."""


class Freshness:
    """Gives a scene its stamp, and says why a source is late.

    Perception has *begun* once its detectors have first given a whole picture. From then on, a
    detector that has yet to warm up holds nothing back.
    """

    def __init__(
        self, feeds: Sequence[Feed], tracker: Tracker, unseen_after: float, stale_after: float
    ) -> None:
        self._feeds = feeds
        self._tracker = tracker
        self._unseen_after = unseen_after
        self._stale_after = stale_after
        self._begun = False
        self._frame_stamp = -math.inf

    def start_again(self) -> None:
        """Wait for a whole picture once more."""
        self._begun = False

    def stamp(self, now: float) -> float | None:
        """The time of the slowest source's news. None until all sources have had their say."""
        for feed in self._feeds:
            if not feed.warm:
                feed.warm = self._is_warm(feed, now)
        if not self._begun:
            self._begun = self._can_begin()
        if not self._begun:
            return None
        if not all(_has_had_its_say(feed) or _is_detector(feed) for feed in self._feeds):
            return None
        times = [feed.observed(now, self._unseen_after) for feed in self._feeds]
        known = [time for time in times if time is not None]
        return self._stamp_of_frame(min(known)) if known else now

    def why_late(self, feed: Feed, now: float) -> str:
        """Why a feed's news is too old or is still awaited, or "" if all is well."""
        source = feed.source
        if not feed.heard:
            expected = self._begun and source.silent and source.locates
            return "" if expected else feed.why_unheard()
        if feed.observed(now, self._unseen_after) is None:
            return feed.why_lapsed(now)
        cause = feed.timing.why_old(now, self._stale_after)
        if not cause:
            return "" if feed.warm or self._begun else WARMING_UP
        if source.gripper and feed.passed_at > feed.timing.arrived:
            return f"its messages no longer have a usable value for {source.gripper.what_is_read}"
        if feed.messages < WARM_UP:
            cause += "; if it is published only on change, give its source `on_change: true`"
        if not source.locates and feed.timing.longest_gap > self._stale_after:
            cause += "; if it is meant to be so slow, give its source `holds_for`"
        return cause

    def _stamp_of_frame(self, observed: float) -> float:
        """The stamp moves on once a frame, and not with each message of a frame.

        Else one wrong detection would count again with each message about another object.
        """
        period = max(feed.period for feed in self._feeds if not feed.holds_state)
        if abs(observed - self._frame_stamp) >= min(_SHARE_OF_PERIOD * period, _LONGEST_FRAME):
            self._frame_stamp = observed
        return self._frame_stamp

    def _can_begin(self) -> bool:
        detectors = [feed for feed in self._feeds if _is_detector(feed)]
        witnesses = detectors or self._feeds
        # A silent detector may have nothing to see; but without a view, that is not to be expected.
        some_sign = any(feed.heard or feed.source.view for feed in witnesses)
        return some_sign and all(_has_had_its_say(feed) for feed in detectors)

    def _is_warm(self, feed: Feed, now: float) -> bool:
        if not _is_detector(feed):
            return feed.heard
        enough = feed.messages >= WARM_UP and feed.timing.arrived >= feed.whole_at
        ended = feed.source.silent and now - feed.timing.arrived > FIRST_WORD
        return feed.heard and (enough or ended) and not self._tracker.undecided(feed)


def _is_detector(feed: Feed) -> bool:
    """Whether a feed is a stream of poses."""
    return feed.source.locates and not feed.holds_state


def _has_had_its_say(feed: Feed) -> bool:
    """Whether a feed is warm, or has been waited for and may well have nothing to say."""
    if feed.warm:
        return True
    may_be_silent = feed.source.silent or feed.holds_state
    longest_wait = max(FIRST_WORD, feed.source.holds_for or 0.0)
    return may_be_silent and not feed.heard and not feed.dropping and feed.waited >= longest_wait
