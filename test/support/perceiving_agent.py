"""An agent that hears messages through a robot's config, ticked by hand."""

from icarus_ros.cognition.attempts import Status
from icarus_ros.cognition.settings import Settings
from icarus_ros.robot.config import load_robot
from support.messages import BOX, Listener
from support.rig import HandTicked


class PerceivingAgent(HandTicked):
    """`topics` has a function from the time to the message for each topic that is being published."""

    def __init__(self, folder, *sources, domain="", more=BOX, **settings):
        if domain:
            (folder / "job.icarus").write_text(domain)
            more += "domain: job.icarus\n"
        self.listener = Listener(folder, *sources, more=more)
        self.topics = {}
        super().__init__(
            load_robot(folder / "robot.yaml")[1].domain,
            Settings(rate=20, plan_time=0, **settings),
            estimates=None,
            finish=lambda start: Status.SUCCEEDED,
        )

    def snapshot(self, now):
        return self.listener.snapshot

    def notice(self, cycle):
        self.listener.perception.notice(cycle)

    def tick(self):
        self.listener.feed(**self.topics)
        return self.runtime.tick(self.listener.time)

    def run(self, seconds):
        for _ in range(round(20 * seconds)):
            cycle = self.tick()
        return cycle
