"""Runs the `icarus` command."""

import json
import subprocess
import sys
import threading

from support.forking import run_forked

TIMEOUT = 300


def run_icarus(*arguments, cwd=None):
    """The finished process, whatever its exit status."""
    arguments = list(map(str, arguments))
    if threading.current_thread() is threading.main_thread():  # Forks run one at a time.
        return run_forked(arguments, cwd, TIMEOUT)
    command = [sys.executable, "-m", "icarus_ros", *arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=TIMEOUT, cwd=cwd)


def icarus(*arguments, expect=0, cwd=None):
    done = run_icarus(*arguments, cwd=cwd)
    assert done.returncode == expect, done.stdout + done.stderr
    assert "Traceback" not in done.stderr
    return done


def icarus_json(*arguments, expect=0):
    lines = icarus(*arguments, "--json", expect=expect).stdout.splitlines()
    return json.loads(lines[0]) if len(lines) == 1 else [json.loads(line) for line in lines]


def train(learner, folder):
    """An experience file from sussman in the fast mode. Early episodes may fail, so any exit will do."""
    options = ["--no-physics", "--learner", learner, "--episodes", "40", "--quiet"]
    run_icarus("run", "sussman", *options, "--experience", folder / "trained.sqlite")
    return folder / "trained.sqlite"
