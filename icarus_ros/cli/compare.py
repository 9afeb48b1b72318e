"""`icarus compare`."""

import csv
from pathlib import Path
from typing import TYPE_CHECKING

import click
import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit
from tqdm import tqdm

from icarus_ros.cli.tables import print_table
from icarus_ros.cli.worlds import NO_PHYSICS, SET, open_world
from icarus_ros.cognition.settings import LEARNERS
from icarus_ros.errors import Place, refuse
from icarus_ros.learning.experience import Experience
from icarus_ros.optional import needed_by
from icarus_ros.sim.episodes import Episodes
from icarus_ros.sim.scripted.episodes import ScriptedEpisodes
from icarus_ros.sim.scripted.script import ScriptedWorld
from icarus_ros.sim.watching import EpisodeResult, Series

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Gains = NDArray[np.float64]
"""Indexed by seed, then episode."""

Careers = dict[tuple[str, int], list[EpisodeResult]]
"""The episodes of each run, by its learner and its seed."""

_SCENES_PER_SEED = 10**6  # Each seed has a range of scenes to itself.
_BIN_EDGES = 24  # At most, along a learning curve.


@click.command(short_help="Draw the learning curves of several learners.")
@click.argument("name", metavar="WORLD")
@click.option(
    "--learner", "learners", multiple=True, metavar="NAME[,NAME=VALUE...]",
    help=f"One of {', '.join(LEARNERS)}, perhaps with parameters, "
    "as in q,epsilon=0.2. Repeatable. [default: all]",
)  # fmt: skip
@click.option(
    "--seeds", type=click.IntRange(2, 1000), default=20, show_default=True, help="Runs per learner."
)
@click.option(
    "--first-seed", type=click.IntRange(0, 1000), default=0, help="Use other seeds, as for tuning."
)
@click.option(
    "--episodes",
    type=click.IntRange(1, _SCENES_PER_SEED),
    default=100,
    show_default=True,
    help="Episodes per run.",
)
@SET
@NO_PHYSICS
@click.option("--jobs", type=click.IntRange(1), help="Processes to use. [default: one per core]")
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="A new folder for curves.png and episodes.csv. [default: compare-WORLD]",
)
def compare(
    name: str,
    learners: tuple[str, ...],
    seeds: int,
    first_seed: int,
    episodes: int,
    settings: tuple[str, ...],
    no_physics: bool,
    jobs: int | None,
    out: Path | None,
) -> None:
    """Run learners on WORLD over many seeds, each from no experience, and draw their learning curves.

    All meet the same scenes. An episode's gain is the sum of its changes in reward, each discounted
    by exp(-seconds / horizon). Bands and ± are 95% confidence intervals over the seeds.
    """
    with needed_by("icarus compare"):
        from joblib import Parallel, delayed
        from matplotlib.figure import Figure
    physics = not no_physics
    # A spec such as q,epsilon=0.2 stands for the assignments learner=q and epsilon=0.2.
    specs = {spec: [*settings, *f"learner={spec}".split(",")] for spec in learners or LEARNERS}
    for assignments in specs.values():
        open_world(name, assignments)  # Bad input is refused before any run begins.
    out = _new_folder(out or Path(f"compare-{Path(name).stem}"))

    runs = [(spec, seed) for spec in specs for seed in range(first_seed, first_seed + seeds)]
    begun = tqdm(runs, unit=" runs", leave=False)
    work = (delayed(run_career)(name, specs[spec], seed, episodes, physics) for spec, seed in begun)
    finished = Parallel(jobs or -1, batch_size=1, pre_dispatch="n_jobs")(work)
    careers = dict(zip(runs, finished, strict=True))

    _write_episodes(careers, physics, out / "episodes.csv")
    gains = _gains_by_learner(careers)
    title = f"{Path(name).stem}, {seeds} seeds"
    if no_physics:
        title += ", no physics"
    figure = Figure(figsize=(9, 4.5), layout="constrained")
    _draw(gains, title, figure)
    figure.savefig(out / "curves.png", dpi=100)
    click.echo(f"{title}: gain per episode\n")
    _print_gains(gains, last=max(1, episodes // 10))
    click.echo(f"\nWrote {out / 'curves.png'} and {out / 'episodes.csv'}")


def run_career(
    name: str, assignments: list[str], seed: int, episodes: int, physics: bool
) -> list[EpisodeResult]:
    """One learner's episodes from no experience."""
    with Experience(None) as experience:
        world = open_world(name, assignments)
        series: Series
        if isinstance(world, ScriptedWorld):
            series = ScriptedEpisodes(world, experience, seed)
        else:
            series = Episodes(world, experience, seed, physics)
        return [series.episode(seed * _SCENES_PER_SEED + number) for number in range(episodes)]


def _new_folder(path: Path) -> Path:
    try:
        path.mkdir(parents=True, exist_ok=True)
        if any(path.iterdir()):
            raise refuse(Place(str(path)), "this folder is not empty; give another --out")
    except OSError as error:
        raise refuse(Place(str(path)), f"cannot write here: {error.strerror}") from None
    return path


def _write_episodes(careers: Careers, physics: bool, path: Path) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(
            ["learner", "seed", "episode", "physics", "achieved", "attempts", "seconds", "gain"]
        )
        for (spec, seed), career in careers.items():
            for number, episode in enumerate(career, 1):
                seconds = round(episode.seconds, 3)
                gain = round(episode.gain, 4)
                writer.writerow(
                    [spec, seed, number, physics, episode.achieved, episode.attempts, seconds, gain]
                )


def _gains_by_learner(careers: Careers) -> dict[str, Gains]:
    rows: dict[str, list[list[float]]] = {}
    for (spec, _), career in careers.items():
        rows.setdefault(spec, []).append([episode.gain for episode in career])
    return {spec: np.array(by_seed) for spec, by_seed in rows.items()}


def _print_gains(gains: dict[str, Gains], last: int) -> None:
    """A table of each learner's mean gain in its first episode, in all, and in the `last` few."""
    rows = [
        [spec, _spread(gain[:, :1]), _spread(gain), _spread(gain[:, -last:])]
        for spec, gain in gains.items()
    ]
    print_table(["learner", "first episode", "all episodes", f"last {last}"], rows)


def _half_width(samples: Gains) -> Gains:
    """Half the width of the 95% confidence interval of the mean over the seeds."""
    seeds = len(samples)
    student_t = stdtrit(seeds - 1, 0.975)
    return np.asarray(student_t * samples.std(axis=0, ddof=1) / np.sqrt(seeds))


def _spread(gains: Gains) -> str:
    by_seed = gains.mean(axis=1)
    return f"{by_seed.mean():.1f} ± {_half_width(by_seed):.1f}"


def _draw(gains: dict[str, Gains], title: str, figure: "Figure") -> None:
    """Draw the learning curves.

    Episodes are pooled in bins that widen along a logarithmic axis, since early ones tell the most.
    """
    axes = figure.subplots()
    for spec, gain in gains.items():
        _, episodes = gain.shape
        edges = np.unique(np.geomspace(1, episodes + 1, _BIN_EDGES).round().astype(int))
        binned = np.add.reduceat(gain, edges[:-1] - 1, axis=1) / np.diff(edges)
        middles = (edges[:-1] + edges[1:] - 1) / 2
        mean = binned.mean(axis=0)
        error = _half_width(binned)
        axes.plot(middles, mean, label=spec.replace(",", ", "), marker=".")
        axes.fill_between(middles, mean - error, mean + error, alpha=0.15)
    axes.set(xscale="log", xlabel="episode", ylabel="gain per episode")
    axes.set_title(title, parse_math=False)
    axes.xaxis.set_major_formatter("{x:g}")
    axes.grid(alpha=0.3)
    axes.legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False, fontsize="small")
