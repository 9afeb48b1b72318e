import random
from collections import Counter

from icarus_ros.cognition.attempts import Verdict
from support.orderings import play


def test_there_are_never_two_goals_on_the_arm_and_every_attempt_ends_once(pytestconfig):
    seen = Counter()
    for seed in range(pytestconfig.getoption("--orderings")):
        try:
            play(random.Random(seed), seen)
        except AssertionError as error:
            raise AssertionError(f"seed {seed}") from error
    verdicts = set(Verdict) - {Verdict.REJECTED, Verdict.PREEMPTED, Verdict.HALTED}
    rare = [*verdicts, "orphaned", "interrupted"]
    assert min(seen[each] for each in rare) > 20, seen
