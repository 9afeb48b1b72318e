"""An agent's whole state as JSON, so that a replay can begin anywhere in a run.

Settings are stored under the names of their parameters; `stored_records.py` has the other records.
"""

from collections import Counter
from contextlib import suppress
from dataclasses import asdict

from icarus_ros.cognition.agent import Agent
from icarus_ros.cognition.attempts import Attempt, Start
from icarus_ros.cognition.cycle import Assign, QueuedTask
from icarus_ros.cognition.debounce import Debouncer, Doubt
from icarus_ros.cognition.execution.activity import Activity
from icarus_ros.cognition.execution.evidence import AttemptState
from icarus_ros.cognition.execution.guarded_attributes import AttributeOfKind
from icarus_ros.cognition.execution.planning import Planning
from icarus_ros.cognition.execution.progress import Progress
from icarus_ros.cognition.execution.retries import Retries
from icarus_ros.cognition.execution.running_step import RunningStep, tracker_of
from icarus_ros.cognition.execution.running_task import RunningTask
from icarus_ros.cognition.execution.workings import Workings
from icarus_ros.cognition.fact_set import FactSet
from icarus_ros.cognition.memory import UnsureStep
from icarus_ros.cognition.settings import Settings
from icarus_ros.cognition.stranded import Stranded
from icarus_ros.cognition.value.compiled_domain import CompiledDomain
from icarus_ros.cognition.value.prediction import Estimator
from icarus_ros.cognition.value.trees import Tree
from icarus_ros.language.domain import parse_domain
from icarus_ros.language.model import Concept, Domain, Fact
from icarus_ros.language.task import make_task
from icarus_ros.learning.estimates import Estimates
from icarus_ros.learning.paces import Paces, PerformedSkill
from icarus_ros.learning.tally import Tally
from icarus_ros.replay.codec import Json
from icarus_ros.replay.recorded_chooser import RecordedChooser
from icarus_ros.replay.stored_records import RECORDS, Misfit, records_in
from icarus_ros.replay.upgrades import FORMAT_VERSION

_HAD = dict[AttributeOfKind, frozenset[str]]


def save(agent: Agent, estimates: Estimates) -> Json:
    """The state between two cycles, of an agent that is not `in_transition`."""
    return save_without_facts(agent, estimates) | {"memory": sorted(agent.memory.facts)}


def save_without_facts(agent: Agent, estimates: Estimates) -> Json:
    """The same but for the remembered facts, which may be many."""
    domain = agent.compiled.domain
    executor = agent.executor
    return {
        "format": FORMAT_VERSION,
        "domain": {"source": domain.source, "text": domain.text},
        "settings": asdict(agent.settings),
        "tallies": RECORDS.write(estimates.tallies, dict[str, Tally]),
        "paces": RECORDS.write(estimates.paces.skills, dict[str, PerformedSkill]),
        "models": {key: model.as_data() for key, model in estimates.models.items()},
        "agent": {
            "run": agent.run,
            "origin": agent.origin,
            "expected": agent.expected,
            "servers": dict(agent.servers),
            "cycles": agent.cycles,
            "time": agent.time,
            "paused": executor.paused,
            "stores_memory": agent.stores_memory,
            "held": executor.held,
        },
        **_save_debouncer(agent.debouncer),
        "task": _save_task(executor.task, domain) if executor.task else None,
        "queue": [_save_queued(each, agent) for each in executor.queue.waiting],
        "steps": [_save_step(step, domain) for step in executor.supervisor.steps.values()],
        "unsure": RECORDS.write(agent.memory.unsure, tuple[UnsureStep, ...]),
        "stranded": RECORDS.write(agent.memory.stranded, tuple[Stranded, ...]),
        "guarded_attributes": RECORDS.write(agent.guarded_attributes.had, _HAD),
    }


def recorded_estimates(data: Json) -> Estimates:
    estimates = Estimates(Settings(**data["settings"]))
    estimates.tallies = RECORDS.read(data["tallies"], dict[str, Tally])
    performed = RECORDS.read(data["paces"], dict[str, PerformedSkill])
    estimates.paces = Paces(data["settings"]["prior_weight"], performed)
    estimates.revise(data["models"])
    return estimates


def restore(data: Json, compiled: CompiledDomain, estimator: Estimator) -> Agent:
    """The agent of an upgraded checkpoint. In another domain, it keeps what makes sense there."""
    own = data["agent"]
    settings = Settings(**data["settings"])
    chooser = None if settings.learner == Settings.learner else RecordedChooser(settings.learner)
    servers = {action: tuple(name) for action, name in own["servers"].items()}
    agent = Agent(
        compiled, estimator, settings, own["run"], own["origin"], chooser, own["expected"], servers
    )
    agent.cycles = own["cycles"]
    agent.time = own["time"]
    agent.stores_memory = own["stores_memory"]
    agent.executor.paused = own["paused"]
    agent.executor.held = own["held"]
    _restore_debouncer(data, agent.debouncer, compiled.domain)
    agent.memory.facts = FactSet.of(RECORDS.read(data["memory"], list[Fact]))
    agent.memory.unsure = RECORDS.read(data["unsure"], tuple[UnsureStep, ...])
    agent.memory.stranded = RECORDS.read(data["stranded"], tuple[Stranded, ...])
    agent.guarded_attributes.had = RECORDS.read(data["guarded_attributes"], _HAD)
    executor = agent.executor
    executor.task = data["task"] and _restore_task(data["task"], agent)
    executor.queue.waiting = tuple(_restore_queued(each, agent) for each in data["queue"])
    tasks = {task.id: task for task in executor.begun_tasks}
    for step in data["steps"]:
        executor.supervisor.start(_restore_step(step, tasks[step["task"]]))
    return agent


def _save_debouncer(debouncer: Debouncer) -> Json:
    return {
        "primitives": {name: sorted(rows) for name, rows in debouncer.primitives.items()},
        "doubts": [[fact, RECORDS.write(doubt)] for fact, doubt in debouncer.doubts.items()],
        "votes": None if debouncer.votes is None else list(debouncer.votes.items()),
        "readings": list(debouncer.readings.latest.items()),
        "frames_seen": debouncer.frames_seen,
        "stamp": debouncer.stamp,
    }


def _restore_debouncer(data: Json, debouncer: Debouncer, domain: Domain) -> None:
    """A concept that is new or was edited has no past; its first frame decides."""
    same = _unchanged_concepts(data["domain"], domain)
    debouncer.frames_seen = data["frames_seen"]
    debouncer.stamp = data["stamp"]
    debouncer.primitives = {
        name: set(map(tuple, rows)) for name, rows in data["primitives"].items() if name in same
    }
    doubts = RECORDS.read(data["doubts"], dict[Fact, Doubt])
    debouncer.doubts = {fact: doubt for fact, doubt in doubts.items() if fact[0] in same}
    readings = RECORDS.read(data["readings"], dict[Fact, tuple[float | None, ...]])
    debouncer.readings.latest = {key: each for key, each in readings.items() if key[0] in same}
    debouncer.votes = None
    if data["votes"] is not None:
        votes = RECORDS.read(data["votes"], dict[Fact, int])
        debouncer.votes = Counter({fact: n for fact, n in votes.items() if fact[0] in same})


def _unchanged_concepts(recorded: Json, domain: Domain) -> set[str]:
    if domain.text == recorded["text"]:
        return set(domain.concepts)
    theirs = parse_domain(recorded["text"], recorded["source"]).concepts
    shared = domain.concepts.keys() & theirs.keys()
    return {name for name in shared if _meaning(domain.concepts[name]) == _meaning(theirs[name])}


def _meaning(concept: Concept) -> object:
    return [(clause.parameters, clause.body, str(clause.value)) for clause in concept.clauses]


def _save_task(task: RunningTask, domain: Domain) -> Json:
    return {
        "id": task.id,
        "task": task.given.fields(),
        "rank": task.rank,
        "suspended_at": task.suspended_at,
        "activities": [records_in(domain).write(activity) for activity in task.activities],
        "progress": RECORDS.write(task.progress),
        "retries": RECORDS.write(task.retries),
        "planning": RECORDS.write(task.planning),
    }


def _restore_task(data: Json, agent: Agent) -> RunningTask:
    domain = agent.compiled.domain
    task = agent.new_task(Assign(data["id"], make_task(domain, **data["task"])), 0.0)
    task.rank = data["rank"]
    task.suspended_at = data["suspended_at"]
    task.progress = RECORDS.read(data["progress"], Progress)
    task.retries = RECORDS.read(data["retries"], Retries)
    task.planning = RECORDS.read(data["planning"], Planning)
    for activity in data["activities"]:
        with suppress(Misfit):
            task.activities.append(records_in(domain).read(activity, Activity))
    return task


def _save_queued(queued: QueuedTask, agent: Agent) -> Json:
    if queued.suspended:
        return _save_task(agent.executor.queue.suspended[queued.id], agent.compiled.domain)
    return {"id": queued.id, "task": queued.task.fields(), "rank": queued.rank}


def _restore_queued(data: Json, agent: Agent) -> QueuedTask:
    suspended = "suspended_at" in data
    if suspended:
        agent.executor.queue.suspended[data["id"]] = _restore_task(data, agent)
    task = make_task(agent.compiled.domain, **data["task"])
    return QueuedTask(data["id"], task, data["rank"], suspended)


def _save_step(step: RunningStep, domain: Domain) -> Json:
    return {
        "task": step.task.id,
        "step": records_in(domain).write(step.primitive),
        "action": [step.start.action, step.start.arguments],
        "handled": step.start.handled,
        "objects": step.objects,
        "effects": list(step.effects.items()),
        "workings": RECORDS.write(step.workings),
        "attempt": RECORDS.write(step.tracker.attempt),
        "state": RECORDS.write(step.tracker.state),
    }


def _restore_step(data: Json, task: RunningTask) -> RunningStep:
    domain = task.predictor.compiled.domain
    attempt = RECORDS.read(data["attempt"], Attempt)
    step = records_in(domain).read(data["step"], Tree)
    effects = RECORDS.read(data["effects"], dict[Fact, bool])
    workings = RECORDS.read(data["workings"], Workings)
    lacks_quantity = any(
        each.quantity[0] not in domain.quantities for each in workings.computed.shifts
    )
    if lacks_quantity or any(name not in domain.concepts for name, _ in effects):
        raise Misfit("the domain lacks one of the step's effects")
    action, arguments = data["action"]
    start = Start(
        attempt=attempt.id,
        step=attempt.step,
        action=action,
        arguments=tuple(arguments),
        objects=attempt.objects,
        handled=tuple(data["handled"]),
        deadline=step.decomposition.deadlines(attempt.prior_duration)[0],
    )
    tracker = tracker_of(start, attempt, step.decomposition, task.settings)
    tracker.state = RECORDS.read(data["state"], AttemptState)
    return RunningStep(task, step, start, tuple(data["objects"]), effects, tracker, workings)
