"""Each way to solve a problem, through the commands that a user would type.

A trial is a dictionary of the seconds used, and of either the plan's `cost` or a `failure`.
"""

import json
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from limits import MEMORY_BYTES, Budget

ICARUS = (sys.executable, "-m", "icarus_ros")
SOLVING_SECONDS = 60
LEARNING_SECONDS = 600

FAIR_SHARE = 0.9
"""Kairos has had its time once it has used this part of its CPU seconds."""
KAIROS_TRIES = 3


def solve_with_kairos(domain, problem, improve):
    """Its first plan, or with `improve` its best.

    Kairos shares its time among its searches by the wall clock. So if the machine's other work has
    cut it short, it starts again, with a timeout that is longer in proportion.
    """
    timeout = SOLVING_SECONDS
    for _ in range(KAIROS_TRIES):
        budget = Budget(SOLVING_SECONDS)
        with TemporaryDirectory() as folder:
            options = ["--anytime" if improve else "--no-anytime", "--timeout", timeout]
            options += ["--threads", 1, "--memory", MEMORY_BYTES // 2**20]
            options += ["--output", Path(folder) / "plan"]
            process = budget.run("kairos", domain.path, problem.path, *options)
            plans = sorted(Path(folder).iterdir(), key=lambda path: (len(path.name), path.name))
            lines = plans[-1].read_text().splitlines() if plans else None
        has_timed_out = budget.wall >= FAIR_SHARE * timeout
        if (
            (plans and not improve)
            or not has_timed_out
            or budget.cpu >= FAIR_SHARE * SOLVING_SECONDS
        ):
            break
        timeout = SOLVING_SECONDS * budget.wall / budget.cpu
    if lines is None:
        return budget.used | {"failure": f"no plan, and exit status {process.returncode}"}
    return budget.used | _judge(domain, problem, [line for line in lines if line.startswith("(")])


def learn_skills(domain, learned):
    """Write the learned domain to the path `learned`. The imports count towards the time."""
    budget = Budget(LEARNING_SECONDS)
    learned.parent.mkdir(parents=True, exist_ok=True)
    learned.unlink(missing_ok=True)
    with TemporaryDirectory() as folder:
        imports = [Path(folder) / path.stem for path in domain.training]
        for path, imported in zip(domain.training, imports, strict=True):
            process = budget.run(*ICARUS, "import", domain.path, path, "-o", imported)
            if process.returncode:
                return budget.used | {"failure": budget.why_failed(process)}
        worlds = [imported / "world.yaml" for imported in imports]
        primitive = imports[-1] / "domain.icarus"
        process = budget.run(*ICARUS, "learn-skills", primitive, *worlds, "-o", learned)
    learned.with_suffix(".log").write_text(process.stdout + process.stderr)
    if budget.is_spent or not learned.exists():
        return budget.used | {"failure": budget.why_failed(process)}
    return budget.used | {"problems": len(worlds)}


def solve_with_skills(domain, problem, learned):
    """With the domain at the path `learned`, and no planner."""
    budget = Budget(SOLVING_SECONDS)
    with TemporaryDirectory() as folder:
        process = budget.run(*ICARUS, "import", domain.path, problem.path, "-o", folder)
        if process.returncode or budget.is_spent:
            return budget.used | {"failure": budget.why_failed(process)}
        shutil.copy(learned, Path(folder) / "domain.icarus")
        world = Path(folder) / "world.yaml"
        process = budget.run(*ICARUS, "run", world, "--set", "plan_time=0", "--json", "-q")
    if budget.is_spent or not process.stdout:
        return budget.used | {"failure": budget.why_failed(process)}
    episode = json.loads(process.stdout)
    if not episode["achieved"]:
        return budget.used | {"failure": episode["reason"]}
    return budget.used | _judge(domain, problem, episode["steps"])


def _judge(domain, problem, steps):
    """Kairos's validator reads the original files. Every step of these domains costs 1."""
    with TemporaryDirectory() as folder:
        plan = Path(folder) / "plan"
        plan.write_text("".join(f"{step}\n" for step in steps))
        command = ["kairos", "validate", domain.path, problem.path, plan]
        report = subprocess.run(command, capture_output=True, text=True)
    if report.returncode:
        return {"failure": f"invalid plan: {(report.stdout + report.stderr).strip()}"}
    return {"cost": len(steps)}
