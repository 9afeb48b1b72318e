"""An agent's whole state as JSON, so that a replay can begin anywhere in a run.

Settings are stored under the names of their parameters; `stored_records.py` has the other records.
"""

from collections import Counter
from contextlib import suppress
from dataclasses import asdict

from icarus_ros.cognition.agent import Agent
from icarus_ros.cognition.attempts import Start
from icarus_ros.cognition.cycle import Assign
from icarus_ros.cognition.debounce import Debouncer
from icarus_ros.cognition.execution.running_step import RunningStep, execution_of
from icarus_ros.cognition.execution.running_task import RunningTask
from icarus_ros.cognition.settings import Settings
from icarus_ros.cognition.value.compiled_domain import CompiledDomain
from icarus_ros.cognition.value.prediction import Estimator
from icarus_ros.language.domain import parse_domain
from icarus_ros.language.model import Concept, Domain
from icarus_ros.language.task import make_task
from icarus_ros.learning.estimates import Estimates
from icarus_ros.learning.memory_file import read_unsure, write_unsure
from icarus_ros.replay import stored_records as stored
from icarus_ros.replay.recorded_chooser import RecordedChooser
from icarus_ros.replay.upgrades import FORMAT_VERSION, Json


def save(agent: Agent, estimates: Estimates) -> Json:
    """The state between two cycles, of an agent that is not `in_transition`."""
    domain = agent.compiled.domain
    task = agent.running_task
    step = agent.supervisor.running
    return {
        "format": FORMAT_VERSION,
        "domain": {"source": domain.source, "text": domain.text},
        "settings": asdict(agent.settings),
        "tallies": {key: stored.write_tally(tally) for key, tally in estimates.tallies.items()},
        "models": {key: model.as_data() for key, model in estimates.models.items()},
        "agent": {
            "run": agent.run,
            "origin": agent.origin,
            "expected": agent.expected,
            "cycles": agent.cycles,
            "time": agent.time,
            "paused": agent.paused,
            "stores_memory": agent.stores_memory,
            "held": agent.held,
        },
        **_save_debouncer(agent.debouncer),
        "task": task and _save_task(task, domain),
        "step": step and _save_step(step, domain),
        "waits": [_save_step(wait, domain) for wait in agent.supervisor.waits],
        "memory": sorted(agent.memory.facts),
        "unsure": [write_unsure(step) for step in agent.memory.unsure],
    }


def _recorded_domain(data: Json) -> Domain:
    return parse_domain(data["domain"]["text"], data["domain"]["source"])


def recorded_estimates(data: Json) -> Estimates:
    estimates = Estimates(Settings(**data["settings"]))
    estimates.tallies = {key: stored.read_tally(tally) for key, tally in data["tallies"].items()}
    estimates.revise(data["models"])
    return estimates


def restore(data: Json, compiled: CompiledDomain, estimator: Estimator) -> Agent:
    """The agent of an upgraded checkpoint. In another domain, it keeps what makes sense there."""
    own = data["agent"]
    settings = Settings(**data["settings"])
    chooser = None if settings.learner == Settings.learner else RecordedChooser(settings.learner)
    agent = Agent(
        compiled, estimator, settings, own["run"], own["origin"], chooser, own["expected"]
    )
    agent.cycles = own["cycles"]
    agent.time = own["time"]
    agent.paused = own["paused"]
    _restore_debouncer(data, agent.debouncer, compiled.domain)
    agent.memory.facts = frozenset(map(stored.read_fact, data["memory"]))
    agent.memory.unsure = tuple(map(read_unsure, data["unsure"]))
    agent.stores_memory = own["stores_memory"]
    agent.held = own["held"]
    if data["task"]:
        task = _restore_task(data["task"], agent)
        agent.supervisor.running = data["step"] and _restore_step(data["step"], task)
        agent.supervisor.waits = [_restore_step(wait, task) for wait in data["waits"]]
    return agent


def _save_debouncer(debouncer: Debouncer) -> Json:
    return {
        "primitives": {name: sorted(rows) for name, rows in debouncer.primitives.items()},
        "doubts": [[fact, stored.write_doubt(doubt)] for fact, doubt in debouncer.doubts.items()],
        "votes": None if debouncer.votes is None else list(debouncer.votes.items()),
        "frames_seen": debouncer.frames_seen,
        "stamp": debouncer.stamp,
    }


def _restore_debouncer(data: Json, debouncer: Debouncer, domain: Domain) -> None:
    """A concept that is new or was edited has no past; its first frame decides."""
    theirs = (domain if domain.text == data["domain"]["text"] else _recorded_domain(data)).concepts
    same = {
        n for n, c in domain.concepts.items() if n in theirs and _meaning(c) == _meaning(theirs[n])
    }
    debouncer.frames_seen = data["frames_seen"]
    debouncer.stamp = data["stamp"]
    debouncer.primitives = {
        name: set(map(tuple, rows)) for name, rows in data["primitives"].items() if name in same
    }
    debouncer.doubts = {
        stored.read_fact(f): stored.read_doubt(doubt) for f, doubt in data["doubts"] if f[0] in same
    }
    votes = {stored.read_fact(f): count for f, count in data["votes"] or () if f[0] in same}
    debouncer.votes = None if data["votes"] is None else Counter(votes)


def _meaning(concept: Concept) -> object:
    return [(clause.parameters, clause.body) for clause in concept.clauses]


def _save_task(task: RunningTask, domain: Domain) -> Json:
    return {
        "id": task.id,
        "task": task.task.fields(),
        "progress": stored.write_progress(task.progress),
        **stored.write_retries(task.retries),
        "tree": task.tree and stored.write_tree(task.tree, domain),
        "done": task.done,
        "planning": stored.write_planning(task.planning),
        "waiting": [
            [key, stored.write_parked(p, domain)] for key, p in task.parked.waiting.items()
        ],
        "ready": [stored.write_parked(parked, domain) for parked in task.parked.ready],
    }


def _restore_task(data: Json, agent: Agent) -> RunningTask:
    domain = agent.compiled.domain
    task = agent.take_up(Assign(data["id"], make_task(domain, **data["task"])), 0.0)
    task.progress, task.retries = stored.read_progress(data["progress"]), stored.read_retries(data)
    task.planning = stored.read_planning(data["planning"])
    task.parked.waiting = {key: stored.read_parked(each, domain) for key, each in data["waiting"]}
    task.parked.ready = [stored.read_parked(each, domain) for each in data["ready"]]
    if data["tree"]:
        with suppress(stored.Misfit):
            task.tree, task.done = stored.read_tree(data["tree"], domain), tuple(data["done"])
    return task


def _save_step(step: RunningStep, domain: Domain) -> Json:
    return {
        "step": stored.write_tree(step.step, domain),
        "action": [step.start.action, step.start.arguments],
        "handled": step.start.handled,
        "objects": step.objects,
        "effects": list(step.effects.items()),
        "attempt": stored.write_attempt(step.execution.attempt),
        "state": stored.write_execution(step.execution.state),
    }


def _restore_step(data: Json, task: RunningTask) -> RunningStep:
    domain = task.predictor.compiled.domain
    attempt = stored.read_attempt(data["attempt"])
    step = stored.read_tree(data["step"], domain)
    effects = {stored.read_fact(fact): holds for fact, holds in data["effects"]}
    if any(name not in domain.concepts for name, _ in effects):
        raise stored.Misfit("the domain lacks one of the step's effects")
    action, arguments = data["action"]
    handled = tuple(data["handled"])
    start = Start(
        attempt.id,
        attempt.step,
        action,
        tuple(arguments),
        attempt.objects,
        handled,
        step.decomposition.deadline,
    )
    execution = execution_of(start, attempt, task.predictor.settings)
    execution.state = stored.read_execution(data["state"])
    return RunningStep(task, step, start, tuple(data["objects"]), effects, execution)
