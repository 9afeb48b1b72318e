"""What each resource is doing after a cycle, as bags hold it for a timeline."""

from typing import NamedTuple

from icarus_ros.cognition.cycle import Cycle, HoldUp, HoldUpKind
from icarus_ros.replay.codec import Json


class StepAtWork(NamedTuple):
    """An `attempt` that has no verdict yet, its top-level `skill`, and the resources that it `uses`."""

    attempt: str
    step: str
    skill: str
    uses: list[str]


class Work(NamedTuple):
    """The steps in flight, and why the other resources do no work."""

    steps: list[StepAtWork]
    hold_ups: list[HoldUp]


def write_work(cycle: Cycle) -> Json:
    """It stays the same from cycle to cycle until something happens."""
    steps = [
        [each.step.attempt, each.step.step, each.skill, sorted(each.uses)]
        for each in cycle.activities
        if each.step and each.unjudged
    ]
    hold_ups = [[each.resource, each.kind, each.cause, each.step] for each in cycle.hold_ups]
    return {"steps": steps, "hold_ups": hold_ups}


def read_work(data: Json) -> Work | None:
    """None for a bag of format 9 or earlier."""
    if data is None:
        return None
    hold_ups = [
        HoldUp(resource, HoldUpKind(kind), cause, step)
        for resource, kind, cause, step in data["hold_ups"]
    ]
    return Work([StepAtWork(*each) for each in data["steps"]], hold_ups)
