"""One agent and its links against scripted servers, with everything that can befall them, in any order."""

from collections import Counter, deque

from icarus_ros.actuation.actuator import Destination, ServerActuator
from icarus_ros.actuation.channel import Acceptance, CancelAnswer, GoalEnd, Servers, Statuses
from icarus_ros.actuation.link import Link
from icarus_ros.actuation.outlet import ServersWord
from icarus_ros.cognition.agent import Agent
from icarus_ros.cognition.attempts import Status
from icarus_ros.cognition.cycle import Assign, Pause, Reload, Snapshot, Withdraw
from icarus_ros.cognition.scene import Scene
from icarus_ros.cognition.settings import Settings
from icarus_ros.cognition.value.compiled_domain import CompiledDomain
from icarus_ros.language.domain import parse_domain
from icarus_ros.language.percepts import Percept
from icarus_ros.language.task import make_task
from icarus_ros.learning.estimates import Estimates
from icarus_ros.runtime import Runtime

TEXT = "(out () :action ((*out))) (back () :action ((*back))) (tour () :skills ((out) (back)))"
DOMAINS = parse_domain(TEXT), parse_domain(TEXT + "(spare ())")
TASKS = {domain: make_task(domain, intention="tour") for domain in DOMAINS}
COMPILED = CompiledDomain(DOMAINS[0])
SCENE = Scene.of([Percept("robot", "r", {})])
SETTINGS = Settings(rate=1, confirm_frames=1, accept_timeout=2, cancel_timeout=2, patience=0)
EVENTS = [
    *("task", "task", "withdraw", "pause", "resume", "reload", "restart", "twin"),
    *("foreign", "duplicate", "server dies", "server restarts", "deaf"),
    *("succeed", "succeed", "abort", "silence", "silence"),
]


class Server:
    """It takes any goal, even beside another, so only the client keeps them apart."""

    def __init__(self):
        self.active = {}
        self.ended = set()
        self.clients = {}

    def end(self, goal, status, world):
        del self.active[goal]
        self.ended.add(goal)
        world.publish(self)
        if client := self.clients.get(goal):
            client.tell(GoalEnd(goal, status, None))


class Wire:
    """A channel. Each message takes up to a cycle, and none overtakes another in its direction."""

    name = "/move"

    def __init__(self, world):
        self._world = world
        self._inbox = deque()
        self._known = []

    def send(self, goal, message):
        world = self._world
        assert len(world.servers) == 1
        assert not world.twin
        assert all(world.time - since < 2 for since in world.servers[0].active.values())
        world.post(self, "goal", goal)

    def cancel(self, goal):
        self._world.post(self, "cancel", goal)

    def tell(self, news):
        self._inbox.append((self._world.due(), news))

    def news(self):
        servers = self._world.servers
        news = []
        if servers != self._known:
            self._known, news = list(servers), [Servers(len(servers))]
            self._inbox = deque(x for x in self._inbox if not isinstance(x[1], Statuses))
            for server in servers:
                self.tell(Statuses(set(server.active), set(server.ended)))
        while self._inbox and self._inbox[0][0] <= self._world.time:
            news.append(self._inbox.popleft()[1])
        return news


class World:
    """`seen` counts what has come about, so that a test can tell that it is no idle one."""

    def __init__(self, rng, seen):
        self.rng = rng
        self.seen = seen
        self.time = 0.0
        self.servers = [Server()]
        self.twin = False
        self.deaf = False
        self._outbox = deque()
        self._ours = set()
        self.restart()

    def restart(self):
        self.wire = Wire(self)
        link = Link(self.wire, "/agent")
        target = Destination("move", link, lambda start: None, lambda start: by_status)
        self.actuator = ServerActuator(
            {"*out": target, "*back": target}, lambda: self.twin, lambda: self.time
        )
        self.agent = Agent(COMPILED, Estimates(SETTINGS), SETTINGS, "run", "real")
        self.runtime = Runtime(self.agent, self, self.actuator)
        self.tasks = []
        self.started = []
        self.judged = []
        self.endings = []

    def due(self):
        return self.time + (self.rng.random() < 0.3)

    def post(self, wire, kind, goal):
        self._outbox.append((self.due(), wire, kind, goal, list(self.servers)))

    def publish(self, server):
        self.wire.tell(Statuses(set(server.active), set(server.ended)))

    def befall(self, event):
        match event:
            case "task":
                self.tasks.append(f"task{len(self.tasks)}")
                self.runtime.ask(Assign(self.tasks[-1], TASKS[self.agent.compiled.domain]))
            case "withdraw" if self.tasks:
                self.runtime.ask(Withdraw(self.tasks[-1]))
            case "pause" | "resume":
                self.runtime.ask(Pause("paused" if event == "pause" else ""))
                self.seen["interrupted"] += event == "pause" and len(
                    self.actuator.interrupt_others()
                )
            case "reload":
                self.runtime.ask(Reload(self.rng.choice(DOMAINS)))
            case "restart":
                self.seen["orphaned"] += bool(self.running())
                self.restart()
            case "twin":
                self.twin = not self.twin
            case "deaf":
                self.deaf = not self.deaf
            case "foreign" if self.servers:
                self.servers[0].active[self.rng.randbytes(16)] = self.time
                self.publish(self.servers[0])
            case "duplicate":
                self.servers = (
                    [*self.servers, Server()] if len(self.servers) < 2 else self.servers[:1]
                )
            case "server dies" | "server restarts":
                self.servers = [Server()] if event == "server restarts" else []
            case "succeed" | "abort":
                for server in self.servers:
                    for goal in list(server.active):
                        server.end(
                            goal, Status.ABORTED if event == "abort" else Status.SUCCEEDED, self
                        )

    def running(self):
        """Our goals that a server is working on."""
        return [goal for server in self.servers for goal in server.active if goal in self._ours]

    def snapshot(self, now):
        return Snapshot(now, SCENE, now)

    def notice(self, cycle):
        pass

    def tick(self):
        self.time += 1
        self._deliver()
        cycle = self.runtime.tick(self.time)
        if cycle.started:
            self.started.append(cycle.started.attempt)
        self.judged += [attempt.id for attempt in cycle.attempts]
        self.endings += [ending.task for ending in cycle.endings]
        self.seen.update(attempt.verdict for attempt in cycle.attempts)
        assert cycle.step or cycle.idle
        self._deliver()

    @property
    def at_rest(self):
        return not (
            self._outbox
            or self.running()
            or self.agent.executor.supervisor.steps
            or self.agent.executor.task
        )

    def _deliver(self):
        while self._outbox and self._outbox[0][0] <= self.time:
            _, wire, kind, goal, addressed = self._outbox.popleft()
            for server in (server for server in self.servers if server in addressed):
                if kind == "goal":
                    assert not self.running(), "two goals on the arm"
                    server.active[goal] = self.time
                    server.clients[goal] = wire
                    self._ours.add(goal)
                    wire.tell(Acceptance(goal, True))
                    self.publish(server)
                    continue
                wire.tell(CancelAnswer(goal, goal in server.active or goal in server.ended))
                if goal in server.active and not self.deaf:
                    server.end(goal, Status.CANCELED, self)


def play(rng, seen: Counter):
    """One ordering. Then the task is withdrawn, the troubles end, and all must come to rest."""
    world = World(rng, seen)
    world.befall("task")
    for event in ["silence"] * rng.randrange(5) + rng.choices(EVENTS, k=rng.randint(1, 8)):
        world.befall(event)
        if event == "silence" or rng.random() < 0.7:
            world.tick()
    world.befall("withdraw")
    world.servers = world.servers[:1] or [Server()]
    world.twin = False
    world.deaf = False
    for _ in range(20):
        world.tick()
        if world.at_rest:
            break
    assert world.at_rest, "a goal has outlived its task"
    assert world.judged == world.started
    assert sorted(world.endings) == world.tasks


def by_status(status, result, called_off):
    return ServersWord(status)
