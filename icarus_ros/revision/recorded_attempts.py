"""Finds each attempt in a bag's cycles, with what was perceived before and after it."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from icarus_ros.bags.reader import Bag, decode
from icarus_ros.bags.storage import Topic
from icarus_ros.cognition.attempts import Outcome, Status, Verdict
from icarus_ros.cognition.scene import Scene
from icarus_ros.language.model import WAIT
from icarus_ros.messages.conversion import CYCLE, Message
from icarus_ros.replay.inputs import Inputs, read_inputs
from icarus_ros.replay.upgrades import upgrade_checkpoint

_LONGEST_LAG = 5.0
"""Seconds after an action's end within which a frame of that time must come."""

_START = re.compile(r"start (\(.*?\))(?: of \(.*\))? with (\(\*.*\))", re.DOTALL)
_VERDICT = re.compile(r"judge (\(.*\)) (\w+)", re.DOTALL)


@dataclass(frozen=True, slots=True)
class Moment:
    """A place in a recording. `at` counts its agent's cycles, as the page's `#at` does."""

    bag: Path
    agent: str
    at: int


@dataclass(frozen=True, eq=False)
class Frame:
    """One cycle's scene, with the task's `goal` and what the recorded agent `believed`, as text."""

    scene: Scene
    goal: tuple[str, ...]
    believed: list[str]


@dataclass(eq=False)
class RecordedAttempt:
    """`step` and `action` are texts. It has no `verdict` or no frame `after` if the bag lacks those.

    `before` is its `start`, unless that frame is older than the last action's end. `beside` names the
    skills that ran meanwhile, and `repeats` says that the attempt before it failed at the same step.
    """

    id: str
    origin: str
    step: str
    action: str
    start: Frame
    moment: Moment
    repeats: bool
    before: Frame | None = None
    after: Frame | None = None
    ended_at: float | None = None
    reported_success: bool = False
    verdict: Verdict | None = None
    followed: bool = False
    beside: set[str] = field(default_factory=set)

    @property
    def skill(self) -> str:
        return self.step[1:-1].partition(" ")[0]

    @property
    def waits(self) -> bool:
        return self.action[1:-1].partition(" ")[0] == WAIT


def recorded_attempts(bag: Bag) -> Iterator[RecordedAttempt]:
    """Those of all its agents. What cannot be read is added to the bag's `losses`."""
    runs: dict[str, _Run] = {}
    counts: Counter[str] = Counter()

    def follow(topic: Topic, data: bytes) -> list[RecordedAttempt]:
        message, agent = decode(topic, data), topic.name.rpartition("/")[0]
        counts[agent] += 1
        over = []
        if (run := runs.get(agent)) and run.next != (message.run, message.number):
            over = runs.pop(agent).open
        if agent not in runs and message.checkpoint:
            runs[agent] = _Run(message.checkpoint)
        if run := runs.get(agent):
            over += run.follow(message, Moment(bag.path, agent, counts[agent]))
        return over

    for _, _, attempts in bag.read_bytes(lambda topic: topic.type == CYCLE, follow):
        yield from attempts
    for run in runs.values():
        yield from run.open


class _Run:
    """Unbroken cycles of one agent, from a checkpoint on."""

    def __init__(self, checkpoint: str) -> None:
        data = upgrade_checkpoint(json.loads(checkpoint))
        self.next = "", 0
        self.open: list[RecordedAttempt] = []
        self._origin, self._settle_time = data["agent"]["origin"], data["settings"]["settle_time"]
        self._goal = tuple(data["task"]["task"]["goal"]) if data["task"] else ()
        self._last_end = float("-inf")
        self._failed = ""

    def follow(self, message: Message, moment: Moment) -> list[RecordedAttempt]:
        """The attempts of which this cycle is the last to say anything."""
        inputs = read_inputs(message.inputs)
        self.next, snapshot = (message.run, message.number + 1), inputs.snapshot
        for kind, *details in inputs.written_requests:
            if kind == "assign":
                self._goal = tuple(details[1]["goal"])
        frame = Frame(snapshot.scene, self._goal, message.beliefs)
        self._hear(inputs)
        for judged in filter(None, map(_VERDICT.fullmatch, message.decisions)):
            self._judge(judged[1], Verdict(judged[2]), snapshot.time, moment)
        for started in filter(None, map(_START.fullmatch, message.decisions)):
            name, repeats = f"{message.run}-{message.number:09}", started[1] == self._failed
            self._begin(
                RecordedAttempt(name, self._origin, started[1], started[2], frame, moment, repeats)
            )
        over = [a for a in self.open if self._see(a, frame, snapshot.stamp, snapshot.time)]
        self.open = [attempt for attempt in self.open if attempt not in over]
        return over

    def _hear(self, inputs: Inputs) -> None:
        for report in inputs.reports:
            if isinstance(report, Outcome) and report.status is not Status.ACCEPTED:
                for attempt in (a for a in self.open if a.id == report.attempt):
                    attempt.reported_success = report.status is Status.SUCCEEDED
                    self._end(attempt, inputs.snapshot.time)

    def _judge(self, step: str, verdict: Verdict, now: float, moment: Moment) -> None:
        for attempt in (a for a in self.open if a.step == step and a.verdict is None):
            attempt.verdict, attempt.moment = verdict, moment
            self._failed = step if verdict is Verdict.FAILED else ""
            self._end(attempt, now)

    def _end(self, attempt: RecordedAttempt, now: float) -> None:
        if attempt.ended_at is None:
            attempt.ended_at = now
            self._last_end = self._last_end if attempt.waits else now
            for other in (other for other in self.open if other is not attempt):
                other.beside.add(attempt.skill)

    def _begin(self, attempt: RecordedAttempt) -> None:
        for other in self.open:
            other.followed = True
            if other.ended_at is None:
                other.beside.add(attempt.skill)
                attempt.beside.add(other.skill)
        self.open.append(attempt)

    def _see(self, attempt: RecordedAttempt, frame: Frame, stamp: float | None, now: float) -> bool:
        """Show it a frame, and say whether it needs no more.

        Effects may lag, so it goes on looking for `settle_time`, unless another action has begun.
        """
        if attempt.ended_at is None:
            if attempt.before is None and stamp is not None and stamp >= self._last_end:
                attempt.before = frame
            return False
        if attempt.verdict is None:
            return False
        if stamp is None or stamp < attempt.ended_at:
            return now - attempt.ended_at > _LONGEST_LAG
        attempt.after = frame
        return attempt.followed or stamp - attempt.ended_at >= self._settle_time
