"""`icarus revise` beside NOLAM, on the traces of AMLGym. Needs `pip install --no-deps amlgym nolam`.

Each of its 21 domains has ten traces. Every atom of every state is flipped with the chance of the noise,
and both learners see the same states. NOLAM is told the noise. For us, an agent whose skills have no
effects or conditions carries out each trace's steps and records a bag, with the atoms as its percepts.

Precision and recall are of the effects that are proposed, against all those of the true domain. They
are means over domains and seeds. Our priors were set on the same traces, with other seeds for the noise.
"""

import contextlib
import io
import json
import random
import subprocess
import sys
import tempfile
from importlib.metadata import distribution
from itertools import count, product
from pathlib import Path

import click
import numpy as np
from joblib import Parallel, delayed
from nolam.algorithm.Learner import Learner
from tabulate import tabulate

from icarus_ros.api import Executive, Outcome, Percept, Status
from icarus_ros.errors import Place
from icarus_ros.language.reader import read_forms
from icarus_ros.planning.importing import forms
from icarus_ros.planning.importing.forms import Atom, head, items, sections, typed, word

DATA = Path(distribution("amlgym").locate_file("amlgym/benchmarks"))
NOISES = 0, 0.1, 0.2


def read(path):
    return read_forms(path.read_text(), Place(str(path)))[0]


class Pddl:
    """An effect is (action, whether it adds, atom), with parameters named ?param_1 and so on."""

    def __init__(self, name):
        self.name = name
        domain = read(DATA / f"domains/{name}.pddl")
        self.constants = typed(sections(domain, ":constants"))
        self.parents = dict(typed(sections(domain, ":types")))
        self.predicates = {
            head(form): [kind for _, kind in typed(items(form)[1:])]
            for form in sections(domain, ":predicates")
        }
        self.arities = {}
        self.effects = set()
        for form in (form for form in items(domain) if head(form) == ":action"):
            action = word(items(form)[1])
            fields = dict(zip(map(word, items(form)[2::2]), items(form)[3::2], strict=True))
            given = [variable for variable, _ in typed(items(fields[":parameters"]))]
            names = dict(zip(given, parameters(len(given)), strict=True))
            self.arities[action] = len(given)
            for atom, adds in map(forms.literal, forms.conjuncts(fields[":effect"])):
                terms = tuple(names.get(term, term) for term in atom.terms)
                self.effects.add((action, adds, str(Atom(atom.name, terms))))

    def is_a(self, kind, wanted):
        while kind not in (wanted, "object"):
            kind = self.parents.get(kind, "object")
        return kind == wanted

    def without_model(self):
        lines = []
        for name, kinds in self.predicates.items():
            own = parameters(len(kinds))
            pairs = " ".join(f"term{at} {variable}" for at, variable in enumerate(own))
            lines.append(
                f"({name} ({' '.join(own)}) :percepts ((is-{name} ?it {pairs} truth yes)))"
            )
        for name, arity in self.arities.items():
            own = " ".join(parameters(arity))
            lines.append(f"({name} ({own}) :action ((*do-{name} {own})))")
        return "\n".join(lines)

    def traces(self, noise, rng):
        """Each has its objects, its steps, and for each state the truth of the atoms around them."""
        for path in sorted((DATA / "trajectories/learning" / self.name).iterdir()):
            problem = (
                DATA / "problems/learning" / self.name / path.name.replace("traj", "prob.pddl")
            )
            parts = items(read(path))[1:]
            steps = [forms.atom(items(part)[1]) for part in parts[1::2]]
            states = [set(map(forms.atom, items(part)[1:])) for part in parts[::2]]
            objects = {
                name: kind
                for atom in states[0]
                for name, kind in zip(atom.terms, self.predicates[atom.name], strict=True)
            }
            if problem.stat().st_size:  # Some are empty.
                objects |= typed(sections(read(problem), ":objects")) + self.constants
            atoms = {
                Atom(name, terms)
                for step, (name, kinds) in product(steps, self.predicates.items())
                for terms in product(
                    *([o for o in set(step.terms) if self.is_a(objects[o], k)] for k in kinds)
                )
            }
            seen = [{a: (a in s) != (rng.random() < noise) for a in sorted(atoms)} for s in states]
            yield objects, steps, seen


def parameters(arity):
    return [f"?param_{at + 1}" for at in range(arity)]


class Stepper:
    """An actuator whose every action leads at once to a trace's next state."""

    def __init__(self):
        self.done = 0
        self.outcomes = []

    def submit(self, command):
        self.done += 1
        self.outcomes.append(Outcome(command.attempt, Status.SUCCEEDED))

    def drain(self):
        outcomes = self.outcomes
        self.outcomes = []
        return outcomes


def record(domain, bag, objects, steps, states):
    def percepts(state):
        yield from (Percept("object", name, {}) for name in objects)
        for number, (atom, truth) in enumerate(state.items()):
            terms = {f"term{at}": term for at, term in enumerate(atom.terms)}
            yield Percept(
                f"is-{atom.name}", f"atom-{number}", terms | {"truth": "yes" * truth or "no"}
            )

    stepper = Stepper()
    clock = (tenths / 10 for tenths in count()).__next__
    with Executive(domain, stepper, record=bag, clock=clock, confirm_frames=1) as executive:
        for step in steps:
            executive.assign(intention=str(step))
            while not executive.step(percepts(states[stepper.done])).endings:
                pass
    assert stepper.done == len(steps)


def ours(pddl, traces, folder):
    (domain := folder / "domain.icarus").write_text(pddl.without_model())
    bags = [folder / f"bag-{number}" for number in range(len(traces))]
    for bag, trace in zip(bags, traces, strict=True):
        record(domain, bag, *trace)
    command = [sys.executable, "-m", "icarus_ros", "revise", domain, *bags, "--json"]
    report = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    return {
        (skill["skill"], finding["field"] == ":adds", finding["item"])
        for skill in report["skills"]
        for finding in skill["findings"]
        if finding["sure"] and finding["field"] in (":adds", ":deletes", ":clears")
    }


def nolam(pddl, traces, folder, noise):
    (domain := folder / "domain.pddl").write_text((DATA / f"domains/{pddl.name}.pddl").read_text())
    paths = [folder / f"trace-{number}" for number in range(len(traces))]
    for path, (_, steps, states) in zip(paths, traces, strict=True):
        texts = [" ".join(str(a) if s[a] else f"(not {a})" for a in s) for s in states]
        lines = [f"(:state {s})\n(:action {step})" for s, step in zip(texts, steps, strict=False)]
        path.write_text("\n".join(["(:observation", *lines, f"(:state {texts[-1]})", ")"]))
    np.random.seed(0)
    with contextlib.redirect_stdout(io.StringIO()):
        model = Learner().learn(str(domain), list(map(str, paths)), e=noise)
    return {
        (operator.operator_name, adds, str(Atom(name, tuple(filter(None, terms.split(","))))))
        for operator in model.operators
        for adds, effects in ((True, operator.eff_pos), (False, operator.eff_neg))
        for name, terms in (effect[:-1].split("(") for effect in effects)
    }


def scores(name, noise, seed):
    pddl = Pddl(name)
    traces = list(pddl.traces(noise, random.Random(f"{name} {seed}")))
    with tempfile.TemporaryDirectory() as folder:
        models = ours(pddl, traces, Path(folder)), nolam(pddl, traces, Path(folder), noise)
    return [
        len(model & pddl.effects) / max(1, len(whole))
        for model in models
        for whole in (model, pddl.effects)
    ]


@click.command(help=__doc__)
@click.option("--seeds", default=3)
def main(seeds):
    names = sorted(path.name for path in (DATA / "trajectories/learning").iterdir())
    rows = []
    for noise in NOISES:
        runs = list(product(names, range(1, 1 + (seeds if noise else 1))))
        found = Parallel(-1)(delayed(scores)(name, noise, seed) for name, seed in runs)
        means = np.reshape(found, (len(names), -1, 4)).mean(axis=1)
        lower = [
            ", ".join(
                f"{name} {row[at]:.2f}/{row[at + 2]:.2f}"
                for name, row in zip(names, means, strict=True)
                if row[at] < row[at + 2] - 1e-9
            )
            for at in (0, 1)
        ]
        rows.append([noise, *means.mean(axis=0)])
        print(
            f"noise {noise}\n  less precise in: {lower[0]}\n  less complete in: {lower[1]}",
            flush=True,
        )
    print(
        tabulate(
            rows, ["noise", "precision", "recall", "NOLAM's precision", "recall"], floatfmt=".3f"
        )
    )


if __name__ == "__main__":
    main()
