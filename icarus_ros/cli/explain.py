"""`icarus explain`."""

import json
from pathlib import Path
from typing import Any

import click

from icarus_ros.cli.tables import print_table
from icarus_ros.cognition.inference import Beliefs
from icarus_ros.cognition.scene import Scene
from icarus_ros.cognition.selection.search import Search, at_most, unlimited
from icarus_ros.cognition.settings import Settings
from icarus_ros.cognition.value.compiled_domain import CompiledDomain
from icarus_ros.cognition.value.hold_ups import runs_through
from icarus_ros.cognition.value.prediction import Predictor
from icarus_ros.cognition.value.rewards import Rewards
from icarus_ros.explanation.narration import figures
from icarus_ros.explanation.why_skill import Explainer
from icarus_ros.language.domain import load_domain
from icarus_ros.language.percepts import load_percepts
from icarus_ros.language.task import make_task, read_facts
from icarus_ros.language.value_facts import value_fact
from icarus_ros.learning.estimates import estimate
from icarus_ros.learning.experience import Experience
from icarus_ros.shipped import find_domain

SHOWN = 10  # Candidates in the table.
LISTING_EFFORT = 2000
"""The expansions in which the table must have every candidate. After that it seeks only the best."""


@click.command(short_help="Show the beliefs and the choice in a scene.")
@click.argument("domain")
@click.argument("scene", type=click.Path(path_type=Path))
@click.option(
    "--skill", "skills", multiple=True, metavar="NAME",
    help="A skill to choose from, or a call such as '(puton a ?to)'. Repeatable. "
    "[default: the top-level skills]",
)  # fmt: skip
@click.option(
    "--goal",
    multiple=True,
    metavar="LITERAL",
    help="A goal literal such as '(on a b)'. Repeatable.",
)
@click.option(
    "--fact", "facts", multiple=True, metavar="LITERAL",
    help="A belief of a remembered concept, such as '(machined a)'. Repeatable.",
)  # fmt: skip
@click.option(
    "--rate", default=Settings.rate, show_default=True, metavar="HZ", help="Cycles per second."
)
@click.option(
    "--horizon", default=Settings.horizon, show_default=True, metavar="SECONDS",
    help="How long a finished tree's reward counts.",
)  # fmt: skip
@click.option(
    "--experience",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Use what this file has learned: from real attempts, if it has any.",
)
@click.option(
    "--why",
    "questions",
    multiple=True,
    metavar="LITERAL",
    help="Say why a concept or skill, such as '(on a b)', does or does not hold or win. Repeatable.",
)
@click.option("--json", "as_json", is_flag=True, help="Print JSON, with every candidate.")
def explain(
    domain: str,
    scene: Path,
    skills: tuple[str, ...],
    goal: tuple[str, ...],
    facts: tuple[str, ...],
    rate: float,
    horizon: float,
    experience: Path | None,
    questions: tuple[str, ...],
    as_json: bool,
) -> None:
    """Show what the agent would believe in SCENE, and what it would choose.

    DOMAIN is a file or a shipped name. SCENE lists percepts such as (block a x 0.5 y 0).

    For each candidate, C is the change in reward, B the reward along the way, d the duration in
    cycles, and A the average gain per cycle. The highest A wins.
    """
    compiled = CompiledDomain(load_domain(find_domain(domain)))
    settings = Settings(rate=rate, horizon=horizon)
    task = make_task(compiled.domain, skills=skills, goal=goal)
    rewards = Rewards(compiled.domain, task, settings.goal_reward)
    told = [fact for fact, holds in read_facts(facts, compiled.domain).items() if holds]
    beliefs = compiled.inference.infer(Scene.of(load_percepts(scene)), None, task.goal, told)
    with Experience(experience, create=False) as file:
        estimates, _ = estimate(file.best_attempts(), settings)
    predictor = Predictor(compiled, rewards, estimates, settings)
    if questions:
        explainer = Explainer(predictor, beliefs, task.skills)
        answers = {question: explainer.answer(question) for question in questions}
        click.echo(json.dumps(answers) if as_json else "\n\n".join(answers.values()))
        return
    search = Search(predictor, task.skills, beliefs)
    search.advance(unlimited if as_json else at_most(LISTING_EFFORT))
    has_all = search.finished
    if not has_all:
        search = Search(predictor, task.skills, beliefs, keep=SHOWN)
        search.advance()
    candidates = [figures(candidate, beliefs.scene) for candidate in search.candidates]
    if search.cut:
        click.echo(f"The search was cut short, as {search.cut}: a better tree may exist.", err=True)
    if candidates and not runs_through(predictor, search.candidates[0].tree, beliefs):
        click.echo(
            "A :guard would halt the best tree. To learn which, ask about it with --why.", err=True
        )
    if as_json:
        found = {
            "beliefs": beliefs.texts(),
            "reward": rewards.total(beliefs),
            "candidates": [_rounded(candidate) for candidate in candidates],
        }
        if compiled.domain.quantities:
            found["values"] = _value_texts(beliefs)
        if search.cut:
            found["cut"] = search.cut
        click.echo(json.dumps(found))
    else:
        _print_beliefs(beliefs, rewards)
        _print_candidates(candidates, has_all)


def _rounded(candidate: dict[str, Any]) -> dict[str, Any]:
    return {
        key: round(value, 6) if isinstance(value, float) else value
        for key, value in candidate.items()
    }


def _value_texts(beliefs: Beliefs) -> list[str]:
    return sorted(beliefs.scene.show(value_fact(*each)) for each in beliefs.values.items())


def _print_beliefs(beliefs: Beliefs, rewards: Rewards) -> None:
    click.echo("Beliefs")
    for fact in sorted(beliefs):
        paid = rewards.paid(fact, beliefs)
        pays = f"  pays {paid:g}" if paid else ""
        click.echo(f"  {beliefs.scene.show(fact)}{pays}")
    for text in _value_texts(beliefs):
        click.echo(f"  {text}")
    click.echo(f"\nReward: {rewards.total(beliefs):g}\n")


def _print_candidates(candidates: list[dict[str, Any]], has_all: bool) -> None:
    if not candidates:
        click.echo("No skill applies. To learn why not, ask about one with --why.")
        return
    rows = [
        [each["skill"], each["A"], each["C"], each["B"], each["d"], " ".join(each["steps"])]
        for each in candidates
    ]
    print_table(["candidate", "A", "C", "B", "d", "steps"], rows[:SHOWN], numbers=".3f")
    if not has_all:
        click.echo(
            "These are the best and some of its rivals. There are many more, which --json lists."
        )
    elif len(rows) > SHOWN:
        click.echo(f"... and {len(rows) - SHOWN} more, which --json lists")
