"""Whether an object that is not detected is hidden, missing or gone.

It passes through those states in that order. Only a sighting takes it back: its own detection, or a
hand's word that it holds the object.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from icarus_ros.cognition.scene import Unseen
from icarus_ros.perception.frames import Triple
from support.plain_perception.arm import WorkingArm
from support.plain_perception.hiding import BY_ARM, OUT_OF_VIEW, LastPlace, Reason, Seen, explain
from support.plain_perception.occlusion import Box, lies_beneath, neighbours

_LONGEST_SUSPICION = 6.0
"""Seconds in which even the slowest detector confirms where an object has moved to."""


@dataclass
class Absence:
    """What has been found out about an object since it was last detected, at `seen_at`.

    `known_at` is the last time that something showed it to be there. `looked` is the seconds in which
    it should have been detected, counted up to `counted_until`. `hidden_by` is the last reason why it
    was not. `top` is the object that was last known to rest on it.
    """

    seen_at: float
    known_at: float
    counted_until: float
    looked: float = 0.0
    hidden_by: str = ""
    top: str = ""
    missing_since: float | None = None

    @classmethod
    def since(cls, seen_at: float, counted_from: float) -> "Absence":
        return cls(seen_at, known_at=seen_at, counted_until=counted_from)

    @property
    def missing(self) -> bool:
        return self.missing_since is not None

    def rule_out(self, now: float) -> None:
        """Count the object as missing from now on."""
        if self.missing_since is None:
            self.missing_since = now

    def set_back(self, seconds: float) -> None:
        """The clock has jumped by so many seconds, less than zero."""
        self.seen_at += seconds
        self.known_at += seconds
        self.counted_until += seconds
        if self.missing_since is not None:
            self.missing_since += seconds


@dataclass(frozen=True, eq=False)
class Undetected:
    """An object that has not been detected in the last `lately` seconds, and the `cause` if it is missing.

    Its detector has worked until `heard_at`. A `holder` is the name of the hand that it is in.
    `sensors` and `arm_may_hide` are as a `LastPlace` has them. `find_suspect` names an object that may
    have come to cover it, if the next frames may yet show that.
    """

    name: str
    box: Box | None
    absence: Absence
    cause: str
    heard_at: float
    lately: float
    holder: str = ""
    sensors: Sequence[Triple | None] = (None,)
    arm_may_hide: bool = True
    find_suspect: Callable[[], str] | None = None


class Findings(NamedTuple):
    """The state of each object that stays in the scene, by name, and the objects that are gone."""

    states: dict[str, Unseen]
    gone: list[Undetected]


def judge(
    objects: Sequence[Undetected],
    seen: Sequence[Seen],
    arm: WorkingArm,
    now: float,
    forget_after: float,
) -> Findings:
    """Bring each object's `absence` up to date, and say what state that leaves it in."""
    gone = _displace(objects, seen, arm, now)
    remaining = [each for each in objects if each not in gone]
    _rule_out_uncovered(remaining, seen, arm, now)
    reasons = find_reasons(remaining, seen, arm)
    for each in remaining:
        if each.name not in reasons and _has_newcomer_in_the_air(each, seen):
            each.absence.rule_out(now)
    shown = _shown_by_tops(remaining, reasons, seen)

    states = {}
    for each in remaining:
        state = _advance(each, reasons.get(each.name), each.name in shown, arm, now)
        if each.absence.looked > forget_after and not state.hidden:
            gone.append(each)
        else:
            states[each.name] = state
    return Findings(states, gone)


def find_reasons(
    objects: Sequence[Undetected], seen: Sequence[Seen], arm: WorkingArm
) -> dict[str, Reason]:
    """By name, what keeps the sensors from finding an object. It may be missing all the same."""
    loose = [each for each in objects if not each.holder]
    places = [
        LastPlace(each.box, each.sensors, each.arm_may_hide, each.absence.hidden_by)
        for each in loose
        if each.box
    ]
    missing = {each.name for each in loose if each.absence.missing}
    reasons = explain(places, seen, arm, missing)
    for each in objects:
        if each.holder:
            reasons[each.name] = Reason(f"held by {each.holder}")
        elif each.box is None and arm.works_on(each.name):
            reasons[each.name] = Reason(BY_ARM)
    return reasons


def _shown_by_tops(
    objects: Sequence[Undetected], reasons: Mapping[str, Reason], seen: Sequence[Seen]
) -> Collection[str]:
    """The objects that hold up a seen one, directly or through others, and so must still be there."""
    shown = {each.box.name for each in seen if each.loose}
    missing = {each.name for each in objects if each.absence.missing}
    for name, reason in reasons.items():
        if reason.top in shown and name not in missing:
            shown.add(name)
    return shown


def _advance(
    each: Undetected, reason: Reason | None, shown: bool, arm: WorkingArm, now: float
) -> Unseen:
    """Count the time since an object was last judged, and give its state.

    It is `shown` if a seen object rests on it.
    """
    absence = each.absence
    seconds = max(each.heard_at - absence.counted_until, 0.0)
    absence.counted_until = each.heard_at
    if each.holder:
        absence.missing_since = None

    if reason and not absence.missing:
        absence.hidden_by = reason.cause
        absence.top = reason.top or absence.top
        if not (shown or each.holder):
            return Unseen(True, reason.cause, absence.known_at)
        absence.known_at = each.heard_at
        absence.looked = 0.0
        return Unseen(True, reason.cause)

    if not absence.missing:
        excuse = _passing_excuse(each, absence.looked + seconds)
        if excuse:
            absence.looked += seconds
            return Unseen(True, excuse, absence.known_at, due=True)

    absence.rule_out(now)
    if not _cannot_be_found(absence, reason, arm):
        absence.looked += seconds
    return Unseen(False, each.cause)


def _passing_excuse(each: Undetected, looked: float) -> str:
    """Why an object that nothing is known to hide is not missing just yet."""
    if each.absence.hidden_by and looked <= 2 * each.lately:
        # What hid it has only just left. The detector needs a moment to find it, or its new cover.
        return each.absence.hidden_by
    if each.find_suspect is None or looked > _LONGEST_SUSPICION:
        return ""
    suspect = each.find_suspect()
    return f"perhaps under {suspect}" if suspect else ""


def _cannot_be_found(absence: Absence, reason: Reason | None, arm: WorkingArm) -> bool:
    """Whether a missing object is kept for now, since the sensors could not find it again.

    One under another, or out of view, is given up in the usual time, for that need never change.
    """
    if reason and not reason.top and reason.cause != OUT_OF_VIEW:
        return True
    # The arm's picture is rough, so what vanishes during a move is not given up in that move.
    return arm.moving and absence.missing_since is not None and absence.missing_since >= arm.since


def _rule_out_uncovered(
    objects: Sequence[Undetected], seen: Sequence[Seen], arm: WorkingArm, now: float
) -> None:
    """An object whose top is seen to have left must be seen itself, unless the arm took that top.

    Someone has been at the stack, and may put the top back on something else.
    """
    boxes = {each.box.name: each.box for each in seen}
    for each in objects:
        top = each.absence.top
        if arm.works_on(top):
            each.absence.top = ""
        elif top in boxes and each.box and not boxes[top].covers(each.box):
            each.absence.rule_out(now)


def _has_newcomer_in_the_air(each: Undetected, seen: Sequence[Seen]) -> bool:
    """Whether something has come above an object that was hidden. Someone must be holding it there."""
    absence = each.absence
    if absence.missing or not absence.hidden_by:
        return False
    newcomers = (other.box for other in seen if other.loose and other.since > absence.seen_at)
    return any(lies_beneath(each.box, box) for box in newcomers)


def _displace(
    objects: Sequence[Undetected], seen: Sequence[Seen], arm: WorkingArm, now: float
) -> list[Undetected]:
    """Rule out each object that has another seen in its place, and the stack that it covered.

    Returns those that are gone. One in the place of something far larger may be inside that.
    """
    placed = [(each, each.box) for each in objects if each.box and not each.holder]
    near = neighbours([box for _, box in placed], [each.box for each in seen])
    gone = []
    for (each, box), indices in zip(placed, near, strict=True):
        nearby = [seen[index] for index in indices]
        others = [other.box for other in nearby if _has_displaced(other, each, box, arm)]
        if not others:
            continue
        each.absence.rule_out(now)
        if not all(other.could_contain(box) for other in others):
            gone.append(each)
        if each.absence.top:
            for lower, lower_box in placed:
                if lies_beneath(lower_box, box):
                    lower.absence.rule_out(now)
    return gone


def _has_displaced(other: Seen, each: Undetected, box: Box, arm: WorkingArm) -> bool:
    """Whether a seen object is where an undetected one was, which is `box`."""
    if other.box.coincides(box):
        return True
    # A tray or a slot shared the place while both were seen, and a tracked tool comes to grasp.
    newcomer = other.since > each.absence.seen_at - each.lately
    return newcomer and not arm.works_on(each.name) and other.box.takes_place_of(box)
