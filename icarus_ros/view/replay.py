"""Runs an agent again from a checkpoint, to rebuild what the recorded messages leave out."""

from dataclasses import replace

from icarus_ros.cognition.cycle import Assign
from icarus_ros.cognition.fact_set import FactSet
from icarus_ros.explanation.standing import Row, Standing
from icarus_ros.explanation.why_skill import Explainer
from icarus_ros.language.task import Task
from icarus_ros.language.text import words_of
from icarus_ros.learning.estimates import Estimates
from icarus_ros.messages.conversion import Message
from icarus_ros.replay.baseline import Baselines
from icarus_ros.replay.inputs import read_inputs
from icarus_ros.replay.rerun import revive, step_again
from icarus_ros.replay.unlisted import unlisted_beliefs

_DIFFERS = "This version would have decided otherwise than the recorded one; these are its reasons."


class Replay:
    """Follows the messages from one with a checkpoint on. What is shown is the `recorded` one.

    Today's `agent` is run beside them, to answer questions. It is `faithful` for as long as it
    believes and decides as the recorded one did.
    """

    def __init__(self, first: Message, baselines: Baselines) -> None:
        self.agent, self._estimates = revive(baselines.complete(first.checkpoint))
        self._saved_estimates = self._estimates.copy()
        executor = self.agent.executor
        self._tasks: dict[str, Task] = {each.id: each.task for each in executor.queue.waiting}
        self._tasks |= {task.id: task.given for task in executor.begun_tasks}
        self.faithful = True
        self.advance(first)

    @property
    def task(self) -> Task | None:
        return self._tasks.get(self.recorded.task)

    @property
    def unlisted(self) -> FactSet:
        """The beliefs that the message leaves out."""
        unlisted = unlisted_beliefs(self.replayed.beliefs, self.agent.compiled.domain)
        # A message of an earlier version lists them all.
        listed = {words_of(text)[0] for text in self.recorded.beliefs} if unlisted else set()
        return FactSet({k: v for k, v in unlisted.relations.items() if k.name not in listed})

    @property
    def estimates(self) -> Estimates:
        """An agent that has gone its own way has learned from attempts that never were."""
        return self._estimates if self.faithful else self._saved_estimates

    @property
    def standing(self) -> Standing:
        """With the candidates that were recorded."""
        recorded = self.recorded
        replayed = Standing.of(self.agent, self.replayed)
        rows = list(map(row_of, recorded.candidates))
        running = row_of(recorded.running[0]) if recorded.running else None
        if self.faithful:
            return replace(replayed, rows=rows, running=running)
        after = "" if self.inputs.chosen else recorded.step
        return Standing(
            rows, None, after, recorded.skill, recorded.step, replayed.learner, running=running
        )

    def advance(self, message: Message) -> None:
        self.recorded = message
        self.inputs = read_inputs(message)
        self.replayed = step_again(self.agent, self.inputs)
        self._tasks |= {r.id: r.task for r in self.replayed.requests if isinstance(r, Assign)}
        self.faithful &= self.inputs.decided_as(self.replayed)

    def why(self, question: str) -> str:
        explainer = replace(Explainer.of(self.agent, self.replayed), standing=self.standing)
        if self.faithful:
            return explainer.answer(question)
        if self.task:
            predictor = self.agent.predictor_for(self.task)
            explainer = replace(explainer, predictor=predictor, calls=self.task.skills)
        return f"{explainer.answer(question)}\n{_DIFFERS}"


def row_of(candidate: Message) -> Row:
    return Row(*(getattr(candidate, key) for key in Row._fields))
