"""Sets `has_arm` by whether the `arm` argument names one."""

from launch import LaunchDescription
from launch.actions import OpaqueFunction, SetLaunchConfiguration


def look(context):
    named = context.launch_configurations["arm"] != ""
    return [SetLaunchConfiguration("has_arm", str(named).lower())]


def generate_launch_description():
    return LaunchDescription([OpaqueFunction(function=look)])
