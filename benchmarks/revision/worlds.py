"""What `icarus revise` makes of `aisle` and `heavy`, each from 20 episodes in physics, and its speed.

The revised `aisle` is scored as in `benchmarks/learners.py`. Where slipping really sets in is found apart
from the agent's choices: it is the mass at which half of all first attempts to load a lone block fail.
For speed, `revise` and `replay` read a bag of 20 `heavy` episodes, and one of 200.
"""

import json
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import yaml
from joblib import Parallel, delayed

from icarus_ros.cli.compare import run_career
from icarus_ros.shipped import find_world

ICARUS = [sys.executable, "-m", "icarus_ros"]
PEAK = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"""


def icarus(*arguments):
    done = subprocess.run([*ICARUS, *map(str, arguments)], capture_output=True, text=True)
    assert done.returncode < 2, done.stderr
    return done.stdout


def record(world, bag, seed, episodes=20):
    icarus("run", world, "--seed", seed, "--episodes", episodes, "--quiet", "--record", bag)
    return bag


def variant(name, path, **fields):
    path.write_text(json.dumps(yaml.safe_load(find_world(name).read_text()) | fields))
    return path


def aisle(folder):
    icarus("revise", "aisle", record("aisle", folder / "aisle", 0), "-o", folder / "revised.icarus")
    for world in "aisle", variant("aisle", folder / "revised.yaml", domain="revised.icarus"):
        careers = Parallel(-1)(
            delayed(run_career)(str(world), [], s, 100, False) for s in range(20)
        )
        gain = np.mean([episode.gain for career in careers for episode in career])
        print(f"{Path(world).name}: {gain:.1f}", flush=True)


def slips(folder, mass):
    world = variant(
        "heavy",
        folder / f"{mass}.yaml",
        towers=[["pallet"], ["a"]],
        goal="(on a pallet)",
        every_block={"mass": mass, "friction": 0.5, "colour": "blue"},
    )
    lines = icarus("run", world, "--episodes", 8, "--quiet", "--json", "--set", "max_tries=1")
    return np.mean([not json.loads(line)["achieved"] for line in lines.splitlines()])


def limit(folder, seed):
    bag = record("heavy", folder / f"heavy-{seed}", 100 * seed)
    (load,) = json.loads(icarus("revise", "haul", bag, "--json"))["skills"]
    return [f["item"] + " (too little evidence)" * (not f["sure"]) for f in load["findings"]]


def heavy(folder):
    masses = [tenths / 10 for tenths in range(12, 22)]
    shares = Parallel(-1)(delayed(slips)(folder, mass) for mass in masses)
    print("share that slips, by mass:", dict(zip(masses, map(float, shares), strict=True)))
    onset = np.interp(0.5, np.maximum.accumulate(shares), masses)
    proposals = Parallel(-1)(delayed(limit)(folder, seed) for seed in range(10))
    found = [re.fullmatch(r"\(< \?m (\S+)\)", " ".join(each)) for each in proposals]
    near = sum(abs(float(match[1]) / onset - 1) <= 0.2 for match in found if match)
    print(f"{proposals}\nwithin 20% of {onset:.2f} kg in {near} of {len(proposals)}", flush=True)


def timed(*arguments):
    """A child's peak memory begins at its parent's, so a small process starts it."""
    began = time.monotonic()
    kilobytes = subprocess.check_output([sys.executable, "-c", PEAK, *ICARUS, *arguments])
    return f"{arguments[0]} {time.monotonic() - began:.1f} s, {int(kilobytes) / 1024:.0f} MB"


def speed(folder):
    for episodes in 20, 200:
        bag = record("heavy", folder / f"speed-{episodes}", 0, episodes)
        print(f"{episodes} episodes: {timed('revise', 'haul', bag)}; {timed('replay', bag)}")


if __name__ == "__main__":
    for part in sys.argv[1:] or ("aisle", "heavy", "speed"):
        with tempfile.TemporaryDirectory() as name:
            {"aisle": aisle, "heavy": heavy, "speed": speed}[part](Path(name))
