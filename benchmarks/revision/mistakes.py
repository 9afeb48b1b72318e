"""Whether `icarus revise` restores the blocks domain after a single mistake in a primitive skill's effects.

A set of recordings has ten random rearrangements of five blocks, in physics, seen through the front and the
overhead camera in turn. In three of them a block is knocked off. A mistake removes one effect, or adds one
literal over the skill's blocks and spot to its :adds or :deletes. It is mended if the revised domain has
just the original's effects and conditions.

`right` revises the right domain from 20 sets. `edited` revises each mistaken domain from five sets that the
right one recorded. `recorded` lets each mistaken domain record a set of its own.
"""

import json
import random
import subprocess
import sys
import tempfile
from itertools import pairwise, product
from pathlib import Path

import click
from joblib import Parallel, delayed

from icarus_ros.language.domain import load_domain
from icarus_ros.language.editing import replace_definitions
from icarus_ros.revision.lifting import as_lifted
from icarus_ros.shipped import find_domain

ICARUS = [sys.executable, "-m", "icarus_ros"]
BLOCKS = load_domain(find_domain("blocks"))
FIELDS = ":adds", ":deletes", ":clears"
TRUE_ANYWAY = {
    "pickup": ["(clear ?block)"],
    "unstack": ["(clear ?block)", "(clear ?from)", "-(ontable ?block)",
                "-(holding ?from)", "-(on ?from ?block)"],
    "stack": ["(clear ?block)", "-(clear ?to)", "-(ontable ?block)", "-(holding ?to)", "-(on ?to ?block)"],
    "putdown": ["(clear ?block)", "-(free ?spot)"],
}  # fmt: skip
"""These hold after every success, or with a minus never do. To declare one is no mistake."""


def effects(skill):
    return zip(FIELDS, (skill.adds, skill.deletes, skill.clears), strict=True)


def mistakes():
    """Each is a skill, whether something is removed, a field and a literal."""
    for skill in (each for each in BLOCKS.decompositions if each.action):
        own = [(field, str(literal)) for field, literals in effects(skill) for literal in literals]
        yield from ((skill.name, True, *effect) for effect in own)
        blocks = [str(each) for each in skill.parameters if str(each) != "?spot"]
        literals = [f"({name} {b})" for name, b in product(["holding", "ontable", "clear"], blocks)]
        literals += [f"(on {a} {b})" for a, b in product(blocks, blocks) if a != b]
        literals += [
            "(hand-empty)",
            *["(near ?block ?spot)", "(free ?spot)"] * (skill.name == "putdown"),
        ]
        for field, literal in product(FIELDS[:2], literals):
            signed = "-" * (field == ":deletes") + literal
            if (field, literal) not in own and signed not in TRUE_ANYWAY[skill.name]:
                yield skill.name, False, field, literal


def write_domain(folder, mistake):
    text = BLOCKS.text
    if mistake:
        name, removed, field, literal = mistake
        place = BLOCKS.skills[name].decompositions[0].place
        text = replace_definitions(
            BLOCKS, [place], lambda _, each: (each.remove if removed else each.add)(field, literal)
        )
    (folder / "given.icarus").write_text(text)
    return folder / "given.icarus"


def towers(rng):
    names = rng.sample("abcde", 5)
    cut = rng.randint(2, 4)
    return [names[:cut], names[cut:]]


def record(folder, seed, mistake=None):
    folder.mkdir(parents=True)
    rng = random.Random(seed)
    domain = write_domain(folder, mistake)
    for number in range(10):
        pairs = [pair for tower in towers(rng) for pair in pairwise(tower)]
        world = {"domain": domain.name, "towers": towers(rng), "timeout": 90}
        world |= {"goal": [f"(on {top} {base})" for base, top in pairs]}
        world |= {"camera": ("front", "overhead")[number % 2], "seed": 10 * seed + number}
        if number % 3 == 1:
            world["disturbances"] = [
                {"knock": pairs[0][1], "once_on": pairs[0][0], "after": rng.uniform(0, 2)}
            ]
        (path := folder / f"world-{number}.yaml").write_text(json.dumps(world))
        command = [*ICARUS, "run", path, "--camera", "-q", "--record", folder / f"bag-{number}"]
        done = subprocess.run(command, capture_output=True, text=True)
        assert done.returncode < 2, done.stderr


def model(domain):
    return [
        (
            each.body.positives,
            each.body.negatives,
            each.body.tests,
            [{as_lifted(x, each) for x in literals} for _, literals in effects(each)],
        )
        for each in domain.decompositions
    ]


def outcome(recordings, mistake):
    """Whether the original came back, whether any change was wrong, and the changes."""
    with tempfile.TemporaryDirectory() as name:
        domain = write_domain(Path(name), mistake)
        revised = Path(name) / "revised.icarus"
        command = [
            *ICARUS,
            "revise",
            domain,
            *sorted(recordings.glob("bag-*")),
            "-o",
            revised,
            "--json",
        ]
        report = json.loads(subprocess.run(command, capture_output=True).stdout)
        after = model(load_domain(revised if revised.exists() else domain))
        changes = [
            f"{skill['skill']}: {f['change']} {f['item']} ({f['count']} of {f['of']})"
            for skill in report["skills"]
            for f in skill["findings"]
            if f["sure"]
        ]
        return (
            after == model(BLOCKS),
            after not in (model(BLOCKS), model(load_domain(domain))),
            changes,
        )


@click.command(help=__doc__)
@click.argument("part", type=click.Choice(["right", "edited", "recorded"]))
@click.option("--keep", type=Path, help="Keep the recordings in this folder, for the next run.")
def main(part, keep):
    every = list(mistakes())
    cases = {
        "right": [(seed, None, None) for seed in range(20)],
        "edited": [(seed, None, mistake) for seed, mistake in product(range(5), every)],
        "recorded": [(100 + number, mistake, mistake) for number, mistake in enumerate(every)],
    }[part]
    with tempfile.TemporaryDirectory() as name:
        folder = keep or Path(name)
        sets = {seed: recorder for seed, recorder, _ in cases if not (folder / str(seed)).exists()}
        Parallel(-1)(delayed(record)(folder / str(seed), seed, sets[seed]) for seed in sets)
        outcomes = Parallel(-1)(delayed(outcome)(folder / str(seed), m) for seed, _, m in cases)
    kinds = {}
    for (seed, _, mistake), (restored, harmed, changes) in zip(cases, outcomes, strict=True):
        kind = "none" if mistake is None else "removed" if mistake[1] else "added"
        kinds.setdefault(kind, []).append((restored, harmed))
        if not restored:
            print(f"set {seed}, {mistake}: {changes or 'no change'}")
    for kind, found in kinds.items():
        restored, harmed = map(sum, zip(*found, strict=True))
        print(f"{kind}: the original in {restored} of {len(found)}; a wrong change in {harmed}")


if __name__ == "__main__":
    main()
