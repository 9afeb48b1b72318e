"""An agent's whole state as JSON, so that a replay can begin anywhere in a run.

Bags hold this. Renaming a field of a record that is saved whole here changes the format.
"""

from collections import Counter
from contextlib import suppress
from dataclasses import asdict, replace

from icarus_ros.cognition.agent import Agent
from icarus_ros.cognition.attempts import Attempt, Start, Status, Verdict
from icarus_ros.cognition.cycle import Assign
from icarus_ros.cognition.debounce import Doubt
from icarus_ros.cognition.execution.running_step import RunningStep
from icarus_ros.cognition.execution.running_task import Progress, RunningTask
from icarus_ros.cognition.execution.verdicts import Execution, ExecutionState
from icarus_ros.cognition.settings import Settings
from icarus_ros.cognition.value.prediction import Estimator
from icarus_ros.cognition.value.trees import Tree
from icarus_ros.errors import IcarusError
from icarus_ros.language.domain import parse_domain
from icarus_ros.language.model import Concept, Domain, Fact
from icarus_ros.language.percepts import Percept
from icarus_ros.language.task import make_task
from icarus_ros.learning.estimates import Estimates
from icarus_ros.learning.tally import Tally
from icarus_ros.replay.inputs import Json
from icarus_ros.replay.recorded_chooser import RecordedChooser

FORMAT_VERSION = 2
_CARRIED = ("cycles", "time", "unseen_since", "paused")


class Misfit(IcarusError):
    """The step in flight has no counterpart in the domain."""


def save(agent: Agent, estimates: Estimates) -> Json:
    """The state between two cycles, of an agent that is not `in_transition`."""
    domain, debouncer = agent.compiled.domain, agent.debouncer
    return {
        "format": FORMAT_VERSION,
        "domain": {"source": domain.source, "text": domain.text},
        "settings": asdict(agent.settings),
        "tallies": {key: asdict(tally) for key, tally in estimates.tallies.items()},
        "models": {key: asdict(model) for key, model in estimates.models.items()},
        "agent": {name: getattr(agent, name) for name in ("run", "origin", "expected", *_CARRIED)},
        "primitives": {name: sorted(rows) for name, rows in debouncer.primitives.items()},
        "doubts": [[fact, asdict(doubt)] for fact, doubt in debouncer.doubts.items()],
        "votes": None if debouncer.votes is None else list(debouncer.votes.items()),
        "frames_seen": debouncer.frames_seen,
        "stamp": debouncer.stamp,
        "pursuit": agent.running_task and _save_task(agent.running_task, domain),
        "flight": agent.running_step and _save_step(agent.running_step, domain),
    }


def recorded_domain(data: Json) -> Domain:
    if data["format"] > FORMAT_VERSION:
        raise IcarusError(f"the bag has format {data['format']}; upgrade icarus_ros to replay it")
    return parse_domain(data["domain"]["text"], data["domain"]["source"])


def recorded_estimates(data: Json) -> Estimates:
    estimates = Estimates(Settings(**data["settings"]))
    estimates.tallies = {key: Tally(**tally) for key, tally in data["tallies"].items()}
    estimates.revise(data["models"])
    return estimates


def restore(data: Json, domain: Domain, estimator: Estimator) -> Agent:
    """The saved agent. In another domain than its own, it keeps what still makes sense there."""
    data = _upgraded(data)
    carried = data["agent"]
    settings = Settings(**data["settings"])
    chooser = None if settings.learner == Settings.learner else RecordedChooser(settings.learner)
    agent = Agent(
        domain, estimator, settings, carried["run"], carried["origin"], chooser, carried["expected"]
    )
    for name in _CARRIED:
        setattr(agent, name, carried[name])
    debouncer, theirs = agent.debouncer, recorded_domain(data).concepts
    debouncer.frames_seen, debouncer.stamp = data["frames_seen"], data["stamp"]
    # A concept that is new or was edited has no past; its first frame decides.
    same = {
        name
        for name, c in domain.concepts.items()
        if name in theirs and _meaning(c) == _meaning(theirs[name])
    }
    debouncer.primitives = {
        n: set(map(tuple, rows)) for n, rows in data["primitives"].items() if n in same
    }
    debouncer.doubts = {
        _fact(fact): Doubt(**doubt) for fact, doubt in data["doubts"] if fact[0] in same
    }
    debouncer.votes = (
        None
        if data["votes"] is None
        else Counter({_fact(fact): count for fact, count in data["votes"] if fact[0] in same})
    )
    if data["pursuit"]:
        _restore_task(data["pursuit"], agent)
    if data["flight"]:
        agent.running_step, agent.step_task = (
            _restore_step(data["flight"], agent),
            agent.running_task,
        )
    return agent


def _upgraded(data: Json) -> Json:
    """A checkpoint of any format, in the present one."""
    if data["format"] == 1:  # It had no opening vote, and postponed no steps.
        running_task = data["pursuit"] and data["pursuit"] | {"awaiting": [], "unserved": {}}
        data = data | {
            "votes": None,
            "pursuit": running_task,
            "agent": data["agent"] | {"expected": []},
        }
    return data


def _meaning(concept: Concept) -> object:
    return [(clause.parameters, clause.body) for clause in concept.clauses]


def _save_task(running_task: RunningTask, domain: Domain) -> Json:
    return {
        "id": running_task.id,
        "task": running_task.task.fields(),
        "progress": asdict(running_task.progress),
        "strikes": list(running_task.retries.strikes.items()),
        "aside": list(running_task.retries.aside.items()),
        "awaiting": list(running_task.retries.awaiting.items()),
        "unserved": running_task.retries.unserved,
        "aside_since": running_task.retries.since,
        "tree": running_task.tree and _save_tree(running_task.tree, domain),
        "done": running_task.done,
    }


def _restore_task(data: Json, agent: Agent) -> None:
    domain = agent.compiled.domain
    running_task = agent.take_up(Assign(data["id"], make_task(domain, **data["task"])), 0.0)
    running_task.progress = Progress(**data["progress"])
    running_task.retries.strikes.update({_fact(step): count for step, count in data["strikes"]})
    running_task.retries.aside.update({_fact(step): reason for step, reason in data["aside"]})
    running_task.retries.awaiting.update({_fact(step): names for step, names in data["awaiting"]})
    running_task.retries.unserved.update(data["unserved"])
    running_task.retries.since = data["aside_since"]
    if data["tree"]:
        with suppress(Misfit):
            running_task.tree, running_task.done = (
                _restore_tree(data["tree"], domain),
                tuple(data["done"]),
            )


def _save_tree(tree: Tree, domain: Domain) -> Json:
    return {
        "skill": tree.decomposition.name,
        "decomposition": domain.skills[tree.decomposition.name].decompositions.index(
            tree.decomposition
        ),
        "objects": tree.objects,
        "children": [_save_tree(child, domain) for child in tree.children],
        "started": tree.started,
    }


def _restore_tree(data: Json, domain: Domain) -> Tree:
    """Its reward and duration are not kept: every cycle predicts them afresh."""
    name, objects = data["skill"], tuple(data["objects"])
    decompositions = (
        domain.skills[name].decompositions[data["decomposition"] :] if name in domain.skills else ()
    )
    if (
        not decompositions
        or len(decompositions[0].identifying) != len(objects)
        or bool(decompositions[0].action) == bool(data["children"])
    ):
        raise Misfit(f"the domain has no such {name}")
    children = tuple(_restore_tree(child, domain) for child in data["children"])
    return Tree(decompositions[0], objects, children, 0.0, 0.0, data["started"])


def _save_step(running_step: RunningStep, domain: Domain) -> Json:
    return {
        "step": _save_tree(running_step.step, domain),
        "action": [running_step.start.action, running_step.start.arguments],
        "objects": running_step.objects,
        "effects": list(running_step.effects.items()),
        "attempt": asdict(running_step.execution.attempt),
        "state": asdict(running_step.execution.state),
    }


def _restore_step(data: Json, agent: Agent) -> RunningStep:
    domain = agent.compiled.domain
    step = _restore_tree(data["step"], domain)
    effects = {_fact(fact): holds for fact, holds in data["effects"]}
    if any(name not in domain.concepts for name, _ in effects):
        raise Misfit("the domain lacks one of the step's effects")
    attempt = Attempt(**data["attempt"])
    percepts = tuple(Percept(**percept) for percept in data["attempt"]["objects"])
    attempt = replace(attempt, arguments=tuple(attempt.arguments), objects=percepts)
    execution = Execution(attempt, step.decomposition.deadline, agent.settings)
    state = execution.state = ExecutionState(**data["state"])
    state.stop, state.end = state.stop and Verdict(state.stop), state.end and Status(state.end)
    action, arguments = data["action"]
    start = Start(attempt.id, attempt.step, action, tuple(arguments), percepts)
    return RunningStep(
        step, start, tuple(data["objects"]), effects, execution, agent.compiled.skills
    )


def _fact(data: Json) -> Fact:
    return data[0], tuple(data[1])
