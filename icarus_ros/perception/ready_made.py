"""Ready-made percepts, from the `percepts` topic, told apart as seen, hidden, missing and gone."""

import math
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import pairwise

from icarus_ros.cognition.cycle import Cycle, Snapshot
from icarus_ros.cognition.scene import Scene, Unseen
from icarus_ros.cognition.settings import Settings
from icarus_ros.errors import IcarusError
from icarus_ros.language.hands import HOLDS
from icarus_ros.language.percepts import Percept
from icarus_ros.language.text import as_name, fold
from icarus_ros.messages.conversion import Message, read_percept, read_time
from icarus_ros.messages.percepts_layout import Layout
from icarus_ros.perception.absence import Absence, Undetected, judge
from icarus_ros.perception.arm import WorkingArm
from icarus_ros.perception.config import PERCEPTS_TOPIC, PerceptionConfig
from icarus_ros.perception.detections import AT_ORIGIN, FAR_OUTSIDE, NOT_FINITE
from icarus_ros.perception.feed import Publishers
from icarus_ros.perception.frames import Triple
from icarus_ros.perception.hiding import Seen
from icarus_ros.perception.occlusion import box_of, is_usable, neighbours
from icarus_ros.perception.repeats import Repeats
from icarus_ros.perception.timing import LONGEST_PERIOD, Rhythm, Timing

_LEFT_OUT = f"left out of {PERCEPTS_TOPIC}"
_MARKED = f"marked unseen on {PERCEPTS_TOPIC}"
_LEAPT = "its pose has leapt away"
_SMALLEST_LEAP = 0.05
_LONGEST_LEAP = 10.0
_SMALLEST_MOVE = 0.03
_CLOCK_SET_BACK = 1.0
_NEVER = -1e18
"""A time before all others. Recordings cannot hold an infinite one."""


@dataclass(slots=True)
class _Known:
    """An object as it was last reported with a plausible pose, if ever it was.

    It was last reported as seen at `seen_at`, and has been near `place` since `placed_at`.
    `cause` is why its last report was no sighting. One that has been left out and come back has a
    `rhythm`. One that is `gone` is kept for a moment, to find that out.
    """

    percept: Percept
    reported_at: float
    message: int
    seen_at: float = _NEVER
    place: Triple | None = None
    placed_at: float = _NEVER
    cause: str = ""
    absence: Absence | None = None
    rhythm: Rhythm | None = None
    gone: bool = False
    stacked: bool | None = None

    def believe(self, percept: Percept, position: Triple | None, now: float) -> None:
        """Take a report with a plausible pose."""
        self.percept = percept
        self.gone = False
        if not percept.unseen:
            self.seen_at = now
            self.absence = None
        if not (position and self.place) or math.dist(position, self.place) > _SMALLEST_MOVE:
            self.place = position
            self.placed_at = now


class ReadyMade:
    """Leaving an object out says that it is gone, and is believed at once, with three exceptions.

    What is held or covered cannot have gone. What stood on another is missing first, so that nothing
    is pulled from under it. And what has been left out and come back is given its usual time.
    """

    def __init__(self, config: PerceptionConfig, stale_after: float = Settings.stale_after) -> None:
        self._config = config
        self._stale_after = stale_after
        self._fixed = {fold(percept.name) for percept in config.fixed}
        self._known: dict[str, _Known] = {}
        self._timing = Timing()
        self._arm = WorkingArm()
        self._messages = 0
        self._now = 0.0
        self._trouble = ""
        self._scene: Scene | None = Scene({})
        self._layout: Layout | None = None
        self._repeats: Repeats | None = None

    def hear(self, topic: str, message: Message | bytes, now: float) -> None:
        """It takes a message serialised too, which is quicker."""
        try:
            if isinstance(message, bytes):
                self._hear_bytes(message, now)
                return
            self._check_frame(message.header.frame_id)
            self.take(
                map(read_percept, message.percepts), read_time(message.header.stamp) or None, now
            )
        except IcarusError as error:
            self._trouble = f"ignoring percepts: {error}"

    def take(self, percepts: Iterable[Percept], stamp: float | None, now: float) -> None:
        """Take in a whole scene. Raises `IcarusError`, and changes nothing, if it is no use."""
        self._keep_time(now)
        self._end_repeats()
        named: dict[str, Percept] = {}
        for percept in percepts:
            if (key := fold(percept.name)) in named or key in self._fixed:
                raise IcarusError(f"two percepts are named '{percept.name}'")
            named[key] = percept
        self._timing.hear(stamp, now)
        self._messages = self._messages + 1
        self._scene = None
        self._trouble = ""
        for key, percept in named.items():
            self._report(key, percept, now)

    def connect(self, topic: str, publishers: Publishers) -> None:
        pass

    def notice(self, cycle: Cycle) -> None:
        self._arm.notice(cycle, self._now)

    def snapshot(self, now: float) -> Snapshot:
        self._keep_time(now)
        if self._scene is None:
            unseen = self._judge(now)
            known = [each.percept for each in self._known.values() if not each.gone]
            self._scene = Scene.of([*self._config.fixed, *known], unseen)
        late = self._timing.why_old(now, self._stale_after)
        stamp = self._timing.observed if self._timing.observed > -math.inf else None
        return Snapshot(
            now, self._scene, stamp, self._trouble or (late and f"{PERCEPTS_TOPIC}: {late}")
        )

    def _hear_bytes(self, data: bytes, now: float) -> None:
        self._keep_time(now)
        before = self._layout
        changed: list[int] | None = []
        if before and before.fits(data):
            layout = before
        else:
            self._layout = layout = Layout(data, before)
            changed = layout.other_symbols(before) if before else None
        repeats = self._repeats if self._repeats and self._repeats.layout is before else None
        if repeats and changed is not None and self._repeat(repeats, layout, changed, data):
            return
        self._check_frame(layout.frame)
        self.take(layout.percepts(data), layout.stamp(data) or None, now)
        if changed is not None and all(map(self._plainly_seen, self._known.values())):
            self._judge(now)
            self._repeats = Repeats(layout, data, now, self._config, _LONGEST_LEAP / 4)

    def _repeat(self, repeats: Repeats, layout: Layout, changed: list[int], data: bytes) -> bool:
        """Take in a message as columns, if all is well in it. Its `changed` entries have new symbols."""
        if layout is not repeats.layout:
            repeats = repeats.with_symbols(layout, changed)
        if (scene := repeats.scene(data, self._now)) is None:
            return False
        self._timing.hear(layout.stamp(data) or None, self._now)
        self._repeats = repeats
        self._scene = scene
        self._trouble = ""
        for index in changed:
            entry = layout.entries[index]
            known = self._known[fold(entry.name)]
            attributes = {**known.percept.attributes, **entry.symbols}
            known.percept = replace(known.percept, attributes=attributes)
        if changed:
            self._judge(self._now)  # They may say that something else is held.
        return True

    def _plainly_seen(self, known: _Known) -> bool:
        numbered = isinstance(known.percept.attributes.get(HOLDS), float)
        return known.message == self._messages and not (known.cause or numbered)

    def _end_repeats(self) -> None:
        """Bring each object's record up to date with the messages that were only read as columns."""
        repeats = self._repeats
        self._repeats = None
        if repeats and (gaps := [later - earlier for earlier, later in pairwise(repeats.arrivals)]):
            for percept in repeats.layout.percepts(repeats.data):
                known = self._known[fold(percept.name)]
                known.reported_at = repeats.arrivals[-1]
                known.believe(percept, _position(percept), known.reported_at)
                for gap in gaps if known.rhythm else ():
                    known.rhythm.add(gap)  # type: ignore[union-attr]

    def _check_frame(self, frame: str) -> None:
        if frame not in ("", self._config.frame):
            raise IcarusError(f"they are in the frame '{frame}', not '{self._config.frame}'")

    def _report(self, key: str, percept: Percept, now: float) -> None:
        known = self._known.get(key)
        position = _position(percept)
        fault = self._implausible(percept, position, known.percept if known else None)
        if known is None:
            known = self._known[key] = _Known(percept, now, self._messages)
        elif known.rhythm or known.message + 1 < self._messages:
            known.rhythm = known.rhythm or Rhythm()
            known.rhythm.add(now - known.reported_at)
        known.reported_at = now
        known.message = self._messages
        known.stacked = None
        if fault:
            known.cause = f"{fault}, on {PERCEPTS_TOPIC}"
        else:
            known.cause = _MARKED if percept.unseen else ""
            known.believe(percept, position, now)

    def _implausible(
        self, percept: Percept, position: Triple | None, before: Percept | None
    ) -> str:
        """A table may stand at the origin or outside the workspace, but nothing leaps there."""
        if position is None:
            level = map(percept.attributes.get, "xy")
            return "" if is_usable([v for v in level if isinstance(v, float)]) else NOT_FINITE
        if not is_usable(position):
            return NOT_FINITE
        was = _position(before) if before else None
        if before is None or was is None or not is_usable(was):
            return ""
        leap = math.dist(was, position)
        if not any(position) and leap > _SMALLEST_LEAP and self._config.origin_means_lost:
            return AT_ORIGIN
        if self._config.workspace is None:
            too_far = leap > _LONGEST_LEAP and "height" in before.attributes
            return _LEAPT if too_far and self._config.has_arm else ""
        within = self._config.within_reach
        return FAR_OUTSIDE if not within(position) and within(was) else ""

    def _judge(self, now: float) -> dict[str, Unseen]:
        absent = {key: known for key, known in self._known.items() if self._absent(known)}
        holders = {
            fold(as_name(known.percept.attributes[HOLDS])): known.percept.name
            for known in self._known.values()
            if HOLDS in known.percept.attributes and not known.gone
        }
        self._arm.held = holders.keys() & self._known.keys()
        if not absent:
            return {}
        seen = self._seen(absent, holders)
        objects = {
            key: self._describe(known, holders.get(key, ""))
            for key, known in absent.items()
            if key in holders or self._listed(known) or not known.gone
        }
        self._find_stacked(objects, seen)
        forget_after = self._config.tracking.forget_after
        states, _ = judge(list(objects.values()), seen, self._arm, now, forget_after)
        unseen = {}
        for key, known in absent.items():
            state = self._state(known, states.get(known.percept.name))
            known.gone = state is None
            if state:
                unseen[key] = state
            elif self._timing.arrived - known.reported_at > 2 * LONGEST_PERIOD:
                del self._known[key]
        return unseen

    def _state(self, known: _Known, judged: Unseen | None) -> Unseen | None:
        """What an absent object is to be, given how it was judged. None if it is gone."""
        if self._listed(known):
            # While its publisher remembers an object, it is not for us to forget it.
            remembered = Unseen(False, _MARKED) if known.cause == _MARKED else None
            return judged or remembered
        return judged if judged and (judged.hidden or known.stacked) else None

    def _seen(self, absent: Collection[str], held: Collection[str]) -> list[Seen]:
        seen = [Seen(box, loose=False) for box in map(box_of, self._config.fixed) if box]
        for key, known in self._known.items():
            box = None if key in absent else box_of(known.percept)
            if box:
                seen.append(Seen(box, known.placed_at, loose=key not in held))
        return seen

    def _listed(self, known: _Known) -> bool:
        return known.message == self._messages or self._due(known)

    def _absent(self, known: _Known) -> bool:
        return bool(known.cause) or not self._listed(known)

    def _due(self, known: _Known) -> bool:
        """Whether an object that comes only in some of the messages is still within its time."""
        waited = self._timing.arrived - known.reported_at
        return bool(
            known.rhythm and waited <= known.rhythm.lately(self._config.tracking.unseen_after)
        )

    def _describe(self, known: _Known, holder: str) -> Undetected:
        heard_at = self._timing.arrived
        known.absence = known.absence or Absence.since(known.seen_at, heard_at)
        listed = self._listed(known)
        return Undetected(
            known.percept.name,
            box_of(known.percept),
            known.absence,
            known.cause if listed else _LEFT_OUT,
            heard_at,
            self._config.tracking.unseen_after + self._timing.lag,
            holder,
            # Leaving an object out says that it has gone, which an arm nearby does not deny.
            arm_may_hide=listed or bool(known.absence.hidden_by),
        )

    def _find_stacked(self, absent: Mapping[str, Undetected], seen: list[Seen]) -> None:
        """Note which of the newly absent objects stood on another, or under one."""
        boxes = {key: each.box for key, each in absent.items() if each.box}
        new = {key: box for key, box in boxes.items() if self._known[key].stacked is None}
        movable = [*(each.box for each in seen if each.loose), *boxes.values()]
        near = neighbours(list(new.values()), movable)
        for (key, box), indices in zip(new.items(), near, strict=True):
            alike = [movable[i] for i in indices if movable[i].kind == box.kind]
            self._known[key].stacked = any(box.rests_on(b) or b.rests_on(box) for b in alike)

    def _keep_time(self, now: float) -> None:
        jump = now - self._now
        if jump < -_CLOCK_SET_BACK:
            self._end_repeats()
            self._timing = Timing()
            for known in self._known.values():
                known.reported_at = now
                known.seen_at += jump
                known.placed_at += jump
                if known.absence:
                    known.absence.set_back(jump)
        self._now = now


def _position(percept: Percept) -> Triple | None:
    attributes = percept.attributes
    x = attributes.get("x")
    y = attributes.get("y")
    z = attributes.get("z")
    if isinstance(x, float) and isinstance(y, float) and isinstance(z, float):
        return x, y, z
    return None
