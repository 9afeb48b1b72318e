"""Runs an agent again over one recorded run, as it was or with changes."""

import json
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from icarus_ros.cognition.agent import Agent
from icarus_ros.cognition.attempts import Attempt
from icarus_ros.cognition.cycle import Cycle, Revise
from icarus_ros.cognition.settings import Settings
from icarus_ros.cognition.value.compiled_domain import compiled_domain
from icarus_ros.cognition.value.durations import FeatureDependence
from icarus_ros.errors import IcarusError
from icarus_ros.language.model import Decomposition, Domain
from icarus_ros.learning.estimates import Estimates, estimate
from icarus_ros.messages.conversion import Message
from icarus_ros.perception.hands import with_hands
from icarus_ros.replay.baseline import Baselines
from icarus_ros.replay.checkpoint import recorded_estimates, restore, save
from icarus_ros.replay.inputs import Inputs, read_inputs, recorded_domain
from icarus_ros.replay.recorded_chooser import RecordedChooser
from icarus_ros.replay.stored_records import Misfit
from icarus_ros.replay.upgrades import upgrade_checkpoint


class Unreadable(IcarusError):
    """A recorded cycle is damaged."""


@contextmanager
def _reading() -> Iterator[None]:
    """Only what is raised here is the bag's fault, and not the agent's."""
    try:
        yield
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise Unreadable(repr(error)) from None


def revive(checkpoint: str) -> tuple[Agent, Estimates]:
    """The agent that a cycle's checkpoint describes, as it was before that cycle."""
    with _reading():
        data = upgrade_checkpoint(json.loads(checkpoint))
        estimates = recorded_estimates(data)
        compiled = compiled_domain(
            recorded_domain(data["domain"]["text"], data["domain"]["source"])
        )
        return restore(data, compiled, estimates), estimates


class _Learned:
    """What some attempts teach, and their `ids`."""

    def __init__(self, attempts: Iterable[Attempt], settings: Settings) -> None:
        self.ids: set[str] = set()
        self.estimates, self.samples = estimate(map(self._note, attempts), settings)

    def _note(self, attempt: Attempt) -> Attempt:
        self.ids.add(attempt.id)
        return attempt


@dataclass(frozen=True)
class WhatIf:
    """Another domain, other attempts to have learned from (given their origin), or both."""

    domain: Domain | None = None
    experience: Callable[[str], Iterable[Attempt]] | None = None
    _learned: dict[tuple[str, Settings], _Learned] = field(default_factory=dict, compare=False)

    def learned_by(self, agent: Agent) -> _Learned | None:
        """The attempts are read once for all the runs that are alike."""
        key = (agent.origin, agent.settings)
        if self.experience and key not in self._learned:
            self._learned[key] = _Learned(self.experience(agent.origin), agent.settings)
        return self._learned.get(key)


class _Borrowed:
    """Another's estimates, which the borrower's own imagined attempts must not change."""

    def __init__(self, estimates: Estimates) -> None:
        self._estimates = estimates

    @property
    def version(self) -> int:
        return self._estimates.version

    @property
    def performers(self) -> Collection[str]:
        return self._estimates.performers

    def expect(
        self, decomposition: Decomposition, features: Mapping[str, float]
    ) -> tuple[float, float]:
        return self._estimates.expect(decomposition, features)

    def dependence(self, decomposition: Decomposition) -> FeatureDependence | None:
        return self._estimates.dependence(decomposition)

    def learn(self, attempt: Attempt) -> None:
        pass

    def revise(self, models: Mapping[str, Any]) -> None:
        pass


class Replayed(NamedTuple):
    """A `cycle` as it would go now, and whether it decides as the recorded one did."""

    cycle: Cycle
    agrees: bool


class Rerun:
    """Follows the `Cycle` messages of one run.

    A faithful agent starts from the first checkpoint, and again after any gap or difference. With
    a `WhatIf`, a changed agent runs beside it. Once that has decided otherwise the recording says
    nothing of what would follow, so it is put back in the faithful one's place.
    """

    def __init__(self, what_if: WhatIf) -> None:
        self._inputs: Inputs | None = None
        self._baselines = Baselines()
        self._what_if = what_if
        self._edited = compiled_domain(what_if.domain) if what_if.domain else None
        self.faithful: tuple[Agent, Estimates] | None = None
        self._changed: Agent | None = None
        self._other: _OtherExperience | None = None

    def follow(self, message: Message) -> Replayed | None:
        """None if the agent's state before the message is unknown."""
        if self.faithful and self.faithful[0].cycles + 1 != message.number:
            self.start_over()
        with _reading():
            self._baselines.notice(message.checkpoint)
            if self.faithful is None:
                if not self._baselines.can_complete(message.checkpoint):
                    return None
                self.faithful = revive(self._baselines.complete(message.checkpoint))
        agent, estimates = self.faithful
        with _reading():
            inputs = read_inputs(message, self._inputs)
        self._inputs = inputs
        as_recorded = self._what_if == WhatIf()
        if not (as_recorded or self._changed or agent.executor.in_transition):
            self._branch(agent, estimates)
        cycle = step_again(agent, inputs)
        if not inputs.decided_as(cycle):
            self.start_over()
            return Replayed(cycle, agrees=False)
        if as_recorded:
            return Replayed(cycle, agrees=True)
        if self._other:
            self._other.follow(cycle)
        if self._changed is None:
            return None
        changed = step_again(self._changed, inputs)
        agrees = inputs.decided_as(changed)
        if not agrees:
            self._changed = None
        return Replayed(changed, agrees)

    def start_over(self) -> None:
        """From the next checkpoint."""
        self.faithful = None
        self._changed = None

    def _branch(self, agent: Agent, estimates: Estimates) -> None:
        learned = self._what_if.learned_by(agent)
        if learned and self._other is None:
            self._other = _OtherExperience(learned)
        data = json.loads(json.dumps(save(agent, estimates)))
        estimator = _Borrowed(self._other.estimates if self._other else estimates)
        with suppress(Misfit):
            self._changed = restore(data, self._edited or agent.compiled, estimator)


class _OtherExperience:
    """Estimates from other attempts, which go on to learn from the run's where those are new."""

    def __init__(self, learned: _Learned) -> None:
        self._known = learned.ids
        self.estimates = learned.estimates.copy()
        self._samples = learned.samples.copy()

    def follow(self, cycle: Cycle) -> None:
        """Models are fitted when the recorded agent's were, so that equal experience acts alike."""
        if any(isinstance(request, Revise) for request in cycle.requests):
            self.estimates.revise(self._samples.refit())
        for attempt in cycle.attempts:
            if attempt.id not in self._known:
                self.estimates.learn(attempt)
                self._samples.add([attempt])


def step_again(agent: Agent, inputs: Inputs) -> Cycle:
    """One cycle on recorded inputs."""
    if isinstance(agent.chooser, RecordedChooser):
        agent.chooser.pick = inputs.chosen
    with _reading():
        requests = inputs.requests(agent.compiled.domain)
    return agent.step(
        with_hands(inputs.snapshot, agent.compiled.domain),
        inputs.reports,
        requests,
        inputs.allowance,
    )
