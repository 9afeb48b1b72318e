"""The physical reasons why an object may be there and yet not be detected."""

import math
from collections.abc import Collection, Sequence
from typing import NamedTuple

from icarus_ros.perception.frames import Triple
from support.plain_perception.arm import WorkingArm
from support.plain_perception.occlusion import Box, in_the_way, lies_beneath, looks_down, neighbours

BY_ARM = "the arm is over it"
OUT_OF_VIEW = "out of view"


class Seen(NamedTuple):
    """An object that is detected, and the time `since` which it has been in this place.

    An object that is fixed or in a hand is not `loose`: it needs nothing to rest on.
    """

    box: Box
    since: float = -math.inf
    loose: bool = True


class LastPlace(NamedTuple):
    """Where an object was last known to be.

    `sensors` has the position of each sensor that has this place in view, or None for one whose
    position is unknown. `hidden_by` is the last cause that hid the object, if any has.
    """

    box: Box
    sensors: Sequence[Triple | None]
    arm_may_hide: bool
    hidden_by: str


class Reason(NamedTuple):
    """Why an object is not detected. `top` names the object that rests on it, if that is why."""

    cause: str
    top: str = ""


class _Sight(NamedTuple):
    """What stands between one sensor and a place."""

    objects: list[str]
    arm: bool


def explain(
    places: Sequence[LastPlace], seen: Sequence[Seen], arm: WorkingArm, missing: Collection[str]
) -> dict[str, Reason]:
    """The reason for each place that has one, by name. An object comes before those that it hides.

    Only an object that is itself seen or hidden can hide another, and a `missing` one never is hidden.
    """
    boxes = [each.box for each in seen] + [place.box for place in places]
    near = neighbours([place.box for place in places], boxes)
    tops = []
    bases = []
    for place, indices in zip(places, near, strict=True):
        tops.append([boxes[index].name for index in indices if boxes[index].covers(place.box)])
        seen_nearby = [seen[index] for index in indices if index < len(seen)]
        bases.append([each.box for each in seen_nearby if each.loose])
    supported = {each.box.name for each in seen if not each.loose}
    sights = _sights(places, boxes, bases, supported, arm)

    present = {each.box.name for each in seen}
    reasons: dict[str, Reason] = {}
    highest_first = sorted(range(len(places)), key=lambda index: -places[index].box.centre[2])
    while True:  # Each object that is found to be hidden may explain more.
        count = len(present)
        for index in highest_first:
            name = places[index].box.name
            if name in present:
                continue
            reason = _reason(tops[index], sights[index], present)
            if reason:
                reasons[name] = reason
                if name not in missing:
                    present.add(name)
        if len(present) == count:
            break
    # Which of several causes is given must not depend on the order in which they were found.
    index_of = {place.box.name: index for index, place in enumerate(places)}
    return {
        name: _reason(tops[index_of[name]], sights[index_of[name]], present) for name in reasons
    }


def _sights(
    places: Sequence[LastPlace],
    boxes: Sequence[Box],
    bases: Sequence[Sequence[Box]],
    supported: Collection[str],
    arm: WorkingArm,
) -> list[list[_Sight]]:
    """For each place, a sight from each of its sensors.

    `bases` has the seen objects near each place, and `supported` names the fixed and held ones.
    """
    # All lines of sight are worked out at once, and the loop takes the answers in the same order.
    lines = [(place.box, sensor) for place in places for sensor in place.sensors]
    by_arm = iter(arm.covers([(box.centre, sensor) for box, sensor in lines]))
    between = iter(in_the_way([(box, sensor) for box, sensor in lines if sensor], boxes))
    sights = []
    for place, near in zip(places, bases, strict=True):
        # The arm's picture is rough. It is wrong wherever a sensor above sees what was beneath.
        base_is_seen = any(place.box.covers(base) for base in near)
        own = []
        for sensor in place.sensors:
            seen_through = base_is_seen and looks_down(sensor, place.box.centre)
            behind_arm = next(by_arm) and place.arm_may_hide and not seen_through
            others = [boxes[index] for index in next(between)] if sensor else []
            objects = [
                other.name for other in others if other.name in supported or _may_hide(other, place)
            ]
            own.append(_Sight(objects, behind_arm))
        sights.append(own)
    return sights


def _may_hide(other: Box, place: LastPlace) -> bool:
    """Whether a loose object in the line of sight explains an absence.

    An object in the air right above it is being carried by someone. That person may have been at the
    stack while something else hid it, so this counts only as the first cause.
    """
    return not lies_beneath(place.box, other) or place.hidden_by in ("", f"behind {other.name}")


def _reason(
    tops: Sequence[str], sights: Sequence[_Sight], present: Collection[str]
) -> Reason | None:
    """What hides a place from all its sensors, counting only the objects that are `present`."""
    for top in tops:
        if top in present:
            return Reason(f"under {top}", top)
    if not sights:
        return Reason(OUT_OF_VIEW)
    causes = [_obstacle(sight, present) for sight in sights]
    return Reason(causes[0]) if all(causes) else None


def _obstacle(sight: _Sight, present: Collection[str]) -> str:
    for name in sight.objects:
        if name in present:
            return f"behind {name}"
    return BY_ARM if sight.arm else ""
