"""Holds a run to the rules that every agent must keep. It shares no logic with the agent."""

from collections.abc import Iterator
from typing import NamedTuple, Protocol

from icarus_ros.cognition.cycle import Cycle
from icarus_ros.sim.scripted.run import ScriptedRun
from icarus_ros.testing.memory_rule import MemoryRule
from icarus_ros.testing.never_rule import NeverRule
from icarus_ros.testing.rules import AttemptRule, LearningRule, ProgressRule, StartRule, SuccessRule
from icarus_ros.testing.sharing_rules import QueueRule, ResourceRule, StrandingRule
from icarus_ros.testing.unknowns_rule import UnknownsRule
from icarus_ros.testing.witness import Witness


class Breach(NamedTuple):
    """A `rule` or an expectation that a run has broken at some `time`, and how."""

    rule: str
    time: float
    how: str

    def __str__(self) -> str:
        return f"{self.rule}, at {self.time:.1f} s: {self.how}"


class Rule(Protocol):
    """One of the referee's rules."""

    name: str

    def check(self, cycle: Cycle) -> Iterator[str]:
        """Each way in which a cycle breaks it."""


class Referee:
    """Is shown each cycle of one run, and then its end."""

    def __init__(self, run: ScriptedRun) -> None:
        self.witness = Witness(run)
        self._run = run
        self._progress = ProgressRule(self.witness)
        self._never = NeverRule(self.witness)
        self._rules: list[Rule] = [
            StartRule(self.witness),
            UnknownsRule(self.witness),
            AttemptRule(self.witness),
            ResourceRule(self.witness),
            StrandingRule(self.witness),
            QueueRule(self.witness),
            SuccessRule(self.witness),
            MemoryRule(self.witness),
            self._progress,
            LearningRule(self.witness),
            self._never,
        ]

    def judge(self, cycle: Cycle | None) -> Breach | None:
        """`cycle` is None while the agent is down."""
        self.witness.see(cycle)
        if cycle is None:
            return None
        for rule in self._rules:
            for how in rule.check(cycle):
                return Breach(rule.name, self._run.now, how)
        return None

    def judge_end(self, last: Cycle | None) -> Breach | None:
        how = self._progress.why_stuck(last)
        if how:
            return Breach(self._progress.name, self._run.now, how)
        how = self._never.why_left_broken(last)
        return Breach(self._never.name, self._run.now, how) if how else None
