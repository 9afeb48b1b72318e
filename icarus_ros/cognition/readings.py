"""Steadies perceived quantities against noise."""

from collections.abc import Callable, Collection, Mapping

from icarus_ros.language.model import Fact


class Readings:
    """The `latest` readings of each perceived quantity. None stands for a frame that had no reading.

    A quantity is believed to be the median of 2 * `frames` - 1 readings. So a new value counts once
    that many frames have had it, just as a belief flips.
    """

    def __init__(self, frames: int) -> None:
        self.latest: dict[Fact, tuple[float | None, ...]] = {}
        self._frames = frames
        self._kept = 2 * frames - 1

    @property
    def at_rest(self) -> bool:
        """Whether more frames like the last would change nothing."""
        return all(each == each[-1:] * self._kept for each in self.latest.values())

    def changing(self, objects: Collection[str]) -> bool:
        """Whether a quantity of these objects, or of none, has been steady and now reads otherwise."""
        return any(
            readings[-1] != readings[0] and readings.count(readings[0]) >= self._frames
            for (_, about), readings in self.latest.items()
            if not about or any(name in objects for name in about)
        )

    def add(self, frame: Mapping[Fact, float]) -> None:
        for quantity in [*self.latest, *(each for each in frame if each not in self.latest)]:
            readings = (*self.latest.get(quantity, ()), frame.get(quantity))[-self._kept :]
            if any(reading is not None for reading in readings):
                self.latest[quantity] = readings
            else:
                del self.latest[quantity]

    def take_exact(self, frame: Mapping[Fact, float], is_exact: Callable[[Fact], bool]) -> None:
        """Believe at once what is free of noise."""
        for quantity in filter(is_exact, [*self.latest, *frame]):
            if quantity in frame:
                self.latest[quantity] = (frame[quantity],) * self._kept
            else:
                self.latest.pop(quantity, None)

    def believed(self) -> dict[Fact, float]:
        """A quantity has no value once most of its frames have had none."""
        values = {}
        for quantity, readings in self.latest.items():
            numbers = [reading for reading in readings if reading is not None]
            if len(readings) - len(numbers) < self._frames:
                # The lower median. `statistics` has that too, but is slow to load.
                values[quantity] = sorted(numbers)[(len(numbers) - 1) // 2]
        return values
