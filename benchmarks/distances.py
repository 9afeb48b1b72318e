"""A PDDL problem with a table of distances between many places: from its files to the first step.

    python benchmarks/distances.py --places 200

Every place can be driven to from every other. The robot is to visit three. Each command is a process of
its own, so its time includes starting Python. With `--battery`, each drive also uses charge by its distance.
"""

import argparse
import json
import math
import subprocess
import sys
import tempfile
import time
from itertools import permutations
from pathlib import Path
from random import Random
from statistics import median

DOMAIN = """
(define (domain rounds)
  (:requirements :typing :durative-actions :fluents)
  (:types place)
  (:predicates (robot-at ?p - place) (visited ?p - place))
  (:functions (distance ?from ?to - place) (speed))
  (:durative-action drive :parameters (?from ?to - place)
    :duration (= ?duration (/ (distance ?from ?to) (speed)))
    :condition (at start (robot-at ?from))
    :effect (and (at start (not (robot-at ?from))) (at end (robot-at ?to)) (at end (visited ?to)))))
"""


WITH_BATTERY = (
    DOMAIN.replace("(speed))\n  (:", "(speed) (charge))\n  (:")
    .replace(
        "(at start (robot-at ?from))",
        "(and (at start (robot-at ?from)) (at start (>= (charge) (distance ?from ?to))))",
    )
    .replace(":effect (and", ":effect (and (at end (decrease (charge) (distance ?from ?to)))")
)


def problem(count, seed, charge=""):
    random = Random(seed)
    places = {f"p{n}": (random.uniform(0, 100), random.uniform(0, 100)) for n in range(count)}
    distances = "\n".join(
        f"(= (distance {one} {other}) {math.dist(places[one], places[other]):.1f})"
        for one, other in permutations(places, 2)
    )
    start, *wanted = random.sample(list(places), 4)
    return f"""(define (problem tour) (:domain rounds) (:objects {" ".join(places)} - place)
(:init (robot-at {start}) (= (speed) 0.5) {charge}
{distances})
(:goal (and {" ".join(f"(visited {place})" for place in wanted)})))"""


def timed(*arguments):
    began = time.monotonic()
    command = [sys.executable, "-m", "icarus_ros", *map(str, arguments)]
    output = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    return time.monotonic() - began, output


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--places", type=int, default=200)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--battery", action="store_true")
    options = parser.parse_args()
    seconds = []
    for seed in range(options.seeds):
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            (folder / "d.pddl").write_text(WITH_BATTERY if options.battery else DOMAIN)
            charge = "(= (charge) 400)" if options.battery else ""
            (folder / "p.pddl").write_text(problem(options.places, seed, charge))
            importing, _ = timed("import", folder / "d.pddl", folder / "p.pddl", "-o", folder)
            planning, output = timed("plan", folder / "world.yaml", "--json")
        seconds.append((importing, planning, importing + planning))
        print(f"import {importing:.2f} s, plan {planning:.2f} s: {json.loads(output)['steps']}")
    print(
        "medians: import {:.2f} s, plan {:.2f} s, both {:.2f} s".format(
            *map(median, zip(*seconds, strict=True))
        )
    )


if __name__ == "__main__":
    main()
