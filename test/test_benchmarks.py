"""The benchmarks take too long to run here. But they must not fall behind the package's names."""

import ast
import json
import shutil
import subprocess
import sys
from importlib import import_module
from importlib.util import find_spec

import pytest

from support import ROOT

FOLDER = ROOT / "benchmarks"


def can_import(module, name):
    parent = import_module(module)
    return hasattr(parent, name) or (hasattr(parent, "__path__") and find_spec(f"{module}.{name}"))


@pytest.mark.parametrize(
    "path", sorted(FOLDER.rglob("*.py")), ids=lambda path: str(path.relative_to(FOLDER))
)
def test_what_a_benchmark_imports_from_the_package_is_there(path):
    imports = [
        node for node in ast.walk(ast.parse(path.read_text())) if isinstance(node, ast.ImportFrom)
    ]
    absent = [
        f"{node.module}.{alias.name}"
        for node in imports
        if node.module.startswith("icarus_ros.")
        for alias in node.names
        if not can_import(node.module, alias.name)
    ]
    assert absent == []


@pytest.mark.skipif(not shutil.which("kairos"), reason="needs the planner's command")
def test_the_learning_track_gives_up_after_four_failures_and_its_table_says_so(tmp_path):
    domain = "(define (domain d) (:predicates (a) (b)) (:action go :precondition (a) :effect (b)))"
    (tmp_path / "d" / "testing").mkdir(parents=True)
    (tmp_path / "d" / "domain.pddl").write_text(domain)
    for number, init in zip([1, 2, 3, 4, 5, 10], ["(a)", "", "", "", "", "(a)"], strict=True):
        problem = f"(define (problem p) (:domain d) (:init {init}) (:goal (b)))"
        (tmp_path / "d" / "testing" / f"p{number}.pddl").write_text(problem)

    def track(command):
        arguments = [FOLDER / "learning_track", command, tmp_path, tmp_path / "results.jsonl"]
        return subprocess.check_output([sys.executable, *arguments], text=True).splitlines()

    costs = [json.loads(line).get("cost") for line in track("kairos")]
    assert costs == [1, None, None, None, None]
    assert track("kairos") == []
    assert "| 6 testing | 0 (6 not tried) | - | - | 1 (1 not tried) |" in track("table")[-1]
