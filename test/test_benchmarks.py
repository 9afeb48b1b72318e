"""The benchmarks take too long to run here. But they must not fall behind the package's names."""

import ast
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
