"""Brings what a bag of any format holds to the present one."""

import re
from collections.abc import Iterator

from icarus_ros.cognition.attempts import attempt_id
from icarus_ros.errors import IcarusError
from icarus_ros.messages.conversion import Message
from icarus_ros.replay.codec import Json

FORMAT_VERSION = 10

# Up to format 3, a cycle's decisions were recorded only in these words.
_JUDGE = re.compile(r"judge (\(.*\)) (\w+)", re.DOTALL)
_CANCEL = re.compile(r"cancel (.*)", re.DOTALL)
_START = re.compile(r"start (\(.*?\))(?: of (\(.*\)))? with (\(\*.*\))", re.DOTALL)
_END = re.compile(r"end the task as (\w+)")
_ACCOUNT = re.compile(r"after (\d+) attempts? and (\S+) s: (.*)", re.DOTALL)
OLD_DECISION_WORDS = (b"judge (", b"start (", b"end the task")
"""A serialised cycle of an old format has one of these if it judges, starts or ends anything."""


def upgrade_checkpoint(data: Json) -> Json:
    if data["format"] > FORMAT_VERSION:
        raise IcarusError(f"the bag has format {data['format']}; upgrade icarus_ros to replay it")
    if data["format"] == 1:
        data = _checkpoint_from_1(data)
    if data["format"] == 2:
        data = _checkpoint_from_2(data)
    if data["format"] == 3:
        data = _checkpoint_from_3(data)
    if data["format"] == 4:
        data = _checkpoint_from_4(data)
    if data["format"] == 5:
        data = _checkpoint_from_5(data)
    if data["format"] == 6:
        data = _checkpoint_from_6(data)
    if data["format"] == 7:
        data = _checkpoint_from_7(data)
    if data["format"] == 8:  # It always has the whole memory, as format 9 has a small one.
        data = data | {"format": 9}
    if data["format"] == 9:
        data = _checkpoint_from_9(data)
    return data


def upgrade_inputs(data: Json, message: Message) -> Json:
    """`data` is the `inputs` of the cycle's `message`."""
    if "format" not in data:  # Format 1 only names the unseen objects, and took all for missing.
        data = data | {"format": 2, "unseen": {name: [False, ""] for name in data["unseen"]}}
    if data["format"] == 2:  # It took every object for noisy, and every hidden one for known.
        unseen = {name: [*state, None, False] for name, state in data["unseen"].items()}
        data = data | {"format": 3, "unseen": unseen, "exact": [], "brief": [], "unknown": {}}
    if data["format"] == 3:
        data = data | {"format": 4, "decisions": list(_decisions_from_words(data, message))}
    if data["format"] == 4:
        data = data | {"format": 5, "reports": [_report_from_4(*each) for each in data["reports"]]}
    if data["format"] in (5, 6):  # What later formats add to a report or a task has a default.
        data = data | {"format": 7}
    if data["format"] == 7:  # It recalled no stranded resources.
        requests: Json = [
            [*each, []] if each[0] == "recalled" else each for each in data["requests"]
        ]
        data = data | {"format": 8, "requests": requests}
    if data["format"] in (8, 9):  # Format 8 listed every belief, which is still allowed.
        data = data | {"format": 10, "work": None}
    return data


def _report_from_4(kind: str, subject: str, text: str) -> Json:
    if kind == "unstoppable":
        return ["accepted", subject, text, {"unstoppable": True}]
    return [kind, subject, text, {}]


def _decisions_from_words(data: Json, message: Message) -> Iterator[Json]:
    """The words do not say which attempt is judged or cancelled."""
    endings = iter(data.get("endings", ()))  # Format 1 has none.
    for words in message.decisions:
        judge, cancel, start, end = (p.fullmatch(words) for p in (_JUDGE, _CANCEL, _START, _END))
        if judge:
            yield ["judged", {"attempt": "", "step": judge[1], "verdict": judge[2]}]
        elif cancel:
            yield ["cancelled", {"attempt": "", "step": cancel[1]}]
        elif start:
            step, skill, action = start.groups()
            # A wait that began beside another was put down to the other's skill.
            skill = (skill or step) if step == message.step else ""
            attempt = attempt_id(message.run, message.number)
            yield ["started", {"attempt": attempt, "step": step, "skill": skill, "action": action}]
        elif end:
            yield ["ended", _ending_from_words(*next(endings, (message.task, end[1], "")))]
        else:
            raise ValueError(f"unknown decision {words!r}")


def _ending_from_words(task: str, result: str, account: str) -> Json:
    ending = {"task": task, "result": result, "reason": account, "attempts": None, "seconds": 0.0}
    parts = _ACCOUNT.fullmatch(account)
    if parts is None:
        return ending
    return ending | {"attempts": int(parts[1]), "seconds": float(parts[2]), "reason": parts[3]}


def _checkpoint_from_9(data: Json) -> Json:
    """Format 9 had no learned skills, and gave no cause why a step was held back."""

    def upgraded(task: Json) -> Json:
        if "progress" not in task:  # It is queued, and has not begun.
            return task
        held_back = [
            [step, held | {"cause": "", "robot": ""}]
            for step, held in task["progress"]["held_back"]
        ]
        return task | {"progress": task["progress"] | {"foreseen": None, "held_back": held_back}}

    return data | {
        "format": 10,
        "task": data["task"] and upgraded(data["task"]),
        "queue": list(map(upgraded, data["queue"])),
    }


def _checkpoint_from_7(data: Json) -> Json:
    """Format 7 stranded no resources, noted no attributes, and a step could await only objects."""

    def upgraded(task: Json) -> Json:
        if "retries" not in task:  # It is queued, and has not begun.
            return task
        unchecked = [
            [step, {"objects": objects, "attributes": [], "values": [], "resources": []}]
            for step, objects in task["retries"]["unchecked"]
        ]
        return task | {"retries": task["retries"] | {"unchecked": unchecked}}

    return data | {
        "format": 8,
        "stranded": [],
        "guarded_attributes": [],
        "task": data["task"] and upgraded(data["task"]),
        "queue": list(map(upgraded, data["queue"])),
    }


def _checkpoint_from_6(data: Json) -> Json:
    """Format 6 had no quantities, and nothing that is computed."""
    workings = {"computed": {"effects": [], "shifts": []}, "before": [], "moves": []}
    return data | {
        "format": 7,
        "paces": {key: skill | {"computed": {}} for key, skill in data["paces"].items()},
        "readings": [],
        "steps": [step | {"workings": workings} for step in data["steps"]],
    }


def _checkpoint_from_5(data: Json) -> Json:
    """Format 5 had one resource, one attempt for each tree, one task, and no server that arguments name."""
    task = data["task"]
    steps = [
        step | {"task": task["id"], "step": _tree_from_5(step["step"], "")}
        for step in data["steps"]
    ]
    return data | {
        "format": 6,
        "paces": {},
        "agent": data["agent"] | {"servers": {}},
        "task": task and _task_from_5(task),
        "queue": [],
        "steps": steps,
    }


def _task_from_5(task: Json) -> Json:
    def address(action: str) -> Json:
        return {"action": action, "arguments": []}

    activities = [
        {
            "tree": _tree_from_5(each["tree"], each["attempt"]),
            "leads": bool(each["resources"]),
            "kept": [],
            "done": each["done"],
            "attempts": [each["attempt"]] if each["attempt"] else [],
            "wait": each["wait"],
            "faltered": False,
        }
        for each in task["activities"]
    ]
    retries = task["retries"]
    unserved = [address(action) for action in retries["unserved"]]
    outages = [[address(action), outage] for action, outage in retries["outages"].items()]
    return task | {
        "task": task["task"] | {"queue": False, "priority": 0},
        "rank": 0,
        "suspended_at": None,
        "activities": activities,
        "progress": task["progress"] | {"held_back": []},
        "retries": retries | {"unserved": unserved, "outages": outages},
    }


def _tree_from_5(tree: Json, attempt: str) -> Json:
    """The attempt is at its first step."""
    children = [
        _tree_from_5(child, "" if index else attempt)
        for index, child in enumerate(tree["children"])
    ]
    return tree | {"children": children, "attempt": "" if children else attempt}


def _checkpoint_from_4(data: Json) -> Json:
    """Format 4 had no guards, answers or feedback, and each try in an outage counted."""
    state: Json = {"feedback_at": None, "answer": [], "bad_goal": False, "unanswered": False}
    task = data["task"]
    if task:
        retries = {key: value for key, value in task["retries"].items() if key != "unserved_step"}
        retries |= {
            "unserved": sorted(retries["unserved"]),
            "unchecked": [],
            "outages": {},
            "runs": [],
        }
        task = task | {
            "progress": task["progress"] | {"last_mishap": "", "held_up_by": ""},
            "retries": retries,
            "planning": task["planning"] | {"hopeful": False},
        }
    return data | {
        "format": 5,
        "settings": data["settings"] | {"outage_time": 0.0},
        "task": task,
        "steps": [step | {"state": step["state"] | state} for step in data["steps"]],
    }


def _checkpoint_from_3(data: Json) -> Json:
    """Format 3 kept waits apart from the action, and their trees apart from the running one."""
    data = dict(data)
    action = data.pop("step")
    waits = data.pop("waits")
    task = data["task"] and _task_from_3(data["task"], action)
    return data | {"format": 4, "task": task, "steps": [action, *waits] if action else waits}


def _task_from_3(task: Json, action: Json) -> Json:
    activities = [
        parked | {"resources": [], "attempt": attempt}
        for attempt, parked in [*task["waiting"], *(("", parked) for parked in task["ready"])]
    ]
    if task["tree"]:
        attempt = action["attempt"]["id"] if action else ""
        leading = {"tree": task["tree"], "done": task["done"], "wait": None}
        activities.append(leading | {"resources": ["robot"], "attempt": attempt})
    progress = dict(task["progress"])
    retries = {
        key: task[key] for key in ("strikes", "aside", "aside_since", "awaiting", "unserved")
    }
    retries["unserved_step"] = progress.pop("unserved_step")
    # Each kind of idling had its own timer. Of two that run, the later kind here is the present one.
    timers = {
        "server": progress.pop("unserved_since"),
        "no work": progress.pop("idle_since"),
        "unseen": progress.pop("unseen_since"),
    }
    rival_since = progress.pop("rival_since")
    progress |= {"idle_kind": "other", "idle_since": 0.0}
    for kind, since in ({"rival": rival_since} if action else timers).items():
        if since is not None:
            progress |= {"idle_kind": kind, "idle_since": since}
    return {
        "id": task["id"],
        "task": task["task"],
        "activities": activities,
        "progress": progress,
        "retries": retries,
        "planning": task["planning"],
    }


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
