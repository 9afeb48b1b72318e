"""Sets `own_namespace` to the `namespace` argument, with one slash before it and none after."""

from launch import LaunchDescription
from launch.actions import OpaqueFunction, SetLaunchConfiguration


def look(context):
    namespace = context.launch_configurations["namespace"]
    return [SetLaunchConfiguration("own_namespace", "/" + namespace.strip("/"))]


def generate_launch_description():
    return LaunchDescription([OpaqueFunction(function=look)])
