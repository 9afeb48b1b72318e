"""`icarus plan`."""

import json
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import click

from icarus_ros.cli.starts import EXPERIENCE, SEED, open_start
from icarus_ros.cli.tables import print_table
from icarus_ros.cli.worlds import SET
from icarus_ros.cognition.cycle import PlanWanted
from icarus_ros.cognition.execution.goal_checks import GoalChecks
from icarus_ros.cognition.selection.plans import predict_plan
from icarus_ros.cognition.value.step_order import schedule
from icarus_ros.planning.planner import Planner


class _TimedStep(NamedTuple):
    """A step of the plan, which would `start` after so many seconds, and take so many."""

    text: str
    start: float
    seconds: float


@click.command(short_help="Print a plan, and run nothing.")
@click.argument("name", metavar="WORLD")
@SEED
@EXPERIENCE
@SET
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def plan(
    name: str, seed: int | None, experience: Path | None, settings: tuple[str, ...], as_json: bool
) -> None:
    """Plan from the start of WORLD to its goal, and run nothing.

    It uses the primitive skills that may be planned with, even where a high-level skill would do.
    Each step's seconds include its retries. Where steps overlap, each has its start too.
    The exit status is 1 if there is no plan.
    """
    start = open_start(name, settings, seed, experience)
    steps, failure = _find(start)
    overlaps = start.predictor.compiled.domain.overlaps
    total = max((step.start + step.seconds for step in steps), default=0.0)
    if as_json and failure:
        click.echo(json.dumps({"steps": None, "reason": failure}))
    elif as_json:
        starts = {"starts": [round(step.start, 3) for step in steps]} if overlaps else {}
        texts = [step.text for step in steps]
        click.echo(json.dumps({"steps": texts, **starts, "seconds": round(total, 3)}))
    elif steps and overlaps:
        print_table(["step", "start", "seconds"], [*steps, ("in all", 0.0, total)], numbers=".1f")
    elif steps:
        rows = [(step.text, step.seconds) for step in steps]
        print_table(["step", "seconds"], [*rows, ("in all", total)], numbers=".1f")
    else:
        click.echo(failure or "the goal holds already")
    raise SystemExit(1 if failure else 0)


def _find(start: PlanWanted) -> tuple[list[_TimedStep], str]:
    """The steps in the order of their starts, or else why there is no plan."""
    predictor = start.predictor
    beliefs = start.beliefs
    if predictor.rewards.goal.holds(beliefs):
        return [], ""
    checks = GoalChecks(start.task, predictor.compiled.domain, expected=())
    contradiction = checks.contradiction(beliefs.scene)
    if contradiction:
        return [], contradiction
    with closing(Planner(real_time=False)) as planner:
        planner.attend(start)
        (answer,) = planner.answers()
    found = predict_plan(predictor, start.task, answer.steps, beliefs)
    if found is None:
        unknown = checks.unknown_words(beliefs) or checks.unknown_objects(beliefs, None)
        failure = answer.failure or "the plan found does not apply"
        return [], f"{unknown}; {failure}" if unknown else failure
    rate = predictor.settings.rate
    slots = schedule(predictor, found.steps, beliefs)
    steps = [
        _TimedStep(beliefs.scene.show(step.instance), slot.start / rate, step.cycles / rate)
        for step, slot in zip(found.steps, slots, strict=True)
    ]
    return sorted(steps, key=lambda step: step.start), ""
