"""The names of topics, actions and types, as a config writes them."""

import re

from icarus_ros.language.yaml_reader import Entry

_NAME = re.compile(r"/?[A-Za-z_]\w*(/[A-Za-z_]\w*)*", re.ASCII)
_LONGEST_NAME = 150
_AGENTS_OWN = ("agent/task", "agent/cycle", "agent/attempts")


def read_ros_name(entry: Entry) -> str:
    """The name of a topic or an action."""
    return checked_ros_name(entry.text(), entry)


def is_ros_name(name: str) -> bool:
    return bool(_NAME.fullmatch(name))


def checked_ros_name(name: str, entry: Entry) -> str:
    """A name that has been made from an entry."""
    if not is_ros_name(name):
        raise entry.error(f"expected a ROS name such as /camera/detections, found '{name}'")
    if len(name) > _LONGEST_NAME:
        raise entry.error(f"over the limit of {_LONGEST_NAME} characters")
    if name.lstrip("/") in _AGENTS_OWN:
        raise entry.error("this name is the agent's own")
    return name


def read_type_name(entry: Entry, category: str) -> str:
    """A type's full name, whether or not it was written with its `category`, such as msg."""
    found = re.fullmatch(rf"(\w+)/(?:{category}/)?(\w+)", entry.text(), re.ASCII)
    if not found:
        raise entry.expected(f"a type such as my_package/{category}/Name")
    package, name = found.groups()
    return f"{package}/{category}/{name}"
