"""The simulator as a node: it owns the clock, publishes percepts, and serves `move` or controllers."""

import json
import sys
import time
from collections.abc import Callable
from typing import Any

from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rosgraph_msgs.msg import Clock as ClockMessage
from sensor_msgs.msg import JointState
from std_srvs.srv import Trigger

from icarus_ros.errors import IcarusError
from icarus_ros.messages.conversion import DETECTIONS, PERCEPTS, percepts_message, time_message
from icarus_ros.perception.frames import TF, TF_STATIC, TF_TYPE
from icarus_ros.robot.mission import MAX_SEED
from icarus_ros.ros.interfaces import HISTORY, SENSOR, find_type, make
from icarus_ros.ros.move_server import MoveServer
from icarus_ros.ros.parameters import check_unknown, declare
from icarus_ros.ros.process import run_node
from icarus_ros.ros.simulator.controllers import SimulatedControllers
from icarus_ros.shipped import find_world
from icarus_ros.sim.camera import Camera, joint_states
from icarus_ros.sim.fixtures import FRAME
from icarus_ros.sim.models import find_model
from icarus_ros.sim.simulator import Simulator
from icarus_ros.sim.station import Station
from icarus_ros.sim.worlds import load_world_for_nodes

TICKS_PER_SECOND = 60
TICKS_PER_FRAME = 3
"""Percepts and joint states are published once in so many ticks."""

RunUntil = Callable[[float], None]
"""Runs the simulator until a time, and publishes what is seen on the way."""


class SimulatorNode(Node):  # type: ignore[misc]
    """Steps the physics on a wall-clock timer. If the machine cannot keep up, ROS time runs slower."""

    def __init__(self, **options: Any) -> None:
        super().__init__("simulator", **options)
        self.exit_code: int | None = None
        world = load_world_for_nodes(
            find_world(declare(self, "world", "tower", "A world's name or file."))
        )
        seed = declare(self, "seed", -1, "The seed, or -1 for the world's own.", (-1, MAX_SEED))
        speed = declare(self, "speed", 1.0, "Simulated seconds per real second.", (0.01, 100))
        gui = declare(self, "gui", False, "Open a PyBullet window.")
        camera = declare(self, "camera", False, "Publish raw detections in place of percepts.")
        arm = declare(
            self, "arm", "", "Serve this arm's controllers in place of move: panda or xarm6."
        )
        check_unknown(self)
        seed = world.seed if seed < 0 else seed
        self.simulator = Simulator(world, seed, gui, camera, find_model(arm or "panda"))
        self._ticks = 0
        self._clock_topic = self.create_publisher(ClockMessage, "/clock", 10)
        self._run_until = self._mount_camera(seed) if camera else self._mount_percepts()
        self._joints = self.create_publisher(JointState, "joint_states", 10)
        self._servers: SimulatedControllers | MoveServer
        if arm:
            self._servers = SimulatedControllers(self, self.simulator)
        else:
            self._servers = MoveServer(self, "move", FRAME, self.simulator.prepare)
        self.create_service(Trigger, "~/towers", self._tell_towers)
        if self.simulator.station:
            self._serve_station(self.simulator.station)
        period = 1 / (TICKS_PER_SECOND * speed)
        self.create_timer(period, self._tick, clock=Clock(clock_type=ClockType.STEADY_TIME))
        self.get_logger().info(f"towers, bottom first: {self.simulator.towers()}")

    def wind_down(self, spin_once: Callable[[], None]) -> None:
        """Linger while the arm moves: a client stopped by the same Ctrl-C is cancelling its goal."""
        deadline = time.monotonic() + 1
        while self.exit_code is None and self._servers.moving and time.monotonic() < deadline:
            spin_once()
        for _ in range(10):
            spin_once()
        if self.exit_code is None:
            self.simulator.close()

    def _serve_station(self, station: Station) -> None:
        def start(_: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
            try:
                station.start()
                response.success = True
            except IcarusError as refusal:
                response.message = str(refusal)
            return response

        def count(_: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
            response.success = True
            response.message = json.dumps(station.starts)
            return response

        self.create_service(Trigger, "station/start", start)
        self.create_service(Trigger, "~/starts", count)

    def _mount_percepts(self) -> RunUntil:
        simulator = self.simulator
        topic = self.create_publisher(find_type(PERCEPTS), "percepts", 10)

        def run_until(time: float) -> None:
            simulator.run_until(time)
            if self._ticks % TICKS_PER_FRAME == 0:
                topic.publish(percepts_message(make, simulator.time, FRAME, simulator.percepts()))

        return run_until

    def _mount_camera(self, seed: int) -> RunUntil:
        camera = Camera(self.simulator, seed, make)
        topic = self.create_publisher(find_type(DETECTIONS), "detections", SENSOR)
        frames = self.create_publisher(
            find_type(TF_TYPE), TF if camera.turns else TF_STATIC, HISTORY
        )
        frames.publish(camera.mounting())

        def run_until(time: float) -> None:
            for message in camera.run_until(time):
                topic.publish(message)
            if camera.turns:
                frames.publish(camera.mounting())

        return run_until

    def _tick(self) -> None:
        simulator = self.simulator
        if not simulator.engine.isConnected():  # The user closed the window.
            self.exit_code = 0
            return
        self._ticks += 1
        self._run_until(self._ticks / TICKS_PER_SECOND)
        self._servers.attend()
        if self._ticks % TICKS_PER_FRAME == 0:
            self._joints.publish(joint_states(make, simulator))
        self._clock_topic.publish(ClockMessage(clock=time_message(make, simulator.time)))

    def _tell_towers(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        response.success = True
        response.message = json.dumps(self.simulator.towers())
        return response


def main() -> None:
    sys.exit(run_node(SimulatorNode))


if __name__ == "__main__":
    main()
