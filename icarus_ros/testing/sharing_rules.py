"""The referee's rules about resources, and about the queue."""

from collections.abc import Iterator

from icarus_ros.cognition.attempts import Status, Verdict
from icarus_ros.cognition.cycle import Cycle, Tell
from icarus_ros.language.expressions import Variable
from icarus_ros.language.facts import freed_by
from icarus_ros.language.model import Fact, Literal
from icarus_ros.language.text import as_name
from icarus_ros.sim.scripted.operator import GivenTask
from icarus_ros.testing.witness import SeenStep, Witness, agreed

_EVERYTHING = "the whole robot"


class ResourceRule:
    """No resource, and no server, has two attempts."""

    name = "rule 2 (resources)"

    def __init__(self, witness: Witness) -> None:
        self._witness = witness

    def check(self, cycle: Cycle) -> Iterator[str]:
        witness = self._witness
        running = witness.run.servers.running
        new = witness.started
        if new is None:
            return
        waits = [witness.steps[each.step.attempt] for each in cycle.activities if each.step]
        others = [step for step in waits if step.skill.waits]
        for call in running:
            known = witness.steps.get(call.start.attempt)
            if known:
                others.append(known)
            elif new.call:
                yield f"{new.start.step} was sent while {call.start.step} ran on from before a crash"
        for other in others:
            shared = self._shared(new, other) if other is not new else set()
            if shared:
                yield f"{new.start.step} started while {other.start.step} had {', '.join(sorted(shared))}"

    def _shared(self, one: SeenStep, other: SeenStep) -> set[str]:
        ours = self._resources(one)
        theirs = self._resources(other)
        if _EVERYTHING in ours | theirs and ours and theirs:
            return {_EVERYTHING}
        return ours & theirs

    def _resources(self, step: SeenStep) -> set[str]:
        has_server = step.call is not None and step.skill.uses is not None
        return _used_by(step) | ({_server_of(step, self._witness)} if has_server else set())


class StrandingRule:
    """No other robot takes a resource in which an action has stopped before its end.

    That lasts until the action's effects show, a step succeeds with the resource, or the user speaks.
    After a lost action or a crash, any step is another robot's that is not known to be the same one's.
    """

    name = "rule 2 (resources)"

    def __init__(self, witness: Witness) -> None:
        self._witness = witness
        self._open: dict[SeenStep, set[str]] = {}
        """The actions that may yet turn out to have stopped so, with their resources."""
        self._wanting: dict[SeenStep, dict[Fact, bool]] = {}
        """The perceivable effects that each lacked at its start."""
        self._lost: set[str] = set()
        self._unsure: set[str] = set()
        self._unanswered = 0

    def check(self, cycle: Cycle) -> Iterator[str]:
        witness = self._witness
        if self._open:
            self._hear_user(cycle)
            self._take_verdicts(cycle)
            self._open = {
                step: left for step, left in self._open.items() if left and not self._is_done(step)
            }
        self._unsure = {each.attempt for each in cycle.unsure}
        self._unanswered = len(witness.run.operator.unanswered)
        new = witness.started
        if new is None:
            return
        for old, left in self._open.items():
            shared = _shared_with(new, left)
            if shared and self._is_shut_out(new, old):
                names = ", ".join(sorted(shared))
                yield f"{new.start.step} started, though {old.start.step} had stopped with {names}"
        if new.call and new.skill.uses and len(new.matches) == 1:
            truth = witness.knowable()
            self._open[new] = _used_by(new)
            self._wanting[new] = {
                fact: holds
                for fact, holds in new.effects.items()
                if witness.domain.perceivable(fact[0]) and (fact in truth) != holds
            }

    def _hear_user(self, cycle: Cycle) -> None:
        """Any answer about a step may say that it worked, and so may a `tell` that a crash cut short."""
        if len(self._witness.run.operator.unanswered) > self._unanswered:
            self._open = {}
        answered = self._unsure - {each.attempt for each in cycle.unsure}
        told = [fact for each in cycle.requests if isinstance(each, Tell) for fact in each.facts]
        self._open = {
            step: left - freed_by(told)
            for step, left in self._open.items()
            if step.start.attempt not in answered
        }

    def _take_verdicts(self, cycle: Cycle) -> None:
        for attempt in cycle.attempts:
            step = self._witness.steps[attempt.id]
            if attempt.verdict is Verdict.LOST:
                self._lost.add(attempt.id)
            elif attempt.verdict is Verdict.SUCCEEDED:
                self._open.pop(step, None)
            if attempt.verdict is Verdict.SUCCEEDED or (
                step.call and step.call.end is Status.SUCCEEDED
            ):
                for left in self._open.values():
                    left -= _shared_with(step, left)

    def _is_done(self, step: SeenStep) -> bool:
        """Whether an action has come to its end, never began, or could seem to have worked."""
        assert step.call
        truth = self._witness.knowable()
        perceivable = self._witness.domain.perceivable
        moved = [
            each
            for each in step.changes
            if perceivable(each.quantity[0]) and truth.value(each.quantity) == each.after
        ]
        shown = any((fact in truth) == holds for fact, holds in self._wanting[step].items())
        return step.call.end in (Status.SUCCEEDED, Status.REJECTED) or shown or bool(moved)

    def _is_shut_out(self, new: SeenStep, old: SeenStep) -> bool:
        """Whether the old action has stopped, and the new step is another robot's."""
        assert old.call
        if old.call.end is None or old.start.step == new.start.step:
            return False
        old_robot = self._robot_of(old)
        new_robot = self._robot_of(new)
        if old_robot and new_robot:
            return old_robot != new_robot and bool(_shared_with(new, self._open[old] - old_robot))
        is_unheard_of = old.call.orphaned or old.start.attempt in self._lost
        same_server = _server_of(old, self._witness) == _server_of(new, self._witness)
        uses_old_robot = bool(old_robot) and old_robot <= _used_by(new)
        return is_unheard_of and not (same_server or uses_old_robot)

    def _robot_of(self, step: SeenStep) -> set[str]:
        """The objects that name its server, or else the object that is first in its `:uses`."""
        pieces = self._witness.run.world.servers.get(step.start.action, ())
        naming = {as_name(each) for at, each in enumerate(step.start.arguments) if at in pieces}
        first = [term for term in (step.skill.uses or ())[:1] if isinstance(term, Variable)]
        return naming or {as_name(values[term]) for term in first for values in step.matches}


class QueueRule:
    """Queued tasks begin by priority, and then by arrival. None waits while no task is running."""

    name = "rule 7 (queue)"

    def __init__(self, witness: Witness) -> None:
        self._witness = witness
        self._last = ""

    def check(self, cycle: Cycle) -> Iterator[str]:
        operator = self._witness.run.operator
        is_new = cycle.task != self._last or self._witness.restarted
        self._last = cycle.task
        if cycle.task and not is_new:
            return
        waiting = [each for each in operator.open_tasks if each.task.queue and _is_wanted(each)]
        present = operator.given(cycle.task)
        if present is None:
            if waiting and not cycle.endings and not cycle.activities:
                yield f"no task is running, but the task to {waiting[0].task} is queued"
            return
        place = _place(present)
        for other in waiting if present.task.queue and cycle.queue else ():
            is_queued = any(each.id == other.id for each in cycle.queue)
            if is_queued and _place(other) < place:
                yield f"the task to {present.task} began before the one to {other.task}"


def _is_wanted(given: GivenTask) -> bool:
    return not (given.withdrawn or given.replaced)


def _place(given: GivenTask) -> tuple[int, int]:
    return -given.task.priority, given.number


def _used_by(step: SeenStep) -> set[str]:
    """A resource on which the step's matches disagree is not known to the referee."""
    skill = step.skill
    if skill.uses is None:
        return set() if skill.waits else {_EVERYTHING}
    found = set()
    for resource in skill.uses:
        literal = resource if isinstance(resource, Literal) else Literal("", (resource,))
        fact = agreed(literal, step.matches)
        if fact:
            found.add(str(Literal(*fact)) if literal.name else fact[1][0])
    return found


def _shared_with(step: SeenStep, resources: set[str]) -> set[str]:
    used = _used_by(step)
    return set(resources) if _EVERYTHING in used else resources & used


def _server_of(step: SeenStep, witness: Witness) -> str:
    start = step.start
    pieces = witness.run.world.servers.get(start.action)
    if pieces is None:
        return f"the server of {start.attempt}"
    name = "".join(
        as_name(start.arguments[each]) if isinstance(each, int) else each for each in pieces
    )
    return f"the server {name}"
