"""Whether a ready-made object that is left out, marked unseen or misplaced is hidden, missing or gone."""

from collections.abc import Collection, Mapping, Sequence

from icarus_ros.cognition.scene import Unseen
from icarus_ros.perception.config import PERCEPTS_TOPIC, PerceptionConfig
from icarus_ros.perception.timing import LONGEST_PERIOD
from support.plain_perception.absence import Absence, Undetected, judge
from support.plain_perception.arm import WorkingArm
from support.plain_perception.hiding import Seen
from support.plain_perception.holders import find_holders
from support.plain_perception.occlusion import box_of, neighbours
from support.plain_perception.reported_objects import MARKED, ReportedObject, ReportedObjects

_LEFT_OUT = f"left out of {PERCEPTS_TOPIC}"

_KEPT_SECONDS = 2 * LONGEST_PERIOD
"""For how long after its last report a gone object's record is kept, in case it comes back."""


class AbsentObjects:
    """Judges the ready-made objects that are not seen.

    Leaving an object out says that it is gone, and is believed at once, with three exceptions.
    What is held or covered cannot have gone. What stood on another is missing first, so that nothing
    is pulled from under it. And what has been left out and come back is given its usual time.
    """

    def __init__(
        self, config: PerceptionConfig, reported: ReportedObjects, arm: WorkingArm
    ) -> None:
        self._config = config
        self._reported = reported
        self._arm = arm

    def judge(self, now: float) -> dict[str, Unseen]:
        """The state of each hidden or missing object, by folded name.

        Marks the other absent objects as gone, and tells the arm what it holds.
        """
        holders = find_holders(self._reported.percepts())
        self._arm.held = holders.keys() & self._reported.by_key.keys()
        absent = self._reported.absent()
        if not absent:
            return {}
        states = self._judge_by_geometry(absent, holders, now)
        unseen = {}
        for key, known in absent.items():
            state = self._final_state(known, states.get(known.percept.name))
            known.gone = state is None
            if state:
                unseen[key] = state
            elif self._reported.timing.arrived - known.reported_at > _KEPT_SECONDS:
                del self._reported.by_key[key]
        return unseen

    def _judge_by_geometry(
        self, absent: Mapping[str, ReportedObject], holders: Mapping[str, str], now: float
    ) -> dict[str, Unseen]:
        """By name, the states that the objects would have if a detector had not found them."""
        seen = self._seen(absent, holders)
        undetected = {
            key: self._describe(known, holders.get(key, ""))
            for key, known in absent.items()
            if key in holders or self._reported.is_listed(known) or not known.gone
        }
        self._find_stacked(undetected, seen)
        forget_after = self._config.tracking.forget_after
        return judge(list(undetected.values()), seen, self._arm, now, forget_after).states

    def _final_state(self, known: ReportedObject, judged: Unseen | None) -> Unseen | None:
        """An absent object's state, given how geometry judged it. None if it is gone."""
        if self._reported.is_listed(known):
            if judged is None and known.cause == MARKED:
                # While its publisher remembers an object, it is not for us to forget it.
                return Unseen(False, MARKED)
            return judged
        if judged and (judged.hidden or known.stacked):
            return judged
        return None

    def _seen(self, absent: Collection[str], held: Collection[str]) -> list[Seen]:
        fixed = [box_of(percept) for percept in self._config.fixed]
        seen = [Seen(box, loose=False) for box in fixed if box]
        for key, known in self._reported.by_key.items():
            if key in absent:
                continue
            box = box_of(known.percept)
            if box:
                seen.append(Seen(box, known.placed_at, loose=key not in held))
        return seen

    def _describe(self, known: ReportedObject, holder: str) -> Undetected:
        timing = self._reported.timing
        if known.absence is None:
            known.absence = Absence.since(known.seen_at, timing.arrived)
        listed = self._reported.is_listed(known)
        return Undetected(
            name=known.percept.name,
            box=box_of(known.percept),
            absence=known.absence,
            cause=known.cause if listed else _LEFT_OUT,
            heard_at=timing.arrived,
            lately=self._config.tracking.unseen_after + timing.lag,
            holder=holder,
            # Leaving an object out says that it has gone, which an arm nearby does not deny.
            arm_may_hide=listed or bool(known.absence.hidden_by),
        )

    def _find_stacked(self, absent: Mapping[str, Undetected], seen: Sequence[Seen]) -> None:
        """Note which of the newly absent objects stood on another of their kind, or under one."""
        records = self._reported.by_key
        boxes = {key: each.box for key, each in absent.items() if each.box}
        newly_absent = {key: box for key, box in boxes.items() if records[key].stacked is None}
        movable = [each.box for each in seen if each.loose] + list(boxes.values())
        near = neighbours(list(newly_absent.values()), movable)
        for (key, box), indices in zip(newly_absent.items(), near, strict=True):
            alike = [movable[index] for index in indices if movable[index].kind == box.kind]
            records[key].stacked = any(
                box.rests_on(other) or other.rests_on(box) for other in alike
            )
