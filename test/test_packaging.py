import re
import shutil
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from icarus_ros.optional import PACKAGES
from support import ROOT

ROSDEP_NAMES = {"pillow": "pil", "pyyaml": "yaml"}


def required(name):
    return set(re.findall(r"^[\w-]+", (ROOT / "requirements" / name).read_text(), re.M))


@pytest.mark.parametrize(
    ("name", "condition"), [("runtime.txt", None), ("simulator.txt", "$ICARUS_SIMULATOR == 1")]
)
def test_rosdep_and_pip_install_the_same_libraries(name, condition):
    keys = ElementTree.parse(ROOT / "package.xml").findall("exec_depend")
    rosdep = {
        key.text.removeprefix("python3-").removesuffix("-pip")
        for key in keys
        if key.text.startswith("python3-") and key.get("condition") == condition
    }
    assert rosdep - {"dev", "pip"} == {ROSDEP_NAMES.get(each, each) for each in required(name)}


def test_each_library_of_the_simulator_is_known_to_be_optional():
    assert set(PACKAGES.values()) == required("simulator.txt")


def test_rosdep_has_pip_before_it_needs_it():
    manifest = ElementTree.parse(ROOT / "package.xml").getroot()
    keys = [key.text for key in manifest.findall("exec_depend")]
    by_pip = {key.text for key in manifest if re.fullmatch(r"python3-(.+-pip|orjson)", key.text)}
    assert by_pip <= set(keys[max(map(keys.index, ("python3-dev", "python3-pip"))) :])


def test_what_pip_installs_runs_a_world_away_from_the_checkout_and_without_ros(tmp_path):
    shutil.copytree(
        ROOT, tmp_path / "source", ignore=shutil.ignore_patterns(".*", "build", "install")
    )
    build = [sys.executable, "setup.py", "build", "--build-lib", tmp_path / "site"]
    subprocess.run(build, cwd=tmp_path / "source", check=True, capture_output=True)
    program = (
        "import sys; sys.modules['rclpy'] = None\n"
        "from icarus_ros import shipped; print(shipped.DATA)\n"
        "from icarus_ros.cli.main import main; main(['run', 'tower', '--json'])"
    )
    done = subprocess.run(
        [sys.executable, "-c", program], cwd=tmp_path / "site", capture_output=True, text=True
    )
    assert done.stdout.startswith(str(tmp_path / "site" / "icarus_ros")), done.stderr
    assert '"achieved": true' in done.stdout
