"""What our nodes rely on in their executor, both while it is busy and once it has gone quiet."""

import threading
import time

import pytest
from rclpy.callback_groups import MutuallyExclusiveCallbackGroup
from rclpy.clock import Clock, ClockType
from rclpy.parameter import Parameter
from rclpy.task import Future
from rclpy.time import Time
from std_msgs.msg import Bool
from std_srvs.srv import Trigger

from icarus_ros.ros import executor as executor_module
from icarus_ros.ros.executor import MESSAGES_PER_TURN, NodeExecutor
from icarus_ros.ros.watch import Watch

PATIENCE = 20


class Spinner:
    """A node with our executor. It counts its turns, and the waits that it begins."""

    def __init__(self, node):
        self.node = node
        self.executor = NodeExecutor(node)
        self.turns = 0
        self.waits = 0

    def until(self, condition):
        """Each turn may wait as long as the whole may take, so a wake-up that is lost fails."""
        deadline = time.monotonic() + PATIENCE
        while not condition():
            self.executor.spin_once(PATIENCE)
            self.turns += 1
            assert time.monotonic() < deadline, "it never happened"

    def ticks(self, number, **options):
        """Spin for so many periods of a timer."""
        ticks = []
        timer = self.node.create_timer(0.005, lambda: ticks.append(1), **options)
        self.until(lambda: len(ticks) == number)
        self.node.destroy_timer(timer)

    def client(self, service):
        client = self.node.create_client(Trigger, service)
        assert client.wait_for_service(PATIENCE)
        return client


@pytest.fixture(params=[float("inf"), 0.0], ids=["busy", "quiet"])
def spinner(request, graph, monkeypatch):
    monkeypatch.setattr(executor_module, "QUIET_SECONDS", request.param)
    spinner = Spinner(graph.node)
    wait = Watch.wait

    def counted(watch, seconds):
        spinner.waits += 1
        return wait(watch, seconds)

    monkeypatch.setattr(Watch, "wait", counted)
    yield spinner
    spinner.executor.shutdown()
    graph.executor.add_node(graph.node)


def test_every_kind_of_callback_runs_in_the_spinning_thread(spinner):
    node = spinner.node
    threads = {}

    def note(kind, answer=None):
        threads[kind] = threading.current_thread()
        return answer

    spinner.ticks(2)  # What is made after the first wait is watched too.
    guard = node.create_guard_condition(lambda: note("guard"))
    node.create_subscription(Bool, "topic", lambda _: (note("subscription"), guard.trigger()), 1)
    node.create_service(Trigger, "service", lambda _, response: note("service", response))
    spinner.client("service").call_async(Trigger.Request()).add_done_callback(
        lambda _: note("future")
    )
    node.create_publisher(Bool, "topic", 1).publish(Bool())
    spinner.until(lambda: len(threads) == 4)
    assert set(threads.values()) == {threading.current_thread()}


def test_a_flood_on_one_topic_starves_no_timer_service_or_client(spinner):
    node = spinner.node
    publisher = node.create_publisher(Bool, "flood", 100)
    heard = []

    def hear(message):
        heard.append(message)
        publisher.publish(Bool())
        publisher.publish(Bool())

    node.create_subscription(Bool, "flood", hear, 100)
    node.create_service(Trigger, "service", lambda _, response: response)
    publisher.publish(Bool())
    spinner.until(lambda: len(heard) > 100)
    spinner.until(spinner.client("service").call_async(Trigger.Request()).done)
    spinner.ticks(3)
    assert len(heard) <= MESSAGES_PER_TURN * spinner.turns


def test_a_guard_condition_comes_after_the_messages_that_were_waiting(spinner):
    node = spinner.node
    order = []
    guard = node.create_guard_condition(lambda: order.append("guard"))
    node.create_subscription(Bool, "topic", lambda _: order.append("message"), 10)
    publisher = node.create_publisher(Bool, "topic", 10)
    for _ in range(3):
        publisher.publish(Bool())
    assert publisher.wait_for_all_acked()
    guard.trigger()
    spinner.until(lambda: len(order) == 4)
    assert order == ["message", "message", "message", "guard"]


def test_a_coroutine_keeps_its_group_waiting_and_goes_on_in_the_turn_that_frees_it(spinner):
    awaited = []

    async def serve(_, response):
        awaited.append(Future(executor=spinner.executor))
        await awaited[-1]
        return response

    group = MutuallyExclusiveCallbackGroup()
    spinner.node.create_service(Trigger, "slow", serve, callback_group=group)
    client = spinner.client("slow")
    first = client.call_async(Trigger.Request())
    client.call_async(Trigger.Request())
    spinner.until(lambda: awaited)
    spinner.turns = 0
    spinner.ticks(10)
    assert len(awaited) == 1
    assert spinner.turns < 30  # The second request does not end every wait.

    def free():
        timer.cancel()
        awaited[0].set_result(None)

    timer = spinner.node.create_timer(0.005, free)
    spinner.until(lambda: first.done() and len(awaited) == 2)
    awaited[1].set_result(None)
    spinner.ticks(1)


def test_a_task_from_another_thread_ends_the_wait(spinner):
    done = []
    threading.Timer(0.02, spinner.executor.create_task, [done.append, 1]).start()
    spinner.until(lambda: done)


def test_a_subscription_that_is_destroyed_with_a_message_waiting_is_passed_over(spinner):
    node = spinner.node
    heard = []

    def hear(message):
        heard.append(message)
        for subscription in subscriptions:
            node.destroy_subscription(subscription)

    subscriptions = [node.create_subscription(Bool, "topic", hear, 1) for _ in range(3)]
    node.create_publisher(Bool, "topic", 1).publish(Bool())
    spinner.until(lambda: heard)
    spinner.ticks(2)
    assert len(heard) == 1
    assert node.count_subscribers("topic") == 0


def test_a_callbacks_error_is_raised(spinner):
    spinner.node.create_subscription(Bool, "topic", lambda _: 1 / 0, 1)
    spinner.node.create_publisher(Bool, "topic", 1).publish(Bool())
    with pytest.raises(ZeroDivisionError):
        spinner.until(lambda: False)


def test_a_timer_on_simulated_time_costs_no_turns_while_that_stands_still(spinner):
    node = spinner.node
    node.set_parameters([Parameter("use_sim_time", value=True)])
    ticks = []
    node.create_timer(1e-6, lambda: ticks.append(1))
    spinner.ticks(10, clock=Clock(clock_type=ClockType.STEADY_TIME))
    assert not ticks
    assert spinner.turns < 30
    node.get_clock().set_ros_time_override(Time(seconds=1, clock_type=ClockType.ROS_TIME))
    spinner.until(lambda: ticks)


@pytest.mark.parametrize("spinner", [0.0], indirect=True)
def test_a_quiet_node_begins_no_wait_for_each_timer(spinner):
    spinner.ticks(30)
    assert spinner.waits < 15
