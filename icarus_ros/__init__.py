"""A ROS 2 task executive that runs the ICARUS cognitive architecture."""

from pkgutil import extend_path

# The generated `icarus_ros.msg` and `icarus_ros.action` are installed elsewhere; without this,
# running from a checkout would hide them.
__path__ = extend_path(__path__, __name__)
