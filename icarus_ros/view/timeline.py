"""Builds the timeline: a bar for each task, for each attempt, and for each spell without work."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from itertools import count

from icarus_ros.cognition.attempts import Attempt, Verdict
from icarus_ros.cognition.cycle import HoldUp, HoldUpKind
from icarus_ros.cognition.value.resources import WHOLE_ROBOT
from icarus_ros.language.model import WAIT
from icarus_ros.language.text import words_of
from icarus_ros.replay.recorded_work import StepAtWork
from icarus_ros.view.bars import (
    CONFIRMING,
    GAPS,
    NO_RESOURCE,
    RESOURCES,
    RUNNING,
    SUSPENDED,
    TASKS,
    UNKNOWN,
    Bars,
    Lane,
    Sort,
)
from icarus_ros.view.heard_cycle import HeardCycle
from icarus_ros.view.pairing import Pairing, Sought

(ROBOT,) = WHOLE_ROBOT
_TASK_LANE = Lane(TASKS, "tasks")
_GAP_LANE = Lane(GAPS, "")
_NOT_RECORDED = HoldUp(ROBOT, HoldUpKind.IDLE, "this recording is too old to give the cause")
_CONFIRMING = Sort(CONFIRMING, "waiting to see a step's effects")


@dataclass(slots=True)
class _Drawn:
    """An attempt's bar on each of its lanes. After a gap, its true `start` may be as early as `earliest`."""

    step: str
    bars: dict[Lane, int]
    start: float
    earliest: float

    def sort(self, kind: str) -> Sort:
        return Sort(kind, words_of(self.step)[0], is_attempt=True)


class Timeline:
    """It is shown each cycle in which anything changes, and each attempt's record."""

    def __init__(self) -> None:
        self.bars = Bars()
        self._pairing = Pairing()
        self._run = ""
        self._attempts: dict[str, _Drawn] = {}
        """Those with no verdict, by their ids."""
        self._spells: dict[HoldUp, int] = {}
        self._task = ""
        self._task_bars: dict[str, int] = {}
        """The last bar of each task that has not ended."""

    @property
    def steps(self) -> list[str]:
        """Those that are in flight."""
        return [each.step for each in self._attempts.values()]

    def add_cycle(self, cycle: HeardCycle, before: float, task_text: str) -> None:
        """The cycle before it was at the position `before`."""
        if cycle.missed != 0:
            self._break_off(cycle, before)
        self._run = cycle.message.run
        for judged in cycle.verdicts:
            key = judged.attempt or self._key_of(judged.step)
            sought = Sought(judged.attempt, judged.step, judged.verdict, self._run, cycle.time)
            self._end_attempt(key, cycle.position, sought)
        for step in _steps_of(cycle):
            if step.attempt not in self._attempts:
                self._begin_attempt(
                    step, cycle.position, cycle.position if cycle.missed == 0 else before
                )
        self._mark_spells(self._hold_ups_of(cycle), cycle.position)
        self._mark_task(cycle, task_text)

    def add_attempt(self, attempt: Attempt) -> None:
        self._pairing.add_record(attempt)

    def _break_off(self, cycle: HeardCycle, before: float) -> None:
        """Nothing is known between the cycle before and this one, but that some steps lasted through it."""
        is_new_run = cycle.missed is None
        lasting = {each.attempt for each in _steps_of(cycle)}
        lasting |= {each.attempt for each in cycle.verdicts}
        if cycle.work is None:
            lasting.add(self._key_of(cycle.message.step))
        for key in [key for key in self._attempts if key not in lasting or is_new_run]:
            self._end_attempt(key, before, Sought(key, "", None, self._run, cycle.time))
        self._mark_spells([], before)
        if is_new_run or cycle.message.task != self._task:
            self._leave_task(before, UNKNOWN)
        if is_new_run:
            self._task_bars = {}
        if cycle.index:
            cause = "no agent was heard" if is_new_run else "cycles are missing"
            self.bars.add(_GAP_LANE, Sort(UNKNOWN, cause), "", before, cycle.position)

    def _key_of(self, step: str) -> str:
        return next((key for key, each in self._attempts.items() if each.step == step), "")

    def _begin_attempt(self, step: StepAtWork, position: float, earliest: float) -> None:
        drawn = _Drawn(step.step, {}, position, earliest)
        names = [(RESOURCES, name) for name in step.uses] or [(NO_RESOURCE, "no resource")]
        for group, name in names:
            lane = self._free_lane(group, name)
            drawn.bars[lane] = self.bars.add(
                lane, drawn.sort(RUNNING), step.step, position, is_copy=bool(drawn.bars)
            )
        self._attempts[step.attempt] = drawn

    def _free_lane(self, group: int, name: str) -> Lane:
        lanes = (Lane(group, name, row) for row in count())
        return next(lane for lane in lanes if not self._is_in_use(lane))

    def _is_in_use(self, lane: Lane) -> bool:
        return any(lane in each.bars for each in self._attempts.values())

    def _end_attempt(self, key: str, position: float, sought: Sought) -> None:
        drawn = self._attempts.pop(key, None)
        if drawn is None:
            return
        kind = sought.verdict.value if sought.verdict else UNKNOWN
        for bar in drawn.bars.values():
            self.bars.change(bar, end=position, sort=drawn.sort(kind))
        self._pairing.seek(sought, partial(self._complete, drawn, position, sought))

    def _complete(self, drawn: _Drawn, over: float, sought: Sought, attempt: Attempt) -> None:
        """The record says when the action ended, which may be before its verdict. Only that time counts."""
        start = drawn.start
        end = over
        if sought.verdict and attempt.verdict is not Verdict.LOST:
            offset = sought.time - over
            start = min(max(attempt.start - offset, drawn.earliest), start)
            end = min(max(attempt.end - offset, start), over)
        for lane, bar in drawn.bars.items():
            self.bars.change(bar, start=start, end=end, sort=drawn.sort(attempt.verdict.value))
            if over - end > 1e-6:
                self.bars.add(lane, _CONFIRMING, drawn.step, end, over)

    def _hold_ups_of(self, cycle: HeardCycle) -> list[HoldUp]:
        """One for each resource that has any, and that no attempt uses."""
        first: dict[str, HoldUp] = {}
        for hold_up in cycle.work.hold_ups if cycle.work else [_NOT_RECORDED]:
            if not self._is_in_use(Lane(RESOURCES, hold_up.resource)):
                first.setdefault(hold_up.resource, hold_up)
        return list(first.values())

    def _mark_spells(self, hold_ups: list[HoldUp], position: float) -> None:
        for ended in [each for each in self._spells if each not in hold_ups]:
            self.bars.change(self._spells.pop(ended), end=position)
        for hold_up in hold_ups:
            if hold_up not in self._spells:
                lane = Lane(RESOURCES, hold_up.resource)
                sort = Sort(hold_up.kind.value, hold_up.cause)
                self._spells[hold_up] = self.bars.add(lane, sort, hold_up.step, position)

    def _mark_task(self, cycle: HeardCycle, text: str) -> None:
        task = cycle.message.task
        if task != self._task:
            self._leave_task(cycle.position, SUSPENDED)
            if task:
                self._task = task
                self._task_bars[task] = self.bars.add(
                    _TASK_LANE, Sort(RUNNING, ""), text, cycle.position
                )
        elif task:  # A later checkpoint may be the first to say what it is.
            self.bars.change(self._task_bars[task], label=text)
        for ended in cycle.endings:
            if ended.task == self._task:
                self._leave_task(cycle.position, UNKNOWN)
            if ended.task in self._task_bars:
                self.bars.change(self._task_bars.pop(ended.task), sort=Sort(ended.result.value, ""))

    def _leave_task(self, position: float, kind: str) -> None:
        if self._task:
            self.bars.change(self._task_bars[self._task], end=position, sort=Sort(kind, ""))
            self._task = ""


def _steps_of(cycle: HeardCycle) -> Iterable[StepAtWork]:
    """An old bag gives only the step that starts, and not its resources."""
    if cycle.work:
        return cycle.work.steps
    started = cycle.started
    if started is None:
        return []
    uses = [] if words_of(started.action)[0] == WAIT else [ROBOT]
    return [StepAtWork(started.attempt, started.step, started.skill, uses)]
