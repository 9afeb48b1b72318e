"""Keeps an agent's memory its job's own, and stores it before it is relied on."""

from collections.abc import Mapping
from concurrent.futures import Future
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple, Protocol

from icarus_ros.cognition.agent import Agent
from icarus_ros.cognition.attempts import Attempt
from icarus_ros.cognition.cycle import AtStake, Cycle, Hold, QueuedTask, Recalled, Request, Tell
from icarus_ros.cognition.execution.unsure_steps import CUT_SHORT
from icarus_ros.cognition.fact_set import FactSet
from icarus_ros.cognition.memory import AgentMemory, UnsureStep
from icarus_ros.cognition.stranded import Stranded
from icarus_ros.errors import IcarusError
from icarus_ros.language.facts import freed_by
from icarus_ros.language.model import Domain, Fact
from icarus_ros.language.task import Task
from icarus_ros.language.value_facts import list_facts
from icarus_ros.learning.edited_facts import apply_edit
from icarus_ros.learning.jobs import Job
from icarus_ros.learning.memory_claim import MemoryClaim, Taken
from icarus_ros.learning.memory_file import StoredMemory
from icarus_ros.learning.memory_format_1 import unsure_steps
from icarus_ros.learning.memory_writer import MemoryWriter

UNKNOWN = f"{CUT_SHORT}, so its outcome is unknown"


class Log(Protocol):
    """A node's logger, or Python's."""

    def info(self, line: str, /) -> object: ...

    def warning(self, line: str, /) -> object: ...

    def error(self, line: str, /) -> object: ...


@dataclass(frozen=True)
class MemoryOptions:
    """Whose memory it is, the experience file `beside` which it is kept, and whether to start afresh."""

    job: Job
    beside: Path | None
    forget: bool


class Claim(Protocol):
    """A job's right to its stored memory, as `MemoryClaim` gives it."""

    path: Path

    def take(self) -> StoredMemory | None: ...

    def peek(self) -> StoredMemory | None: ...

    def release(self) -> None: ...


class Writer(Protocol):
    """Stores a memory, as `MemoryWriter` does."""

    trouble: str

    @property
    def busy(self) -> bool: ...

    def write(self, memory: StoredMemory, background: bool) -> None: ...

    def wait(self, seconds: float | None = None) -> None: ...

    def wait_until_readable(self) -> None: ...

    def close(self) -> None: ...


@dataclass(frozen=True)
class _Offer:
    """Facts that the user has told, and the `answer` that the user is waiting for."""

    facts: Mapping[Fact, bool]
    answer: Future[None] = field(default_factory=Future)


class _Relied(NamedTuple):
    """The part of a memory that a later run relies on. The rest only tells of attempts and tasks."""

    facts: FactSet
    unsure: tuple[UnsureStep, ...]
    stranded: tuple[Stranded, ...]


class Recall:
    """The keeper of one job's memory. It reads through a `claim` and stores through a `writer`, if any.

    The `Runtime` calls `requests` before each cycle, and `store` after it. Making one raises `InputError`
    if the memory is damaged, or may be another job's.
    """

    def __init__(
        self,
        job: Job,
        domain: Domain,
        claim: Claim | None,
        writer: Writer | None,
        forget: bool,
        log: Log,
    ) -> None:
        self._job = job
        self._domain = domain
        self._claim = claim
        self._writer = writer
        self._forget = forget
        self._log = log
        self._left: StoredMemory | None = None
        """What the last run left."""
        self._out_of_reach = ""
        """Why the file is not ours yet."""
        self._recovered: list[Attempt] = []
        self._world: tuple[str, float] | None = None
        self._memory: StoredMemory | None = None
        """The agent's, as of its last cycle, less the step in flight. None until it is recalled."""
        self._at_stake = AtStake()
        self._relied: _Relied | None = None
        """What the writer was last given."""
        self._tasks: tuple[Task | None, tuple[QueuedTask, ...]] = (None, ())
        """The present task and the queue, as they were last noted."""
        # Facts that the user tells pass through these four lists, in this order.
        self._offered: list[_Offer] = []
        self._being_stored: list[_Offer] = []
        self._stored: list[_Offer] = []
        self._told: list[_Offer] = []
        self._requests: list[Request] = []
        try:
            self._open()
        except Taken as error:
            self._out_of_reach = str(error)
            if job.concepts:
                log.warning(str(error))
        if not job.robot.simulated:
            self.enter_world("", 0.0)

    @property
    def needs_world(self) -> bool:
        """Whether it waits for `enter_world`, as it does in a simulation."""
        return self._world is None

    @property
    def trouble(self) -> str:
        """Why memory cannot be stored just now."""
        return self._out_of_reach or (self._writer.trouble if self._writer else "")

    @property
    def has_offers(self) -> bool:
        """Whether facts that the user has told are on their way to the agent."""
        return bool(self._offered or self._being_stored)

    @property
    def is_writing(self) -> bool:
        return self._writer is not None and self._writer.busy

    def enter_world(self, name: str, now: float) -> None:
        """The simulation has this name and time. What is remembered of another one does not count."""
        self._world = name, now
        self._recall()

    def take_recovered(self) -> list[Attempt]:
        """An earlier run's last attempts, which may not be in the experience file. Each is given once."""
        recovered = self._recovered
        self._recovered = []
        return recovered

    def offer(self, facts: Mapping[Fact, bool]) -> Future[None]:
        """Tell the agent some facts once they are stored. A later cycle answers, or refuses them."""
        if self.needs_world:
            raise IcarusError("the simulation has not started")
        self._reopen()
        if self._out_of_reach:
            raise IcarusError(self._out_of_reach)
        stranded = self._memory.stranded if self._memory else ()
        taken = {name for each in stranded for name in each.resources}
        mistaken = sorted(freed_by(facts) - taken)
        if mistaken:
            others = " and ".join(sorted(taken)) or "nothing"
            raise IcarusError(
                f"{' and '.join(mistaken)} cannot be freed: interrupted work has left {others} taken"
            )
        self._offered.append(_Offer(facts))
        return self._offered[-1].answer

    def tell(self, facts: Mapping[Fact, bool]) -> None:
        """Store some facts now, and tell them in the next cycle. Raises `IcarusError` if it cannot."""
        answer = self.offer(facts)
        self._store(wait=True)
        if answer.done():
            answer.result()

    def requests(self, agent: Agent, wait: bool) -> list[Request]:
        """What the agent must hear in its next cycle. `wait` says whether there is time for the disk."""
        if wait:
            self._reopen()
        if self.has_offers:
            self._store(wait)
        self._told += self._stored
        requests = [*self._requests, *(Tell(offer.facts) for offer in self._stored)]
        self._stored = []
        self._requests = []
        hold = self.why_hold(agent)
        if hold != agent.executor.held:
            requests.append(Hold(hold))
        return requests

    def store(self, cycle: Cycle, wait: bool) -> None:
        """Write memory as a cycle has left it, and answer those whose facts that cycle has heard."""
        self._note(cycle)
        self._store(wait)
        told = self._told
        self._told = []
        for offer in told:
            offer.answer.set_result(None)

    def catch_up(self, seconds: float) -> bool:
        """Whether the last cycle's memory has been written, after at most two waits of so long."""
        if self._writer is None:
            return True
        self._writer.wait(seconds)
        if self._writer.busy:
            return False
        self._store(wait=False)  # The write that has just ended may have been an earlier cycle's.
        self._writer.wait(seconds)
        return not self._writer.busy

    def close(self) -> None:
        """Store what is left, and let another agent have the memory."""
        self._store(wait=True)
        if self._writer:
            self._writer.close()
        if self._claim:
            self._claim.release()

    def why_hold(self, agent: Agent) -> str:
        """Why the agent must start nothing. A domain that has nothing to store is never held."""
        domain = agent.compiled.domain
        return self.trouble if domain.remembered or domain.overlaps else ""

    def _open(self) -> None:
        if self._claim is None:
            return
        self._left = self._claim.take() if self._writer else self._claim.peek()
        if self._left and self._writer:  # What a dry run finds in flight may be a live agent's.
            lost = [replace(attempt, reason=UNKNOWN) for attempt in self._left.in_flight]
            self._recovered = [*self._left.ended, *lost]
            for attempt in lost:
                self._log.warning(f"{attempt.step} is lost: {UNKNOWN}")
            for task in self._left.queued:
                self._log.warning(
                    f"the last run left a queued task with no result; send it again: {task}"
                )

    def _reopen(self) -> None:
        """Take up the memory if the agent that had it has closed."""
        if not self._out_of_reach:
            return
        try:
            self._open()
        except IcarusError as error:
            self._out_of_reach = str(error)
        else:
            self._out_of_reach = ""
            self._recall()

    def _recall(self) -> None:
        """Once file and world are known, give the agent what its last run left, or else the job's facts."""
        if self._world is None or self._out_of_reach:
            return
        world, now = self._world
        job = self._job
        left = self._left
        if self._forget or left is None or left.world != world or (world and now < left.time):
            left = StoredMemory(job)
        memory = AgentMemory(
            left.facts.changed((fact for fact in job.facts if fact[0] not in left.concepts), ()),
            left.unsure if left.job else unsure_steps(left, self._domain),
            left.stranded,
        )
        if left.job and job.facts:
            self._take_up_edit(memory, left.job, left.concepts & job.concepts)
        elif left.job:  # A start that gives no facts does not make it another job.
            job = replace(job, facts=left.job.facts)
        if self._claim and left is self._left and (left.facts or job.concepts):
            self._log.info(
                f"remembering {list_facts(memory.facts)} from {self._claim.path}; "
                "the parameter forget clears that"
            )
        denied = memory.facts & job.denied
        if denied:
            self._log.warning(
                f"still remembering {list_facts(denied)}: "
                "a (not ...) in the facts retracts nothing, but tell does"
            )
        for doubt in dict.fromkeys(map(str, memory.unsure + memory.stranded)):
            self._log.warning(doubt)
        concepts = left.concepts | job.concepts
        self._memory = StoredMemory(
            job, world, now, concepts, memory.facts, memory.unsure, stranded=memory.stranded
        )
        self._requests.append(Tell(dict.fromkeys(sorted(memory.facts), True)))
        if self._claim:
            self._requests.append(Recalled(memory.unsure, memory.stranded))

    def _take_up_edit(self, memory: AgentMemory, earlier: Job, concepts: frozenset[str]) -> None:
        """Change a memory by what the user has edited in the facts of some concepts."""
        old = {fact for fact in earlier.facts if fact[0] in concepts}
        new = {fact for fact in self._job.facts if fact[0] in concepts}
        edit = apply_edit(memory, old, new)
        if edit.stated or edit.retracted:
            self._log.info(
                f"the facts were edited: stating {list_facts(edit.stated)}; "
                f"retracting {list_facts(edit.retracted)}"
            )
        for warning in edit.warnings:
            self._log.warning(warning)

    def _note(self, cycle: Cycle) -> None:
        if self._memory is None:
            return
        concepts = self._memory.concepts
        if cycle.remembered is not self._memory.facts:  # A reload may have added a concept.
            concepts = concepts.union(each.name for each in cycle.remembered.relations)
        self._at_stake = cycle.at_stake
        self._memory = self._memory._replace(
            time=cycle.snapshot.time,
            concepts=concepts,
            facts=cycle.remembered,
            unsure=cycle.unsure,
            stranded=cycle.stranded,
            in_flight=tuple(each.unjudged for each in cycle.activities if each.unjudged),
            ended=cycle.attempts or self._memory.ended,
        )
        present, queue = self._tasks
        if cycle.present is not present or cycle.queue is not queue:
            self._tasks = (cycle.present, cycle.queue)
            tasks = [cycle.present, *(queued.task for queued in cycle.queue)]
            goals = tuple(task.as_goal() for task in tasks if task and task.queue)
            self._memory = self._memory._replace(queued=goals)

    def _store(self, wait: bool) -> None:
        """Write the agent's memory, as it will be once it has heard all that is offered.

        After a `wait`, all of it outlasts the process, and what is relied on outlasts a power cut too.
        """
        writer = self._writer
        if writer is None or self._memory is None:
            self._stored += self._offered
            self._offered = []
            return
        if writer.busy and not wait:
            return
        writer.wait()
        self._settle_offers()
        self._being_stored = self._offered
        self._offered = []
        ahead = AgentMemory(self._memory.facts, self._memory.unsure, self._memory.stranded)
        for offer in (*self._stored, *self._being_stored):
            ahead.tell(offer.facts)
        unsure = ahead.unsure + self._at_stake.unsure
        stranded = ahead.stranded + self._at_stake.stranded
        memory = self._memory._replace(facts=ahead.facts, unsure=unsure, stranded=stranded)
        relied = _Relied(ahead.facts, unsure, stranded)
        is_synced = relied == self._relied and not writer.trouble
        self._relied = relied
        writer.write(memory, background=is_synced or not wait)
        if wait:
            writer.wait_until_readable()
            self._settle_offers()

    def _settle_offers(self) -> None:
        """The last write is over. What it failed to store is refused, and never believed."""
        offers = self._being_stored
        self._being_stored = []
        for offer in offers:
            if self.trouble:
                offer.answer.set_exception(IcarusError(self.trouble))
            else:
                self._stored.append(offer)


def open_recall(options: MemoryOptions, domain: Domain, dry_run: bool, log: Log) -> Recall:
    """The memory that is kept in a file beside the experience file. A dry run only reads that."""
    if options.beside is None:
        return Recall(options.job, domain, None, None, options.forget, log)
    claim = MemoryClaim(options.beside, options.job, domain, options.forget, log.warning)
    writer = None if dry_run else MemoryWriter(claim.path, log.warning)
    return Recall(options.job, domain, claim, writer, options.forget, log)
