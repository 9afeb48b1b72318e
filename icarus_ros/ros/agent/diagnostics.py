"""Watches the cycle, the clock, the topics and the servers, and publishes `/diagnostics`."""

from collections.abc import Callable, Iterable

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.time import Time

from icarus_ros.actuation.actuator import ServerActuator
from icarus_ros.cognition.cycle import Cycle
from icarus_ros.cognition.scene import Scene
from icarus_ros.cognition.settings import Settings
from icarus_ros.recall import Recall
from icarus_ros.ros.agent.inbox import Inbox

PERIOD = 1.0
SHOWN_OBJECTS = 20

START_SECONDS = 5.0
"""Nodes that are launched beside the agent have so long to come up, before their topics are missed."""


class Diagnostics:
    """A check on wall time. While ROS time stands still it calls `tick` itself, so cancels get out."""

    def __init__(
        self,
        node: Node,
        settings: Settings,
        inbox: Inbox,
        actuator: ServerActuator,
        recall: Recall,
        tick: Callable[[], None],
        needs_percepts: Callable[[], bool],
    ) -> None:
        self._recall = recall
        self.faults: list[str] = []
        self._node = node
        self._settings = settings
        self._inbox = inbox
        self._actuator = actuator
        self._tick = tick
        self._needs_percepts = needs_percepts
        self._last: Cycle | None = None
        self._durations: list[float] = []
        self._ticks = 0
        self._overruns = 0
        self._checks = 0
        self._occupation = ""
        self._occupied_checks = 0
        self._checked_at: float | None = None
        self._publisher = node.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self._timer = node.create_timer(
            PERIOD, self._check, clock=Clock(clock_type=ClockType.STEADY_TIME)
        )

    def note(self, cycle: Cycle, seconds: float, between_ticks: bool) -> None:
        """A cycle has taken so long, from reading percepts to publishing."""
        self._last = cycle
        self._durations.append(seconds)
        if not between_ticks:
            self._ticks += 1

    def close(self) -> None:
        self._timer.cancel()

    def _check(self) -> None:
        stamp = self._node.get_clock().now()
        now = stamp.nanoseconds / 1e9
        before = self._checked_at
        self._checked_at = now
        self._checks += 1
        starting = self._checks * PERIOD < START_SECONDS
        faults = self._inbox.faults(may_be_silent=starting or not self._needs_percepts())
        clock_may_yet_start = starting and now == 0
        if now == before and not clock_may_yet_start:
            state = (
                "has stopped"
                if now
                else "has not started: use_sim_time is on, but nothing publishes it"
            )
            faults.insert(0, f"the ROS clock {state}")
        for fault in faults:
            if fault not in self.faults and before is not None:
                self._node.get_logger().warning(fault)
        self.faults = faults if before is not None else []  # Discovery takes a moment.
        self._tell_occupation()
        overruns = sum(seconds > 1 / self._settings.rate for seconds in self._durations)
        self._overruns += overruns
        if self._publisher.get_subscription_count():
            self._publish(stamp, 0.0 if before is None else now - before, overruns)
        self._durations = []
        self._ticks = 0
        if now == before:
            self._tick()

    def _publish(self, stamp: Time, elapsed: float, overruns: int) -> None:
        """`elapsed` and `overruns` are since the last check."""
        statuses = [
            self._cycle_status(elapsed, overruns),
            self._percept_status(),
            self._memory_status(),
        ]
        for action, destination in self._actuator.destinations.items():
            obstacle = self._actuator.obstacle(action)
            statuses.append(self._status(action, obstacle, "ready", server=destination.name))
        array = DiagnosticArray(status=statuses)
        array.header.stamp = stamp.to_msg()
        self._publisher.publish(array)

    def _tell_occupation(self) -> None:
        """It is told once, even with no task, if it lasts from one check to the next."""
        occupation = self._actuator.occupation
        if occupation != self._occupation:
            self._occupation = occupation
            self._occupied_checks = 0
        self._occupied_checks += 1
        if occupation and self._occupied_checks == 2:
            self._node.get_logger().warning(f"sending no goal: {occupation}")

    def _cycle_status(self, elapsed: float, overruns: int) -> DiagnosticStatus:
        stopped = next((fault for fault in self.faults if fault.startswith("the ROS clock")), "")
        return self._status(
            "cycle",
            stopped or (f"{overruns} cycles overran their period" if overruns else ""),
            (self._last.step or f"idle: {self._last.idle}") if self._last else "starting",
            rate=f"{self._ticks / elapsed if elapsed > 0 else 0:.1f}",
            overruns=str(self._overruns),
            longest_seconds=f"{max(self._durations, default=0):.4f}",
        )

    def _percept_status(self) -> DiagnosticStatus:
        snapshot = self._last.snapshot if self._last else None
        if not self._needs_percepts():
            return self._status("percepts", "", "the domain reads none")
        if snapshot is None or snapshot.stamp is None:
            trouble = snapshot.trouble if snapshot else "; ".join(self.faults)
            return self._status("percepts", trouble or "none have come", "", age="inf")
        age = snapshot.time - snapshot.stamp
        stale = "stale" if age > self._settings.stale_after else ""
        scene = snapshot.scene
        hidden = _states(scene, scene.unseen.keys() - scene.missing)
        missing = _states(scene, scene.missing)
        problem = snapshot.trouble or stale
        return self._status(
            "percepts", problem, "fresh", age=f"{age:.3f}", hidden=hidden, missing=missing
        )

    def _memory_status(self) -> DiagnosticStatus:
        unsure = self._last.unsure + self._last.left_taken if self._last else ()
        return self._status("memory", self._recall.trouble or "; ".join(map(str, unsure)), "ok")

    def _status(self, part: str, problem: str, otherwise: str, **values: str) -> DiagnosticStatus:
        return DiagnosticStatus(
            level=DiagnosticStatus.WARN if problem else DiagnosticStatus.OK,
            name=f"{self._node.get_fully_qualified_name()}: {part}",
            message=problem or otherwise,
            values=[KeyValue(key=key, value=value) for key, value in values.items()],
        )


def _states(scene: Scene, keys: Iterable[str]) -> str:
    return "; ".join(map(scene.state, sorted(keys)[:SHOWN_OBJECTS]))
