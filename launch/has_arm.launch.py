"""Sets `has_arm` by whether the robot's `config` has that section, which XML cannot find out."""

from launch import LaunchDescription
from launch.actions import OpaqueFunction, SetLaunchConfiguration

from icarus_ros.language.yaml_reader import load_document
from icarus_ros.shipped import find_robot


def look(context):
    document = load_document(find_robot(context.launch_configurations["config"]))
    found = any(key.text().casefold() == "arm" for key, _ in document.pairs())
    return [SetLaunchConfiguration("has_arm", str(found).lower())]


def generate_launch_description():
    return LaunchDescription([OpaqueFunction(function=look)])
