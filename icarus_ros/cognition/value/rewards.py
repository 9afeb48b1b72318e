"""The reward that a state pays."""

import math
from collections.abc import Iterator
from functools import lru_cache

from icarus_ros.cognition.inference import Beliefs
from icarus_ros.cognition.matching.query_compiler import Query
from icarus_ros.cognition.matching.relations import Relation
from icarus_ros.cognition.scene import Scene
from icarus_ros.cognition.value.goal import Goal
from icarus_ros.language.expressions import evaluate, inputs, lookups, variables
from icarus_ros.language.model import Body, Clause, Concept, Domain, Fact, Row
from icarus_ros.language.task import Task

_MOST_TOTALS_KEPT = 64


class Rewards:
    """What states pay: the domain's rewards, with the task's in their place, and one for the goal.

    A `single` reward is for one belief. A `flat` one is the same for every belief of a concept,
    and a `varying` one is not.
    """

    def __init__(self, domain: Domain, task: Task | None, goal_reward: float) -> None:
        self.goal = Goal(task, domain)
        self.goal_reward = goal_reward
        self._has_goal = bool(self.goal)
        self.single: dict[Fact, float] = {}
        self.flat: dict[str, float] = {}
        self.varying: dict[str, _Varying] = {}
        of_task = task.rewards if task else ()
        for literal, amount in of_task:
            if variables(*literal.terms):
                self.flat[literal.name] = amount
            else:
                self.single[literal.ground({})] = amount
        for name, concept in domain.concepts.items():
            if name in self.flat:
                continue
            first, *others = {clause.reward for clause in concept.clauses}
            if others or not isinstance(first, float):
                self.varying[name] = _Varying(concept)
            elif first:
                self.flat[name] = first

    def total(self, beliefs: Beliefs) -> float:
        """The sum of what every belief pays, and the goal."""
        amounts = [self.goal_reward] if self._has_goal and self.goal.holds(beliefs) else []
        for name, amount in self.flat.items():
            amounts.append(len(beliefs.relations[name].rows) * amount)
        for varying in self.varying.values():
            amounts.append(varying.total(beliefs))
        for fact, amount in self.single.items():
            if fact in beliefs:
                amounts += [amount, -self._usual(fact, beliefs)]
        return math.fsum(amounts)

    def paid(self, fact: Fact, beliefs: Beliefs) -> float:
        """What one belief pays."""
        return self.single[fact] if fact in self.single else self._usual(fact, beliefs)

    def ranges(self, scene: Scene) -> dict[str, tuple[float, float]]:
        """The least and the most that one belief of each paying concept can pay."""
        amounts = {name: [amount] for name, amount in self.flat.items()}
        amounts |= {name: varying.possible(scene) for name, varying in self.varying.items()}
        for (name, _), amount in self.single.items():
            amounts.setdefault(name, [0.0]).append(amount)
        return {name: (min(values), max(values)) for name, values in amounts.items()}

    @property
    def concepts(self) -> set[str]:
        """The concepts that pay, or are in the goal."""
        return {
            *self.flat,
            *self.varying,
            *(name for name, _ in self.single),
            *self.goal.gained,
            *self.goal.lost,
            *self._quantities,
        }

    @property
    def unsteady(self) -> set[str]:
        """The concepts whose change can alter what another belief pays while that goes on holding."""
        exact = [varying.reads for varying in self.varying.values() if varying.exact]
        return self._quantities.union(*exact)

    @property
    def _quantities(self) -> set[str]:
        return {name for varying in self.varying.values() for name in varying.quantities}

    def queries(self) -> Iterator[Query]:
        """The queries through which rewards depend on attributes."""
        for varying in self.varying.values():
            yield from (query for _, query in varying.exact + varying.loose)

    def _usual(self, fact: Fact, beliefs: Beliefs) -> float:
        """What a belief would pay if it had no `single` reward."""
        name, row = fact
        if name in self.varying:
            return self.varying[name].paid(row, beliefs)
        return self.flat.get(name, 0.0)


class _Varying:
    """The reward of a concept, where it depends on attributes or on which clause matches.

    A belief pays the most that any of its matches does. One that is only predicted has no match,
    and pays by the attributes that the reward reads, as they are now. The `exact` queries find the
    matches, and the `loose` ones only those attributes. There are no exact ones where both would agree.
    """

    def __init__(self, concept: Concept) -> None:
        self.reads = concept.reads
        self._name = concept.name
        clauses = concept.clauses
        self.quantities = {each.name for clause in clauses for each in lookups(clause.reward)}
        self._rests_on = (concept.name, *concept.reads, *self.quantities)
        self._of_any_objects = [
            (clause, Query(_loosened(clause), (), inputs(clause.reward)))
            for clause in clauses
            if not self.quantities
        ]
        self.loose = [
            (clause, _query(clause, _loosened(clause)))
            for clause in clauses
            if _is_measurable(clause)
        ]
        self.exact: list[tuple[Clause, Query]] = []
        if not _by_arguments(concept):
            self.exact = [(clause, _query(clause, clause.body)) for clause in clauses]
        self._depends_on_beliefs = bool(self.quantities or (self.exact and concept.derived))
        self._reads_scene = any(query.body.percepts for _, query in self.exact + self.loose)
        # What has been worked out for one scene.
        self._scene: Scene | None = None
        self._totals: dict[tuple[Relation, ...], float] = {}
        self._paid: dict[Row, float] = {}

    def total(self, beliefs: Beliefs) -> float:
        """What all the concept's beliefs pay."""
        self._see(beliefs.scene)
        key = tuple(beliefs.relations[name] for name in self._rests_on)
        if key not in self._totals:
            if len(self._totals) > _MOST_TOTALS_KEPT:
                self._totals.clear()
            rows = beliefs.relations[self._name].rows
            self._totals[key] = math.fsum([self.paid(row, beliefs) for row in rows])
        return self._totals[key]

    def paid(self, row: Row, beliefs: Beliefs) -> float:
        """What one belief pays."""
        self._see(beliefs.scene)
        if row in self._paid:
            return self._paid[row]
        amounts = _amounts(self.exact, row, beliefs) or _amounts(self.loose, row, beliefs)
        amount = max(amounts, default=0.0)
        if not self._depends_on_beliefs:
            self._paid[row] = amount
        return amount

    def possible(self, scene: Scene) -> list[float]:
        """Amounts between which lies all that one belief can pay."""
        is_combined = any(len(query.body.percepts) > 1 for _, query in self._of_any_objects)
        if is_combined or self.quantities:
            return [-math.inf, math.inf]  # There are too many to list.
        return [0.0, *_amounts(self._of_any_objects, (), Beliefs(scene, {}))]

    def _see(self, scene: Scene) -> None:
        """Forget what was worked out for any other scene, if that matters."""
        if self._reads_scene and scene is not self._scene:
            self._scene = scene
            self._totals = {}
            self._paid = {}


def _amounts(queries: list[tuple[Clause, Query]], row: Row, beliefs: Beliefs) -> list[float]:
    """What each match for a row pays, where that is defined."""
    amounts = (
        evaluate(clause.reward, dict(zip(query.wanted, values, strict=True)))
        for clause, query in queries
        for values in query.run(beliefs.scene, beliefs.relations, [row])
    )
    return [amount for amount in amounts if math.isfinite(amount)]


@lru_cache(maxsize=256)
def _query(clause: Clause, body: Body) -> Query:
    return Query(body, clause.parameters, inputs(clause.reward))


def _loosened(clause: Clause) -> Body:
    """Only as much of a clause's body as gives its reward a value."""
    return clause.body.supplying(variables(clause.reward))


def _is_measurable(clause: Clause) -> bool:
    """Whether its arguments and their attributes are all that its reward needs."""
    return _loosened(clause).bound.union(clause.parameters).issuperset(variables(clause.reward))


def _by_arguments(concept: Concept) -> bool:
    """Whether the reward is the same for every match: one clause, over its arguments' attributes."""
    clause, *others = concept.clauses
    if others or not _is_measurable(clause):
        return False
    return all(pattern.subject in clause.parameters for pattern in _loosened(clause).percepts)
