"""A recorded cycle as the story and the timeline read it, with no agent to run it again."""

from dataclasses import dataclass

from icarus_ros.cognition.recorded_decisions import Decided, Ended, Judged, Started
from icarus_ros.messages.conversion import Message, read_time
from icarus_ros.replay.codec import Json
from icarus_ros.replay.inputs import load_inputs, read_decisions
from icarus_ros.replay.recorded_work import Work, read_work


@dataclass(slots=True)
class HeardCycle:
    """A `Cycle` message, its inputs as plain data, and its place on the `TimeAxis`.

    So many cycles of its run were `missed` just before it. That is None if it is the first heard of its run.
    """

    message: Message
    index: int
    time: float
    missed: int | None
    inputs: Json
    decisions: list[Decided]
    work: Work | None
    position: float = 0.0
    """It is set once the cycle is known to be readable, and has been put on the axis."""

    @classmethod
    def of(cls, message: Message, index: int, missed: int | None) -> "HeardCycle":
        inputs = load_inputs(message)
        time = read_time(message.header.stamp)
        work = read_work(inputs["work"])
        return cls(message, index, time, missed, inputs, read_decisions(inputs), work)

    @property
    def verdicts(self) -> list[Judged]:
        return [each for each in self.decisions if isinstance(each, Judged)]

    @property
    def endings(self) -> list[Ended]:
        return [each for each in self.decisions if isinstance(each, Ended)]

    @property
    def started(self) -> Started | None:
        return next((each for each in self.decisions if isinstance(each, Started)), None)
