"""What a search may pass over without losing the best tree."""

import math
from collections.abc import Hashable, Iterable, Sequence, Set
from itertools import chain

from icarus_ros.cognition.inference import Beliefs
from icarus_ros.cognition.matching.relations import LARGE
from icarus_ros.cognition.scene import Scene
from icarus_ros.cognition.selection.bounds import bounds_for, less_slack
from icarus_ros.cognition.selection.completion_bound import CompletionBound
from icarus_ros.cognition.selection.net_effects import net_effects
from icarus_ros.cognition.selection.partial_trees import PartialTree
from icarus_ros.cognition.selection.symmetry import Symmetry, Used
from icarus_ros.cognition.value.equations import horizon_cycles
from icarus_ros.cognition.value.prediction import Predictor
from icarus_ros.cognition.value.skill_instances import substitute
from icarus_ros.language.model import Literal, Row, terms_of


class Pruner:
    """Tells a search from one state what it need not try, by symmetries and by bounds.

    Unless it is `enabled`, it passes nothing over. The objects that are `apart` have no twins.
    """

    def __init__(
        self,
        predictor: Predictor,
        calls: Sequence[Literal],
        state: Beliefs,
        enabled: bool,
        apart: Iterable[str] = (),
    ) -> None:
        self._predictor = predictor
        self._start = state
        self._enabled = enabled
        self._horizon = horizon_cycles(predictor.settings.horizon, predictor.settings.rate)
        self._bound: CompletionBound | None = None  # Made only once a search needs it.
        self._named = _named_objects(predictor, calls, state).union(apart)
        traits: dict[str, Hashable] = {}
        if enabled:
            traits = _traits(predictor, state.scene)
            self._named |= _named_by_attributes(predictor, state.scene)
            self._named |= _named_by_tables(predictor, state, traits.keys())
        self.symmetry = Symmetry(state, traits, self._named)
        self.unused = self.symmetry.unused

    def first_uses(self, rows: list[Row], used: Used, fresh: int) -> Iterable[tuple[Row, Used]]:
        """The instances to try, in a fixed order."""
        found = self.symmetry.first_uses(rows, used, fresh)
        return sorted(set(found)) if len(rows) > 1 else found

    def may_reach(self, value: float, partial: PartialTree, state: Beliefs) -> bool:
        """Whether some completion of a partial tree could have an A of at least `value`."""
        if not self._enabled or value == -math.inf:
            return True
        if self._bound is None:
            self._bound = self._make_bound()
        return self._bound.highest_value(partial, state) >= less_slack(value)

    def may_end_at(self, value: float, step: PartialTree, state: Beliefs) -> bool:
        """Whether the tree whose last step has led to `state` could have an A of at least `value`.

        But for its last subskill's one cycle, A is a mean of the rewards on the way and at the end.
        """
        root = step
        last_subskill = step
        while root.parent:
            last_subskill = root
            root = root.parent
            if root.decomposition.has_effects:  # They are yet to be applied to `state`.
                return True
        reward = self._predictor.reward
        at_end = reward(state)
        highest_level = max(at_end - reward(self._start), 0.0)
        level = 0.0
        for child in root.children:
            level += child.change
            if level > highest_level:
                highest_level = level
        last_gain = max(at_end - reward(last_subskill.entered), 0.0)
        return highest_level + last_gain / (1 + self._horizon) >= less_slack(value)

    def may_end_with(self, value: float, partial: PartialTree, state: Beliefs) -> bool:
        """`may_end_at` for the last skill of a tree, before the conditions of its steps are matched."""
        predictor = self._predictor
        decomposition = partial.decomposition
        effects = net_effects(predictor.compiled.domain, decomposition, predictor.paying)
        all_bound = len(partial.bindings) == len(decomposition.identifying)
        if effects is None or not all_bound or decomposition.has_effects:
            return True
        facts = {}
        for literal, holds in effects:
            facts[literal.name, substitute(literal, partial.bindings)] = holds
        after = predictor.compiled.inference.predict(state, facts, predictor.paying)
        return self.may_end_at(value, partial, after)

    def _make_bound(self) -> CompletionBound:
        predictor = self._predictor
        scene = self._start.scene
        names = self._named.union(*scene.objects.values())
        in_large = 0  # Some of these are counted twice, which only loosens the bound.
        for relation in self._start.relations.values():
            if relation.is_large:
                in_large += len(relation.names)
            else:
                names.update(*relation.rows)
        objects = len(names) + in_large
        bounds = bounds_for(predictor.compiled.domain, predictor.rewards, scene, objects)
        return CompletionBound(predictor, bounds, self._start)


def _named_objects(predictor: Predictor, calls: Sequence[Literal], state: Beliefs) -> set[str]:
    """The objects that the domain, the task, a barred step, experience or a pinned belief singles out."""
    rewards = predictor.rewards
    barred = predictor.barred
    facts = [*rewards.single, *barred.aside, *barred.waiting, *barred.unchecked, *state.pins]
    facts += barred.unserved
    return {
        *predictor.compiled.domain.constants,
        *(predictor.estimator.performers if predictor.performing else ()),
        *rewards.goal.names,
        *(term for term in terms_of(*calls) if isinstance(term, str)),
        *(name for _, row in facts for name in row),
    }


def _named_by_attributes(predictor: Predictor, scene: Scene) -> set[str]:
    """The names among the values of the attributes that a search reads."""
    names: set[str] = set()
    for kind, _, deciding in predictor.attributes_read:
        if deciding:
            values = chain.from_iterable(scene.rows(kind, deciding).values())
            names.update(value for value in values if isinstance(value, str))
    return names


def _named_by_tables(predictor: Predictor, state: Beliefs, perceived: Set[str]) -> set[str]:
    """The objects of which so much is remembered that comparing them would cost more than it saves."""
    names: set[str] = set()
    for concept in predictor.compiled.domain.remembered:
        relation = state.relations[concept]
        if relation.is_large:
            named = relation.names.intersection(perceived)
            if sum(map(relation.count_about, named)) > LARGE:
                names |= named
    return names


def _traits(predictor: Predictor, scene: Scene) -> dict[str, Hashable]:
    """All that a search reads of each object, features aside: its kind and some of its attributes."""
    traits: dict[str, list[Hashable]] = {
        name: [kind] for kind, names in scene.objects.items() for name in names
    }
    for kind, present, deciding in predictor.attributes_read:
        matching = scene.having(kind, present)
        if not deciding and matching == scene.objects.get(kind, ()):
            continue  # This pattern tells no objects apart.
        values = scene.rows(kind, deciding)
        for name in matching:
            traits[name].append((present, deciding, values[name]))
    return {name: tuple(trait) for name, trait in traits.items()}
