"""A scripted robot for `examples/fetch.yaml`, on real topics, services and Nav2's actions."""

import math
import time
from functools import partial

from icarus_ros.ros.interfaces import HISTORY, find_type, make
from support.messages import detection, detections, transforms
from support.nav2 import Nav2

SIGHT = 2.5
PERIOD = 0.03
BATTERY_PERIOD = 1.2
"""Longer than `stale_after`, as a real battery's often is."""

DRAIN = 0.004
"""Of the battery, for each metre."""

CHARGING = 1
DISCHARGING = 2


class MobileRobot:
    """Its place is on `/tf` alone. `log` has what it was asked to do."""

    def __init__(self, graph, mug):
        self.level = 0.95
        self.mug = mug
        self.log = []
        node = graph.add_node("robot")
        self.nav2 = Nav2(node, graph.executor, self.log)
        self._last_x = self.nav2.x
        trigger = find_type("std_srvs/srv/Trigger")
        for name in ("look_around", "basket/load", "basket/unload"):
            node.create_service(trigger, name, partial(self._serve, name))
        self._topics = {
            name: node.create_publisher(find_type(kind), name, qos)
            for name, kind, qos in [
                ("battery_state", "sensor_msgs/msg/BatteryState", 10),
                ("detections", "vision_msgs/msg/Detection3DArray", 10),
                ("tf", "tf2_msgs/msg/TFMessage", 10),
                ("tf_static", "tf2_msgs/msg/TFMessage", HISTORY),
            ]
        }
        base = transforms(0, "base_footprint", "base_link", (0, 0, 0.01), make=make)
        self._topics["tf_static"].publish(base)
        node.create_timer(PERIOD, self._tick)
        node.create_timer(BATTERY_PERIOD, self.report_battery)

    def report_battery(self):
        topic = self._topics["battery_state"]
        self.nav2.charging = self.nav2.docked
        status = CHARGING if self.nav2.docked else DISCHARGING
        topic.publish(topic.msg_type(percentage=self.level, power_supply_status=status))

    def _serve(self, name, _, response):
        self.log.append(name)
        x = self.nav2.x
        response.success = name != "basket/load" or abs(self.mug - x) < SIGHT
        if response.success and name != "look_around":
            self.mug = math.inf if name == "basket/load" else x
        return response

    def _tick(self):
        self.nav2.tick()
        x = self.nav2.x
        self.level = 1.0 if self.nav2.docked else self.level - DRAIN * abs(x - self._last_x)
        self._last_x = x
        now = time.time()
        ahead = self.mug - x
        topics = self._topics
        seen = [detection((ahead, 0.3, 0.5), "mug", make=make)] if abs(ahead) < SIGHT else []
        topics["tf"].publish(transforms(now, "map", "odom", (2, 0, 0), make=make))
        topics["tf"].publish(transforms(now, "odom", "base_footprint", (x - 2, 0, 0), make=make))
        topics["detections"].publish(detections(now, seen, "base_link", make))
