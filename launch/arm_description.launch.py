"""Sets `arm_description` to the URDF of the simulated `arm`.

XML's own way to run a command would split the arm's name into words, as a shell does.
"""

import subprocess
from pathlib import Path

from ament_index_python.packages import get_package_prefix
from launch import LaunchDescription
from launch.actions import OpaqueFunction, SetLaunchConfiguration


def describe(context):
    program = Path(get_package_prefix("icarus_ros"), "lib", "icarus_ros", "describe_arm")
    arm = context.launch_configurations["arm"]
    ended = subprocess.run([program, arm], capture_output=True, text=True, check=False)
    if ended.returncode:
        cause = ended.stderr.strip().rpartition("\n")[2]
        raise RuntimeError(f"the arm cannot be described: {cause}")
    return [SetLaunchConfiguration("arm_description", ended.stdout)]


def generate_launch_description():
    return LaunchDescription([OpaqueFunction(function=describe)])
