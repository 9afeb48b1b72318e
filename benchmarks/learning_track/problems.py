"""Finds the domains and the problems in a copy of the benchmarks."""

import json
import re
from dataclasses import dataclass
from pathlib import Path

TRAINING_PROBLEMS = 40
SMALL_PROBLEMS = 60
"""The training problems are spread evenly over so many of the smallest."""

TIERS = ("medium", "hard")


@dataclass(frozen=True)
class Problem:
    """A test problem. Its `name` is its path in the copy."""

    name: str
    tier: str
    path: Path
    best_cost: int | None


@dataclass(frozen=True)
class Domain:
    """A domain's files. Each list of problems is in order of size."""

    name: str
    path: Path
    training: list[Path]
    tests: list[Problem]


def find_domains(root, names=()):
    """Those with these `names`, in that order, or else all."""
    present = [path.parent.name for path in sorted(root.glob("*/domain.pddl"))]
    if not present:
        raise ValueError(f"no folder of {root} has a domain.pddl")
    for name in names:
        if name not in present:
            raise ValueError(f"{root} has no domain {name}, but only {', '.join(present)}")
    best_costs = _best_costs(root)
    return [_domain(root / name, best_costs) for name in names or present]


def _best_costs(root):
    """One file has the organisers' own plans, and one the entrants'. Either may be far the better."""
    best = {}
    for path in root.glob("solutions/upper_bounds*.json"):
        for name, cost in json.loads(path.read_text()).items():
            if cost is not None:
                best[name] = min(cost, best.get(name, cost))
    return best


def _domain(folder, best_costs):
    testing = folder / "testing"
    tiers = [testing / tier for tier in TIERS if (testing / tier).is_dir()]
    tests = []
    for tier in tiers or [testing]:
        for path in _in_order(tier):
            name = path.relative_to(folder.parent).as_posix()
            tests.append(Problem(name, tier.name, path, best_costs.get(name)))
    training = _spread(_in_order(folder / "training")[:SMALL_PROBLEMS])
    return Domain(folder.name, folder / "domain.pddl", training, tests)


def _in_order(folder):
    """The problems by the numbers in their names, which grow with their size."""

    def numbers(path):
        return [int(digits) for digits in re.findall(r"\d+", path.stem)]

    return sorted(sorted(folder.rglob("*.pddl")), key=numbers)


def _spread(paths):
    if len(paths) <= TRAINING_PROBLEMS:
        return paths
    last = len(paths) - 1
    gaps = TRAINING_PROBLEMS - 1
    return [paths[round(number * last / gaps)] for number in range(TRAINING_PROBLEMS)]
