"""Expands skills into candidate trees, depth first, a bounded amount at a time."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from heapq import heappush, heappushpop
from operator import attrgetter
from typing import Protocol

from icarus_ros.cognition.inference import Beliefs
from icarus_ros.cognition.matching.limits import TooLarge
from icarus_ros.cognition.scene import Scene
from icarus_ros.cognition.selection.assignment import TOLERANCE
from icarus_ros.cognition.selection.images import Images
from icarus_ros.cognition.selection.learned_calls import only_for_the_goal
from icarus_ros.cognition.selection.one_level import Preference, preferences
from icarus_ros.cognition.selection.partial_trees import PartialTree
from icarus_ros.cognition.selection.pruning import Pruner
from icarus_ros.cognition.selection.quickest_ways import QuickestWays
from icarus_ros.cognition.selection.symmetry import Used
from icarus_ros.cognition.value.hold_ups import may_be_held_up, may_take
from icarus_ros.cognition.value.prediction import Predictor
from icarus_ros.cognition.value.skill_instances import substitute, unify
from icarus_ros.cognition.value.trees import Candidate, Tree, score
from icarus_ros.language.model import Fact, Literal, Term

Allowance = Callable[[int], bool]
"""Says whether a search that has expanded so many skill instances may go on in this cycle."""


_Choices = Iterator[tuple[PartialTree, Beliefs, Used] | None]
"""The instances that are yet to be tried for a call. None is an expansion that has given none yet."""

_FIRST_DEPTH = 4


def unlimited(expansions: int) -> bool:
    return True


def at_most(limit: int) -> Allowance:
    return lambda expansions: expansions < limit


class Restriction(Protocol):
    """Says which trees may begin, beside other work. Two that are equal say the same of one state."""

    @property
    def names(self) -> Iterable[str]:
        """The objects that it tells apart from their twins."""

    def admits_first(self, step: Tree, state: Beliefs) -> bool:
        """False if no tree that begins with this step is admitted."""

    def refusal(self, tree: Tree, state: Beliefs) -> str:
        """Why a tree is not admitted. It is empty if it is."""


class Search:
    """A search for the candidates that `calls` give in one state, which can pause and go on.

    With no `keep` it lists them all. Otherwise it finds the best one exactly, passes over trees
    that cannot beat it or that mirror another, and keeps that many of those it met. With `one_level` set,
    it takes decompositions in the order of their stored values, and stops at the first worthwhile tree.
    `cut` says why some were never looked at, if a limit was reached.

    If steps were held up and no other tree is worth anything, it searches once more, with hope.
    With a `restriction`, only the trees that this admits count.
    Where recursion can count up for ever, it looks at shallow trees first, and then at ever deeper ones.
    Learned skills have only their quickest ways. With a `keep`, they offer just one worthwhile tree.
    """

    def __init__(
        self,
        predictor: Predictor,
        calls: Sequence[Literal],
        state: Beliefs,
        keep: int | None = None,
        restriction: Restriction | None = None,
    ) -> None:
        self._predictor = predictor
        self._skills = predictor.compiled.skills
        self._learned = predictor.compiled.domain.learned
        self._keep = keep
        self.restriction = restriction
        prunes = keep is not None and not predictor.durations_overlap
        self._pruner = Pruner(
            predictor, calls, state, prunes, restriction.names if restriction else ()
        )
        self._images: Images | None = None
        if keep and prunes and predictor.durations:
            self._images = Images(predictor, self._pruner.symmetry, state.scene)
        self._scene = state.scene
        self._found: dict[tuple[Fact, ...], Candidate] = {}
        self._ranked: list[Candidate] | None = None
        self._top_values: list[float] = []  # A heap of the `keep` highest values so far.
        self._best = -math.inf  # A tree whose value falls below this cannot win.
        self._floor = -math.inf  # A tree whose value falls below this would not even be kept.
        self._preferences = preferences(predictor) if keep and predictor.settings.one_level else {}
        if self._preferences:
            calls = sorted(calls, key=self._preference_for)
        self._calls = calls
        self._start = state
        self._may_be_held_up = may_be_held_up(predictor)
        self._was_held_up = False
        self._highest = -math.inf  # The value of the best tree so far.
        self._must_beat = -math.inf  # What a hopeful tree must be worth, to count at all.
        self._first_depth = predictor.settings.max_depth
        if prunes and predictor.usefulness:
            self._first_depth = min(_FIRST_DEPTH, self._first_depth)
        self._depth = self._first_depth
        self._was_too_deep = False
        self._worthwhile = 0  # How many trees with a value above zero have been offered.
        self._goal_is_served = False
        # A stack, with the instances that are yet to be tried for each call on the way down.
        self._choices = self._top_level_choices()
        self.needless = not self._choices
        """Whether some call is achieved without a step."""
        self.stepless: Tree | None = None
        """The best tree that needs no step, and yet has something to remember."""
        self.expansions = 0
        self.cut = ""

    @property
    def finished(self) -> bool:
        return not self._choices

    @property
    def complete(self) -> bool:
        """Whether the first candidate is proven the best."""
        return self.finished and not self.cut

    @property
    def candidates(self) -> list[Candidate]:
        """The candidates that have been found so far, best first."""
        if self._ranked is None:
            if self._images and self._keep:
                self._ranked = self._images.best(self._scene, self._keep)
                self.cut = self.cut or self._images.cut
            else:
                self._ranked = self._rank_found()
                self._found = {candidate.identity: candidate for candidate in self._ranked}
        return self._ranked

    def remeasure(self, scene: Scene) -> bool:
        """Take the features from a scene that is the same in all else that the search reads.

        False if the search must be begun again: its best has fallen below what it passed over.
        """
        if self._images is None or scene is self._scene:
            return True
        self._scene = scene
        self._ranked = None
        if self.complete and self.candidates:
            return self.candidates[0].value >= self._best
        return True

    def advance(self, allowance: Allowance = unlimited) -> None:
        """Search on until finished, or until the allowance says to pause."""
        try:
            self._advance(allowance)
        except TooLarge as error:
            self.cut = str(error)
            self._choices.clear()

    def _advance(self, allowance: Allowance) -> None:
        most = self._predictor.settings.max_expansions
        choices = self._choices
        while choices and allowance(self.expansions):
            choice = next(choices[-1], ())
            if choice == ():
                choices.pop()
                if self._was_too_deep and not choices:
                    self._go_deeper()
                if self._was_held_up and not choices:
                    self._begin_to_hope()
            elif self.expansions == most:
                self.cut = f"it reached the limit of {most:,} expansions"
                choices.clear()
            else:
                self.expansions += 1
                if choice:
                    self._proceed(*choice)

    def _top_level_choices(self) -> list[_Choices]:
        """The last is taken up first."""
        start = self._start
        unused = self._pruner.unused
        calls = [call for call in self._calls if not self._done(call.name, call.terms, start)]
        learned = [call for call in calls if call.name in self._learned]
        others = [call for call in reversed(calls) if call.name not in self._learned]
        if not learned:
            return [self._enter(call, call.terms, None, start, unused) for call in others]
        return [*map(self._enter_beside_learned, others), self._offer_learned(learned)]

    def _offer_learned(self, calls: Sequence[Literal]) -> _Choices:
        before = self._worthwhile
        for choice in self._enter_learned(calls, None, self._start, self._pruner.unused):
            yield choice
            self._goal_is_served = self._worthwhile > before
            if self._goal_is_served and self._keep:
                return

    def _enter_beside_learned(self, call: Literal) -> _Choices:
        rewards = self._predictor.rewards
        if call.name in only_for_the_goal(self._predictor.compiled.domain, rewards) and (
            self._goal_is_served or rewards.goal.holds(self._start)
        ):
            return
        yield from self._enter(call, call.terms, None, self._start, self._pruner.unused)

    def _enter_learned(
        self, calls: Sequence[Literal], parent: PartialTree | None, state: Beliefs, used: Used
    ) -> _Choices:
        """Each instance comes with its subskills done."""
        ways = QuickestWays(self._predictor, self._may_take)
        for way in ways.find(calls, parent, state):
            yield (way.partial, way.state, used) if way else None
        if ways.too_deep:
            self._cut_at_max_depth()

    def _go_deeper(self) -> None:
        """Search again with a depth that is a quarter greater, unless that has reached its limit."""
        self._was_too_deep = False
        limit = self._predictor.settings.max_depth
        if self._depth < limit:
            self._depth = min(self._depth + max(self._depth // 4, 1), limit)
            self._choices += self._top_level_choices()

    def _begin_to_hope(self) -> None:
        """Search again, unless the trees that nothing holds up are good enough."""
        if self._highest > 0 or self._predictor.hopeful:
            return
        if self._highest > -math.inf:
            self._must_beat = 0.0
        self._predictor = self._predictor.hoping
        self._depth = self._first_depth
        self._choices += self._top_level_choices()

    def _enter(
        self,
        call: Literal,
        terms: tuple[Term, ...],
        parent: PartialTree | None,
        state: Beliefs,
        used: Used,
    ) -> _Choices:
        """Each instance of each decomposition that applies to a call with these `terms`."""
        depth = 1
        last = True
        if parent:
            depth = parent.depth + 1
            last = parent.last and parent.position + 1 == len(parent.decomposition.subskills)
        decompositions = self._skills.instances(call.name, terms, state)
        if self._preferences:
            decompositions.sort(key=lambda found: self._preferences[found[0]])
        recursive = call.name in self._skills.recursive
        objects_given = [*map(type, terms)].count(str)
        for decomposition, wanted, rows in decompositions:
            fresh = len(wanted) - objects_given  # With no object to choose, all rows are the same.
            tried = self._pruner.first_uses(rows, used, fresh) if fresh else [(rows[0], used)]
            for row, used_after in tried:
                bindings = dict(zip(wanted, row))
                partial = PartialTree(decomposition, bindings, state, call, parent, depth, last)
                if recursive and partial.meets_itself(self._predictor.usefulness):
                    continue
                if depth > self._depth:
                    self._note_too_deep(parent, state)
                    return
                yield partial, state, used_after

    def _note_too_deep(self, parent: PartialTree | None, state: Beliefs) -> None:
        """A skill's next subskill is too deep. That may not matter where a deeper search would follow."""
        deepens = self._first_depth < self._predictor.settings.max_depth
        if deepens and parent and not self._pruner.may_reach(self._best, parent, state):
            return
        self._was_too_deep = True
        if self._depth == self._predictor.settings.max_depth:
            self._cut_at_max_depth()

    def _cut_at_max_depth(self) -> None:
        self.cut = f"it reached the limit of {self._predictor.settings.max_depth} nested skills (max_depth)"

    def _proceed(self, partial: PartialTree, state: Beliefs, used: Used) -> None:
        """Go on until a subskill offers a choice, or the tree is whole.

        This is the search's inner loop, and is one function because each call would cost.
        """
        while True:
            decomposition = partial.decomposition
            parent = partial.parent

            # Go down into the next subskill, or past it if it is achieved already.
            if partial.position < len(decomposition.subskills):
                call = decomposition.subskills[partial.position]
                terms = substitute(call, partial.bindings)
                if self._done(call.name, terms, state):
                    partial = partial.past_achieved((call.name, terms))
                    continue
                if call.name in self._learned:
                    self._choices.append(self._enter_learned([call], partial, state, used))
                elif self._promising(call, partial, state):
                    self._choices.append(self._enter(call, terms, partial, state, used))
                return

            # No subskill is left, so the skill ends.
            left_out = None
            if decomposition.optional or decomposition.asks:
                left_out = self._left_out(partial)
            finished = left_out or self._predictor.complete_tree(
                decomposition,
                partial.bindings,
                partial.children,
                partial.entered,
                state,
                partial.last,
                partial.skipped,
            )
            if finished is None:
                return
            tree, state = finished
            if self._may_be_held_up and not left_out and self._holds_up(partial, tree):
                return
            if self.restriction and not self._may_begin_with(self.restriction, partial, tree):
                return
            can_be_bounded = partial.last and decomposition.action and self._floor > -math.inf
            if (
                can_be_bounded
                and not left_out
                and not self._pruner.may_end_at(self._floor, partial, state)
            ):
                return

            # Go up to the caller, with the objects that the skill has found.
            if parent is None:
                if unify(partial.call.terms, tree.objects, {}) is not None:
                    self._offer(tree)
                return
            caller = parent.past_subskill(tree, self._predictor)
            if caller is None:
                return
            partial = caller

    def _left_out(self, step: PartialTree) -> tuple[Tree, Beliefs] | None:
        """A step that takes no time and changes nothing, if the skill around it is to go on without it."""
        objects = tuple([step.bindings[each] for each in step.decomposition.identifying])
        if step.parent and self._predictor.leaves_out(step.decomposition, objects, step.entered):
            return Tree(step.decomposition, objects, (), 0.0, 0.0), step.entered
        return None

    def _may_take(self, step: PartialTree, tree: Tree) -> bool:
        """Whether nothing holds a step up, and the restriction admits it."""
        if self._may_be_held_up and self._holds_up(step, tree):
            return False
        return self.restriction is None or self._may_begin_with(self.restriction, step, tree)

    def _holds_up(self, partial: PartialTree, tree: Tree) -> bool:
        """Whether a skill that has just ended is a step, and cannot be taken."""
        if partial.decomposition.action is None:
            return False
        if may_take(self._predictor, tree, partial.guards(), partial.entered, self._start):
            return False
        self._was_held_up = True
        return True

    def _may_begin_with(self, restriction: Restriction, partial: PartialTree, tree: Tree) -> bool:
        """False if a skill that has just ended is the first step, and one that is not admitted."""
        is_first_step = partial.decomposition.action and tree.cycles and partial.comes_first
        return not is_first_step or restriction.admits_first(tree, self._start)

    def _promising(self, call: Literal, partial: PartialTree, state: Beliefs) -> bool:
        """Whether a partial tree is worth taking on into its next subskill, which is `call`."""
        if call.name not in self._skills.primitive:
            return self._pruner.may_reach(self._best, partial, state)
        # Bounding a single step costs about as much as trying it, but the last few can go together.
        begins_last_skill = partial.last and partial.parent and partial.position == 0
        if begins_last_skill and self._floor > -math.inf:
            return self._pruner.may_end_with(self._floor, partial, state)
        return True

    def _done(self, skill: str, terms: tuple[Term, ...], state: Beliefs) -> bool:
        return skill in self._skills.skippable and self._skills.achieved(skill, terms, state)

    def _preference_for(self, call: Literal) -> Preference:
        """That of the best of a call's decompositions."""
        skill = self._predictor.compiled.domain.skills[call.name]
        return min(self._preferences[decomposition] for decomposition in skill.decompositions)

    def _offer(self, tree: Tree) -> None:
        """Take a whole tree into account."""
        if not tree.cycles:
            self.needless = True
            better = self.stepless is None or tree.change > self.stepless.change
            if better and self._predictor.kept_without_steps(tree):
                self.stepless = tree
            return
        candidate = score(tree, self._predictor.settings)
        if candidate.value <= self._must_beat:
            return
        if self.restriction:
            may_be_kept = candidate.value >= self._floor or candidate.value >= self._best
            if not may_be_kept or self.restriction.refusal(tree, self._start):
                return
        if candidate.value > 0:
            self._worthwhile += 1
        if candidate.value > self._highest:
            self._highest = candidate.value
        if self._images:
            # Aiming a little low leaves room for noise in the features.
            self._best = max(self._best, candidate.value - TOLERANCE * abs(candidate.value))
            self._floor = self._best
            self._images.offer(tree, self._best)
            self._ranked = None
        elif candidate.value > self._floor or candidate.value >= self._best:
            self._note(candidate)
        if self._preferences and candidate.value > 0:
            self.cut = "it chose one level at a time"
            self._choices.clear()

    def _note(self, candidate: Candidate) -> None:
        """Keep a candidate, unless one with the same steps is worth as much."""
        same_steps = self._found.get(candidate.identity)
        if same_steps is not None and candidate.value <= same_steps.value:
            return
        self._found[candidate.identity] = candidate
        self._ranked = None
        self._best = max(self._best, candidate.value)
        if not self._keep:
            return
        if len(self._top_values) < self._keep:
            heappush(self._top_values, candidate.value)
        else:
            heappushpop(self._top_values, candidate.value)
        if len(self._top_values) == self._keep:
            self._floor = self._top_values[0]

    def _rank_found(self) -> list[Candidate]:
        found = sorted(self._found.values(), key=attrgetter("value"), reverse=True)
        if self._keep:  # Only those that tie with the last to be kept need a closer look.
            found = [candidate for candidate in found if candidate.value >= self._top_values[0]]
        ranked = sorted(map(self._first_among_equals, found), key=attrgetter("rank"))
        return ranked[: self._keep]

    def _first_among_equals(self, candidate: Candidate) -> Candidate:
        """Ties go by text, so the best stands for whichever of its mirror images reads first."""
        if candidate.value < self._best:
            return candidate
        tree = self._pruner.symmetry.least(candidate.tree)
        return candidate if tree is candidate.tree else replace(candidate, tree=tree)
