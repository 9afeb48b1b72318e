"""The targets of reaction.py, and its table."""

from dataclasses import dataclass
from itertools import chain
from statistics import median

import numpy as np
from reaction_cases import CAMERA_RATE, CASES
from tabulate import tabulate

TIMES_THE_BARE_NODE = {"steps": 3, "guard": 3, "guard-frames": 3}
MILLISECONDS = {"effects": 1e3 / CAMERA_RATE}
HEADERS = ["reaction, ms", "ours", "95%", "bare node", "95%", "ratio", "target", "met"]


@dataclass(frozen=True)
class Summary:
    """One executive's reaction times in one case, in milliseconds."""

    median: float
    """The median of the starts' medians, which one disturbed start does not decide."""
    percentile_95: float
    """Of all starts together."""


def summarise(starts):
    """`starts` has a list of seconds for each start."""
    return Summary(
        median=1e3 * median(median(seconds) for seconds in starts),
        percentile_95=1e3 * np.percentile(list(chain.from_iterable(starts)), 95),
    )


def has_target(case_name):
    return case_name in TIMES_THE_BARE_NODE or case_name in MILLISECONDS


def judge(case_name, ours, bare):
    """The target of a case that has one, in words, and whether it is met."""
    if case_name in MILLISECONDS:
        limit = MILLISECONDS[case_name]
        return f"at most {limit:.0f} ms", ours.median <= limit
    factor = TIMES_THE_BARE_NODE[case_name]
    return f"ratio at most {factor}", ours.median <= factor * bare.median


def report(our_starts, bare_starts):
    """Print the table of the starts, which are given by case. Say whether every target is met."""
    rows = []
    all_met = True
    for case_name, starts in our_starts.items():
        ours = summarise(starts)
        row = [CASES[case_name].title, ours.median, ours.percentile_95]
        if has_target(case_name):
            bare = summarise(bare_starts[case_name])
            target, met = judge(case_name, ours, bare)
            row += [bare.median, bare.percentile_95, ours.median / bare.median]
            row += [target, "yes" if met else "NO"]
            all_met = all_met and met
        rows.append(row + [None] * (len(HEADERS) - len(row)))
    print(tabulate(rows, HEADERS, "github", ".1f"), flush=True)
    return all_met
