"""Predicts what skills would do: the state after them, the reward, and the time."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any, Protocol

from icarus_ros.cognition.attempts import Attempt
from icarus_ros.cognition.inference import Beliefs
from icarus_ros.cognition.memory import remembered_rows
from icarus_ros.cognition.scene import Scene
from icarus_ros.cognition.settings import Settings
from icarus_ros.cognition.table import Reading
from icarus_ros.cognition.value.barred import Barred
from icarus_ros.cognition.value.compiled_domain import CompiledDomain
from icarus_ros.cognition.value.durations import Durations, FeatureDependence
from icarus_ros.cognition.value.equations import (
    completion_change,
    expected_cycles,
    total_cycles,
)
from icarus_ros.cognition.value.rewards import Rewards
from icarus_ros.cognition.value.skill_instances import Bindings, substitute
from icarus_ros.cognition.value.trees import PLAN, Tree
from icarus_ros.language.model import Decomposition, Fact, Row


class Estimator(Protocol):
    """Knows how often primitive skills work and how long they take."""

    @property
    def version(self) -> int:
        """Changes whenever the answers of `expect` may."""

    def expect(
        self, decomposition: Decomposition, features: Mapping[str, float]
    ) -> tuple[float, float]:
        """The probability that one attempt succeeds, and its duration in seconds."""

    def dependence(self, decomposition: Decomposition) -> FeatureDependence | None:
        """None if the answers of `expect` are the same for all features."""

    def learn(self, attempt: Attempt) -> None:
        """Take an ended attempt into account."""

    def revise(self, models: Mapping[str, Any]) -> None:
        """Take up models that were fitted outside the cycle."""


@dataclass(frozen=True)
class Predictor:
    """All that prediction depends on besides the state."""

    compiled: CompiledDomain
    rewards: Rewards
    estimator: Estimator
    settings: Settings
    barred: Barred = field(default_factory=Barred)

    @cached_property
    def attributes_read(self) -> list[tuple[str, Reading, Reading]]:
        """All that prediction reads of a scene, features aside, as `Query.attributes_read` gives it."""
        return sorted(
            self.compiled.attributes_read.union(
                *(query.attributes_read() for query in self.rewards.queries())
            )
        )

    @property
    def features_read(self) -> list[tuple[str, Reading, Reading]]:
        """Likewise, for the features that make a difference."""
        queries = map(self.compiled.skills.feature_query, self.durations)
        return sorted(read for query in queries for read in query.attributes_read())

    @property
    def durations(self) -> Mapping[Decomposition, Durations]:
        """For each decomposition whose d depends on its features."""
        return self._durations(self.estimator.version)

    @cached_property
    def _durations(self) -> Callable[[int], Mapping[Decomposition, Durations]]:
        def durations(version: int) -> Mapping[Decomposition, Durations]:
            return {
                each: Durations(each, dependence, self.settings.rate)
                for each in self.compiled.domain.decompositions
                if each.features and (dependence := self.estimator.dependence(each))
            }

        return lru_cache(maxsize=1)(durations)

    @cached_property
    def _hindered(self) -> bool:
        return bool(self.barred)

    @cached_property
    def paying(self) -> frozenset[str]:
        """The concepts that the reward rests on."""
        return self.compiled.domain.underlying(self.rewards.concepts)

    @cached_property
    def _plain_cycles(self) -> Callable[[Decomposition, int], float]:
        """Without features, d changes only with the estimator's version."""
        return lru_cache(maxsize=64)(lambda decomposition, version: self._cycles(decomposition, {}))

    def _cycles(self, decomposition: Decomposition, features: Mapping[str, float]) -> float:
        return expected_cycles(*self.estimator.expect(decomposition, features), self.settings.rate)

    def cycles(self, decomposition: Decomposition, objects: Row, scene: Scene) -> float:
        """The d of a primitive instance."""
        return self._cycles(
            decomposition, self.compiled.skills.features(decomposition, objects, scene)
        )

    def plain_cycles(self, decomposition: Decomposition) -> float:
        """The d of a primitive decomposition, whatever its features."""
        return self._plain_cycles(decomposition, self.estimator.version)

    def reward(self, state: Beliefs) -> float:
        """The reward that a state pays."""
        if state.reward[0] is not self.rewards:
            state.reward = self.rewards, self.rewards.total(state)
        return state.reward[1]

    def after(self, decomposition: Decomposition, objects: Row, state: Beliefs) -> Beliefs:
        """The state once an instance's own effects have come about."""
        return (
            self.compiled.predict(decomposition, objects, state)
            if decomposition.has_effects
            else state
        )

    def complete_tree(
        self,
        decomposition: Decomposition,
        bindings: Bindings,
        children: Sequence[Tree],
        before: Beliefs,
        state: Beliefs,
        last: bool = False,
    ) -> tuple[Tree, Beliefs] | None:
        """The tree of a skill that began in `before` and whose subskills led to `state`.

        After the `last` skill of a whole tree, only what the reward rests on is predicted.
        """
        objects = tuple(map(bindings.__getitem__, decomposition.identifying))
        if decomposition.action is None:
            cycles = total_cycles(children)
        elif self._hindered and self.barred.bars(decomposition, objects):
            return None
        elif decomposition.features and decomposition in self.durations:
            cycles = self.cycles(decomposition, objects, state.scene)
        else:
            cycles = self._plain_cycles(decomposition, self.estimator.version)
        if decomposition.has_effects:
            compiled = self.compiled
            if last and not decomposition.removes:
                state = compiled.inference.predict(
                    state, compiled.changes(decomposition, objects, state), self.paying
                )
            else:
                state = compiled.predict(decomposition, objects, state)
        change = completion_change(self.reward(before), self.reward(state))
        return tuple.__new__(
            Tree, (decomposition, objects, tuple(children), change, cycles, False)
        ), state

    def repredict(self, tree: Tree, state: Beliefs) -> tuple[Tree, Beliefs] | None:
        """Predict a tree afresh, leaving out what is achieved. None if it no longer applies.

        A plan leaves nothing out.
        """
        skills = self.compiled.skills
        before = state
        if not tree.started and skills.measure(tree.decomposition, tree.objects, state) is None:
            return None
        children: list[Tree] = []
        planned = tree.decomposition is PLAN
        for child in tree.children:
            if not (child.started or planned) and skills.achieved(*child.instance, state):
                continue
            if (repredicted := self.repredict(child, state)) is None:
                return None
            child_now, state = repredicted
            children += [child_now] if child_now.cycles else self.kept_without_steps(child_now)
        if not (tree.started or any(tree.steps()) or self._steps_achieved(tree, state)):
            return None
        if finished := self.complete_tree(
            tree.decomposition, tree.bindings, children, before, state
        ):
            return finished[0]._replace(started=tree.started), finished[1]
        return None

    def kept_without_steps(self, skill: Tree) -> tuple[Tree, ...]:
        """What stays in a tree of a subskill that needs no step. Its reward counts only in its parent's."""
        if skill.children or self.compiled.domain.changes_memory(skill.decomposition):
            return (skill._replace(change=0.0),)
        return ()

    def _steps_achieved(self, skill: Tree, state: Beliefs) -> bool:
        """Whether the steps that were left out of a skill are still needless."""
        skills = self.compiled.skills
        calls = [call for call in skill.decomposition.subskills if call.name in skills.primitive]
        return all(skills.achieved(c.name, substitute(c, skill.bindings), state) for c in calls)

    def effects(self, step: Tree, state: Beliefs) -> dict[Fact, bool]:
        """The declared effects of a step that can be perceived, and that prediction does not overrule."""
        after = self.after(step.decomposition, step.objects, state)
        declared = self.compiled.effects(step.decomposition, step.objects)
        perceivable = self.compiled.domain.perceivable
        return {
            f: holds for f, holds in declared.items() if (f in after) == holds and perceivable(f[0])
        }

    def remembered_effects(
        self, skills: Sequence[Tree], memory: Iterable[Fact]
    ) -> dict[Fact, bool]:
        """What the success of some skills, one after another, changes in memory."""
        domain = self.compiled.domain
        if not (domain.remembered and skills):
            return {}
        rows = defaultdict(set, remembered_rows(memory, domain))
        return {
            fact: holds
            for tree in skills
            for fact, holds in self.compiled.changes(tree.decomposition, tree.objects, rows).items()
            if fact[0] in domain.remembered
        }
