"""How soon the agent node reacts over DDS, beside a bare rclpy node. Exits 1 on a missed target.

A mock robot in a process of its own stamps each cause and each reaction. The agent has its defaults,
and stores its experience and memory in a temporary folder. The two nodes take turns, and each turn
starts new processes. A case with no target has one longer turn, of the agent alone.
"""

import sys
from collections import defaultdict
from pathlib import Path

import click
from processes import exit_on_sigterm
from reaction_cases import CASES
from reaction_report import has_target, report
from reaction_trial import agent_command, bare_command, run_trial

sys.path.append(str(Path(__file__).parents[2] / "scripts"))
from demo import isolate

STARTS = 3


@click.command(help=__doc__)
@click.option("--case", type=click.Choice(list(CASES)), help="Run only this case, and only once.")
def main(case):
    isolate()
    exit_on_sigterm()
    case_names = [case] if case else list(CASES)
    ours = defaultdict(list)
    bare = defaultdict(list)
    for turn in range(1 if case else STARTS):
        for name in case_names:
            if has_target(name):
                bare[name].append(run_trial(bare_command, name))
            if has_target(name) or turn == 0:
                ours[name].append(run_trial(agent_command, name))
    sys.exit(0 if report(ours, bare) else 1)


if __name__ == "__main__":
    main()
