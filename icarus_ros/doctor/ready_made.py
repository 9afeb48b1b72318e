"""Whether ready-made percepts come, for a config that has no `perception`."""

from collections.abc import Iterator

from icarus_ros.doctor.expected import Expected
from icarus_ros.doctor.finding import Finding, Relapses, fault, listed, ok
from icarus_ros.doctor.graph import Look, Role
from icarus_ros.doctor.presence import Wanted, presence_fault
from icarus_ros.doctor.traffic import Traffic, remedy_for_lateness, remedy_for_silence, untimed
from icarus_ros.doctor.transforms import Needs
from icarus_ros.messages.conversion import PERCEPTS
from icarus_ros.messages.stamps import StampReader
from icarus_ros.perception.config import PERCEPTS_TOPIC
from icarus_ros.perception.feed import Publishers
from icarus_ros.perception.percepts_reader import PERCEPTS_FIELDS
from icarus_ros.perception.ready_made import ReadyMade
from icarus_ros.perception.timing import Timing


class ReadyMadeCheck:
    """The check of the topic `percepts`. The agent's own perceiver hears it, and names the trouble."""

    def __init__(self, expected: Expected) -> None:
        self.needs: Needs = {}
        self._expected = expected
        self._wanted = Wanted.of(expected, Role.PUBLISHER, PERCEPTS_TOPIC, PERCEPTS)
        self._perceiver = ReadyMade(expected.robot.perception, expected.stale_after)
        self._stamps = StampReader(PERCEPTS_FIELDS, PERCEPTS)
        self._timing = Timing()
        self._traffic = Traffic()
        self._relapses = Relapses()

    def hear(self, topic: str, data: bytes, received: float) -> None:
        self._perceiver.hear(topic, data, received)
        self._timing.hear(self._stamps.read(data) or None, received)
        self._traffic.hear(received)

    def connect(self, topic: str, publishers: Publishers) -> None:
        self._perceiver.connect(topic, publishers)

    def findings(self, look: Look) -> Iterator[Finding]:
        absence = presence_fault(self._wanted, self._expected, look.graph)
        if absence and not self._expected.mission.domain.needs_percepts:
            yield ok(self._wanted.thing, "the domain reads no percepts")
        elif absence:
            remedy = f"{absence.remedy} To read other topics, give the config a `perception`."
            yield fault(absence.thing, absence.words, remedy)
        elif not look.runs:
            yield untimed(self._wanted.thing)
        else:
            yield self._relapses.weigh(self._of_messages(look), look.now)

    def _of_messages(self, look: Look) -> Finding:
        thing = self._wanted.thing
        snapshot = self._perceiver.snapshot(look.now)
        trouble = snapshot.trouble.removeprefix(f"{PERCEPTS_TOPIC}: ")
        if not trouble:
            names = listed(percept.name for percept in snapshot.scene.percepts())
            return ok(thing, f"{self._traffic}; the scene has {names or 'nothing'}")
        if not self._traffic.messages:
            return fault(thing, trouble, remedy_for_silence(self._wanted, look.graph))
        if trouble == snapshot.trouble:  # The messages come in time, and are refused.
            return fault(thing, trouble, "Correct the publisher, or the config's `frame`.")
        remedy = remedy_for_lateness(self._timing, self._traffic, self._expected)
        return fault(thing, f"{trouble} (heard: {self._traffic})", remedy)
