"""The live page, and RViz markers. It is a process of its own, so neither can delay the cycle."""

import sys
from collections.abc import Callable
from threading import Thread
from typing import Any

from rclpy.node import Node
from visualization_msgs.msg import MarkerArray

from icarus_ros.messages.conversion import ATTEMPT, CYCLE, read_attempt
from icarus_ros.ros.interfaces import HISTORY, STREAM, find_type
from icarus_ros.ros.markers import markers
from icarus_ros.ros.parameters import check_unknown, declare
from icarus_ros.ros.process import run_node
from icarus_ros.view.history import History, decode_cycle
from icarus_ros.view.server import DEFAULT_PORT, LOOPBACK, PageServer


class ViewerNode(Node):  # type: ignore[misc]
    """Serves the live page and publishes markers. It only listens to the agent."""

    def __init__(self, **options: Any) -> None:
        super().__init__("viewer", **options)
        self.exit_code: int | None = None
        host = declare(
            self, "host", LOOPBACK, "The address to listen on. The page has no password."
        )
        port = declare(
            self, "port", DEFAULT_PORT, "The page's port; 0 picks a free one.", (0, 65535)
        )
        check_unknown(self)
        self._history = History(live=True)
        self._server = PageServer(host, port)
        self._server.history = self._history
        self._markers = self.create_publisher(MarkerArray, "markers", 1)
        self.create_subscription(
            find_type(CYCLE), "agent/cycle", self._hear_cycle, STREAM, raw=True
        )
        self.create_subscription(find_type(ATTEMPT), "agent/attempts", self._hear_attempt, HISTORY)
        Thread(target=self._server.serve_forever, daemon=True).start()
        self.get_logger().info(f"the page is at {self._server.url}")

    def wind_down(self, spin_once: Callable[[], None]) -> None:
        self._server.shutdown()

    def _hear_attempt(self, message: Any) -> None:
        self._history.add_attempt(read_attempt(message))

    def _hear_cycle(self, cycle: bytes) -> None:
        self._history.add_cycle(cycle)
        if self._markers.get_subscription_count():
            self._markers.publish(markers(decode_cycle(cycle)))


def main() -> None:
    sys.exit(run_node(ViewerNode))


if __name__ == "__main__":
    main()
