"""Reading and writing rosbag2, with no ROS."""

import re
from importlib.metadata import version

from icarus_ros.errors import IcarusError

# We use some of its internals, and rosdep keeps whichever version it finds.
_FOUND = version("rosbags")
if [int(part) for part in re.findall(r"\d+", _FOUND)] < [0, 11, 7]:
    raise IcarusError(f"rosbags {_FOUND} is too old; run: pip install 'rosbags~=0.11.9'")
