"""`icarus check`."""

from collections.abc import Iterable
from importlib.util import find_spec
from pathlib import Path

import click

from icarus_ros.bags.types import fields_of, known_types, move_fields
from icarus_ros.errors import Problem
from icarus_ros.explanation.domain_warnings import advise, unperceived
from icarus_ros.language.domain import examine_domain
from icarus_ros.language.grammar import noting
from icarus_ros.language.hands import MOVE
from icarus_ros.language.model import Domain
from icarus_ros.language.text import LINE_END, read_text
from icarus_ros.language.yaml_reader import load_document
from icarus_ros.robot.bindings import MOVE_TYPE
from icarus_ros.robot.config import Robot, load_robot
from icarus_ros.robot.goal_template import check_fields
from icarus_ros.robot.mission import domain_path
from icarus_ros.shipped import find_domain, find_world
from icarus_ros.sim.layout import OFFERED
from icarus_ros.sim.station import START
from icarus_ros.sim.world import load_world


@click.command()
@click.argument("domain", required=False)
@click.option(
    "--world",
    metavar="WORLD",
    help="Also check this world, and the domain against what the simulator offers.",
)
@click.option(
    "--config",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Also check this robot config, and the domain against it.",
)
@click.option("--strict", is_flag=True, help="Fail on warnings too.")
def check(domain: str | None, world: str | None, config: Path | None, strict: bool) -> None:
    """Report every problem in DOMAIN, a file or a shipped name, in one pass.

    With --world or --config, DOMAIN defaults to that file's own. An error makes the exit status 1.
    A warning is about something allowed, but unlikely to do what was meant.
    """
    if domain and Path(domain).suffix in (".yaml", ".yml"):
        raise click.UsageError(f"{domain} is no domain; give it after --config or --world")
    setting = find_world(world) if world else config
    if domain:
        path = find_domain(domain)
    elif setting:
        path = domain_path(
            {k.text().casefold(): v for k, v in load_document(setting).pairs()}, setting.parent
        )
    else:
        raise click.UsageError("give a DOMAIN, --world or --config")
    text = read_text(path)
    errors: list[Problem] = []
    warnings: list[Problem] = []
    checked = None
    with noting(errors):
        checked, found = examine_domain(text, str(path))
        errors += found
        warnings += advise(checked)
    if checked and world:
        errors += _against_world(checked, find_world(world))
    if checked and config:
        errors += _against_robot(checked, config)
    for problem, level in sorted(
        {*((p, "error") for p in errors), *((p, "warning") for p in warnings)}
    ):
        click.echo(f"{problem.place}: {level}: {problem.cause}{_excerpt(problem)}")
    if errors or warnings or checked is None:
        click.echo(f"{path}: {_count(errors, 'error')}, {_count(warnings, 'warning')}")
        raise SystemExit(1 if errors or strict else 0)
    click.echo(
        f"{path}: no problems in {_count(checked.concepts, 'concept')} and {_count(checked.skills, 'skill')}"
    )
    click.echo(f"top-level skills: {', '.join(checked.top_level) or 'none'}")


def _against_world(domain: Domain, path: Path) -> list[Problem]:
    problems: list[Problem] = []
    world = None
    with noting(problems):
        world = load_world(path, domain)
    if world and not world.has_arm:
        return problems + list(unperceived(domain, {}, "a world with no towers"))
    served = [MOVE, *[START] * (world is None or world.station is not None)]
    problems += unperceived(domain, OFFERED, "the simulator")
    return problems + [
        Problem(action.place, f"the simulator serves {MOVE}, not {action.name}")
        for action in domain.actions
        if action.name not in served
    ]


def _against_robot(domain: Domain, path: Path) -> list[Problem]:
    problems: list[Problem] = []
    with noting(problems):
        robot, _ = load_robot(path, domain)
        problems += robot.problems(domain)
        if robot.perception.sources:
            problems += unperceived(domain, robot.perception.offered, path.name)
        problems += _against_types(robot, domain)
    return problems


def _against_types(robot: Robot, domain: Domain) -> list[Problem]:
    """With ROS, the node's own checks. Without, those of the types whose definitions are at hand."""
    problems: list[Problem] = []
    if _ros_is_sourced():
        from icarus_ros.ros.agent.action_routes import make_routes
        from icarus_ros.ros.agent.percept_source import check_sources

        with noting(problems):
            check_sources(robot.perception)
        with noting(problems):
            make_routes(robot, domain)
        return problems
    fields = fields_of(known_types()) | move_fields()
    for source in (source for source in robot.perception.sources if source.type in fields):
        with noting(problems):
            source.check(fields)
    for binding in (binding for binding in robot.actions.values() if binding.type == MOVE_TYPE):
        with noting(problems):
            if binding.goal:
                check_fields(binding.goal, "Goal", fields)
            if binding.succeeded:
                binding.succeeded.check(fields, "Result")
    types = {s.type for s in robot.perception.sources} | {b.type for b in robot.actions.values()}
    if unchecked := sorted(types - {MOVE_TYPE, *fields}):
        click.echo(f"source ROS to check the fields of {', '.join(unchecked)} too")
    return problems


def _ros_is_sourced() -> bool:
    """Whether the node could run here: a pip install beside ROS lacks our generated types."""
    return bool(find_spec("rclpy") and find_spec("icarus_ros.action"))


def _excerpt(problem: Problem) -> str:
    """The source line, with a mark under the place."""
    place = problem.place
    if not place.line:
        return ""
    lines = LINE_END.split(read_text(Path(place.source)))
    line = "".join(lines[place.line - 1 : place.line]).replace("\t", " ")
    start = max(0, place.column - 100)
    shown = "".join(c if c.isprintable() else "?" for c in line[start : start + 160])
    return f"\n  {place.line:4} | {shown}\n       | {' ' * (place.column - 1 - start)}^"


def _count(things: Iterable[object], noun: str) -> str:
    count = len(set(things))
    return f"{count} {noun}{'s' * (count != 1)}"
