"""What a search may pass over without losing the best tree."""

import math
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from itertools import chain

from icarus_ros.cognition.inference import Beliefs
from icarus_ros.cognition.selection.bounds import Bounds, bounds_for
from icarus_ros.cognition.selection.net_effects import net_effects
from icarus_ros.cognition.selection.symmetry import Symmetry, Used
from icarus_ros.cognition.value.equations import (
    average_change,
    horizon_cycles,
    last_change,
)
from icarus_ros.cognition.value.prediction import Predictor
from icarus_ros.cognition.value.skill_instances import Bindings, substitute
from icarus_ros.cognition.value.trees import Tree
from icarus_ros.language.model import Decomposition, Literal, Row, terms_of

_SLACK = 1e-7


@dataclass(slots=True)
class PartialTree:
    """A skill instance, entered in one state and part-way through its subskills, within `parent`.

    It is the `last` if the whole tree ends with it.
    """

    decomposition: Decomposition
    bindings: Bindings
    entered: Beliefs
    call: Literal
    parent: "PartialTree | None"
    depth: int
    last: bool
    position: int = 0
    children: tuple[Tree, ...] = ()

    def moved_on(self, bindings: Bindings, children: tuple[Tree, ...]) -> "PartialTree":
        """The same instance, past one more subskill."""
        return PartialTree(
            self.decomposition,
            bindings,
            self.entered,
            self.call,
            self.parent,
            self.depth,
            self.last,
            self.position + 1,
            children,
        )


class Pruner:
    """Symmetries and bounds for a search from one state. Unless `enabled`, it passes nothing over."""

    def __init__(
        self, predictor: Predictor, calls: Sequence[Literal], state: Beliefs, enabled: bool
    ) -> None:
        self._predictor = predictor
        self._root = state
        self._enabled = enabled
        self._varying = predictor.durations
        self._horizon = horizon_cycles(predictor.settings.horizon, predictor.settings.rate)
        self._bounds: Bounds | None = None
        rewards = predictor.rewards
        singled_out = [*rewards.single, *predictor.barred.steps, *state.pins]
        self._named = {
            *predictor.compiled.domain.constants,
            *rewards.goal.names,
            *(term for term in terms_of(*calls) if isinstance(term, str)),
            *(name for _, row in singled_out for name in row),
        }
        self.symmetry = Symmetry(state, self._traits() if enabled else {}, self._named)
        self.unused = self.symmetry.unused

    def first_uses(self, rows: list[Row], used: Used, fresh: int) -> Iterable[tuple[Row, Used]]:
        """The instances to try, in a fixed order."""
        found = self.symmetry.first_uses(rows, used, fresh)
        return sorted(set(found)) if len(rows) > 1 else found

    def may_reach(self, value: float, partial: PartialTree, state: Beliefs) -> bool:
        """Whether some completion of a partial tree could have an A of at least `value`.

        A is a mean over time. The time spent so far, and the horizon at the most that C can be,
        give one figure; any further time earns at most the highest reward on the way. So A is at
        most the larger of those two.
        """
        if not self._enabled or value == -math.inf:
            return True
        bounds = self._bounds = self._bounds or self._make_bounds()
        reward = self._predictor.reward
        gain = bounds.skill[partial.decomposition.subskills[partial.position].name]
        cycles = 0.0
        top = partial
        inner = state
        while top.parent:
            gain += bounds.own[top.decomposition] + sum(
                [bounds.skill[c.name] for c in top.decomposition.subskills[top.position + 1 :]]
            )
            cycles += sum(map(self._least_cycles, top.children))
            top, inner = top.parent, top.entered
        room = bounds.ceiling - reward(self._root)
        current = min(reward(state) + gain, bounds.ceiling) - reward(inner)
        later = [
            bounds.skill[call.name] for call in top.decomposition.subskills[top.position + 1 :]
        ]
        change = min(
            reward(inner)
            - reward(self._root)
            + current
            + sum(later)
            + bounds.own[top.decomposition],
            room,
        )
        during = level = elapsed = 0.0  # B, C and d of the subskills that are behind it.
        earlier = -math.inf  # What they earn in the time that features may add to them.
        for child in top.children:
            least = self._least_cycles(child)
            earlier = max(earlier, level) if self._varying else earlier
            during = during + level * least
            level = level + child.change
            elapsed = elapsed + least
        last = max(current, *later, last_change(top.children), 0.0)
        horizon = self._horizon
        highest = level + max(current, 0.0) + sum(later[:-1]) if later else level
        if elapsed + cycles + horizon == 0 or math.isinf(change + last):
            return True
        so_far = average_change(change, during + level * cycles + last, elapsed + cycles, horizon)
        return max(so_far, highest, earlier) >= value - _SLACK * (1 + abs(value))

    def may_end_at(self, value: float, step: PartialTree, state: Beliefs) -> bool:
        """Whether the tree whose last step has led to `state` could have an A of at least `value`.

        But for its last subskill's one cycle, A is a mean of the rewards on the way and at the end.
        """
        top = inner = step
        while top.parent:
            top, inner = top.parent, top
            if top.decomposition.has_effects:
                return True
        reward = self._predictor.reward
        after = reward(state)
        highest = max(after - reward(self._root), 0.0)
        level = 0.0
        for child in top.children:
            highest = max(highest, level := level + child.change)
        last = max(after - reward(inner.entered), 0.0) / (1 + self._horizon)
        return highest + last >= value - _SLACK * (1 + abs(value))

    def may_end_with(self, value: float, partial: PartialTree, state: Beliefs) -> bool:
        """Likewise for the last skill of a tree, before the conditions of its steps are matched."""
        predictor = self._predictor
        decomposition = partial.decomposition
        effects = net_effects(predictor.compiled.domain, decomposition, predictor.paying)
        bound = len(partial.bindings) == len(decomposition.identifying)
        if effects is None or not bound or decomposition.has_effects:
            return True
        facts = {(each.name, substitute(each, partial.bindings)): holds for each, holds in effects}
        after = predictor.compiled.inference.predict(state, facts, predictor.paying)
        return self.may_end_at(value, partial, after)

    def _least_cycles(self, tree: Tree) -> float:
        """Of any of its images, whatever their features."""
        if not (varying := self._varying):
            return tree.cycles
        steps = tree.steps()
        return sum(
            [
                varying[s.decomposition].least if s.decomposition in varying else s.cycles
                for s in steps
            ]
        )

    def _make_bounds(self) -> Bounds:
        predictor = self._predictor
        scene = self._root.scene
        rows = (row for relation in self._root.relations.values() for row in relation.rows)
        names = len(self._named.union(chain.from_iterable(rows), *scene.objects.values()))
        return bounds_for(predictor.compiled.domain, predictor.rewards, scene, names)

    def _traits(self) -> dict[str, Hashable]:
        """What the search reads of each object but features. One that an attribute names is singled out."""
        scene = self._root.scene
        traits: dict[str, list[Hashable]] = {
            name: [kind] for kind, names in scene.objects.items() for name in names
        }
        for kind, present, deciding in self._predictor.attributes_read:
            if not deciding and scene.having(kind, present) == scene.objects.get(kind, ()):
                continue
            matching = scene.having(kind, present)
            values = scene.rows(kind, deciding)
            for name in matching:
                traits[name].append((present, deciding, values[name]))
            self._named.update(
                value for row in values.values() for value in row if isinstance(value, str)
            )
        return {name: tuple(trait) for name, trait in traits.items()}
