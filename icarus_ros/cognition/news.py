"""Says whether a frame that has come between two cycles is worth a cycle of its own.

Nothing here changes the agent, so replay need not know of the frames that were not.
"""

from dataclasses import replace
from functools import cached_property

from icarus_ros.cognition.agent import Agent
from icarus_ros.cognition.cycle import Snapshot
from icarus_ros.cognition.execution.attempt_tracker import AttemptTracker
from icarus_ros.cognition.execution.evidence import Evidence
from icarus_ros.cognition.execution.situation import Situation


def watches_frames(agent: Agent) -> bool:
    """Whether any frame could be news. With nothing to do, the fixed rate is enough."""
    executor = agent.executor
    return bool(executor.supervisor.steps or (executor.task and not executor.paused))


class FrameNews:
    """What a frame would do to the beliefs and the steps of the `last` cycle. It may raise `TooLarge`."""

    def __init__(self, snapshot: Snapshot, agent: Agent, last: Situation) -> None:
        self._snapshot = snapshot
        self._agent = agent
        self._last = last

    @property
    def counts(self) -> bool:
        """Whether it changes a belief, or counts towards a belief or a verdict."""
        debouncer = self._agent.debouncer
        scene = self._snapshot.scene
        is_new_frame = self._snapshot.stamp not in (None, debouncer.stamp)
        if debouncer.flips_at_once(scene) or (is_new_frame and debouncer.is_counting(scene)):
            return True
        if self._situation.beliefs.relations is not self._last.beliefs.relations:
            return True  # A derived concept tests an attribute.
        return is_new_frame and any(
            not (tracker.busy and evidence.steady) for tracker, evidence in self._evidence
        )

    @property
    def halts(self) -> bool:
        """Whether it denies a guard of a step that has not been called off."""
        return any(
            evidence.halt and tracker.busy and tracker.state.stop is None
            for tracker, evidence in self._evidence
        )

    @cached_property
    def _situation(self) -> Situation:
        snapshot = self._snapshot
        beliefs = self._agent.debouncer.foresee(snapshot.scene)
        stale = self._agent.why_stale(snapshot)
        return replace(self._last, snapshot=snapshot, beliefs=beliefs, stale=stale)

    @cached_property
    def _evidence(self) -> list[tuple[AttemptTracker, Evidence]]:
        steps = self._agent.executor.supervisor.steps.values()
        return [(step.tracker, step.evidence(self._situation)) for step in steps]
