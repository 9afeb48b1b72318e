"""Reads the `events` of a scripted world."""

import math
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from icarus_ros.cognition.addresses import Servers, address_at
from icarus_ros.language.domain import load_domain
from icarus_ros.language.model import Domain
from icarus_ros.language.task import TASK_KEYS, read_task, read_told
from icarus_ros.language.text import fold
from icarus_ros.language.yaml_reader import Entry
from icarus_ros.robot.mission import domain_path
from icarus_ros.sim.scripted.change_reader import CHANGE_KEYS, ChangeReader
from icarus_ros.sim.scripted.mishaps import Mishap, Spoil, read_action_name
from icarus_ros.sim.scripted.script import (
    DISK,
    PERCEPTS,
    SERVER,
    GiveTask,
    Happening,
    Hide,
    Operate,
    Stoppage,
    TellFacts,
    Verb,
    WorldEvent,
)

RESTART_SECONDS = 1.0
"""How long the agent is down after a crash, unless the event says."""

_TIMING = ("at", "when", "after", "for")
_MISHAPS = tuple(mishap.value for mishap in Mishap)
_DOING = (*CHANGE_KEYS, "hides", "shows", "stops", "restores", *_MISHAPS, "tells", "task", "agent")
_KEYS = (*_TIMING, *_DOING, "domain")


class EventReader:
    """Reads the events of one world. `edits` are the domains that they reload, by their names."""

    def __init__(
        self, domain: Domain, edits: Mapping[str, Domain], changes: ChangeReader, servers: Servers
    ) -> None:
        self._servers = servers
        self._domain = domain
        self._edits = edits
        self._changes = changes

    def read(self, entry: Entry) -> WorldEvent:
        fields = entry.fields(_KEYS)
        if ("at" in fields) == ("when" in fields):
            raise entry.error("an event needs either 'at', a time, or 'when', a test")
        if "after" in fields and "when" not in fields:
            raise fields["after"].error("this goes with 'when'; with 'at', give the later time")
        happenings = tuple(self._happenings(fields))
        if not happenings:
            raise entry.error(f"nothing happens; give one of: {', '.join(_DOING)}")
        if "for" in fields and not any(map(_can_last, happenings)):
            raise fields["for"].error("this goes with hides, stops, a pause or a crash")
        reloads = any(isinstance(each, Operate) and each.verb is Verb.RELOAD for each in happenings)
        if "domain" in fields and not reloads:
            raise fields["domain"].error("this goes with 'agent: reload'")
        if "at" in fields:
            return WorldEvent(entry.one_line(), happenings, at=fields["at"].number(0, 1e9))
        when = self._changes.formula(fields["when"], "truth", arity=None)
        after = fields["after"].number(0, 1e9) if "after" in fields else 0.0
        return WorldEvent(entry.one_line(), happenings, when=when, after=after)

    def _happenings(self, fields: Mapping[str, Entry]) -> Iterator[Happening]:
        def items(key: str) -> list[Entry]:
            return fields[key].items() if key in fields else []

        seconds = fields["for"].number(0.001, 1e9) if "for" in fields else math.inf
        if not fields.keys().isdisjoint(CHANGE_KEYS):
            yield self._changes.change(fields, arity=None)
        for key, lasting in (("hides", seconds), ("shows", 0.0)):
            for item in items(key):
                yield Hide(self._changes.object(item, arity=None).object_in(()), lasting)
        for key, lasting in (("stops", seconds), ("restores", 0.0)):
            for item in items(key):
                yield Stoppage(self._stoppable(item), lasting)
        for mishap in Mishap:
            for item in items(mishap.value):
                yield Spoil(mishap, read_action_name(item, self._domain))
        if "tells" in fields:
            texts = [(item.text(), item.text_place) for item in items("tells")]
            yield TellFacts(read_told(texts, self._domain))
        if "task" in fields:
            yield GiveTask(read_task(fields["task"].fields(TASK_KEYS), self._domain))
        if "agent" in fields:
            yield self._operation(fields, seconds)

    def _operation(self, fields: Mapping[str, Entry], seconds: float) -> Operate:
        if fold(fields["agent"].text()) == "restart":
            raise fields["agent"].error("write 'crash', after which the agent restarts by itself")
        verb = Verb(fields["agent"].choice("thing to do", [each.value for each in Verb]))
        if verb is Verb.CRASH and "for" not in fields:
            return Operate(verb, RESTART_SECONDS)
        if verb is Verb.RELOAD and "domain" in fields:
            return Operate(verb, domain=self._edits[fields["domain"].text()])
        return Operate(verb, seconds)

    def _stoppable(self, entry: Entry) -> str:
        what = fold(entry.text())
        if what in (PERCEPTS, DISK):
            return what
        is_action = any(
            action.name == "*" + what.removeprefix("*") for action in self._domain.actions
        )
        if not is_action and any(address_at(what, *each) for each in self._servers.items()):
            return SERVER + what
        return read_action_name(entry, self._domain, others=(PERCEPTS, DISK))


def reloaded_domains(events: Iterable[Entry], folder: Path) -> dict[str, Domain]:
    """The domains that some events name, for a world whose file is in `folder`."""
    domains = {}
    for event in events:
        fields = event.fields(_KEYS)
        if "domain" in fields:
            domains[fields["domain"].text()] = load_domain(domain_path(fields, folder))
    return domains


def _can_last(happening: Happening) -> bool:
    if isinstance(happening, Operate):
        return happening.verb in (Verb.PAUSE, Verb.CRASH)
    return isinstance(happening, Hide | Stoppage) and happening.seconds > 0
