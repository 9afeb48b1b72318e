"""What the commands that run a world share."""

import json
from collections.abc import Iterable
from dataclasses import replace

import click

from icarus_ros.cognition.settings import read_settings
from icarus_ros.errors import InputError, Place, refuse
from icarus_ros.language.task import Task
from icarus_ros.language.yaml_reader import parse_document
from icarus_ros.shipped import find_world
from icarus_ros.sim.world import World, load_world

SET = click.option(
    "--set", "settings", multiple=True, metavar="NAME=VALUE",
    help="Set one of the agent's parameters, such as epsilon=0.2. Repeatable.",
)  # fmt: skip
NO_PHYSICS = click.option(
    "--no-physics", is_flag=True,
    help="The fast mode, for training: blocks jump to their targets, and slip by a formula.",
)  # fmt: skip


def open_world(name: str, assignments: Iterable[str]) -> tuple[World, Task]:
    """A world, with NAME=VALUE assignments made to its parameters, and its task."""
    world = load_world(path := find_world(name))
    settings = world.mission.settings
    for assignment in assignments:
        key, equals, value = assignment.partition("=")
        if not equals:
            raise refuse(Place(assignment), "expected NAME=VALUE")
        try:
            settings = read_settings(parse_document(json.dumps({key: value}), assignment), settings)
        except InputError as error:
            raise refuse(Place(assignment), error.problems[0].cause) from None
    if world.mission.task is None:
        raise refuse(
            Place(str(path)),
            "the world sets no task; give it a goal, rewards, skills or an intention",
        )
    return replace(world, mission=replace(world.mission, settings=settings)), world.mission.task
