"""One moment, as the plain data that the page draws."""

from collections.abc import Sequence
from typing import Any

from icarus_ros.cognition.attempts import Attempt
from icarus_ros.cognition.value.rewards import Rewards
from icarus_ros.cognition.value.trees import PLAN
from icarus_ros.language.text import fold
from icarus_ros.messages.conversion import Message
from icarus_ros.view.moment import Moment

MAX_ROWS = 300
SHOWN_ATTEMPTS = 40


def describe(moment: Moment, attempts: Sequence[Attempt]) -> dict[str, Any]:
    """`attempts` are those of the moment's run."""
    recorded, agent, task = moment.recorded, moment.agent, moment.task
    snapshot, believed = moment.inputs.snapshot, set(recorded.beliefs)
    scene, rewards = snapshot.scene, agent.predictor_for(task).rewards
    paid = sorted((-abs(pays := _pays(text, rewards, moment)), text, pays) for text in believed)
    parts = rewards.goal.parts(moment.replayed.beliefs)
    later = recorded.running[0].steps if recorded.running else []
    planned = recorded.running and recorded.running[0].skill == f"({PLAN.name})"
    chosen = bool(moment.inputs.chosen)
    nearest = sorted(attempts, key=lambda attempt: abs(attempt.start - snapshot.time))
    return {
        "time": snapshot.time,
        "number": recorded.number,
        "task": str(task or ""),
        "goal": [
            {"text": text, "holds": text in believed}
            for text in map(scene.show, rewards.goal.facts)
        ]
        + [{"text": text, "holds": parts[text]} for text in rewards.goal.open_texts],
        "idle": recorded.idle,
        "trouble": snapshot.trouble,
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
        "reward": recorded.reward,
        "beliefs": [{"text": text, "pays": amount} for _, text, amount in paid[:MAX_ROWS]],
        "beliefs_left_out": max(0, len(paid) - MAX_ROWS),
        # In the cycle that starts a step, the chosen tree still begins with it.
        "tree": {
            "skill": recorded.skill,
            "cost": recorded.running[0].cycles / agent.settings.rate if planned else None,
            "done": recorded.done,
            "step": recorded.step,
            "later": later[bool(chosen and recorded.step) :],
        },
        "foreseen": bool(recorded.step and not chosen),
        "candidates": list(map(_candidate, recorded.candidates)),
        "cut": recorded.cut,
        "attempts": list(map(_attempt, nearest[:SHOWN_ATTEMPTS])),
        "flight": {"step": recorded.step, "start": moment.step_began} if recorded.step else None,
        "estimates": _estimates(moment),
    }


def _pays(belief: str, rewards: Rewards, moment: Moment) -> float:
    concept, *objects = fold(belief[1:-1]).split(" ")
    known = moment.agent.compiled.domain.concepts.get(concept)
    fits = known and known.arity == len(objects)
    return rewards.paid((concept, tuple(objects)), moment.replayed.beliefs) if fits else 0.0


def _candidate(message: Message) -> dict[str, Any]:
    figures = {"C": message.change, "B": message.during, "d": message.cycles, "A": message.value}
    return {"skill": message.skill, "steps": message.steps, **figures}


def _attempt(attempt: Attempt) -> dict[str, Any]:
    outcome = {"verdict": attempt.verdict.value, "reason": attempt.reason}
    return {"step": attempt.step, "start": attempt.start, "end": attempt.end, **outcome}


def _estimates(moment: Moment) -> list[dict[str, Any]]:
    rows, weight = [], moment.agent.settings.prior_weight
    for each in (each for each in moment.agent.compiled.domain.decompositions if each.action):
        tally = moment.estimates.tally(each.key)
        p, t = tally.estimate(each.success, each.duration, weight)
        priors = {"p0": each.success, "t0": each.duration}
        rows.append({"skill": each.name, "attempts": tally.attempts, "p": p, "t": t, **priors})
    return rows
