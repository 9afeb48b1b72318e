"""Trees that compete for resources, with their steps' ends and the user's requests in any order.

The checks know each step's resources from the table that its domain was written from.
"""

from collections import Counter
from functools import cache
from random import Random
from typing import NamedTuple

from icarus_ros.cognition.agent import Agent
from icarus_ros.cognition.attempts import Outcome, Status, Unavailable
from icarus_ros.cognition.cycle import Assign, Pause, Reload, Snapshot, Tell
from icarus_ros.cognition.scene import Scene
from icarus_ros.cognition.settings import Settings
from icarus_ros.cognition.value.compiled_domain import compiled_domain
from icarus_ros.language.domain import parse_domain
from icarus_ros.language.facts import FREE
from icarus_ros.language.task import make_task
from icarus_ros.learning.estimates import Estimates

SETTINGS = Settings(
    rate=1, confirm_frames=1, cancel_timeout=2, patience=0, plan_time=0, max_tries=9
)
SCENE = Scene({})
ALL = frozenset("abc")
USES = ["a", "b", "c", "a", "b", "c", "ab", "ab", "bc", "ac", "", "", None]
"""None is the whole robot."""
EVENTS = [
    *("succeeds",) * 6,
    *("aborts", "rejects", "is lost", "door", "pause", "reload", "urgent", "replace"),
    *("foreign goal", "deaf"),
]
ORDERINGS_PER_DOMAIN = 500
SHUT = ("shut", ())


class Job(NamedTuple):
    """A domain, each of its actions' resources, and the tasks to give."""

    domain: object
    uses: dict
    task: object
    urgent: object


@cache
def job_of(number):
    random = Random(number)
    lines = ["(shut () :remembered true)"]
    uses = {}
    for tree in range(random.choice([2, 2, 3])):
        names = [f"s{tree}{index}" for index in range(random.choice([1, 2, 2, 3]))]
        for name in names:
            used = random.choice(USES)
            uses[f"*{name}"] = ALL if used is None else frozenset(used)
            fields = [
                "" if used is None else f":uses ({' '.join(used)})",
                random.choice(["", "", ":guard ((shut))", ":interruptible true"]),
            ]
            lines.append(f"({name} () :action ((*{name})) :repeatable true {' '.join(fields)})")
        calls = " ".join(f"({name})" for name in names)
        if len(names) > 1 and random.random() < 0.25:
            calls = f"(:together {calls})"
        lines.append(f"(done{tree} () :remembered true :reward {random.choice([1, 1, 5])})")
        lines.append(f"(tree{tree} () :skills ({calls}) :adds ((done{tree})))")
    domain = parse_domain("\n".join(lines))
    goal = [f"({name})" for name in domain.concepts if name != "shut"]
    urgent = make_task(domain, goal=goal[-1:], skills=[f"tree{tree}"], queue=True, priority=1)
    return Job(domain, uses, make_task(domain, goal=goal), urgent)


class Ordering:
    """One run. `seen` counts what has come about, so that a test can tell that it is no idle one."""

    def __init__(self, job, random, seen):
        self.job = job
        self.random = random
        self.seen = seen
        self.agent = Agent(
            compiled_domain(job.domain), Estimates(SETTINGS), SETTINGS, "run", "real"
        )
        self.time = 0.0
        self.running = {}
        """The action of each goal that a server is working on, by its attempt."""
        self.cancelled = []
        self.reports = []
        self.requests = [Tell({SHUT: True})]
        self.troubles = set()
        self.foreign = None
        self.open = set()
        self.results = []
        self.give(job.task)

    def give(self, task):
        name = f"task {self.time} {len(self.requests)}"
        self.open.add(name)
        self.requests.append(Assign(name, task))

    def befall(self, event):
        ends = {"succeeds": Status.SUCCEEDED, "aborts": Status.ABORTED}
        ends |= {"rejects": Status.REJECTED, "is lost": Status.UNKNOWN}
        if event in ends:
            if self.running:
                self.end(self.random.choice(list(self.running)), ends[event])
        elif event in ("urgent", "replace"):
            self.give(self.job.urgent if event == "urgent" else self.job.task)
        elif event == "reload":
            self.requests.append(Reload(self.job.domain))
        else:
            self.toggle(event)

    def toggle(self, trouble):
        self.troubles ^= {trouble}
        on = trouble in self.troubles
        if trouble == "door":
            self.requests.append(Tell({SHUT: not on}))
        elif trouble == "pause":
            self.requests.append(Pause("paused" if on else ""))
        elif trouble == "foreign goal":
            self.foreign = self.random.choice(list(self.job.uses)) if on else None

    def end(self, attempt, status):
        del self.running[attempt]
        self.reports.append(Outcome(attempt, status))

    def tick(self):
        self.time += 1
        for attempt in self.cancelled:
            if attempt in self.running and "deaf" not in self.troubles:
                self.end(attempt, Status.CANCELED)
        if self.foreign:
            self.reports.append(Unavailable(self.foreign, "busy", occupied=True))
        snapshot = Snapshot(self.time, SCENE, self.time)
        cycle = self.agent.step(snapshot, self.reports, self.requests)
        self.reports = []
        self.requests = []
        self.cancelled += [cancel.attempt for cancel in cycle.cancels]
        if cycle.started:
            self.start(cycle.started)
        for ending in cycle.endings:
            self.open.remove(ending.task)
            self.results.append(ending.result.value)
        self.seen["waits"] += bool(cycle.waiting)
        self.seen["suspensions"] += any(queued.suspended for queued in cycle.queue)
        self.seen.update(attempt.verdict.value for attempt in cycle.attempts)

    def start(self, start):
        own = self.job.uses[start.action]
        others = [*self.running.values(), *([self.foreign] if self.foreign else [])]
        for other in map(self.job.uses.get, others):
            assert own.isdisjoint(other), "a resource is used twice"
            assert ALL not in (own, other), "a step that has the whole robot is not alone"
        assert "pause" not in self.troubles
        self.seen["overlaps"] += bool(self.running)
        self.running[start.attempt] = start.action
        self.reports.append(Outcome(start.attempt, Status.ACCEPTED))


def play(seed, seen: Counter):
    """One ordering. Then the troubles end, and every task must come to its end."""
    random = Random(seed)
    ordering = Ordering(job_of(seed // ORDERINGS_PER_DOMAIN), random, seen)
    ordering.tick()
    events = random.choices(EVENTS, k=random.randint(2, 7))
    for event in events:
        ordering.tick()
        ordering.befall(event)
    for trouble in sorted(ordering.troubles):
        ordering.toggle(trouble)
    for _ in range(60):
        ordering.tick()
        if not (ordering.open or ordering.running or ordering.reports):
            break
        ordering.befall("succeeds")
        # The tree whose step had kept them may be gone, or be suspended with that step lost.
        memory = ordering.agent.memory
        was_lost = any("was lost" in each.reason for each in memory.stranded)
        if "replace" in events or ("urgent" in events and was_lost):
            stranded = memory.stranded_resources
            ordering.requests.append(Tell({(FREE, (name,)): True for name in stranded}))
    assert not ordering.open, "a deadlock"
    assert set(ordering.results) <= {"succeeded", "preempted"}, "a task was given up"
    assert not ordering.agent.executor.supervisor.steps, "a lock has outlived its task"
