"""Finds each attempt in a bag's cycles, with what was perceived before and after it."""

import json
import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from icarus_ros.bags.decoding import decode
from icarus_ros.bags.reader import Bag
from icarus_ros.bags.storage import Topic
from icarus_ros.cognition.attempts import Outcome, Status, Verdict
from icarus_ros.cognition.recorded_decisions import Ended, Judged, Started
from icarus_ros.cognition.settings import Settings
from icarus_ros.language.model import WAIT
from icarus_ros.language.text import words_of
from icarus_ros.messages.conversion import CYCLE, Message
from icarus_ros.replay.inputs import Inputs, read_inputs
from icarus_ros.replay.unlisted import RecordedBeliefs
from icarus_ros.replay.upgrades import upgrade_checkpoint
from icarus_ros.revision.attempt_frames import AttemptFrames, Frame


@dataclass(frozen=True, slots=True)
class BagPosition:
    """A place in a recording. `at` counts its agent's cycles, as the page's `#at` does."""

    bag: Path
    agent: str
    at: int


@dataclass(eq=False)
class RecordedAttempt:
    """An attempt as a bag has it. `step` and `action` are texts.

    It has no `verdict`, or lacks `frames`, if the bag does.
    `beside` names the skills that ran meanwhile. If it overlapped other actions, `neighbours` has
    the words of their steps. `repeats` says that the attempt before it failed at the same step.
    At its `moment` the agent has judged it, and believes what it changed.
    """

    id: str
    origin: str
    step: str
    action: str
    start: Frame
    frames: AttemptFrames
    moment: BagPosition
    repeats: bool
    reported_success: bool = False
    verdict: Verdict | None = None
    beside: set[str] = field(default_factory=set)
    neighbours: set[str] = field(default_factory=set)

    @property
    def skill(self) -> str:
        return words_of(self.step)[0]

    @property
    def waits(self) -> bool:
        return words_of(self.action)[0] == WAIT


def recorded_attempts(bag: Bag) -> Iterator[RecordedAttempt]:
    """Those of all its agents. What cannot be read is added to the bag's `losses`."""
    runs: dict[str, _Run] = {}
    counts: Counter[str] = Counter()
    beliefs: dict[str, RecordedBeliefs] = defaultdict(RecordedBeliefs)

    def follow(topic: Topic, data: bytes) -> list[RecordedAttempt]:
        message = decode(topic, data)
        agent = topic.name.rpartition("/")[0]
        counts[agent] += 1
        believed = beliefs[message.run].follow(message)
        over = []
        run = runs.get(agent)
        if run and (run.id, run.next_number) != (message.run, message.number):
            over = runs.pop(agent).open
            if run.id == message.run:
                bag.losses[f"{bag.path}: cycles are missing, and so may be attempts"] += 1
        if agent not in runs and message.checkpoint and beliefs[message.run].are_complete:
            runs[agent] = _Run(message.checkpoint)
        if agent in runs:
            over += runs[agent].follow(
                message, believed, BagPosition(bag.path, agent, counts[agent])
            )
        return over

    for _, _, attempts in bag.read_bytes(lambda topic: topic.type == CYCLE, follow):
        yield from attempts
    for run in runs.values():
        yield from run.open


class _Run:
    """Unbroken cycles of one agent, from a checkpoint on."""

    def __init__(self, checkpoint: str) -> None:
        data = upgrade_checkpoint(json.loads(checkpoint))
        self.id = ""
        self.next_number = 0
        self.open: list[RecordedAttempt] = []
        self._origin = data["agent"]["origin"]
        self._settings = Settings(**data["settings"])
        tasks = [task for task in (data["task"], *data["queue"]) if task]
        self._goals = {task["id"]: tuple(task["task"]["goal"]) for task in tasks}
        """Of the open tasks, by their ids."""
        self._goal: tuple[str, ...] = ()
        """Of the present task, or else of the last."""
        self._last_end = -math.inf
        self._failed = ""

    def follow(
        self, message: Message, believed: list[str], moment: BagPosition
    ) -> list[RecordedAttempt]:
        """The attempts of which this cycle is the last to say anything."""
        inputs = read_inputs(message)
        self.id = message.run
        self.next_number = message.number + 1
        snapshot = inputs.snapshot
        for kind, *details in inputs.written_requests:
            if kind == "assign":
                task_id, task = details
                self._goals[task_id] = tuple(task["goal"])
        self._goal = self._goals.get(message.task, self._goal)
        stamp = -math.inf if snapshot.stamp is None else snapshot.stamp
        frame = Frame(snapshot.scene, stamp, self._goal, believed)
        self._hear(inputs)
        for decided in inputs.decisions:
            if isinstance(decided, Judged):
                self._judge(decided.step, decided.verdict, snapshot.time, moment)
            elif isinstance(decided, Ended):
                self._goals.pop(decided.task, None)
        for attempt in self.open:
            attempt.frames.see(frame, snapshot.time)
            if (
                attempt.frames.since_end <= self._settings.confirm_frames
                and not attempt.frames.over
            ):
                attempt.moment = moment
        for decided in inputs.decisions:
            if isinstance(decided, Started):
                self._begin(self._attempt_of(decided, frame, snapshot.time, moment))
        over = [attempt for attempt in self.open if attempt.frames.over]
        self.open = [attempt for attempt in self.open if not attempt.frames.over]
        return over

    def _attempt_of(
        self, started: Started, frame: Frame, now: float, moment: BagPosition
    ) -> RecordedAttempt:
        frames = AttemptFrames(self._last_end, self._settings.settle_time)
        frames.see(frame, now)
        return RecordedAttempt(
            id=started.attempt,
            origin=self._origin,
            step=started.step,
            action=started.action,
            start=frame,
            frames=frames,
            moment=moment,
            repeats=started.step == self._failed,
        )

    def _hear(self, inputs: Inputs) -> None:
        for report in inputs.reports:
            if isinstance(report, Outcome) and report.status is not Status.ACCEPTED:
                for attempt in (a for a in self.open if a.id == report.attempt):
                    attempt.reported_success = report.status is Status.SUCCEEDED
                    self._end(attempt, inputs.snapshot.time)

    def _judge(self, step: str, verdict: Verdict, now: float, moment: BagPosition) -> None:
        for attempt in (each for each in self.open if each.step == step):
            if attempt.verdict is None:
                attempt.verdict = verdict
                attempt.moment = moment
                attempt.frames.has_verdict = True
                self._end(attempt, now)
            elif verdict is Verdict.SUCCEEDED and not attempt.frames.displaced:
                attempt.frames.later = None  # What is seen from now on is the retry's doing.
                attempt.frames.over = True
        self._failed = step if verdict is Verdict.FAILED else ""

    def _end(self, attempt: RecordedAttempt, now: float) -> None:
        if attempt.frames.ended_at is not None:
            return
        attempt.frames.ended_at = now
        if not attempt.waits:
            self._last_end = now
        for other in (other for other in self.open if other is not attempt):
            if other.frames.after is None:
                other.beside.add(attempt.skill)
            elif not (attempt.repeats and attempt.step == other.step):
                other.frames.over = True

    def _begin(self, attempt: RecordedAttempt) -> None:
        for other in self.open:
            other.frames.followed = True
            other.frames.displaced |= not (attempt.repeats and attempt.step == other.step)
            if other.frames.ended_at is None:
                other.beside.add(attempt.skill)
                attempt.beside.add(other.skill)
                if not (attempt.waits or other.waits):
                    other.neighbours.update(words_of(attempt.step))
                    attempt.neighbours.update(words_of(other.step))
        self.open.append(attempt)
