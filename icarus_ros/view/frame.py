"""One moment, as the plain data that the page draws."""

from dataclasses import asdict
from typing import Any

from icarus_ros.cognition.value.rewards import Rewards
from icarus_ros.learning.summary import Priors, summary
from icarus_ros.view.belief_list import describe_beliefs
from icarus_ros.view.guard_list import describe_guards
from icarus_ros.view.moment import NO_REPLAY, Moment
from icarus_ros.view.replay import Replay
from icarus_ros.view.scene_objects import describe_objects
from icarus_ros.view.tree_list import describe_candidates, describe_trees

MAX_QUEUED = 20  # Tasks that are listed. The rest are only counted.

_UNFAITHFUL = (
    "This version would have decided otherwise than the recorded one, so only a part is known."
)


def describe(moment: Moment, search: str = "") -> dict[str, Any]:
    """All that the page shows of one moment. What is not known is None, and `unknown` says why."""
    recorded = moment.recorded
    snapshot = moment.inputs.snapshot
    replay = moment.replay
    faithful = moment.faithful_replay
    rewards = replay.agent.predictor_for(replay.task).rewards if replay else None
    goal = _goal(replay, rewards) if replay and rewards else {}
    standing = replay.standing if replay else None
    trees = describe_trees(moment)
    return {
        "index": moment.index,
        "position": moment.position,
        "is_newest": moment.is_newest,
        "episode": moment.episode,
        "run": recorded.run,
        "number": recorded.number,
        "time": snapshot.time,
        "unknown": "" if faithful else _UNFAITHFUL if replay else NO_REPLAY,
        "events": moment.events,
        "has_task": bool(recorded.task),
        "task_text": str(replay.task) if replay and replay.task else "",
        "task": moment.task,
        "goal": [{"text": text, "holds": holds} for text, holds in goal.items()],
        "queue": _queue(faithful) if faithful else None,
        "trees": trees,
        "idle": recorded.idle,
        "trouble": snapshot.trouble,
        "guards": describe_guards(faithful) if faithful else None,
        "origin": replay.agent.origin if replay else "",
        "objects": describe_objects(snapshot.scene, replay),
        "reward": recorded.reward,
        "goal_reward": rewards.goal_reward if rewards and goal and all(goal.values()) else 0.0,
        **describe_beliefs(moment, rewards, search),
        "learner": standing.learner if standing else "",
        "after": standing.after if standing else "" if moment.inputs.chosen else recorded.step,
        "candidates": describe_candidates(moment, trees),
        "cut": recorded.cut,
        "estimates": _estimates(replay) if replay else None,
    }


def _goal(replay: Replay, rewards: Rewards) -> dict[str, bool]:
    """Whether each part of the goal holds, by its text."""
    scene = replay.inputs.snapshot.scene
    believed = set(replay.recorded.beliefs)
    parts = rewards.goal.parts(replay.replayed.beliefs)
    unlisted = replay.unlisted
    goal = {
        scene.show(fact): scene.show(fact) in believed or fact in unlisted
        for fact in rewards.goal.facts
    }
    return goal | {text: parts[text] for text in rewards.goal.open_texts}


def _queue(replay: Replay) -> dict[str, Any]:
    """With what keeps an urgent task waiting, if anything does."""
    cycle = replay.replayed
    tasks = [
        {"text": str(each.task), "priority": each.task.priority, "suspended": each.suspended}
        for each in cycle.queue[:MAX_QUEUED]
    ]
    reason = next((each.reason for each in cycle.waiting if not each.skill), "")
    return {"tasks": tasks, "count": len(cycle.queue), "reason": reason}


def _estimates(replay: Replay) -> list[dict[str, Any]]:
    """The estimates as `icarus stats` gives them, with the first guesses.

    A skill's model of its features `lags` in the cycle of a verdict, since it is fitted after that.
    """
    rows = []
    agent = replay.agent
    domain = agent.compiled.domain
    for each in domain.decompositions:
        if not each.action:
            continue
        priors = Priors(each.success, each.duration, agent.settings.prior_weight)
        learned = summary(each.name, each.key, agent.origin, priors, replay.estimates)
        has_namesakes = len(domain.skills[each.name].decompositions) > 1
        line = each.place.line if has_namesakes else None
        lags = any(attempt.decomposition == each.key for attempt in replay.replayed.attempts)
        rows.append(
            asdict(learned) | {"line": line, "p0": each.success, "t0": each.duration, "lags": lags}
        )
    return rows
