"""Whether a task may be called done, and why nothing is worth starting if it may not."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from icarus_ros.cognition.execution.certainty import Certainty, Claim
from icarus_ros.cognition.inference import Beliefs
from icarus_ros.cognition.selection.search import Search, at_most
from icarus_ros.cognition.selection.search_cache import SearchResult
from icarus_ros.cognition.value.prediction import Predictor
from icarus_ros.language.expressions import variables
from icarus_ros.language.model import Fact, Literal, terms_of
from icarus_ros.language.task import Task

EMPTY = "the scene has nothing that the task is about"
_SECOND_LOOK = 1000


@dataclass(frozen=True)
class TaskOutcome:
    """A task, judged by one cycle's beliefs."""

    task: Task
    predictor: Predictor
    beliefs: Beliefs
    certainty: Certainty

    def doubt_of_goal(self, claim: str) -> str:
        """Why it cannot be claimed that the goal holds, though that is believed."""
        goal = self.predictor.rewards.goal
        return self._doubt(
            claim, self.certainty.awaited_by_goal(), goal.holds, goal.gained | goal.lost
        )

    def doubt_of_facts(self, claim: str, facts: Collection[Fact]) -> str:
        """Why success cannot be claimed on the strength of what is believed of `facts`."""
        awaited = self.certainty.awaited_by(facts)
        concepts = [concept for concept, _ in facts]
        return self._doubt(claim, awaited, self.certainty.as_believed(facts), concepts)

    def doubt_of_reward(self, claim: str) -> str:
        """Why it is unknown whether more reward could be had."""
        awaited = self.certainty.awaited_by_reward()
        return self._waiting_for(awaited, claim) if awaited else ""

    def earned_nothing(self) -> bool:
        """Whether the task offers rewards of its own, and none is being paid."""
        offered = [literal for literal, amount in self.task.rewards if amount > 0]
        return bool(offered) and not any(map(self._holds, offered))

    def unknown_names(self) -> list[str]:
        """Those in the task's calls that nothing perceived or believed has."""
        beliefs = self.beliefs
        constants = self.predictor.compiled.domain.constants
        known = constants.union(*(row for _, row in beliefs), *beliefs.scene.objects.values())
        return [t for t in terms_of(*self.task.skills) if isinstance(t, str) and t not in known]

    def nothing_to_work_on(self) -> bool:
        """Whether the scene is empty, or lacks the kinds of object that every reward is about."""
        scene = self.beliefs.scene
        paying = {n for n, (_, most) in self.predictor.rewards.ranges(scene).items() if most > 0}
        possible = self.predictor.compiled.domain.possible(scene.tables.keys())
        return self._empty or (bool(paying) and paying.isdisjoint(possible))

    def hindered(self) -> bool:
        """Whether something would be worth doing, had it not been set aside."""
        if not self.predictor.barred.aside:
            return False
        unhindered = replace(
            self.predictor, barred=replace(self.predictor.barred, aside=frozenset())
        )
        search = Search(unhindered, self.task.skills, self.beliefs, keep=1)
        search.advance(at_most(_SECOND_LOOK))
        return not search.complete or any(candidate.value > 0 for candidate in search.candidates)

    def why_nothing(self, searched: SearchResult, learning: bool) -> list[str]:
        """The reasons to idle. A `learning` chooser has no candidates to show."""
        scene = self.beliefs.scene
        candidates = searched.alternatives.candidates
        if learning:
            hint = "; with epsilon at 0 it may not have learned this situation"
            reasons = [
                "the learner finds nothing to do" + hint * (not self.predictor.settings.epsilon)
            ]
        elif candidates:
            best = scene.show(candidates[0].tree.instance)
            reasons = [f"nothing is worth doing: the best, {best}, has no value above 0"]
        else:
            wanted = [str(call) if self.task.intended else call.name for call in self.task.skills]
            reasons = [f"no instance of {' or '.join(wanted) or 'any skill'} applies"]
        if unmet := self.predictor.rewards.goal.unmet(self.beliefs):
            reasons.append(f"still wanted: {' '.join(unmet)}")
        perceivable = self.predictor.compiled.domain.perceivable
        rows = [f[1] for f in self.task.goal if f not in self.beliefs and perceivable(f[0])]
        if missing := sorted({name for row in rows for name in row if name not in scene}):
            reasons.append(f"not perceived: {', '.join(missing)}")
        if causes := scene.causes(sorted(scene.missing)):
            reasons.append(causes.removeprefix(": "))
        if searched.cut:
            reasons.append(f"not every tree was tried, as {searched.cut}")
        return reasons

    @property
    def _empty(self) -> bool:
        return not self.beliefs.scene.tables and self.predictor.compiled.domain.needs_percepts

    def _doubt(
        self, claim: str, awaited: list[str], holds: Claim, concepts: Collection[str]
    ) -> str:
        if self._empty:
            return EMPTY
        absent = self._absent_own_kinds(concepts)
        if absent:
            return f"waiting to see the {' or the '.join(absent)} before saying that {claim}"
        if awaited:
            return self._waiting_for(awaited, claim)
        settled = self.certainty.confirms(holds)
        return "" if settled else f"waiting for beliefs to settle before saying that {claim}"

    def _absent_own_kinds(self, concepts: Collection[str]) -> list[str]:
        """The parts of the robot that some concepts are defined by, if no such part is perceived."""
        domain = self.predictor.compiled.domain
        if not (domain.own_kinds and domain.own_kinds.isdisjoint(self.beliefs.scene.tables)):
            return []
        read = {pattern.kind for body in domain.definitions(concepts) for pattern in body.percepts}
        return sorted(domain.own_kinds & read)

    def _holds(self, literal: Literal) -> bool:
        if variables(*literal.terms):
            return bool(self.beliefs[literal.name])
        return literal.ground({}) in self.beliefs

    def _waiting_for(self, awaited: list[str], claim: str) -> str:
        scene = self.beliefs.scene
        names = ", ".join(map(scene.spell, awaited))
        return f"waiting to see {names} before saying that {claim}{scene.causes(awaited)}"
