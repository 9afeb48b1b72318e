"""Turns an agent's cycles into messages from which they can be replayed."""

import json

from icarus_ros.cognition.agent import Agent
from icarus_ros.cognition.cycle import Cycle
from icarus_ros.cognition.inference import Beliefs
from icarus_ros.learning.estimates import Estimates
from icarus_ros.messages.conversion import Make, Message, cycle_message
from icarus_ros.replay.checkpoint import save
from icarus_ros.replay.inputs import write_inputs

CHECKPOINT_SECONDS = 3.0


class Journal:
    """Must be shown every cycle of its agent, from the first, before the next one runs."""

    def __init__(self, agent: Agent, estimates: Estimates, make: Make, frame: str = "") -> None:
        self._frame = frame
        self._agent = agent
        self._estimates = estimates
        self._make = make
        self._checkpoint = json.dumps(save(agent, estimates))
        self._saved_at = agent.cycles
        self._written: tuple[object, list[str]] = None, []

    def message(self, cycle: Cycle, compute_seconds: float) -> Message:
        agent = self._agent
        inputs = write_inputs(cycle)
        message = cycle_message(
            self._make,
            agent.run,
            cycle,
            self._texts(cycle.beliefs),
            compute_seconds,
            inputs,
            self._checkpoint,
        )
        message.header.frame_id = self._frame
        self._checkpoint = ""
        due = cycle.number - self._saved_at >= CHECKPOINT_SECONDS * agent.settings.rate
        # A checkpoint holds no search. One under way matters if the agent waits for it, or if it
        # goes on with an earlier frame's measurements.
        predictor = agent.running_task.predictor if agent.running_task else None
        measures = predictor and (
            predictor.durations or any(r for *_, r in predictor.attributes_read)
        )
        searching = cycle.allowed is not None and (cycle.idle or measures)
        if due and not agent.in_transition and not searching:
            self._checkpoint = json.dumps(save(agent, self._estimates))
            self._saved_at = cycle.number
        return message

    def _texts(self, beliefs: Beliefs) -> list[str]:
        """In most cycles they are the last one's."""
        grounds = beliefs.relations, [table.names for table in beliefs.scene.tables.values()]
        if grounds != self._written[0]:
            self._written = grounds, beliefs.texts()
        return self._written[1]
