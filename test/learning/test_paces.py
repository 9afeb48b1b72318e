from dataclasses import replace
from random import Random

import pytest

from icarus_ros.cognition.attempts import Attempt, Verdict
from icarus_ros.cognition.settings import Settings
from icarus_ros.language.domain import parse_domain
from icarus_ros.learning.estimates import estimate, estimate_stored
from icarus_ros.learning.experience import Experience

DRIVE, LIFT = parse_domain("""
(drive (?r) :uses (?r) :action ((*drive ?r)) :duration 10)
(lift (?r) :uses (?r) :action ((*lift ?r)) :duration 2)""").decompositions
SETTINGS = Settings(exploration=0)


def attempts(*groups):
    made = [
        Attempt("", skill.name, skill.key, (robot,), (), {f"by {robot}": 1.0}, 0.9, skill.duration, 2.0,
                "real", Verdict.SUCCEEDED, "", 0.0, seconds)
        for skill, robot, seconds in groups * 30
    ]  # fmt: skip
    return [replace(attempt, id=f"run-{number:09}") for number, attempt in enumerate(made)]


def seconds(estimates, skill, robot):
    return estimates.expect(skill, {f"by {robot}": 1.0})[1]


def test_a_robot_that_is_slow_at_one_skill_is_taken_to_be_slow_at_another():
    estimates, _ = estimate(
        attempts((DRIVE, "r1", 10), (DRIVE, "r2", 30), (LIFT, "r1", 4)), SETTINGS
    )
    assert [seconds(estimates, DRIVE, robot) for robot in ("r1", "r2")] == pytest.approx(
        [10, 30], rel=0.02
    )
    assert seconds(estimates, LIFT, "r2") == pytest.approx(
        3 * seconds(estimates, LIFT, "r1"), rel=0.15
    )
    assert 10 < seconds(estimates, DRIVE, "new") < 30
    assert not estimates.models


def test_paces_outlast_a_restart_whatever_the_order_of_the_attempts(tmp_path):
    made = attempts((DRIVE, "r1", 10), (DRIVE, "r2", 30))
    expected = seconds(estimate(made, SETTINGS)[0], LIFT, "r2")
    Random(0).shuffle(made)
    with Experience(tmp_path / "e.sqlite") as experience:
        experience.add(made)
        stored, _ = estimate_stored(experience, "real", SETTINGS)
    assert seconds(stored, LIFT, "r2") == expected > 2
