"""What a hand holds, when it can tell only that it holds something."""

import math
from collections import deque
from collections.abc import Mapping, Sequence

from icarus_ros.language.expressions import Value
from icarus_ros.language.hands import HOLDS, NOTHING, SOMETHING
from icarus_ros.language.percepts import Percept
from icarus_ros.language.text import fold
from icarus_ros.messages.conversion import Message
from icarus_ros.perception.frames import Triple
from icarus_ros.perception.sources import GripperSpec
from icarus_ros.perception.track import Track

_STILL_SECONDS = 0.09
_STILL_SHARE = 0.05
_WITHIN_HAND = 0.08
_VANISHED = (0.3, 5.0)
_JUMP_SHARE = 0.25
_SPIKE_READINGS = 2
_SPIKE_SECONDS = 0.55
_DISPUTE_SECONDS = 3.0


class Gripper:
    """Fingers that rest part-way hold something, as does a cup that has suction.

    Which object that is, is in this order: the one nearest the hand's frame, if there is such a
    frame; the one that the attempt in flight is about; the one that has moved since; or the one
    that has just gone out of sight.
    """

    def __init__(self, spec: GripperSpec, kind: str, name: str) -> None:
        self.spec = spec
        self.name = name
        self.intended: Sequence[str] = ()
        self.held = ""
        self._kind = kind
        self._joints: dict[str, float] = {}
        self._reading: float | None = None
        self._rest = math.inf, 0.0
        self._gripped_at: float | None = None
        self._jump = (0.0, -math.inf)
        self._since_jump = 0
        self._spikes: deque[float] = deque(maxlen=2)

    @property
    def puzzled(self) -> bool:
        return self._gripped_at is not None and not self.held

    def disputed(self, now: float) -> bool:
        """Whether its readings keep leaping away and straight back, as two publishers' do."""
        return len(self._spikes) == 2 and abs(now - self._spikes[0]) < _DISPUTE_SECONDS

    def hear(self, message: Message, stamp: float, now: float) -> bool:
        """Whether a message has the hand in it. Several nodes may share one topic."""
        reading = self._read(message)
        if not math.isfinite(reading):
            return False
        self._watch_for_spikes(reading, now)
        self._reading = reading
        self.settle(stamp, now)
        return True

    def settle(self, stamp: float, now: float) -> None:
        """The last reading still stands at `stamp`."""
        if (reading := self._reading) is None:
            return
        least, most = self.spec.holding
        if abs(reading - self._rest[0]) > _STILL_SHARE * (most - least) or stamp < self._rest[1]:
            self._rest = reading, stamp
        resting = self.spec.grips or stamp - self._rest[1] >= _STILL_SECONDS
        if not least <= reading <= most:
            self._gripped_at = None
            self.held = ""
        elif resting and self._gripped_at is None:
            self._gripped_at = now

    def identify(self, tracks: Mapping[str, Track], now: float, hand: Triple | None) -> None:
        """Work out what is held, if that is not known yet."""
        if self.puzzled and (track := self._likeliest(tracks, now, hand)):
            self.held = track.name

    def percept(self, belied: bool) -> list[Percept]:
        """It is `belied` if what it is taken to hold is seen elsewhere."""
        if self._reading is None:
            return []
        attributes: dict[str, Value] = {
            HOLDS: SOMETHING if self.puzzled or belied else self.held or NOTHING
        }
        if not self.spec.grips:
            attributes["gap"] = self._reading
        return [Percept(self._kind, self.name, attributes)]

    def _read(self, message: Message) -> float:
        spec = self.spec
        if spec.grips:
            return math.nan if (value := spec.grips.get(message)) is None else float(value)
        positions = dict(zip(message.name, message.position, strict=False))
        if not (
            ours := {joint: float(positions[joint]) for joint in spec.joints if joint in positions}
        ):
            return math.nan
        self._joints |= ours
        total = sum(self._joints.get(joint, math.nan) for joint in spec.joints)
        return spec.scale * (total if spec.closed_at is None else abs(total - spec.closed_at))

    def _watch_for_spikes(self, reading: float, now: float) -> None:
        least, most = self.spec.holding
        step = 0.0 if self._reading is None else reading - self._reading
        self._since_jump += 1
        if abs(step) > min(_JUMP_SHARE * (most - least), 0.5 if most == math.inf else math.inf):
            last, at = self._jump
            if (
                step * last < 0
                and self._since_jump <= _SPIKE_READINGS
                and now - at < _SPIKE_SECONDS
            ):
                self._spikes.append(now)
            self._jump = (step, now)
            self._since_jump = 0

    def _likeliest(
        self, tracks: Mapping[str, Track], now: float, hand: Triple | None
    ) -> Track | None:
        placed = [track for track in tracks.values() if track.latest.position]
        if hand is not None:
            near = [t for t in placed if math.dist(t.position, hand) < _WITHIN_HAND]
            return min(near, key=lambda track: math.dist(track.position, hand), default=None)
        if intended := [t for name in self.intended if (t := tracks.get(fold(name))) in placed]:
            return intended[0]
        moved = [t for t in placed if t.moved_at > (self._gripped_at or now) > t.born_at]
        vanished = [
            track
            for track in placed
            if _VANISHED[0] < now - track.seen_at < _VANISHED[1]
            and not (track.absence and track.absence.top)
        ]
        return next((found[0] for found in (moved, vanished) if len(found) == 1), None)
