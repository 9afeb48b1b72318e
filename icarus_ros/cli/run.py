"""`icarus run`."""

import json
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import click

from icarus_ros.bags.writer import BagWriter
from icarus_ros.cli import cycle_observers
from icarus_ros.cli.tables import print_summaries
from icarus_ros.cli.worlds import NO_PHYSICS, SET, open_world
from icarus_ros.cognition.agent import Agent
from icarus_ros.cognition.settings import LEARNERS
from icarus_ros.learning.experience import Experience
from icarus_ros.learning.summary import summarise
from icarus_ros.recording import Recording
from icarus_ros.robot.mission import MAX_SEED
from icarus_ros.runtime import Observer
from icarus_ros.sim.fixtures import FRAME
from icarus_ros.sim.scripted.episodes import ScriptedEpisodes
from icarus_ros.sim.scripted.script import ScriptedWorld
from icarus_ros.sim.watching import EpisodeResult, Observers, Series
from icarus_ros.sim.world import World

_FILE = click.Path(path_type=Path)


@click.command(short_help="Run the agent in a simulated or scripted world.")
@click.argument("name", metavar="WORLD")
@click.option(
    "--seed",
    type=click.IntRange(0, MAX_SEED),
    metavar="N",
    help="Seed of the first episode. [default: the world's]",
)
@click.option(
    "--episodes",
    type=click.IntRange(1),
    default=1,
    metavar="N",
    help="Run N episodes, on successive seeds, learning throughout.",
)
@click.option(
    "--experience",
    type=_FILE,
    metavar="FILE",
    help="Start from this file's experience, and add to it.",
)
@click.option(
    "--learner", metavar="NAME", help=f"Who chooses: {', '.join(LEARNERS)}. [default: icarus4]"
)
@SET
@NO_PHYSICS
@click.option(
    "--camera",
    is_flag=True,
    help="See only noisy, unnamed detections and joint states, as a real robot would.",
)
@click.option("--record", type=_FILE, metavar="DIR", help="Record a rosbag2 in this new folder.")
@click.option(
    "--video", type=_FILE, metavar="FILE", help="Save a film of the run, as .gif or .webp."
)
@click.option("--quiet", "-q", is_flag=True, help="Leave out the agent's log.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON line per episode.")
def run(
    name: str,
    seed: int | None,
    episodes: int,
    experience: Path | None,
    learner: str | None,
    settings: tuple[str, ...],
    no_physics: bool,
    camera: bool,
    record: Path | None,
    video: Path | None,
    quiet: bool,
    as_json: bool,
) -> None:
    """Run the agent in WORLD, with the simulated arm or by its script, as fast as the machine allows.

    WORLD is a YAML file or a shipped name: tower, sussman, reward, knock, heavy, clutter, aisle or tending.
    The exit status is 1 if an episode did not achieve its task.
    """
    if no_physics and (camera or video):
        raise click.UsageError("--camera and --video need physics")
    if learner:
        settings += (f"learner={learner}",)
    world = open_world(name, settings)
    if (camera or video) and isinstance(world, ScriptedWorld):
        raise click.UsageError("--camera and --video need a world with `towers`")
    if camera and isinstance(world, World) and world.furnishings:
        raise click.UsageError("the simulated camera does not see a station or trays")
    film = None
    if video:
        from icarus_ros.sim.film import Film

        film = Film(video)
    first = world.seed if seed is None else seed
    achieved = True

    def make_observers(agent: Agent, simulator: Any) -> Observers:
        recording = Recording(bag, agent, series.estimates, FRAME) if bag else None
        of_cycles: list[Observer] = []
        if recording:
            of_cycles.append(recording)
        if not quiet:
            of_cycles.append(cycle_observers.logging())
        if film:
            of_cycles.append(cycle_observers.filming(film, simulator))
        return Observers(of_cycles, recording.tap if recording else None)

    with Experience(experience) as file, BagWriter(record) if record else nullcontext() as bag:
        series: Series
        if isinstance(world, ScriptedWorld):
            say = cycle_observers.say_nothing if quiet else cycle_observers.say
            series = ScriptedEpisodes(world, file, first, recorded=bool(record), say=say)
        else:
            from icarus_ros.sim.episodes import Episodes  # It loads the physics engine.

            series = Episodes(world, file, first, not no_physics, camera)
        try:
            for number in range(first, first + episodes):
                episode = series.episode(number, make_observers)
                achieved &= episode.achieved
                if as_json:
                    click.echo(_as_json(episode, no_physics))
                else:
                    click.echo(_in_words(episode, number, no_physics))
        finally:
            series.save()
        summaries = [] if as_json else summarise(file)
        if summaries:
            click.echo()
            print_summaries(summaries)
    if film:
        film.save()
    raise SystemExit(0 if achieved else 1)


def _as_json(episode: EpisodeResult, no_physics: bool) -> str:
    fields: dict[str, object] = {
        "achieved": episode.achieved,
        "attempts": episode.attempts,
        "seconds": round(episode.seconds, 3),
        "towers": episode.towers,
        "steps": episode.steps,
    }
    if not episode.achieved:
        fields["reason"] = episode.reason
    if no_physics:
        fields["physics"] = False
    return json.dumps(fields)


def _in_words(episode: EpisodeResult, seed: int, no_physics: bool) -> str:
    label = f"seed {seed} (no physics)" if no_physics else f"seed {seed}"
    towers = " ".join(f"[{' '.join(tower)}]" for tower in episode.towers)
    line = f"{episode.attempts} attempts, {episode.seconds:.1f} s"
    if episode.towers:
        line += f"; towers, bottom first: {towers}"
    if episode.achieved:
        return f"{label}: achieved in {line}"
    return f"{label}: not achieved in {line}; {episode.reason}"
