"""Says which of a world's events are due."""

import math
from collections.abc import Iterable

from icarus_ros.sim.scripted.script import WorldEvent
from icarus_ros.sim.scripted.servers import SAME_TIME
from icarus_ros.sim.scripted.true_scene import TrueScene


class Timeline:
    """The events that are still to come. One with a condition comes once each time that begins to hold."""

    def __init__(self, events: Iterable[WorldEvent]) -> None:
        events = list(events)
        self._conditional = [event for event in events if event.when]
        self._due = {event: event.at for event in events if event.when is None}
        self._holding: set[WorldEvent] = set()
        self._tested: object = None

    @property
    def coming(self) -> list[WorldEvent]:
        """Those that will happen unless the scene changes first."""
        return list(self._due)

    @property
    def next_change(self) -> float:
        return min(self._due.values(), default=math.inf)

    def take_due(self, scene: TrueScene, now: float) -> list[WorldEvent]:
        """By their times, and then in the order in which they were written."""
        self.test_conditions(scene, now)
        due = [event for event, time in self._due.items() if time <= now + SAME_TIME]
        due.sort(key=self._due.__getitem__)
        for event in due:
            del self._due[event]
        return due

    def test_conditions(self, scene: TrueScene, now: float) -> None:
        if scene.objects is self._tested:
            return
        self._tested = scene.objects
        for event in self._conditional:
            holds = event.when is not None and event.when.value(scene.look())
            if holds and event not in self._holding:
                self._holding.add(event)
                self._due[event] = now + event.after
            elif not holds:
                self._holding.discard(event)
                self._due.pop(event, None)
