"""What happened over a whole recording: its episodes, tasks, choices, attempts and lost beliefs."""

import json
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from icarus_ros.cognition.attempts import Attempt, Verdict
from icarus_ros.cognition.cycle import Result
from icarus_ros.cognition.recorded_decisions import Ended, Judged, Started
from icarus_ros.cognition.settings import Settings
from icarus_ros.explanation.narration import account
from icarus_ros.language.model import Domain
from icarus_ros.language.task import make_task
from icarus_ros.language.text import abridged, fold, words_of
from icarus_ros.messages.conversion import Message, read_time
from icarus_ros.replay.codec import Json
from icarus_ros.replay.inputs import load_inputs, read_decisions, recorded_domain
from icarus_ros.replay.unlisted import ChangedTexts, changed_texts
from icarus_ros.replay.upgrades import upgrade_checkpoint

EPISODE = "episode"
TASK = "task"
ENDING = "ending"
INVALID = "invalid"
CHOICE = "choice"
ATTEMPT = "attempt"
LOSS = "loss"
OPERATOR = "operator"

_FINE = (Verdict.SUCCEEDED, Verdict.PREEMPTED, Verdict.HALTED)
_UNPAIRED = 50
_SHOWN_LOSSES = 4
_JUDGED_WITHIN = 600.0


@dataclass(slots=True)
class Event:
    """A line of the story, from the cycle at `index`. `question` is worth asking there."""

    index: int
    time: float
    kind: str
    text: str
    reason: str = ""
    question: str = ""
    wrong: bool = False
    good: bool = False


class _Unpaired(NamedTuple):
    """A verdict whose attempt's record has not come yet."""

    judged: Judged
    run: str
    event: Event


class Story:
    """The events of a recording. It is shown each eventful cycle and each attempt, in any order."""

    def __init__(self) -> None:
        self.events: list[Event] = []
        self.episodes = 0
        self._paused = False
        self._last: Message | None = None
        self._learner = Settings.learner
        self.domain: Domain | None = None
        """The run's, from its first checkpoint on."""
        self._verdicts: deque[_Unpaired] = deque(maxlen=_UNPAIRED)
        self._attempts: deque[Attempt] = deque(maxlen=_UNPAIRED)

    def add_cycle(self, index: int, message: Message) -> None:
        new = self._last is None or self._last.run != message.run
        if new:
            self.domain = None
            self._paused = False
        inputs = load_inputs(message)
        decisions = read_decisions(inputs)
        time = read_time(message.header.stamp)
        happened = [self._episode(message)] if new else []
        if self.domain is None and message.checkpoint:
            happened += self._join(upgrade_checkpoint(json.loads(message.checkpoint)))
        for judged in decisions:
            if isinstance(judged, Judged):
                happened.append(self._verdict(judged, message.run, time))
        if self._last and not new:
            happened += self._losses(self._last, message, changed_texts(inputs))
        # A task that gives way to another ends before that begins.
        endings = [each for each in decisions if isinstance(each, Ended)]
        happened += [_ending(each) for each in endings if each.task != message.task]
        happened += [event for request in inputs["requests"] for event in self._request(request)]
        happened += self._pauses(inputs["requests"])
        if any(isinstance(each, Started) for each in decisions):
            happened += _choices(message, inputs["chosen"], self._learner)
        happened += [_ending(each) for each in endings if each.task == message.task]
        for event in happened:
            event.index = index
            event.time = time
        self.events += happened
        self._last = message

    def add_attempt(self, attempt: Attempt) -> None:
        for unpaired in reversed(self._verdicts):
            if _is_record_of(attempt, unpaired.judged, unpaired.run, unpaired.event.time):
                self._verdicts.remove(unpaired)
                _complete(unpaired.event, attempt)
                return
        self._attempts.append(attempt)

    def _episode(self, first: Message) -> Event:
        self.episodes += 1
        missed = f"its first {first.number - 1} cycles are missing" if first.number > 1 else ""
        return Event(0, 0, EPISODE, f"Episode {self.episodes}", missed)

    def _join(self, checkpoint: Json) -> Iterator[Event]:
        """The first checkpoint of a run gives its domain, and any task that was under way by then."""
        self.domain = recorded_domain(checkpoint["domain"]["text"], checkpoint["domain"]["source"])
        self._learner = checkpoint["settings"]["learner"]
        if checkpoint["task"]:
            for event in self._request(["assign", "", checkpoint["task"]["task"]]):
                yield replace(event, reason="it was under way by now")

    def _request(self, request: Json) -> Iterator[Event]:
        match request:
            case ["assign", _, fields] if self.domain:
                task = make_task(self.domain, **fields)
                yield Event(0, 0, TASK, f"{'Queued task' if task.queue else 'Task'}: {task}")
            case ["invalid", reason]:
                yield Event(0, 0, INVALID, "A task was refused", reason, wrong=True)
            case ["reload", text, source]:
                self.domain = recorded_domain(text, source)
                yield Event(0, 0, OPERATOR, "The domain was reloaded", source)

    def _pauses(self, requests: Json) -> Iterator[Event]:
        """A node that activates itself is paused and resumed before its first cycle, which is no news."""
        reasons = [request[1] for request in requests if request[0] == "pause"]
        if reasons and bool(reasons[-1]) != self._paused:
            self._paused = not self._paused
            yield Event(0, 0, OPERATOR, f"The agent was {'paused' if self._paused else 'resumed'}")

    def _verdict(self, judged: Judged, run: str, time: float) -> Event:
        """Its attempt's record, which gives the reason, may have come already or may come later."""
        text = f"{judged.step} {judged.verdict.value}"
        event = Event(
            0, time, ATTEMPT, text, question=judged.step, wrong=judged.verdict not in _FINE
        )
        for attempt in reversed(self._attempts):
            if _is_record_of(attempt, judged, run, time):
                self._attempts.remove(attempt)
                _complete(event, attempt)
                return event
        self._verdicts.append(_Unpaired(judged, run, event))
        return event

    def _losses(self, before: Message, after: Message, unlisted: ChangedTexts) -> Iterator[Event]:
        """Primitive beliefs that no step accounts for."""
        domain = self.domain
        if domain is None:
            return
        steps = [words_of(step) for step in (before.step, after.step) if step]
        lost = []
        kept = set(map(fold, after.beliefs + unlisted.gained))
        for belief in sorted(
            each for each in before.beliefs + unlisted.lost if fold(each) not in kept
        ):
            name, *objects = words_of(belief)
            primitive = name in domain.concepts and not domain.concepts[name].derived
            if primitive and not any(_accounts_for(domain, step, name, objects) for step in steps):
                lost.append(belief)
        if lost:
            text = f"No longer believed: {' '.join(abridged(lost, _SHOWN_LOSSES))}"
            yield Event(0, 0, LOSS, text, "no step of the agent's accounts for that", lost[0], True)


def _accounts_for(domain: Domain, step: list[str], concept: str, objects: list[str]) -> bool:
    """Whether a step is about one of a belief's objects, or says that it deletes such a one."""
    name, *arguments = step
    if not objects or not set(objects).isdisjoint(arguments):
        return True
    decompositions = domain.skills[name].decompositions if name in domain.skills else ()
    return any(
        literal.name == concept and set(literal.terms).isdisjoint(each.parameters)
        for each in decompositions
        for literal in (*each.deletes, *each.clears)
    )


def _is_record_of(attempt: Attempt, judged: Judged, run: str, time: float) -> bool:
    """An old bag does not say which attempt was judged."""
    if judged.attempt:
        return attempt.id == judged.attempt
    alike = attempt.step == judged.step and attempt.verdict is judged.verdict
    return alike and attempt.id.startswith(run) and -1e-3 < time - attempt.end < _JUDGED_WITHIN


def _complete(event: Event, attempt: Attempt) -> None:
    event.text += f" after {attempt.end - attempt.start:.1f} s"
    event.reason = attempt.reason


def _choices(message: Message, recorded_choice: Json, learner: str) -> Iterator[Event]:
    """Of a cycle that starts a step: the tree, if that begins with it."""
    if not (message.running and recorded_choice):
        return
    had_started = recorded_choice[0]
    if had_started:
        return
    chosen = message.running[0]
    rival = next((each for each in message.candidates if each.steps != chosen.steps), None)
    reason = f"A = {chosen.value:.3g}"
    if learner != Settings.learner:
        reason = f"by {learner}'s learned values, or to explore"
    elif rival:
        reason += f"; a rival, {rival.skill}, has A = {rival.value:.3g}"
    yield Event(0, 0, CHOICE, f"Chose {chosen.skill}", reason, chosen.skill)


def _ending(ended: Ended) -> Event:
    """Format 1 has only the result."""
    good = ended.result is Result.SUCCEEDED
    wrong = ended.result is Result.FAILED
    text = (
        f"The task {ended.result.value}" if good or wrong else f"The task was {ended.result.value}"
    )
    reason = "" if ended.attempts is None else account(ended.attempts, ended.seconds, ended.reason)
    return Event(0, 0, ENDING, text, reason, wrong=wrong, good=good)
