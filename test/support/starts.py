"""A task's first state, as a planner is given it."""

from icarus_ros.cognition.scene import Scene
from icarus_ros.cognition.settings import Settings
from icarus_ros.cognition.value.compiled_domain import CompiledDomain
from icarus_ros.cognition.value.prediction import Predictor
from icarus_ros.cognition.value.rewards import Rewards
from icarus_ros.language.task import make_task
from icarus_ros.learning.estimates import Estimates

SETTINGS = Settings(improve_time=0.0)


def start(domain, percepts, memory=(), **fields):
    """The predictor, the task and the beliefs."""
    task = make_task(domain, **fields)
    compiled = CompiledDomain(domain)
    predictor = Predictor(compiled, Rewards(domain, task, 100), Estimates(SETTINGS), SETTINGS)
    return predictor, task, compiled.inference.infer(Scene.of(percepts), None, task.goal, memory)
