"""A domain's concepts and skills, compiled for matching."""

from functools import lru_cache

from icarus_ros.cognition.inference import Beliefs, Inference
from icarus_ros.cognition.value.skill_instances import Skills
from icarus_ros.language.model import Decomposition, Domain, Fact, Row


class Knowledge:
    """A domain, compiled."""

    def __init__(self, domain: Domain) -> None:
        self.domain = domain
        self.inference = Inference(domain)
        self.skills = Skills(domain)
        queries = [
            *self.skills.queries(),
            *(q for s in self.inference.strata for _, q in s.queries),
        ]
        self.sights = {sight for query in queries for sight in query.sights()}
        # Trees that begin alike, such as all that lift one block, ask for the same predictions.
        self.effects = lru_cache(maxsize=256)(_effects)
        self.predict = lru_cache(maxsize=32)(self._predict)

    def _predict(self, way: Decomposition, objects: Row, state: Beliefs) -> Beliefs:
        return self.inference.predict(state, self.effects(way, objects))


@lru_cache(maxsize=2)
def know(domain: Domain) -> Knowledge:
    """Compiles a domain once, however many episodes use it."""
    return Knowledge(domain)


def _effects(way: Decomposition, objects: Row) -> dict[Fact, bool]:
    """An instance's declared effects. What it both deletes and adds, it adds."""
    bindings = dict(zip(way.identifying, objects, strict=True))
    effects = {literal.ground(bindings): False for literal in way.deletes}
    return effects | {literal.ground(bindings): True for literal in way.adds}
