"""A cycle's inputs as JSON. Bags hold this, so what was ever written must stay readable."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import orjson

from icarus_ros.cognition.attempts import Outcome, Report, Status, Unavailable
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
from icarus_ros.cognition.scene import Scene, Unseen
from icarus_ros.cognition.selection.search import Allowance, at_most, unlimited
from icarus_ros.cognition.table import Table
from icarus_ros.explanation.narration import account
from icarus_ros.language.domain import parse_domain
from icarus_ros.language.model import Domain
from icarus_ros.language.task import make_task
from icarus_ros.language.text import fold
from icarus_ros.learning.memory_file import read_unsure, write_unsure
from icarus_ros.replay.upgrades import FORMAT_VERSION, Json, upgrade_inputs


def write_inputs(cycle: Cycle) -> str:
    """JSON makes a number that is not finite a missing one. So the unknown values are listed apart."""
    snapshot = cycle.snapshot
    tables = snapshot.scene.tables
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
            # No input, but the page must tell how a task ended, whichever version shows it.
            "endings": [[each.task, each.result.value, account(each)] for each in cycle.endings],
            "allowed": cycle.allowed,
            "chosen": cycle.chosen and [cycle.chosen.tree.started, *cycle.chosen.identity],
        },
        option=orjson.OPT_SERIALIZE_NUMPY,
    ).decode()


@dataclass(frozen=True)
class Inputs:
    """What a recorded cycle was given. Its requests mean something only within a domain."""

    snapshot: Snapshot
    reports: list[Report]
    allowance: Allowance
    written_requests: list[Json]
    chosen: Json

    def requests(self, domain: Domain) -> list[Request]:
        return [_read_request(request, domain) for request in self.written_requests]


def read_inputs(text: str) -> Inputs:
    data = upgrade_inputs(orjson.loads(text))
    tables = {
        kind: _read_table(names, columns, data["unknown"])
        for kind, (names, columns) in data["scene"].items()
    }
    unseen = {
        key: Unseen(hidden, cause, known_at, due)
        for key, (hidden, cause, known_at, due) in data["unseen"].items()
    }
    scene = Scene(tables, unseen, frozenset(data["exact"]), frozenset(data["brief"]))
    return Inputs(
        Snapshot(data["time"], scene, data["stamp"], data["trouble"]),
        [_read_report(report) for report in data["reports"]],
        unlimited if data["allowed"] is None else at_most(data["allowed"]),
        data["requests"],
        data["chosen"],
    )


def _read_table(names: list[str], columns: Json, unknown: Mapping[str, list[str]]) -> Table:
    for position, name in enumerate(names if unknown else ()):
        for attribute in unknown.get(fold(name), ()):
            columns[attribute][position] = math.nan
    return Table(names, columns)


def _write_report(report: Report) -> Json:
    if isinstance(report, Unavailable):
        return ["unavailable", report.action, report.reason]
    if report.unstoppable:
        return ["unstoppable", report.attempt, report.message]
    return [report.status.value, report.attempt, report.message]


def _read_report(data: Json) -> Report:
    kind, subject, text = data
    if kind == "unstoppable":
        return Outcome(subject, Status.ACCEPTED, text, unstoppable=True)
    return (
        Unavailable(subject, text)
        if kind == "unavailable"
        else Outcome(subject, Status(kind), text)
    )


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
        case Recalled(unsure):
            return ["recalled", [write_unsure(step) for step in unsure]]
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
            return Reload(parse_domain(text, source))
        case ["tell", facts]:
            return Tell({(name, tuple(row)): holds for (name, row), holds in facts})
        case ["recalled", unsure]:
            return Recalled(tuple(map(read_unsure, unsure)))
        case ["hold", reason]:
            return Hold(reason)
        case ["planned", asked, steps, failure]:
            return Planned(asked, tuple((key, tuple(row)) for key, row in steps), failure)
        case ["invalid", reason]:
            return Invalid(reason)
        case ["quit"]:
            return Quit()
    raise ValueError(f"unknown request {data!r}")
