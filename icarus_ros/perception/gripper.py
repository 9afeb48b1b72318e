"""What a hand holds, when it can tell only that it holds something."""

import math
from collections import deque
from collections.abc import Sequence

import numpy as np

from icarus_ros.language.expressions import Value
from icarus_ros.language.hands import HOLDS, NOTHING, SOMETHING
from icarus_ros.language.percepts import Percept
from icarus_ros.language.text import fold
from icarus_ros.perception.detected_tracks import DetectedTracks
from icarus_ros.perception.detection_columns import Flags
from icarus_ros.perception.frames import Triple
from icarus_ros.perception.grip_reader import GripMessage
from icarus_ros.perception.near_pairs import distances
from icarus_ros.perception.sources import GripperSpec
from icarus_ros.perception.tracks import NO_ROW

_STILL_SECONDS = 0.09
"""For how long fingers must rest before they count as holding something."""

_STILL_SHARE = 0.05
"""The share of the `holding` range by which the reading of resting fingers may waver."""

_WITHIN_HAND = 0.08
"""Metres from the hand's frame within which an object may be the one that it holds."""

_VANISHED = (0.3, 5.0)
"""The least and most seconds since an object was seen, if it has just gone out of sight."""

_JUMP_SHARE = 0.25
"""The share of the `holding` range by which a reading must change to be a jump."""

_FLAG_JUMP = 0.5
"""The same change for a flag, whose range has no upper end."""

_SPIKE_READINGS = 2
_SPIKE_SECONDS = 0.55
"""A jump back within so many readings and so many seconds makes a spike."""

_DISPUTE_SECONDS = 3.0
"""Two spikes within this time are a dispute."""


class Spikes:
    """Watches for readings that leap away and straight back, as those of two publishers do."""

    def __init__(self, smallest_jump: float) -> None:
        self._smallest_jump = smallest_jump
        self._last_jump = 0.0
        self._jumped_at = -math.inf
        self._readings_since_jump = 0
        self._times: deque[float] = deque(maxlen=2)

    def note(self, change: float, now: float) -> None:
        """Take the change from one reading to the next."""
        self._readings_since_jump += 1
        if abs(change) > self._smallest_jump:
            back = change * self._last_jump < 0
            soon = now - self._jumped_at < _SPIKE_SECONDS
            if back and soon and self._readings_since_jump <= _SPIKE_READINGS:
                self._times.append(now)
            self._last_jump = change
            self._jumped_at = now
            self._readings_since_jump = 0

    def frequent(self, now: float) -> bool:
        return len(self._times) == 2 and abs(now - self._times[0]) < _DISPUTE_SECONDS


class Gripper:
    """Works out what a hand holds from its fingers' gap, or from a flag such as a cup's suction.

    Fingers that rest part-way hold something. The object is, in this order: the one nearest the hand's
    frame, if there is such a frame; the one that the attempt in flight is about; the one that has moved
    since; or the one that has just gone out of sight.
    """

    def __init__(self, spec: GripperSpec, kind: str, name: str) -> None:
        self.spec = spec
        self.name = name
        self.intended: Sequence[str] = ()
        """The names of the objects that the attempt in flight is about, the likeliest first."""
        self.held = ""
        self._kind = kind
        self._joints: dict[str, float] = {}
        self._reading: float | None = None
        self._resting_reading = math.inf
        self._resting_since = 0.0
        self._gripped_at: float | None = None
        least, most = spec.holding
        self._spikes = Spikes(_FLAG_JUMP if most == math.inf else _JUMP_SHARE * (most - least))

    @property
    def puzzled(self) -> bool:
        """Whether the hand holds something, and it is not known what."""
        return self._gripped_at is not None and not self.held

    def disputed(self, now: float) -> bool:
        """Whether two publishers seem to disagree about the hand."""
        return self._spikes.frequent(now)

    def hear(self, message: GripMessage, stamp: float, now: float) -> bool:
        """Take in a message, and say whether it has the hand in it. Nodes may share one topic."""
        reading = self._read(message)
        if not math.isfinite(reading):
            return False
        change = 0.0 if self._reading is None else reading - self._reading
        self._spikes.note(change, now)
        self._reading = reading
        self.settle(stamp, now)
        return True

    def settle(self, stamp: float, now: float) -> None:
        """Note that the last reading still stands at `stamp`."""
        reading = self._reading
        if reading is None:
            return
        least, most = self.spec.holding
        moved = abs(reading - self._resting_reading) > _STILL_SHARE * (most - least)
        if moved or stamp < self._resting_since:
            self._resting_reading = reading
            self._resting_since = stamp
        resting = self.spec.grips is not None or stamp - self._resting_since >= _STILL_SECONDS
        if not least <= reading <= most:
            self._gripped_at = None
            self.held = ""
        elif resting and self._gripped_at is None:
            self._gripped_at = now

    def identify(self, tracks: DetectedTracks, now: float, hand: Triple | None) -> None:
        """Work out what is held, if that is not known yet."""
        if not self.puzzled:
            return
        row = self._likeliest(tracks, now, hand)
        if row is not None:
            self.held = tracks.names[row]

    def percept(self, belied: bool) -> Percept | None:
        """The hand, once there is a reading. It is `belied` if the held object is seen elsewhere."""
        if self._reading is None:
            return None
        attributes: dict[str, Value] = {HOLDS: self.held or NOTHING}
        if self.puzzled or belied:
            attributes[HOLDS] = SOMETHING
        if not self.spec.grips:
            attributes["gap"] = self._reading
        return Percept(self._kind, self.name, attributes)

    def _read(self, message: GripMessage) -> float:
        """The value of `grips`, or else the gap. NaN if the message does not tell."""
        if self.spec.grips is None:
            return self._read_gap(message)
        return message.grips

    def _read_gap(self, message: GripMessage) -> float:
        spec = self.spec
        ours = {joint: message.joints[joint] for joint in spec.joints if joint in message.joints}
        if not ours:
            return math.nan
        self._joints |= ours
        opening = sum(self._joints.get(joint, math.nan) for joint in spec.joints)
        if spec.closed_at is not None:
            opening = abs(opening - spec.closed_at)
        return spec.scale * opening

    def _likeliest(self, tracks: DetectedTracks, now: float, hand: Triple | None) -> int | None:
        """The row of the object that it most likely holds."""
        if hand is not None:
            apart = distances(tracks.centres, np.array(hand))
            (near,) = (tracks.estimated & (apart < _WITHIN_HAND)).nonzero()
            return int(near[apart[near].argmin()]) if len(near) else None
        for name in self.intended:
            row = tracks.rows.get(fold(name))
            if row is not None and tracks.estimated[row]:
                return row
        gripped_at = self._gripped_at or now
        moved = (tracks.born_at < gripped_at) & (gripped_at < tracks.moved_at)
        for clue in (moved, _have_just_vanished(tracks, now)):
            (rows,) = (tracks.estimated & clue).nonzero()
            if len(rows) == 1:
                return int(rows[0])
        return None


def _have_just_vanished(tracks: DetectedTracks, now: float) -> Flags:
    """Whether each object has lately gone out of sight, and not because another covers it."""
    least, most = _VANISHED
    seconds = now - tracks.seen_at
    vanished: Flags = (least < seconds) & (seconds < most) & (tracks.tops == NO_ROW)
    return vanished
