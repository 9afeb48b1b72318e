"""`icarus check`."""

from collections.abc import Iterable
from importlib.util import find_spec
from pathlib import Path

import click

from icarus_ros.bags.types import fields_of, known_types, move_fields
from icarus_ros.errors import Problem
from icarus_ros.explanation.domain_warnings import advise, unperceived
from icarus_ros.explanation.traps import unanswered
from icarus_ros.language.domain import examine_domain
from icarus_ros.language.fields import noting
from icarus_ros.language.hands import MOVE
from icarus_ros.language.model import Domain
from icarus_ros.language.text import LINE_END, read_text
from icarus_ros.language.yaml_reader import MAX_YAML_BYTES, load_document
from icarus_ros.robot.bindings import MOVE_TYPE
from icarus_ros.robot.config import Robot, load_robot
from icarus_ros.robot.goal_template import check_fields
from icarus_ros.robot.mission import domain_path
from icarus_ros.shipped import find_domain, find_robot, find_world
from icarus_ros.sim.layout import OFFERED
from icarus_ros.sim.scripted.script import ScriptedWorld
from icarus_ros.sim.scripted.script_reader import is_scripted
from icarus_ros.sim.station import START
from icarus_ros.sim.worlds import load_any_world

_SHOWN_BEFORE_MARK = 100  # Characters of a long source line,
_SHOWN_OF_LINE = 160  # and of the whole excerpt.


@click.command(short_help="Report every problem in a domain.")
@click.argument("domain", required=False)
@click.option(
    "--world",
    metavar="WORLD",
    help="Also check this world, and the domain against what the simulator offers.",
)
@click.option(
    "--config",
    type=find_robot,
    metavar="CONFIG",
    help="Also check this robot config, and the domain against it.",
)
@click.option("--strict", is_flag=True, help="Fail on warnings too.")
def check(domain: str | None, world: str | None, config: Path | None, strict: bool) -> None:
    """Report every problem in DOMAIN, a file or a shipped name, in one pass.

    With --world or --config, DOMAIN defaults to that file's own. An error makes the exit status 1.
    A warning is about something allowed, but unlikely to do what was meant.
    """
    path = _domain_to_check(domain, world, config)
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
        errors += _against_robot(checked, config, warnings)
    _print_problems(errors, warnings)
    if errors or warnings or checked is None:
        click.echo(f"{path}: {_count(errors, 'error')}, {_count(warnings, 'warning')}")
        raise SystemExit(1 if errors or strict else 0)
    concepts = _count(checked.concepts, "concept")
    skills = _count(checked.named_skills, "skill")
    click.echo(f"{path}: no problems in {concepts} and {skills}")
    click.echo(f"top-level skills: {', '.join(checked.top_level) or 'none'}")


def _domain_to_check(domain: str | None, world: str | None, config: Path | None) -> Path:
    """The domain that is named, or else that of the world or the config."""
    if domain and Path(domain).suffix in (".yaml", ".yml"):
        raise click.UsageError(f"{domain} is no domain; give it after --config or --world")
    world_or_config = find_world(world) if world else config
    if domain:
        return find_domain(domain)
    if not world_or_config:
        raise click.UsageError("give a DOMAIN, --world or --config")
    pairs = load_document(world_or_config).pairs()
    fields = {key.text().casefold(): value for key, value in pairs}
    return domain_path(fields, world_or_config.parent)


def _print_problems(errors: list[Problem], warnings: list[Problem]) -> None:
    """Print each problem once, in the order of their places."""
    labelled = {(problem, "error") for problem in errors}
    labelled |= {(problem, "warning") for problem in warnings}
    for problem, level in sorted(labelled):
        click.echo(f"{problem.place}: {level}: {problem.cause}{_excerpt(problem)}")


def _against_world(domain: Domain, path: Path) -> list[Problem]:
    problems: list[Problem] = []
    world = None
    with noting(problems):
        world = load_any_world(path, domain)
    if isinstance(world, ScriptedWorld):
        return list(unperceived(domain, world.offered, path.name))
    if world is None and is_scripted(load_document(path)):
        return problems
    may_have_station = world is None or world.station is not None
    served = [MOVE, START] if may_have_station else [MOVE]
    problems += unperceived(domain, OFFERED, "the simulator")
    return problems + [
        Problem(action.place, f"the simulator serves {MOVE}, not {action.name}")
        for action in domain.actions
        if action.name not in served
    ]


def _against_robot(domain: Domain, path: Path, warnings: list[Problem]) -> list[Problem]:
    """The errors. It adds to `warnings`."""
    problems: list[Problem] = []
    with noting(problems):
        robot, _ = load_robot(path, domain)
        problems += robot.problems(domain)
        if robot.perception.sources:
            problems += unperceived(domain, robot.perception.offered, path.name)
        problems += _against_types(robot, domain)
        replies = {name: each.reply.concepts for name, each in robot.actions.items() if each.reply}
        warnings += unanswered(domain, replies, path.name)
    return problems


def _against_types(robot: Robot, domain: Domain) -> list[Problem]:
    """Check the message fields that a config names."""
    if _ros_is_sourced():
        return _against_ros_types(robot, domain)
    return _against_known_types(robot)


def _against_ros_types(robot: Robot, domain: Domain) -> list[Problem]:
    """The node's own checks."""
    from icarus_ros.ros.agent.action_routes import make_routes
    from icarus_ros.ros.agent.percept_source import check_sources

    problems: list[Problem] = []
    with noting(problems):
        check_sources(robot.perception)
    with noting(problems):
        make_routes(robot, domain)
    return problems


def _against_known_types(robot: Robot) -> list[Problem]:
    """The checks of those types whose definitions are at hand without ROS."""
    problems: list[Problem] = []
    fields = fields_of(known_types()) | move_fields()
    for source in robot.perception.sources:
        if source.type in fields:
            with noting(problems):
                source.check(fields)
    for binding in robot.actions.values():
        if binding.type != MOVE_TYPE:
            continue
        with noting(problems):
            if binding.goal:
                check_fields(binding.goal, "Goal", fields)
            for test in binding.tests:
                test.check(fields, "Result")
    unknown_sources = {source.type for source in robot.perception.sources} - fields.keys()
    other_bindings = {binding.type for binding in robot.actions.values()} - {MOVE_TYPE}
    unchecked = sorted(unknown_sources | other_bindings)
    if unchecked:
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
    lines = LINE_END.split(read_text(Path(place.source), MAX_YAML_BYTES))
    line = lines[place.line - 1] if place.line <= len(lines) else ""
    start = max(0, place.column - _SHOWN_BEFORE_MARK)
    part = line[start : start + _SHOWN_OF_LINE].replace("\t", " ")
    shown = "".join(character if character.isprintable() else "?" for character in part)
    indent = " " * (place.column - 1 - start)
    return f"\n  {place.line:4} | {shown}\n       | {indent}^"


def _count(things: Iterable[object], noun: str) -> str:
    count = len(set(things))
    return f"1 {noun}" if count == 1 else f"{count} {noun}s"
