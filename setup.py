"""Installs the `icarus` command and the library with pip. colcon uses CMakeLists.txt instead."""

from pathlib import Path
from xml.etree import ElementTree

from setuptools import find_packages, setup

ROOT = Path(__file__).parent
MANIFEST = ElementTree.parse(ROOT / "package.xml")
DATA = {
    "icarus_ros." + folder.relative_to(ROOT).as_posix().replace("/", "."): folder.relative_to(
        ROOT
    ).as_posix()
    for top in ("config", "interfaces", "worlds")
    for folder in (ROOT / top).glob("**/")
}


def requirements(name):
    return (ROOT / "requirements" / name).read_text(encoding="utf-8").splitlines()


setup(
    name="icarus_ros",
    version=MANIFEST.findtext("version"),
    description=MANIFEST.findtext("description"),
    long_description=(ROOT / "README.md").read_text(encoding="utf-8"),
    long_description_content_type="text/markdown",
    license="Apache-2.0",
    python_requires=">=3.10",
    packages=[*find_packages(include=["icarus_ros", "icarus_ros.*"]), *DATA],
    package_dir=DATA,
    package_data={"icarus_ros": ["py.typed", "view/page/*"], **{name: ["*.*"] for name in DATA}},
    install_requires=[*requirements("runtime.txt"), *requirements("planner.txt")],
    extras_require={"simulator": requirements("simulator.txt")},
    entry_points={"console_scripts": ["icarus = icarus_ros.cli.main:main"]},
)
