"""An agent in a scripted world, ticked by hand."""

from dataclasses import replace
from itertools import count

from icarus_ros.cognition.agent import Agent
from icarus_ros.cognition.attempts import Cancel, Outcome, Start, Status
from icarus_ros.cognition.cycle import Assign, Snapshot
from icarus_ros.cognition.scene import Scene
from icarus_ros.cognition.settings import Settings
from icarus_ros.cognition.value.compiled_domain import CompiledDomain
from icarus_ros.language.domain import load_domain
from icarus_ros.language.percepts import parse_percepts
from icarus_ros.language.task import make_task
from icarus_ros.learning.estimates import Estimates
from icarus_ros.learning.experience import new_run_id
from icarus_ros.planning.planner import Planner
from icarus_ros.runtime import Runtime
from icarus_ros.shipped import find_domain
from support import DATA

BLOCKS = load_domain(find_domain("blocks"))
COURIER = load_domain(DATA / "courier.icarus")
OFFICE = """
(robot r in hall battery 1)
(room hall) (room lab) (room store) (room yard)
(door d1 a hall b lab state open) (door d2 a lab b store state open) (door d3 a hall b yard state open)
(parcel p in hall for store worth 5)
"""


class ScriptedActuator:
    """Accepts each goal and ends it `drains` later with whatever `finish(start)` returns."""

    def __init__(self, finish, drains=5):
        self.finish = finish
        self.drains = drains
        self.heeds_cancels = True
        self.rejects = lambda start: False
        self.goals = {}
        self.reports = []
        self.started = []

    def submit(self, command):
        if isinstance(command, Start):
            assert not self.goals, "two goals in flight"
            self.started.append(command)
            if self.rejects(command):
                self.reports.append(Outcome(command.attempt, Status.REJECTED, "no"))
            else:
                self.goals[command.attempt] = command, self.drains
                self.reports.append(Outcome(command.attempt, Status.ACCEPTED))
        elif (
            isinstance(command, Cancel)
            and self.heeds_cancels
            and self.goals.pop(command.attempt, 0)
        ):
            self.reports.append(Outcome(command.attempt, Status.CANCELED))

    def drain(self):
        for attempt, (start, left) in list(self.goals.items()):
            self.goals[attempt] = start, left - 1
            if left <= 1:
                del self.goals[attempt]
                self.reports.append(Outcome(attempt, self.finish(start)))
        reports = self.reports
        self.reports = []
        return reports


class Planning:
    """The real planner as a worker, which answers by the next cycle unless it is switched off."""

    def __init__(self):
        self.on = True
        self._planner = Planner(real_time=False)

    def attend(self, cycle):
        self._planner.attend(cycle.plan_wanted if self.on else None)

    def requests(self):
        return self._planner.answers()


class HandTicked:
    """An agent in the product's own loop. A subclass gives `snapshot`, `notice` and `tick`."""

    def __init__(self, domain, settings, estimates, finish):
        self.domain = domain
        self.settings = settings
        self.estimates = estimates or Estimates(settings)
        self.agent = Agent(
            CompiledDomain(domain), self.estimates, settings, new_run_id(), "simulated"
        )
        self.actuator = ScriptedActuator(finish)
        self.cycles = []
        self.planning = Planning()
        self.runtime = Runtime(
            self.agent, self, self.actuator, [self.cycles.append], [self.planning]
        )

    def ask(self, *requests):
        for request in requests:
            self.runtime.ask(request)
        return self

    def assign(self, name="task", **task):
        return self.ask(Assign(name, make_task(self.domain, **task)))

    def until(self, condition, limit=3000):
        for _ in range(limit):
            cycle = self.tick()
            if condition(cycle):
                return cycle
        raise AssertionError(f"it never happened; the agent is idle because {cycle.idle!r}")

    def until_started(self, step):
        return self.until(lambda cycle: cycle.step == step)

    def until_waiting(self):
        return self.until(lambda cycle: cycle.started and not cycle.goal)

    def next_attempt(self):
        return self.until(lambda cycle: cycle.attempts).attempts[0]

    def finish(self):
        return self.until(lambda cycle: cycle.endings).endings[0]

    @property
    def steps(self):
        return [start.step for start in self.actuator.started]

    @property
    def attempts(self):
        return [attempt for cycle in self.cycles for attempt in cycle.attempts]


class Rig(HandTicked):
    """The courier's world unless told otherwise. `blind` stops new frames."""

    def __init__(self, scene=OFFICE, domain=COURIER, estimates=None, **settings):
        super().__init__(domain, Settings(**settings), estimates, self.act)
        self.objects = {percept.name: percept for percept in parse_percepts(scene)}
        self.time = 100.0
        self.stamp = None
        self.blind = False
        self.scene = Scene({})
        self.unseen = {}
        self.expansions_per_cycle = 10**9

    def act(self, start):
        match start.action, start.arguments:
            case "*drive", (room,):
                self.set("r", **{"in": room})
            case "*load", (parcel,):
                self.set(parcel, **{"in": "r"})
            case "*unload", (parcel, room):
                self.set(parcel, **{"in": room})
        return Status.SUCCEEDED

    def set(self, name, unseen=False, **attributes):
        old = self.objects[name]
        self.objects[name] = replace(
            old, attributes={**old.attributes, **attributes}, unseen=unseen
        )

    def allowance(self):
        calls = count()
        return lambda expansions: next(calls) < self.expansions_per_cycle

    def snapshot(self, now):
        if not self.blind:
            self.scene = Scene.of(self.objects.values(), self.unseen)
            self.stamp = now
        return Snapshot(now, self.scene, self.stamp)

    def notice(self, cycle):
        pass

    def tick(self, times=1):
        for _ in range(times):
            self.time = round(self.time + 1 / self.settings.rate, 6)
            cycle = self.runtime.tick(self.time, self.allowance())
        return cycle


def table(**heights):
    """A rig with blocks at (x, level), whose arm does what it is asked."""
    blocks = "".join(
        f"(block {name} x {x} y 0 z {0.02 + 0.04 * level} yaw 0 width 0.04 depth 0.04 height 0.04)"
        for name, (x, level) in heights.items()
    )
    rig = Rig(f"(table t z 0) (spot s x 0.5 y 0.3) (hand h holds nothing) {blocks}", BLOCKS)

    def move(start):
        name, x, y, z, _, then = start.arguments
        rig.set(name, x=x, y=y, z=z)
        rig.set("h", holds=name if then == "hold" else "nothing")
        return Status.SUCCEEDED

    rig.actuator.finish = move
    rig.tick(5)
    return rig
