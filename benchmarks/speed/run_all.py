"""`make bench`: every part in turn, or the parts that are named. Exits 1 if one fails.

A busy host can make a part miss a target once, while a regression makes it miss every time.
So a part has failed only if it also fails a second try, after all the others have run.
"""

import subprocess
import sys
import time
from pathlib import Path

from processes import exit_on_sigterm, stopping

PARTS = [
    "main",
    "detections",
    "reaction",
    "node",
    "pause",
    "remembered",
    "start",
]


def passes(part):
    print(f"\n== {part} ==", flush=True)
    began = time.monotonic()
    with stopping(
        subprocess.Popen([sys.executable, Path(__file__).with_name(f"{part}.py")])
    ) as run:
        passed = run.wait() == 0
    verdict = "passed" if passed else "did not pass"
    print(f"{part} {verdict}, in {time.monotonic() - began:.0f} s", flush=True)
    return passed


def main():
    exit_on_sigterm()
    parts = sys.argv[1:] or PARTS
    for part in parts:
        if part not in PARTS:
            sys.exit(f"there is no part {part}; the parts are {', '.join(PARTS)}")

    doubted = [part for part in parts if not passes(part)]
    failed = [part for part in doubted if not passes(part)]
    print()
    if doubted:
        print(f"Tried twice: {', '.join(doubted)}", flush=True)
    if failed:
        sys.exit(f"FAILED: {', '.join(failed)}")
    print("All parts passed.")


if __name__ == "__main__":
    main()
