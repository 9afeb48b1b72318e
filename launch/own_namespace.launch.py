"""Sets `own_namespace` to the nodes' absolute namespace: the `namespace` argument, under a pushed one.

A file that includes ours often pushes its own `namespace` argument, which reaches ours too. That counts once.
"""

from launch import LaunchDescription
from launch.actions import OpaqueFunction, SetLaunchConfiguration


def look(context):
    given = context.launch_configurations["namespace"]
    pushed = context.launch_configurations.get("ros_namespace", "").rstrip("/")
    own = "/" + given.strip("/")
    if pushed and (not given or pushed.endswith(own)):
        own = pushed
    elif not given.startswith("/"):
        own = pushed + own
    return [SetLaunchConfiguration("own_namespace", own)]


def generate_launch_description():
    return LaunchDescription([OpaqueFunction(function=look)])
