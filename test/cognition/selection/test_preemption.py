import random

from icarus_ros.language.domain import parse_domain
from support.workshop import TEXT, Workshop

# Two floors are worth the same but for noise in their dust, and the smoke is near its limit.
NOISY = (
    TEXT.replace(":interruptible true", ":interruptible true :deadline 5000")
    + """
(clean (?floor) :percepts ((floor ?floor dust ?dust)) :positives ((swept ?floor)) :reward ?dust)
"""
)


def sweeping(rig):
    rig.actuator.drains = 10**6
    rig.assign(skills=["sweep", "air"]).until(lambda cycle: cycle.step)
    return rig


def test_a_better_rival_preempts_and_nothing_is_learned():
    rig = sweeping(Workshop())
    sweep = rig.domain.skills["sweep"].decompositions[0]
    before = rig.estimates.version, rig.tick(20).candidates
    rig.set("s", smoke=1.0)
    rig.actuator.drains = 5
    attempt = rig.next_attempt()
    assert (attempt.verdict.value, attempt.reason) == ("preempted", "(air) is worth more")
    assert (rig.estimates.version, sweep.key in rig.estimates.tallies) == (before[0], False)
    rig.finish()
    assert rig.steps == ["(sweep hall)", "(air)", "(sweep hall)"]


def test_a_step_that_is_not_interruptible_runs_to_its_end():
    rig = sweeping(Workshop(parse_domain(TEXT.replace(":interruptible true", ""))))
    rig.set("s", smoke=1.0)
    rig.tick(100)
    assert not rig.attempts


def test_noise_causes_no_preemption_in_ten_thousand_cycles():
    rig = Workshop(parse_domain(NOISY))
    rng = random.Random(0)
    rig.objects["yard"] = type(rig.objects["hall"])("floor", "yard", {})
    rig.set("hall", dust=5.0)
    rig.set("yard", dust=5.0)
    sweeping(rig)
    alarms = 0
    for _ in range(10_000):
        rig.set("hall", dust=rng.gauss(5, 0.2))
        rig.set("yard", dust=rng.gauss(5, 0.2))
        smoke = rng.gauss(0.4, 0.06)
        rig.set("s", smoke=smoke)
        if smoke > 0.5:
            alarms += 1
        rig.tick()
    assert (alarms > 300, rig.attempts, len(rig.steps)) == (True, [], 1)
