"""The problems that skills are learned from, and tried on."""

from collections.abc import Iterable
from dataclasses import dataclass

from icarus_ros.cognition.inference import Beliefs
from icarus_ros.cognition.selection.plans import predict_plan
from icarus_ros.cognition.settings import Settings
from icarus_ros.cognition.value.compiled_domain import CompiledDomain
from icarus_ros.cognition.value.prediction import Predictor
from icarus_ros.cognition.value.rewards import Rewards
from icarus_ros.cognition.value.trees import Tree
from icarus_ros.language.model import Fact
from icarus_ros.language.task import Task, make_task
from icarus_ros.learning.estimates import estimate
from icarus_ros.planning.library import NoPlan
from icarus_ros.planning.solving import find_plan


@dataclass(frozen=True, eq=False)
class Problem:
    """A goal, and the beliefs to `start` from. Those are of the domain with nothing learned."""

    name: str
    goal: tuple[str, ...]
    start: Beliefs
    settings: Settings

    def posed_in(self, compiled: CompiledDomain) -> tuple[Predictor, Task, Beliefs]:
        """The problem as an agent with this domain, and no experience, would meet it."""
        inference = compiled.inference
        task = make_task(compiled.domain, goal=self.goal)
        start = self.start
        perceived = {name: start[name] for name in (*inference.primitive, *inference.measured)}
        remembered = {name: start.relations[name] for name in compiled.domain.remembered}
        beliefs = inference.derive(start.scene, perceived, None, task.goal, remembered)
        return predictor_for(compiled, task, self.settings), task, beliefs


@dataclass(frozen=True, eq=False)
class Example:
    """A problem with a plan. `states` has the one before each step, and then the one after the last."""

    problem: Problem
    goal: tuple[Fact, ...]
    steps: tuple[Tree, ...]
    states: tuple[Beliefs, ...]

    def made_true_by(self, fact: Fact, holds: bool, before: int) -> int | None:
        """The last step that brought about what holds `before` a step. None if it held from the start."""
        for index in reversed(range(before)):
            if (fact in self.states[index]) != holds:
                return index
        return None


def predictor_for(compiled: CompiledDomain, task: Task | None, settings: Settings) -> Predictor:
    estimates, _ = estimate((), settings)
    rewards = Rewards(compiled.domain, task, settings.goal_reward)
    return Predictor(compiled, rewards, estimates, settings)


def planned(problem: Problem, compiled: CompiledDomain) -> Example:
    """A problem with the plan that the planner finds for it. Raises `NoPlan`."""
    predictor, task, beliefs = problem.posed_in(compiled)
    return example_of(
        problem, find_plan(predictor.hoping, task, beliefs, repeatable=True), compiled
    )


def example_of(problem: Problem, plan: Iterable[Fact], compiled: CompiledDomain) -> Example:
    """`plan` has the identities of some steps. Raises `NoPlan` unless they would reach the goal."""
    predictor, task, beliefs = problem.posed_in(compiled)
    predicted = predict_plan(predictor.hoping, task, list(plan), beliefs)
    if predicted is None:
        raise NoPlan("the plan does not apply in this domain, or has a step that it does not offer")
    states = [beliefs]
    for step in predicted.steps:
        states.append(predictor.after(step.decomposition, step.objects, states[-1]))
    return Example(problem, task.goal, predicted.steps, tuple(states))
