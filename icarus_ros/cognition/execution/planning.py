"""A task's dealings with the planner, which works outside the cycle."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from zlib import crc32

from icarus_ros.cognition.cycle import NO_PLANNER, OVER_A_LIMIT, Planned, PlanWanted
from icarus_ros.cognition.inference import Beliefs
from icarus_ros.cognition.matching.query_compiler import UNSEEDED, Query
from icarus_ros.cognition.matching.relations import Relation
from icarus_ros.cognition.selection.plans import plannable, predict_plan, with_overlaps
from icarus_ros.cognition.settings import Settings
from icarus_ros.cognition.value.hold_ups import may_be_held_up, runs_through
from icarus_ros.cognition.value.pattern_groups import linked_groups
from icarus_ros.cognition.value.prediction import Predictor
from icarus_ros.cognition.value.trees import Candidate
from icarus_ros.language.expressions import lookups, variables
from icarus_ros.language.model import Decomposition, Domain, Fact
from icarus_ros.language.task import Task
from icarus_ros.language.value_facts import value_in


@dataclass(frozen=True)
class Planning:
    """A task's latest question to the planner, and the answer. Each method returns a new one."""

    asked: float | None = None
    """The time of the question, which is also its id. None if no plan is needed."""
    grounds: int = 0
    """A digest of the beliefs that it was about."""
    steps: tuple[Fact, ...] = ()
    """The answer, until that plan begins."""
    failure: str = ""
    """Or else why there is no plan."""
    unheeded: bool = False
    """Whether no cycle has yet acted on that failure."""
    begun: Mapping[int, int] = field(default_factory=dict)
    """How many plans have begun from each grounds, since the goal last held."""
    hopeful: bool = False
    """Whether the question is the second one, for a plan that may have to wait for a guard or a server."""
    wanted: PlanWanted | None = None
    """The question itself, while it is pending."""

    @property
    def pending(self) -> bool:
        return self.asked is not None and not (self.steps or self.failure)

    @property
    def gave_up(self) -> bool:
        """Whether the planner has reached a limit, or is not there. A plan may exist then."""
        return self.failure.startswith((OVER_A_LIMIT, NO_PLANNER))

    def answered(self, answer: Planned) -> "Planning":
        if not (self.pending and answer.id == self.asked):
            return self
        failure = "" if answer.steps else answer.failure or "the plan has no steps"
        return replace(
            self, steps=answer.steps, failure=failure, unheeded=bool(failure), wanted=None
        )

    def after_news(self, now: float, usual_time: float) -> "Planning":
        """Memory has changed. A search that has had twice its usual time is not worth waiting for."""
        overdue = self.asked is not None and now - self.asked > 2 * usual_time
        return self.dropped() if self.pending and overdue else self

    def dropped(self) -> "Planning":
        """No plan is needed now, and the planner is to stop."""
        if self.asked is None:
            return self
        return replace(self, asked=None, steps=(), failure="", hopeful=False, wanted=None)

    def counted(self) -> "Planning":
        """The plan has begun."""
        return replace(
            self, begun={**self.begun, self.grounds: self.begun.get(self.grounds, 0) + 1}
        )

    def uncounted(self) -> "Planning":
        """The plans so far have not been going round in circles."""
        return replace(self, begun={})

    def consulted(
        self, predictor: Predictor, task: Task, beliefs: Beliefs, now: float, may_hope: bool
    ) -> tuple["Planning", Candidate | None]:
        """A plan is needed. With none worth starting, the new state is `pending` or has a `failure`.

        A failure stands for at least one cycle, so that a task can end among beliefs that never rest.
        """
        planning = replace(self, unheeded=False)
        if self.steps:
            plan = predict_plan(predictor.hoping, task, self.steps, beliefs)
            must_wait = plan is not None and not runs_through(predictor, plan.tree, beliefs)
            if not must_wait or _digest(predictor, task, beliefs) == self.grounds:
                return planning._checked(plan and with_overlaps(predictor, plan, beliefs))
            planning = planning.dropped()  # There may be a plan now that need not wait.
        if not (planning.pending or self.unheeded):
            planning = planning._asked_anew(
                _digest(predictor, task, beliefs), predictor.settings, now
            )
        if may_hope and may_be_held_up(predictor):
            planning = planning._asked_with_hope(predictor.settings, now)
        if planning.pending and planning.wanted is None and planning.asked is not None:
            asking = predictor.hoping if planning.hopeful else predictor
            planning = replace(planning, wanted=PlanWanted(planning.asked, asking, task, beliefs))
        return planning, None

    def _checked(self, plan: Candidate | None) -> tuple["Planning", Candidate | None]:
        """`plan` is the answer as it is predicted from the present beliefs."""
        if plan is None:
            # With no grounds on record, the planner is asked again in the next cycle.
            failure = "the plan found no longer applies"
            return replace(self, steps=(), failure=failure, grounds=0), None
        if plan.value <= 0:
            failure = f"the plan found has no value above 0, but {plan.value:.3g}"
            return replace(self, steps=(), failure=failure), None
        return self, plan

    def _asked_with_hope(self, settings: Settings, now: float) -> "Planning":
        """Once the first question has failed, the second is asked."""
        in_circles = self.begun.get(self.grounds, 0) >= settings.max_tries
        if not self.failure or self.hopeful or in_circles:
            return self
        return replace(self, asked=now, failure="", hopeful=True)

    def _asked_anew(self, grounds: int, settings: Settings, now: float) -> "Planning":
        """After a failure the planner is asked again once the grounds change, or after `retry_after`."""
        lapsed = self.asked is not None and abs(now - self.asked) >= settings.retry_after
        if self.asked is not None and grounds == self.grounds and not lapsed:
            return self
        begun = {} if lapsed else self.begun
        tries = begun.get(grounds, 0)
        in_circles = tries >= settings.max_tries
        failure = f"{tries} plans have led back to the same beliefs" if in_circles else ""
        return replace(
            self, asked=now, grounds=grounds, failure=failure, begun=begun, hopeful=False
        )


def _digest(predictor: Predictor, task: Task, beliefs: Beliefs) -> int:
    """A checksum of all that decides whether there is a plan. Checkpoints hold it."""
    scene = beliefs.scene
    domain = predictor.compiled.domain
    goal = predictor.rewards.goal
    wanted = frozenset(goal.gained | goal.lost)
    queries = _attribute_queries(domain, tuple(plannable(domain, task)), wanted)
    matches: list[object] = [sorted(set(query.run(scene, {}, UNSEEDED))) for query in queries]
    answered = {each.name for skill in domain.decompositions for each in skill.asked_quantities}
    for name in sorted(domain.quantities):
        is_exact = name in domain.remembered and name not in answered
        matches.append(_digest_of_rows(beliefs.relations[name], is_exact))
    barred = predictor.barred
    bars = (
        sorted(barred.aside),
        sorted(map(str, barred.unserved)),
        sorted(barred.waiting | barred.unchecked),
    )
    facts: list[Fact] = []
    for name, relation in sorted(beliefs.of_concepts.items()):
        if relation.is_large:
            matches.append((name, _digest_of_rows(relation, exactly=True)))
        else:
            facts += [(name, row) for row in sorted(relation.rows)]
    return crc32(repr((facts, sorted(scene.objects.items()), bars, *matches)).encode())


def digest_for_skills(domain: Domain, beliefs: Beliefs) -> int:
    """A checksum of the beliefs and remembered values that conditions read. Checkpoints hold it."""
    read = set().union(*(skill.start_conditions.reads for skill in domain.decompositions))
    measured = domain.quantities.keys() - domain.remembered
    digests = [_digest_of_rows(beliefs.relations[name], True) for name in sorted(read - measured)]
    return crc32(repr(digests).encode())


@lru_cache(maxsize=64)
def _digest_of_rows(relation: Relation, exactly: bool) -> int:
    """A measured value counts only roughly, or noise would make every state a new one."""
    rows: list[object] = [
        row if exactly else (row[:-1], f"{round(value_in(row), 2):.3g}")
        for row in sorted(relation.rows)
    ]
    return crc32(repr(rows).encode())


@lru_cache(maxsize=4)
def _attribute_queries(
    domain: Domain, steps: tuple[Decomposition, ...], wanted: frozenset[str]
) -> list[Query]:
    """What a plan for the `wanted` concepts asks of attributes, which may change though no belief does.

    The queries give the objects that pass, and not their values, or noise would restart the planner.
    """
    bodies = [step.start_conditions for step in steps]
    read = wanted.union(*(body.reads for body in bodies))
    concepts = [domain.concepts[name] for name in sorted(domain.underlying(read))]
    bodies += [clause.body for concept in concepts if concept.derived for clause in concept.clauses]
    queries = []
    for body in bodies:
        perceived = variables(*(v for pattern in body.percepts for v in pattern.variables))
        plain = [test for test in body.tests if not lookups(test)]
        own_tests = [test for test in plain if set(variables(test)) <= set(perceived)]
        for patterns, tests in linked_groups(body.percepts, own_tests):
            part = replace(body, percepts=patterns, tests=tests, positives=(), negatives=())
            query = Query(part, (), sorted(part.bound & body.names))
            if any(deciding for _, _, deciding in query.attributes_read()):
                queries.append(query)
    return queries
