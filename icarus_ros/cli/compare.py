"""`icarus compare`."""

import csv
from pathlib import Path

import click
import numpy as np
from joblib import Parallel, delayed
from matplotlib.figure import Figure
from numpy.typing import NDArray
from scipy.special import stdtrit
from tqdm import tqdm

from icarus_ros.cli.tables import print_table
from icarus_ros.cli.worlds import NO_PHYSICS, SET, open_world
from icarus_ros.cognition.settings import LEARNERS
from icarus_ros.errors import Place, refuse
from icarus_ros.learning.experience import Experience
from icarus_ros.sim.episode import EpisodeResult
from icarus_ros.sim.episodes import Episodes

Gains = NDArray[np.float64]
"""Indexed by seed, then episode."""

_SCENES_PER_SEED = 10**6


@click.command()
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
    specs = {spec: [*settings, *f"learner={spec}".split(",")] for spec in learners or LEARNERS}
    for assignments in specs.values():
        open_world(name, assignments)
    out = _new_folder(out or Path(f"compare-{Path(name).stem}"))
    runs = [(spec, seed) for spec in specs for seed in range(first_seed, first_seed + seeds)]
    work = (
        delayed(run_career)(name, specs[spec], seed, episodes, not no_physics)
        for spec, seed in runs
    )
    careers = list(
        tqdm(
            Parallel(jobs or -1, return_as="generator")(work),
            total=len(runs),
            unit=" runs",
            leave=False,
        )
    )
    with (out / "episodes.csv").open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(
            ["learner", "seed", "episode", "physics", "achieved", "attempts", "seconds", "gain"]
        )
        for (spec, seed), series in zip(runs, careers, strict=True):
            for number, e in enumerate(series, 1):
                writer.writerow(
                    [
                        spec,
                        seed,
                        number,
                        not no_physics,
                        e.achieved,
                        e.attempts,
                        round(e.seconds, 3),
                        round(e.gain, 4),
                    ]
                )
    shaped = np.array([[episode.gain for episode in series] for series in careers]).reshape(
        len(specs), seeds, -1
    )
    gains = dict(zip(specs, shaped, strict=True))
    title = f"{Path(name).stem}, {seeds} seeds" + ", no physics" * no_physics
    _draw(gains, title, out / "curves.png")
    last = max(1, episodes // 10)
    click.echo(f"{title}: gain per episode\n")
    rows = [
        [spec, *(_spread(part.mean(axis=1)) for part in (g[:, :1], g, g[:, -last:]))]
        for spec, g in gains.items()
    ]
    print_table(["learner", "first episode", "all episodes", f"last {last}"], rows)
    click.echo(f"\nWrote {out / 'curves.png'} and {out / 'episodes.csv'}")


def run_career(
    name: str, assignments: list[str], seed: int, episodes: int, physics: bool
) -> list[EpisodeResult]:
    """One learner's episodes from no experience."""
    with Experience(None) as experience:
        series = Episodes(*open_world(name, assignments), experience, seed, physics)
        return [series.episode(seed * _SCENES_PER_SEED + number) for number in range(episodes)]


def _new_folder(path: Path) -> Path:
    try:
        path.mkdir(parents=True, exist_ok=True)
        if any(path.iterdir()):
            raise refuse(Place(str(path)), "this folder is not empty; give another --out")
    except OSError as error:
        raise refuse(Place(str(path)), f"cannot write here: {error.strerror}") from None
    return path


def _half_width(samples: Gains) -> Gains:
    return np.asarray(
        stdtrit(len(samples) - 1, 0.975) * samples.std(axis=0, ddof=1) / np.sqrt(len(samples))
    )


def _spread(samples: Gains) -> str:
    return f"{samples.mean():.1f} ± {_half_width(samples):.1f}"


def _draw(gains: dict[str, Gains], title: str, path: Path) -> None:
    """Episodes are pooled in bins that widen along a logarithmic axis, since early ones tell the most."""
    figure = Figure(figsize=(9, 4.5), layout="constrained")
    axes = figure.subplots()
    for spec, gain in gains.items():
        edges = np.unique(np.geomspace(1, gain.shape[1] + 1, 24).round().astype(int))
        binned = np.add.reduceat(gain, edges[:-1] - 1, axis=1) / np.diff(edges)
        x = (edges[:-1] + edges[1:] - 1) / 2
        mean = binned.mean(axis=0)
        error = _half_width(binned)
        axes.plot(x, mean, label=spec.replace(",", ", "), marker=".")
        axes.fill_between(x, mean - error, mean + error, alpha=0.15)
    axes.set(xscale="log", xlabel="episode", ylabel="gain per episode")
    axes.set_title(title, parse_math=False)
    axes.xaxis.set_major_formatter("{x:g}")
    axes.grid(alpha=0.3)
    axes.legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False, fontsize="small")
    figure.savefig(path, dpi=100)
