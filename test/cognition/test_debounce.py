import random
from itertools import pairwise

from icarus_ros.cognition.debounce import Debouncer
from icarus_ros.cognition.inference import Inference
from icarus_ros.cognition.scene import Scene
from icarus_ros.language.domain import parse_domain
from icarus_ros.language.percepts import Percept

DOMAIN = parse_domain("(high (?p) :percepts ((probe ?p level ?x)) :tests ((> ?x 1)))")


def believe(levels, stamps=None):
    debouncer = Debouncer(Inference(DOMAIN), frames=3)
    return [
        ("high", ("p",))
        in debouncer.update(Scene.of([Percept("probe", "p", {"level": x})]), stamp, ())
        for x, stamp in zip(levels, stamps or range(len(levels)), strict=True)
    ]


def test_a_belief_flips_on_the_third_frame_that_agrees():
    assert believe([0, 2, 2, 2, 2]) == [False, False, False, True, True]


def test_one_noisy_frame_flips_nothing_however_many_cycles_see_it():
    assert not any(believe([0, 2, 2, 2, 2, 0], stamps=[1, 2, 2, 2, 2, 3]))


def test_noise_on_the_threshold_does_not_make_a_belief_flicker():
    rng = random.Random(0)
    beliefs = believe([rng.gauss(1, 0.01) for _ in range(2000)] + [2] * 25)
    assert sum(a != b for a, b in pairwise(beliefs)) <= 3
    assert beliefs[-1]


def test_an_odd_first_frame_is_outvoted_before_anything_rests_on_it():
    for seed in range(200):
        rng = random.Random(seed)
        debouncer = Debouncer(Inference(DOMAIN), frames=3)
        levels = [0, *(0 if rng.random() < 0.1 else 2 for _ in range(30))]
        levels[2] = 2
        for stamp, level in enumerate(levels):
            beliefs = debouncer.update(
                Scene.of([Percept("probe", "p", {"level": level})]), stamp, ()
            )
            if debouncer.ready:
                break
        assert debouncer.ready
        assert ("high", ("p",)) in beliefs
