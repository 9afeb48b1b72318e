"""Model-based against model-free learning: tunes every learner, then runs `icarus compare`.

In each world, every learner but icarus4 tries the same grid of learning rates and epsilons on seeds
of its own, and keeps the pair with the highest mean gain. icarus4 runs at its defaults.
"""

import shutil
import subprocess
import sys
import tempfile
from itertools import product
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed

from icarus_ros.cli.compare import run_career
from icarus_ros.cognition.settings import LEARNERS

WORLDS = ("tower", "aisle", "heavy")
GRID = list(product((0.3, 0.9), (0.0, 0.1, 0.4)))
EPISODES = 100
TUNING_SEEDS = range(500, 503)
IMAGES = Path(__file__).parents[1] / "docs" / "images"


def mean_gain(world, spec):
    careers = (
        run_career(world, f"learner={spec}".split(","), seed, EPISODES, False)
        for seed in TUNING_SEEDS
    )
    return np.mean([episode.gain for series in careers for episode in series])


def tuned(world, learner):
    specs = [f"{learner},learning_rate={rate},epsilon={epsilon}" for rate, epsilon in GRID]
    return specs[np.argmax(Parallel(n_jobs=-1)(delayed(mean_gain)(world, spec) for spec in specs))]


def main():
    for world in sys.argv[1:] or WORLDS:
        specs = [LEARNERS[0], *(tuned(world, learner) for learner in LEARNERS[1:])]
        with tempfile.TemporaryDirectory() as folder:
            command = [sys.executable, "-m", "icarus_ros", "compare", world, "--no-physics"]
            command += [
                "--episodes",
                str(EPISODES),
                "--out",
                folder,
                *(f"--learner={spec}" for spec in specs),
            ]
            subprocess.run(command, check=True)
            shutil.copy(Path(folder) / "curves.png", IMAGES / f"learners-{world}.png")


if __name__ == "__main__":
    main()
