"""Runs a node as a process that stops in good order."""

import gc
import inspect
import signal
import sys
from collections.abc import Callable
from contextlib import ExitStack
from typing import Protocol

import rclpy
from rclpy.signals import SignalHandlerOptions

from icarus_ros.errors import IcarusError
from icarus_ros.ros.executor import NodeExecutor
from icarus_ros.ros.parameters import check_command_line


class Stoppable(Protocol):
    """A node that sets `exit_code` when it has finished of its own accord."""

    exit_code: int | None

    def wind_down(self, spin_once: Callable[[], None]) -> None:
        """Finish up. ROS still works, for as long as `spin_once` is called."""

    def destroy_node(self) -> None: ...


_YOUNG_OBJECTS = 10_000
"""Allocations between collections. With fewer, a large scene's passing objects bring on full ones."""


def _index_modules() -> None:
    """Tell `inspect` each module's file, which rclpy's logger asks it for.

    Left to itself it would resolve every module's path on the disk, in a sixteenth of a node's start.
    """
    for name, module in list(sys.modules.items()):
        file = getattr(module, "__file__", None)
        if file:
            inspect.modulesbyfile[file] = name


def run_node(create: Callable[[], Stoppable], each_turn: Callable[[], None] = lambda: None) -> int:
    """Spin a node until it finishes or is signalled. Returns the process's exit status.

    `each_turn` is called at least ten times a second, unless a callback takes longer.
    """
    signalled = []
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: signalled.append(True))
    # rclpy's own handler would shut ROS down before a goal in flight could be cancelled.
    try:
        rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    except RuntimeError as error:  # rclpy keeps the classes of its errors private.
        print(f"Error: {error}; write a parameter as --ros-args -p NAME:=VALUE", file=sys.stderr)
        return 2
    try:
        _index_modules()
        node = create()
        executor = NodeExecutor(node)
        gc.freeze()  # Else a full collection walks every imported library, and overruns a cycle.
        gc.set_threshold(_YOUNG_OBJECTS)
        gc.enable()
        with ExitStack() as ending:  # Its steps are taken last to first.
            ending.callback(node.destroy_node)
            ending.callback(executor.shutdown)
            ending.callback(node.wind_down, lambda: executor.spin_once(timeout_sec=0.01))
            check_command_line(sys.argv, node)
            while not signalled and node.exit_code is None:
                each_turn()
                executor.spin_once(timeout_sec=0.1)
    except IcarusError as error:
        print(f"Error: {error}", file=sys.stderr)
        return 2
    finally:
        rclpy.try_shutdown()
        gc.unfreeze()  # Else the planner's library would report its objects as leaked.
    return node.exit_code or 0
