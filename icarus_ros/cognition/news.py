"""Says whether a frame that has come between two cycles is worth a cycle of its own."""

from dataclasses import replace
from enum import Enum, auto

from icarus_ros.cognition.agent import Agent
from icarus_ros.cognition.cycle import Snapshot
from icarus_ros.cognition.execution.situation import Situation
from icarus_ros.cognition.matching.limits import TooLarge


class News(Enum):
    """What a frame would do, if a cycle were run on it."""

    NONE = auto()
    EVIDENCE = auto()
    """It changes a belief, or counts towards a belief or a verdict."""
    HALT = auto()
    """It denies a guard of a step in flight."""


def watches_frames(agent: Agent) -> bool:
    """Whether any frame could be news. With nothing to do, the fixed rate is enough."""
    executor = agent.executor
    return bool(executor.supervisor.steps or (executor.task and not executor.paused))


def news_in(snapshot: Snapshot, agent: Agent) -> News:
    """Judge a frame by the last cycle's beliefs. It changes nothing, so replay need not know of it."""
    last = agent.situation
    if last is None:
        return News.NONE
    try:
        beliefs = agent.debouncer.foresee(snapshot.scene)
        situation = replace(
            last, snapshot=snapshot, beliefs=beliefs, stale=agent.why_stale(snapshot)
        )
        return _news_for(agent, situation, beliefs.relations is not last.beliefs.relations)
    except TooLarge:  # The next tick deals with that.
        return News.NONE


def _news_for(agent: Agent, situation: Situation, derived_changed: bool) -> News:
    awaits_frames = False
    for step in agent.executor.supervisor.steps.values():
        evidence = step.evidence(situation)
        tracker = step.tracker
        if evidence.halt and tracker.busy and tracker.state.stop is None:
            return News.HALT
        if not (tracker.busy and evidence.steady):
            awaits_frames = True

    debouncer = agent.debouncer
    scene = situation.scene
    if derived_changed or debouncer.flips_at_once(scene):
        return News.EVIDENCE
    is_new_frame = situation.snapshot.stamp not in (None, debouncer.stamp)
    if is_new_frame and (awaits_frames or debouncer.is_counting(scene)):
        return News.EVIDENCE
    return News.NONE
