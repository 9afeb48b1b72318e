"""An agent that hears messages through a robot's config, ticked by hand."""

from icarus_ros.cognition.agent import Agent
from icarus_ros.cognition.attempts import Status
from icarus_ros.cognition.cycle import Assign
from icarus_ros.cognition.settings import Settings
from icarus_ros.cognition.value.compiled_domain import CompiledDomain
from icarus_ros.language.task import make_task
from icarus_ros.learning.estimates import Estimates
from icarus_ros.perception.hands import with_hands
from icarus_ros.robot.config import load_robot
from support.messages import BOX, Listener
from support.rig import ScriptedActuator


class PerceivingAgent:
    """`topics` has a function from the time to the message for each topic that is being published."""

    def __init__(self, folder, *sources, domain="", more=BOX, **settings):
        if domain:
            (folder / "job.icarus").write_text(domain)
            more += "domain: job.icarus\n"
        self.listener = Listener(folder, *sources, more=more)
        self.domain = load_robot(folder / "robot.yaml")[1].domain
        settings = Settings(rate=20, plan_time=0, **settings)
        self.agent = Agent(
            CompiledDomain(self.domain), Estimates(settings), settings, "run", "real"
        )
        self.actuator = ScriptedActuator(lambda start: Status.SUCCEEDED)
        self.topics = {}
        self.requests = []
        self.cycles = []

    def assign(self, **task):
        self.requests.append(Assign("task", make_task(self.domain, **task)))
        return self

    def tick(self):
        self.listener.feed(**self.topics)
        cycle = self.agent.step(
            with_hands(self.listener.snapshot, self.domain), self.actuator.drain(), self.requests
        )
        self.requests = []
        for command in cycle.commands:
            self.actuator.submit(command)
        self.listener.perception.notice(cycle)
        self.cycles.append(cycle)
        return cycle

    def run(self, seconds):
        for _ in range(round(20 * seconds)):
            cycle = self.tick()
        return cycle

    def until(self, condition):
        for _ in range(1200):
            if condition(cycle := self.tick()):
                return cycle
        raise AssertionError(f"it never happened; the agent is idle because {cycle.idle!r}")

    def finish(self):
        return self.until(lambda cycle: cycle.endings).endings[0]

    @property
    def steps(self):
        return [start.step for start in self.actuator.started]
