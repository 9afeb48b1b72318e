"""Runs the `icarus` command."""

import json
import subprocess
import sys


def icarus(*arguments, expect=0, cwd=None):
    command = [sys.executable, "-m", "icarus_ros", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300, cwd=cwd)
    assert done.returncode == expect, done.stdout + done.stderr
    assert "Traceback" not in done.stderr
    return done


def icarus_json(*arguments, expect=0):
    lines = icarus(*arguments, "--json", expect=expect).stdout.splitlines()
    return json.loads(lines[0]) if len(lines) == 1 else [json.loads(line) for line in lines]


def train(learner, folder):
    """An experience file from sussman in the fast mode. Early episodes may fail, so any exit will do."""
    options = ["--no-physics", "--learner", learner, "--episodes", "40", "--quiet"]
    command = [sys.executable, "-m", "icarus_ros", "run", "sussman", *options]
    subprocess.run(
        [*command, "--experience", folder / "trained.sqlite"], capture_output=True, timeout=300
    )
    return folder / "trained.sqlite"
