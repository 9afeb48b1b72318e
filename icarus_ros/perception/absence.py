"""Whether an object that is not detected is hidden, missing or gone."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from icarus_ros.cognition.scene import Unseen
from icarus_ros.perception.arm import Arm
from icarus_ros.perception.frames import Triple
from icarus_ros.perception.occlusion import Box, in_the_way, lies_beneath, neighbours

BY_ARM, OUT_OF_VIEW = "the arm is over it", "out of view"


@dataclass
class Absence:
    """What has been found out about an object since it was last detected.

    `looked` is the seconds in which it should have been detected, counted up to `counted_until`.
    Once it is `ruled_out`, at that time, only something resting on it shows it to be there; and not
    even that once it is `disturbed`, when the stack above it has given way.
    """

    counted_until: float
    looked: float = 0.0
    missing_since: float | None = None
    ruled_out: bool = False
    covered: bool = False
    disturbed: bool = False


@dataclass(frozen=True, eq=False)
class Undetected:
    """An object that has not been detected `lately`, in seconds, and the `cause` if it is missing.

    Its detector has worked until `heard_at`. `sensors` has the place of each that has it in view, or
    None for one whose place is unknown. A `holder` is the name of the hand that it is in.
    """

    name: str
    box: Box | None
    absence: Absence
    cause: str
    heard_at: float
    lately: float
    holder: str = ""
    sensors: Sequence[Triple | None] = field(default=(None,))


class Findings(NamedTuple):
    """The state of each object that stays in the scene, by name, and those that do not."""

    states: dict[str, Unseen]
    gone: list[Undetected]


def judge(
    objects: Sequence[Undetected], seen: Sequence[Box], arm: Arm, now: float, forget_after: float
) -> Findings:
    """Bring each object's `absence` up to date. One with another in its very place is gone."""
    displaced = _displaced(objects, seen)
    for other in objects:
        if any(o.absence.covered and lies_beneath(other.box, o.box) for o in displaced):
            other.absence.disturbed = True
    remaining = [o for o in objects if o not in displaced]
    covers, obstacles = explain(remaining, seen, arm)
    findings = Findings({}, displaced)
    for o in remaining:
        absence, obstacle = o.absence, obstacles.get(o.name)
        seconds, absence.counted_until = max(o.heard_at - absence.counted_until, 0.0), o.heard_at
        absence.covered = o.name in covers and not o.holder
        if o.name in covers:
            absence.looked, absence.missing_since, absence.ruled_out = 0.0, None, False
        if cause := covers.get(o.name) or (obstacle if _excused(o, obstacle, arm) else None):
            findings.states[o.name] = Unseen(True, cause)
            continue
        if absence.missing_since is None:
            absence.missing_since = now
        # The arm's picture is rough, so what vanishes during a move is not given up in that move.
        blind = obstacle not in (None, OUT_OF_VIEW) or (
            arm.moving and absence.missing_since >= arm.since
        )
        absence.looked += 0.0 if blind else seconds
        absence.ruled_out |= absence.looked > 2 * o.lately
        if absence.looked > forget_after:
            findings.gone.append(o)
        else:
            findings.states[o.name] = Unseen(False, o.cause)
    return findings


def explain(
    objects: Sequence[Undetected], seen: Sequence[Box], arm: Arm
) -> tuple[dict[str, str], dict[str, str]]:
    """By name, what shows an object to be there unseen, and what keeps the sensors from telling.

    Only an object that is itself seen or hidden can hide another.
    """
    covers = {o.name: f"held by {o.holder}" for o in objects if o.holder}
    obstacles = {o.name: BY_ARM for o in objects if not (o.holder or o.box) and arm.moving}
    loose = [(o, o.box) for o in objects if o.box and not o.holder]
    boxes = [*seen, *(box for _, box in loose)]
    near = neighbours([box for _, box in loose], boxes)
    tops = {
        o: [boxes[i].name for i in indices if boxes[i].rests_on(box) and not o.absence.disturbed]
        for (o, box), indices in zip(loose, near, strict=True)
    }
    sights = [(o, box, sensor) for o, box in loose for sensor in o.sensors]
    by_arm = arm.covers([(box.centre, sensor) for _, box, sensor in sights])
    between = iter(in_the_way([(box, sensor) for _, box, sensor in sights if sensor], boxes))
    blockers: dict[Undetected, list[tuple[bool, list[str]]]] = {o: [] for o, _ in loose}
    for (o, _, sensor), covered in zip(sights, by_arm, strict=True):
        blockers[o].append((covered, [boxes[i].name for i in next(between)] if sensor else []))

    present, count = {box.name for box in seen}, -1
    highest_first = [o for o, _ in sorted(loose, key=lambda pair: -pair[1].centre[2])]
    while count != (count := len(present)):
        for o in (o for o in highest_first if o.name not in covers):
            if top := next(filter(present.__contains__, tops[o]), None):
                covers[o.name] = f"under {top}"
                present.add(o.name)
            elif obstacle := _obstacle(blockers[o], present):
                obstacles[o.name] = obstacle
                if _excused(o, obstacle, arm):
                    present.add(o.name)
    return covers, obstacles


def _obstacle(blockers: Sequence[tuple[bool, list[str]]], present: set[str]) -> str:
    """What is in the way of the first sensor, provided that something is in the way of each."""
    causes = [
        next((f"behind {name}" for name in names if name in present), BY_ARM * by_arm)
        for by_arm, names in blockers
    ]
    return "" if not all(causes) else causes[0] if causes else OUT_OF_VIEW


def _excused(o: Undetected, obstacle: str | None, arm: Arm) -> bool:
    """Whether an obstacle makes it hidden. It does not undo an earlier look that found nothing."""
    since = o.absence.missing_since
    recent = obstacle == BY_ARM and since is not None and since >= arm.since
    return bool(obstacle) and (recent or not (o.absence.ruled_out or o.absence.disturbed))


def _displaced(objects: Sequence[Undetected], seen: Sequence[Box]) -> list[Undetected]:
    loose = [(o, o.box) for o in objects if o.box and not o.holder]
    near = neighbours([box for _, box in loose], seen)
    return [
        o
        for (o, box), indices in zip(loose, near, strict=True)
        if any(box.coincides(seen[index]) for index in indices)
    ]
