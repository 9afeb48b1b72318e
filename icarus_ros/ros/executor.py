"""An executor for one node, which spends little on the entities that have nothing to do."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from queue import Empty, SimpleQueue
from typing import Any

from rclpy.executors import Executor, TimeoutException
from rclpy.node import Node
from rclpy.subscription import Subscription
from rclpy.task import Task

from icarus_ros.ros.watch import Entity, Watch

MESSAGES_PER_TURN = 10
"""The most that are taken from one topic, before all else has its turn."""

QUIET_SECONDS = 0.25
"""Once nothing has come for so long, the wait is left open in another thread."""


class NodeExecutor(Executor):  # type: ignore[misc]
    """Runs all of a node's callbacks in the thread that spins it.

    In one turn, each entity that is ready is served. Then the tasks go on. Last come the guard
    conditions that were triggered, and the timers that are due. So a flood on one topic starves nothing.

    Beginning a wait costs as much as an idle cycle. So a quiet node does not begin one after each
    timer: it leaves one open in another thread, and itself only sleeps until the next timer.

    The callback of a subscription, a timer or a guard condition must not be a coroutine.
    """

    def __init__(self, node: Node) -> None:
        self._node = node
        self._watch = Watch(node)
        self._watch_is_outdated = True
        self._thread = ThreadPoolExecutor(1, "watch")
        self._wait_is_open = False
        self._ended_waits: SimpleQueue[Future[set[Entity]]] = SimpleQueue()
        self._last_news = time.monotonic()
        self._blocked: frozenset[Entity] = frozenset()
        """Entities whose callback groups are taken. Their messages would end every wait at once."""
        self._selection = _Selection(node)
        self._unfinished: set[Task] = set()
        super().__init__(context=node.context)
        self.add_node(node)

    def spin_once(self, timeout_sec: float | None = None) -> None:
        """Take one turn, after waiting for up to `timeout_sec` for something to do."""
        ready = self._wait(self._seconds_to_wait(timeout_sec))
        if ready:
            self._last_news = time.monotonic()
            self._serve(ready)
        self._run_tasks()
        guards_called = bool(ready) and self._call_guards(ready)
        timers_called = self._call_timers()
        if guards_called or timers_called:
            self._run_tasks()
        self._note_blocked(ready)

    def create_task(self, callback: Callable[..., Any], *args: Any, **kwargs: Any) -> Task:
        task = super().create_task(callback, *args, **kwargs)
        self._unfinished.add(task)
        self._watch.interrupt()
        return task

    def wake(self) -> None:
        """The node calls this when it has made or destroyed an entity."""
        self._watch_is_outdated = True
        self._watch.interrupt()

    def shutdown(self, timeout_sec: float | None = None) -> bool:
        self._watch.interrupt()
        self._thread.shutdown()
        self._watch.close()
        return bool(super().shutdown(timeout_sec))

    def _seconds_to_wait(self, longest: float | None) -> float | None:
        """Until the next timer. Simulated time passes only with a message, which ends the wait."""
        clock = self._node.get_clock()
        simulated = clock if clock.ros_time_is_active else None
        limits = [] if longest is None else [longest]
        for timer in self._node.timers:
            nanoseconds = timer.time_until_next_call()
            if nanoseconds is None:  # It is cancelled.
                continue
            if nanoseconds <= 0 and self.can_execute(timer):
                return 0.0
            if nanoseconds > 0 and timer.clock is not simulated:
                limits.append(nanoseconds / 1e9)
        return min(limits, default=None)

    def _wait(self, seconds: float | None) -> set[Entity]:
        """The entities that are ready, or none if `seconds` pass first."""
        if not self._wait_is_open:
            if self._watch_is_outdated:
                self._watch_is_outdated = False
                self._watch.update()
            self._watch.prepare(without=self._blocked)
            if seconds == 0 or time.monotonic() - self._last_news < QUIET_SECONDS:
                return self._watch.wait(seconds)
            self._thread.submit(self._watch.wait, None).add_done_callback(self._ended_waits.put)
            self._wait_is_open = True
        try:
            # This costs less than waiting on the future itself.
            ended = self._ended_waits.get(timeout=seconds)
        except Empty:
            return set()
        self._wait_is_open = False
        return ended.result()

    def _note_blocked(self, ready: set[Entity]) -> None:
        if not (ready or self._blocked):
            return
        blocked = frozenset(each for each in ready | self._blocked if not self.can_execute(each))
        if self._wait_is_open and blocked != self._blocked:
            self._watch.interrupt()
        self._blocked = blocked

    def _serve(self, ready: set[Entity]) -> None:
        """Hand over the messages, requests and answers that have come."""
        subscriptions = list(filter(ready.__contains__, self._node.subscriptions))
        for subscription in subscriptions:
            self._deliver(subscription)
        others = ready.difference(subscriptions, self._node.guards)
        if others:
            self._run_handlers(others)

    def _deliver(self, subscription: Subscription) -> None:
        """This is the commonest work, and rclpy would begin a second wait for it."""
        for _ in range(MESSAGES_PER_TURN):
            if subscription not in self._node.subscriptions or not self.can_execute(subscription):
                return
            taken = subscription.handle.take_message(subscription.msg_type, subscription.raw)
            if taken is None:
                return
            message, _ = taken
            subscription.callback(message)

    def _run_tasks(self) -> None:
        """Run the callbacks of futures that are done, and resume the coroutines that can go on."""
        if self._unfinished:
            self._run_handlers(set())
            self._unfinished -= {task for task in list(self._unfinished) if _is_over(task)}

    def _run_handlers(self, entities: set[Entity]) -> None:
        """Have rclpy run its tasks, and take one request or answer for each of `entities`."""
        self._selection.entities = entities
        while True:
            try:
                task, _, _ = self.wait_for_ready_callbacks(0, [self._selection])
            except TimeoutException:
                return
            task()
            task.result()  # It raises what the callback raised.
            if not _is_over(task):
                self._unfinished.add(task)

    def _call_guards(self, ready: set[Entity]) -> bool:
        """Returns whether any was triggered. The wait has used that up, so rclpy would see none."""
        any_was_triggered = False
        for guard in ready.intersection(self._node.guards):
            any_was_triggered = True
            if self.can_execute(guard):
                guard.callback()
            else:
                guard.trigger()
        return any_was_triggered

    def _call_timers(self) -> bool:
        """Returns whether any was due."""
        any_was_due = False
        for timer in self._node.timers:
            if timer.is_ready() and self.can_execute(timer):
                any_was_due = True
                timer.handle.call_timer()  # This only moves it on to its next time.
                timer.callback()
        return any_was_due


class _Selection:
    """A node as rclpy's executor reads it, with only some of its `entities`.

    An entity that an earlier callback has destroyed is left out.
    """

    subscriptions = ()
    timers = ()
    guards = ()

    def __init__(self, node: Node) -> None:
        self._node = node
        self.entities: set[Entity] = set()

    @property
    def clients(self) -> Iterator[Entity]:
        return filter(self.entities.__contains__, self._node.clients)

    @property
    def services(self) -> Iterator[Entity]:
        return filter(self.entities.__contains__, self._node.services)

    @property
    def waitables(self) -> Iterator[Entity]:
        return filter(self.entities.__contains__, self._node.waitables)


def _is_over(task: Task) -> bool:
    return bool(task.done() or task.cancelled())
