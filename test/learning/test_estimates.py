import random

import pytest

from icarus_ros.cognition.attempts import Status, Verdict
from icarus_ros.cognition.settings import Settings
from icarus_ros.cognition.value.equations import expected_cycles
from icarus_ros.language.domain import parse_domain
from icarus_ros.learning.estimates import Estimates, estimate
from icarus_ros.learning.experience import Experience
from icarus_ros.learning.summary import summarise
from support.attempts import attempt, random_attempts
from support.rig import Rig

# The priors are wrong: the switch seldom works, and the cord is quick and always does.
LAMP = parse_domain("""
(lit (?l) :percepts ((lamp ?l state on)) :reward 10)
(flick (?l) :percepts ((lamp ?l)) :action ((*flick)) :adds ((lit ?l)) :success 0.99 :duration 1)
(pull (?l) :percepts ((lamp ?l)) :action ((*pull)) :adds ((lit ?l)) :success 0.8 :duration 2.5)
""")


def summaries_of(attempts):
    with Experience(None) as experience:
        experience.add(attempts)
        return summarise(experience)


def light_the_lamp(experience, rng):
    rig = Rig("(lamp l state off)", LAMP, estimate(experience.attempts(), Settings())[0])
    rig.actuator.drains = 15

    def act(start):
        if start.action == "*pull" or rng.random() < 0.2:
            rig.set("l", state="on")
        return Status.SUCCEEDED

    rig.actuator.finish = act
    rig.assign(goal=["(lit l)"]).finish()
    experience.add(rig.attempts)
    return rig.steps


def test_the_agent_moves_to_the_truly_better_way_and_keeps_to_it_after_a_restart(tmp_path):
    rng = random.Random(0)
    with Experience(tmp_path / "lamp.sqlite") as experience:
        episodes = [light_the_lamp(experience, rng) for _ in range(8)]
    assert episodes[0][0] == "(flick l)"
    assert episodes[-3:] == [["(pull l)"]] * 3
    with Experience(tmp_path / "lamp.sqlite") as reopened:
        assert light_the_lamp(reopened, rng) == ["(pull l)"]


def test_estimates_weigh_the_priors_against_counted_attempts_only():
    attempts = [
        attempt(1, verdict=Verdict.SUCCEEDED, start=0, end=2),
        attempt(2, verdict=Verdict.FAILED, start=5, end=9),
        *(
            attempt(3 + i, verdict=Verdict(v), end=99)
            for i, v in enumerate(["lost", "rejected", "cancelled"])
        ),
    ]
    (summary,) = summaries_of(attempts)
    assert (summary.attempts, summary.successes, summary.uncounted) == (2, 1, 3)
    assert (summary.p, summary.t) == pytest.approx(((2 * 0.9 + 1) / 4, (2 * 5 + 6) / 4))


def test_the_order_of_attempts_makes_no_difference_at_all():
    rng = random.Random(1)
    attempts = random_attempts(rng, 300)
    first, _ = estimate(attempts, Settings())
    second, _ = estimate(rng.sample(attempts, len(attempts)), Settings())
    assert (first.tallies, first.models) == (second.tallies, second.models)
    assert len(first.models) == 3


def test_simulated_and_real_attempts_are_summarised_apart():
    summaries = summaries_of([attempt(1), attempt(2, origin="real"), attempt(3, origin="real")])
    assert [(s.origin, s.attempts) for s in summaries] == [("real", 2), ("simulated", 1)]


@pytest.mark.parametrize(("exploration", "recovers"), [(0, False), (Settings.exploration, True)])
def test_one_unlucky_failure_bars_a_good_skill_only_without_exploration(exploration, recovers):
    domain = parse_domain("(good () :action ((*a))) (fair () :action ((*b)))")
    good, fair = domain.decompositions
    estimates = Estimates(Settings(exploration=exploration))
    estimates.learn(attempt(0, decomposition=good.key, verdict=Verdict.FAILED, end=5))
    chosen = []
    for number in range(1, 100):
        decomposition = min(
            (fair, good),
            key=lambda decomposition: expected_cycles(*estimates.expect(decomposition, {}), rate=1),
        )
        verdict = Verdict.FAILED if decomposition is fair and number % 5 == 0 else Verdict.SUCCEEDED
        estimates.learn(attempt(number, decomposition=decomposition.key, verdict=verdict, end=5))
        chosen.append(decomposition)
    assert (chosen[-20:].count(good) > 15) == recovers
