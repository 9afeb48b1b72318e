"""A robot runs without the simulator's libraries, and what needs one of them says so."""

import subprocess
import sys

import pytest
from click.testing import CliRunner

from icarus_ros.cli.main import main
from icarus_ros.optional import PACKAGES, needed_by
from support import DATA, ROOT

ON_A_ROBOT = f"""
import sys
from importlib import import_module
from pkgutil import walk_packages

sys.modules.update(dict.fromkeys({list(PACKAGES)}))
import icarus_ros
from icarus_ros.cli.main import main

for module in walk_packages(icarus_ros.__path__, "icarus_ros."):
    if module.name.startswith(("icarus_ros.ros.", "icarus_ros.api")):
        import_module(module.name)
for command in (
    ["--help"],
    ["check", "--config", "{ROOT}/config/arms/panda.yaml"],
    ["replay", "{DATA}/format-7/numbers-bag"],
    ["run", "sussman", "--no-physics", "--quiet", "--experience", "e.sqlite"],
    ["stats", "e.sqlite"],
):
    try:
        main(command)
    except SystemExit as end:
        assert end.code == 0, command
"""


def test_the_nodes_load_and_the_commands_work_without_them(tmp_path):
    done = subprocess.run(
        [sys.executable, "-c", ON_A_ROBOT], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert "no decision differs" in done.stdout


@pytest.mark.parametrize(
    ("module", "command", "package"),
    [
        ("pybullet", "run tower", "pybullet"),
        ("PIL", "run tower --video tower.gif", "pillow"),
        ("matplotlib.figure", "compare tower", "matplotlib"),
        ("joblib", "compare tower", "joblib"),
    ],
)
def test_a_command_names_the_package_that_it_lacks(module, command, package, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(sys.modules, module, None)
    monkeypatch.delitem(sys.modules, "icarus_ros.sim.film", raising=False)
    done = CliRunner().invoke(main, command.split())
    assert done.exit_code == 2
    assert f"`pip install {package}` adds it" in done.output
    assert not list(tmp_path.iterdir())


def test_another_missing_module_is_not_taken_for_an_optional_one():
    with pytest.raises(ModuleNotFoundError), needed_by("this test"):
        import no_such_module  # noqa: F401
