"""Learned skills beside Kairos, on the learning track of the 2023 planning competition.

ROOT is a copy of the repository ipc2023-learning/benchmarks, or any folder of domains like these:

\b
    NAME/domain.pddl
    NAME/training/      problems, at any depth, numbered by size
    NAME/testing/       problems numbered by size, or folders `medium` and `hard` of them

Seconds are CPU seconds: 600 to learn a domain, and 60 for a problem. Kairos checks each plan against
the original files. A cost is given over the best known, the least in solutions/upper_bounds*.json.
Without those files, it is the least in the results, and only a problem that both sides solve has one.

Each trial is added to RESULTS, and one that is there is not run again. A domain's problems are tried
in order of size, until 4 in a row have failed.
"""

from functools import partial
from pathlib import Path

import click
from problems import find_domains
from results import IMPROVED, KAIROS, LEARNING, SKILLS, Results, succeeded
from solvers import learn_skills, solve_with_kairos, solve_with_skills
from table import markdown

FAILURES_IN_A_ROW = 4

PATH = click.Path(path_type=Path)
ROOT = click.argument("root", type=PATH)
RESULTS = click.argument("results_file", metavar="RESULTS", type=PATH)
LEARNED = click.argument("learned", type=PATH)
DOMAINS = click.option("--domain", "-d", "names", multiple=True, help="Only this one. Repeatable.")


def domains_in(root, names):
    try:
        return find_domains(root, names)
    except ValueError as error:
        raise click.UsageError(str(error)) from None


def try_in_order(kind, problems, solve, results):
    failures = 0
    for problem in problems:
        trial = results.get(kind, problem.name) or results.add(kind, problem.name, solve(problem))
        failures = 0 if succeeded(trial) else failures + 1
        if failures == FAILURES_IN_A_ROW:
            return


@click.group(help=__doc__)
def main():
    pass


@main.command()
@ROOT
@RESULTS
@DOMAINS
@click.option("--improve", is_flag=True, help="Give each solved problem the full time.")
def kairos(root, results_file, names, improve):
    """Solve the test problems with Kairos alone, which stops at its first plan."""
    results = Results(results_file)
    for domain in domains_in(root, names):
        solve = partial(solve_with_kairos, domain, improve=improve)
        if improve:
            solved = [each for each in domain.tests if succeeded(results.get(KAIROS, each.name))]
            try_in_order(IMPROVED, solved, solve, results)
        else:
            try_in_order(KAIROS, domain.tests, solve, results)


@main.command()
@ROOT
@RESULTS
@LEARNED
@DOMAINS
def learn(root, results_file, learned, names):
    """Learn each domain's skills from its training problems, into the folder LEARNED."""
    results = Results(results_file)
    for domain in domains_in(root, names):
        if results.get(LEARNING, domain.name) is None:
            trial = learn_skills(domain, learned / f"{domain.name}.icarus")
            results.add(LEARNING, domain.name, trial)


@main.command()
@ROOT
@RESULTS
@LEARNED
@DOMAINS
def run(root, results_file, learned, names):
    """Solve the test problems with the skills in the folder LEARNED, and no planner."""
    results = Results(results_file)
    for domain in domains_in(root, names):
        if succeeded(results.get(LEARNING, domain.name)):
            solve = partial(solve_with_skills, domain, learned=learned / f"{domain.name}.icarus")
            try_in_order(SKILLS, domain.tests, solve, results)
        else:
            click.echo(f"{results_file} has no learned skills for {domain.name}", err=True)


@main.command()
@ROOT
@click.argument(
    "files", metavar="RESULTS...", nargs=-1, required=True, type=click.Path(exists=True)
)
@DOMAINS
def table(root, files, names):
    """Print the results as Markdown."""
    click.echo(markdown(domains_in(root, names), Results(*map(Path, files))))


if __name__ == "__main__":
    main()
