"""The libraries that a robot runs without, and the error for one that is needed after all."""

from collections.abc import Iterator
from contextlib import contextmanager

from icarus_ros.errors import IcarusError

PACKAGES = {
    "joblib": "joblib",
    "matplotlib": "matplotlib",
    "PIL": "pillow",
    "pybullet": "pybullet",
    "pybullet_data": "pybullet",
}
"""The package that pip installs for each optional module. requirements/simulator.txt lists them."""


@contextmanager
def needed_by(user: str) -> Iterator[None]:
    """Surrounds the import of an optional module. If that is missing, says what to install."""
    try:
        yield
    except ModuleNotFoundError as error:
        module = (error.name or "").partition(".")[0]
        if module not in PACKAGES:
            raise
        package = PACKAGES[module]
        raise IcarusError(
            f"{user} needs {package}, which is not installed; `pip install {package}` adds it, "
            "and docs/install.md has the other ways"
        ) from None
