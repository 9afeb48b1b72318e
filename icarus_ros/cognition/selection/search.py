"""Expands skills into candidate trees, depth first, a bounded amount at a time."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from heapq import heappush, heappushpop
from operator import attrgetter

from icarus_ros.cognition.inference import Beliefs
from icarus_ros.cognition.matching.limits import TooLarge
from icarus_ros.cognition.scene import Scene
from icarus_ros.cognition.selection.assignment import TOLERANCE
from icarus_ros.cognition.selection.images import Images
from icarus_ros.cognition.selection.one_level import preferences
from icarus_ros.cognition.selection.pruning import PartialTree, Pruner
from icarus_ros.cognition.selection.symmetry import Used
from icarus_ros.cognition.value.prediction import Predictor
from icarus_ros.cognition.value.skill_instances import substitute, unify
from icarus_ros.cognition.value.trees import Candidate, Tree, score
from icarus_ros.language.model import Fact, Literal, Term

Allowance = Callable[[int], bool]
"""Says whether a search that has expanded so many skill instances may go on in this cycle."""


def unlimited(expansions: int) -> bool:
    return True


def at_most(limit: int) -> Allowance:
    return lambda expansions: expansions < limit


class Search:
    """The candidates that `calls` give in one state.

    With no `keep` it lists them all. Otherwise it finds the best one exactly, passes over trees
    that cannot beat it or that mirror another, and keeps that many of those it met. With `one_level` set,
    it takes decompositions in the order of their stored values, and stops at the first worthwhile tree.
    `cut` says why some were never looked at, if a limit was reached.
    """

    def __init__(
        self,
        predictor: Predictor,
        calls: Sequence[Literal],
        state: Beliefs,
        keep: int | None = None,
    ) -> None:
        self._predictor = predictor
        self._skills = predictor.compiled.skills
        self._keep = keep
        self._pruner = Pruner(predictor, calls, state, enabled=keep is not None)
        varies = keep and predictor.durations
        self._images = Images(predictor, self._pruner.symmetry, state.scene) if varies else None
        self._scene = state.scene
        self._found: dict[tuple[Fact, ...], Candidate] = {}
        self._ranked: list[Candidate] | None = None
        self._best = self._floor = -math.inf  # What falls below the floor would not be kept.
        self._kept: list[float] = []  # A heap of the highest values so far.
        self._preferences = preferences(predictor) if keep and predictor.settings.one_level else {}
        if order := self._preferences:
            skills = predictor.compiled.domain.skills
            calls = sorted(
                calls,
                key=lambda call: min(
                    order[decomposition] for decomposition in skills[call.name].decompositions
                ),
            )
        self._choices = [
            self._enter(call, call.terms, None, state, self._pruner.unused)
            for call in reversed(calls)
            if not self._done(call.name, call.terms, state)
        ]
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
        """Those found so far, best first."""
        if self._ranked is None and self._images and self._keep:
            self._ranked = self._images.best(self._scene, self._keep)
            self.cut = self.cut or self._images.cut
        if self._ranked is None:
            found = sorted(self._found.values(), key=attrgetter("value"), reverse=True)
            if self._keep:  # Only those that tie with the last to be kept need a closer look.
                found = [c for c in found if c.value >= self._kept[0]]
            self._ranked = sorted(map(self._first_among_equals, found), key=attrgetter("rank"))[
                : self._keep
            ]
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
        return not (self.complete and self.candidates and self.candidates[0].value < self._best)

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
            if (choice := next(choices[-1], None)) is None:
                choices.pop()
            elif self.expansions == most:
                self.cut = f"it reached the limit of {most:,} expansions"
                choices.clear()
            else:
                self.expansions += 1
                self._proceed(*choice)

    def _enter(
        self,
        call: Literal,
        terms: tuple[Term, ...],
        parent: PartialTree | None,
        state: Beliefs,
        used: Used,
    ) -> Iterator[tuple[PartialTree, Beliefs, Used]]:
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
        given = [*map(type, terms)].count(str)
        for decomposition, wanted, rows in decompositions:
            fresh = len(wanted) - given
            tried = self._pruner.first_uses(rows, used, fresh) if fresh else [(rows[0], used)]
            for row, used_after in tried:
                partial = PartialTree(
                    decomposition, dict(zip(wanted, row)), state, call, parent, depth, last
                )
                if recursive and _meets_itself(partial):
                    continue
                if depth > self._predictor.settings.max_depth:
                    self.cut = f"it reached the limit of {depth - 1} nested skills"
                    return
                yield partial, state, used_after

    def _proceed(self, partial: PartialTree, state: Beliefs, used: Used) -> None:
        """Go on until a subskill offers a choice, or the tree is whole."""
        while True:
            decomposition = partial.decomposition
            parent = partial.parent
            if partial.position < len(decomposition.subskills):
                call = decomposition.subskills[partial.position]
                terms = substitute(call, partial.bindings)
                if self._done(call.name, terms, state):
                    partial = partial.moved_on(partial.bindings, partial.children)
                    continue
                if self._promising(call, partial, state):
                    self._choices.append(self._enter(call, terms, partial, state, used))
                return
            finished = self._predictor.complete_tree(
                decomposition,
                partial.bindings,
                partial.children,
                partial.entered,
                state,
                partial.last,
            )
            if finished is None:
                return
            tree, state = finished
            ends = partial.last and decomposition.action and self._floor > -math.inf
            if ends and not self._pruner.may_end_at(self._floor, partial, state):
                return
            outer = unify(partial.call.terms, tree.objects, parent.bindings if parent else {})
            if outer is None:
                return
            if parent is None:
                self._offer(tree)
                return
            if outer is not parent.bindings and not self._skills.admits(
                parent.decomposition, outer, parent.entered.scene
            ):
                return
            kept = (tree,) if tree.cycles else self._predictor.kept_without_steps(tree)
            partial = parent.moved_on(outer, parent.children + kept)

    def _promising(self, call: Literal, partial: PartialTree, state: Beliefs) -> bool:
        if call.name not in self._skills.primitive:
            return self._pruner.may_reach(self._best, partial, state)
        # Bounding a single step costs about as much as trying it, but the last few can go together.
        begins_end = partial.last and partial.parent and not partial.position
        if begins_end and self._floor > -math.inf:
            return self._pruner.may_end_with(self._floor, partial, state)
        return True

    def _done(self, skill: str, terms: tuple[Term, ...], state: Beliefs) -> bool:
        return skill in self._skills.skippable and self._skills.achieved(skill, terms, state)

    def _first_among_equals(self, candidate: Candidate) -> Candidate:
        """Ties go by text, so the best stands for whichever of its mirror images reads first."""
        if (
            candidate.value < self._best
            or (tree := self._pruner.symmetry.least(candidate.tree)) is candidate.tree
        ):
            return candidate
        return replace(candidate, tree=tree)

    def _offer(self, tree: Tree) -> None:
        if not tree.cycles:
            self.needless = True
            better = self.stepless is None or tree.change > self.stepless.change
            if better and self._predictor.kept_without_steps(tree):
                self.stepless = tree
            return
        candidate = score(tree, self._predictor.settings)
        if self._images:
            # Aiming a little low leaves room for noise in the features.
            self._best = max(self._best, candidate.value - TOLERANCE * abs(candidate.value))
            self._images.offer(tree, self._best)
            self._ranked, self._floor = None, self._best
        elif len(self._kept) != self._keep or not self._best > candidate.value <= self._kept[0]:
            self._note(candidate)
        if self._preferences and candidate.value > 0:
            self.cut = "it chose one level at a time"
            self._choices.clear()

    def _note(self, candidate: Candidate) -> None:
        twin = self._found.get(candidate.identity)
        if twin is None or candidate.value > twin.value:
            self._found[candidate.identity] = candidate
            self._ranked, self._best = None, max(self._best, candidate.value)
            if self._keep:
                (heappush if len(self._kept) < self._keep else heappushpop)(
                    self._kept, candidate.value
                )
                self._floor = self._kept[0] if len(self._kept) == self._keep else -math.inf


def _meets_itself(partial: PartialTree) -> bool:
    """Whether an enclosing skill is this same instance, entered in this same state."""
    ancestor = partial.parent
    while ancestor:
        same_state = (
            ancestor.decomposition.name == partial.decomposition.name
            and ancestor.entered.key == partial.entered.key
        )
        if same_state and _arguments(ancestor) == _arguments(partial):
            return True
        ancestor = ancestor.parent
    return False


def _arguments(partial: PartialTree) -> list[str | None]:
    return [partial.bindings.get(parameter) for parameter in partial.decomposition.parameters]
