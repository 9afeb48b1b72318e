"""The agent's `percepts` subscription."""

from rclpy.node import Node
from rclpy.serialization import deserialize_message

from icarus_ros.cognition.records import Snapshot
from icarus_ros.cognition.scene import Scene
from icarus_ros.errors import IcarusError
from icarus_ros.messages import PERCEPTS, read_percept, read_time
from icarus_ros.ros.interfaces import SENSOR, find_type
from icarus_ros.ros.recorder import Recorder


class PerceptTopic:
    """Keeps the newest message as bytes, and decodes only those that a cycle uses."""

    def __init__(self, node: Node, recorder: Recorder) -> None:
        self._node = node
        self._type = find_type(PERCEPTS)
        self._record = recorder.tap("percepts", PERCEPTS)
        self._newest: bytes | None = None
        self._scene = Scene({})
        self._stamp: float | None = None
        node.create_subscription(self._type, "percepts", self._store, SENSOR, raw=True)

    def snapshot(self, now: float) -> Snapshot:
        if self._newest is not None:
            message, self._newest = deserialize_message(self._newest, self._type), None
            try:
                self._scene = Scene.of(map(read_percept, message.percepts))
                self._stamp = read_time(message.header.stamp) or now
            except IcarusError as error:
                self._node.get_logger().error(
                    f"ignoring percepts: {error}", throttle_duration_sec=5
                )
        return Snapshot(now, self._scene, self._stamp)

    def _store(self, data: bytes) -> None:
        self._newest = data
        self._record(data)
