"""With features, the search among twins against the one that lists every tree."""

import random
import re
from dataclasses import replace

import pytest

from icarus_ros.cognition.scene import Scene
from icarus_ros.cognition.selection import assignment, images
from icarus_ros.cognition.selection.search import Search, at_most, unlimited
from icarus_ros.cognition.selection.search_cache import SearchCache
from icarus_ros.cognition.settings import Settings
from icarus_ros.cognition.value.compiled_domain import CompiledDomain
from icarus_ros.cognition.value.prediction import Predictor
from icarus_ros.cognition.value.rewards import Rewards
from icarus_ros.language.domain import parse_domain
from icarus_ros.language.percepts import Percept
from icarus_ros.language.task import make_task
from icarus_ros.learning.estimates import Estimates
from icarus_ros.learning.feature_model import Coefficient, FeatureModel
from support import ROOT
from support.random_domains import random_domain, random_percepts, with_requirements

FEATURES = [
    "?am",
    "(abs (- ?am ?bm))",
    "(/ ?am (- ?bm 1))",
    "(sqrt (- ?bm 0.5))",
    "(min (hypot ?am ?bm) (cos ?am))",
]
TOWERS = "".join(
    (ROOT / "benchmarks" / "speed" / f"{name}.icarus").read_text()
    for name in ("concepts", "skills")
)


def with_features(text, rng):
    """Each primitive skill reads the mass of its objects, which nothing else does."""

    def add(line):
        if ":action" not in line or rng.random() < 0.2:
            return line
        chosen = [
            f if "?b)" in line.partition(":conds")[0] else f.replace("?bm", "?am")
            for f in rng.sample(FEATURES, 2)
        ]
        head, conds, rest = line.partition(":conds")
        name, percepts, patterns = head.partition(":percepts")
        patterns = re.sub(r"(\?[ab])\)", r"\1 m \1m)", patterns)
        return (
            f"{name}{percepts}{patterns}:features ((f {chosen[0]}) (g {chosen[1]})) {conds}{rest}"
        )

    return "\n".join(map(add, text.splitlines()))


def learned(domain, settings, rng):
    estimates = Estimates(settings)
    for decomposition in domain.decompositions:
        effects = [
            Coefficient(
                name,
                rng.random(),
                rng.uniform(0.2, 1),
                rng.gauss(0, 1),
                rng.random(),
                rng.gauss(0, 0.5),
                0.1,
            )
            for name, _ in decomposition.features
        ]
        if effects:
            estimates.models[decomposition.key] = FeatureModel(rng.gauss(0, 0.3), effects)
    return estimates


def weigh(percepts, rng):
    return [
        replace(
            p,
            attributes={
                **p.attributes,
                "m": rng.choice([1.0, rng.uniform(0, 2), rng.uniform(0, 2)]),
            },
        )
        for p in percepts
    ]


def best(search):
    return [(c.value, c.tree.cycles) for c in search.candidates[:1]]


@pytest.mark.parametrize("batch", range(3))
def test_the_best_tree_is_as_good_as_any_and_stays_so_as_the_features_change(batch):
    pruned = 0
    kept = 0
    for seed in range(120 * batch, 120 * batch + 120):
        rng = random.Random(seed)
        text = with_features(random_domain(rng), rng)
        domain = parse_domain(with_requirements(rng, text) if batch == 2 else text)
        models = random_percepts(rng)
        percepts = [replace(rng.choice(models[1:3]), name=f"o{index}") for index in range(6)]
        settings = Settings(horizon=rng.choice([0, 1, 5, 60]), max_depth=3)
        compiled = CompiledDomain(domain)
        task = make_task(domain, skills=["top", "h0"])
        predictor = Predictor(
            compiled, Rewards(domain, task, 0), learned(domain, settings, rng), settings
        )
        cache = SearchCache(task, 2)
        beliefs = None
        searches = set()
        for _ in range(3):
            beliefs = compiled.inference.infer(Scene.of(weigh(percepts, rng)), beliefs)
            whole = Search(predictor, task.skills, beliefs)
            whole.advance(at_most(1000))
            if not whole.finished:
                break
            quick = cache.look(predictor, beliefs, (), None, unlimited).search
            assert len(best(quick)) == len(best(whole)), seed
            for candidate, (value, cycles) in zip(quick.candidates, best(whole), strict=False):
                again = sum(
                    predictor.cycles(s.decomposition, s.objects, beliefs) for s in candidate.steps
                )
                assert (candidate.value, candidate.tree.cycles, again) == pytest.approx(
                    (value, cycles, cycles), abs=1e-7
                ), seed
            searches.add(quick)
        else:
            if predictor.durations and quick.expansions < whole.expansions:
                pruned += 1
            if predictor.durations and quick.candidates and len(searches) == 1:
                kept += 1
    assert (pruned > 10, kept > 10) == (True, True)


def towers(count, seed):
    """Stacks of one or two, and skills whose durations depend on where the blocks are."""
    rng = random.Random(seed)
    text = TOWERS.replace(":success  0.98", ":features ((x ?x)) :success 0.98").replace(
        ":success  0.95", ":features ((y ?y)) :success 0.95"
    )
    text = text.replace("((block ?a) (block ?to x", "((block ?a x ?ax y ?ay) (block ?to x").replace(
        ":success  0.93", ":features ((far (hypot (- ?x ?ax) (- ?y ?ay)))) :success 0.93"
    )
    domain = parse_domain(text)
    settings = Settings()
    compiled = CompiledDomain(domain)
    task = make_task(domain, skills=["build-tower"])
    predictor = Predictor(
        compiled, Rewards(domain, task, 0), learned(domain, settings, rng), settings
    )
    places = [
        (0.1 * (n // 4) + 0.04 * rng.random(), 0.3 * (n % 4) + 0.2 * rng.random(), z)
        for n in range(count)
        for z in (0.0, 0.05)[: 1 + n % 2]
    ]

    def believe(noise=0.0, before=None):
        blocks = [
            Percept("block", f"b{n}", {"x": rng.gauss(x, noise), "y": y, "z": z, "h": 0.05})
            for n, (x, y, z) in enumerate(places)
        ]
        return compiled.inference.infer(
            Scene.of([*blocks, Percept("hand", "hand", {"holds": "nothing"})]), before
        )

    return predictor, task, believe


@pytest.mark.parametrize("seed", range(4))
def test_among_towers_it_finds_the_very_same_tree_and_with_too_many_to_try_one_within_a_hundredth(
    seed, monkeypatch
):
    predictor, task, believe = towers(10, seed)
    whole, quick, split = (Search(predictor, task.skills, believe(), keep) for keep in (None, 5, 5))
    for search in (whole, quick, split):
        search.advance()
    assert quick.candidates[0].identity == whole.candidates[0].identity
    assert quick.expansions < whole.expansions / 10
    for module in (assignment, images):
        monkeypatch.setattr(module, "AT_ONCE", 2)
    assert (
        whole.candidates[0].value / 1.01
        <= split.candidates[0].value
        <= whole.candidates[0].value + 1e-8
    )
    assert split.complete


def test_noise_in_a_feature_restarts_nothing_and_the_running_tree_is_weighed_anew():
    predictor, task, believe = towers(30, 0)
    cache = SearchCache(task, 5)
    beliefs = believe()
    first = cache.look(predictor, beliefs, (), None, unlimited)
    tree = first.alternatives.candidates[0].tree
    values = set()
    for _ in range(20):
        beliefs = believe(0.001, beliefs)
        later = cache.look(predictor, beliefs, (), tree, unlimited)
        assert (later.search, later.cut) == (first.search, "")
        assert later.alternatives.running.value <= later.alternatives.candidates[0].value + 1e-8
        values.add(later.alternatives.running.value)
    assert len(values) == 20
