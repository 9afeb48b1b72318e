"""A cycle's inputs and decisions as JSON. Bags hold this, so what was ever written must stay readable."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import lru_cache

import orjson

from icarus_ros.cognition.attempts import Answer, Outcome, Report, Status, Unavailable
from icarus_ros.cognition.cycle import (
    Assign,
    Cycle,
    Hold,
    Invalid,
    Pause,
    Planned,
    Quit,
    Recalled,
    Reload,
    Request,
    Revise,
    Snapshot,
    Tell,
    Withdraw,
)
from icarus_ros.cognition.memory import UnsureStep
from icarus_ros.cognition.recorded_decisions import (
    Cancelled,
    Decided,
    Ended,
    Judged,
    Started,
    decisions_of,
)
from icarus_ros.cognition.scene import Scene, Unseen
from icarus_ros.cognition.selection.search import Allowance, at_most, unlimited
from icarus_ros.cognition.stranded import Stranded
from icarus_ros.cognition.table import Table
from icarus_ros.language.domain import parse_domain
from icarus_ros.language.model import Domain, Fact
from icarus_ros.language.task import make_task
from icarus_ros.language.text import fold
from icarus_ros.messages.conversion import Message
from icarus_ros.replay.codec import Json
from icarus_ros.replay.recorded_work import write_work
from icarus_ros.replay.stored_records import RECORDS
from icarus_ros.replay.upgrades import FORMAT_VERSION, upgrade_inputs

_DECISIONS = {"judged": Judged, "cancelled": Cancelled, "started": Started, "ended": Ended}
_DECISION_NAMES = {kind: name for name, kind in _DECISIONS.items()}


_OUTCOME_FLAGS = ("unstoppable", "feedback", "bad_goal")
_UNSURE = tuple[UnsureStep, ...]
_STRANDED = tuple[Stranded, ...]
_SCENE_KEYS = ("scene", "unknown", "unseen", "exact", "brief")

recorded_domain = lru_cache(maxsize=4)(parse_domain)
"""From its text and its source. Every checkpoint of a run holds the same."""


def write_inputs(cycle: Cycle, unlisted: tuple[list[Fact], list[Fact]] = ([], [])) -> str:
    """JSON makes a number that is not finite a missing one. So the unknown values are listed apart.

    `unlisted` has the beliefs that the cycle has gained and lost, of those that its message leaves out.
    """
    snapshot = cycle.snapshot
    tables = snapshot.scene.tables
    chosen = cycle.chosen
    return orjson.dumps(
        {
            "format": FORMAT_VERSION,
            "time": snapshot.time,
            "stamp": snapshot.stamp,
            "trouble": snapshot.trouble,
            "scene": {kind: [table.names, table.columns] for kind, table in tables.items()},
            "unseen": {
                key: [state.hidden, state.cause, state.known_at, state.due]
                for key, state in snapshot.scene.unseen.items()
            },
            "unknown": snapshot.scene.unknown_values,
            "exact": sorted(snapshot.scene.exact),
            "brief": sorted(snapshot.scene.brief),
            "reports": [_write_report(report) for report in cycle.reports],
            "requests": [_write_request(request) for request in cycle.requests],
            "decisions": [
                [_DECISION_NAMES[type(each)], RECORDS.write(each)] for each in decisions_of(cycle)
            ],
            **({"unlisted": unlisted} if any(unlisted) else {}),
            "work": write_work(cycle),
            "allowed": cycle.allowed,
            "chosen": [chosen.tree.started, *chosen.identity] if chosen else None,
        },
        option=orjson.OPT_SERIALIZE_NUMPY,
    ).decode()


@dataclass(frozen=True)
class Inputs:
    """What a recorded cycle was given, and what it decided. Requests are read within a domain."""

    snapshot: Snapshot
    reports: list[Report]
    allowance: Allowance
    written_requests: list[Json]
    chosen: Json
    decisions: list[Decided]
    written_scene: list[Json]

    def decided_as(self, cycle: Cycle) -> bool:
        """Whether a cycle that was run again has come to the recorded decisions."""
        again = decisions_of(cycle)
        return len(again) == len(self.decisions) and all(map(_agree, self.decisions, again))

    def requests(self, domain: Domain) -> list[Request]:
        return [_read_request(request, domain) for request in self.written_requests]


def load_inputs(message: Message) -> Json:
    """Those of a `Cycle` message, as plain data in the present format."""
    return upgrade_inputs(orjson.loads(message.inputs), message)


def read_decisions(data: Json) -> list[Decided]:
    """`data` is from `load_inputs`."""
    return [RECORDS.read(fields, _DECISIONS[name]) for name, fields in data["decisions"]]


def read_inputs(message: Message, earlier: Inputs | None = None) -> Inputs:
    """It shares the scene of some `earlier` inputs if that is the same, which saves matching it again."""
    data = load_inputs(message)
    written_scene = [data[key] for key in _SCENE_KEYS]
    same = earlier is not None and earlier.written_scene == written_scene
    scene = earlier.snapshot.scene if earlier and same else _read_scene(data)
    return Inputs(
        snapshot=Snapshot(data["time"], scene, data["stamp"], data["trouble"]),
        reports=[_read_report(report) for report in data["reports"]],
        allowance=unlimited if data["allowed"] is None else at_most(data["allowed"]),
        written_requests=data["requests"],
        chosen=data["chosen"],
        decisions=read_decisions(data),
        written_scene=written_scene,
    )


def _read_scene(data: Json) -> Scene:
    tables = {
        kind: _read_table(names, columns, data["unknown"])
        for kind, (names, columns) in data["scene"].items()
    }
    unseen = {
        key: Unseen(hidden, cause, known_at, due)
        for key, (hidden, cause, known_at, due) in data["unseen"].items()
    }
    return Scene(tables, unseen, frozenset(data["exact"]), frozenset(data["brief"]))


def _agree(recorded: Decided, again: Decided) -> bool:
    """An old bag may not say which skill a wait is part of."""
    if isinstance(recorded, Started) and isinstance(again, Started) and not recorded.skill:
        return recorded == replace(again, skill="")
    return recorded == again


def _read_table(names: list[str], columns: Json, unknown: Mapping[str, list[str]]) -> Table:
    if unknown:
        for position, name in enumerate(names):
            for attribute in unknown.get(fold(name), ()):
                columns[attribute][position] = math.nan
    return Table(names, columns)


def _write_report(report: Report) -> Json:
    if isinstance(report, Unavailable):
        where = {"arguments": report.arguments, "occupied": report.occupied}
        return ["unavailable", report.action, report.reason, where]
    details: Json = {flag: True for flag in _OUTCOME_FLAGS if getattr(report, flag)}
    if report.answer:
        details["facts"] = list(report.answer.items())
    return [report.status.value, report.attempt, report.message, details]


def _read_report(data: Json) -> Report:
    kind, subject, text, details = data
    if kind == "unavailable":
        return Unavailable(
            subject, text, tuple(details.get("arguments", ())), details.get("occupied", False)
        )
    flags = {flag: flag in details for flag in _OUTCOME_FLAGS}
    facts = Answer(RECORDS.read(details["facts"], dict[Fact, bool])) if "facts" in details else ()
    return Outcome(subject, Status(kind), text, facts=facts, **flags)


def _write_request(request: Request) -> Json:
    match request:
        case Assign(task_id, task):
            return ["assign", task_id, task.fields()]
        case Withdraw(task_id):
            return ["withdraw", task_id]
        case Revise(models):
            return ["revise", models]
        case Pause(reason):
            return ["pause", reason]
        case Reload(domain):
            return ["reload", domain.text, domain.source]
        case Tell(facts):
            return ["tell", list(facts.items())]
        case Recalled(unsure, stranded):
            return ["recalled", RECORDS.write(unsure, _UNSURE), RECORDS.write(stranded, _STRANDED)]
        case Hold(reason):
            return ["hold", reason]
        case Planned(asked, steps, failure):
            return ["planned", asked, steps, failure]
        case Invalid(reason):
            return ["invalid", reason]
        case Quit():
            return ["quit"]


def _read_request(data: Json, domain: Domain) -> Request:
    match data:
        case ["assign", task_id, task]:
            return Assign(task_id, make_task(domain, **task))
        case ["withdraw", task_id]:
            return Withdraw(task_id)
        case ["revise", models]:
            return Revise(models)
        case ["pause", reason]:
            return Pause(reason)
        case ["reload", text, source]:
            return Reload(recorded_domain(text, source))
        case ["tell", facts]:
            return Tell({(name, tuple(row)): holds for (name, row), holds in facts})
        case ["recalled", unsure, stranded]:
            return Recalled(RECORDS.read(unsure, _UNSURE), RECORDS.read(stranded, _STRANDED))
        case ["hold", reason]:
            return Hold(reason)
        case ["planned", asked, steps, failure]:
            return Planned(asked, tuple((key, tuple(row)) for key, row in steps), failure)
        case ["invalid", reason]:
            return Invalid(reason)
        case ["quit"]:
            return Quit()
    raise ValueError(f"unknown request {data!r}")
