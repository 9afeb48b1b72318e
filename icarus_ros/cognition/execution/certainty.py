"""Whether a start, a verdict or a success may rest on what is believed.

Anything may rest on a seen object, all but a grasp on a hidden one, and nothing on a missing one.
Beliefs about a missing object stay, so a claim is tried twice: as believed, and as it would be
believed if the missing objects were gone. Unconfirmed beliefs are tried both ways likewise.
"""

from collections.abc import Callable, Collection, Iterable, Mapping
from functools import cached_property, partial
from itertools import takewhile

from icarus_ros.cognition.debounce import Debouncer
from icarus_ros.cognition.execution.handling import handled, held
from icarus_ros.cognition.inference import Beliefs
from icarus_ros.cognition.scene import Scene
from icarus_ros.cognition.value.prediction import Predictor
from icarus_ros.cognition.value.trees import Candidate, Tree
from icarus_ros.language.model import Fact, Pattern

Claim = Callable[[Beliefs], bool]


class Certainty:
    """What may rest on one cycle's beliefs. Objects are given by their folded names."""

    def __init__(self, beliefs: Beliefs, debouncer: Debouncer, predictor: Predictor) -> None:
        self._beliefs, self._scene = beliefs, beliefs.scene
        self._debouncer = debouncer
        self._predictor = predictor
        self._domain, self._inference = predictor.compiled.domain, predictor.compiled.inference
        self._missing = self._scene.missing

    def obstacle(self, choice: Candidate) -> tuple[Tree, list[str]] | None:
        """The step that keeps a tree's next one from starting, with the objects that it must see.

        A hand takes nothing that it could not go on to put down. Other steps, such as a drive,
        may well bring into view what later ones need.
        """
        if not self._scene.unseen:
            return None
        step, skills = choice.steps[0], self._predictor.compiled.skills
        grasped = set(handled(step, self._domain)) - held(self._scene)
        bodies = [node.decomposition.body for node in _starting(choice.tree)] + [
            step.decomposition.requires
        ]
        missing = self._missing_behind(
            lambda beliefs: skills.measure(step.decomposition, step.objects, beliefs) is not None,
            step.objects,
            [literal.name for body in bodies for literal in body.positives + body.negatives],
        )
        if awaited := sorted({*missing, *(grasped & self._scene.unseen.keys())}):
            return step, awaited
        for later in takewhile(lambda later: handled(later, self._domain), choice.steps):
            if awaited := sorted(self._missing.intersection(later.objects)):
                return later, awaited
        return None

    def awaited_by(self, facts: Mapping[Fact, bool], objects: Iterable[str] = ()) -> list[str]:
        """The missing objects without which it is unknown whether `facts` have their values."""
        return self._missing_behind(
            lambda beliefs: all((fact in beliefs) == (fact in self._beliefs) for fact in facts),
            [*objects, *(name for _, row in facts for name in row)],
            [concept for concept, _ in facts],
        )

    def awaited_by_goal(self) -> list[str]:
        """The missing objects without which it is unknown whether the goal holds, as it is believed to."""
        goal = self._predictor.rewards.goal
        return self._missing_behind(goal.holds, goal.names, goal.gained | goal.lost)

    def awaited_by_requirements(self, step: Tree) -> list[str]:
        """The missing objects without which it is unknown whether a step's `:requires` hold."""
        skills, requires = self._predictor.compiled.skills, step.decomposition.requires
        hold = partial(skills.requirements_hold, step.decomposition, step.objects)
        return self._missing_behind(
            lambda beliefs: hold(beliefs) == hold(self._beliefs),
            [],
            [literal.name for literal in requires.positives + requires.negatives],
        )

    def awaited_by_reward(self) -> list[str]:
        """The missing objects without which the present reward is unknown."""
        rewards = self._predictor.rewards
        return self._missing_behind(
            lambda beliefs: rewards.total(beliefs) == rewards.total(self._beliefs),
            [],
            rewards.concepts,
        )

    def confirms(self, claim: Claim) -> bool:
        """Whether a claim would stand if the unconfirmed beliefs all turned out otherwise."""
        flips = {
            fact: fact not in self._beliefs for fact in self._debouncer.unconfirmed(self._scene)
        }
        return not flips or claim(self._inference.predict(self._beliefs, flips))

    def confirms_start(self, choice: Candidate) -> bool:
        """Whether a tree would apply however the unconfirmed beliefs turn out."""
        return not self._debouncer.changing(choice.steps[0].objects) and self.confirms(
            lambda otherwise: self._predictor.repredict(choice.tree, otherwise) is not None
        )

    def _missing_behind(
        self, claim: Claim, objects: Iterable[str], concepts: Collection[str]
    ) -> list[str]:
        """The missing objects that a claim names, reads without naming, or fails without."""
        if not self._missing:
            return []
        patterns = [
            pattern
            for name in self._domain.underlying(concepts)
            for clause in self._domain.concepts[name].clauses
            for pattern in clause.body.percepts
            if pattern.subject not in clause.parameters
        ]
        found = self._missing.intersection(objects) | {
            name for name in self._missing if any(self._stands_for(p, name) for p in patterns)
        }
        return sorted(found or (() if claim(self._without_missing) else self._missing))

    def _stands_for(self, pattern: Pattern, name: str) -> bool:
        """Whether a pattern reads this object in particular, such as the hand or a flag.

        If its last state does not match, taking it away shows no difference.
        """
        if isinstance(pattern.subject, str):
            return pattern.subject == name
        scene = self._scene
        return scene.kind_of(name) == pattern.kind and (
            len(scene.objects[pattern.kind]) == 1 or "x" not in scene.percept(name).attributes
        )

    @cached_property
    def _without_missing(self) -> Beliefs:
        scene = Scene.of(map(self._scene.percept, self._scene.present))
        primitives = {name: set(self._beliefs[name]) for name in self._domain.remembered}
        for name, matcher in self._inference.primitive.items():
            lost = matcher.match(self._scene) - matcher.match(scene)
            primitives[name] = set(filter(self._missing.isdisjoint, self._beliefs[name] - lost))
        return self._inference.derive(scene, primitives, None, self._predictor.rewards.goal.facts)


def _starting(tree: Tree) -> list[Tree]:
    """The skills whose conditions the next step depends on."""
    return [tree] * (not tree.started) + (_starting(tree.children[0]) if tree.children else [])
