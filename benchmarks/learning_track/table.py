"""The results as Markdown."""

from statistics import mean, median

from results import IMPROVED, KAIROS, LEARNING, SKILLS, succeeded

HEADINGS = (
    "Domain",
    "Learning, s",
    "Problems",
    "Solved",
    "Cost: mean, worst",
    "Seconds: median, longest",
    "Kairos: solved",
    "Cost of its first plan",
    "Cost of its best",
)
NOTHING = "-"


def markdown(domains, results):
    rows = [HEADINGS, ["---"] * len(HEADINGS)]
    for domain in domains:
        first_cells = [domain.name, _learning(results.get(LEARNING, domain.name))]
        for tier in dict.fromkeys(problem.tier for problem in domain.tests):
            problems = [problem for problem in domain.tests if problem.tier == tier]
            rows.append([*first_cells, f"{len(problems)} {tier}", *_cells(problems, results)])
            first_cells = ["", ""]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _learning(trial):
    if trial is None:
        return NOTHING
    return f"{trial['cpu']:.0f}" if succeeded(trial) else "failed"


def _cells(problems, results):
    ours = _ratios(SKILLS, problems, results)
    first = _ratios(KAIROS, problems, results)
    best = _ratios(IMPROVED, problems, results)
    trials = [results.get(SKILLS, problem.name) for problem in problems]
    seconds = [trial["cpu"] for trial in trials if succeeded(trial)]
    some_only = f" ({len(best)} tried)" if len(best) < len(first) else ""
    return [
        _solved(SKILLS, problems, results),
        f"{mean(ours):.2f}, {max(ours):.2f}" if ours else NOTHING,
        f"{median(seconds):.1f}, {max(seconds):.1f}" if seconds else NOTHING,
        _solved(KAIROS, problems, results),
        f"{mean(first):.2f}" if first else NOTHING,
        f"{mean(best):.2f}{some_only}" if best else NOTHING,
    ]


def _solved(kind, problems, results):
    trials = [results.get(kind, problem.name) for problem in problems]
    solved = sum(map(succeeded, trials))
    not_tried = trials.count(None)
    return f"{solved} ({not_tried} not tried)" if not_tried else str(solved)


def _ratios(kind, problems, results):
    """For each problem that was solved, its cost over the best known, if any is."""
    ratios = []
    for problem in problems:
        trial = results.get(kind, problem.name)
        best = problem.best_cost or _least_cost(problem, results)
        if succeeded(trial) and best:
            ratios.append(trial["cost"] / best)
    return ratios


def _least_cost(problem, results):
    """None unless both sides have solved the problem. A plan is not compared with itself alone."""
    trials = {kind: results.get(kind, problem.name) for kind in (SKILLS, KAIROS, IMPROVED)}
    if not (succeeded(trials[SKILLS]) and succeeded(trials[KAIROS])):
        return None
    return min(trial["cost"] for trial in trials.values() if succeeded(trial))
