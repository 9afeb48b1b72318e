"""The referee's rules about resources, and about the queue."""

from collections.abc import Iterator

from icarus_ros.cognition.cycle import Cycle
from icarus_ros.language.expressions import Variable
from icarus_ros.language.model import Literal
from icarus_ros.language.text import as_name
from icarus_ros.sim.scripted.operator import GivenTask
from icarus_ros.sim.scripted.servers import ServerCall
from icarus_ros.testing.witness import SeenStep, Witness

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
        """A resource on which the step's matches disagree is not known to the referee."""
        skill = step.skill
        if skill.uses is None:
            return set() if skill.waits else {_EVERYTHING}
        found = {self._server(step.call)} if step.call else set()
        for resource in skill.uses:
            literal = resource if isinstance(resource, Literal) else Literal("", (resource,))
            ways = {
                tuple(
                    values.get(term) if isinstance(term, Variable) else term
                    for term in literal.terms
                )
                for values in step.matches
            }
            if len(ways) == 1:
                found.add(" ".join([literal.name, *map(str, ways.pop())]).strip())
        return found

    def _server(self, call: ServerCall) -> str:
        pieces = self._witness.run.world.servers.get(call.start.action)
        if pieces is None:
            return f"the server of {call.start.attempt}"
        arguments = call.start.arguments
        name = "".join(
            as_name(arguments[each]) if isinstance(each, int) else each for each in pieces
        )
        return f"the server {name}"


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
