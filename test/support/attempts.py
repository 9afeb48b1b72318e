"""Made-up attempt records."""

from dataclasses import replace

from icarus_ros.cognition.attempts import Attempt, Verdict
from icarus_ros.language.percepts import Percept

_PLAIN = Attempt(
    id="",
    skill="lift",
    decomposition="lift/1",
    arguments=("Å",),
    objects=(Percept("block", "Å", {"mass": 0.25, "colour": "red"}),),
    features={},
    prior_success=0.9,
    prior_duration=5.0,
    prior_weight=2.0,
    origin="simulated",
    verdict=Verdict.SUCCEEDED,
    reason="",
    start=0.0,
    end=1.0,
)


def attempt(number, run="run", **changes):
    return replace(_PLAIN, id=f"{run}-{number:09}", **changes)


def random_attempts(rng, count, run="run"):
    return [
        attempt(
            number,
            run,
            decomposition=f"lift/{rng.randrange(3)}",
            verdict=rng.choice(list(Verdict)),
            prior_success=rng.choice([0.5, 0.9]),
            features={"mass": rng.uniform(0, 2)},
            start=10.0 * number,
            end=10.0 * number + rng.uniform(1, 9),
        )
        for number in range(count)
    ]
