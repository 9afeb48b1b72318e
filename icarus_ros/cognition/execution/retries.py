"""Bounds retries: a step that keeps going wrong is set aside, and trees are then chosen without it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from icarus_ros.cognition.addresses import Address
from icarus_ros.cognition.execution.awaited import Awaited
from icarus_ros.cognition.execution.circles import Runs
from icarus_ros.cognition.execution.outages import Outage
from icarus_ros.cognition.execution.situation import Situation
from icarus_ros.language.model import Fact
from icarus_ros.language.text import abridged

_SHOWN = 3
_KEPT_RUNS = 100
_ROUNDING = 1e-6


@dataclass(frozen=True)
class Strike:
    """A step has gone wrong once. After so many `tries` in a row it is set aside, for this `reason`."""

    step: Fact
    reason: str
    tries: int


@dataclass(frozen=True)
class SetAside:
    """A skill is set aside at once. If objects are named, that is only `until_seen`."""

    step: Fact
    reason: str
    until_seen: tuple[str, ...] = ()


@dataclass(frozen=True)
class Unserved:
    """A step has waited in vain for its server. Trees without the `actions` that cannot be sent go first."""

    actions: frozenset[Address]


@dataclass(frozen=True)
class Unchecked:
    """It is unknown whether a step may start, until what is `awaited` comes. Other trees go first."""

    step: Fact
    awaited: Awaited


Setback = Strike | SetAside | Unserved | Unchecked


@dataclass
class Retries:
    """A task's record of what has gone wrong. Steps are given by their identities."""

    strikes: dict[Fact, int] = field(default_factory=dict)
    """Each step's bad attempts in a row."""
    aside: dict[Fact, str] = field(default_factory=dict)
    """Why each step was set aside."""
    aside_since: float = 0.0
    """When the last one was."""
    awaiting: dict[Fact, tuple[str, ...]] = field(default_factory=dict)
    """For a step that is set aside only until some objects are seen, those objects."""
    unserved: frozenset[Address] = frozenset()
    """The actions that have been waited for in vain."""
    unchecked: dict[Fact, Awaited] = field(default_factory=dict)
    """The steps of which it is unknown whether they may start."""
    outages: dict[Address, Outage] = field(default_factory=dict)
    runs: dict[Fact, Runs] = field(default_factory=dict)
    """For each tree that has not yet gained what was predicted, by its top-level skill."""

    def take(self, setback: Setback, now: float) -> None:
        match setback:
            case Strike(step, reason, tries):
                self.strikes[step] = self.strikes.get(step, 0) + 1
                if self.strikes[step] >= tries:
                    self.take(SetAside(step, reason), now)
            case SetAside(step, reason, until_seen):
                self.aside[step] = reason
                self.aside_since = now
                if until_seen:
                    self.awaiting[step] = until_seen
            case Unserved(actions):
                self.unserved |= actions
            case Unchecked(step, awaited):
                self.unchecked[step] = awaited

    def unsendable(self, situation: Situation) -> Mapping[Address, str]:
        """Why each of some actions cannot be sent now: its server is away, or its next try is not due."""
        if not self.outages:
            return situation.unavailable
        not_due = {
            action: f"{outage.reason}; trying again"
            for action, outage in self.outages.items()
            if situation.now < outage.next_try - _ROUNDING
        }
        return not_due | dict(situation.unavailable)

    def why_unsendable(self, call: Address, situation: Situation) -> str:
        """The same for one call. It is empty if that can be sent."""
        reasons = self.unsendable(situation).items()
        return next((reason for address, reason in reasons if address.covers(call)), "")

    def take_back(self, reason: str) -> None:
        """Take up again the steps that were set aside for this reason."""
        self.aside = {step: why for step, why in self.aside.items() if why != reason}

    def note_awaited(self, situation: Situation) -> None:
        """Take up again the steps that have got what they were waiting for."""
        for step, names in list(self.awaiting.items()):
            if not any(map(situation.is_in_doubt, names)):
                del self.awaiting[step]
                self.aside.pop(step, None)
        for step, awaited in list(self.unchecked.items()):
            if awaited.is_over(situation):
                del self.unchecked[step]
                if awaited.values:  # Whichever tree asked for them has got somewhere.
                    self.runs.clear()

    def note_servers(self, situation: Situation) -> None:
        """While any unserved action still cannot be sent, all that cannot are unserved."""
        if self.unserved:
            actions = frozenset(self.unsendable(situation))
            self.unserved = frozenset() if actions.isdisjoint(self.unserved) else actions

    def note_reward(self, reward: float) -> None:
        """Forget the runs of the trees that have gained about what was predicted."""
        self.runs = {
            skill: runs for skill, runs in self.runs.items() if not runs.has_gained(reward)
        }

    def note_start(self, skill: Fact, runs: Runs) -> None:
        self.runs[skill] = runs
        if len(self.runs) > _KEPT_RUNS:
            del self.runs[next(iter(self.runs))]

    def note_run(self, skill: Fact, went_well_at: float | None) -> None:
        if skill in self.runs:
            self.runs[skill] = replace(self.runs[skill], went_well_at=went_well_at)

    def clock_jumped(self, seconds: float) -> None:
        self.aside_since += seconds
        self.outages = {action: outage.shifted(seconds) for action, outage in self.outages.items()}

    def forgive(self, step: Fact) -> None:
        """A step has worked, even if only after it was given up for lost."""
        self.strikes.pop(step, None)
        self.aside.pop(step, None)

    def clear(self) -> None:
        self.strikes.clear()
        self.aside.clear()
        self.awaiting.clear()
        self.outages.clear()
        self.runs.clear()

    def describe_aside(self) -> str:
        """What is set aside and why, or nothing."""
        reasons = abridged(list(dict.fromkeys(self.aside.values())), _SHOWN)
        return f"set aside: {'; '.join(reasons)}" if reasons else ""
