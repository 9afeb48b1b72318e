"""`icarus revise`."""

import json
from collections import Counter
from difflib import unified_diff
from pathlib import Path
from typing import Any

import click
from tqdm import tqdm

from icarus_ros.bags.reader import Bag
from icarus_ros.cli.folders import check_new, new_file
from icarus_ros.cli.tables import print_losses
from icarus_ros.errors import Place, refuse
from icarus_ros.language.domain import load_domain
from icarus_ros.learning.experience import is_experience_file
from icarus_ros.revision.findings import Finding, Review
from icarus_ros.revision.recorded_attempts import recorded_attempts
from icarus_ros.revision.review import review_domain
from icarus_ros.revision.rewriting import revised_text
from icarus_ros.revision.trials import Trials
from icarus_ros.shipped import find_domain

_UNTRIED = "no attempt to go by"
_USUAL_AGENT = "/agent"


@click.command(short_help="Find wrong effects and conditions, from bags.")
@click.argument("name", metavar="DOMAIN")
@click.argument("paths", metavar="BAG...", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option(
    "--output", "-o", type=click.Path(path_type=Path), metavar="FILE",
    help="Write the revised domain to this new file.",
)  # fmt: skip
@click.option("--json", "as_json", is_flag=True, help="Print the findings as JSON.")
def revise(name: str, paths: tuple[Path, ...], output: Path | None, as_json: bool) -> None:
    """Show what the attempts recorded in each BAG say is wrong with DOMAIN, and a diff that corrects it.

    It finds effects that are missing or do not happen, and conditions that separate failures from
    successes. DOMAIN, a file or a shipped name, need not be the recorded one, and is only read.

    The exit status is 1 if a BAG has no attempts, or if none at all could be used.
    """
    domain = load_domain(find_domain(name))
    bags = [_open(path) for path in paths]
    if output:
        check_new(output)
    trials = Trials(domain)
    losses = Counter[str]()
    fruitful = [_read(bag, trials, losses) for bag in bags]
    reviews = review_domain(domain, trials)
    text = revised_text(domain, reviews)
    old = domain.text.splitlines()
    new = text.splitlines()
    diff = "\n".join(unified_diff(old, new, name, str(output or "revised"), lineterm=""))
    if output and trials.used:
        with new_file(output) as file:
            file.write(text)
    if as_json:
        report = {
            "attempts": trials.used,
            "left_out": trials.left_out,
            "losses": list(losses),
            "skills": [_as_data(review) for review in reviews],
            "diff": diff,
        }
        click.echo(json.dumps(report))
    else:
        _print_report(trials, losses, reviews, diff)
        if output:
            click.echo(f"wrote {output}" if trials.used else f"did not write {output}")
    raise SystemExit(0 if all(fruitful) and trials.used else 1)


def _open(path: Path) -> Bag:
    if is_experience_file(path):
        cause = "an experience file has no percepts; give the bags themselves"
        raise refuse(Place(str(path)), cause)
    return Bag(path)


def _read(bag: Bag, trials: Trials, losses: Counter[str]) -> bool:
    """Add a bag's attempts to the trials. Returns whether it had any."""
    found = trials.add(tqdm(recorded_attempts(bag), unit=" attempts", leave=False, disable=None))
    losses += bag.losses
    if not found:
        click.echo(f"{bag.path}: no attempts among its cycles; {bag.describe_topics()}", err=True)
    return found > 0


def _print_report(trials: Trials, losses: Counter[str], reviews: list[Review], diff: str) -> None:
    click.echo(f"attempts used: {trials.used}")
    for reason, count in trials.left_out.most_common():
        click.echo(f"  left out {count}: {reason}")
    print_losses(losses)
    agents = {finding.moment.agent for review in reviews for finding in review.findings}
    for review in reviews:
        _print_review(review, name_agents=agents != {_USUAL_AGENT})
    click.echo(f"\n{diff or 'no change is proposed'}")


def _print_review(review: Review, name_agents: bool) -> None:
    tally = f"{review.worked} of {review.attempts} worked" if review.attempts else _UNTRIED
    click.echo(f"\n{review.skill.name}, line {review.skill.place.line}: {tally}")
    for finding in review.findings:
        moment = finding.moment
        whose = f" --agent {moment.agent}" if name_agents else ""
        click.echo(f"  {_proposal(finding)}\n    {finding.evidence}")
        click.echo(f"    see `icarus view {moment.bag}{whose}`, #at={moment.at}")
    for note in review.notes:
        click.echo(f"  {note}")
    if review.changes:
        fate = "is kept" if review.keeps_experience else "starts again from nothing"
        click.echo(f"  its experience {fate}")


def _proposal(finding: Finding) -> str:
    if finding.remove:
        change = f"remove {finding.item} from {finding.field}"
    else:
        change = f"add {finding.item} to {finding.field}"
    return change if finding.sure else f"too little evidence to {change}"


def _as_data(review: Review) -> dict[str, Any]:
    findings = [
        {
            "change": "remove" if finding.remove else "add",
            "field": finding.field,
            "item": finding.item,
            "sure": finding.sure,
            "count": finding.count,
            "of": finding.of,
            "evidence": finding.evidence,
            "bag": str(finding.moment.bag),
            "agent": finding.moment.agent,
            "at": finding.moment.at,
        }
        for finding in review.findings
    ]
    return {
        "skill": review.skill.name,
        "line": review.skill.place.line,
        "attempts": review.attempts,
        "worked": review.worked,
        "findings": findings,
        "notes": review.notes,
        "keeps_experience": review.keeps_experience or not review.changes,
    }
