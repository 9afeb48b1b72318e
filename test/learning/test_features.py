import math
import random

import pytest

from icarus_ros.cognition.attempts import Verdict
from icarus_ros.cognition.cycle import Revise
from icarus_ros.cognition.settings import Settings
from icarus_ros.language.domain import parse_domain
from icarus_ros.learning.estimates import estimate
from icarus_ros.learning.experience import Experience
from icarus_ros.learning.summary import summarise
from support.attempts import attempt
from support.rig import Rig

DOMAIN = parse_domain("""
(up (?b) :percepts ((box ?b state up)) :reward 1)
(lift (?b) :percepts ((box ?b mass ?m x ?x)) :action ((*lift ?b)) :adds ((up ?b)) :id 1
 :features ((mass ?m) (distance (abs ?x))))
""")
(LIFT,) = DOMAIN.decompositions
PLAIN = Settings(exploration=0)


def true_success(mass):
    return 1 / (1 + math.exp(3 * (mass - 1.5)))


def lifts(count, seed=0):
    rng = random.Random(seed)
    attempts = []
    for number in range(count):
        mass = rng.uniform(0, 3)
        distance = rng.uniform(0, 1)
        verdict = Verdict.SUCCEEDED if rng.random() < true_success(mass) else Verdict.FAILED
        features = {"mass": mass, "distance": distance}
        attempts.append(
            attempt(
                number, features=features, verdict=verdict, end=rng.gauss(2 + 4 * distance, 0.3)
            )
        )
    return attempts


def test_with_plenty_of_attempts_the_true_rates_come_out():
    estimates, _ = estimate(lifts(1500), PLAIN)
    for mass, distance in ((0.3, 0.9), (1.5, 0.5), (2.4, 0.1)):
        p, t = estimates.expect(LIFT, {"mass": mass, "distance": distance})
        assert p == pytest.approx(true_success(mass), abs=0.06)
        assert t == pytest.approx(2 + 4 * distance, abs=0.1)


def test_the_features_count_for_more_as_attempts_add_up():
    def shift(count):
        gaps = []
        for seed in range(20):
            estimates, _ = estimate(lifts(count, seed), PLAIN)
            plain = estimates.expect(LIFT, {})[0]
            gaps.append(abs(estimates.expect(LIFT, {"mass": 2.5, "distance": 0.5})[0] - plain))
        return sum(gaps) / len(gaps)

    shifts = [shift(count) for count in (0, 1, 3, 10, 100)]
    assert shifts == sorted(shifts)
    assert shifts[0] == 0
    assert shifts[1] < 0.06
    assert shifts[-1] > 0.4


def test_a_wild_or_constant_feature_gives_a_sane_estimate():
    attempts = [
        attempt(n, features={"mass": 0.1, "distance": n % 2}, end=1 + n % 2) for n in range(50)
    ]
    p, t = estimate(attempts, PLAIN)[0].expect(LIFT, {"mass": 1e90, "distance": -1e90})
    assert 0.9 < p <= 1
    assert 0 < t < 2


def test_the_summarys_intervals_hold_the_true_effects_about_95_times_in_100():
    hits = []
    for seed in range(40):
        with Experience(None) as experience:
            experience.add(lifts(300, seed))
            (summary,) = summarise(experience)
        distance, mass = summary.features
        for (low, high), truth in (
            (mass.log_odds_interval, -3),
            (distance.log_odds_interval, 0),
            (distance.seconds_interval, 4),
            (summary.p_interval, 0.5),
            (summary.t_interval, 4),
        ):
            hits.append(low < truth < high)
    assert 0.88 < sum(hits) / len(hits) < 1


def test_a_running_agent_takes_up_a_new_model_and_records_the_features():
    rig = Rig("(box a mass 2.8 x 0.1 state down) (box b mass 0.2 x -0.5 state down)", DOMAIN)
    _, samples = estimate([], PLAIN)
    samples.add(lifts(100))
    rig.ask(Revise(samples.refit()))
    first = rig.assign().next_attempt()
    assert (first.step, first.features) == ("(lift b)", {"mass": 0.2, "distance": 0.5})
