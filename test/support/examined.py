"""The doctor's checks on a graph that is written by hand, with no ROS and no waiting."""

from collections import defaultdict

from icarus_ros.doctor.examination import Examination
from icarus_ros.doctor.expected import Expected
from icarus_ros.doctor.graph import Endpoint, Graph, Role
from icarus_ros.perception.feed import Publishers
from icarus_ros.robot.config import load_robot
from icarus_ros.robot.mock import with_mock_table
from support.serialising import all_fields, serialise

START = 1.8e9
TICK = 0.1


class Examined:
    """A robot under examination. `options` has further fields of its `Graph`, and `pace` its clock's speed."""

    def __init__(self, folder, config, namespace="", sim_time=False, mock=False, uninstalled=()):
        (folder / "robot.yaml").write_text(config)
        robot, mission = load_robot(folder / "robot.yaml")
        robot = with_mock_table(robot) if mock else robot
        self.namespace = namespace
        self.time = 50.0 if sim_time else START
        self.pace = 1.0
        self.nodes = ["/driver"]
        self.options = {}
        self.endpoints = {role: defaultdict(list) for role in Role}
        self._streams = []
        self._ticks = 0
        destinations = {
            action: tuple(0 if part == "$1" else part for part in self._pieces(binding.server))
            for action, binding in robot.actions.items()
        }

        def why_missing(kind):
            return f"cannot find the type {kind}" if kind.split("/")[0] in uninstalled else ""

        expected = Expected(robot, mission, self.resolve, destinations, why_missing, sim_time, mock)
        self.examination = Examination(expected, {"ROS_DOMAIN_ID": "7"})
        for topic, kind in self.examination.topics.items():
            if kind in all_fields():
                self.examination.define(topic, all_fields())

    def resolve(self, name):
        """As under the remappings of `robot.launch.xml`."""
        remapped = {
            "/clock": "clock",
            "shared_clock": "/clock",
            "/tf": "tf",
            "/tf_static": "tf_static",
        }
        name = remapped.get(name, name)
        return name if name.startswith("/") else f"{self.namespace}/{name}"

    def add(self, role, name, kind, node="/driver", mismatch=""):
        self.endpoints[role][self.resolve(name)].append(Endpoint(node, kind, mismatch))

    def publish(self, topic, kind, message=None, every=1, node="/driver"):
        """`message` is a function of the time. It is called each so many ticks, or with 0 only once."""
        self.add(Role.PUBLISHER, topic, kind, node)
        if message:
            self._streams.append((topic, message, every))

    def look(self, seconds=4):
        """Returns the findings by their things."""
        for _ in range(round(seconds / TICK)):
            self.time += self.pace * TICK
            self._deliver()
            self._ticks += 1
            graph = Graph(self.nodes, self.endpoints, **self.options)
            self.findings = self.examination.findings(graph, self.time, self._ticks * TICK)
        return {finding.thing: finding for finding in self.findings}

    def faults(self, seconds=4):
        """Each fault's cause and remedy, by its thing."""
        found = self.look(seconds).values()
        return {each.thing: f"{each.words} -> {each.remedy}" for each in found if each.is_fault}

    @property
    def all_sound(self):
        return all(each.is_sound for each in self.findings)

    def _deliver(self):
        examination = self.examination
        for topic in examination.topics:
            number = len(self.endpoints[Role.PUBLISHER].get(self.resolve(topic), ()))
            examination.connect(topic, Publishers(number))
        for topic, message, every in self._streams:
            if self._ticks % every if every else self._ticks:
                continue
            if topic in examination.topics:
                sent = message(self.time)
                examination.hear(topic, sent, serialise(sent, examination.topics[topic]), self.time)
            if examination.arm and topic in examination.arm.topics:
                examination.arm.hear(topic, message(self.time), self.time)

    def _pieces(self, name):
        return self.resolve(name).replace("}", "{").split("{")
