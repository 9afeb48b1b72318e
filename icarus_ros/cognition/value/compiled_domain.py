"""A domain's concepts and skills, compiled for matching."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import lru_cache, partial

from icarus_ros.cognition.inference import Beliefs, Inference
from icarus_ros.cognition.matching.relations import Relation
from icarus_ros.cognition.value.computed_effects import (
    as_changes,
    compute_effects,
    effect_queries,
    merged,
    shifted,
)
from icarus_ros.cognition.value.skill_instances import Skills, substitute, unify
from icarus_ros.language.model import Change, Decomposition, Domain, Fact, Literal, Row


class CompiledDomain:
    """A domain with its concepts and skills compiled, which can predict what one instance does."""

    def __init__(self, domain: Domain) -> None:
        self.domain = domain
        self.inference = Inference(domain)
        self.skills = Skills(domain)
        queries = list(self.skills.queries())
        queries += [query for each in domain.decompositions for query in effect_queries(each)]
        for stratum in self.inference.strata:
            queries += [query for _, query in stratum.queries]
        self.attributes_read = {read for query in queries for read in query.attributes_read()}
        # Trees that begin with the same step ask for the same predictions.
        self.effects = lru_cache(maxsize=256)(_effects)
        self._predicted = lru_cache(maxsize=256)(_predicted)
        self.predict = lru_cache(maxsize=32)(self._predict)

    def remembered_changes(
        self, decomposition: Decomposition, objects: Row, memory: Mapping[str, Relation]
    ) -> dict[Fact, bool]:
        """What an instance's `effects`, and what it clears, do to the rows of a memory."""
        cleared = _cleared(decomposition, objects, defaultdict(Relation, memory))
        changes = cleared | self.effects(decomposition, objects)
        return {fact: holds for fact, holds in changes.items() if fact[0] in self.domain.remembered}

    def predicted_changes(
        self, decomposition: Decomposition, objects: Row, state: Beliefs
    ) -> dict[Fact, bool]:
        """All that an instance clears, does and expects."""
        predicted = self._predicted(decomposition, objects)
        if decomposition.clears:
            predicted = _cleared(decomposition, objects, state.relations) | predicted
        if not decomposition.computes_effects:
            return predicted
        computed = compute_effects(decomposition, objects, state)
        present = partial(self.value, state)
        before = state.before.get((decomposition.key, objects), {})
        values = shifted(computed.shifts, lambda quantity: before.get(quantity, present(quantity)))
        for quantity in before.keys() & values.keys():
            # A step in flight does not take back what it has moved further than was declared.
            if (present(quantity) - values[quantity]) * (values[quantity] - before[quantity]) > 0:
                del values[quantity]
        return merged(predicted, computed.effects) | as_changes(values, present)

    def value(self, state: Beliefs, quantity: Fact) -> float:
        """It is NaN if the quantity has none."""
        return state.value(quantity, self.domain.quantities[quantity[0]].default)

    def has_had_its_answer(self, step: Decomposition, objects: Row, state: Beliefs) -> bool:
        """Whether a step that expects something has other effects too, and those hold already."""
        if not (step.action and step.asks):
            return False
        effects = self.effects(step, objects)
        return bool(effects) and all((fact in state) == holds for fact, holds in effects.items())

    def _predict(self, decomposition: Decomposition, objects: Row, state: Beliefs) -> Beliefs:
        state = self.inference.predict(state, self.predicted_changes(decomposition, objects, state))
        if state.before:  # The same step, if it is taken again, starts from the new values.
            step = decomposition.key, objects
            state = replace(state, before={k: v for k, v in state.before.items() if k != step})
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
    decomposition: Decomposition, objects: Row, relations: Mapping[str, Relation]
) -> dict[Fact, bool]:
    bindings = dict(zip(decomposition.identifying, objects, strict=True))
    cleared: dict[Fact, bool] = {}
    for literal in decomposition.clears:
        terms = substitute(literal, bindings)
        names = {at: term for at, term in enumerate(terms) if isinstance(term, str)}
        for row in relations[literal.name].matching(names):
            if unify(terms, row, {}) is not None:  # A variable may be repeated.
                cleared[literal.name, row] = False
    return cleared


def _effects(decomposition: Decomposition, objects: Row) -> dict[Fact, bool]:
    """An instance's declared effects. What it both deletes and adds, it adds."""
    return grounded(decomposition.effects, decomposition, objects)


def _predicted(decomposition: Decomposition, objects: Row) -> dict[Fact, bool]:
    return grounded(decomposition.predicted, decomposition, objects)
