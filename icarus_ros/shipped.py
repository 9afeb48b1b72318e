"""Finds the domains, worlds, configs and interface definitions that ship with the package."""

import os
from collections.abc import Iterable
from pathlib import Path

from icarus_ros.errors import Place, refuse, unknown

_PACKAGE = Path(__file__).parent
# pip and colcon install the data inside the package; a checkout keeps it beside the package.
DATA = _PACKAGE if (_PACKAGE / "worlds").is_dir() else _PACKAGE.parent
CAMERA_CONFIG = DATA / "config" / "sim_camera.yaml"


def find_domain(name: str, beside: Path = Path(), place: Place | None = None) -> Path:
    """The domain file at `name`, relative to the folder `beside`, or the shipped one so named."""
    return _find("domain", name, (DATA / "config").glob("*.icarus"), beside, place)


def find_world(name: str) -> Path:
    """The world file at `name`, or the shipped one so named."""
    return _find("world", name, (DATA / "worlds").glob("*.yaml"), Path(), None)


def find_robot(name: str) -> Path:
    """The robot's config file at `name`, or the shipped one so named."""
    return _find("config", name, (DATA / "config" / "robots").glob("*.yaml"), Path(), None)


def find_arm(name: str) -> Path:
    """The config of one of the simulator's arms."""
    return _find("arm", name, (DATA / "config" / "arms").glob("*.yaml"), DATA / "config", None)


def _find(
    what: str, name: str, shipped_files: Iterable[Path], beside: Path, place: Place | None
) -> Path:
    path = beside / os.path.expanduser(name)
    if os.path.isfile(path):
        return path
    shipped = {file.stem: file for file in shipped_files}
    if name.casefold() in shipped:
        return shipped[name.casefold()]
    place = place or Place(name)
    meant_as_path = os.sep in name or path.suffix
    if meant_as_path:
        raise refuse(place, f"there is no {what} file at {path.absolute()}")
    raise refuse(place, unknown(what, name, shipped))
