"""A domain's concepts and skills, compiled for matching."""

from collections.abc import Mapping, Set
from functools import lru_cache

from icarus_ros.cognition.inference import Beliefs, Inference
from icarus_ros.cognition.value.skill_instances import Skills, substitute, unify
from icarus_ros.language.model import Decomposition, Domain, Fact, Literal, Row


class CompiledDomain:
    """A domain, compiled."""

    def __init__(self, domain: Domain) -> None:
        self.domain = domain
        self.inference = Inference(domain)
        self.skills = Skills(domain)
        queries = [
            *self.skills.queries(),
            *(q for s in self.inference.strata for _, q in s.queries),
        ]
        self.attributes_read = {read for query in queries for read in query.attributes_read()}
        # Trees that begin alike, such as all that lift one block, ask for the same predictions.
        self.effects = lru_cache(maxsize=256)(_effects)
        self.predict = lru_cache(maxsize=32)(self._predict)

    def changes(
        self, decomposition: Decomposition, objects: Row, rows: Beliefs | Mapping[str, Set[Row]]
    ) -> dict[Fact, bool]:
        """An instance's `effects`, after the loss of those of the `rows` that it clears."""
        effects = self.effects(decomposition, objects)
        if not decomposition.clears:
            return effects
        bindings = dict(zip(decomposition.identifying, objects, strict=True))
        cleared = {
            (literal.name, row): False
            for literal in decomposition.clears
            for terms in [substitute(literal, bindings)]
            for row in rows[literal.name]
            if all(
                term == name for term, name in zip(terms, row, strict=True) if isinstance(term, str)
            )
            and unify(terms, row, {}) is not None
        }
        return cleared | effects

    def _predict(self, decomposition: Decomposition, objects: Row, state: Beliefs) -> Beliefs:
        state = self.inference.predict(state, self.changes(decomposition, objects, state))
        if decomposition.removes:
            return self.inference.predict_removal(state, set(removed(decomposition, objects)))
        return state


def removed(decomposition: Decomposition, objects: Row) -> Row:
    """The objects that an instance's success makes disappear."""
    bindings = dict(zip(decomposition.identifying, objects, strict=True))
    return Literal("", decomposition.removes).ground(bindings)[1]


def _effects(decomposition: Decomposition, objects: Row) -> dict[Fact, bool]:
    """An instance's declared effects. What it both deletes and adds, it adds."""
    bindings = dict(zip(decomposition.identifying, objects, strict=True))
    effects = {literal.ground(bindings): False for literal in decomposition.deletes}
    return effects | {literal.ground(bindings): True for literal in decomposition.adds}
