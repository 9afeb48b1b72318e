"""Stands in for a learner during replay. Its table is not in the bag, so its picks are inputs."""

from icarus_ros.cognition.attempts import Attempt
from icarus_ros.cognition.selection.choice import Options
from icarus_ros.cognition.value.trees import Candidate, score
from icarus_ros.replay.inputs import Json


class Echo:
    """Makes the recorded `pick`, provided that it still applies."""

    def __init__(self, learner: str) -> None:
        self.considers = None if learner == "hybrid" else 0
        self.pick: Json = None

    def choose(self, options: Options) -> Candidate | None:
        if self.pick is None:
            return None
        started, *identity = self.pick
        wanted = tuple((name, tuple(row)) for name, row in identity)
        if started:
            return options.running
        if self.considers is None:
            return next((c for c in options.candidates if c.identity == wanted), None)
        foresight, state, (key, objects) = options.foresight, options.state, wanted[1]
        for way in foresight.knowledge.domain.decompositions:
            fits = way.key == key and len(way.identifying) == len(objects)
            if fits and foresight.knowledge.skills.measure(way, objects, state) is not None:
                bindings = dict(zip(way.identifying, objects, strict=True))
                finished = foresight.finish(way, bindings, (), state, state)
                return score(finished[0], foresight.settings) if finished else None
        return None

    def observe(self, attempt: Attempt) -> None:
        pass

    def arrive(self, options: Options) -> None:
        pass
