"""Predicts what skills would do: the state after them, the reward, and the time."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any, Protocol

from icarus_ros.cognition.attempts import Attempt
from icarus_ros.cognition.inference import Beliefs
from icarus_ros.cognition.scene import Reading
from icarus_ros.cognition.settings import Settings
from icarus_ros.cognition.value.compiled_domain import Knowledge
from icarus_ros.cognition.value.rewards import Rewards
from icarus_ros.cognition.value.skill_instances import Bindings
from icarus_ros.cognition.value.trees import DECIMALS, Tree, expected_cycles
from icarus_ros.language.model import Decomposition, Fact, Row


class Estimator(Protocol):
    """Knows how often primitive skills work and how long they take."""

    @property
    def version(self) -> int:
        """Changes whenever the answers of `expect` may."""

    def expect(self, way: Decomposition, features: Mapping[str, float]) -> tuple[float, float]:
        """The probability that one attempt succeeds, and its duration in seconds."""

    def learn(self, attempt: Attempt) -> None:
        """Take an ended attempt into account."""

    def revise(self, models: Mapping[str, Any]) -> None:
        """Take up models that were fitted outside the cycle."""


@dataclass(frozen=True)
class Foresight:
    """All that prediction depends on besides the state.

    Steps set `aside` cannot be taken, nor can those whose actions are `unserved`.
    """

    knowledge: Knowledge
    rewards: Rewards
    estimator: Estimator
    settings: Settings
    aside: Collection[Fact] = field(default_factory=frozenset)
    unserved: Collection[str] = field(default_factory=frozenset)

    @cached_property
    def sights(self) -> list[tuple[str, Reading, Reading]]:
        """All that prediction reads of a scene, as `Query.sights` gives it."""
        return sorted(
            self.knowledge.sights.union(*(query.sights() for query in self.rewards.queries()))
        )

    @cached_property
    def _paying(self) -> frozenset[str]:
        return self.knowledge.domain.underlying(self.rewards.concepts)

    @cached_property
    def _plain_cycles(self) -> Callable[[Decomposition, int], float]:
        """Without features, d changes only with the estimator's version."""
        return lru_cache(maxsize=64)(lambda way, version: self._cycles(way, {}))

    def _cycles(self, way: Decomposition, features: Mapping[str, float]) -> float:
        return expected_cycles(*self.estimator.expect(way, features), self.settings.rate)

    def bars(self, way: Decomposition, objects: Sequence[str | None]) -> bool:
        """Whether a step cannot be taken, though its conditions hold."""
        return (way.key, objects) in self.aside or (
            way.action is not None and way.action.name in self.unserved
        )

    def worth(self, state: Beliefs) -> float:
        """The reward that a state pays."""
        if state.worth[0] is not self.rewards:
            state.worth = self.rewards, self.rewards.total(state)
        return state.worth[1]

    def after(self, way: Decomposition, objects: Row, state: Beliefs) -> Beliefs:
        """The state once an instance's own effects have come about."""
        return self.knowledge.predict(way, objects, state) if way.adds or way.deletes else state

    def finish(
        self,
        way: Decomposition,
        bindings: Bindings,
        children: Sequence[Tree],
        before: Beliefs,
        state: Beliefs,
        last: bool = False,
    ) -> tuple[Tree, Beliefs] | None:
        """The tree of a skill that began in `before` and whose subskills led to `state`.

        After the `last` skill of a whole tree, only what the reward rests on is predicted.
        """
        objects = tuple(map(bindings.__getitem__, way.identifying))
        if way.action is None:
            cycles = sum([child.cycles for child in children])
        elif self.bars(way, objects):
            return None
        elif way.features:
            cycles = self._cycles(way, self.knowledge.skills.features(way, objects, state.scene))
        else:
            cycles = self._plain_cycles(way, self.estimator.version)
        if way.adds or way.deletes:
            knowledge = self.knowledge
            if last:
                state = knowledge.inference.predict(
                    state, knowledge.effects(way, objects), self._paying
                )
            else:
                state = knowledge.predict(way, objects, state)
        change = self.worth(state) - self.worth(before)
        change = change and round(change, DECIMALS)
        return Tree(way, objects, tuple(children), change, cycles), state

    def review(self, tree: Tree, state: Beliefs) -> tuple[Tree, Beliefs] | None:
        """Predict a tree afresh, leaving out what is achieved. None if it no longer applies."""
        skills, before = self.knowledge.skills, state
        if not tree.started and skills.measure(tree.way, tree.objects, state) is None:
            return None
        children = []
        for child in tree.children:
            if not child.started and skills.achieved(*child.instance, state):
                continue
            if (reviewed := self.review(child, state)) is None:
                return None
            child_now, state = reviewed
            if child_now.cycles:
                children.append(child_now)
        if finished := self.finish(tree.way, tree.bindings, children, before, state):
            return finished[0]._replace(started=tree.started), finished[1]
        return None

    def effects(self, step: Tree, state: Beliefs) -> dict[Fact, bool]:
        """The declared effects of a step that prediction does not overrule."""
        after, declared = (
            self.after(step.way, step.objects, state),
            self.knowledge.effects(step.way, step.objects),
        )
        return {fact: holds for fact, holds in declared.items() if (fact in after) == holds}
