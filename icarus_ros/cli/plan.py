"""`icarus plan`."""

import json
from contextlib import closing
from pathlib import Path

import click

from icarus_ros.cli.starts import EXPERIENCE, SEED, open_start
from icarus_ros.cli.tables import print_table
from icarus_ros.cli.worlds import SET
from icarus_ros.cognition.cycle import PlanWanted
from icarus_ros.cognition.execution.goal_checks import GoalChecks
from icarus_ros.cognition.selection.plans import predict_plan
from icarus_ros.planning.planner import Planner


@click.command()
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
    Each step's seconds include its retries. The exit status is 1 if there is no plan.
    """
    steps, failure = _find(open_start(name, settings, seed, experience))
    total = sum(seconds for _, seconds in steps)
    if as_json and failure:
        click.echo(json.dumps({"steps": None, "reason": failure}))
    elif as_json:
        click.echo(json.dumps({"steps": [step for step, _ in steps], "seconds": round(total, 3)}))
    elif steps:
        print_table(["step", "seconds"], [*steps, ("in all", total)], numbers=".1f")
    else:
        click.echo(failure or "the goal holds already")
    raise SystemExit(1 if failure else 0)


def _find(start: PlanWanted) -> tuple[list[tuple[str, float]], str]:
    """The steps with their seconds, or else why there is no plan."""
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
        return [], answer.failure or "the plan found does not apply"
    rate = predictor.settings.rate
    return [(beliefs.scene.show(step.instance), step.cycles / rate) for step in found.steps], ""
