"""A quick share of `benchmarks/random_worlds.py`."""

import random
from collections import Counter
from dataclasses import replace

import pytest
from random_worlds import random_world, try_world

from icarus_ros.cognition.inference import Inference
from icarus_ros.cognition.scene import Scene
from icarus_ros.language.domain import parse_domain
from icarus_ros.testing.faults import FaultMaker
from icarus_ros.testing.trial import run_trial
from icarus_ros.testing.truth import Truth
from support.random_domains import random_domain, random_percepts


@pytest.mark.parametrize("first", [0, 30])
def test_random_worlds_keep_every_rule_under_random_faults(first):
    total = Counter()
    for seed in range(first, first + 30):
        counts, breach = try_world(seed, runs=6)
        assert not breach
        total += counts
    assert min(total[key] for key in ("succeeded", "failed")) > 5
    assert total["attempts"] > 200


def test_leaving_out_quiet_cycles_changes_no_decision():
    told = 0
    for seed in range(30):
        world = random_world(seed)
        # At this rate times are exact in binary, so that rounding decides nothing.
        settings = replace(world.mission.settings, rate=4)
        world = replace(world, mission=replace(world.mission, settings=settings), until=40)
        maker = FaultMaker(world, run_trial(world).moments)
        events = [fault.as_event() for fault in maker.draw(seed, 1)]
        quick, whole = (run_trial(world, events, narrate=True, skip=skip) for skip in (True, False))
        assert quick == whole, seed
        told += len(whole.story)
    assert told > 300


def test_the_referees_own_inference_agrees_with_the_agents():
    believed = 0
    for seed in range(60):
        rng = random.Random(seed)
        domain = parse_domain(random_domain(rng))
        percepts = random_percepts(rng)
        truth = Truth(domain, percepts, [])
        found = {(name, row) for name in domain.concepts for row in truth.rows_of(name)}
        assert found == set(Inference(domain).infer(Scene.of(percepts))), seed
        believed += len(found)
    assert believed > 300
