"""What the commands that run a world share."""

import json
from collections.abc import Iterable
from dataclasses import replace

import click

from icarus_ros.cognition.settings import Settings, read_settings
from icarus_ros.errors import InputError, Place, refuse
from icarus_ros.language.yaml_reader import parse_document
from icarus_ros.shipped import find_world
from icarus_ros.sim.scripted.script import ScriptedWorld
from icarus_ros.sim.worlds import AnyWorld, load_any_world

SET = click.option(
    "--set", "settings", multiple=True, metavar="NAME=VALUE",
    help="Set one of the agent's parameters, such as epsilon=0.2. Repeatable.",
)  # fmt: skip
NO_PHYSICS = click.option(
    "--no-physics", is_flag=True,
    help="The fast mode, for training: blocks jump to their targets, and slip by a formula.",
)  # fmt: skip


def open_world(name: str, assignments: Iterable[str]) -> AnyWorld:
    """A world that has a task, with NAME=VALUE assignments made to its parameters."""
    path = find_world(name)
    world = load_any_world(path)
    settings = world.mission.settings
    for assignment in assignments:
        settings = _assign(settings, assignment)
    later = isinstance(world, ScriptedWorld) and any(event.gives_task for event in world.events)
    if world.mission.task is None and not later:
        cause = "the world sets no task; give it a goal, rewards, skills or an intention"
        raise refuse(Place(str(path)), cause)
    return replace(world, mission=replace(world.mission, settings=settings))


def _assign(settings: Settings, assignment: str) -> Settings:
    key, equals, value = assignment.partition("=")
    if not equals:
        raise refuse(Place(assignment), "expected NAME=VALUE")
    try:
        # JSON is YAML, so the value is checked just as it would be in a file.
        document = parse_document(json.dumps({key: value}), assignment)
        return read_settings(document, settings)
    except InputError as error:
        raise refuse(Place(assignment), error.problems[0].cause) from None
