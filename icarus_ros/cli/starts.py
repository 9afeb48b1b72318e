"""A world's first state, for the commands that plan from it."""

from collections.abc import Iterable
from pathlib import Path

import click

from icarus_ros.cli.worlds import open_world
from icarus_ros.cognition.cycle import PlanWanted
from icarus_ros.cognition.scene import Scene
from icarus_ros.cognition.selection.plans import plannable
from icarus_ros.cognition.value.compiled_domain import CompiledDomain
from icarus_ros.cognition.value.prediction import Predictor
from icarus_ros.cognition.value.rewards import Rewards
from icarus_ros.errors import Place, refuse
from icarus_ros.learning.estimates import estimate
from icarus_ros.learning.experience import Experience
from icarus_ros.robot.mission import MAX_SEED
from icarus_ros.sim.no_physics import NoPhysics
from icarus_ros.sim.scripted.script import ScriptedWorld
from icarus_ros.sim.worlds import AnyWorld

SEED = click.option(
    "--seed", type=click.IntRange(0, MAX_SEED), metavar="N",
    help="The seed that places the blocks. [default: the world's]",
)  # fmt: skip
EXPERIENCE = click.option(
    "--experience", type=click.Path(path_type=Path), metavar="FILE",
    help="Use what this file has learned: from real attempts, if it has any.",
)  # fmt: skip


def open_start(
    name: str, assignments: Iterable[str], seed: int | None, experience: Path | None
) -> PlanWanted:
    """The request for a plan from a world's first state to its goal."""
    world = open_world(name, assignments)
    task = world.mission.task
    domain = world.mission.domain
    settings = world.mission.settings
    if task is None or not task.has_goal:
        raise refuse(Place(name), "the world has no goal to plan for")
    if not plannable(domain, task):
        cause = "no primitive skill may be planned with; offer some in (:plan-with ...)"
        raise refuse(Place(domain.source), cause)
    with Experience(experience, create=False) as file:
        estimates, _ = estimate(file.best_attempts(), settings)
    compiled = CompiledDomain(domain)
    scene = first_scene(world, world.seed if seed is None else seed)
    facts = [fact for fact, holds in world.mission.facts.items() if holds]
    rewards = Rewards(domain, task, settings.goal_reward)
    servers = world.servers if isinstance(world, ScriptedWorld) else {}
    predictor = Predictor(compiled, rewards, estimates, settings, servers=servers)
    beliefs = compiled.inference.infer(scene, None, task.goal, facts)
    return PlanWanted(0.0, predictor, task, beliefs)


def first_scene(world: AnyWorld, seed: int) -> Scene:
    return Scene.of(
        world.scene if isinstance(world, ScriptedWorld) else NoPhysics(world, seed).percepts()
    )
