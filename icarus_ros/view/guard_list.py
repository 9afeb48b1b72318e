"""The state of each of a domain's guards, at one moment."""

from collections.abc import Iterator
from typing import Any

from icarus_ros.cognition.execution.halting import Halt, find_halt, guard_in_words
from icarus_ros.cognition.value.trees import BoundGuard, Tree, guards_over
from icarus_ros.view.replay import Replay

MAX_GUARDS = 30


def describe_guards(replay: Replay) -> list[dict[str, Any]]:
    """A guard about a skill's objects has a state only for the steps that are under way or best placed.

    Each is checked as it would be before a step. Those that halt come first.
    """
    agent = replay.agent
    domain = agent.compiled.domain
    situation = agent.situation
    if situation is None or not domain.has_guards:
        return []
    task = agent.executor.task
    predictor = task.predictor if task else agent.predictor_for(None)
    steps: dict[BoundGuard, Tree] = {}
    for path in _paths(replay):
        for guard in guards_over(path):
            steps.setdefault(guard, path[0])
    unbound = []
    for skill in domain.decompositions:
        for written in skill.guards:
            if not written.given:
                steps.setdefault(BoundGuard(written, ()), Tree(skill, (), (), 0.0, 0.0))
            elif all(guard.guard != written for guard in steps):
                unbound.append(guard_in_words(written.conditions, {}))
    rows = {}
    for guard, step in list(steps.items())[:MAX_GUARDS]:
        text = guard_in_words(guard.conditions, guard.bindings)
        rows[text] = _row(text, find_halt(step, [guard], predictor, situation))
    rows |= {text: {"text": text, "state": "unused", "reason": ""} for text in unbound}
    return sorted(rows.values(), key=lambda row: (not row["reason"], row["state"], row["text"]))


def _paths(replay: Replay) -> Iterator[tuple[Tree, ...]]:
    task = replay.agent.executor.task
    trees = [activity.tree for activity in task.activities] if task else []
    cycle = replay.replayed
    best = cycle.running or next(iter(cycle.candidates), None)
    for tree in [*trees, best.tree] if best else trees:
        yield from tree.paths()


def _row(text: str, halt: Halt | None) -> dict[str, Any]:
    if halt is None:
        return {"text": text, "state": "holds", "reason": ""}
    return {"text": text, "state": "false" if halt.is_denied else "unknown", "reason": halt.reason}
