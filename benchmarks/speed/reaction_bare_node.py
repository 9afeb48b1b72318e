"""The floor of reaction.py: a bare rclpy node that does the job in its callbacks.

Run as `reaction_bare_node.py CASE`.
"""

import sys

import rclpy
from action_msgs.msg import GoalStatus
from rclpy.action import ActionClient
from rclpy.qos import qos_profile_sensor_data
from reaction_cases import CASES, DOOR_TOPIC, FRAMES_NEEDED, FRAMES_TOPIC, LATCHED, SERVER
from std_msgs.msg import Bool

from icarus_ros.action import Move
from icarus_ros.msg import Percepts


class BareNode:
    """Sends a job's steps in turn. It cancels one when the door opens, and later sends it again."""

    def __init__(self, node, case, server=SERVER):
        self._case = case
        self._places_left = case.places
        self._door_shut = False
        self._in_flight = False
        self._handle = None
        self._place_sent = None
        self._frames_awaited = 0
        self._client = ActionClient(node, Move, server)
        if case.frame_rate:
            node.create_subscription(
                Percepts, FRAMES_TOPIC, self._hear_frame, qos_profile_sensor_data
            )
        else:
            node.create_subscription(Bool, DOOR_TOPIC, self._hear_state, LATCHED)
        # wait_for_server would look only four times a second.
        self._looking = node.create_timer(0.01, self._look_for_server)

    def _look_for_server(self):
        if self._client.server_is_ready():
            self._looking.cancel()
            self._go_on()

    def _hear_state(self, message):
        self._set_door(is_open=message.data)

    def _hear_frame(self, frame):
        door, cart = frame.percepts
        if self._frames_awaited and cart.symbols[0] == self._place_sent:
            self._frames_awaited -= 1
        self._set_door(is_open=door.numbers[0] == 1)

    def _set_door(self, is_open):
        self._door_shut = not is_open
        self._go_on()

    def _go_on(self):
        if self._handle and not self._door_shut:
            self._handle.cancel_goal_async()
            self._handle = None
        busy = self._in_flight or self._frames_awaited or not self._looking.is_canceled()
        if self._places_left and self._door_shut and not busy:
            self._send(self._places_left[0])

    def _send(self, place):
        self._client.send_goal_async(Move.Goal(object=place)).add_done_callback(self._hear_accept)
        self._place_sent = place
        self._in_flight = True
        if self._case.perceives_effects:
            self._frames_awaited = FRAMES_NEEDED

    def _hear_accept(self, future):
        self._handle = future.result()
        self._handle.get_result_async().add_done_callback(self._hear_result)
        self._go_on()

    def _hear_result(self, future):
        self._handle = None
        self._in_flight = False
        if future.result().status == GoalStatus.STATUS_SUCCEEDED:
            self._places_left.pop(0)
        self._go_on()


def main():
    rclpy.init()
    node = rclpy.create_node("bare")
    BareNode(node, CASES[sys.argv[1]])
    rclpy.spin(node)


if __name__ == "__main__":
    main()
