"""An agent that is paced as on a node, in a time that passes only by hand."""

import heapq
from itertools import count

from icarus_ros.cognition.attempts import Outcome, Start, Status
from icarus_ros.cognition.settings import Settings
from icarus_ros.language.domain import parse_domain
from icarus_ros.pacing import LOOK_SECONDS, Pacing
from icarus_ros.runtime import Runtime
from support.messages import Listener
from support.rig import HandTicked


class PacedAgent(HandTicked):
    """It is its own actuator. A goal runs until the test ends it; `sent` has each command with its time."""

    def __init__(self, folder, domain, *sources, **settings):
        self.perception = Listener(folder, *sources).perception
        super().__init__(parse_domain(domain), Settings(**{"plan_time": 0} | settings), None, None)
        self.time = 100.0
        self.sent = []
        self.looks = 0
        self.cycle_seconds = 0.0
        self.observers = [self.cycles.append, self._take_time]
        self.runtime = Runtime(self.agent, self, self, [self._observe], [self.planning])
        self.pacing = Pacing(self.runtime, lambda: self.time)
        self._reports = []
        self._events = []
        self._order = count()
        self.every(1 / self.settings.rate, lambda: self.pacing.tick(self.time))
        self.every(LOOK_SECONDS, lambda: None, phase=0.0007)

    def every(self, seconds, act, phase=0.0):
        def repeat(number):
            self._at(began + (number + 1) * seconds, lambda: repeat(number + 1))
            act()

        began = self.time + phase
        self._at(began + seconds, lambda: repeat(1))

    def stream(self, topic, rate, message, phase=0.003):
        self.every(1 / rate, lambda: self.publish(topic, message(self.time)), phase)

    def publish(self, topic, message):
        self.perception.hear(topic, message, self.time)
        self.pacing.hear(topic)

    def ask(self, *requests):
        self.pacing.hurry()
        return super().ask(*requests)

    def end(self, status=Status.SUCCEEDED, number=-1):
        self._reports.append(Outcome(self.goals[number].attempt, status))
        self.pacing.hurry()

    def run(self, seconds):
        """Let time pass. Each cycle between ticks takes a microsecond, as no two have one time."""
        end = self.time + seconds
        while True:
            self.time += 1e-6
            if self.pacing.react(self.time):
                continue
            if self._events[0][0] > end:
                break
            time, _, act = heapq.heappop(self._events)
            self.time = max(self.time, time)
            act()
        self.time = max(self.time, end)

    @property
    def goals(self):
        return [command for _, command in self.sent if isinstance(command, Start)]

    def snapshot(self, now):
        self.looks += 1
        return self.perception.peek(now)

    def notice(self, cycle):
        self.perception.notice(cycle)

    def submit(self, command):
        self.sent.append((self.time, command))
        if isinstance(command, Start):
            self._reports.append(Outcome(command.attempt, Status.ACCEPTED))

    def drain(self):
        reports = self._reports
        self._reports = []
        return reports

    def _at(self, time, act):
        heapq.heappush(self._events, (time, next(self._order), act))

    def _observe(self, cycle):
        for observer in self.observers:
            observer(cycle)

    def _take_time(self, cycle):
        self.time += self.cycle_seconds
