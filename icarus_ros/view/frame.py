"""One moment, as the plain data that the page draws."""

import math
from dataclasses import asdict
from typing import Any

from icarus_ros.cognition.scene import Scene
from icarus_ros.cognition.value.rewards import Rewards
from icarus_ros.cognition.value.trees import PLAN
from icarus_ros.language.text import fold, words_of
from icarus_ros.learning.summary import Priors, summary
from icarus_ros.perception.hands import held
from icarus_ros.view.moment import Moment

MAX_ROWS = 300  # Beliefs that are listed. The rest are only counted.


def describe(moment: Moment) -> dict[str, Any]:
    """All that the page shows of one moment."""
    recorded = moment.recorded
    agent = moment.agent
    snapshot = moment.inputs.snapshot
    rewards = agent.predictor_for(moment.task).rewards
    goal = _goal(moment, rewards)
    return {
        "run": recorded.run,
        "time": snapshot.time,
        "rate": agent.settings.rate,
        "goal": [{"text": text, "holds": holds} for text, holds in goal.items()],
        "idle": recorded.idle,
        "trouble": snapshot.trouble,
        "origin": agent.origin,
        "learner": moment.standing.learner,
        "objects": _objects(snapshot.scene),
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


def _goal(moment: Moment, rewards: Rewards) -> dict[str, bool]:
    """Whether each part of the goal holds, by its text."""
    scene = moment.inputs.snapshot.scene
    believed = set(moment.recorded.beliefs)
    parts = rewards.goal.parts(moment.replayed.beliefs)
    unlisted = moment.unlisted
    goal = {
        scene.show(fact): scene.show(fact) in believed or fact in unlisted
        for fact in rewards.goal.facts
    }
    return goal | {text: parts[text] for text in rewards.goal.open_texts}


def _objects(scene: Scene) -> list[dict[str, Any]]:
    in_hand = held(scene)
    objects = []
    for percept in scene.percepts():
        unseen = scene.unseen.get(fold(percept.name))
        if not unseen:
            state = "seen"
        elif unseen.hidden:
            state = "hidden"
        else:
            state = "missing"
        objects.append(
            {
                "kind": percept.kind,
                "name": percept.name,
                "held": fold(percept.name) in in_hand,
                "state": state,
                "unseen": str(unseen) if unseen else "",
                "attributes": dict(percept.attributes),
            }
        )
    return objects


def _tree(moment: Moment) -> dict[str, Any]:
    """The running tree's steps: done, in flight and later. A plan has a cost too, in seconds."""
    recorded = moment.recorded
    later = []
    cost = None
    if recorded.running:
        running = recorded.running[0]
        later = list(running.steps)
        if running.skill == f"({PLAN.name})":
            cost = running.cycles / moment.agent.settings.rate
    # In the cycle that starts a step, the chosen tree still begins with it.
    if moment.inputs.chosen and recorded.step:
        later = later[1:]
    return {
        "skill": recorded.skill,
        "cost": cost,
        "done": recorded.done,
        "step": recorded.step,
        "seconds": moment.inputs.snapshot.time - moment.step_began,
        "later": later,
    }


def _beliefs(moment: Moment, rewards: Rewards) -> dict[str, Any]:
    """The beliefs: first those that pay, then the remembered ones, then the rest."""
    domain = moment.agent.compiled.domain
    rows = []
    for text in moment.recorded.beliefs:
        name, *objects = words_of(text)
        fits = name in domain.concepts and domain.concepts[name].arity == len(objects)
        pays = rewards.paid((name, tuple(objects)), moment.replayed.beliefs) if fits else 0.0
        rows.append({"text": text, "pays": pays, "remembered": name in domain.remembered})
    rows.sort(key=lambda row: (-abs(row["pays"]), not row["remembered"]))
    others = [row["pays"] for row in rows[MAX_ROWS:]]
    others += [rewards.paid(fact, moment.replayed.beliefs) for fact in moment.unlisted]
    rest = {"count": len(others), "pays": math.fsum(others)}
    return {"beliefs": rows[:MAX_ROWS], "other_beliefs": rest}


def _estimates(moment: Moment) -> list[dict[str, Any]]:
    """The estimates as `icarus stats` gives them, with the first guesses."""
    rows = []
    agent = moment.agent
    domain = agent.compiled.domain
    for each in domain.decompositions:
        if not each.action:
            continue
        priors = Priors(each.success, each.duration, agent.settings.prior_weight)
        learned = summary(each.name, each.key, agent.origin, priors, moment.estimates)
        has_namesakes = len(domain.skills[each.name].decompositions) > 1
        line = each.place.line if has_namesakes else None
        rows.append(asdict(learned) | {"line": line, "p0": each.success, "t0": each.duration})
    return rows
