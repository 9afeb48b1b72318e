"""A domain's concepts and skills, compiled for matching."""

from collections.abc import Iterable, Mapping, Sequence, Set
from functools import lru_cache

from icarus_ros.cognition.inference import Beliefs, Inference
from icarus_ros.cognition.value.skill_instances import Skills, substitute, unify
from icarus_ros.language.model import Change, Decomposition, Domain, Fact, Literal, Row, Term


class CompiledDomain:
    """A domain with its concepts and skills compiled, which can predict what one instance does."""

    def __init__(self, domain: Domain) -> None:
        self.domain = domain
        self.inference = Inference(domain)
        self.skills = Skills(domain)
        queries = list(self.skills.queries())
        for stratum in self.inference.strata:
            queries += [query for _, query in stratum.queries]
        self.attributes_read = {read for query in queries for read in query.attributes_read()}
        # Trees that begin with the same step ask for the same predictions.
        self.effects = lru_cache(maxsize=256)(_effects)
        self._predicted = lru_cache(maxsize=256)(_predicted)
        self.predict = lru_cache(maxsize=32)(self._predict)

    def changes(
        self, decomposition: Decomposition, objects: Row, rows: Beliefs | Mapping[str, Set[Row]]
    ) -> dict[Fact, bool]:
        """An instance's `effects`, after the loss of those of the `rows` that it clears."""
        return _cleared(decomposition, objects, rows) | self.effects(decomposition, objects)

    def predicted_changes(
        self, decomposition: Decomposition, objects: Row, state: Beliefs
    ) -> dict[Fact, bool]:
        """An instance's `changes`, with what it expects."""
        predicted = self._predicted(decomposition, objects)
        if not decomposition.clears:
            return predicted
        return _cleared(decomposition, objects, state) | predicted

    def has_had_its_answer(self, step: Decomposition, objects: Row, state: Beliefs) -> bool:
        """Whether a step that expects something has other effects too, and those hold already."""
        if not (step.action and step.expects):
            return False
        effects = self.effects(step, objects)
        return bool(effects) and all((fact in state) == holds for fact, holds in effects.items())

    def _predict(self, decomposition: Decomposition, objects: Row, state: Beliefs) -> Beliefs:
        state = self.inference.predict(state, self.predicted_changes(decomposition, objects, state))
        if decomposition.removes:
            return self.inference.predict_removal(state, set(removed(decomposition, objects)))
        return state


compiled_domain = lru_cache(maxsize=4)(CompiledDomain)
"""Agents that run one after another can share what is compiled."""


def removed(decomposition: Decomposition, objects: Row) -> Row:
    """The objects that an instance's success makes disappear."""
    bindings = dict(zip(decomposition.identifying, objects, strict=True))
    _, names = Literal("", decomposition.removes).ground(bindings)
    return names


def grounded(
    changes: Iterable[Change], decomposition: Decomposition, objects: Row
) -> dict[Fact, bool]:
    """Some of a decomposition's changes, for one instance. Of two to one fact, the later counts."""
    bindings = dict(zip(decomposition.identifying, objects, strict=True))
    return {literal.ground(bindings): holds for literal, holds in changes}


def _cleared(
    decomposition: Decomposition, objects: Row, rows: Beliefs | Mapping[str, Set[Row]]
) -> dict[Fact, bool]:
    bindings = dict(zip(decomposition.identifying, objects, strict=True))
    cleared: dict[Fact, bool] = {}
    for literal in decomposition.clears:
        terms = substitute(literal, bindings)
        for row in rows[literal.name]:
            if _fits(terms, row):
                cleared[literal.name, row] = False
    return cleared


def _fits(terms: Sequence[Term], row: Row) -> bool:
    """Whether a row has the terms' names, and the same object wherever they repeat a variable."""
    for term, name in zip(terms, row, strict=True):
        if isinstance(term, str) and term != name:
            return False
    return unify(terms, row, {}) is not None


def _effects(decomposition: Decomposition, objects: Row) -> dict[Fact, bool]:
    """An instance's declared effects. What it both deletes and adds, it adds."""
    return grounded(decomposition.effects, decomposition, objects)


def _predicted(decomposition: Decomposition, objects: Row) -> dict[Fact, bool]:
    return grounded(decomposition.predicted, decomposition, objects)
