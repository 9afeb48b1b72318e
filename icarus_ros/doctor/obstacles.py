"""What the arm server will keep clear of, by the config alone."""

from collections.abc import Iterator

from icarus_ros.doctor.expected import Expected
from icarus_ros.doctor.finding import Finding, note, ok
from icarus_ros.language.text import fold
from icarus_ros.perception.occlusion import numbers


def obstacle_findings(expected: Expected) -> Iterator[Finding]:
    """One for each fixed object that is avoided, or that seems meant to be and is not."""
    arm = expected.robot.arm
    if arm is None:
        return
    floor, _ = arm.workspace.spans[2]
    read = {pattern.kind for body in expected.mission.domain.bodies for pattern in body.percepts}
    for percept in expected.robot.perception.fixed:
        thing = f"obstacle {percept.name}"
        kind = fold(percept.kind)
        box = numbers(percept, ("z", "height"))
        top = numbers(percept, "z")
        if box:
            z, height = box
            yield ok(thing, f"avoided from z {z - height / 2:g} up to {z + height / 2:g}")
        elif kind == "table" and top and top[0] > floor:
            words = f"its top is at z {top[0]:g}, but the arm may go down to {floor:g}"
            yield note(thing, words, "Set the lowest z of the `workspace` to the table's top.")
        elif kind not in read and numbers(percept, "xy"):
            remedy = "To have it avoided, give it `width`, `depth` and `height`."
            yield note(thing, "it has no size, so it is not avoided", remedy)
