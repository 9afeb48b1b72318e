"""Whether a start, a verdict or a success may rest on what is believed.

Anything may rest on a seen object, and nothing on a missing one. A hidden one is not taken up, and
carries a success only if something has shown it to be there since the task began.

Beliefs about an object in doubt stay, so a claim is tried twice: as believed, and as it would be
believed if those objects were gone. Unconfirmed beliefs are tried both ways likewise.
"""

from collections.abc import Callable, Collection, Iterable, Mapping, Set
from functools import partial
from typing import NamedTuple

from icarus_ros.cognition.execution.dependence import Dependence
from icarus_ros.cognition.execution.situation import Situation
from icarus_ros.cognition.inference import Beliefs
from icarus_ros.cognition.scene import Scene
from icarus_ros.cognition.value.prediction import Predictor
from icarus_ros.cognition.value.trees import BoundGuard, Candidate, Tree
from icarus_ros.language.expressions import Variable, quantities_in
from icarus_ros.language.model import Body, Fact

Claim = Callable[[Beliefs], bool]


class MustSee(NamedTuple):
    """A `step` that keeps its tree from starting, and the `unseen` objects that it needs."""

    step: Tree
    unseen: tuple[str, ...]


class Certainty:
    """What may rest on one cycle's beliefs. Objects are given by their folded names.

    Each `awaited_by` method gives the objects in doubt without which a claim is unknown. `distrusted`
    objects are in doubt beside those that the scene says are.
    """

    def __init__(
        self,
        situation: Situation,
        predictor: Predictor,
        distrusted: Set[str] = frozenset(),
    ) -> None:
        self._situation = situation
        self._beliefs = situation.beliefs
        self._scene = situation.scene
        self._debouncer = situation.debouncer
        self._predictor = predictor
        self._domain = predictor.compiled.domain
        self._in_doubt = self._scene.in_doubt | distrusted
        self._all_is_known = not (self._in_doubt or self._scene.unknown_values or situation.words)

    def for_success(self, since: float) -> "Certainty":
        """The stricter certainty of a success, which needs a sign of its objects from that time on."""
        return self._distrusting(self._scene.brief | self._scene.unknown_since(since))

    def for_guard(self) -> "Certainty":
        """The stricter certainty of a guard, which cannot be checked by a hidden object either."""
        return self._distrusting(self._scene.unseen.keys() - self._situation.snapshot.carried)

    def must_see(self, choice: Candidate) -> MustSee | None:
        """What must be seen before a tree's next step starts, if anything must."""
        if self._all_is_known and not (self._scene.unseen or self._scene.brief):
            return None
        step = choice.steps[0]
        taken_up = set(step.handled) - self._situation.snapshot.carried
        unseen = taken_up & self._scene.unseen.keys()
        if unseen:
            return MustSee(step, tuple(sorted(unseen)))
        # The robot takes up nothing that it could not go on to put down. A step that handles
        # nothing, such as a drive, may well bring into view what later ones need.
        for later in choice.steps:
            if not later.handled:
                break
            doubtful = self._in_doubt.intersection(later.objects)
            if doubtful:
                return MustSee(later, tuple(sorted(doubtful)))
        awaited = self._distrusting(self._scene.brief).awaited_by_start(choice.tree)
        return MustSee(step, tuple(awaited)) if awaited else None

    def awaited_by_start(self, tree: Tree) -> list[str]:
        """The claim is that the conditions hold of all the skills that begin with the tree's next step."""
        if self._all_is_known:
            return []
        starting = starting_skills(tree)
        skills = self._predictor.compiled.skills
        dependence = Dependence(self._domain)
        for skill in starting:
            dependence.add_conditions(skill.decomposition.start_conditions, skill.bindings)
            for quantity in quantities_in(*skill.decomposition.computed):
                dependence.add_fact(quantity.ground(skill.bindings), holds=False)

        def all_apply(beliefs: Beliefs) -> bool:
            values = (skills.measure(s.decomposition, s.objects, beliefs) for s in starting)
            return all(each is not None for each in values)

        step = next(tree.steps())
        # A wait touches nothing, and may well be for an object's first word.
        return self._awaited(
            all_apply, dependence, () if step.decomposition.waits else step.objects
        )

    def awaited_by(
        self, facts: Collection[Fact], objects: Iterable[str] = (), quantities: Iterable[Fact] = ()
    ) -> list[str]:
        """The claim is that `facts` and `quantities` are as is believed, and that `objects` are there."""
        if self._all_is_known:
            return []
        dependence = Dependence(self._domain)
        for fact in facts:
            dependence.add_fact(fact, fact in self._beliefs)
        for quantity in quantities:
            dependence.add_fact(quantity, holds=False)
        return self._awaited(self.as_believed(facts), dependence, objects)

    def as_believed(self, facts: Collection[Fact]) -> Claim:
        """The claim that each of some facts is true or false just as it is believed to be."""
        return lambda other: all((fact in other) == (fact in self._beliefs) for fact in facts)

    def awaited_by_goal(self) -> list[str]:
        """The claim is that the goal holds, as it is believed to."""
        if self._all_is_known:
            return []
        goal = self._predictor.rewards.goal
        dependence = Dependence(self._domain)
        dependence.add_conditions(goal.open_part, {})
        for fact in goal.facts:
            dependence.add_fact(fact, holds=True)
        return self._awaited(goal.holds, dependence)

    def awaited_by_requirements(self, step: Tree) -> list[str]:
        """The claim is that a step's `:requires` hold, or that they do not, as is believed."""
        skills = self._predictor.compiled.skills
        hold = partial(skills.requirements_hold, step.decomposition, step.objects)
        return self._awaited_by_conditions(step.decomposition.requires, step.bindings, hold)

    def awaited_by_guard(self, guard: BoundGuard) -> list[str]:
        """The claim is that a guard holds. One that is believed to be false needs nothing more."""
        holds = partial(self._predictor.compiled.skills.guard_holds, *guard)
        if self._all_is_known or not holds(self._beliefs):
            return []
        return self._awaited_by_conditions(guard.conditions, guard.bindings, holds)

    def awaited_by_reward(self) -> list[str]:
        """The claim is that the present reward is what it is believed to be."""
        if self._all_is_known:
            return []
        rewards = self._predictor.rewards
        dependence = Dependence(self._domain)
        for concept in rewards.concepts:
            dependence.add_concept(concept)
        total = rewards.total(self._beliefs)
        return self._awaited(lambda beliefs: rewards.total(beliefs) == total, dependence)

    def confirms(self, claim: Claim) -> bool:
        """Whether a claim would stand if the unconfirmed beliefs all turned out otherwise."""
        flips = {
            fact: fact not in self._beliefs for fact in self._debouncer.unconfirmed(self._scene)
        }
        return not flips or claim(self._predictor.compiled.inference.predict(self._beliefs, flips))

    def confirms_start(self, choice: Candidate) -> bool:
        """Whether a tree would apply however the unconfirmed beliefs turn out."""
        predictor = self._predictor
        guards = choice.tree.first_guards() if self._domain.has_guards else []

        def applies(otherwise: Beliefs) -> bool:
            guarded = all(
                predictor.compiled.skills.guard_holds(*each, otherwise) for each in guards
            )
            predicted = predictor.repredict(choice.tree, otherwise)
            if not guarded or predicted is None:
                return False
            # To repeat a step that counts is to overshoot, so it must still be needed too.
            counts = choice.steps[0].decomposition.changes and choice.tree.change > 0
            return not counts or predicted[0].change > 0

        return not self._debouncer.changing(choice.steps[0].objects) and self.confirms(applies)

    def _awaited_by_conditions(
        self, conditions: Body, bindings: Mapping[Variable, str], hold: Claim
    ) -> list[str]:
        if self._all_is_known:
            return []
        believed = hold(self._beliefs)
        dependence = Dependence(self._domain)
        dependence.add_conditions(conditions, bindings, believed)
        return self._awaited(lambda beliefs: hold(beliefs) == believed, dependence)

    def _distrusting(self, objects: Set[str]) -> "Certainty":
        return Certainty(self._situation, self._predictor, objects)

    def _awaited(
        self, claim: Claim, dependence: Dependence, objects: Iterable[str] = ()
    ) -> list[str]:
        in_doubt = self._in_doubt
        needed = in_doubt.intersection(objects) | dependence.needs(in_doubt, self._scene)
        needed |= dependence.unreadable(self._scene)
        needed |= dependence.with_words(self._situation.words, self._scene)
        if needed:
            return sorted(needed)
        suspects = dependence.may_rest_on(in_doubt, self._scene)
        if suspects and not claim(self._without(suspects)):
            return sorted(suspects)
        return []

    def _without(self, objects: Set[str]) -> Beliefs:
        """What would be believed if some objects were gone."""
        inference = self._predictor.compiled.inference
        everything = (key for keys in self._scene.objects.values() for key in keys)
        scene = Scene.of(self._scene.percept(key) for key in everything if key not in objects)
        goal = self._predictor.rewards.goal.facts
        primitives = inference.goal_rows(goal)
        for name, matcher in inference.primitive.items():
            lost = matcher.match(self._scene) - matcher.match(scene)
            primitives[name] = set(filter(objects.isdisjoint, self._beliefs[name] - lost))
        for name, quantity in inference.measured.items():
            kept = quantity.read(scene)
            primitives[name] = {row for row in self._beliefs[name] if row[:-1] in kept}
        return inference.derive(scene, primitives, self._beliefs, goal)


def starting_skills(tree: Tree) -> list[Tree]:
    """The skills whose conditions the next step depends on."""
    inner = starting_skills(tree.children[0]) if tree.children else []
    return inner if tree.begun else [tree, *inner]
