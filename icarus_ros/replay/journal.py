"""Turns an agent's cycles into messages from which they can be replayed."""

import math
from typing import NamedTuple

from icarus_ros.cognition.agent import Agent
from icarus_ros.cognition.cycle import Cycle
from icarus_ros.cognition.fact_set import NO_FACTS
from icarus_ros.cognition.inference import Beliefs
from icarus_ros.learning.estimates import Estimates
from icarus_ros.messages.conversion import Make, Message, cycle_message
from icarus_ros.replay.baseline import CheckpointWriter
from icarus_ros.replay.checkpoint import save_without_facts
from icarus_ros.replay.inputs import write_inputs
from icarus_ros.replay.unlisted import listed_texts, unlisted_beliefs

CHECKPOINT_SECONDS = 3.0


class JournalEntry(NamedTuple):
    """The fields of a `Cycle` message from which it is replayed."""

    number: int
    inputs: str
    checkpoint: str


class Journal:
    """Writes down one agent's cycles. Before the next cycle runs, each must be shown or passed over."""

    def __init__(self, agent: Agent, estimates: Estimates, frame: str = "") -> None:
        self._frame = frame
        self._agent = agent
        self._estimates = estimates
        self._belief_texts: list[str] = []
        self._texts_made_from: object = None
        self._checkpoint = ""
        self._saved_at: float = 0
        self._checkpoints = CheckpointWriter()
        self._unlisted = NO_FACTS
        self._unlisted_of: object = None
        self._save()

    def message(self, make: Make, cycle: Cycle, compute_seconds: float) -> Message:
        """A cycle's `entry`, with all that people are shown of it."""
        _, inputs, checkpoint = self.entry(cycle)
        beliefs = self._texts(cycle.beliefs)
        message = cycle_message(
            make, self._agent.run, cycle, beliefs, compute_seconds, inputs, checkpoint
        )
        message.header.frame_id = self._frame
        return message

    def entry(self, cycle: Cycle) -> JournalEntry:
        unlisted_before = self._unlisted
        if cycle.beliefs.relations is not self._unlisted_of:
            self._unlisted_of = cycle.beliefs.relations
            self._unlisted = unlisted_beliefs(cycle.beliefs, self._agent.compiled.domain)
        inputs = write_inputs(cycle, self._unlisted.changes_since(unlisted_before))
        entry = JournalEntry(cycle.number, inputs, self._checkpoint)
        self._checkpoint = ""
        due = cycle.number - self._saved_at >= CHECKPOINT_SECONDS * self._agent.settings.rate
        due = due or self._checkpoints.lacks_baseline(cycle.remembered, self._unlisted)
        if due and not (self._agent.executor.in_transition or self._search_matters(cycle)):
            self._save()
        return entry

    def pass_over(self) -> None:
        """Nobody reads the last cycle. Whoever begins to read is given a checkpoint as soon as can be."""
        self._checkpoint = ""
        self._saved_at = -math.inf

    def expect_new_reader(self) -> None:
        """Someone has begun to listen, who knows nothing of a large memory yet."""
        self._checkpoints.repeat_baseline()

    def _save(self) -> None:
        """The next message carries the state from before its cycle."""
        state = save_without_facts(self._agent, self._estimates)
        self._checkpoint = self._checkpoints.write(state, self._agent.memory.facts, self._unlisted)
        self._saved_at = self._agent.cycles

    def _search_matters(self, cycle: Cycle) -> bool:
        """A checkpoint holds no search.

        A paused one matters if the agent waits for it, or if it goes on with an earlier frame's measurements.
        """
        task = self._agent.executor.task
        if cycle.allowed is None:
            return False
        if cycle.idle or task is None:
            return bool(cycle.idle)
        reads_values = any(values for _, _, values in task.predictor.attributes_read)
        return reads_values or bool(
            task.predictor.durations or self._agent.compiled.inference.measured
        )

    def _texts(self, beliefs: Beliefs) -> list[str]:
        """In most cycles they are the last one's."""
        grounds = beliefs.relations, [table.names for table in beliefs.scene.tables.values()]
        if grounds != self._texts_made_from:
            self._texts_made_from = grounds
            self._belief_texts = listed_texts(beliefs, self._unlisted)
        return self._belief_texts
