"""The trees that are under way at one moment, and the candidates beside them."""

from typing import Any

from icarus_ros.cognition.cycle import ActivityReport
from icarus_ros.cognition.value.trees import PLAN
from icarus_ros.explanation.standing import Standing
from icarus_ros.replay.inputs import load_inputs
from icarus_ros.replay.recorded_work import read_work
from icarus_ros.view.moment import Moment
from icarus_ros.view.replay import Replay, row_of

MAX_LATER = 50  # Of a tree's steps that are done, and of those to come.

# What a candidate may be, beside a rival.
CHOSEN = "chosen"
RUNNING = "running"
WAITING = "waiting"


def describe_trees(moment: Moment) -> list[dict[str, Any]]:
    """Each has its steps that are done, in flight and `later`, and why any that is due `waits`.

    A step that has outlasted its tree has no skill. A plan has the seconds that it should still take.
    """
    replay = moment.faithful_replay
    trees = _replayed_trees(replay) if replay else _recorded_trees(moment)
    running = moment.recorded.running
    for tree in trees:
        is_plan = (
            tree["skill"] == f"({PLAN.name})" and running and running[0].skill == tree["skill"]
        )
        if is_plan and moment.replay:
            tree["cost"] = running[0].cycles / moment.replay.agent.settings.rate
        tree["unlisted_done"] = max(len(tree["done"]) - MAX_LATER, 0)
        tree["unlisted_later"] = max(len(tree["later"]) - MAX_LATER, 0)
        tree["done"] = tree["done"][-MAX_LATER:]
        tree["later"] = tree["later"][:MAX_LATER]
    return trees


def describe_candidates(moment: Moment, trees: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """First the trees under way, and then their rivals. A tree that was not weighed has no figures."""
    recorded = moment.recorded
    running = row_of(recorded.running[0]) if recorded.running else None
    standing = Standing(list(map(row_of, recorded.candidates)), running=running)
    rows = [row._asdict() | {"role": ""} for row in standing.all_rows]
    if running:
        rows[0]["role"] = _role_of_leader(moment, running.skill, trees)
    unweighed = [
        {"skill": tree["skill"], "steps": [], "role": RUNNING if tree["steps"] else WAITING}
        for tree in trees
        if tree["skill"] and not (running and running.skill == tree["skill"])
    ]
    return [*rows[:1], *unweighed, *rows[1:]] if running else [*unweighed, *rows]


def _role_of_leader(moment: Moment, skill: str, trees: list[dict[str, Any]]) -> str:
    chosen = moment.inputs.chosen
    own = [tree for tree in trees if tree["skill"] == skill]
    if not any(tree["steps"] for tree in own):
        return WAITING if own or chosen else ""
    return CHOSEN if chosen and not chosen[0] else RUNNING


def _tree(skill: str, done: list[str], later: list[str]) -> dict[str, Any]:
    return {"skill": skill, "done": done, "steps": [], "later": later, "waits": [], "cost": None}


def _replayed_trees(replay: Replay) -> list[dict[str, Any]]:
    cycle = replay.replayed
    scene = cycle.snapshot.scene
    task = replay.agent.executor.task
    reports = {each.step.attempt: each for each in cycle.activities if each.step}
    trees = []
    for activity in task.activities if task else ():
        skill = scene.show(activity.tree.instance)
        later = [scene.show(step.instance) for step in activity.tree.steps() if not step.attempt]
        tree = _tree(skill, list(activity.done), later)
        own = [reports.pop(attempt) for attempt in activity.attempts if attempt in reports]
        tree["steps"] = [_step(each, cycle.snapshot.time) for each in own]
        tree["waits"] = [[each.step, each.reason] for each in cycle.waiting if each.skill == skill]
        trees.append(tree)
    for report in reports.values():
        trees.append(_tree("", [], []) | {"steps": [_step(report, cycle.snapshot.time)]})
    return trees


def _step(report: ActivityReport, now: float) -> dict[str, Any]:
    assert report.step
    seconds = now - report.unjudged.start if report.unjudged else None
    return {"text": report.step.step, "seconds": seconds}


def _recorded_trees(moment: Moment) -> list[dict[str, Any]]:
    """A message has the whole of one tree, and only the steps in flight of the others."""
    recorded = moment.recorded
    work = read_work(load_inputs(recorded)["work"])
    steps = [(each.skill, each.step) for each in work.steps] if work else []
    if work is None and recorded.step:
        steps = [(recorded.skill, recorded.step)]
    trees = (
        {recorded.skill: _tree(recorded.skill, list(recorded.done), [])} if recorded.skill else {}
    )
    for skill, step in steps:
        trees.setdefault(skill, _tree(skill, [], []))["steps"].append(
            {"text": step, "seconds": None}
        )
    for running in recorded.running:
        if running.skill in trees:
            # In the cycle that starts a step, the chosen tree still begins with it.
            has_begun = bool(moment.inputs.chosen and recorded.step)
            trees[running.skill]["later"] = list(running.steps[1:] if has_begun else running.steps)
    return list(trees.values())
