"""icarus_ros in the benchmark. Like the node, it starts from each serialised `Percepts` message."""

import math
from pathlib import Path

from icarus_ros.bags.types import known_types, make
from icarus_ros.cognition.agent import Agent
from icarus_ros.cognition.attempts import Attempt, Verdict
from icarus_ros.cognition.cycle import Assign
from icarus_ros.cognition.inference import Inference
from icarus_ros.cognition.settings import Settings
from icarus_ros.cognition.value.compiled_domain import CompiledDomain
from icarus_ros.language.domain import parse_domain
from icarus_ros.language.percepts import Percept
from icarus_ros.language.task import make_task
from icarus_ros.learning.estimates import estimate
from icarus_ros.messages.conversion import PERCEPTS, percepts_message
from icarus_ros.perception.config import PERCEPTS_TOPIC, PerceptionConfig
from icarus_ros.perception.ready_made import ReadyMade

HAND = Percept("hand", "hand", {"holds": "nothing"})


def domain(*names):
    return parse_domain(
        "".join((Path(__file__).parent / f"{name}.icarus").read_text() for name in names)
    )


def serialise(percepts):
    return bytes(
        known_types().serialize_cdr(percepts_message(make, 0, "world", percepts), PERCEPTS)
    )


def message(blocks, *others):
    seen = [Percept("block", b.name, {"x": b.x, "y": b.y, "z": b.z, "h": b.h}) for b in blocks]
    return serialise([*seen, *others])


class Listener:
    def __init__(self):
        self.perceiver = ReadyMade(PerceptionConfig("world"))
        self.now = 0.0

    def snapshot(self, data):
        self.now += 0.1
        self.perceiver.hear(PERCEPTS_TOPIC, data, self.now)
        return self.perceiver.snapshot(self.now)


class Inferring(Listener):
    def __init__(self, concepts="concepts", asked=("on", "ontable", "clear", "three-tower")):
        super().__init__()
        self.inference = Inference(domain(concepts))
        self.beliefs = None
        self.asked = asked

    def cycle(self, data):
        self.beliefs = self.inference.infer(self.snapshot(data).scene, self.beliefs)

    def answer(self):
        return [
            {tuple(int(name[1:]) for name in row) for row in self.beliefs[c]} for c in self.asked
        ]


def experience(skills, rng):
    """Made-up attempts, in which each feature adds up to a second and takes a quarter off the chances."""
    for decomposition in (each for each in skills.decompositions if each.features):
        for number in range(200):
            value = rng.uniform(0, 0.7)
            verdict = Verdict.SUCCEEDED if rng.random() < 1 - value / 2.8 else Verdict.FAILED
            features = {name: value for name, _ in decomposition.features}
            priors = decomposition.success, decomposition.duration, 2.0
            seconds = rng.gauss(1.5 + value / 0.7, 0.1)
            name = decomposition.name
            yield Attempt(
                f"{name}{number}",
                name,
                decomposition.key,
                (),
                (),
                features,
                *priors,
                "real",
                verdict,
                "",
                0.0,
                seconds,
            )


class Selecting(Listener):
    """A whole agent, in a dry run so that it chooses on every cycle. Its answer is the best A.

    Its task is maintained, since a dry run would end any other.
    """

    def __init__(self, skills, estimates, **settings):
        super().__init__()
        settings = Settings(dry_run=True, confirm_frames=1, **settings)
        self.agent = Agent(CompiledDomain(skills), estimates, settings, "run", "real")
        self.requests = [Assign("task", make_task(skills, skills=["build-tower"], maintain=True))]

    def cycle(self, data):
        requests = self.requests
        self.requests = []
        self.last = self.agent.step(self.snapshot(data), (), requests)

    def answer(self):
        return self.last.running.value


def estimates_for(skills, rng):
    return estimate(experience(skills, rng), Settings())[0]


class Near(float):
    """An answer that rounding may have touched."""

    def __eq__(self, other):
        return math.isclose(self, other, rel_tol=1e-8)
