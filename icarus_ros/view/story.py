"""What happened over a whole recording: its episodes, tasks, choices, attempts and lost beliefs."""

import json
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache

from icarus_ros.cognition.attempts import Attempt, Verdict
from icarus_ros.cognition.cycle import Result
from icarus_ros.cognition.settings import Settings
from icarus_ros.language.domain import parse_domain
from icarus_ros.language.model import Domain
from icarus_ros.language.task import make_task
from icarus_ros.language.text import words_of
from icarus_ros.messages.conversion import Message, read_time
from icarus_ros.replay.upgrades import Json, upgrade_checkpoint

EPISODE = "episode"
TASK = "task"
ENDING = "ending"
INVALID = "invalid"
CHOICE = "choice"
ATTEMPT = "attempt"
LOSS = "loss"
OPERATOR = "operator"

_FINE = (Verdict.SUCCEEDED.value, Verdict.PREEMPTED.value)
_UNPAIRED = 50
_SHOWN_LOSSES = 4
_JUDGED_WITHIN = 600.0
_domain = lru_cache(maxsize=4)(parse_domain)


@dataclass(slots=True)
class Event:
    """It happened in the cycle at `index`, and may be `wrong` or `good`. `question` is worth asking there."""

    index: int
    time: float
    kind: str
    text: str
    reason: str = ""
    question: str = ""
    wrong: bool = False
    good: bool = False


class Story:
    """It is shown each cycle that brought something new, and each attempt, in whichever order those come."""

    def __init__(self) -> None:
        self.events: list[Event] = []
        self.episodes = 0
        self._paused = False
        self._last: Message | None = None
        self._learner = Settings.learner
        self.domain: Domain | None = None
        """The run's, from its first checkpoint on."""
        self._verdicts: deque[tuple[str, Event]] = deque(maxlen=_UNPAIRED)
        self._attempts: deque[Attempt] = deque(maxlen=_UNPAIRED)

    def add_cycle(self, index: int, message: Message) -> None:
        new = self._last is None or self._last.run != message.run
        if new:
            self.domain = None
            self._paused = False
        inputs = json.loads(message.inputs)
        time = read_time(message.header.stamp)
        happened = []
        if new:
            self.episodes += 1
            missed = f"its first {message.number - 1} cycles are missing" * (message.number > 1)
            happened.append(Event(0, 0, EPISODE, f"Episode {self.episodes}", missed))
        if self.domain is None and message.checkpoint:
            happened += self._join(upgrade_checkpoint(json.loads(message.checkpoint)))
        happened += self._attempts_judged(message, time)
        if self._last and not new:
            happened += self._losses(self._last, message)
        # A task that gives way to another ends before that begins.
        endings = list(_endings(message, inputs))
        happened += [event for task, event in endings if task != message.task]
        happened += [event for request in inputs["requests"] for event in self._request(request)]
        happened += self._pauses(inputs["requests"])
        happened += _choices(message, inputs, self._learner)
        happened += [event for task, event in endings if task == message.task]
        for event in happened:
            event.index = index
            event.time = time
        self.events += happened
        self._last = message

    def add_attempt(self, attempt: Attempt) -> None:
        for run, event in reversed(self._verdicts):
            if _pair(run, event, attempt):
                self._verdicts.remove((run, event))
                return
        self._attempts.append(attempt)

    def _join(self, checkpoint: Json) -> Iterator[Event]:
        """The first checkpoint of a run gives its domain, and any task that was under way by then."""
        self.domain = _domain(checkpoint["domain"]["text"], checkpoint["domain"]["source"])
        self._learner = checkpoint["settings"]["learner"]
        if checkpoint["task"]:
            for event in self._request(["assign", "", checkpoint["task"]["task"]]):
                yield replace(event, reason="it was under way by now")

    def _request(self, request: Json) -> Iterator[Event]:
        match request:
            case ["assign", _, fields] if self.domain:
                yield Event(0, 0, TASK, f"Task: {make_task(self.domain, **fields)}")
            case ["invalid", reason]:
                yield Event(0, 0, INVALID, "A task was refused", reason, wrong=True)
            case ["reload", text, source]:
                self.domain = _domain(text, source)
                yield Event(0, 0, OPERATOR, "The domain was reloaded", source)

    def _pauses(self, requests: Json) -> Iterator[Event]:
        """A node that activates itself is paused and resumed before its first cycle, which is no news."""
        reasons = [request[1] for request in requests if request[0] == "pause"]
        if reasons and bool(reasons[-1]) != self._paused:
            self._paused = not self._paused
            yield Event(0, 0, OPERATOR, f"The agent was {'paused' if self._paused else 'resumed'}")

    def _attempts_judged(self, message: Message, time: float) -> Iterator[Event]:
        for decision in (each for each in message.decisions if each.startswith("judge ")):
            step, _, verdict = decision.removeprefix("judge ").rpartition(" ")
            event = Event(0, time, ATTEMPT, f"{step} {verdict}", "", step, verdict not in _FINE)
            if attempt := next(
                (a for a in reversed(self._attempts) if _pair(message.run, event, a)), None
            ):
                self._attempts.remove(attempt)
            else:
                self._verdicts.append((message.run, event))
            yield event

    def _losses(self, before: Message, after: Message) -> Iterator[Event]:
        """Primitive beliefs that no step accounts for."""
        domain = self.domain
        steps = [words_of(step) for step in (before.step, after.step) if step]
        lost = [
            belief
            for belief in sorted(set(before.beliefs).difference(after.beliefs))
            for name, *objects in [words_of(belief)]
            if domain and name in domain.concepts and not domain.concepts[name].derived
            if not any(_accounts_for(domain, step, name, objects) for step in steps)
        ]
        if lost:
            more = f" and {len(lost) - _SHOWN_LOSSES} more" * (len(lost) > _SHOWN_LOSSES)
            text = f"No longer believed: {' '.join(lost[:_SHOWN_LOSSES])}{more}"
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


def _pair(run: str, event: Event, attempt: Attempt) -> bool:
    """Complete a verdict's event from its attempt's record, if this is that."""
    text = f"{attempt.step} {attempt.verdict.value}"
    fits = attempt.id.startswith(run) and event.text == text
    if fits := fits and -1e-3 < event.time - attempt.end < _JUDGED_WITHIN:
        event.text = f"{text} after {attempt.end - attempt.start:.1f} s"
        event.reason = attempt.reason
    return fits


def _choices(message: Message, inputs: Json, learner: str) -> Iterator[Event]:
    """Trees that begin. A step that is tried again is none."""
    starts = any(decision.startswith("start ") for decision in message.decisions)
    if not (starts and message.running and inputs["chosen"]) or message.done or inputs["chosen"][0]:
        return
    chosen = message.running[0]
    reason = f"A = {chosen.value:.3g}"
    if learner != Settings.learner:
        reason = f"by {learner}'s learned values, or to explore"
    elif rival := next((c for c in message.candidates if c.steps != chosen.steps), None):
        reason += f"; a rival, {rival.skill}, has A = {rival.value:.3g}"
    yield Event(0, 0, CHOICE, f"Chose {chosen.skill}", reason, chosen.skill)


def _endings(message: Message, inputs: Json) -> Iterator[tuple[str, Event]]:
    """Each with its task. Format 1 has only the results."""
    results = [
        each.rpartition(" ")[2] for each in message.decisions if each.startswith("end the task")
    ]
    for task, result, reason in inputs.get("endings") or [
        (message.task, each, "") for each in results
    ]:
        text = f"The task {'was ' * (result not in ('succeeded', 'failed'))}{result}"
        wrong = result == Result.FAILED.value
        good = result == Result.SUCCEEDED.value
        yield task, Event(0, 0, ENDING, text, reason, wrong=wrong, good=good)
