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
    running_step = agent.running_step.execution.attempt if agent.running_step else None
    return {
        "index": moment.index,
        "time": cycle.snapshot.time,
        "number": cycle.number,
        "task": str(agent.running_task.task) if agent.running_task else "",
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
        "flight": running_step and {"step": running_step.step, "start": running_step.start},
        "estimates": _estimates(moment),
    }


def _around(moment: Moment) -> list[Attempt]:
    """The attempts nearest in time."""
    now = moment.cycle.snapshot.time
    return sorted(moment.attempts, key=lambda attempt: abs(attempt.start - now))[:40]


def _estimates(moment: Moment) -> list[dict[str, Any]]:
    rows, weight = [], moment.agent.settings.prior_weight
    for decomposition in (
        decomposition
        for decomposition in moment.agent.compiled.domain.decompositions
        if decomposition.action
    ):
        tally = moment.estimates.tally(decomposition.key)
        p, t = tally.estimate(decomposition.success, decomposition.duration, weight)
        priors = {"p0": decomposition.success, "t0": decomposition.duration}
        rows.append(
            {"skill": decomposition.name, "attempts": tally.attempts, "p": p, "t": t, **priors}
        )
    return rows
