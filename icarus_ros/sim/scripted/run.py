"""One run of a scripted world, on a simulated clock."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator

from icarus_ros.assembly import Assembly, Pace, Setup
from icarus_ros.cognition.attempts import Status, Verdict
from icarus_ros.cognition.cycle import Cycle, Snapshot
from icarus_ros.cognition.scene import Scene
from icarus_ros.language.facts import FREE
from icarus_ros.learning.experience import NO_PHYSICS
from icarus_ros.sim.scripted.disk import ScriptedDisk
from icarus_ros.sim.scripted.mishaps import Spoil
from icarus_ros.sim.scripted.operator import Observe, ScriptedOperator
from icarus_ros.sim.scripted.script import (
    DISK,
    PERCEPTS,
    SERVER,
    GiveTask,
    Happening,
    Hide,
    Operate,
    SceneChange,
    ScriptedWorld,
    Stoppage,
    TellFacts,
    Verb,
    WorldEvent,
)
from icarus_ros.sim.scripted.servers import SAME_TIME, ScriptedServers
from icarus_ros.sim.scripted.skipping import Lull
from icarus_ros.sim.scripted.timeline import Timeline
from icarus_ros.sim.scripted.true_scene import TrueScene

MAX_ATTEMPTS = 2000
ATTEMPTS_PER_LITERAL = 50
"""A world with large goals may have this many for each of their literals, if that is more."""
MAX_EVENTS = 10_000

Say = Callable[[float, str], object]
"""Is given each event and each refusal, in words, after its time."""


class _Spells:
    """Things that are in some state, each until a time."""

    def __init__(self) -> None:
        self.until: dict[str, float] = {}

    def begin(self, name: str, seconds: float, now: float) -> None:
        """With 0 seconds, the state ends. Otherwise the longer spell counts."""
        self.until[name] = max(now + seconds, self.until.get(name, 0.0)) if seconds else now

    def current(self, now: float) -> set[str]:
        if self.until:
            self.until = {name: end for name, end in self.until.items() if end > now + SAME_TIME}
        return set(self.until)


class ScriptedRun:
    """Plays a world, with any `extra` events, for the agents of an assembly.

    With `skip`, it leaves out the cycles in which nothing could happen. The run is the same either way.
    """

    def __init__(
        self,
        world: ScriptedWorld,
        assembly: Assembly,
        seed: int,
        extra: Iterable[WorldEvent] = (),
        observe: Observe = lambda agent: (),
        say: Say = lambda time, line: None,
        skip: bool = True,
    ) -> None:
        self.world = world
        self.settings = assembly.setup.settings
        self.now = 0.0
        self.scene = TrueScene(world)
        self.servers = ScriptedServers(world, self.scene, seed)
        self.disk = ScriptedDisk()
        self.operator = ScriptedOperator(world, assembly, self.disk, self)
        self.stopped: set[str] = set()
        """Which of the percepts, the disk, the servers, `pause` and `crash` are in the way just now."""
        self.steps: list[str] = []
        """Those that have succeeded."""
        self.attempts = 0
        literals = sum(len(task.goal) for task in world.tasks)
        self.max_attempts = max(MAX_ATTEMPTS, ATTEMPTS_PER_LITERAL * literals)
        self.done_at = 0.0
        """When a task last ended, or a step last succeeded."""
        self.why_cut_off = ""
        """Why the run has ended before its task."""
        self.at_rest = False
        """Whether that is because nothing has happened for a long time."""
        self._timeline = Timeline([*world.events, *extra])
        self._observe = observe
        self._say = say
        self._skip = skip
        self._hidden = _Spells()
        self._stops = _Spells()
        self._lull: Lull | None = None
        self._frame = Snapshot(0.0, Scene({}), None)
        self._events: Counter[WorldEvent] = Counter()
        self._busy_at = 0.0
        self._progress_at = 0.0

    @property
    def has_more_to_come(self) -> bool:
        """Whether an event is due, or something that an event has stopped or hidden will be back."""
        ends = [*self._hidden.until.values(), *self._stops.until.values()]
        return bool(self._timeline.coming) or not all(map(math.isinf, ends))

    @property
    def is_over_a_limit(self) -> bool:
        return self.attempts >= self.max_attempts or self._events.total() >= MAX_EVENTS

    @property
    def unused_events(self) -> list[WorldEvent]:
        """The world's own that have not happened."""
        return [event for event in self.world.events if event not in self._events]

    def play(self) -> Iterator[Cycle | None]:
        """Run to the end. It yields after each cycle, or None where one would be while the agent is down."""
        rate = self.settings.rate
        if self.world.mission.task:
            self.operator.give(self.world.mission.task)
        periods = 0
        while True:
            self.now = periods / rate
            self._advance_world()
            cycle = self._run_agent()
            yield cycle
            if self._is_over(cycle):
                return
            # The cycle just before a change is run too: the agent notes when all was last well.
            last_quiet = math.ceil((self._next_change(cycle) - SAME_TIME) * rate) - 1
            periods = max(periods + 1, last_quiet)

    def snapshot(self, now: float) -> Snapshot:
        """With `notice`, the runtime's `Senses`."""
        if PERCEPTS not in self.stopped:
            self._frame = Snapshot(now, self.scene.shown(), now)
            return self._frame
        return Snapshot(now, self._frame.scene, self._frame.stamp)

    def notice(self, cycle: Cycle) -> None:
        if cycle.started:
            self.attempts += 1
        for attempt in cycle.attempts:
            self._busy_at = self.now
            if attempt.verdict is Verdict.SUCCEEDED:
                self.steps.append(attempt.step)
                self._progress_at = self.now
                self.done_at = self.now
        if cycle.endings:
            self.done_at = self.now

    def info(self, line: str) -> None:
        """With `warning` and `error`, the `Log` of the agent's memory."""

    def warning(self, line: str) -> None:
        self._say(self.now, line)

    def error(self, line: str) -> None:
        self._say(self.now, line)

    def _advance_world(self) -> None:
        now = self.now
        self.servers.advance(now)
        for event in self._timeline.take_due(self.scene, now):
            self._events[event] += 1
            self._say(now, f"event {event.text}")
            for happening in event.happenings:
                self._bring_about(happening)
                self._apply_spells()
            self._busy_at = now
            self._progress_at = now
        self._apply_spells()
        self._timeline.test_conditions(self.scene, now)

    def _apply_spells(self) -> None:
        hidden = self._hidden.current(self.now)
        stopped = self._stops.current(self.now)
        if stopped == self.stopped and hidden == self.scene.hidden.keys():
            return
        self._busy_at = self.now
        self._progress_at = self.now
        self.stopped = stopped
        self.scene.hide(hidden)
        self.disk.works = DISK not in stopped
        self.servers.take_away({name for name in stopped if name.startswith(("*", SERVER))})
        self.operator.set_paused(Verb.PAUSE.value in stopped)

    def _bring_about(self, happening: Happening) -> None:
        match happening:
            case SceneChange():
                self.scene.apply(happening)
            case Hide(name, seconds):
                self._hidden.begin(name, seconds, self.now)
            case Stoppage(what, seconds):
                self._stops.begin(what, seconds, self.now)
            case Spoil():
                self.servers.spoil(happening)
            case TellFacts(facts):
                self._start_agent()
                self.operator.tell(facts)
            case GiveTask(task):
                self.operator.give(task)
            case Operate():
                self._operate(happening)

    def _operate(self, operation: Operate) -> None:
        match operation.verb:
            case Verb.PAUSE:
                self._stops.begin(Verb.PAUSE.value, operation.seconds, self.now)
            case Verb.RESUME:
                self._stops.begin(Verb.PAUSE.value, 0.0, self.now)
            case Verb.CRASH:
                self._stops.begin(Verb.CRASH.value, operation.seconds, self.now)
                self._stops.begin(Verb.PAUSE.value, 0.0, self.now)  # No pause is stored.
                self.operator.crash()
                self.servers.lose_client()
                self._frame = Snapshot(0.0, Scene({}), None)
            case Verb.RELOAD:
                self.operator.reload(operation.domain)
            case Verb.CANCEL:
                self.operator.cancel()
            case Verb.RETRY:
                self.operator.retry()
            case Verb.ANSWER:
                self._answer()

    def _answer(self) -> None:
        """The user says which steps have worked, and clears away the robots that have stopped.

        A step with no effects of its own is never said to have finished the skill around it.
        """
        runtime = self.operator.runtime
        ended = {call.start.attempt: call for call in self.servers.calls if call.end}
        running = {call.start.attempt for call in self.servers.running}
        for unsure in runtime.agent.memory.unsure if runtime else ():
            if unsure.attempt not in running:
                call = ended.get(unsure.attempt)
                fact, holds = unsure.effects[0]
                if call and call.end is Status.SUCCEEDED and not unsure.part_of:
                    self.operator.tell({fact: holds} | call.facts)
                else:
                    self.operator.tell({fact: not holds})
        task = runtime.agent.executor.task if runtime else None
        kept = {name for each in task.activities for name in each.kept} if task else set()
        for stranded in runtime.agent.memory.stranded if runtime else ():
            is_at_work = not stranded.attempt and stranded.resources <= kept
            if stranded.attempt not in running and not is_at_work:
                self.operator.tell({(FREE, (name,)): True for name in sorted(stranded.resources)})

    def _start_agent(self) -> None:
        """Unless it runs already, or is down."""
        if self.operator.runtime is None and Verb.CRASH.value not in self.stopped:
            self.operator.start(self, self.servers, self._observe)
            self._lull = None

    def _run_agent(self) -> Cycle | None:
        self._start_agent()
        runtime = self.operator.runtime
        if runtime is None:
            return None
        self._lull = self._lull or Lull(runtime.agent)
        return runtime.tick(self.now)

    def _next_change(self, cycle: Cycle | None) -> float:
        if not self._skip:
            return self.now
        spells = [*self._hidden.until.values(), *self._stops.until.values()]
        times = [self.servers.next_change, self._timeline.next_change, self.world.until, *spells]
        if self._busy_at == self.now:  # The agent hears of some changes only in the next cycle.
            times.append(self.now)
        if cycle and self._lull:
            times.append(self._lull.lasts_until(cycle))
        rest_at = self._rest_at(cycle)
        return min([*times, rest_at] if rest_at > self.now else times)

    def _is_over(self, cycle: Cycle | None) -> bool:
        if self.operator.open_task is None:
            succeeded = self.operator.has_succeeded
            coming = self._timeline.coming
            more = any(event.gives_task or (event.retries and not succeeded) for event in coming)
            return not more or self.now >= self.world.until
        if self.now >= self.world.until - SAME_TIME:
            self.why_cut_off = f"the run ended at {self.world.until:g} s"
        elif self.attempts >= self.max_attempts:
            self.why_cut_off = f"the run was over the limit of {self.max_attempts:,} attempts"
        elif self._events.total() >= MAX_EVENTS:
            self.why_cut_off = f"the run was over the limit of {MAX_EVENTS:,} events"
        elif self.now >= self._rest_at(cycle) - SAME_TIME:
            self.why_cut_off = "nothing more was going to happen"
            self.at_rest = True
        return bool(self.why_cut_off)

    def _rest_at(self, cycle: Cycle | None) -> float:
        """When every one of the agent's timers will have run out, if nothing is still to come."""
        given = self.operator.open_task
        if (
            given is None
            or given.task.timeout
            or cycle is None
            or cycle.step
            or self.has_more_to_come
        ):
            return math.inf
        settings = self.settings
        timers = (
            settings.retry_after
            + settings.unseen_timeout
            + settings.patience
            + settings.accept_timeout
            + settings.outage_time
        )
        # A maintained task tries for ever, so only its successes count.
        return (self._progress_at if given.task.maintain else self._busy_at) + timers + 1


def setup_of(world: ScriptedWorld, seed: int, pace: Pace) -> Setup:
    """A goal may name any object of the world, even one that is yet to come."""
    mission = world.mission
    return Setup(
        mission.domain,
        mission.settings,
        NO_PHYSICS,
        seed,
        pace,
        expected=world.names,
        servers=world.servers,
    )
