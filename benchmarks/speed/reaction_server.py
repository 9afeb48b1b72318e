"""The mock robot of reaction.py: an action server, a door and a camera, all timed on one clock.

Run as `reaction_server.py CASE`. It prints its client's reaction times as a JSON list of seconds,
and serves until it is stopped.
"""

import json
import random
import sys
import threading
import time
from collections import Counter

import rclpy
from rclpy.action import ActionServer, CancelResponse, GoalResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.task import Future
from reaction_cases import CASES, DOOR_TOPIC, FRAMES_NEEDED, FRAMES_TOPIC, LATCHED, SERVER, WARM_UP
from std_msgs.msg import Bool

from icarus_ros.action import Move
from icarus_ros.msg import Percept, Percepts

STEP_SECONDS = (0.04, 0.14)
"""The range is one tick of 10 Hz wide, or three frames, so a step ends at any phase of both."""

DISCOVERY_SECONDS = 0.2
"""The first step is longer by this, so that DDS has matched every topic when it ends."""

NOISE = 0.001


class ReactionTimes:
    """The seconds from each cause to its reaction. They are printed once there are enough."""

    def __init__(self, samples):
        self._samples = samples
        self._caused_at = None
        self._seconds = []

    def note_cause(self):
        self._caused_at = time.monotonic()

    def note_reaction(self):
        if self._caused_at is None:
            return
        self._seconds.append(time.monotonic() - self._caused_at)
        self._caused_at = None
        if len(self._seconds) == WARM_UP + self._samples:
            print(json.dumps(self._seconds[WARM_UP:]), flush=True)


class Camera:
    """Publishes the door and the cart in frames, from a thread, and notes a frame that is a cause."""

    def __init__(self, node, case, times):
        self.door_open = False
        self.place = None
        self._node = node
        self._case = case
        self._times = times
        self._shown_open = False
        self._frames_at = Counter()
        self._publisher = node.create_publisher(Percepts, FRAMES_TOPIC, 10)
        threading.Thread(target=self._run, daemon=True).start()

    def _run(self):
        due = time.monotonic()
        while True:
            self._publish(self.door_open, self.place)
            due += 1 / self._case.frame_rate
            time.sleep(max(0, due - time.monotonic()))

    def _publish(self, door_open, place):
        door = Percept(kind="door", name="gate", number_names=["open"], numbers=[float(door_open)])
        cart = Percept(
            kind="cart",
            name="trolley",
            number_names=["speed"],
            numbers=[random.gauss(0, NOISE)],
            symbol_names=["place"],
            symbols=[place or "home"],
        )
        frame = Percepts(percepts=[door, cart])
        frame.header.frame_id = "world"
        frame.header.stamp = self._node.get_clock().now().to_msg()

        self._frames_at[place] += 1
        confirms_effect = place is not None and self._frames_at[place] == FRAMES_NEEDED
        denies_guard = door_open and not self._shown_open
        self._shown_open = door_open
        if confirms_effect or denies_guard:
            self._times.note_cause()
        self._publisher.publish(frame)


class MockRobot:
    """Ends each step after a random time, or opens the door then and waits for the cancel."""

    def __init__(self, node, case, server=SERVER):
        self._node = node
        self._case = case
        self._times = ReactionTimes(case.samples)
        self._steps = 0
        self._ending = None
        if case.frame_rate:
            self._camera = Camera(node, case, self._times)
        else:
            self._door = node.create_publisher(Bool, DOOR_TOPIC, LATCHED)
        self._set_door(False)
        self._server = ActionServer(
            node,
            Move,
            server,
            self._execute,
            goal_callback=self._hear_goal,
            cancel_callback=self._hear_cancel,
            callback_group=ReentrantCallbackGroup(),
        )

    def step_seconds(self):
        seconds = random.uniform(*STEP_SECONDS)
        return seconds + DISCOVERY_SECONDS if self._steps == 1 else seconds

    def _hear_goal(self, _):
        if not self._case.opens_door:
            self._times.note_reaction()
        return GoalResponse.ACCEPT

    def _hear_cancel(self, _):
        if self._case.opens_door:
            self._times.note_reaction()
            # In frames the door stays open until it is believed, or it would be a false alarm.
            frames = FRAMES_NEEDED + 1
            seconds = frames / self._case.frame_rate if self._case.frame_rate else 0.02
            self._after(seconds, lambda: self._set_door(False))
            self._ending.set_result(None)
        return CancelResponse.ACCEPT

    async def _execute(self, handle):
        self._steps += 1
        ending = Future(executor=rclpy.get_global_executor())
        self._ending = ending
        if self._case.opens_door:
            self._after(self.step_seconds(), lambda: self._set_door(True))
        else:
            self._after(self.step_seconds(), lambda: ending.set_result(None))
        await ending

        if handle.is_cancel_requested:
            handle.canceled()
            return Move.Result()
        if self._case.perceives_effects:
            self._camera.place = handle.request.object
        else:
            self._times.note_cause()
        handle.succeed()
        return Move.Result()

    def _set_door(self, is_open):
        if self._case.frame_rate:
            self._camera.door_open = is_open
            return
        message = Bool(data=is_open)
        if is_open:
            self._times.note_cause()
        self._door.publish(message)

    def _after(self, seconds, act):
        def fire():
            self._node.destroy_timer(timer)
            act()

        timer = self._node.create_timer(seconds, fire)


def main():
    rclpy.init()
    node = rclpy.create_node("robot")
    MockRobot(node, CASES[sys.argv[1]])
    rclpy.spin(node)


if __name__ == "__main__":
    main()
