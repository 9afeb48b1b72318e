"""Brings what a bag of any format holds to the present one."""

from typing import Any

from icarus_ros.errors import IcarusError

FORMAT_VERSION = 3

Json = Any


def upgrade_checkpoint(data: Json) -> Json:
    if data["format"] > FORMAT_VERSION:
        raise IcarusError(f"the bag has format {data['format']}; upgrade icarus_ros to replay it")
    if data["format"] == 1:
        data = _checkpoint_from_1(data)
    if data["format"] == 2:
        data = _checkpoint_from_2(data)
    return data


def upgrade_inputs(data: Json) -> Json:
    if "format" not in data:  # Format 1 only names the unseen objects, and took all for missing.
        data = data | {"format": 2, "unseen": {name: [False, ""] for name in data["unseen"]}}
    if data["format"] == 2:  # It took every object for noisy, and every hidden one for known.
        unseen = {name: [*state, None, False] for name, state in data["unseen"].items()}
        data = data | {"format": 3, "unseen": unseen, "exact": [], "brief": [], "unknown": {}}
    return data


def _checkpoint_from_2(data: Json) -> Json:
    """Format 2 had no state of storing, no unsure steps or unstoppable calls, and asked for no sign."""

    def upgraded(step: Json) -> Json:
        return step | {"state": step["state"] | {"unstoppable": False, "met_at_start": False}}

    task = data["task"]
    if task:
        task = task | {"progress": task["progress"] | {"asked_at": task["progress"]["began"]}}
    return data | {
        "format": 3,
        "task": task,
        "agent": data["agent"] | {"stores_memory": False, "held": ""},
        "settings": {"trust_time": 0.0} | data["settings"],
        "unsure": [],
        "step": data["step"] and upgraded(data["step"]),
        "waits": [upgraded(wait) for wait in data["waits"]],
    }


def _checkpoint_from_1(data: Json) -> Json:
    """Format 1 had no opening vote and no probation, no memory, waits or plans, and expected no object."""
    data = dict(data)
    agent = dict(data["agent"])
    task = data.pop("pursuit")
    step = data.pop("flight")
    waits = {"unseen_since": agent.pop("unseen_since"), "unserved_since": None, "rival_since": None}
    if task:
        progress = task["progress"] | waits | {"unserved_step": "", "cut_short": ""}
        task = task | {
            "progress": progress,
            "awaiting": [],
            "unserved": {},
            "waiting": [],
            "ready": [],
            "planning": {
                "asked": None,
                "grounds": 0,
                "steps": [],
                "failure": "",
                "unheeded": False,
                "begun": [],
            },
        }
    return data | {
        "format": 2,
        "agent": agent | {"expected": []},
        "settings": data["settings"] | {"plan_time": 0.0, "improve_time": 0.0, "plan_memory": 50},
        "votes": None,
        "waits": [],
        "memory": [],
        "doubts": [[fact, doubt | {"probation": 0}] for fact, doubt in data["doubts"]],
        "task": task,
        "step": step and step | {"handled": [], "state": step["state"] | {"met_at": None}},
    }
