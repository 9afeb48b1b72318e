"""`icarus learn-skills`."""

import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import click
from tqdm import tqdm

from icarus_ros.bags.reader import Bag
from icarus_ros.cli.folders import check_new, new_file
from icarus_ros.cli.starts import first_scene
from icarus_ros.cli.tables import print_losses, print_table
from icarus_ros.cognition.value.compiled_domain import CompiledDomain
from icarus_ros.errors import InputError, Place, refuse
from icarus_ros.language.domain import load_domain, parse_domain
from icarus_ros.language.model import Domain
from icarus_ros.planning.library import NoPlan, load_kairos
from icarus_ros.shipped import find_domain, find_world
from icarus_ros.sim.worlds import load_any_world
from icarus_ros.skill_learning.examples import Example, Problem, example_of, planned
from icarus_ros.skill_learning.learner import Learned, learn_hierarchy
from icarus_ros.skill_learning.recorded_plans import recorded_plans

_BAG_SUFFIXES = (".db3", ".mcap")
_SHOWN = 3


class _Source(NamedTuple):
    """A `problem`, with its plan as an `example`. Or else `why_no_plan`."""

    problem: Problem
    example: Example | None
    why_no_plan: str = ""


@click.command("learn-skills", short_help="Learn high-level skills from plans.")
@click.argument("name", metavar="DOMAIN")
@click.argument("names", metavar="SOURCE...", nargs=-1, required=True)
@click.option(
    "--output", "-o", type=click.Path(path_type=Path), required=True, metavar="FILE",
    help="Write the domain, with the learned skills, to this new file.",
)  # fmt: skip
@click.option("--json", "as_json", is_flag=True, help="Print the report as JSON.")
def learn_skills(name: str, names: tuple[str, ...], output: Path, as_json: bool) -> None:
    """Learn high-level skills for DOMAIN from plans, and add them to a copy of it.

    A SOURCE is a bag in which the agent has planned, or a world with a goal, which is planned for
    now. Give several small problems. The skills are tried on each of them before FILE is written.

    The exit status is 1, and nothing is written, if the skills solve none of the problems.
    """
    domain = load_domain(find_domain(name))
    _check_fit_to_learn(domain)
    check_new(output)
    losses = Counter[str]()
    load_kairos()
    compiled = CompiledDomain(domain)
    sources = _read_sources(names, compiled, losses)
    examples = [source.example for source in sources if source.example]
    learned = learn_hierarchy(compiled, examples, [source.problem for source in sources])
    is_of_use = _count_solved(learned) > 0
    if is_of_use:
        with new_file(output) as file:
            file.write(learned.text)
    if as_json:
        click.echo(json.dumps(_as_data(sources, learned, losses) | {"written": is_of_use}))
    else:
        _print_report(sources, learned)
        print_losses(losses)
        click.echo(f"wrote {output}" if is_of_use else f"did not write {output}")
    raise SystemExit(0 if is_of_use else 1)


def _check_fit_to_learn(domain: Domain) -> None:
    for skill in domain.decompositions:
        if skill.learned:
            cause = f"'{skill.name}' is learned already; give the domain that it was learned for"
            raise refuse(skill.place, f"{cause}, with the old sources and the new ones")
    if not domain.free_to_plan_with:
        cause = "no primitive skill may be planned with; offer some in (:plan-with ...)"
        raise refuse(Place(domain.source), cause)


def _read_sources(
    names: tuple[str, ...], compiled: CompiledDomain, losses: Counter[str]
) -> list[_Source]:
    """Bad input is refused before any time goes into planning."""
    bags = [Bag(Path(name)) for name in names if _is_bag(name)]
    worlds = [_problem_in(name, compiled) for name in names if not _is_bag(name)]
    sources: list[_Source] = []
    for bag in bags:
        sources += _recorded_in(bag, compiled)
        losses += bag.losses
    for problem in tqdm(worlds, unit=" worlds", leave=False, disable=None):
        sources.append(_planned(problem, compiled))
    return sources


def _is_bag(name: str) -> bool:
    path = Path(name)
    return path.is_dir() or path.suffix in _BAG_SUFFIXES or path.name == "metadata.yaml"


def _problem_in(name: str, compiled: CompiledDomain) -> Problem:
    path = find_world(name)
    world = load_any_world(path, compiled.domain)
    mission = world.mission
    if mission.task is None or not mission.task.has_goal:
        raise refuse(Place(str(path)), "the world has no goal to plan for")
    facts = [fact for fact, holds in mission.facts.items() if holds]
    start = compiled.inference.infer(first_scene(world, world.seed), facts=facts)
    problem = Problem(name, tuple(mission.task.goal_texts), start, mission.settings)
    predictor, _, beliefs = problem.posed_in(compiled)
    if predictor.rewards.goal.holds(beliefs):
        raise refuse(Place(str(path)), "the goal holds at the start, so there is nothing to learn")
    return problem


def _planned(problem: Problem, compiled: CompiledDomain) -> _Source:
    try:
        return _Source(problem, planned(problem, compiled))
    except NoPlan as error:
        return _Source(problem, None, str(error))


def _recorded_in(bag: Bag, compiled: CompiledDomain) -> Iterator[_Source]:
    plans = list(recorded_plans(bag, compiled.inference))
    if not plans:
        cause = f"no plan in it led to its goal; {'; '.join(bag.losses) or bag.describe_topics()}"
        raise refuse(Place(str(bag.path)), cause)
    for problem, steps in plans:
        try:
            yield _Source(problem, example_of(problem, steps, compiled))
        except NoPlan as error:
            yield _Source(problem, None, str(error))
        except InputError as error:
            cause = (
                f"a recorded goal does not fit {compiled.domain.source}: {error.problems[0].cause}"
            )
            raise refuse(Place(str(bag.path)), cause) from None


def _count_solved(learned: Learned) -> int:
    return sum(1 for outcome in learned.outcomes if not outcome.unmet)


def _print_report(sources: list[_Source], learned: Learned) -> None:
    rows = []
    for source, outcome in zip(sources, learned.outcomes, strict=True):
        by_plan = f"{len(source.example.steps)} steps" if source.example else "none"
        left = " ".join(outcome.unmet[:_SHOWN]) + (" ..." if len(outcome.unmet) > _SHOWN else "")
        result = f"stuck before {left}" if outcome.unmet else f"{outcome.steps} steps"
        rows.append((source.problem.name, by_plan, result))
    print_table(["problem", "plan", "learned skills"], rows)
    click.echo()
    for source in sources:
        if source.why_no_plan:
            click.echo(f"{source.problem.name}: {source.why_no_plan}")
    domain = parse_domain(learned.text)
    names = [name for name in domain.skills if name in domain.learned]
    click.echo(f"learned: {', '.join(names) or 'nothing'}")
    solved = _count_solved(learned)
    rest = "; the others are left to the planner" if solved < len(sources) else ""
    click.echo(f"the skills solve {solved} of {len(sources)} problems with no planner{rest}")
    both = [
        (outcome.steps, len(source.example.steps))
        for source, outcome in zip(sources, learned.outcomes, strict=True)
        if source.example and not outcome.unmet
    ]
    if both:
        by_skills, by_plans = map(sum, zip(*both, strict=True))
        click.echo(f"they take {by_skills} steps where the plans take {by_plans}")


def _as_data(sources: list[_Source], learned: Learned, losses: Counter[str]) -> dict[str, object]:
    problems = [
        {
            "name": source.problem.name,
            "plan": len(source.example.steps) if source.example else None,
            "why_no_plan": source.why_no_plan,
            "steps": outcome.steps,
            "unmet": outcome.unmet,
        }
        for source, outcome in zip(sources, learned.outcomes, strict=True)
    ]
    return {"problems": problems, "solved": _count_solved(learned), "losses": list(losses)}
