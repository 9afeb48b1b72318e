"""Ready-made percepts, from the `percepts` topic, told apart as seen, hidden, missing and gone."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import pairwise

from icarus_ros.cognition.cycle import Cycle, Snapshot
from icarus_ros.cognition.execution.handling import HOLDS
from icarus_ros.cognition.scene import Scene, Unseen
from icarus_ros.cognition.settings import Settings
from icarus_ros.errors import IcarusError
from icarus_ros.language.percepts import Percept
from icarus_ros.language.text import as_name, fold
from icarus_ros.messages.conversion import Message, read_percept, read_time
from icarus_ros.messages.percepts_layout import Layout
from icarus_ros.perception.absence import Absence, Undetected, judge
from icarus_ros.perception.arm import Arm
from icarus_ros.perception.config import PERCEPTS_TOPIC, PerceptionConfig
from icarus_ros.perception.detections import AT_ORIGIN, FAR_OUTSIDE, NOT_FINITE
from icarus_ros.perception.feed import Publishers
from icarus_ros.perception.occlusion import Box, box_of, neighbours, numbers
from icarus_ros.perception.repeats import Repeats
from icarus_ros.perception.timing import LONGEST_PERIOD, Rhythm, Timing

_LEFT_OUT = f"left out of {PERCEPTS_TOPIC}"
_MARKED = f"marked unseen on {PERCEPTS_TOPIC}"
_LEAPT = "its pose has leapt away"
_SMALLEST_LEAP, _LONGEST_LEAP = 0.05, 10.0
_CLOCK_SET_BACK = 1.0


@dataclass(slots=True)
class _Known:
    """An object as it was last reported with a plausible pose, if ever it was.

    `cause` is why its last report was no sighting. One that has been left out and come back has a
    `rhythm`. One that is `gone` is kept for a moment, to find that out.
    """

    percept: Percept
    reported_at: float
    message: int
    cause: str = ""
    absence: Absence | None = None
    rhythm: Rhythm | None = None
    gone: bool = False
    stacked: bool | None = None


class ReadyMade:
    """Leaving an object out says that it is gone, and is believed at once, with three exceptions.

    What is held or covered cannot have gone. What stood on another is missing first, so that nothing
    is pulled from under it. And what has been left out and come back is given its usual time.
    """

    def __init__(self, config: PerceptionConfig, stale_after: float = Settings.stale_after) -> None:
        self._config, self._stale_after = config, stale_after
        self._fixed = {fold(percept.name) for percept in config.fixed}
        self._known: dict[str, _Known] = {}
        self._timing, self._arm = Timing(), Arm()
        self._messages, self._now, self._trouble = 0, 0.0, ""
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
        self._messages, self._scene, self._trouble = self._messages + 1, None, ""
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
        self._repeats, self._scene, self._trouble = repeats, scene, ""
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
        repeats, self._repeats = self._repeats, None
        if repeats and (gaps := [later - earlier for earlier, later in pairwise(repeats.arrivals)]):
            for percept in repeats.layout.percepts(repeats.data):
                known = self._known[fold(percept.name)]
                known.percept, known.reported_at = percept, repeats.arrivals[-1]
                for gap in gaps if known.rhythm else ():
                    known.rhythm.add(gap)  # type: ignore[union-attr]

    def _check_frame(self, frame: str) -> None:
        if frame not in ("", self._config.frame):
            raise IcarusError(f"they are in the frame '{frame}', not '{self._config.frame}'")

    def _report(self, key: str, percept: Percept, now: float) -> None:
        known = self._known.get(key)
        fault = self._implausible(percept, known.percept if known else None)
        if known is None:
            known = self._known[key] = _Known(percept, now, self._messages)
        elif known.rhythm or known.message + 1 < self._messages:
            known.rhythm = known.rhythm or Rhythm()
            known.rhythm.add(now - known.reported_at)
        known.reported_at, known.message, known.stacked = now, self._messages, None
        known.cause = f"{fault}, on {PERCEPTS_TOPIC}" if fault else _MARKED * percept.unseen
        if not fault:
            known.percept, known.gone = percept, False
            known.absence = known.absence if percept.unseen else None

    def _implausible(self, percept: Percept, before: Percept | None) -> str:
        """A table may stand at the origin or outside the workspace, but nothing leaps there."""
        get = percept.attributes.get
        x, y, z = get("x"), get("y"), get("z")
        if not (isinstance(x, float) and isinstance(y, float) and isinstance(z, float)):
            return (
                NOT_FINITE
                if any(isinstance(v, float) and not math.isfinite(v) for v in (x, y))
                else ""
            )
        if not math.isfinite(x + y + z):
            return NOT_FINITE
        if before is None or (was := numbers(before, "xyz")) is None:
            return ""
        leap = math.dist(was, (x, y, z))
        if x == y == z == 0 and leap > _SMALLEST_LEAP:
            return AT_ORIGIN
        if self._config.workspace is None:
            return _LEAPT if leap > _LONGEST_LEAP and "height" in before.attributes else ""
        within = self._config.within_reach
        return FAR_OUTSIDE if not within((x, y, z)) and within(was) else ""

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
        seen = [
            k.percept for key, k in self._known.items() if key not in absent and key not in holders
        ]
        boxes = list(filter(None, map(box_of, [*self._config.fixed, *seen])))
        objects = [self._describe(known, holders.get(key, "")) for key, known in absent.items()]
        self._find_stacked(dict(zip(objects, absent.values(), strict=True)), boxes)
        states, _ = judge(objects, boxes, self._arm, now, self._config.tracking.forget_after)
        unseen = {}
        for (key, known), each in zip(absent.items(), objects, strict=True):
            listed = known.message == self._messages or self._due(known)
            stays = each.holder or each.absence.covered or listed or known.stacked
            # While its publisher remembers an object, it is not for us to forget it.
            remembered = Unseen(False, _MARKED) if listed and known.cause == _MARKED else None
            state = (states.get(each.name) or remembered) if stays else None
            known.gone = state is None
            if state:
                unseen[key] = state
            elif self._timing.arrived - known.reported_at > 2 * LONGEST_PERIOD:
                del self._known[key]
        return unseen

    def _absent(self, known: _Known) -> bool:
        return bool(known.cause) or (known.message < self._messages and not self._due(known))

    def _due(self, known: _Known) -> bool:
        """Whether an object that comes only in some of the messages is still within its time."""
        waited = self._timing.arrived - known.reported_at
        return bool(
            known.rhythm and waited <= known.rhythm.lately(self._config.tracking.unseen_after)
        )

    def _describe(self, known: _Known, holder: str) -> Undetected:
        heard_at, percept = self._timing.arrived, known.percept
        known.absence = known.absence or Absence(heard_at)
        cause = known.cause if known.message == self._messages or self._due(known) else _LEFT_OUT
        lately = self._config.tracking.unseen_after
        return Undetected(
            percept.name, box_of(percept), known.absence, cause, heard_at, lately, holder
        )

    def _find_stacked(self, absent: dict[Undetected, _Known], seen: list[Box]) -> None:
        """Note which of the newly absent objects stood on another, or under one."""
        new = [(each.box, k) for each, k in absent.items() if each.box and k.stacked is None]
        others = [*seen, *(each.box for each in absent if each.box)]
        movable = [box for box in others if fold(box.name) not in self._fixed]
        for (box, known), near in zip(
            new, neighbours([box for box, _ in new], movable), strict=True
        ):
            alike = [movable[i] for i in near if movable[i].kind == box.kind]
            known.stacked = any(box.rests_on(other) or other.rests_on(box) for other in alike)

    def _keep_time(self, now: float) -> None:
        if now < self._now - _CLOCK_SET_BACK:
            self._end_repeats()
            self._timing = Timing()
            for known in self._known.values():
                known.reported_at, known.absence = now, None
        self._now = now
