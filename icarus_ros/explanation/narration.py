"""Cycles in words, for a person reading the log."""

import logging
from collections.abc import Iterable, Iterator
from typing import Any

from icarus_ros.cognition.attempts import Cancel, Start, Verdict
from icarus_ros.cognition.cycle import Assign, Cycle, Ending, Result
from icarus_ros.cognition.scene import Scene
from icarus_ros.cognition.value.trees import PLAN, Candidate
from icarus_ros.language.expressions import Value
from icarus_ros.language.text import fold

QUIET_SECONDS = 0.5
LASTING_SECONDS = 1.0
SHOWN_OBJECTS = 8
SHOWN_STEPS = 20


class StateChanges:
    """Finds the objects that have been hidden or missing for `lasting` seconds, and what came of them."""

    def __init__(self, lasting: float) -> None:
        self._lasting = lasting
        self._last = Scene({})
        self._since: dict[str, tuple[str, float]] = {}
        self._told: dict[str, tuple[str, str]] = {}

    def update(self, scene: Scene, now: float) -> list[str]:
        """What has changed, as in `b is hidden (under a)`."""
        last = self._last
        self._last = scene
        left = [] if last.objects == scene.objects else [p.name for p in last.percepts()]
        changes = [
            f"{name} is gone"
            for name in left
            if not (fold(name) in scene or fold(name) in self._told)
        ]
        for key in sorted(self._told.keys() - scene.unseen.keys()):
            changes.append(
                f"{self._told.pop(key)[1]} is {'seen again' if key in scene else 'gone'}"
            )
        states = {key: str(state) for key, state in scene.unseen.items()}
        self._since = {
            key: old if (old := self._since.get(key)) and old[0] == state else (state, now)
            for key, state in states.items()
        }
        for key, (state, since) in sorted(self._since.items()):
            news = state, scene.spell(key)
            if abs(now - since) >= self._lasting and self._told.get(key) != news:
                self._told[key] = news
                changes.append(scene.state(key))
        return changes


class Narrator:
    """Says what was chosen and why, how attempts and tasks ended, and why the agent is idle.

    A reason to idle is told once, and only if it lasts. So is an object's going out of sight.
    """

    def __init__(self) -> None:
        self._idle = ""
        self._since = 0.0
        self._told = False
        self._states = StateChanges(LASTING_SECONDS)

    def tell(self, cycle: Cycle) -> Iterator[tuple[int, str]]:
        """Lines for the log, each with its `logging` level."""
        if changes := self._states.update(cycle.snapshot.scene, cycle.snapshot.time):
            more = f"; and {len(changes) - SHOWN_OBJECTS} more" * (len(changes) > SHOWN_OBJECTS)
            yield logging.INFO, "; ".join(changes[:SHOWN_OBJECTS]) + more
        for attempt in cycle.attempts:
            level = (
                logging.INFO
                if attempt.verdict in (Verdict.SUCCEEDED, Verdict.PREEMPTED)
                else logging.WARNING
            )
            line = (
                f"{attempt.step} {attempt.verdict.value} after {attempt.end - attempt.start:.1f} s"
            )
            yield level, f"{line}: {attempt.reason}" if attempt.reason else line
        for request in cycle.requests:
            if isinstance(request, Assign):
                yield logging.INFO, f"task: {request.task}"
        for command in (*cycle.commands, *cycle.waits):
            match command:
                case Start():
                    if not cycle.done and cycle.running:
                        yield logging.INFO, _why(cycle, cycle.running)
                    yield logging.INFO, f"starting {command.step}"
                case Cancel():
                    yield logging.WARNING, f"cancelling {cycle.step}: {command.reason}"
        for end in cycle.endings:
            level = logging.WARNING if end.result is Result.FAILED else logging.INFO
            yield level, f"task {end.result.value} {account(end)}"
        now = cycle.snapshot.time
        if cycle.idle != self._idle:
            self._idle = cycle.idle
            self._since = now
            self._told = False
        elif cycle.idle and not self._told and abs(now - self._since) >= QUIET_SECONDS:
            self._told = True
            yield logging.INFO, f"idle: {cycle.idle}"


def account(ending: Ending) -> str:
    """What follows a task's result."""
    effort = f"{ending.attempts} attempt{'s' * (ending.attempts != 1)} and {ending.seconds:.1f} s"
    return f"after {effort}: {ending.reason}"


def decisions(cycle: Cycle) -> list[str]:
    """All that a cycle decided, in words that do not depend on when or where it ran."""
    lines = [f"judge {attempt.step} {attempt.verdict.value}" for attempt in cycle.attempts]
    for command in (*cycle.commands, *cycle.waits):
        if isinstance(command, Start):
            action = action_text(command.action, command.arguments)
            within = "" if cycle.skill == command.step else f" of {cycle.skill}"
            lines.append(f"start {command.step}{within} with {action}")
        else:
            lines.append(f"cancel {cycle.step}")
    return lines + [f"end the task as {ending.result.value}" for ending in cycle.endings]


def action_text(action: str, arguments: Iterable[Value]) -> str:
    words = (each if isinstance(each, str) else f"{each:.6g}" for each in arguments)
    return f"({' '.join([action, *words])})"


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


def _why(cycle: Cycle, chosen: Candidate) -> str:
    scene = cycle.snapshot.scene
    line = "chose {skill}: A = {A:.3g}, from reward {C:+.3g} in {d:.0f} cycles"
    rival = next((c for c in cycle.candidates if c.identity != chosen.identity), None)
    line = line.format(**figures(chosen, scene))
    if rival and (rival.value > 0 or chosen.tree.decomposition is not PLAN):
        line += "; a rival, {skill}, has A = {A:.3g}".format(**figures(rival, scene))
    if chosen.tree.decomposition is PLAN:
        steps = [scene.show(step.instance) for step in chosen.steps]
        more = f" and {len(steps) - SHOWN_STEPS} more" * (len(steps) > SHOWN_STEPS)
        return f"{line}; its steps are {' '.join(steps[:SHOWN_STEPS])}{more}"
    return f"{line}; not proven best, as {cycle.cut}" if cycle.cut else line
