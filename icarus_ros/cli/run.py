"""`icarus run`."""

import json
from contextlib import closing, nullcontext
from functools import partial
from pathlib import Path

import click

from icarus_ros.bags.writer import BagWriter
from icarus_ros.cli import onlookers
from icarus_ros.cli.tables import print_summaries
from icarus_ros.cognition.agent import Agent
from icarus_ros.cognition.records import Cycle, Revise
from icarus_ros.errors import Place, refuse
from icarus_ros.learning.estimates import estimate
from icarus_ros.learning.experience import SIMULATED, Experience, new_run_id
from icarus_ros.learning.fitting import Samples
from icarus_ros.learning.summary import summarise
from icarus_ros.shipped import find_world
from icarus_ros.sim.episode import Episode, run_episode
from icarus_ros.sim.eyes import CameraEyes, PlainEyes
from icarus_ros.sim.film import Film
from icarus_ros.sim.simulator import Simulator
from icarus_ros.sim.world import MAX_SEED, load_world


@click.command()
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
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Start from this file's experience, and add to it.",
)
@click.option(
    "--record",
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="Record a rosbag2 in this new folder.",
)
@click.option(
    "--video",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Save a film of the run, as .gif or .webp.",
)
@click.option(
    "--camera",
    is_flag=True,
    help="See only noisy, unnamed detections and joint states, as a real robot would.",
)
@click.option("--quiet", "-q", is_flag=True, help="Leave out the agent's log.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON line per episode.")
def run(
    name: str,
    seed: int | None,
    episodes: int,
    experience: Path | None,
    record: Path | None,
    video: Path | None,
    camera: bool,
    quiet: bool,
    as_json: bool,
) -> None:
    """Run the agent and the simulated arm in WORLD, as fast as the machine allows.

    WORLD is a YAML file or a shipped name: tower, sussman, reward, knock, heavy or clutter.
    """
    world = load_world(path := find_world(name))
    mission = world.mission
    if mission.task is None:
        raise refuse(
            Place(str(path)),
            "the world sets no task; give it a goal, rewards, skills or an intention",
        )
    film = Film(video) if video else None
    first = world.seed if seed is None else seed
    achieved = True

    with Experience(experience) as file, BagWriter(record) if record else nullcontext() as bag:
        estimates, samples = estimate(file.attempts(SIMULATED), mission.settings)
        for number in range(first, first + episodes):
            agent = Agent(mission.domain, estimates, mission.settings, new_run_id(), SIMULATED)
            with closing(Simulator(world, number)) as simulator:
                recording = onlookers.Recording(bag, agent, estimates) if bag else None
                tap = recording.tap if recording else None
                eyes = CameraEyes(simulator, number, tap) if camera else PlainEyes(simulator, tap)
                watchers: list[onlookers.Onlooker] = [recording] if recording else []
                watchers += [] if quiet else [onlookers.logging()]
                watchers += [onlookers.filming(film, simulator)] if film else []
                episode = run_episode(
                    agent, mission.task, simulator, partial(_watch, watchers, file, samples), eyes
                )
            estimates.revise(samples.refit())
            achieved &= episode.achieved
            click.echo(_as_json(episode) if as_json else _in_words(episode, number))
        if not as_json and (summaries := summarise(file)):
            click.echo()
            print_summaries(summaries)
    if film:
        film.save()
    raise SystemExit(0 if achieved else 1)


def _watch(
    watchers: list[onlookers.Onlooker], file: Experience, samples: Samples, cycle: Cycle
) -> list[Revise]:
    """Simulated time stands still meanwhile, so fitting here delays nothing and repeats exactly."""
    if cycle.attempts:
        file.add(cycle.attempts)
        samples.add(cycle.attempts)
    for watcher in watchers:
        watcher(cycle)
    return [Revise(models)] if not cycle.endings and (models := samples.refit()) else []


def _as_json(episode: Episode) -> str:
    fields = {
        "achieved": episode.achieved,
        "attempts": episode.attempts,
        "seconds": round(episode.seconds, 3),
        "towers": episode.towers,
    }
    return json.dumps(fields if episode.achieved else fields | {"reason": episode.reason})


def _in_words(episode: Episode, seed: int) -> str:
    towers = " ".join(f"[{' '.join(tower)}]" for tower in episode.towers)
    line = f"{episode.attempts} attempts, {episode.seconds:.1f} s; towers, bottom first: {towers}"
    if episode.achieved:
        return f"seed {seed}: achieved in {line}"
    return f"seed {seed}: not achieved in {line}; {episode.reason}"
