"""One object followed over time."""

import math
from collections.abc import Mapping
from operator import sub

from icarus_ros.language.expressions import Value
from icarus_ros.language.percepts import Percept
from icarus_ros.perception.feed import Feed
from icarus_ros.perception.frames import Triple
from support.plain_perception.absence import Absence
from support.plain_perception.detections import Detection
from support.plain_perception.occlusion import Box
from support.plain_perception.rhythm import Rhythm

_WINDOW = 20
"""The most detections that a position is averaged over. A yaw has half as many."""

_DRIFT = 2.2
"""In standard deviations. Detections that keep lying so far to one side show that it was nudged."""

_DRIFT_WINDOW = 3
"""The detections that the drift is averaged over."""

_TURNING = 0.12
"""Radians. Two successive detections that are turned further, the same way, are no noise."""

_STILL = (0.0, 0.0, 0.0)


class Track:
    """One object's estimated pose, and when and where it was last detected.

    It averages detections while the object stands still, and starts afresh when it has moved.
    `noise` is the detector's standard deviation, in metres. `seen_at` is when the `latest`
    detection arrived, on its `feed`. While a `holder` has the object, `grasped` is where it was taken.
    Once let go it is not `located`, and `position` is only where to expect it.
    """

    def __init__(self, name: str, detection: Detection, feed: Feed, now: float, noise: float):
        self.name = name
        self.born_at = now
        self.rhythm = Rhythm()
        self.moving = False
        self.velocity: Triple = _STILL
        self.holder = ""
        self.grasped: Box | None = None
        self.feeds: set[Feed] = set()
        self.seen_at = now
        self.absence: Absence | None = None
        self._noise = noise
        self._shown = detection
        self._skipped: Detection | None = None
        self.restart(detection, feed, now)

    @property
    def attributes(self) -> Mapping[str, Value]:
        """The attributes of the latest detection, which include no pose."""
        return self.latest.attributes

    @property
    def box(self) -> Box | None:
        if self.latest.position is None or not self.located:
            return None
        return Box(self.name, self.latest.kind, self.position, self._size, self._yaw)

    def restart(self, detection: Detection, feed: Feed, now: float) -> None:
        """Take a detection at its word."""
        self._note(detection, feed, now)
        self.located = True
        self._samples = 1
        self.moved_at = now
        self.position: Triple = detection.position or _STILL
        self._drift: Triple = _STILL
        self._last_turn = 0.0
        self._yaw = math.remainder(detection.yaw, _symmetry(detection))
        self._size = detection.size

    def follow(self, detection: Detection, feed: Feed, now: float) -> None:
        """Take the next detection of an object on the move."""
        seconds = now - self.seen_at
        step = map(sub, detection.position or _STILL, self.position)
        self.velocity = tuple(part / seconds for part in step) if seconds > 0 else _STILL
        self.rhythm.add(now - self.seen_at)
        self.restart(detection, feed, now)

    def change_state(self, detection: Detection, feed: Feed, now: float) -> None:
        """Take a state's next message. A word or a flag that it replaces unshown is kept for `show`."""
        replaced = self.latest
        never_shown = not self._skipped and _switched(replaced, self._shown)
        if never_shown and _switched(replaced, detection):
            self._skipped = replaced
        self.follow(detection, feed, now)

    def average(self, detection: Detection, feed: Feed, now: float) -> None:
        """Take a detection that lies where the object is."""
        self.rhythm.add(now - self.seen_at)
        self._note(detection, feed, now)
        self.moving = False
        self._samples = min(self._samples + 1, _WINDOW)
        self._average_position(detection.position or _STILL)
        self._average_yaw(detection)
        if detection.size:
            self._size = _towards(self._size or detection.size, detection.size, self._samples)

    def let_go(self, hand: Triple | None) -> None:
        """The object has left the hand, so it must be found anew. It is expected at the hand."""
        self.located = False
        self.position = hand or self.position
        self.absence = None

    def set_back(self, seconds: float) -> None:
        """The clock has jumped by so many seconds, less than zero."""
        self.seen_at += seconds
        if self.absence:
            self.absence.set_back(seconds)
        self.born_at = self.seen_at
        self.moved_at = self.seen_at
        self.latest.stamp = -math.inf
        self.strayed_at = -math.inf

    @property
    def brief(self) -> bool:
        """Whether `show` gives a state that is already over."""
        return self._skipped is not None

    def mark_shown(self) -> None:
        """A cycle has had what `show` gives."""
        self._shown = self._skipped or self.latest
        self._skipped = None

    def show(self) -> Percept:
        """Its percept for a new scene. A state that came and went since the last is shown once."""
        shown = self._skipped or self.latest
        attributes: dict[str, Value] = dict(shown.attributes)
        if shown.position and self.located:
            attributes["x"], attributes["y"], attributes["z"] = self.position
            attributes["yaw"] = self._yaw
        if self._size is not None:
            attributes["width"], attributes["depth"], attributes["height"] = self._size
        return Percept(shown.kind, self.name, attributes)

    def _average_position(self, found: Triple) -> None:
        offset = tuple(map(sub, found, self.position))
        self._drift = _towards(self._drift, offset, _DRIFT_WINDOW)
        if math.hypot(*self._drift) > _DRIFT * self._noise:  # It was nudged by less than the gate.
            self._samples = min(self._samples, 2)
            self._drift = _STILL
        self.position = _towards(self.position, found, self._samples)

    def _average_yaw(self, detection: Detection) -> None:
        symmetry = _symmetry(detection)
        turn = math.remainder(detection.yaw - self._yaw, symmetry)
        same_way = turn * self._last_turn > 0
        if same_way and min(abs(turn), abs(self._last_turn)) > _TURNING:
            step = turn
        else:
            clipped = max(-_TURNING, min(_TURNING, turn))
            step = clipped / min(self._samples, _WINDOW / 2)
        self._yaw = math.remainder(self._yaw + step, symmetry)
        self._last_turn = turn

    def _note(self, detection: Detection, feed: Feed, now: float) -> None:
        self.latest = detection
        self.feed = feed
        self.seen_at = now
        self.feeds.add(feed)
        self.absence = None
        self.orphaned = False
        """Whether the publisher of its last report has left."""
        self.implausible = ""
        """What was wrong with the last pose reported under its name, if that was no use."""
        self.strayed_at = -math.inf
        """When it was last reported under its name, but too far off to be believed at once."""


def _switched(one: Detection, other: Detection) -> bool:
    """Whether some word or flag differs. A measurement changes too often for each value to be shown."""
    for key, value in one.attributes.items():
        pair = {value, other.attributes.get(key)}
        if pair == {0.0, 1.0} or (isinstance(value, str) and len(pair) == 2):
            return True
    return False


def _towards(old: Triple, new: Triple, parts: float) -> Triple:
    """One of so many parts of the way from `old` to `new`."""
    x, y, z = old
    new_x, new_y, new_z = new
    return x + (new_x - x) / parts, y + (new_y - y) / parts, z + (new_z - z) / parts


def _symmetry(detection: Detection) -> float:
    """The least turn that leaves a box looking the same. Detectors flip by that much."""
    if detection.size is None:
        return math.tau
    width, depth, _ = detection.size
    square = math.isclose(width, depth, rel_tol=0.15)
    return math.pi / 2 if square else math.pi
