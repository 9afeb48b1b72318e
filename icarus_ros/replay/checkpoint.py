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
from icarus_ros.cognition.execution.running_step import Flight
from icarus_ros.cognition.execution.running_task import Progress, Pursuit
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
from icarus_ros.replay.recorded_chooser import Echo

FORMAT_VERSION = 2
_CARRIED = ("cycles", "time", "unseen_since", "paused")


class Misfit(IcarusError):
    """The step in flight has no counterpart in the domain."""


def save(agent: Agent, estimates: Estimates) -> Json:
    """The state between two cycles, of an agent that is not `in_transition`."""
    domain, believer = agent.knowledge.domain, agent.believer
    return {
        "format": FORMAT_VERSION,
        "domain": {"source": domain.source, "text": domain.text},
        "settings": asdict(agent.settings),
        "tallies": {key: asdict(tally) for key, tally in estimates.tallies.items()},
        "models": {key: asdict(model) for key, model in estimates.models.items()},
        "agent": {name: getattr(agent, name) for name in ("run", "origin", "expected", *_CARRIED)},
        "primitives": {name: sorted(rows) for name, rows in believer.primitives.items()},
        "doubts": [[fact, asdict(doubt)] for fact, doubt in believer.doubts.items()],
        "votes": None if believer.votes is None else list(believer.votes.items()),
        "frames_seen": believer.frames_seen,
        "stamp": believer.stamp,
        "pursuit": agent.pursuit and _save_pursuit(agent.pursuit, domain),
        "flight": agent.flight and _save_flight(agent.flight, domain),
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
    chooser = None if settings.learner == Settings.learner else Echo(settings.learner)
    agent = Agent(
        domain, estimator, settings, carried["run"], carried["origin"], chooser, carried["expected"]
    )
    for name in _CARRIED:
        setattr(agent, name, carried[name])
    believer, theirs = agent.believer, recorded_domain(data).concepts
    believer.frames_seen, believer.stamp = data["frames_seen"], data["stamp"]
    # A concept that is new or was edited has no past; its first frame decides.
    same = {
        name
        for name, c in domain.concepts.items()
        if name in theirs and _meaning(c) == _meaning(theirs[name])
    }
    believer.primitives = {
        n: set(map(tuple, rows)) for n, rows in data["primitives"].items() if n in same
    }
    believer.doubts = {
        _fact(fact): Doubt(**doubt) for fact, doubt in data["doubts"] if fact[0] in same
    }
    believer.votes = (
        None
        if data["votes"] is None
        else Counter({_fact(fact): count for fact, count in data["votes"] if fact[0] in same})
    )
    if data["pursuit"]:
        _restore_pursuit(data["pursuit"], agent)
    if data["flight"]:
        agent.flight, agent.flying_for = _restore_flight(data["flight"], agent), agent.pursuit
    return agent


def _upgraded(data: Json) -> Json:
    """A checkpoint of any format, in the present one."""
    if data["format"] == 1:  # It had no opening vote, and postponed no steps.
        pursuit = data["pursuit"] and data["pursuit"] | {"awaiting": [], "unserved": {}}
        data = data | {"votes": None, "pursuit": pursuit, "agent": data["agent"] | {"expected": []}}
    return data


def _meaning(concept: Concept) -> object:
    return [(clause.parameters, clause.body) for clause in concept.clauses]


def _save_pursuit(pursuit: Pursuit, domain: Domain) -> Json:
    return {
        "id": pursuit.id,
        "task": pursuit.task.fields(),
        "progress": asdict(pursuit.progress),
        "strikes": list(pursuit.setbacks.strikes.items()),
        "aside": list(pursuit.setbacks.aside.items()),
        "awaiting": list(pursuit.setbacks.awaiting.items()),
        "unserved": pursuit.setbacks.unserved,
        "aside_since": pursuit.setbacks.since,
        "tree": pursuit.tree and _save_tree(pursuit.tree, domain),
        "done": pursuit.done,
    }


def _restore_pursuit(data: Json, agent: Agent) -> None:
    domain = agent.knowledge.domain
    pursuit = agent.take_up(Assign(data["id"], make_task(domain, **data["task"])), 0.0)
    pursuit.progress = Progress(**data["progress"])
    pursuit.setbacks.strikes.update({_fact(step): count for step, count in data["strikes"]})
    pursuit.setbacks.aside.update({_fact(step): reason for step, reason in data["aside"]})
    pursuit.setbacks.awaiting.update({_fact(step): names for step, names in data["awaiting"]})
    pursuit.setbacks.unserved.update(data["unserved"])
    pursuit.setbacks.since = data["aside_since"]
    if data["tree"]:
        with suppress(Misfit):
            pursuit.tree, pursuit.done = _restore_tree(data["tree"], domain), tuple(data["done"])


def _save_tree(tree: Tree, domain: Domain) -> Json:
    return {
        "skill": tree.way.name,
        "decomposition": domain.skills[tree.way.name].decompositions.index(tree.way),
        "objects": tree.objects,
        "children": [_save_tree(child, domain) for child in tree.children],
        "started": tree.started,
    }


def _restore_tree(data: Json, domain: Domain) -> Tree:
    """Its reward and duration are not kept: every cycle predicts them afresh."""
    name, objects = data["skill"], tuple(data["objects"])
    ways = (
        domain.skills[name].decompositions[data["decomposition"] :] if name in domain.skills else ()
    )
    if (
        not ways
        or len(ways[0].identifying) != len(objects)
        or bool(ways[0].action) == bool(data["children"])
    ):
        raise Misfit(f"the domain has no such {name}")
    children = tuple(_restore_tree(child, domain) for child in data["children"])
    return Tree(ways[0], objects, children, 0.0, 0.0, data["started"])


def _save_flight(flight: Flight, domain: Domain) -> Json:
    return {
        "step": _save_tree(flight.step, domain),
        "action": [flight.start.action, flight.start.arguments],
        "objects": flight.objects,
        "effects": list(flight.effects.items()),
        "attempt": asdict(flight.execution.attempt),
        "state": asdict(flight.execution.state),
    }


def _restore_flight(data: Json, agent: Agent) -> Flight:
    domain = agent.knowledge.domain
    step = _restore_tree(data["step"], domain)
    effects = {_fact(fact): holds for fact, holds in data["effects"]}
    if any(name not in domain.concepts for name, _ in effects):
        raise Misfit("the domain lacks one of the step's effects")
    attempt = Attempt(**data["attempt"])
    percepts = tuple(Percept(**percept) for percept in data["attempt"]["objects"])
    attempt = replace(attempt, arguments=tuple(attempt.arguments), objects=percepts)
    execution = Execution(attempt, step.way.deadline, agent.settings)
    state = execution.state = ExecutionState(**data["state"])
    state.stop, state.end = state.stop and Verdict(state.stop), state.end and Status(state.end)
    action, arguments = data["action"]
    start = Start(attempt.id, attempt.step, action, tuple(arguments), percepts)
    return Flight(step, start, tuple(data["objects"]), effects, execution, agent.knowledge.skills)


def _fact(data: Json) -> Fact:
    return data[0], tuple(data[1])
