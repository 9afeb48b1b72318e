"""Learns a hierarchy of skills from plans.

1. Each step that achieved a needed literal gives a *way* to achieve such literals.
2. Where the ways fail on a stretch of a plan, a way gets as subgoals the conditions that the plan achieved
   first. A subgoal calls the skill for its own literal, so skills reuse one another and recurse.
3. The skills are given exercises that the plans did not have. The planner solves those that they cannot.
4. Subgoals and goal literals are put in the order that solves most problems, in the fewest steps.
   A way is dropped if the others do as well without it.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

from icarus_ros.cognition.value.compiled_domain import CompiledDomain
from icarus_ros.planning.library import NoPlan
from icarus_ros.skill_learning.episodes import Episode, Episodes
from icarus_ros.skill_learning.examples import Example, Problem, planned
from icarus_ros.skill_learning.exercises import exercises
from icarus_ros.skill_learning.goal_order import Votes
from icarus_ros.skill_learning.hierarchy import Hierarchy
from icarus_ros.skill_learning.practice import Outcome, Practice, Score
from icarus_ros.skill_learning.ways import Way
from icarus_ros.skill_learning.writing import Writer

_ROUNDS = 3
"""Steps 2 and 4 may each open up another, so they are repeated at most so many times."""

_MOST_NEW_SUBGOALS = 3
"""One episode adds at most so many to a way."""

_QUESTIONS_FOR_AN_AIM = 4
"""The planner is given at most so many exercises for one skill."""

_CLEAR_SAVING = 0.05
"""The share of all steps that a change of order must save. Less may be chance."""


class Learned(NamedTuple):
    """The `text` of the domain with its learned skills, and what those do on each problem."""

    text: str
    outcomes: list[Outcome]


def learn_hierarchy(
    compiled: CompiledDomain, examples: Sequence[Example], problems: Sequence[Problem]
) -> Learned:
    """The skills are tried on the `problems`, which may include some that have no plan."""
    writer = Writer(compiled.domain)
    practice = Practice(writer, problems)
    hierarchy = _Learner(compiled, examples, practice).learn()
    return Learned(writer.whole_domain(hierarchy), practice.outcomes(hierarchy))


class _Learner:
    """Takes the steps above. Each gives a new hierarchy."""

    def __init__(
        self, compiled: CompiledDomain, examples: Sequence[Example], practice: Practice
    ) -> None:
        domain = compiled.domain
        self._compiled = compiled
        self._examples = examples
        self._practice = practice
        self._episodes = Episodes(examples, domain)
        self._votes = Votes(examples)
        asked = {concept for example in examples for concept, _ in example.goal}
        self._goals = tuple(concept for concept in domain.concepts if concept in asked)

    def learn(self) -> Hierarchy:
        hierarchy = Hierarchy(self._goals, (), tuple(sorted(self._votes.certain())))
        hierarchy = self._add_subgoals(self._add_ways(hierarchy))
        hierarchy = self._do_exercises(hierarchy)
        for _ in range(_ROUNDS):
            before = hierarchy
            hierarchy = self._add_subgoals(hierarchy)
            hierarchy = self._order_subgoals(hierarchy)
            hierarchy = self._drop_ways(hierarchy)
            hierarchy = self._order_goals(hierarchy)
            if hierarchy == before:
                break
        return hierarchy

    def _add_ways(self, hierarchy: Hierarchy) -> Hierarchy:
        known = {way.bare for way in hierarchy.ways}
        seen = dict.fromkeys(episode.way for episode in self._episodes.all)
        return replace(
            hierarchy, ways=(*hierarchy.ways, *(way for way in seen if way not in known))
        )

    def _do_exercises(self, hierarchy: Hierarchy) -> Hierarchy:
        """Where the ways cannot achieve a literal, the planner shows how, and that is learned from."""
        domain = self._compiled.domain
        solved = list(self._examples)
        for aim in hierarchy.needed_aims():
            asked = 0
            for problem, objects in exercises(hierarchy.ways_for(aim), self._examples, domain):
                if self._practice.achieves(hierarchy, aim, objects, problem.start):
                    continue
                with suppress(NoPlan):
                    solved.append(planned(problem, self._compiled))
                    self._episodes = Episodes(solved, domain)
                    hierarchy = self._add_subgoals(self._add_ways(hierarchy))
                asked += 1
                if asked == _QUESTIONS_FOR_AN_AIM:
                    break
        return hierarchy

    def _add_subgoals(self, hierarchy: Hierarchy) -> Hierarchy:
        """Short episodes come first, so that the ways for a long one's subgoals are known by then."""
        for episode in self._episodes.all:
            fuller = list(self._with_more_subgoals(hierarchy, episode))
            if fuller and not self._practice.covers(hierarchy, episode):
                covering = (each for each in fuller if self._practice.covers(each, episode))
                hierarchy = next(covering, hierarchy)
        return hierarchy

    def _with_more_subgoals(self, hierarchy: Hierarchy, episode: Episode) -> Iterator[Hierarchy]:
        """The episode's way with some of the conditions that the plan achieved, the fewest first.

        The usual order of the subgoals is tried before any other.
        """
        usual = []
        for way in (each for each in hierarchy.ways if each.bare == episode.way):
            new = [each for each in episode.achieved if each not in way.subgoals]
            new = [each for each in new if hierarchy.ways_for(each.aim)]
            for size in range(1, _MOST_NEW_SUBGOALS + 1):
                for added in combinations(new, size):
                    subgoals = self._episodes.in_usual_order(way, [*way.subgoals, *added])
                    usual.append(replace(way, subgoals=subgoals))
        unusual = [other for each in usual for other in each.reordered()]
        for way in usual + unusual:
            if way.is_well_formed(self._compiled.domain.fixed):
                yield hierarchy.with_way(way)

    def _order_subgoals(self, hierarchy: Hierarchy) -> Hierarchy:
        """A subgoal goes last, if that is clearly better. The plans may mostly have had it by luck."""
        score = self._practice.score
        for way in [way for aim in hierarchy.needed_aims() for way in hierarchy.ways_for(aim)]:
            for other in way.reordered():
                changed = hierarchy.with_way(other)
                is_well_formed = other.is_well_formed(self._compiled.domain.fixed)
                if is_well_formed and _is_clearly_better(score(changed), score(hierarchy)):
                    hierarchy = changed
        return hierarchy

    def _drop_ways(self, hierarchy: Hierarchy) -> Hierarchy:
        """Of the needless ways, the one whose loss does most good goes first. Or else the longest."""
        while True:
            rivals = [hierarchy.ways_for(aim) for aim in hierarchy.needed_aims()]
            ways = [way for of_one_aim in rivals if len(of_one_aim) > 1 for way in of_one_aim]
            ways.sort(
                key=lambda way: (self._practice.score(hierarchy.without_way(way)), -_size(way))
            )
            needless = next((way for way in ways if self._is_needless(way, hierarchy)), None)
            if needless is None:
                return hierarchy
            hierarchy = hierarchy.without_way(needless)

    def _is_needless(self, way: Way, hierarchy: Hierarchy) -> bool:
        """Whether a way does harm, or else neither the problems nor the episodes that call on it need it."""
        practice = self._practice
        without = hierarchy.without_way(way)
        score = practice.score(hierarchy)
        score_without = practice.score(without)
        if score_without.unsolved < score.unsolved and score_without.unmet < score.unmet:
            return True
        callers = set(without.needed_aims()) - {way.head.aim}
        episodes = [
            each for each in self._episodes.all if each.is_goal or each.way.head.aim in callers
        ]
        return not _is_clearly_better(score, score_without) and all(
            practice.covers(without, each) or not practice.covers(hierarchy, each)
            for each in episodes
        )

    def _order_goals(self, hierarchy: Hierarchy) -> Hierarchy:
        """Each precedence that some plan keeps is added or taken out, if that is clearly better."""
        score = self._practice.score
        for precedence in self._votes.possible():
            changed = hierarchy.toggling(precedence)
            if _is_clearly_better(score(changed), score(hierarchy)):
                hierarchy = changed
        return hierarchy


def _size(way: Way) -> int:
    return len(way.step.parameters) + len(way.subgoals)


def _is_clearly_better(score: Score, other: Score) -> bool:
    if score.unsolved or other.unsolved:
        return (score.unsolved, score.unmet) < (other.unsolved, other.unmet)
    return score.steps < (1 - _CLEAR_SAVING) * other.steps
