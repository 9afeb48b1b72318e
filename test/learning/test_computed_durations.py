import pytest

from icarus_ros.cognition.attempts import DECLARED_SECONDS
from icarus_ros.cognition.settings import Settings
from icarus_ros.learning.estimates import estimate, estimate_stored
from icarus_ros.learning.experience import Experience
from support.command import icarus, icarus_json
from support.scripted import scripted, write_scripted

DOMAIN = """
(at (?place) :remembered true) (distance (?from ?to) :remembered true :value none)
(drive (?from ?to) :conds ((at ?from)) :action ((*drive (distance ?from ?to)))
 :adds ((at ?to)) :deletes ((at ?from)) :duration (distance ?from ?to) :success 1)
"""
WORLD = """
facts: ["(at a) (:table distance (b c d e) (a 0 - - -) (b - 100 - -) (c - - 40 -) (d - - - 60))"]
goal: [(at e)]
actions: {"*drive": {seconds: (+ 1 (* 3 $1))}}
parameters: {exploration: 0}
"""


def test_experience_corrects_the_scale_and_a_tiny_step_does_not_spoil_it(tmp_path):
    world = write_scripted(tmp_path, WORLD, DOMAIN)
    file = tmp_path / "e.sqlite"
    assert icarus_json("plan", world)["seconds"] == pytest.approx(200.1)
    assert "achieved in 4 attempts" in icarus("run", world, "--experience", file).stdout
    assert 500 < icarus_json("plan", world, "--experience", file)["seconds"] < 604

    drive = scripted(tmp_path, WORLD, DOMAIN).mission.domain.decompositions[0]
    with Experience(file) as experience:
        attempts = list(experience.best_attempts())
        stored, _ = estimate_stored(experience, attempts[0].origin, Settings())
    backwards, _ = estimate(reversed(attempts), Settings())
    features = {DECLARED_SECONDS: 7.0}
    assert stored.expect(drive, features) == backwards.expect(drive, features)
