"""Stops a launch that was given a misspelt argument, which `launch` itself would pass over.

An XML file includes this before its own arguments, with `arguments_of` set to its own path.
"""

from xml.etree import ElementTree

from launch.actions import OpaqueFunction

from icarus_ros.errors import near_misses
from launch import LaunchDescription


def check(context):
    given = context.launch_configurations
    declared = [arg.get("name") for arg in ElementTree.parse(given["arguments_of"]).findall("arg")]
    # A file that includes ours may have names of its own, beside the one that it passes on.
    left_out = [name for name in declared if name not in given]
    if slips := near_misses("launch argument", given.keys() - declared, left_out):
        raise RuntimeError("; ".join(slips))


def generate_launch_description():
    return LaunchDescription([OpaqueFunction(function=check)])
