"""Runs each `icarus` command in a fork of a process that has paid for the imports once.

Two such processes take turns. So two commands in a row hash their strings differently, as fresh ones
would, and a run that depended on the order of a set would still differ from its replay.
"""

import gc
import json
import os
import signal
import subprocess
import sys
import tempfile
from functools import cache
from importlib import import_module
from itertools import cycle
from pathlib import Path

SHARED_IMPORTS = [
    *(f"icarus_ros.cli.{name}" for name in ("main", "check", "plan", "replay", "revise", "run")),
    *("icarus_ros.cli.test_worlds", "icarus_ros.sim.episodes", "scipy.optimize"),
]
PER_TEST = ("PYTEST_CURRENT_TEST", "ROS_LOG_DIR", "XDG_DATA_HOME")
"""The variables that differ between tests, and that no import reads."""

_TURNS = cycle(range(2))


def run_forked(arguments, cwd, timeout):
    """What `subprocess.run` would give for the command, with its output as text."""
    parent = _parent(next(_TURNS), _shared_environment())
    with tempfile.TemporaryDirectory() as folder:
        outputs = [os.path.join(folder, name) for name in ("stdout", "stderr")]
        request = [arguments, os.path.abspath(cwd or "."), dict(os.environ), outputs, timeout]
        print(json.dumps(request), file=parent.stdin, flush=True)
        status = int(parent.stdout.readline())
        texts = [Path(output).read_text() for output in outputs]
    return subprocess.CompletedProcess(arguments, status, *texts)


def _shared_environment():
    return frozenset(item for item in os.environ.items() if item[0] not in PER_TEST)


@cache
def _parent(number, environment):
    """Imports may read the environment, so another one gets another process. It ends with this one."""
    command = [
        sys.executable,
        "-c",
        f"import runpy; runpy.run_path({__file__!r}, run_name='__main__')",
    ]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def _serve():
    for name in SHARED_IMPORTS:
        import_module(name)
    import_module("icarus_ros.bags.types").known_types()
    gc.freeze()  # Or each fork would copy all of that, in walking through it.
    for line in sys.stdin:
        child = os.fork()
        if child == 0:
            _become_command(*json.loads(line))
        _, status = os.waitpid(child, 0)
        print(os.waitstatus_to_exitcode(status), flush=True)


def _become_command(arguments, cwd, environment, outputs, timeout):
    """It never returns: the command raises `SystemExit`, and Python then ends as usual."""
    signal.alarm(timeout)
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(environment)
    for descriptor, path in enumerate([os.devnull, *outputs]):
        os.dup2(os.open(path, os.O_RDWR | os.O_CREAT), descriptor)
    sys.argv[1:] = arguments
    import_module("icarus_ros.__main__")


if __name__ == "__main__":
    _serve()
