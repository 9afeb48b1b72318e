"""One run of a scripted world, from no experience, under the referee."""

import logging
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, field

from icarus_ros.assembly import Assembly, Pace
from icarus_ros.cognition.agent import Agent
from icarus_ros.cognition.cycle import Cycle
from icarus_ros.cognition.recorded_decisions import decisions_of
from icarus_ros.explanation.narration import in_words, narrating
from icarus_ros.learning.estimates import Estimates
from icarus_ros.learning.experience import Experience
from icarus_ros.replay.journal import Journal, JournalEntry
from icarus_ros.replay.rerun import Rerun, WhatIf
from icarus_ros.runtime import Observer
from icarus_ros.sim.scripted.expectations import RUNNING
from icarus_ros.sim.scripted.run import ScriptedRun, setup_of
from icarus_ros.sim.scripted.script import ScriptedWorld, WorldEvent
from icarus_ros.testing.expecting import outcome_of, unmet_expectations
from icarus_ros.testing.referee import Breach, Referee

_REPLAY = "rule 6 (replay)"


@dataclass
class TrialResult:
    """How a run went. It stops at the first `breach` of a rule or of `never`."""

    breach: Breach | None = None
    unmet: list[Breach] = field(default_factory=list)
    """The other expectations that it does not meet."""
    result: str = ""
    seconds: float = 0.0
    attempts: int = 0
    unused_events: list[str] = field(default_factory=list)
    calls: list[tuple[float, str]] = field(default_factory=list)
    """When each goal was sent, with its action."""
    moments: list[float] = field(default_factory=list)
    """The times at which something began or ended."""
    story: list[tuple[float, str]] = field(default_factory=list)
    """The agent's log and the world's events, if they were asked for."""


class _Replay:
    """An observer that records each cycle, and has a second agent repeat it from the last checkpoint.

    It begins with the last checkpoint before `begin_at`.
    """

    def __init__(self, agent: Agent, estimates: Estimates, begin_at: float) -> None:
        self.difference = ""
        self._begin_at = begin_at
        self._unrepeated: list[tuple[JournalEntry, Cycle]] = []
        self._journal = Journal(agent, estimates)
        self._rerun = Rerun(WhatIf())

    def __call__(self, cycle: Cycle) -> None:
        entry = self._journal.entry(cycle)
        if entry.checkpoint:
            self._rerun.start_over()
            self._unrepeated = []
        self._unrepeated.append((entry, cycle))
        if cycle.snapshot.time >= self._begin_at:
            for each in self._unrepeated:
                self._repeat(*each)
            self._unrepeated = []

    def _repeat(self, entry: JournalEntry, cycle: Cycle) -> None:
        replayed = self._rerun.follow(entry)
        if replayed and not replayed.agrees:
            recorded, again = (
                "; ".join(map(in_words, decisions_of(c))) for c in (cycle, replayed.cycle)
            )
            self.difference = f"it decided '{recorded}', but its replay '{again}'"


def run_trial(
    world: ScriptedWorld, extra: Sequence[WorldEvent] = (), narrate: bool = False, skip: bool = True
) -> TrialResult:
    """Run a world with some `extra` events. Raises `InputError` if its script turns out to be wrong.

    Up to the first of those it is the world's plain run, so only that one replays the cycles before.
    """
    differs_at = min((event.at for event in extra), default=0.0)
    trial = TrialResult()
    replays: list[_Replay] = []

    def say(time: float, line: str) -> None:
        trial.moments.append(time)
        if narrate:
            trial.story.append((time, line))

    def observe(agent: Agent) -> list[Observer]:
        replays.append(_Replay(agent, assembly.estimates, differs_at))
        if not narrate:
            return [replays[-1]]
        return [replays[-1], narrating(lambda _, line: trial.story.append((run.now, line)))]

    setup = setup_of(world, world.seed, Pace.REPEATABLE)
    log = logging.getLogger("icarus_ros")
    with Experience(None) as experience, closing(Assembly(setup, experience, log)) as assembly:
        run = ScriptedRun(world, assembly, world.seed, extra, observe, say, skip)
        referee = Referee(run)
        cycle = None
        for cycle in run.play():
            trial.breach = referee.judge(cycle)
            if cycle and replays[-1].difference and not trial.breach:
                trial.breach = Breach(_REPLAY, run.now, replays[-1].difference)
            if trial.breach:
                break
            if cycle and (cycle.started or cycle.attempts):
                trial.moments.append(run.now)
        else:
            trial.breach = referee.judge_end(cycle)
            trial.unmet = list(unmet_expectations(referee.witness, cycle))
    trial.result, _ = outcome_of(run, cycle)
    trial.seconds = run.now if trial.result == RUNNING else run.done_at
    trial.unused_events = [event.text for event in run.unused_events]
    trial.attempts = run.attempts
    trial.calls = [(call.began, call.start.action) for call in run.servers.calls]
    return trial
