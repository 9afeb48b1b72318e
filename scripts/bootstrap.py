"""Sets up `.build/` for `make`: a Python environment, ROS 2 unless one is sourced, and our messages.

It runs on the machine's own Python, and each step is redone only when its inputs have changed.
"""

from __future__ import annotations

import argparse
import hashlib
import os
import platform
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / ".build"
VENV = BUILD / "venv"
LOCK = ROOT / "requirements" / "lock.txt"

_IN_OUR_ENVIRONMENT = str(VENV) in os.environ.get("AMENT_PREFIX_PATH", "")
SOURCED = bool(os.environ.get("ROS_DISTRO")) and not _IN_OUR_ENVIRONMENT
"""Whether the user has sourced a ROS 2 of their own."""

WHEELS = ("jazzy", "kilted")
"""The distributions that have wheels, the default first. Each has a file in `requirements/`."""

# PyBullet has wheels for 3.10 and 3.11 only.
_BEST_FIRST = ("python3.11", "python3.10", "python3.12", "python3.13", "python3")
PYTHONS = ("python3",) if SOURCED else _BEST_FIRST


def say(message: str) -> None:
    print(f"setup: {message}", file=sys.stderr, flush=True)


def answer(python: str, code: str) -> str:
    """What a Python prints, or nothing if it is missing or fails."""
    if not shutil.which(python):
        return ""
    return subprocess.run([python, "-c", code], capture_output=True, text=True).stdout.strip()


def find_python() -> tuple[str, int] | None:
    """The best Python that is installed, and its minor version."""
    for python in PYTHONS:
        minor = answer(python, "import sys; print(sys.version_info.minor)")
        if minor in ("10", "11", "12", "13"):
            return python, int(minor)
    return None


def check_prerequisites() -> tuple[str, int]:
    """The Python to use and its minor version. Exits, naming all that is missing, if any is."""
    if not SOURCED and platform.system() != "Linux":
        sys.exit("setup: the ROS 2 wheels are for Linux. See docs/install.md for other ways")
    python, minor = find_python() or (None, 0)
    missing = [
        f"{tool} (apt install {tool})" for tool in ("cmake", "g++") if not shutil.which(tool)
    ]
    if python is None:
        missing.append("Python 3.10 to 3.13, preferably 3.11")
    else:
        if not answer(python, "import ensurepip; print(1)"):
            missing.append(f"the venv module (apt install python3.{minor}-venv)")
        headers = answer(python, "import sysconfig; print(sysconfig.get_path('include'))")
        if not Path(headers, "Python.h").is_file():
            missing.append(f"Python's headers (apt install python3.{minor}-dev)")
    if SOURCED and not shutil.which("colcon"):
        missing.append("colcon (apt install python3-colcon-common-extensions)")
    if SOURCED and python and not answer(python, "import coal, pinocchio; print(1)"):
        missing.append(
            f"Pinocchio with coal (apt install ros-{os.environ['ROS_DISTRO']}-pinocchio)"
        )
    if missing or python is None:
        sys.exit("setup: please install " + "; ".join(missing))
    return python, minor


def when_changed(name: str, inputs: Iterable[Path], action: Callable[[], None]) -> None:
    """Do a step, unless it has been done before with the same inputs."""
    contents = b"".join(path.read_bytes() for path in sorted(inputs) if path.is_file())
    digest = hashlib.sha256(f"{ROOT} {SOURCED}".encode() + contents).hexdigest()
    stamp = BUILD / f"{name}.done"
    if not stamp.is_file() or stamp.read_text() != digest:
        stamp.unlink(missing_ok=True)
        action()
        stamp.write_text(digest)


def run(command: str) -> None:
    """Run a shell command quietly, and show its output if it fails."""
    done = subprocess.run(
        ["bash", "-c", command],
        cwd=ROOT,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    if done.returncode:
        sys.exit(f"{done.stdout}\nsetup: failed: {command}")


def requirements(wheels: str) -> list[Path]:
    """The files that list what pip is to install, with that distribution's wheels unless one is sourced."""
    names = ["runtime", "planner", "simulator", "tools"]
    if not SOURCED:
        names += ["wheels", wheels]
    return [ROOT / "requirements" / f"{name}.txt" for name in names]


def make_environment(wheels: str) -> None:
    python, minor = check_prerequisites()
    shutil.rmtree(BUILD, ignore_errors=True)
    ros = f"the sourced ROS 2 {os.environ['ROS_DISTRO']}" if SOURCED else f"{wheels}'s wheels"
    say(f"installing into .build/ with Python 3.{minor} and {ros} (a minute or two)")
    if minor > 11 and not (SOURCED and answer(python, "import pybullet; print(1)")):
        say("PyBullet has no wheel for this Python and will be compiled: allow ten minutes more")
    options = "--system-site-packages" if SOURCED else ""
    run(f"{python} -m venv {options} .build/venv")
    wanted = " ".join(f"-r {path.relative_to(ROOT)}" for path in requirements(wheels))
    if not SOURCED and minor >= 11:
        wanted += f" -c {LOCK.relative_to(ROOT)}"
    run(f".build/venv/bin/python -m pip install --no-compile {wanted}")
    # pip would compile on one core. Like pip, this passes over the files that do not compile.
    run(".build/venv/bin/python -m compileall -qq -j 0 .build/venv/lib || true")
    (VENV / "bin" / "icarus").symlink_to(ROOT / "bin" / "icarus")
    if not SOURCED:
        mend_wheels()
    write_shell_files()


def write_shell_files() -> None:
    """`underlay.sh` sets up Python and ROS. `env.sh` adds our messages and our code."""
    venv = shlex.quote(str(VENV))
    lines = [f". {venv}/bin/activate"]
    if not SOURCED:
        lines += [f"export AMENT_PREFIX_PATH={venv}", f"export CMAKE_PREFIX_PATH={venv}"]
    (BUILD / "underlay.sh").write_text("\n".join(lines) + "\n")
    root = shlex.quote(str(ROOT))
    lines += [
        f". {root}/.build/install/local_setup.bash",
        f'export PYTHONPATH={root}:"$PYTHONPATH"',
    ]
    (BUILD / "env.sh").write_text("\n".join(lines) + "\n")


def mend_wheels() -> None:
    """The wheels' CMake files name an include folder of the machine that built them."""
    for path in VENV.glob("share/*/cmake/*rosidl_generator_pyExport.cmake"):
        pattern = r'(INTERFACE_INCLUDE_DIRECTORIES )"[^"]*/opt/python[^"]*"'
        path.write_text(re.sub(pattern, r'\1""', path.read_text()))


def build(what: str, sources: list[Path]) -> None:
    """Build some packages side by side."""
    say(f"building {what} with colcon")
    # From copies, because CMake refuses headers, here numpy's, that lie under the source folder.
    copies = []
    for source in sources:
        copy = BUILD / "src" / source.name
        shutil.rmtree(copy, ignore_errors=True)
        ignore = shutil.ignore_patterns(".*", "build", "install", "log")
        shutil.copytree(source, copy, ignore=ignore)
        copies.append(str(copy))
    run(
        f". .build/underlay.sh && colcon --log-base .build/log build --base-paths {shlex.join(copies)} "
        "--build-base .build/colcon --install-base .build/install "
        '--cmake-args -DBUILD_TESTING=OFF "-DPython3_EXECUTABLE=$(command -v python)"'
    )


def build_missing(packages: list[Path]) -> None:
    """A stand-in for each message package, unless this ROS has the real one."""
    missing = [
        package
        for package in packages
        if not (SOURCED and answer("python3", f"import {package.name}; print(1)"))
    ]
    if missing:
        build(f"stand-ins for {', '.join(package.name for package in missing)}", missing)


def wanted_stand_ins(options: argparse.Namespace) -> list[Path]:
    """The folders of the message packages that the command line asks for."""
    if options.for_tests:
        pattern = "*/package.xml"
    elif options.for_arm:
        pattern = "control_msgs/package.xml"
    else:
        return []
    return [manifest.parent for manifest in sorted((ROOT / "test" / "interfaces").glob(pattern))]


def read_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--for-tests", action="store_true", help="build all stand-in messages")
    parser.add_argument("--for-arm", action="store_true", help="build those of the arm server")
    parser.add_argument("--ros", help=f"the distribution: {' or '.join(WHEELS)}")
    options = parser.parse_args()
    if SOURCED and options.ros not in (None, os.environ["ROS_DISTRO"]):
        sys.exit(f"setup: ROS={options.ros}, but this shell has sourced {os.environ['ROS_DISTRO']}")
    if not SOURCED and options.ros not in (None, *WHEELS):
        sys.exit(f"setup: only {' and '.join(WHEELS)} have wheels; source ROS 2 {options.ros}")
    return options


def main() -> None:
    options = read_options()
    wheels = options.ros or WHEELS[0]
    when_changed("environment", [*requirements(wheels), LOCK], partial(make_environment, wheels))
    definitions = [*(ROOT / "interfaces").rglob("*"), ROOT / "CMakeLists.txt", ROOT / "package.xml"]
    when_changed("messages", definitions, lambda: build("the messages", [ROOT]))
    packages = wanted_stand_ins(options)
    if packages:
        name = "-".join(package.name for package in packages)
        files = [path for package in packages for path in package.rglob("*")]
        when_changed(name, files, partial(build_missing, packages))


if __name__ == "__main__":
    main()
