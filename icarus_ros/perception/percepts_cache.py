"""Keeps what one serialised `Percepts` message has shown of the next, so that little is decoded."""

from dataclasses import dataclass

from icarus_ros.cognition.scene import Scene
from icarus_ros.language.percepts import Percept
from icarus_ros.messages.percepts_layout import Layout
from icarus_ros.perception.config import PerceptionConfig
from icarus_ros.perception.repeats import Repeats


@dataclass(slots=True)
class SerialisedPercepts:
    """A message with its layout, compared with the layout of the `previous` message.

    `changed` has the indices of the entries whose symbols are new. It is None if the two messages
    differ in more than their numbers and symbols, or if this is the first.
    """

    data: bytes
    layout: Layout
    previous: Layout | None
    changed: list[int] | None

    @property
    def stamp(self) -> float | None:
        return self.layout.stamp(self.data) or None

    def percepts(self) -> list[Percept]:
        return self.layout.percepts(self.data)


class PerceptsCache:
    """The layout of the last message, and the run of `Repeats` that is under way, if any."""

    def __init__(self, config: PerceptionConfig) -> None:
        self._config = config
        self._layout: Layout | None = None
        self._repeats: Repeats | None = None

    def read(self, data: bytes) -> SerialisedPercepts:
        """Find the next message's layout. Raises `IcarusError` if it makes no sense."""
        previous = self._layout
        if previous and previous.fits(data):
            return SerialisedPercepts(data, previous, previous, [])
        self._layout = Layout(data, previous)
        changed = self._layout.other_symbols(previous) if previous else None
        return SerialisedPercepts(data, self._layout, previous, changed)

    def start_repeats(self, message: SerialisedPercepts, now: float) -> None:
        """Begin a run with a message in which every object is seen, at a plausible pose."""
        self._repeats = Repeats(message.layout, message.data, now, self._config)

    def repeat(self, message: SerialisedPercepts, now: float) -> Scene | None:
        """The scene of a message that goes on with the run. None if it must be decoded."""
        repeats = self._repeats
        if repeats is None or repeats.layout is not message.previous or message.changed is None:
            return None
        if message.layout is not repeats.layout:
            repeats = repeats.with_symbols(message.layout, message.changed)
        scene = repeats.scene(message.data, now)
        if scene is not None:
            self._repeats = repeats
        return scene

    def end_repeats(self) -> Repeats | None:
        """End the run. Returns it if any of its messages was not decoded."""
        repeats = self._repeats
        self._repeats = None
        if repeats and len(repeats.arrivals) > 1:
            return repeats
        return None
