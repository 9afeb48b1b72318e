"""How an agent in the simulator's own process sees it. Each snapshot first runs the simulator until then."""

from icarus_ros.bags.types import fields_of, known_types, make
from icarus_ros.cognition.cycle import Cycle, Snapshot
from icarus_ros.cognition.scene import Scene
from icarus_ros.messages.conversion import Message, percepts_message
from icarus_ros.perception.frames import TF, TF_STATIC
from icarus_ros.perception.pipeline import Perception
from icarus_ros.robot.config import load_robot
from icarus_ros.shipped import CAMERA_CONFIG
from icarus_ros.sim.actuator import AnySimulator
from icarus_ros.sim.camera import Camera, joint_states
from icarus_ros.sim.fixtures import FRAME
from icarus_ros.sim.simulator import Simulator
from icarus_ros.sim.watching import Tap

JOINTS_HERTZ = 20


class PerceptSensors:
    """The simulator's own percepts."""

    def __init__(self, simulator: AnySimulator, tap: Tap | None = None) -> None:
        self._simulator = simulator
        self._tap = tap

    def snapshot(self, time: float) -> Snapshot:
        self._simulator.run_until(time)
        now = self._simulator.time
        percepts = self._simulator.percepts()
        if self._tap:
            self._tap("percepts", now, percepts_message(make, now, FRAME, percepts))
        return Snapshot(now, Scene.of(percepts), now)

    def notice(self, cycle: Cycle) -> None:
        pass


class CameraSensors:
    """Raw detections and joint states, through the same config and tracking as a real robot's."""

    def __init__(
        self, simulator: Simulator, seed: int, stale_after: float, tap: Tap | None = None
    ) -> None:
        self._simulator = simulator
        self._tap = tap
        self._camera = Camera(simulator, seed, make)
        config = load_robot(CAMERA_CONFIG)[0].perception
        self._types = config.topics
        self._perception = Perception(config, stale_after)
        for topic in self._types:
            self._perception.define(topic, fields_of(known_types()))
        self._frames = 0
        self._send(TF if self._camera.turns else TF_STATIC, self._camera.mounting())

    def snapshot(self, time: float) -> Snapshot:
        while (self._frames + 1) / JOINTS_HERTZ <= time + 1e-9:
            self._frames += 1
            self._watch_until(self._frames / JOINTS_HERTZ)
            self._send("joint_states", joint_states(make, self._simulator))
            if self._camera.turns:
                self._send(TF, self._camera.mounting())
        self._watch_until(time)
        return self._perception.snapshot(self._simulator.time)

    def notice(self, cycle: Cycle) -> None:
        self._perception.notice(cycle)

    def _watch_until(self, time: float) -> None:
        for message in self._camera.run_until(time):
            self._send("detections", message)

    def _send(self, topic: str, message: Message) -> None:
        data = known_types().serialize_cdr(message, self._types[topic])
        self._perception.hear(topic, bytes(data), self._simulator.time)
        if self._tap:
            self._tap(topic, self._simulator.time, message)
