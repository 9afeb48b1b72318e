"""Explains plans: which step brought about each literal that the goal or a later step needed.

An *episode* is a stretch of a plan in which such a literal is false until the last step achieves it.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import combinations

from icarus_ros.cognition.inference import Beliefs
from icarus_ros.cognition.matching.query_compiler import kept_query
from icarus_ros.cognition.value.skill_instances import Bindings
from icarus_ros.cognition.value.trees import Tree
from icarus_ros.language.expressions import Variable, variables
from icarus_ros.language.model import Domain, Fact, Literal, Row
from icarus_ros.skill_learning.examples import Example
from icarus_ros.skill_learning.ways import Condition, Way, conditions_of

_LONGEST = 12
"""The most steps of an episode. Recursion reaches further by itself."""

_OF_EACH_LENGTH = 20
"""So many episodes of one way and one length are kept."""


@dataclass(frozen=True, eq=False)
class Episode:
    """From its `start`, a plan achieved a bare `way`'s head for some `objects`, with so many needed steps.

    On the way it `achieved` some of the last step's conditions, in this order.
    The literal `is_goal` if the plan's goal has it.
    """

    way: Way
    objects: Row
    start: Beliefs
    length: int
    achieved: tuple[Condition, ...]
    is_goal: bool


class Episodes:
    """What some plans show of each way. `all` has the shortest episodes first."""

    def __init__(self, examples: Iterable[Example], domain: Domain) -> None:
        kept: dict[tuple[Way, int], list[Episode]] = defaultdict(list)
        self._precedes: Counter[tuple[Way, Condition, Condition]] = Counter()
        for example in examples:
            for episode in _Explanation(example, domain).episodes():
                for first, second in combinations(episode.achieved, 2):
                    self._precedes[episode.way, first, second] += 1
                kept[episode.way, episode.length].append(episode)
        spread = [episode for alike in kept.values() for episode in _spread(alike)]
        self.all = sorted(spread, key=lambda episode: episode.length)

    def in_usual_order(self, way: Way, subgoals: Iterable[Condition]) -> tuple[Condition, ...]:
        """Some subgoals of a way, as the plans have mostly achieved them."""
        bare = way.bare
        written = [each for each in conditions_of(way.step) if each in set(subgoals)]

        def count_before(subgoal: Condition) -> int:
            votes = self._precedes
            return sum(
                votes[bare, other, subgoal] > votes[bare, subgoal, other] for other in written
            )

        return tuple(sorted(written, key=count_before))


def _spread(episodes: list[Episode]) -> list[Episode]:
    return episodes[:: -(-len(episodes) // _OF_EACH_LENGTH)]


class _Explanation:
    """One plan, with the earlier step that achieved each condition of each step."""

    def __init__(self, example: Example, domain: Domain) -> None:
        self._example = example
        self._domain = domain
        self._bindings = [
            _all_bindings(step, state, domain)
            for step, state in zip(example.steps, example.states, strict=False)
        ]
        self._achievers = [self._achievers_for(index) for index in range(len(example.steps))]

    def episodes(self) -> Iterator[Episode]:
        for index, fact, holds in self._needed():
            way = self._way(index, fact, holds)
            if way is None:
                continue
            achievers = self._achievers[index]
            is_goal = holds and fact in self._example.goal
            for length, first in enumerate(self._leading_to(index, fact, holds), 1):
                achieved = [each for each in achievers if achievers[each] >= first]
                achieved.sort(key=achievers.__getitem__)
                start = self._example.states[first]
                yield Episode(way, fact[1], start, length, tuple(achieved), is_goal)

    def _achievers_for(self, index: int) -> dict[Condition, int]:
        bindings = self._bindings[index]
        found = {}
        for condition in conditions_of(self._example.steps[index].decomposition):
            if condition.variables <= bindings.keys():
                fact = condition.literal.ground(bindings)
                achiever = self._example.made_true_by(fact, condition.holds, before=index)
                if achiever is not None:
                    found[condition] = achiever
        return found

    def _needed(self) -> Iterable[tuple[int, Fact, bool]]:
        """Each step, with each belief that it has gained or lost for the goal or for a later step."""
        example = self._example
        needed = [
            (achiever, condition.literal.ground(bindings), condition.holds)
            for bindings, achievers in zip(self._bindings, self._achievers, strict=True)
            for condition, achiever in achievers.items()
        ]
        for fact in example.goal:
            achiever = example.made_true_by(fact, True, before=len(example.steps))
            if achiever is not None:
                needed.append((achiever, fact, True))
        return dict.fromkeys(needed)

    def _leading_to(self, index: int, fact: Fact, holds: bool) -> list[int]:
        """A step and those that it rests on, the latest first, back to when its effect last held."""
        found: list[int] = []
        needed = {index}
        for earlier in reversed(range(index + 1)):
            if (fact in self._example.states[earlier]) == holds or len(found) == _LONGEST:
                break
            if earlier in needed:
                found.append(earlier)
                needed.update(self._achievers[earlier].values())
        return found

    def _way(self, index: int, fact: Fact, holds: bool) -> Way | None:
        """The effect of a step in terms of its variables. None if it has no such terms."""
        skill = self._example.steps[index].decomposition
        if skill.name not in self._domain.free_to_plan_with:
            return None
        bindings = self._bindings[index]
        for literal, added in skill.predicted:
            if added == holds and literal.ground(bindings) == fact:
                return Way(Condition(literal, holds), skill)
        head = _lifted(fact, bindings)
        if head:
            return Way(Condition(head, holds), skill)
        for link in skill.clears:
            unbound = [each for each in variables(*link.terms) if each not in bindings]
            for name in fact[1]:
                linked = bindings | dict.fromkeys(unbound, name)
                head = _lifted(fact, linked)
                if head and link.ground(linked) in self._example.states[index]:
                    return Way(Condition(head, holds), skill, link)
        return None


def _all_bindings(step: Tree, state: Beliefs, domain: Domain) -> Bindings:
    """A step's objects, and those that only make its conditions true."""
    skill = step.decomposition
    body = skill.start_conditions
    witnesses = sorted(body.bound & skill.body.names - set(skill.identifying))
    wanted = (*skill.identifying, *witnesses)
    query = kept_query(body, skill.identifying, wanted, domain)
    row = min(query.run(state.scene, state.relations, [step.objects]))
    return dict(zip(wanted, row, strict=True))


def _lifted(fact: Fact, bindings: Mapping[Variable, str]) -> Literal | None:
    """A fact with the first variable of each of its objects."""
    concept, objects = fact
    first_variable = {name: variable for variable, name in reversed(list(bindings.items()))}
    if not all(name in first_variable for name in objects):
        return None
    return Literal(concept, tuple(first_variable[name] for name in objects))
