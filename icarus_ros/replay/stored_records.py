"""Each record that a checkpoint holds, under keys of its own.

The keys are the format: a field may be renamed, but its key stays. A new key needs an upgrader.
"""

from collections import Counter

from icarus_ros.cognition.attempts import Attempt, Status, Verdict
from icarus_ros.cognition.debounce import Doubt
from icarus_ros.cognition.execution.parked_trees import Parked
from icarus_ros.cognition.execution.planning import Planning
from icarus_ros.cognition.execution.progress import Progress, Wait
from icarus_ros.cognition.execution.retries import Retries
from icarus_ros.cognition.execution.verdicts import ExecutionState
from icarus_ros.cognition.value.trees import PLAN, Tree
from icarus_ros.errors import IcarusError
from icarus_ros.language.model import Domain, Fact
from icarus_ros.language.percepts import Percept
from icarus_ros.learning.tally import Tally
from icarus_ros.replay.upgrades import Json

_WAITS = {
    Wait.IDLE: "idle_since",
    Wait.UNSEEN: "unseen_since",
    Wait.SERVER: "unserved_since",
    Wait.RIVAL: "rival_since",
}


class Misfit(IcarusError):
    """A saved step has no counterpart in the domain."""


def read_fact(data: Json) -> Fact:
    return data[0], tuple(data[1])


def write_tree(tree: Tree, domain: Domain) -> Json:
    name = tree.decomposition.name
    planned = tree.decomposition is PLAN
    return {
        "skill": name,
        "decomposition": None
        if planned
        else domain.skills[name].decompositions.index(tree.decomposition),
        "objects": tree.objects,
        "children": [write_tree(child, domain) for child in tree.children],
        "started": tree.started,
    }


def read_tree(data: Json, domain: Domain) -> Tree:
    """Its reward and duration are not kept: every cycle predicts them afresh."""
    name = data["skill"]
    objects = tuple(data["objects"])
    if data["decomposition"] is None:
        steps = tuple(read_tree(child, domain) for child in data["children"])
        return Tree(PLAN, (), steps, 0.0, 0.0, data["started"])
    found = (
        domain.skills[name].decompositions[data["decomposition"] :] if name in domain.skills else ()
    )
    fits = found and len(found[0].identifying) == len(objects)
    if not fits or (found[0].action and data["children"]):
        raise Misfit(f"the domain has no such {name}")
    children = tuple(read_tree(child, domain) for child in data["children"])
    return Tree(found[0], objects, children, 0.0, 0.0, data["started"])


def write_parked(parked: Parked, domain: Domain) -> Json:
    return {"tree": write_tree(parked.tree, domain), "done": parked.done, "wait": parked.wait}


def read_parked(data: Json, domain: Domain) -> Parked:
    return Parked(read_tree(data["tree"], domain), tuple(data["done"]), read_fact(data["wait"]))


def write_planning(planning: Planning) -> Json:
    return {
        "asked": planning.asked,
        "grounds": planning.grounds,
        "steps": planning.steps,
        "failure": planning.failure,
        "unheeded": planning.unheeded,
        "begun": list(planning.begun.items()),
    }


def read_planning(data: Json) -> Planning:
    steps = tuple(map(read_fact, data["steps"]))
    begun = Counter(dict(data["begun"]))
    return Planning(data["asked"], data["grounds"], steps, data["failure"], data["unheeded"], begun)


def write_retries(retries: Retries) -> Json:
    return {
        "strikes": list(retries.strikes.items()),
        "aside": list(retries.aside.items()),
        "awaiting": list(retries.awaiting.items()),
        "unserved": retries.unserved,
        "aside_since": retries.since,
    }


def read_retries(data: Json) -> Retries:
    return Retries(
        strikes={read_fact(step): count for step, count in data["strikes"]},
        aside={read_fact(step): reason for step, reason in data["aside"]},
        awaiting={read_fact(step): names for step, names in data["awaiting"]},
        unserved=dict(data["unserved"]),
        since=data["aside_since"],
    )


def write_progress(progress: Progress) -> Json:
    return {
        "began": progress.began,
        "asked_at": progress.asked_at,
        "attempts": progress.attempts,
        "carried_out": progress.carried_out,
        "faltered": progress.faltered,
        "unserved_step": progress.unserved_step,
        "cut_short": progress.cut_short,
        **{key: progress.waits.get(wait) for wait, key in _WAITS.items()},
    }


def read_progress(data: Json) -> Progress:
    return Progress(
        began=data["began"],
        asked_at=data["asked_at"],
        attempts=data["attempts"],
        carried_out=data["carried_out"],
        faltered=data["faltered"],
        unserved_step=data["unserved_step"],
        cut_short=data["cut_short"],
        waits={wait: data[key] for wait, key in _WAITS.items() if data[key] is not None},
    )


def write_doubt(doubt: Doubt) -> Json:
    return {
        "needed": doubt.needed,
        "against": doubt.against,
        "calm": doubt.calm,
        "probation": doubt.probation,
    }


def read_doubt(data: Json) -> Doubt:
    return Doubt(
        needed=data["needed"],
        against=data["against"],
        calm=data["calm"],
        probation=data["probation"],
    )


def write_tally(tally: Tally) -> Json:
    return {
        "attempts": tally.attempts,
        "successes": tally.successes,
        "microseconds": tally.microseconds,
        "squares": tally.squares,
    }


def read_tally(data: Json) -> Tally:
    return Tally(
        attempts=data["attempts"],
        successes=data["successes"],
        microseconds=data["microseconds"],
        squares=data["squares"],
    )


def write_attempt(attempt: Attempt) -> Json:
    return {
        "id": attempt.id,
        "skill": attempt.skill,
        "decomposition": attempt.decomposition,
        "arguments": attempt.arguments,
        "objects": [
            {"kind": p.kind, "name": p.name, "attributes": p.attributes, "unseen": p.unseen}
            for p in attempt.objects
        ],
        "features": attempt.features,
        "prior_success": attempt.prior_success,
        "prior_duration": attempt.prior_duration,
        "prior_weight": attempt.prior_weight,
        "origin": attempt.origin,
        "verdict": attempt.verdict.value,
        "reason": attempt.reason,
        "start": attempt.start,
        "end": attempt.end,
    }


def read_attempt(data: Json) -> Attempt:
    return Attempt(
        id=data["id"],
        skill=data["skill"],
        decomposition=data["decomposition"],
        arguments=tuple(data["arguments"]),
        objects=tuple(
            Percept(p["kind"], p["name"], p["attributes"], p["unseen"]) for p in data["objects"]
        ),
        features=data["features"],
        prior_success=data["prior_success"],
        prior_duration=data["prior_duration"],
        prior_weight=data["prior_weight"],
        origin=data["origin"],
        verdict=Verdict(data["verdict"]),
        reason=data["reason"],
        start=data["start"],
        end=data["end"],
    )


def write_execution(execution: ExecutionState) -> Json:
    return {
        "whole_at": execution.whole_at,
        "required_at": execution.required_at,
        "accepted": execution.accepted,
        "stop": execution.stop,
        "stop_reason": execution.stop_reason,
        "stopped_at": execution.stopped_at,
        "cancel_sent": execution.cancel_sent,
        "end": execution.end,
        "end_message": execution.end_message,
        "ended_at": execution.ended_at,
        "clock_jumped": execution.clock_jumped,
        "abandoned": execution.abandoned,
        "judged": execution.judged,
        "met_at": execution.met_at,
        "unstoppable": execution.unstoppable,
        "met_at_start": execution.met_at_start,
    }


def read_execution(data: Json) -> ExecutionState:
    return ExecutionState(
        whole_at=data["whole_at"],
        required_at=data["required_at"],
        accepted=data["accepted"],
        stop=data["stop"] and Verdict(data["stop"]),
        stop_reason=data["stop_reason"],
        stopped_at=data["stopped_at"],
        cancel_sent=data["cancel_sent"],
        end=data["end"] and Status(data["end"]),
        end_message=data["end_message"],
        ended_at=data["ended_at"],
        clock_jumped=data["clock_jumped"],
        abandoned=data["abandoned"],
        judged=data["judged"],
        met_at=data["met_at"],
        unstoppable=data["unstoppable"],
        met_at_start=data["met_at_start"],
    )
