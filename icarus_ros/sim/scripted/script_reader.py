"""Reads a scripted world's file, and checks it against its domain."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from icarus_ros.cognition.addresses import ServerName
from icarus_ros.errors import InputError
from icarus_ros.language.answers import AnsweredFact, read_answered_fact
from icarus_ros.language.expressions import Sort
from icarus_ros.language.model import Domain, Fact, Skill, terms_of
from icarus_ros.language.task import Task
from icarus_ros.language.text import fold
from icarus_ros.language.value_facts import subject_of
from icarus_ros.language.yaml_reader import Entry
from icarus_ros.robot.goal_template import Hole, read_name, read_text_holes
from icarus_ros.robot.mission import MAX_SEED, MISSION_KEYS, Mission, read_mission
from icarus_ros.sim.scripted.change_reader import CHANGE_KEYS, ChangeReader
from icarus_ros.sim.scripted.event_reader import EventReader, reloaded_domains
from icarus_ros.sim.scripted.expectations import Expectations, read_expectations
from icarus_ros.sim.scripted.formulas import Formula
from icarus_ros.sim.scripted.mishaps import read_action_name
from icarus_ros.sim.scripted.script import (
    LONGEST_RUN,
    ActionScript,
    Calls,
    ScriptedWorld,
    TellFacts,
    WorldEvent,
    servers_of,
    tasks_of,
)

SCRIPT_KEYS = ("scene", "actions", "events", "expect")

_KEYS = (*SCRIPT_KEYS, "seed", "until", *MISSION_KEYS)
_ACTION_KEYS = (
    "if",
    "seconds",
    "fails",
    "refuses",
    "stoppable",
    "feedback",
    "topic",
    "reply",
    "server",
    *CHANGE_KEYS,
)


def is_scripted(document: Entry) -> bool:
    """Whether a world is. One that has only `facts` counts too."""
    keys = {fold(key.text()) for key, _ in document.pairs()}
    return "towers" not in keys and not keys.isdisjoint([*SCRIPT_KEYS, "facts"])


def read_scripted_world(document: Entry, path: Path, domain: Domain | None = None) -> ScriptedWorld:
    """With its own domain, unless it is given another."""
    fields = document.fields(_KEYS)
    only_facts = fields.keys().isdisjoint(SCRIPT_KEYS)
    if "domain" not in fields and domain is None and not only_facts:
        raise document.error("the key 'domain' is missing")
    mission = read_mission(fields, path.parent, domain)
    event_entries = fields["events"].items() if "events" in fields else []
    edits = reloaded_domains(event_entries, path.parent)
    domain = _merged([mission.domain, *edits.values()])
    changes = ChangeReader(domain)
    scene = changes.percepts(fields["scene"]) if "scene" in fields else ()
    actions = _actions(fields["actions"], domain, changes) if "actions" in fields else {}
    event_reader = EventReader(domain, edits, changes, servers_of(actions))
    events = tuple(map(event_reader.read, event_entries))

    until = fields["until"].number(0, 7 * LONGEST_RUN) if "until" in fields else LONGEST_RUN
    for entry, event in zip(event_entries, events, strict=True):
        if event.at > until:
            raise entry.error(f"this comes after the run's end, at {until:g} s; raise 'until'")

    words = _words(mission, domain, events, changes)
    expectations = Expectations()
    if "expect" in fields:
        expectations = read_expectations(fields["expect"], domain, words)
    for conjunction in (*expectations.beliefs, *expectations.never):
        for test in conjunction.tests:
            changes.noted_formula(test, len(conjunction.bound))
    changes.check(words)
    return ScriptedWorld(
        source=str(path),
        mission=mission,
        scene=scene,
        actions=actions,
        action_names=tuple(dict.fromkeys(action.name for action in domain.actions)),
        events=events,
        expectations=expectations,
        names=frozenset(changes.attributes),
        offered=changes.offered,
        seed=fields["seed"].integer(0, MAX_SEED) if "seed" in fields else 0,
        until=until,
        only_facts=only_facts,
    )


def _merged(domains: list[Domain]) -> Domain:
    """A script may name whatever any of its world's domains has. The result is only for checking names."""
    if len(domains) == 1:
        return domains[0]
    concepts = {name: each for domain in domains for name, each in domain.concepts.items()}
    decompositions = defaultdict(list)
    for domain in domains:
        for each in domain.decompositions:
            decompositions[each.name].append(each)
    skills = {name: Skill(name, tuple(group)) for name, group in decompositions.items()}
    return replace(domains[0], concepts=concepts, skills=skills)


def _words(
    mission: Mission, domain: Domain, events: Sequence[WorldEvent], changes: ChangeReader
) -> frozenset[str]:
    """Every name and value that may turn up in a run."""
    told = [mission.facts, *_told(events)]
    words = {name for facts in told for fact in facts for name in subject_of(fact)[1]}
    arguments = (argument for action in domain.actions for argument in action.arguments)
    words.update(argument for argument in arguments if isinstance(argument, str))
    return frozenset(
        words | changes.words | domain.constants | _named_by(tasks_of(mission, events))
    )


def _actions(
    entry: Entry, domain: Domain, changes: ChangeReader
) -> dict[str, tuple[ActionScript, ...]]:
    scripts = {}
    for key, cases in entry.pairs():
        name = read_action_name(key, domain)
        if name in scripts:
            raise key.error(f"{name} is given twice")
        arity = domain.arity_of_action(name)
        scripts[name] = tuple(_action(case, arity, changes, domain) for case in cases.items())
        answered = [fact for script in scripts[name] for fact, _ in script.reply]
        problems = [problem for fact in answered for problem in fact.problems(domain, name)]
        if problems:
            raise InputError(*problems)
        for earlier, later in zip(scripts[name], cases.items()[1:], strict=False):
            if earlier.condition is None:
                raise later.error("this case can never apply, since the one before it has no 'if'")
        if len({script.server for script in scripts[name]}) > 1:
            raise cases.error("all cases of an action need the same 'server'")
    return scripts


def _action(entry: Entry, arity: int, changes: ChangeReader, domain: Domain) -> ActionScript:
    fields = entry.fields(_ACTION_KEYS)

    def formula(key: str, sort: Sort) -> Formula | None:
        return changes.formula(fields[key], sort, arity) if key in fields else None

    def flag(key: str, default: bool) -> bool:
        return fields[key].flag() if key in fields else default

    def answer(key: Entry, value: Entry) -> tuple[AnsweredFact, Formula | bool]:
        fact = read_answered_fact(key)
        if fact.is_quantity(domain):
            return fact, changes.formula(value, "number", arity)
        is_test = value.text().lstrip().startswith("(")
        return fact, changes.formula(value, "truth", arity) if is_test else value.flag()

    of_servers = [key for key in ("seconds", "stoppable", "feedback", "reply") if key in fields]
    if flag("topic", False) and of_servers:
        raise fields[of_servers[0]].error("a message on a topic takes no time, and has no answer")
    replies = fields["reply"].pairs() if "reply" in fields else []
    seconds = formula("seconds", "number")
    if seconds and isinstance(seconds.expression, float):
        fields["seconds"].number(least=0)
    return ActionScript(
        condition=formula("if", "truth"),
        seconds=seconds,
        change=changes.change(fields, arity),
        fails=_calls(fields, "fails", arity, changes),
        refuses=_calls(fields, "refuses", arity, changes),
        stoppable=flag("stoppable", True),
        feedback=flag("feedback", False),
        topic=flag("topic", False),
        reply=tuple(answer(key, value) for key, value in replies),
        server=_server(fields["server"], arity) if "server" in fields else (),
    )


def _server(entry: Entry, arity: int) -> ServerName:
    read_name(entry)
    pieces = read_text_holes(entry, arity)
    return tuple(each.position - 1 if isinstance(each, Hole) else fold(each) for each in pieces)


def _calls(fields: Mapping[str, Entry], key: str, arity: int, changes: ChangeReader) -> Calls:
    if key not in fields:
        return frozenset()
    entry = fields[key]
    if entry.is_list:
        return frozenset(item.integer(1, 10**6) for item in entry.items())
    chance = changes.formula(entry, "number", arity)
    if isinstance(chance.expression, float) and not 0 <= chance.expression <= 1:
        raise entry.expected("a chance from 0 to 1, or a list of calls such as [2]")
    return chance


def _told(events: Iterable[WorldEvent]) -> list[Mapping[Fact, bool]]:
    happenings = (each for event in events for each in event.happenings)
    return [each.facts for each in happenings if isinstance(each, TellFacts)]


def _named_by(tasks: Iterable[Task]) -> set[str]:
    names: set[str] = set()
    for task in tasks:
        names |= task.goal_names
        names.update(term for term in terms_of(*task.skills) if isinstance(term, str))
    return names
