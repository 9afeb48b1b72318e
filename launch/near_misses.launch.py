"""Stops a launch that was given a misspelt argument, which `launch` itself would pass over.

An XML file includes this before its own arguments, with `arguments_of` set to its own path.
"""

import sys
from pathlib import Path
from xml.etree import ElementTree

from launch import LaunchDescription
from launch.actions import OpaqueFunction

from icarus_ros.errors import near_misses, unknown

LAUNCHS_OWN = (
    "emulate_tty",
    "global_params",
    "launch-prefix",
    "launch-prefix-filter",
    "ros_namespace",
    "ros_remaps",
    "sigkill_timeout",
    "sigterm_timeout",
)


def check(context):
    given = context.launch_configurations
    path = Path(given["arguments_of"])
    declared = [arg.get("name") for arg in ElementTree.parse(path).findall("arg")]
    # A file that includes ours may have names of its own, beside the one that it passes on.
    left_out = [name for name in declared if name not in given]
    slips = near_misses("launch argument", given.keys() - {*declared, *LAUNCHS_OWN}, left_out)
    if slips:
        raise RuntimeError("; ".join(slips))
    if any(Path(argument).name == path.name for argument in sys.argv):  # Nothing includes it.
        for name in (argument.partition(":=")[0] for argument in context.argv):
            if name not in (*declared, *LAUNCHS_OWN):
                raise RuntimeError(unknown("launch argument", name, declared))


def generate_launch_description():
    return LaunchDescription([OpaqueFunction(function=check)])
