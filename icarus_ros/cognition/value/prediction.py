"""Predicts what skills would do: the state after them, the reward, and the time."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any, Protocol

from icarus_ros.cognition.addresses import Address, Servers, address_of, call_of
from icarus_ros.cognition.attempts import PERFORMED_BY, Attempt
from icarus_ros.cognition.inference import Beliefs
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
from icarus_ros.cognition.value.resources import performer_of
from icarus_ros.cognition.value.rewards import Rewards
from icarus_ros.cognition.value.skill_instances import Bindings, substitute
from icarus_ros.cognition.value.trees import PLAN, Skipped, Tree, skipped_as_a_whole
from icarus_ros.cognition.value.usefulness import Usefulness
from icarus_ros.language.model import Decomposition, Fact, Row

_Features = tuple[tuple[str, float], ...]

Expand = Callable[[Fact, Beliefs], Sequence[Tree] | None]
"""Gives the tree for a call in a state, or no tree if it needs none. None if it cannot be done."""


class Estimator(Protocol):
    """Knows how often primitive skills work and how long they take."""

    @property
    def version(self) -> int:
        """Changes whenever the answers of `expect` may."""

    @property
    def performers(self) -> Collection[str]:
        """The objects that have been seen to carry out steps, each at a pace of its own."""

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
    """Predicts and values what skills would do. It holds all that this depends on besides the state.

    A `hopeful` one supposes that whatever holds a step up just now will pass: see `hold_ups.py`.
    """

    compiled: CompiledDomain
    rewards: Rewards
    estimator: Estimator
    settings: Settings
    barred: Barred = field(default_factory=Barred)
    hopeful: bool = False
    servers: Servers = field(default_factory=dict)

    @cached_property
    def performing(self) -> Mapping[Decomposition, int]:
        """For each primitive decomposition that has a performer, where that is among its objects."""
        positions = {}
        for skill in self.compiled.domain.decompositions:
            performer = performer_of(skill, self.servers)
            if performer:
                positions[skill] = skill.identifying.index(performer)
        return positions

    @cached_property
    def hoping(self) -> "Predictor":
        """The same predictor, but hopeful."""
        return replace(self, hopeful=True)

    @cached_property
    def usefulness(self) -> Usefulness | None:
        """None unless a recursive skill can change a quantity."""
        domain = self.compiled.domain
        recursive = [
            each for each in domain.decompositions if each.name in self.compiled.skills.recursive
        ]
        counts = domain.quantities and any(
            step.all_changes for skill in recursive for step in domain.within(skill)
        )
        return Usefulness(domain, self.rewards) if counts else None

    @cached_property
    def attributes_read(self) -> list[tuple[str, Reading, Reading]]:
        """All that prediction reads of a scene, features aside, as `Query.attributes_read` gives it."""
        by_rewards = {read for query in self.rewards.queries() for read in query.attributes_read()}
        return sorted(self.compiled.attributes_read | by_rewards)

    @property
    def features_read(self) -> list[tuple[str, Reading, Reading]]:
        """What the features that make a difference read of a scene, in the same form."""
        queries = map(self.compiled.skills.feature_query, self.durations)
        return sorted(read for query in queries for read in query.attributes_read())

    @property
    def durations(self) -> Mapping[Decomposition, Durations]:
        """The durations of each decomposition whose d depends on features that only the scene gives."""
        return self._durations(self.estimator.version)

    @property
    def durations_overlap(self) -> bool:
        """Whether features matter in a domain with a `:together`. A tree's d is then no sum of its steps'."""
        decompositions = self.compiled.domain.decompositions
        return bool(self.durations) and any(each.together for each in decompositions)

    @cached_property
    def _durations(self) -> Callable[[int], Mapping[Decomposition, Durations]]:
        """A function of the estimator's version, so that its answer is kept until that changes."""
        return lru_cache(maxsize=1)(lambda version: self._make_durations())

    def _make_durations(self) -> dict[Decomposition, Durations]:
        durations = {}
        for decomposition in self.compiled.domain.decompositions:
            if not decomposition.features or decomposition.is_timed_by_beliefs:
                continue
            dependence = self.estimator.dependence(decomposition)
            if dependence:
                durations[decomposition] = Durations(decomposition, dependence, self.settings.rate)
        return durations

    @cached_property
    def _any_barred(self) -> bool:
        """Kept, because a search asks at every step."""
        return bool(self.barred)

    @cached_property
    def paying(self) -> frozenset[str]:
        """The concepts that the reward rests on."""
        return self.compiled.domain.underlying(self.rewards.concepts)

    @cached_property
    def _kept_cycles(self) -> Callable[[Decomposition, _Features, int], float]:
        """With the same features, d changes only with the estimator's version."""
        return lru_cache(maxsize=256)(self._cycles)

    def _cycles(self, decomposition: Decomposition, features: _Features, version: int) -> float:
        expected = self.estimator.expect(decomposition, dict(features))
        return expected_cycles(*expected, self.settings.rate)

    def cycles(self, decomposition: Decomposition, objects: Row, state: Beliefs) -> float:
        """The d of a primitive instance that starts in a state."""
        return self.cycles_with(decomposition, self.features(decomposition, objects, state))

    def cycles_with(self, decomposition: Decomposition, features: Mapping[str, float]) -> float:
        return self._kept_cycles(decomposition, tuple(features.items()), self.estimator.version)

    def features(
        self, decomposition: Decomposition, objects: Row, state: Beliefs
    ) -> dict[str, float]:
        """All of a primitive instance that its p and its t may depend on. Its performer comes first."""
        features = self.compiled.skills.features(decomposition, objects, state)
        if decomposition in self.performing:
            return {PERFORMED_BY + objects[self.performing[decomposition]]: 1.0} | features
        return features

    def address(self, step: Tree) -> Address:
        """Where a step's action goes."""
        skill = step.decomposition
        performer = step.objects[self.performing[skill]] if skill in self.performing else ""
        return address_of(call_of(skill, step.objects), self.servers, performer)

    def plain_cycles(self, decomposition: Decomposition) -> float:
        """The d of a primitive decomposition, whatever its features."""
        return self._kept_cycles(decomposition, (), self.estimator.version)

    def reward(self, state: Beliefs) -> float:
        """The reward that a state pays."""
        if state.paid_by is not self.rewards:
            state.reward = self.rewards.total(state)
            state.paid_by = self.rewards
        return state.reward

    def after(self, decomposition: Decomposition, objects: Row, state: Beliefs) -> Beliefs:
        """The state once an instance's own effects have come about."""
        if not decomposition.has_effects:
            return state
        return self.compiled.predict(decomposition, objects, state)

    def complete_tree(
        self,
        decomposition: Decomposition,
        bindings: Bindings,
        children: Sequence[Tree],
        before: Beliefs,
        state: Beliefs,
        last: bool = False,
        skipped: tuple[Skipped, ...] = (),
    ) -> tuple[Tree, Beliefs] | None:
        """The tree of a skill that began in `before` and whose subskills led to `state`.

        It comes with the state after the skill's own effects, and is None for a barred skill.
        After the `last` skill of a whole tree, only what the reward rests on is predicted.
        """
        objects = tuple(map(bindings.__getitem__, decomposition.identifying))
        compiled = self.compiled
        if self._any_barred and self.barred.bars(decomposition, objects):
            return None
        if decomposition.action is None:
            cycles = total_cycles(children, decomposition.together)
        elif decomposition.asks and compiled.has_had_its_answer(decomposition, objects, state):
            return None
        elif decomposition in self.performing or (
            decomposition.timing
            and (decomposition.is_timed_by_beliefs or decomposition in self.durations)
        ):
            cycles = self.cycles(decomposition, objects, state)
        else:
            cycles = self._kept_cycles(decomposition, (), self.estimator.version)
        if decomposition.has_effects:
            if last and not decomposition.removes:
                changes = compiled.predicted_changes(decomposition, objects, state)
                state = compiled.inference.predict(state, changes, self.paying)
            else:
                state = compiled.predict(decomposition, objects, state)
        change = completion_change(self.reward(before), self.reward(state))
        # The same as `Tree(...)`, without a call of Python code in the search's inner loop.
        fields = (decomposition, objects, tuple(children), change, cycles, False, "", skipped)
        return tuple.__new__(Tree, fields), state

    def repredict(
        self, tree: Tree, state: Beliefs, expand: Expand | None = None
    ) -> tuple[Tree, Beliefs] | None:
        """Predict a tree afresh, leaving out what is not needed. None if it no longer applies.

        A plan leaves nothing out. Guards and servers are not asked about: they only delay a tree.
        A step in flight is taken to succeed. If a skipped subskill is needed after all, the tree
        applies only if `expand` gives steps for it.
        """
        if tree.attempt:
            return self._succeeding(tree, state)
        skills = self.compiled.skills
        before = state
        if not tree.begun and skills.measure(tree.decomposition, tree.objects, state) is None:
            return None
        children: list[Tree] = []
        skipped: list[Skipped] = []
        planned = tree.decomposition is PLAN
        for subskill in _in_turn(tree) if tree.skipped else tree.children:
            due: Sequence[Tree] | None
            if isinstance(subskill, Tree):
                due = (subskill,)
            elif self.all_achieved(subskill.grounds, state):
                skipped.append(subskill._replace(place=len(children)))
                continue
            else:
                due = expand(subskill.call, state) if expand else None
            if due is None:
                return None
            for child in due:
                if not (planned or child.begun) and self.passes_over(child, state):
                    if skills.achieved(*child.instance, state):
                        skipped.append(Skipped(child.instance, len(children), (child.instance,)))
                    continue
                repredicted = self.repredict(child, state, expand)
                if repredicted is None:
                    return None
                child_now, state = repredicted
                kept = (child_now,) if child_now.cycles else self.kept_without_steps(child_now)
                if not kept:
                    skipped += skipped_as_a_whole(child_now, len(children))
                children += kept
        has_steps = any(tree.steps()) or any(child.cycles for child in children)
        if not (tree.started or has_steps or self._steps_achieved(tree, state)):
            return None
        if tree.decomposition.together and tree.begun:  # Each member has had its turn.
            skipped = []
        completed = self.complete_tree(
            tree.decomposition, tree.bindings, children, before, state, skipped=tuple(skipped)
        )
        if completed is None:
            return None
        tree_now, after = completed
        return tree_now._replace(started=tree.started), after

    def _succeeding(self, step: Tree, state: Beliefs) -> tuple[Tree, Beliefs]:
        after = self.after(step.decomposition, step.objects, state)
        change = completion_change(self.reward(state), self.reward(after))
        cycles = self.cycles(step.decomposition, step.objects, state)
        return step._replace(change=change, cycles=cycles), after

    def kept_without_steps(self, skill: Tree) -> tuple[Tree, ...]:
        """What stays in a tree of a subskill that needs no step. Its reward counts only in its parent's."""
        if skill.decomposition.action:  # It is left out.
            return ()
        if skill.children or self.compiled.domain.changes_memory(skill.decomposition):
            return (skill._replace(change=0.0),)
        return ()

    def leaves_out(self, skill: Decomposition, objects: Row, state: Beliefs) -> bool:
        """Whether a step has had its answer, or is optional and cannot be done. Its skill then goes on."""
        answered = self.compiled.has_had_its_answer(skill, objects, state)
        return answered or self.barred.leaves_out(skill, objects)

    def passes_over(self, subskill: Tree, state: Beliefs) -> bool:
        """Whether a subskill is achieved already, or is left out."""
        if self.leaves_out(subskill.decomposition, subskill.objects, state):
            return True
        return self.compiled.skills.achieved(*subskill.instance, state)

    def all_achieved(self, calls: Iterable[Fact], state: Beliefs) -> bool:
        return all(self.compiled.skills.achieved(*call, state) for call in calls)

    def _steps_achieved(self, skill: Tree, state: Beliefs) -> bool:
        """Whether the steps that were left out of a skill are still needless."""
        skills = self.compiled.skills
        needed = skills.primitive - skills.optional
        calls = [call for call in skill.decomposition.subskills if call.name in needed]
        return all(
            skills.achieved(call.name, substitute(call, skill.bindings), state) for call in calls
        )

    def effects(self, step: Tree, state: Beliefs) -> dict[Fact, bool]:
        """The declared effects of a step that can be perceived, and that prediction does not overrule."""
        after = self.after(step.decomposition, step.objects, state)
        declared = self.compiled.effects(step.decomposition, step.objects)
        perceivable = self.compiled.domain.perceivable
        return {
            (name, row): holds
            for (name, row), holds in declared.items()
            if (row in after[name]) == holds and perceivable(name)
        }


def without_waits_barred(predictor: Predictor) -> Predictor:
    if not predictor.barred.waiting:
        return predictor
    return replace(predictor, barred=replace(predictor.barred, waiting=frozenset()))


def _in_turn(skill: Tree) -> list[Tree | Skipped]:
    """A skill's children, with its skipped subskills in their places."""
    subskills: list[Tree | Skipped] = list(skill.children)
    for skipped in reversed(skill.skipped):
        subskills.insert(skipped.place, skipped)
    return subskills
