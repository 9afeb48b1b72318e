"""Finds out which of a node's subscriptions, clients, services and the like have something to do."""

from collections.abc import Iterable
from contextlib import ExitStack, suppress
from types import SimpleNamespace
from typing import Any

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.exceptions import InvalidHandle
from rclpy.executors import ConditionReachedException, Executor, TimeoutException
from rclpy.node import Node
from rclpy.waitable import NumberOfEntities, Waitable

Entity = Any
"""A subscription, a guard condition, a client, a service, or a waitable such as an action's client."""


class Watch:
    """Waits for a node's entities, other than its timers. It takes no message and calls no callback.

    rclpy goes through every entity several times for each wait. So it is shown only one, a `_Bundle`.
    """

    def __init__(self, node: Node) -> None:
        self._node = node
        self._executor = Executor(context=node.context)
        self._in_use = ExitStack()
        self._bundles: dict[frozenset[Entity], _Bundle] = {}
        """By the entities that each leaves out."""

    def update(self) -> None:
        """Take note that the node has made or destroyed an entity. No wait may be under way."""
        self._bundles.clear()
        self._in_use.close()

    def prepare(self, without: frozenset[Entity]) -> None:
        """Say which entities the next wait passes over. Only the node's own thread may call this."""
        if without not in self._bundles:
            self._bundles[without] = _Bundle(self._node, without)
            for handle in self._bundles[without].handles:
                self._in_use.enter_context(handle)  # rclpy puts off destroying what is in use.
        self._bundle = self._bundles[without]

    def wait(self, seconds: float | None) -> set[Entity]:
        """The entities that are ready. There are none if the time passes, or after `interrupt`."""
        bundle = self._bundle
        bundle.ready = None
        # The bundle never tells rclpy that it is ready, so each wait ends with one of these.
        with suppress(ConditionReachedException, TimeoutException, InvalidHandle):
            self._executor.wait_for_ready_callbacks(seconds, [bundle.as_node], bundle.has_looked)
        return bundle.ready or set()

    def interrupt(self) -> None:
        """End the wait that is under way, or else the next one. Any thread may call this."""
        self._executor.wake()

    def close(self) -> None:
        self._in_use.close()
        self._executor.shutdown()


class _Bundle(Waitable):  # type: ignore[misc]
    """Many entities as one waitable. After a wait, it has those that are `ready`."""

    def __init__(self, node: Node, without: frozenset[Entity]) -> None:
        super().__init__(ReentrantCallbackGroup())
        self.as_node = SimpleNamespace(
            subscriptions=(), guards=(), timers=(), clients=(), services=(), waitables=[self]
        )
        self.ready: set[Entity] | None = None
        self._kinds = {
            "subscription": _by_address(node.subscriptions, without),
            "guard_condition": _by_address(node.guards, without),
            "client": _by_address(node.clients, without),
            "service": _by_address(node.services, without),
        }
        self._handles = {
            kind: [entity.handle for entity in entities.values()]
            for kind, entities in self._kinds.items()
        }
        self._waitables = [waitable for waitable in node.waitables if waitable not in without]
        self._numbers = NumberOfEntities(
            num_subs=len(self._handles["subscription"]),
            num_gcs=len(self._handles["guard_condition"]),
            num_clients=len(self._handles["client"]),
            num_services=len(self._handles["service"]),
        )
        for waitable in self._waitables:
            self._numbers += waitable.get_num_entities()

    @property
    def handles(self) -> list[Any]:
        """All that must outlast a wait, as context managers."""
        return [handle for each in self._handles.values() for handle in each] + self._waitables

    def has_looked(self) -> bool:
        return self.ready is not None

    def get_num_entities(self) -> NumberOfEntities:
        return self._numbers

    def add_to_wait_set(self, wait_set: Any) -> None:
        for kind, handles in self._handles.items():
            add = getattr(wait_set, f"add_{kind}")
            for handle in handles:
                add(handle)
        for waitable in self._waitables:
            waitable.add_to_wait_set(wait_set)

    def is_ready(self, wait_set: Any) -> bool:
        self.ready = {waitable for waitable in self._waitables if waitable.is_ready(wait_set)}
        for kind, entities in self._kinds.items():
            for address in wait_set.get_ready_entities(kind):
                if address in entities:  # An action's own parts are among them too.
                    self.ready.add(entities[address])
        return False

    def __enter__(self) -> None:
        """The watch keeps the parts in use, from one wait to the next."""

    def __exit__(self, *error: object) -> None:
        pass


def _by_address(entities: Iterable[Entity], without: frozenset[Entity]) -> dict[int, Entity]:
    return {entity.handle.pointer: entity for entity in entities if entity not in without}
