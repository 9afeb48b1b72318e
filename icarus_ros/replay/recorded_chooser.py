"""Stands in for a learner during replay. Its table is not in the bag, so its picks are inputs."""

from icarus_ros.cognition.attempts import Attempt
from icarus_ros.cognition.selection.choice import Alternatives
from icarus_ros.cognition.value.trees import Candidate, score
from icarus_ros.replay.codec import Json


class RecordedChooser:
    """A chooser that makes the recorded `pick`, provided that it still applies."""

    def __init__(self, learner: str) -> None:
        self.candidates_needed = None if learner == "hybrid" else 0
        self.pick: Json = None

    def choose(self, alternatives: Alternatives) -> Candidate | None:
        if self.pick is None:
            return None
        started, *identity = self.pick
        wanted = tuple((name, tuple(row)) for name, row in identity)
        if started:
            return alternatives.running
        if self.candidates_needed is None:
            return next((c for c in alternatives.candidates if c.identity == wanted), None)
        predictor = alternatives.predictor
        state = alternatives.state
        key, objects = wanted[1]  # Its first step. Such a learner picks one step at a time.
        for decomposition in predictor.compiled.domain.decompositions:
            fits = decomposition.key == key and len(decomposition.identifying) == len(objects)
            if (
                fits
                and predictor.compiled.skills.measure(decomposition, objects, state) is not None
            ):
                bindings = dict(zip(decomposition.identifying, objects, strict=True))
                finished = predictor.complete_tree(decomposition, bindings, (), state, state)
                return score(finished[0], predictor.settings) if finished else None
        return None

    def begin_task(self) -> None:
        pass

    def observe(self, attempt: Attempt) -> None:
        pass

    def goal_reached(self, alternatives: Alternatives) -> None:
        pass
