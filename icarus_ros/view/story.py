"""What happened over a whole recording: its episodes, tasks, choices, attempts and surprises."""

import json
from collections.abc import Iterator, Sequence
from functools import partial

from icarus_ros.cognition.attempts import Attempt, Verdict
from icarus_ros.cognition.cycle import HoldUpKind
from icarus_ros.cognition.recorded_decisions import Judged
from icarus_ros.cognition.settings import Settings
from icarus_ros.cognition.value.resources import WHOLE_ROBOT
from icarus_ros.cognition.value.trees import PLAN
from icarus_ros.explanation.narration import LASTING_SECONDS
from icarus_ros.language.model import Domain
from icarus_ros.language.text import abridged, fold
from icarus_ros.language.value_facts import show_fact
from icarus_ros.replay.codec import Json
from icarus_ros.replay.inputs import recorded_domain
from icarus_ros.replay.upgrades import upgrade_checkpoint
from icarus_ros.view.belief_changes import BeliefChange, change_between, unexplained_losses
from icarus_ros.view.events import (
    ATTEMPT,
    CHOICE,
    EPISODE,
    GAP,
    HELD_UP,
    LOSS,
    MISSING,
    OPERATOR,
    Event,
)
from icarus_ros.view.heard_cycle import HeardCycle
from icarus_ros.view.lasting import Lasting
from icarus_ros.view.pairing import Pairing, Sought
from icarus_ros.view.task_events import TaskEvents

_FINE = (Verdict.SUCCEEDED, Verdict.PREEMPTED, Verdict.HALTED)
_TROUBLES = (HoldUpKind.HALT, HoldUpKind.OUTAGE, HoldUpKind.KEPT)
_SHOWN = 4  # Facts or objects in one event.


class Story:
    """The events of a recording. It is shown each eventful cycle and each attempt, in any order."""

    def __init__(self) -> None:
        self.events: list[Event] = []
        self.changes: list[BeliefChange] = []
        self.episodes = 0
        self._pairing = Pairing()
        self._begin_run()

    @property
    def due(self) -> float:
        """It must be shown the first cycle from this time on, even an uneventful one."""
        return min(self._missing.due, self._troubles.due)

    def add_cycle(self, cycle: HeardCycle, steps: Sequence[str]) -> None:
        """These `steps` were in flight before it."""
        happened = list(self._missed(cycle, steps))
        if cycle.message.checkpoint and not self.is_joined:
            self._join(upgrade_checkpoint(json.loads(cycle.message.checkpoint)))
        happened += self._requests(cycle, steps)
        happened += [self._verdict(each, cycle) for each in cycle.verdicts]
        happened += self._losses(cycle, steps)
        happened += self._missing_objects(cycle)
        happened += self._hold_ups(cycle)
        happened += self.tasks.before_choice(cycle, self._domain)
        happened += self._choice(cycle)
        happened += self.tasks.after_choice(cycle)
        for event in happened:
            event.index = cycle.index
            event.time = cycle.time
        self.events += happened

    def add_attempt(self, attempt: Attempt) -> None:
        self._pairing.add_record(attempt)

    def _begin_run(self) -> None:
        self.tasks = TaskEvents()
        self.settings = Settings()
        self.is_joined = False
        """Whether it has had a checkpoint since the last cycles that it missed."""
        self._domain: Domain | None = None
        self._is_reloading = False
        self._paused = False
        self._beliefs: Sequence[str] | None = None
        """The last cycle's, if the next one's can be compared with them."""
        self._missing = Lasting()
        self._troubles = Lasting()

    def _missed(self, cycle: HeardCycle, steps: Sequence[str]) -> Iterator[Event]:
        missed = cycle.missed
        if missed is None:
            tasks = self.tasks.open_texts if self.is_joined else []
            unfinished = [*steps, *(f"the task to {text}" for text in tasks)]
            self._begin_run()
            self.episodes += 1
            yield Event(EPISODE, f"Episode {self.episodes}")
            if unfinished:
                reason = f"it had not ended {'; '.join(abridged(unfinished, _SHOWN))}"
                yield Event(HELD_UP, "The run before this one broke off", reason, wrong=True)
            missed = cycle.message.number - 1
        if missed:
            self.is_joined = False
            self._beliefs = None
            count = "A cycle is" if missed == 1 else f"{abs(missed):,} cycles are"
            yield Event(GAP, f"{count} missing here", "what happened meanwhile is not known")

    def _join(self, checkpoint: Json) -> None:
        self.is_joined = True
        self._domain = recorded_domain(checkpoint["domain"]["text"], checkpoint["domain"]["source"])
        self.settings = Settings(**checkpoint["settings"])
        self._paused = bool(checkpoint["agent"]["paused"])
        self.tasks.join(checkpoint, self._domain)

    def _requests(self, cycle: HeardCycle, steps: Sequence[str]) -> Iterator[Event]:
        requests = cycle.inputs["requests"]
        is_start = cycle.message.number == 1 or any(each[0] == "recalled" for each in requests)
        for request in requests:
            match request:
                case ["reload", text, source]:
                    self._domain = recorded_domain(text, source)
                    self._is_reloading = True
                    later = "; it takes over once nothing is in flight" if steps else ""
                    yield Event(OPERATOR, "The domain was reloaded", source + later)
                case ["tell", facts] if facts:
                    texts = [
                        show_fact(*fact) if holds else f"(not {show_fact(*fact)})"
                        for fact, holds in facts
                    ]
                    what = "Remembered at the start" if is_start else "Told"
                    yield Event(OPERATOR, f"{what}: {' '.join(abridged(texts, _SHOWN))}")
        # A node that activates itself is paused and resumed before its first cycle, which is no news.
        reasons = [request[1] for request in requests if request[0] == "pause"]
        if reasons and bool(reasons[-1]) != self._paused:
            self._paused = not self._paused
            yield Event(OPERATOR, f"The agent was {'paused' if self._paused else 'resumed'}")

    def _verdict(self, judged: Judged, cycle: HeardCycle) -> Event:
        """Its attempt's record, which gives the reason, may have come already or may come later."""
        text = f"{judged.step} {judged.verdict.value}"
        event = Event(ATTEMPT, text, question=judged.step, wrong=judged.verdict not in _FINE)
        sought = Sought(judged.attempt, judged.step, judged.verdict, cycle.message.run, cycle.time)
        self._pairing.seek(sought, partial(_complete, event))
        return event

    def _losses(self, cycle: HeardCycle, steps: Sequence[str]) -> Iterator[Event]:
        """A reloaded domain takes over once nothing is in flight, and forms all its beliefs anew."""
        before = self._beliefs
        self._beliefs = cycle.message.beliefs
        change = change_between(before, cycle, steps) if before is not None else None
        if change:
            self.changes.append(change)
        if self._is_reloading:
            self._is_reloading = bool(steps)
            return
        lost = unexplained_losses(change, self._domain) if change and self._domain else []
        if lost:
            text = f"No longer believed: {' '.join(abridged(lost, _SHOWN))}"
            yield Event(LOSS, text, "no step in flight says that it does that", lost[0], wrong=True)

    def _missing_objects(self, cycle: HeardCycle) -> Iterator[Event]:
        unseen = cycle.inputs["unseen"]
        missing = [name for name, (hidden, *_) in unseen.items() if not hidden]
        lasting, over = self._missing.update(missing, cycle.time)
        if over:
            present = {fold(name) for names, _ in cycle.inputs["scene"].values() for name in names}
            yield from _about([name for name in over if name in present], "No longer missing")
            yield from _about([name for name in over if name not in present], "Gone", wrong=True)
        yield from _about(lasting, f"Missing for {LASTING_SECONDS:g} s", wrong=True)

    def _hold_ups(self, cycle: HeardCycle) -> Iterator[Event]:
        """One event for each cause, however many resources it holds up."""
        hold_ups = cycle.work.hold_ups if cycle.work else []
        troubles = [each for each in hold_ups if each.kind in _TROUBLES]
        lasting, _ = self._troubles.update({each.cause for each in troubles}, cycle.time)
        for cause in lasting:
            own = [each for each in troubles if each.cause == cause]
            names = sorted({each.resource for each in own} - WHOLE_ROBOT)
            text = f"Held up for {LASTING_SECONDS:g} s: {', '.join(names) or 'the robot'}"
            step = next((each.step for each in own if each.step), "")
            yield Event(HELD_UP, text, cause, step, wrong=True)

    def _choice(self, cycle: HeardCycle) -> Iterator[Event]:
        """Of a cycle that starts a step: the tree, if that begins with it."""
        message = cycle.message
        recorded_choice = cycle.inputs["chosen"]
        if not (cycle.started and message.running and recorded_choice):
            return
        had_started = recorded_choice[0]
        if had_started:
            return
        chosen = message.running[0]
        rival = next((each for each in message.candidates if each.steps != chosen.steps), None)
        reason = f"A = {chosen.value:.3g}"
        if self.settings.learner != Settings.learner and chosen.skill != f"({PLAN.name})":
            reason = f"by {self.settings.learner}'s learned values, or to explore"
        elif rival:
            name = rival.skill
            if name == chosen.skill:
                name += f" as {' '.join(abridged(rival.steps, _SHOWN))}"
            reason += f"; a rival, {name}, has A = {rival.value:.3g}"
        yield Event(CHOICE, f"Chose {chosen.skill}", reason, chosen.skill)


def _complete(event: Event, attempt: Attempt) -> None:
    event.text += f" after {attempt.end - attempt.start:.1f} s"
    event.reason = attempt.reason


def _about(names: list[str], what: str, wrong: bool = False) -> Iterator[Event]:
    if names:
        text = f"{what}: {', '.join(abridged(names, _SHOWN))}"
        yield Event(MISSING, text, question=names[0], wrong=wrong)
