"""A task's dealings with the planner, which works outside the cycle."""

from collections import Counter
from dataclasses import dataclass, field, replace
from functools import lru_cache
from zlib import crc32

from icarus_ros.cognition.cycle import Planned, PlanWanted
from icarus_ros.cognition.inference import Beliefs
from icarus_ros.cognition.matching.query_compiler import UNSEEDED, Query
from icarus_ros.cognition.selection.plans import plannable, predict_plan
from icarus_ros.cognition.value.pattern_groups import linked_groups
from icarus_ros.cognition.value.prediction import Predictor
from icarus_ros.cognition.value.trees import Candidate
from icarus_ros.language.expressions import variables
from icarus_ros.language.model import Decomposition, Domain, Fact
from icarus_ros.language.task import Task


@dataclass
class Planning:
    """`asked` is the time of the last question, and its id. `grounds` is a digest of what it was about.

    Once it is answered, there are the `steps` of a plan that has not begun, or else a `failure`, which is
    `unheeded` until a cycle has acted on it. `begun` counts the plans by their grounds,
    since the goal last held.
    """

    asked: float | None = None
    grounds: int = 0
    steps: tuple[Fact, ...] = ()
    failure: str = ""
    unheeded: bool = False
    begun: Counter[int] = field(default_factory=Counter)
    wanted: PlanWanted | None = None

    @property
    def pending(self) -> bool:
        return self.asked is not None and not (self.steps or self.failure)

    def take(self, answer: Planned) -> None:
        if self.pending and answer.id == self.asked:
            self.steps = answer.steps
            self.wanted = None
            self.failure = "" if answer.steps else answer.failure or "the plan has no steps"
            self.unheeded = bool(self.failure)

    def reconsider(self, now: float, patience: float) -> None:
        """There is news. A search that has had its usual time is not worth waiting for."""
        if self.pending and self.asked is not None and now - self.asked > 2 * patience:
            self.drop()

    def drop(self) -> None:
        """No plan is needed now, and the planner is to stop."""
        self.asked = None
        self.steps = ()
        self.failure = ""
        self.wanted = None

    def consult(
        self, predictor: Predictor, task: Task, beliefs: Beliefs, now: float
    ) -> Candidate | None:
        """The plan, if there is one that is worth starting. Otherwise it is `pending`, or has a `failure`.

        A failure stands for at least one cycle, so that a task can end among beliefs that never rest. It is
        then asked again once they have changed, or after `retry_after`.
        """
        fresh = self.unheeded
        self.unheeded = False
        if self.steps:
            plan = predict_plan(predictor, task, self.steps, beliefs)
            if plan and plan.value > 0:
                return plan
            self.steps = ()
            self.failure = (
                f"the plan found has no value above 0, but {plan.value:.3g}"
                if plan
                else "the plan found no longer applies"
            )
            self.grounds *= bool(plan)
            return None
        if not (self.pending or fresh):
            grounds = _digest(predictor, task, beliefs)
            lapsed = self.asked is None or abs(now - self.asked) >= predictor.settings.retry_after
            if lapsed or grounds != self.grounds:
                if lapsed and self.asked is not None:
                    self.begun.clear()
                self.asked = now
                self.grounds = grounds
                self.failure = ""
                if (tries := self.begun[grounds]) >= predictor.settings.max_tries:
                    self.failure = f"{tries} plans have led back to these very beliefs"
        if self.pending and self.wanted is None and self.asked is not None:
            self.wanted = PlanWanted(self.asked, predictor, task, beliefs)
        return None


def _digest(predictor: Predictor, task: Task, beliefs: Beliefs) -> int:
    """Of all that decides whether there is a plan."""
    scene = beliefs.scene
    barred = (
        sorted(predictor.barred.aside),
        sorted(predictor.barred.unserved),
        sorted(predictor.barred.waiting),
    )
    domain = predictor.compiled.domain
    goal = predictor.rewards.goal
    wanted = frozenset(goal.gained | goal.lost)
    queries = _attribute_queries(domain, tuple(plannable(domain, task)), wanted)
    matches = [sorted(set(query.run(scene, {}, UNSEEDED))) for query in queries]
    return crc32(repr((sorted(beliefs), sorted(scene.objects.items()), barred, *matches)).encode())


@lru_cache(maxsize=4)
def _attribute_queries(
    domain: Domain, steps: tuple[Decomposition, ...], wanted: frozenset[str]
) -> list[Query]:
    """What a plan for the `wanted` concepts asks of attributes, which may change though no belief does.

    The queries give the objects that pass, and not their values, or noise would restart the planner.
    """
    bodies = [step.start_conditions for step in steps]
    read = wanted.union(x.name for body in bodies for x in body.positives + body.negatives)
    concepts = [domain.concepts[name] for name in sorted(domain.underlying(read))]
    bodies += [clause.body for concept in concepts if concept.derived for clause in concept.clauses]
    queries = []
    for body in bodies:
        perceived = variables(*(v for pattern in body.percepts for v in pattern.variables))
        own_tests = [test for test in body.tests if set(variables(test)) <= set(perceived)]
        for patterns, tests in linked_groups(body.percepts, own_tests):
            part = replace(body, percepts=patterns, tests=tests, positives=(), negatives=())
            query = Query(part, (), sorted(part.bound & body.names))
            if any(deciding for _, _, deciding in query.attributes_read()):
                queries.append(query)
    return queries
