"""One moment, as the plain data that the page draws."""

from typing import Any

from icarus_ros.cognition.attempts import Attempt
from icarus_ros.explanation.narration import figures
from icarus_ros.language.text import fold
from icarus_ros.view.history import Moment

MAX_ROWS = 300
CANDIDATES = 5


def describe(moment: Moment) -> dict[str, Any]:
    cycle, agent = moment.cycle, moment.agent
    scene, beliefs, rewards = cycle.snapshot.scene, cycle.beliefs, cycle.rewards
    paid = sorted(
        (-abs(amount := rewards.paid(fact, beliefs)), scene.show(fact), amount) for fact in beliefs
    )
    later = figures(cycle.running, scene)["steps"] if cycle.running else []
    flight = agent.flight.execution.attempt if agent.flight else None
    return {
        "index": moment.index,
        "time": cycle.snapshot.time,
        "number": cycle.number,
        "task": str(agent.pursuit.task) if agent.pursuit else "",
        "goal": [{"text": scene.show(fact), "holds": fact in beliefs} for fact in rewards.goal],
        "idle": cycle.idle,
        "trouble": cycle.snapshot.trouble,
        "origin": agent.origin,
        "learner": agent.settings.learner,
        "objects": [
            {
                "kind": p.kind,
                "name": p.name,
                "unseen": str(scene.unseen.get(fold(p.name), "")),
                "attributes": dict(p.attributes),
            }
            for p in scene.percepts()
        ],
        "reward": rewards.total(beliefs),
        "beliefs": [{"text": text, "pays": amount} for _, text, amount in paid[:MAX_ROWS]],
        "beliefs_left_out": max(0, len(paid) - MAX_ROWS),
        # In the cycle that starts a step, the chosen tree still begins with it.
        "tree": {
            "skill": cycle.skill,
            "done": cycle.done,
            "step": cycle.step,
            "later": later[bool(cycle.chosen and cycle.step) :],
        },
        "foreseen": bool(cycle.step and not cycle.chosen),
        "candidates": [figures(candidate, scene) for candidate in cycle.candidates[:CANDIDATES]],
        "cut": cycle.cut,
        "attempts": [
            {
                "step": a.step,
                "verdict": a.verdict.value,
                "reason": a.reason,
                "start": a.start,
                "end": a.end,
            }
            for a in _around(moment)
        ],
        "flight": flight and {"step": flight.step, "start": flight.start},
        "estimates": _estimates(moment),
    }


def _around(moment: Moment) -> list[Attempt]:
    """The attempts nearest in time."""
    now = moment.cycle.snapshot.time
    return sorted(moment.attempts, key=lambda attempt: abs(attempt.start - now))[:40]


def _estimates(moment: Moment) -> list[dict[str, Any]]:
    rows, weight = [], moment.agent.settings.prior_weight
    for way in (way for way in moment.agent.knowledge.domain.decompositions if way.action):
        tally = moment.estimates.tally(way.key)
        p, t = tally.estimate(way.success, way.duration, weight)
        priors = {"p0": way.success, "t0": way.duration}
        rows.append({"skill": way.name, "attempts": tally.attempts, "p": p, "t": t, **priors})
    return rows
