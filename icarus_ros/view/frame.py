"""One moment, as the plain data that the page draws."""

import math
from dataclasses import asdict
from typing import Any

from icarus_ros.cognition.value.rewards import Rewards
from icarus_ros.cognition.value.trees import PLAN
from icarus_ros.language.text import fold, words_of
from icarus_ros.learning.summary import Priors, summary
from icarus_ros.perception.hands import held
from icarus_ros.view.moment import Moment

MAX_ROWS = 300


def describe(moment: Moment) -> dict[str, Any]:
    recorded = moment.recorded
    agent = moment.agent
    snapshot = moment.inputs.snapshot
    scene = snapshot.scene
    rewards = agent.predictor_for(moment.task).rewards
    believed = set(recorded.beliefs)
    parts = rewards.goal.parts(moment.replayed.beliefs)
    goal = {text: text in believed for text in map(scene.show, rewards.goal.facts)}
    goal |= {text: parts[text] for text in rewards.goal.open_texts}
    in_hand = held(scene)
    return {
        "run": recorded.run,
        "time": snapshot.time,
        "rate": agent.settings.rate,
        "goal": [{"text": text, "holds": holds} for text, holds in goal.items()],
        "idle": recorded.idle,
        "trouble": snapshot.trouble,
        "origin": agent.origin,
        "learner": moment.standing.learner,
        "objects": [
            {
                "kind": p.kind,
                "name": p.name,
                "held": fold(p.name) in in_hand,
                "state": ("hidden" if state.hidden else "missing") if state else "seen",
                "unseen": str(state or ""),
                "attributes": dict(p.attributes),
            }
            for p in scene.percepts()
            for state in [scene.unseen.get(fold(p.name))]
        ],
        "reward": recorded.reward,
        "goal_reward": rewards.goal_reward if goal and all(goal.values()) else 0.0,
        **_beliefs(moment, rewards),
        "tree": _tree(moment),
        "waits": [
            {"step": wait.start.step, "seconds": snapshot.time - wait.tracker.attempt.start}
            for wait in agent.executor.supervisor.steps.values()
            if moment.faithful and wait.primitive.decomposition.waits
        ],
        "after": moment.standing.after,
        "candidates": [row._asdict() for row in moment.standing.rows],
        "cut": recorded.cut,
        "estimates": _estimates(moment),
    }


def _tree(moment: Moment) -> dict[str, Any]:
    recorded = moment.recorded
    later = recorded.running[0].steps if recorded.running else []
    planned = recorded.running and recorded.running[0].skill == f"({PLAN.name})"
    return {
        "skill": recorded.skill,
        "cost": recorded.running[0].cycles / moment.agent.settings.rate if planned else None,
        "done": recorded.done,
        "step": recorded.step,
        "seconds": moment.inputs.snapshot.time - moment.step_began,
        # In the cycle that starts a step, the chosen tree still begins with it.
        "later": later[bool(moment.inputs.chosen and recorded.step) :],
    }


def _beliefs(moment: Moment, rewards: Rewards) -> dict[str, Any]:
    """Those that pay come first, then the remembered ones."""
    domain = moment.agent.compiled.domain
    rows = []
    for text in moment.recorded.beliefs:
        name, *objects = words_of(text)
        fits = name in domain.concepts and domain.concepts[name].arity == len(objects)
        pays = rewards.paid((name, tuple(objects)), moment.replayed.beliefs) if fits else 0.0
        rows.append({"text": text, "pays": pays, "remembered": name in domain.remembered})
    rows.sort(key=lambda row: (-abs(row["pays"]), not row["remembered"]))
    rest = {
        "count": len(rows[MAX_ROWS:]),
        "pays": math.fsum(row["pays"] for row in rows[MAX_ROWS:]),
    }
    return {"beliefs": rows[:MAX_ROWS], "other_beliefs": rest}


def _estimates(moment: Moment) -> list[dict[str, Any]]:
    """As `icarus stats` gives them, with the first guesses."""
    rows = []
    agent = moment.agent
    for each in (each for each in agent.compiled.domain.decompositions if each.action):
        priors = Priors(each.success, each.duration, agent.settings.prior_weight)
        learned = summary(each.name, each.key, agent.origin, priors, moment.estimates)
        line = (
            each.place.line if agent.compiled.domain.skills[each.name].decompositions[1:] else None
        )
        rows.append(asdict(learned) | {"line": line, "p0": each.success, "t0": each.duration})
    return rows
