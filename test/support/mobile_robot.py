"""A scripted robot for `examples/fetch.yaml`, on real topics, services and Nav2's action."""

import math
import time

from rclpy.action import ActionServer, CancelResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.task import Future

from icarus_ros.ros.interfaces import HISTORY, find_type, make
from support.messages import detection, detections, transforms

SPEED = 5.0
SIGHT = 2.5
PERIOD = 0.03
DRAIN, CHARGE = 0.004, 0.5
"""Of the battery: per metre, and per second."""


class MobileRobot:
    """It drives along x. `log` has what it was asked to do."""

    def __init__(self, graph, mug):
        self.x = 0.0
        self.level = 0.95
        self.mug = mug
        self.charging = False
        self.log = []
        self._drive = None
        self._graph = graph
        node = graph.add_node("robot")
        self._action = find_type("nav2_msgs/action/NavigateToPose")
        ActionServer(
            node,
            self._action,
            "navigate_to_pose",
            self._navigate,
            cancel_callback=lambda _: CancelResponse.ACCEPT,
            callback_group=ReentrantCallbackGroup(),
        )
        trigger = find_type("std_srvs/srv/Trigger")
        for name in ("look_around", "basket/load", "basket/unload"):
            node.create_service(trigger, name, lambda _, r, name=name: self._serve(name, r))
        node.create_subscription(find_type("std_msgs/msg/Bool"), "charger/on", self._switch, 10)
        self._topics = {
            name: node.create_publisher(find_type(kind), name, qos)
            for name, kind, qos in [
                ("amcl_pose", "geometry_msgs/msg/PoseWithCovarianceStamped", HISTORY),
                ("battery_state", "sensor_msgs/msg/BatteryState", 10),
                ("detections", "vision_msgs/msg/Detection3DArray", 10),
                ("tf", "tf2_msgs/msg/TFMessage", 10),
            ]
        }
        self._localise()
        node.create_timer(PERIOD, self._tick)

    async def _navigate(self, handle):
        self.log.append(f"drive to {handle.request.pose.pose.position.x:g}")
        assert (self._drive, self.charging) == (None, False)
        self._drive = handle, Future(executor=self._graph.executor)
        await self._drive[1]
        return self._action.Result()

    def _serve(self, name, response):
        self.log.append(name)
        response.success = name != "basket/load" or abs(self.mug - self.x) < SIGHT
        if response.success and name != "look_around":
            self.mug = math.inf if name == "basket/load" else self.x + 0.5
        return response

    def _switch(self, message):
        self.log.append(f"charger {'on' if message.data else 'off'}")
        self.charging = message.data and abs(self.x) < 0.5

    def _localise(self):
        message = self._topics["amcl_pose"].msg_type()
        message.header.frame_id = "map"
        message.pose.pose.position.x = self.x
        self._topics["amcl_pose"].publish(message)

    def _move(self, handle, ended):
        rest = handle.request.pose.pose.position.x - self.x
        if handle.is_cancel_requested or not rest:
            self.log += ["stopped"] * handle.is_cancel_requested
            (handle.canceled if handle.is_cancel_requested else handle.succeed)()
            self._drive = None
            ended.set_result(None)
            return
        step = math.copysign(min(abs(rest), SPEED * PERIOD), rest)
        self.x, self.level = round(self.x + step, 6), self.level - DRAIN * abs(step)
        self._localise()

    def _tick(self):
        if self._drive:
            self._move(*self._drive)
        self.level = min(1.0, self.level + CHARGE * PERIOD * self.charging)
        now = time.time()
        ahead = self.mug - self.x
        topics = self._topics
        seen = [detection((ahead, 0.3, 0.5), "mug", make=make)] if abs(ahead) < SIGHT else []
        topics["tf"].publish(transforms(now, "map", "base_link", (self.x, 0, 0), make=make))
        topics["detections"].publish(detections(now, seen, "base_link", make))
        topics["battery_state"].publish(topics["battery_state"].msg_type(percentage=self.level))
