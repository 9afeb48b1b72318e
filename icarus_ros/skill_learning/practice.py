"""Tries a hierarchy, as text, with the agent's own search and prediction."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from icarus_ros.cognition.inference import Beliefs
from icarus_ros.cognition.selection.foresight import Rollout
from icarus_ros.cognition.selection.quickest_ways import QuickestWays
from icarus_ros.cognition.selection.search import at_most
from icarus_ros.cognition.settings import Settings
from icarus_ros.cognition.value.compiled_domain import CompiledDomain
from icarus_ros.cognition.value.prediction import Predictor
from icarus_ros.language.domain import parse_domain
from icarus_ros.language.model import Literal, Row
from icarus_ros.skill_learning.episodes import Episode
from icarus_ros.skill_learning.examples import Problem, predictor_for
from icarus_ros.skill_learning.hierarchy import Hierarchy
from icarus_ros.skill_learning.ways import Aim, Way
from icarus_ros.skill_learning.writing import Writer

_FOR_A_LITERAL = 1000
"""The expansions in which a literal must be achieved. Skills that need more will not scale."""


class Outcome(NamedTuple):
    """What the learned skills alone do on a problem: so many `steps`, which leave some literals `unmet`."""

    steps: int
    unmet: tuple[str, ...]


class Score(NamedTuple):
    """The sum of some outcomes. Less is better, and an earlier field counts for more."""

    unsolved: int
    unmet: int
    steps: int

    @classmethod
    def of(cls, outcomes: Sequence[Outcome]) -> "Score":
        return cls(
            unsolved=sum(1 for each in outcomes if each.unmet),
            unmet=sum(len(each.unmet) for each in outcomes),
            steps=sum(each.steps for each in outcomes),
        )


class Practice:
    """Says what a hierarchy does on some problems, and which episodes its ways cover."""

    def __init__(self, writer: Writer, problems: Iterable[Problem]) -> None:
        self._writer = writer
        self._problems = list(problems)
        self._outcomes: dict[str, list[Outcome]] = {}
        self._predictor_with = lru_cache(maxsize=64)(self._make_predictor)

    def score(self, hierarchy: Hierarchy) -> Score:
        return Score.of(self.outcomes(hierarchy))

    def outcomes(self, hierarchy: Hierarchy) -> list[Outcome]:
        """One for each problem."""
        text = self._writer.whole_domain(hierarchy)
        if text not in self._outcomes:
            compiled = CompiledDomain(parse_domain(text))
            self._outcomes[text] = [_outcome(problem, compiled) for problem in self._problems]
        return self._outcomes[text]

    def covers(self, hierarchy: Hierarchy, episode: Episode) -> bool:
        return self.achieves(hierarchy, episode.way.head.aim, episode.objects, episode.start)

    def achieves(self, hierarchy: Hierarchy, aim: Aim, objects: Row, start: Beliefs) -> bool:
        """Whether the ways achieve one literal, in any number of steps."""
        call = Literal(self._writer.skill_for(aim), objects)
        ways = QuickestWays(self._predictor_with(hierarchy.ways), lambda step, tree: True)
        return any(islice(ways.find([call], None, start), _FOR_A_LITERAL))

    def _make_predictor(self, ways: tuple[Way, ...]) -> Predictor:
        compiled = CompiledDomain(parse_domain(self._writer.with_only(ways)))
        return predictor_for(compiled, None, Settings())


def _outcome(problem: Problem, compiled: CompiledDomain) -> Outcome:
    predictor, task, beliefs = problem.posed_in(compiled)
    calls = [call for call in task.skills if call.name in compiled.domain.learned]
    rollout = Rollout(predictor, calls, beliefs)
    rollout.advance(at_most(_FOR_A_LITERAL * len(problem.goal)))
    steps = [step for tree in rollout.trees for step in tree.steps()]
    return Outcome(len(steps), tuple(predictor.rewards.goal.unmet(rollout.state)))
