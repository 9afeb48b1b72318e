"""What a gripper holds, from its fingers' positions and from what the camera stops seeing."""

import math
from collections.abc import Sequence

from icarus_ros.language.percepts import Percept
from icarus_ros.language.text import fold
from icarus_ros.messages import Message
from icarus_ros.perception.sources import GripperSpec
from icarus_ros.perception.track import Track
from icarus_ros.perception.tracking import Tracker

NOTHING, SOMETHING = "nothing", "something"

_STILL_SECONDS = 0.09
_STILL_SHARE = 0.05
_WITHIN_HAND = 0.08
_VANISHED = (0.3, 5.0)


class Gripper:
    """Fingers that rest part-way hold something. Which object that is, is in this order:

    the one nearest the hand's frame, if there is such a frame; the one that the attempt in flight
    is about; or the one that has just gone out of sight.
    """

    def __init__(self, spec: GripperSpec, kind: str, name: str, tracker: Tracker) -> None:
        self.spec = spec
        self.intended: Sequence[str] = ()
        self._kind, self._name = kind, name
        self._tracker = tracker
        self._gap: float | None = None
        self._rest = math.inf, 0.0
        self._gripping = False

    @property
    def puzzled(self) -> bool:
        return self._gripping and self._tracker.held is None

    def hear(self, message: Message, stamp: float) -> bool:
        """Whether a `JointState` has the fingers in it. Several nodes may share one topic."""
        positions = dict(zip(message.name, message.position, strict=False))
        gap = self.spec.scale * sum(
            float(positions.get(joint, math.nan)) for joint in self.spec.joints
        )
        if not math.isfinite(gap):
            return False
        least, most = self.spec.holding
        if abs(gap - self._rest[0]) > _STILL_SHARE * (most - least) or stamp < self._rest[1]:
            self._rest = gap, stamp
        resting = stamp - self._rest[1] >= _STILL_SECONDS
        self._gap, self._gripping = gap, least <= gap <= most and (resting or self._gripping)
        if not self._gripping and (released := self._tracker.held):
            released.located, released.missed_for, self._tracker.held = False, 0.0, None
        return True

    def identify(self, now: float, hand: Sequence[float] | None) -> None:
        """Work out what is held, if that is not known yet."""
        if self.puzzled:
            self._tracker.held = self._likeliest(now, hand)

    def percept(self) -> list[Percept]:
        if self._gap is None:
            return []
        held = self._tracker.held
        holds = held.name if held else SOMETHING if self._gripping else NOTHING
        return [Percept(self._kind, self._name, {"holds": holds, "gap": self._gap})]

    def _likeliest(self, now: float, hand: Sequence[float] | None) -> Track | None:
        tracks = {fold(t.name): t for t in self._tracker.tracks if t.latest.position}
        if hand is not None:
            near = [t for t in tracks.values() if math.dist(t.position, hand) < _WITHIN_HAND]
            return min(near, key=lambda track: math.dist(track.position, hand), default=None)
        if intended := [tracks[fold(name)] for name in self.intended if fold(name) in tracks]:
            return intended[0]
        vanished = [t for t in tracks.values() if _VANISHED[0] < now - t.seen_at < _VANISHED[1]]
        return vanished[0] if len(vanished) == 1 else None
