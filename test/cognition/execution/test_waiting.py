import pytest

from icarus_ros.cognition.cycle import Pause, Reload, Result, Withdraw
from icarus_ros.language.domain import parse_domain
from support.workshop import TEXT, Workshop

AWAIT = "(await rye o)"


def baking(**task):
    rig = Workshop().assign(**task or {"skills": ["bake"]})
    rig.until_waiting()
    return rig


def test_a_task_lasts_as_long_as_its_wait_whose_duration_is_learned():
    rig = baking()
    assert rig.tick(200).idle == f"waiting in {AWAIT}"
    rig.set("o", state="done")
    assert (rig.finish().result, rig.remembered) == (Result.SUCCEEDED, {"(baked rye)"})
    waited = rig.attempts[1]
    assert (waited.step, waited.end - waited.start) == (AWAIT, pytest.approx(20.3, abs=0.2))
    assert rig.estimates.tallies[waited.decomposition].successes == 1
    assert rig.steps == ["(light o)"]


def test_other_trees_run_during_a_wait_and_none_repeats_it():
    rig = baking(skills=["bake", "sweep"])
    rig.tick(100)
    assert rig.verdicts == [("(light o)", "succeeded"), ("(sweep hall)", "succeeded")]
    assert len([cycle for cycle in rig.cycles if cycle.started and not cycle.goal]) == 1


def test_an_intention_goes_on_after_its_wait_and_a_timed_wait_lasts_just_so_long():
    rig = baking(intention="(bake rye)")
    rig.set("o", state="done")
    assert rig.finish().result is Result.SUCCEEDED
    rest = rig.attempts[-1]
    assert (rest.step, rest.end - rest.start) == ("(rest)", pytest.approx(2))


def test_a_wait_fails_at_its_deadline():
    attempt = baking().next_attempt()
    assert (attempt.verdict.value, attempt.reason) == ("failed", "it passed its deadline of 60 s")


def test_a_cancel_ends_a_wait_and_a_pause_does_not():
    rig = baking()
    rig.ask(Pause("paused"))
    assert not rig.tick(50).attempts
    rig.ask(Withdraw("task"))
    assert (rig.finish().result, rig.verdicts[-1]) == (Result.CANCELLED, (AWAIT, "cancelled"))
    assert rig.remembered == set()


def test_a_wait_is_taken_up_again_after_a_reload():
    rig = baking()
    rig.ask(Reload(parse_domain(TEXT + "(spare ())")))
    rig.until_waiting()
    rig.set("o", state="done")
    assert (rig.finish().result, rig.steps) == (Result.SUCCEEDED, ["(light o)"])
    assert rig.remembered == {"(baked rye)"}


def test_a_wait_that_was_called_off_changes_no_memory_whatever_is_seen_next():
    rig = baking()
    rig.ask(Withdraw("task"))
    rig.set("o", state="done")
    rig.tick(20)
    assert (rig.verdicts[-1], rig.remembered) == ((AWAIT, "cancelled"), set())


def test_a_task_whose_goal_holds_does_not_time_out_waiting_for_more():
    rig = baking(goal=["(swept hall)"], skills=["bake"], timeout=10)
    assert rig.tell("(swept hall)").finish().result is Result.SUCCEEDED


def test_a_reload_does_not_lengthen_a_timed_wait():
    rig = baking(intention="(rest)")
    rig.tick(10)
    rig.ask(Reload(parse_domain(TEXT + "(spare ())")))
    assert (rig.finish().result, rig.verdicts) == (Result.SUCCEEDED, [("(rest)", "succeeded")])
