import random
from collections import Counter

from icarus_ros.cognition.attempts import Verdict
from support import shared_orderings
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


def test_no_resource_is_used_twice_nothing_deadlocks_and_every_lock_is_freed():
    seen = Counter()
    for seed in range(0, 1000 * 97, 97):
        shared_orderings.play(seed, seen)
    assert (
        min(seen[each] for each in ("overlaps", "waits", "suspensions", "halted", "lost")) > 10
    ), seen


def test_a_tree_beside_the_leading_one_takes_nothing_that_it_keeps():
    """The new tree's first member cannot be sent, and its second needs the kept resource."""
    shared_orderings.play(15467, Counter())
