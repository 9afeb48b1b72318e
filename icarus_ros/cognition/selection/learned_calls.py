"""What a search may leave to learned skills, and which trees it must not take on trust."""

from functools import lru_cache

from icarus_ros.cognition.inference import Beliefs
from icarus_ros.cognition.value.equations import completion_change
from icarus_ros.cognition.value.hold_ups import is_held_up
from icarus_ros.cognition.value.prediction import Predictor
from icarus_ros.cognition.value.rewards import Rewards
from icarus_ros.cognition.value.trees import PLAN, Candidate, Tree
from icarus_ros.language.model import Domain


@lru_cache(maxsize=4)
def only_for_the_goal(domain: Domain, rewards: Rewards) -> frozenset[str]:
    """The learned skills, and those of their steps that can earn no reward but the goal's and its progress.

    While a learned tree serves the goal, such a step is not weighed by itself.
    """
    others = {*rewards.flat, *rewards.varying} - domain.progress
    others.update(name for name, _ in rewards.single)
    earning = domain.underlying(others) | rewards.unsteady
    steps = {call.name for way in domain.decompositions if way.learned for call in way.subskills}
    return domain.learned | {
        name
        for name in steps
        if all(earning.isdisjoint(each.affects) for each in domain.skills[name].decompositions)
    }


def serves_the_goal(predictor: Predictor, running: Candidate | None, state: Beliefs) -> bool:
    """Whether a learned tree or a plan is running, and can go on to some gain."""
    if running is None or running.value <= 0:
        return False
    root = running.tree.decomposition
    return (root.learned or root is PLAN) and not is_held_up(predictor, running.tree, state)


def needs_rollout(predictor: Predictor, tree: Tree, before: Beliefs, after: Beliefs) -> bool:
    """Whether a tree that leads from one state to another is chosen only for what has been learned."""
    domain = predictor.compiled.domain
    if tree.decomposition is PLAN:
        return False

    def own_reward(state: Beliefs) -> float:
        facts = [(name, row) for name in domain.progress for row in state[name]]
        return predictor.reward(state) - sum(predictor.rewards.paid(fact, state) for fact in facts)

    return (
        tree.decomposition.learned or completion_change(own_reward(before), own_reward(after)) <= 0
    )
