import compileall
import gc
import os

import pytest

from support import ROOT
from support.browser import Browser

os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [str(ROOT), os.environ.get("PYTHONPATH")]))

# Before anything imports rclpy: no test may be able to reach a real robot.
for name in ("ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER"):
    os.environ.pop(name, None)
os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
if os.environ.get("ROS_DISTRO") == "humble":  # It has only this, of which later ones warn.
    os.environ["ROS_LOCALHOST_ONLY"] = "1"
for name in ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE"):  # Kilted's last.
    os.environ[name] = str(ROOT / "test" / "data" / "fast_dds.xml")
os.environ["ROS_DOMAIN_ID"] = str(215 + os.getpid() % 18)
os.environ["ROS_PYTHON_CHECK_FIELDS"] = "1"  # Humble's messages always check their fields' types.


def pytest_configure():
    """Under PYTHONDONTWRITEBYTECODE, each process that a test starts would compile the package anew."""
    compileall.compile_dir(ROOT / "icarus_ros", quiet=2)


def pytest_collection_modifyitems(items):
    """The longest test goes first. In its own place it ends last, while the other workers stand idle."""
    items.sort(key=lambda item: "test_the_page_tells_of_a_node_run" not in item.name)


def pytest_collection_finish():
    """As in a node. Otherwise a sixth of the time goes to collecting garbage."""
    gc.freeze()
    gc.set_threshold(50_000)


def pytest_sessionfinish():
    gc.unfreeze()  # Or the planner's bindings report leaks at the exit.


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="Fail tests that would be skipped.")
    parser.addoption(
        "--kills", type=int, default=8, help="How often the crash test kills a process."
    )
    parser.addoption(
        "--orderings", type=int, default=5000, help="How many are played of goals' fates."
    )
    parser.addoption(
        "--numeric-domains", type=int, default=60, help="How many random ones are imported."
    )
    parser.addoption("--cycles", type=int, default=9000, help="How long the memory test runs.")


@pytest.fixture(autouse=True)
def private_user_folders(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    monkeypatch.setenv("ROS_LOG_DIR", str(tmp_path / "ros-log"))


@pytest.fixture(scope="module")
def chromium(tmp_path_factory):
    started = Browser(tmp_path_factory.mktemp("browser"))
    yield started
    started.driver.quit()


@pytest.fixture
def browser(chromium):
    yield chromium
    chromium.reset()


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item):
    report = (yield).get_result()
    if report.skipped and item.config.getoption("--no-skips"):
        report.outcome, report.longrepr = "failed", f"skipped under --no-skips: {report.longrepr}"
