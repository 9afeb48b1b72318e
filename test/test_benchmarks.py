"""The benchmarks take too long to run here. But they must not fall behind the package's names."""

import ast
from importlib import import_module

import pytest

from support import ROOT

FOLDER = ROOT / "benchmarks"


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
        if not hasattr(import_module(node.module), alias.name)
    ]
    assert absent == []
