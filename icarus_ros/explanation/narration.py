"""Cycles in words, for a person reading the log."""

import logging
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from icarus_ros.cognition.attempts import Attempt, Start, Verdict
from icarus_ros.cognition.cycle import Assign, Cycle, QueuedTask, Result, Tell
from icarus_ros.cognition.recorded_decisions import Cancelled, Decided, Ended, Judged, Started
from icarus_ros.cognition.scene import Scene
from icarus_ros.cognition.value.trees import PLAN, Candidate
from icarus_ros.language.facts import freed_by
from icarus_ros.language.text import abridged, fold

QUIET_SECONDS = 0.5
LASTING_SECONDS = 1.0
SHOWN_OBJECTS = 8
SHOWN_STEPS = 20

_READING = re.compile(r"(?<= is )-?\d[\d.e+-]*")


class _Sighting(NamedTuple):
    """An unseen object's state in words, and since when it has been in that."""

    state: str
    since: float


class _Told(NamedTuple):
    """The state that was last told of an unseen object, and the name that it was told under."""

    state: str
    name: str


class StateChanges:
    """Finds the objects that have been hidden or missing for `lasting` seconds, and what came of them."""

    def __init__(self, lasting: float) -> None:
        self._lasting = lasting
        self._last = Scene({})
        self._unseen: dict[str, _Sighting] = {}
        self._told: dict[str, _Told] = {}

    def update(self, scene: Scene, now: float) -> list[str]:
        """What has changed, as in `b is hidden (under a)`."""
        if scene is self._last and not scene.unseen:
            return []
        changes = [*self._gone_at_once(scene), *self._no_longer_unseen(scene)]
        self._last = scene
        before = self._unseen
        self._unseen = {}
        for key, unseen in sorted(scene.unseen.items()):
            sighting = before.get(key)
            if sighting is None or sighting.state != str(unseen):
                sighting = _Sighting(str(unseen), now)
            self._unseen[key] = sighting
            news = _Told(sighting.state, scene.spell(key))
            if abs(now - sighting.since) >= self._lasting and self._told.get(key) != news:
                self._told[key] = news
                changes.append(scene.state(key))
        return changes

    def _gone_at_once(self, scene: Scene) -> Iterator[str]:
        if self._last.objects != scene.objects:
            for percept in self._last.percepts():
                key = fold(percept.name)
                if key not in scene and key not in self._told:
                    yield f"{percept.name} is gone"

    def _no_longer_unseen(self, scene: Scene) -> Iterator[str]:
        for key in sorted(self._told.keys() - scene.unseen.keys()):
            name = self._told.pop(key).name
            yield f"{name} is seen again" if key in scene else f"{name} is gone"


class Narrator:
    """Says what was chosen and why, how attempts and tasks ended, and why the agent is idle.

    A reason to idle or for a step to wait is told once, and only if it lasts.
    So is an object's going out of sight.
    """

    def __init__(self) -> None:
        self._since: dict[str, float | None] = {}
        """When each of the present reasons came up. None once it has been told."""
        self._all_told: list[str] | None = None
        """The last cycle's reasons, if none of them remains to be told."""
        self._queue: dict[str, QueuedTask] = {}
        self._states = StateChanges(LASTING_SECONDS)

    def tell(self, cycle: Cycle) -> Iterator[tuple[int, str]]:
        """Lines for the log, each with its `logging` level."""
        changes = self._states.update(cycle.snapshot.scene, cycle.snapshot.time)
        if changes:
            yield logging.INFO, "; ".join(abridged(changes, SHOWN_OBJECTS))
        for request in cycle.requests:
            freed = freed_by(request.facts) if isinstance(request, Tell) else None
            if freed:
                yield logging.INFO, f"freed {' and '.join(sorted(freed))}, as told"
        for attempt in cycle.attempts:
            yield _verdict_line(attempt)
            for unsure in cycle.unsure:
                if unsure.attempt == attempt.id:
                    yield logging.WARNING, str(unsure)
        if cycle.requests or cycle.queue or self._queue:
            for line in self._about_tasks(cycle):
                yield logging.INFO, line
        for cancel in cycle.cancels:
            yield logging.WARNING, f"cancelling {cancel.step}: {cancel.reason}"
        if cycle.extension:
            yield logging.INFO, f"to follow the steps in flight, {_why(cycle, cycle.extension)}"
        if cycle.started:
            is_first_step = not cycle.activity_of(cycle.started.attempt).done
            if cycle.running and is_first_step and not cycle.running.tree.under_way:
                yield logging.INFO, _why(cycle, cycle.running)
            yield logging.INFO, f"starting {cycle.started.step}{_beside(cycle, cycle.started)}"
        for end in cycle.endings:
            level = logging.WARNING if end.result is Result.FAILED else logging.INFO
            yield level, f"task {end.result.value} {account(end.attempts, end.seconds, end.reason)}"
        lines = [f"idle: {cycle.idle}"] if cycle.idle else []
        lines += [str(each) for each in cycle.waiting if each.reason not in cycle.idle]
        if lines != self._all_told:
            for line in self._lasting(lines, cycle.snapshot.time):
                yield logging.INFO, line

    def _about_tasks(self, cycle: Cycle) -> Iterator[str]:
        """The tasks that have been given, queued, taken from the queue, or suspended."""
        given = {each.id: each.task for each in cycle.requests if isinstance(each, Assign)}
        waited = self._queue.get(cycle.task)
        if not (given or waited or len(cycle.queue) != len(self._queue)):
            return
        self._queue = {queued.id: queued for queued in cycle.queue}
        for task_id, task in given.items():
            if task_id == cycle.task or not task.queue:
                yield f"task: {task}"
            elif task_id in self._queue:
                yield f"queued, with priority {task.priority}: {task}"
                present = cycle.present
                if present and present.maintain and task.priority <= present.priority:
                    yield "it waits behind a maintained task, which never ends; give it a higher priority"
        if waited:
            yield f"{'resuming the task' if waited.suspended else 'task'}: {waited.task}"
        if cycle.task in self._queue:
            yield f"suspending the task for a more urgent one: {self._queue[cycle.task].task}"

    def _lasting(self, lines: list[str], now: float) -> Iterator[str]:
        """Each line once, when it has lasted. Noise in a reading makes no new line."""
        keys = {_READING.sub("", line): line for line in lines}
        self._since = {key: self._since.get(key, now) for key in keys}
        for key, since in self._since.items():
            if since is not None and abs(now - since) >= QUIET_SECONDS:
                self._since[key] = None
                yield keys[key]
        is_all_told = all(since is None for since in self._since.values())
        self._all_told = lines if is_all_told else None


def narrating(log: Callable[[int, str], object]) -> Callable[[Cycle], None]:
    """An observer that gives each line of a `Narrator` to a log, after its level."""
    narrator = Narrator()

    def narrate(cycle: Cycle) -> None:
        for level, line in narrator.tell(cycle):
            log(level, line)

    return narrate


def account(attempts: int, seconds: float, reason: str) -> str:
    """What follows a task's result."""
    noun = "attempt" if attempts == 1 else "attempts"
    return f"after {attempts} {noun} and {seconds:.1f} s: {reason}"


def in_words(decided: Decided) -> str:
    """For people alone: nothing reads these words back."""
    match decided:
        case Judged(_, step, verdict):
            return f"judge {step} {verdict.value}"
        case Cancelled(_, step):
            return f"cancel {step}"
        case Started(_, step, skill, action):
            within = "" if skill == step else f" of {skill}"
            return f"start {step}{within} with {action}"
        case Ended(_, result):
            return f"end the task as {result.value}"


def figures(candidate: Candidate, scene: Scene) -> dict[str, Any]:
    """A candidate as plain data, under the paper's letters."""
    return {
        "skill": scene.show(candidate.tree.instance),
        "steps": [scene.show(step.instance) for step in candidate.steps],
        "C": candidate.tree.change,
        "B": candidate.during,
        "d": candidate.tree.cycles,
        "A": candidate.value,
    }


def _verdict_line(attempt: Attempt) -> tuple[int, str]:
    fine = attempt.verdict in (Verdict.SUCCEEDED, Verdict.PREEMPTED, Verdict.HALTED)
    line = f"{attempt.step} {attempt.verdict.value} after {attempt.end - attempt.start:.1f} s"
    if attempt.reason:
        line += f": {attempt.reason}"
    return (logging.INFO if fine else logging.WARNING), line


def _beside(cycle: Cycle, started: Start) -> str:
    """The other steps that hold something. A wait that holds nothing is not named."""
    holding = [each.step for each in cycle.activities if each.step and each.resources]
    others = [step.step for step in holding if step.attempt != started.attempt]
    return f", beside {' '.join(others)}" if others else ""


def _why(cycle: Cycle, chosen: Candidate) -> str:
    scene = cycle.snapshot.scene
    planned = chosen.tree.decomposition is PLAN
    line = "chose {skill}: A = {A:.3g}, from reward {C:+.3g} in {d:.0f} cycles"
    line = line.format(**figures(chosen, scene))
    rival = next((each for each in cycle.candidates if each.identity != chosen.identity), None)
    if rival and (rival.value > 0 or not planned):
        name = scene.show(rival.tree.instance)
        if (
            rival.tree.instance == chosen.tree.instance
            and rival.steps[0].instance != chosen.steps[0].instance
        ):
            name += f" from {scene.show(rival.steps[0].instance)}"
        line += f"; a rival, {name}, has A = {rival.value:.3g}"
    if planned:
        steps = [scene.show(step.instance) for step in chosen.steps]
        return f"{line}; its steps are {' '.join(abridged(steps, SHOWN_STEPS))}"
    return f"{line}; not proven best, as {cycle.cut}" if cycle.cut else line
