"""Expands learned skills. Each call takes its quickest way, and no other way is tried for it.

Learned skills recurse, and a goal gives them hundreds of instances, so their trees cannot all be weighed.
Partial trees wait in one agenda. The one that has come furthest goes on, and of equals the one with the
least ahead. A call is worked out once for each state, and all its callers share the answer. So a
recursion over a map is a search for the quickest route.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from heapq import heappop, heappush
from itertools import count, islice
from typing import Any, NamedTuple

from icarus_ros.cognition.inference import Beliefs
from icarus_ros.cognition.selection.partial_trees import PartialTree
from icarus_ros.cognition.value.equations import DECIMALS
from icarus_ros.cognition.value.prediction import Predictor
from icarus_ros.cognition.value.skill_instances import substitute, unify
from icarus_ros.cognition.value.trees import Tree
from icarus_ros.language.expressions import Variable
from icarus_ros.language.model import Decomposition, Fact, Literal, Term

AT_ONCE = 16
"""So many instances of each open call are compared. The next ones are taken only if none of those will do."""

_CAUTION = 1.5
"""A learned subskill is guessed at so many times its least d. A tree is then not left for one that is
only a little quicker at best."""

MayTake = Callable[[PartialTree, Tree], bool]
"""Says whether a step may be in a tree, given its place there."""


class Way(NamedTuple):
    """A skill instance that is past all its subskills, and the `state` that those lead to."""

    partial: PartialTree
    state: Beliefs


@dataclass(slots=True)
class _Call:
    """A subskill's call in one state: its `answer`, or else the `callers` that wait for that."""

    answer: tuple[Tree, Beliefs] | None = None
    callers: list["_Unfinished"] = field(default_factory=list)


class _Cycles(NamedTuple):
    """How long the steps of a tree take: those that it has so far, and a guess at those that lie `ahead`."""

    so_far: float
    ahead: float


class _Unfinished(NamedTuple):
    """A partial tree that has led to a `state`. It is a way for a `call`, unless it is a root.

    `outer_cycles` are those of the skills around it.
    """

    partial: PartialTree
    state: Beliefs
    call: _Call | None
    outer_cycles: _Cycles


class QuickestWays:
    """One search among learned skills. `too_deep` says whether `max_depth` has cut a way short."""

    def __init__(self, predictor: Predictor, may_take: MayTake) -> None:
        self._predictor = predictor
        self._skills = predictor.compiled.skills
        self._learned = predictor.compiled.domain.learned
        self._least_cycles = _least_cycles(predictor)
        self._varying = _steps_timed_by_arguments(predictor)
        self._may_take = may_take
        self._agenda: list[tuple[float, float, int, _Unfinished]] = []
        self._newest_first = count(0, -1)
        self._calls: dict[object, _Call] = {}
        self.too_deep = False

    def find(
        self, calls: Sequence[Literal], parent: PartialTree | None, state: Beliefs
    ) -> Iterator[Way | None]:
        """A way for each instance of some calls, about the quickest first. Other expansions give None."""
        bindings = parent.bindings if parent else {}
        instances = [
            self._instances(call, substitute(call, bindings), parent, state) for call in calls
        ]
        while True:
            roots = [partial for each in instances for partial in islice(each, AT_ONCE)]
            if not roots:
                return
            self._begin(roots, None, _Cycles(0.0, 0.0))
            while self._agenda:
                *_, unfinished = heappop(self._agenda)
                yield self._expand(unfinished)

    def _instances(
        self, call: Literal, terms: tuple[Term, ...], parent: PartialTree | None, state: Beliefs
    ) -> Iterator[PartialTree]:
        """Those that apply, in the order of the domain's text, and then of their objects' names."""
        depth = parent.depth + 1 if parent else 1
        for decomposition, wanted, rows in self._skills.instances(call.name, terms, state):
            if depth > self._predictor.settings.max_depth:
                self.too_deep = True
                return
            for row in sorted(set(rows)):
                bindings = dict(zip(wanted, row, strict=True))
                yield PartialTree(decomposition, bindings, state, call, parent, depth, False)

    def _begin(
        self, instances: list[PartialTree], call: _Call | None, outer_cycles: _Cycles
    ) -> None:
        """Of those that look equally quick, the first goes on first."""
        for partial in reversed(instances):
            self._put(_Unfinished(partial, partial.entered, call, outer_cycles))

    def _put(self, unfinished: _Unfinished) -> None:
        so_far, ahead = self._cycles_of(unfinished, unfinished.partial.position)
        ahead = round(ahead, DECIMALS)  # Sums in another order must still tie.
        heappush(self._agenda, (-so_far, ahead, next(self._newest_first), unfinished))

    def _cycles_of(self, unfinished: _Unfinished, position: int) -> _Cycles:
        """Those of the whole tree, with this skill's subskills from a position on."""
        partial, state, _, (so_far, ahead) = unfinished
        for child in partial.children:
            so_far += child.cycles
        for call in partial.decomposition.subskills[position:]:
            ahead += self._guess(call.name, substitute(call, partial.bindings), state)
        return _Cycles(so_far, ahead)

    def _guess(self, name: str, terms: tuple[Any, ...], state: Beliefs) -> float:
        """A subskill's d, without a look at what it needs in turn."""
        if name in self._learned:
            is_achieved = self._skills.achieved(name, terms, state)
            return 0.0 if is_achieved else _CAUTION * self._least_cycles[name]
        if name in self._varying and Variable not in map(type, terms):
            return self._predictor.cycles(self._varying[name], terms, state)
        return self._least_cycles[name]

    def _expand(self, unfinished: _Unfinished) -> Way | None:
        """Take a partial tree into its next subskill that is needed, or else end it."""
        partial, state, own_call, outer_cycles = unfinished
        if own_call and own_call.answer:
            return None
        for call in partial.decomposition.subskills[partial.position :]:
            terms = substitute(call, partial.bindings)
            if self._skills.achieved(call.name, terms, state):
                partial = partial.past_achieved((call.name, terms))
                continue
            caller = _Unfinished(partial, state, own_call, outer_cycles)
            if call.name in self._learned:
                self._call_skill(caller, call, terms)
            else:
                self._take_step(caller, call, terms)
            return None
        return self._end(partial, state, own_call)

    def _call_skill(self, caller: _Unfinished, call: Literal, terms: tuple[Term, ...]) -> None:
        partial = caller.partial
        if Variable in map(type, terms):  # Some objects for its variables may need no step.
            for objects in reversed(self._skills.achieved_calls(call.name, terms, caller.state)):
                bindings = unify(call.terms, objects, partial.bindings)
                if bindings:
                    past = partial.past_achieved((call.name, objects), bindings)
                    self._put(caller._replace(partial=past))
        key = (call.name, terms, caller.state.key)
        known = self._calls.get(key)
        if known and known.answer:
            self._go_on(caller, *known.answer)
        elif known:
            known.callers.append(caller)
        elif not _is_within(partial, call.name, terms):
            self._calls[key] = _Call(callers=[caller])
            instances = list(self._instances(call, terms, partial, caller.state))
            self._begin(instances, self._calls[key], self._cycles_of(caller, partial.position + 1))

    def _take_step(self, caller: _Unfinished, call: Literal, terms: tuple[Term, ...]) -> None:
        """The step's quickest instance. One that undoes an earlier subskill's work is the last resort."""
        state = caller.state
        steps = list(self._instances(call, terms, caller.partial, state))
        to_keep = {}
        if len(steps) > 1:
            steps.sort(key=self._cycles_of_step)
            to_keep = self._achieved_around(caller.partial, state)
        undoing = []
        for step in steps:
            taken = self._predictor.complete_tree(
                step.decomposition, step.bindings, (), state, state
            )
            if taken is None or not self._may_take(step, taken[0]):
                continue
            if not _all_hold(to_keep, taken[1]):
                undoing.append(taken)
            elif self._go_on(caller, *taken):
                return
        for taken in undoing:
            if self._go_on(caller, *taken):
                return

    def _achieved_around(self, partial: PartialTree, state: Beliefs) -> dict[Fact, bool]:
        """What the skills around a skill have had achieved for their own steps, as far as it still holds."""
        aims: dict[Fact, bool] = {}
        skill = partial.parent
        while skill:
            for call in skill.decomposition.subskills[: skill.position]:
                aims |= self._skills.aims(call.name, substitute(call, skill.bindings))
            skill = skill.parent
        return {fact: holds for fact, holds in aims.items() if (fact in state) == holds}

    def _cycles_of_step(self, step: PartialTree) -> float:
        objects = tuple([step.bindings[each] for each in step.decomposition.identifying])
        return self._predictor.cycles(step.decomposition, objects, step.entered)

    def _go_on(self, caller: _Unfinished, tree: Tree, state: Beliefs) -> bool:
        """False if the subskill's tree does not fit its caller."""
        partial = caller.partial.past_subskill(tree, self._predictor)
        if partial:
            self._put(_Unfinished(partial, state, caller.call, caller.outer_cycles))
        return partial is not None

    def _end(self, partial: PartialTree, state: Beliefs, call: _Call | None) -> Way | None:
        """A way counts only if its steps bring about what its skill expects."""
        skill = partial.decomposition
        arguments = tuple([partial.bindings[each] for each in skill.parameters])
        if not _all_hold(self._skills.aims(skill.name, arguments), state):
            return None
        if call is None:
            return Way(partial, state)
        call.answer = self._predictor.complete_tree(
            skill,
            partial.bindings,
            partial.children,
            partial.entered,
            state,
            skipped=partial.skipped,
        )
        if call.answer:
            for caller in reversed(call.callers):
                self._go_on(caller, *call.answer)
        return None


def _all_hold(aims: Mapping[Fact, bool], state: Beliefs) -> bool:
    return all((fact in state) == holds for fact, holds in aims.items())


def _is_within(partial: PartialTree, name: str, terms: tuple[Term, ...]) -> bool:
    """Whether a call is the same as that of a skill around it, so that it would go round in a circle."""
    skill: PartialTree | None = partial
    while skill:
        if skill.decomposition.name == name and tuple(skill.arguments) == terms:
            return True
        skill = skill.parent
    return False


def _least_cycles(predictor: Predictor) -> dict[str, float]:
    """For each skill that a learned one may call, the d of its quickest way's own steps."""
    domain = predictor.compiled.domain

    def of_step(step: Decomposition) -> float:
        if step in predictor.durations:
            return predictor.durations[step].least
        return 1.0 if step.is_timed_by_beliefs else predictor.plain_cycles(step)

    least = {
        name: min(map(of_step, domain.skills[name].decompositions))
        for name in domain.free_to_plan_with
    }
    return least | {
        name: min(
            sum(least.get(call.name, 0.0) for call in way.subskills)
            for way in domain.skills[name].decompositions
        )
        for name in domain.learned
    }


def _steps_timed_by_arguments(predictor: Predictor) -> dict[str, Decomposition]:
    """The primitive skills whose d differs from call to call, and is known from the call alone."""
    found = {}
    for name, skill in predictor.compiled.domain.skills.items():
        step, *others = skill.decompositions
        varies = (
            step.is_timed_by_beliefs or step in predictor.durations or step in predictor.performing
        )
        if varies and not others and step.identifying == step.parameters:
            found[name] = step
    return found
