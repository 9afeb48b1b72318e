import multiprocessing
import subprocess
import sys

import pytest

from icarus_ros.cognition.attempts import Status
from icarus_ros.cognition.cycle import Reload, Result, Withdraw
from icarus_ros.explanation.narration import Narrator
from icarus_ros.explanation.why_skill import Explainer
from icarus_ros.language.domain import parse_domain
from support import ROOT
from support.rig import Rig
from support.worlds import HARD

TEXT = """
(at (?room) :percepts ((robot ?r in ?room)))
(open (?a ?b) :percepts ((door ?d a ?a b ?b state open)))
(drive (?from ?to) :conds ((at ?from) (open ?from ?to)) :action ((*drive ?to)) :adds ((at ?to)) :deletes ((at ?from)))
"""
SCENE = """(robot r in hall) (door d1 a hall b lab state open) (door d2 a lab b store state open)
(door d3 a lab b yard state open) (door d4 a yard b shed state open) (door d5 a shed b store state open)"""
GUARDED = "(errand (?to) :conds ((at hall) (open ?to hall)) :skills ((drive hall ?to)))"
DETOUR = ["(drive lab yard)", "(drive yard shed)", "(drive shed store)"]


def driving(more="", settings=None, **task):
    rig = Rig(SCENE, parse_domain(TEXT + more), **settings or {})
    return rig.assign(**{"goal": ["(at store)"], **task})


def test_primitive_skills_alone_reach_a_goal_and_the_log_and_why_tell_of_the_plan():
    rig = driving()
    narrator = Narrator()
    cycle = rig.until_started("(drive hall lab)")
    assert (cycle.skill, cycle.running.tree.cycles) == ("(plan)", pytest.approx(111.1, abs=0.1))
    assert "its steps are (drive hall lab) (drive lab store)" in next(narrator.tell(cycle))[1]
    explainer = Explainer.of(rig.agent, cycle)
    assert "should take 11.1 s" in explainer.answer("plan")
    assert "is step 2 of the 2 left" in explainer.answer("(drive lab store)")
    assert (rig.finish().result, len(rig.steps)) == (Result.SUCCEEDED, 2)


@pytest.mark.parametrize(
    "more",
    [GUARDED, GUARDED + "(roam () :skills ((errand lab) (roam2))) (roam2 () :skills ((roam)))"],
)
def test_a_skill_that_only_a_guarded_one_calls_is_never_planned_with(more):
    rig = driving(more)
    assert (rig.finish().result, rig.steps) == (Result.FAILED, [])
    assert not any(cycle.plan_wanted for cycle in rig.cycles)


def test_the_domain_or_the_task_may_offer_it():
    for rig in (driving(GUARDED + "(:plan-with drive)"), driving(GUARDED, skills=["drive"])):
        assert rig.finish().result is Result.SUCCEEDED


def test_a_plan_keeps_to_the_arguments_that_the_task_gives_its_skills():
    rig = driving(skills=["(drive hall ?to)", "(drive ?from yard)", *DETOUR[1:]])
    assert (rig.finish().result, rig.steps[1:]) == (Result.SUCCEEDED, DETOUR)


def test_it_plans_again_when_the_remainder_no_longer_applies():
    rig = driving()
    rig.until_started("(drive hall lab)")
    rig.set("d2", state="shut")
    assert (rig.finish().result, rig.steps[1:]) == (Result.SUCCEEDED, DETOUR)


def test_it_plans_around_a_step_that_keeps_failing():
    rig = driving()
    rig.actuator.finish = lambda s: Status.ABORTED if s.step == "(drive lab store)" else rig.act(s)
    assert (rig.finish().result, rig.steps[4:]) == (Result.SUCCEEDED, DETOUR)


def test_a_reload_that_withdraws_the_offer_ends_the_plan():
    rig = driving(GUARDED + "(:plan-with drive)")
    rig.until_started("(drive hall lab)")
    rig.ask(Reload(parse_domain(TEXT + GUARDED)))
    assert (rig.finish().result, len(rig.steps)) == (Result.FAILED, 1)


@pytest.mark.parametrize(("seconds", "steps"), [(50, 2), (10.5, 2), (8, 1)])
def test_one_slow_step_to_the_goal_gives_way_to_a_quicker_plan(seconds, steps):
    rig = driving(f"(fly () :action ((*drive store)) :adds ((at store)) :duration {seconds})")
    assert (rig.finish().result, len(rig.steps)) == (Result.SUCCEEDED, steps)


def test_a_plan_through_a_heavy_penalty_is_not_started():
    rig = driving("(danger () :positives ((at lab)) :reward -5000)")
    assert ("has no value above 0" in rig.finish().reason, rig.steps) == (True, [])


def test_a_maintained_task_asks_again_only_when_beliefs_change():
    rig = driving(maintain=True)
    rig.set("d1", state="shut")
    assert "no plan exists" in rig.tick(100).idle
    assert len({cycle.plan_wanted.id for cycle in rig.cycles if cycle.plan_wanted}) == 1
    rig.set("d1", state="open")
    rig.until(lambda cycle: cycle.idle == "the goal holds")


def test_without_the_planner_the_reason_says_how_to_add_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "kairos", None)
    assert "pip install kairos-planner" in driving().finish().reason
    assert driving(goal=["(at lab)"]).finish().result is Result.SUCCEEDED


def stuck(**settings):
    scene = " ".join([f"(pigeon p{i})" for i in range(21)] + [f"(hole h{i})" for i in range(20)])
    rig = Rig(scene, parse_domain(HARD), **settings)
    return rig.assign(goal=[f"(housed p{i})" for i in range(21)])


@pytest.mark.parametrize(
    ("settings", "limit"),
    [({"plan_time": 0.5}, "plan_time"), ({"plan_time": 100, "plan_memory": 50}, "plan_memory")],
)
def test_each_limit_has_a_reason_of_its_own(settings, limit):
    # Like a node, a fresh process has never run the planner itself. After that a fork would ignore the limit.
    code = (
        f"import runpy; print(runpy.run_path({__file__!r})['stuck'](**{settings}).finish().reason)"
    )
    reason = subprocess.check_output([sys.executable, "-c", code], cwd=ROOT / "test", text=True)
    assert f"no plan was found within {limit}" in reason


def test_a_cancel_kills_the_planner():
    rig = stuck(plan_time=1000)
    rig.planning.requests = list
    rig.until(lambda cycle: cycle.plan_wanted)
    process = max(multiprocessing.active_children(), key=lambda child: child.pid)
    rig.ask(Withdraw("task"))
    assert rig.finish().result is Result.CANCELLED
    process.join(30)
    assert process.exitcode == -9


def test_a_plan_has_no_step_whose_requirements_are_unmet():
    text = TEXT.replace(":action", ":requires ((not (slow ?from ?to))) :action")
    text += "(slow (?a ?b) :percepts ((door d2 a ?a b ?b))) (:plan-with drive)" + GUARDED
    rig = Rig(SCENE, parse_domain(text))
    rig.assign(goal=["(at store)"]).finish()
    assert rig.steps[1:] == DETOUR


def test_plans_that_go_in_circles_end_the_task():
    """The domain does not say that one switch turns the other off."""
    text = """(lit (?lamp) :percepts ((switch s at ?lamp))) (warm (?lamp) :percepts ((switch s was ?lamp)))
    (flip (?lamp) :percepts ((lamp ?lamp)) :action ((*flip ?lamp)) :adds ((lit ?lamp)))
    (never () :conds ((warm a)) :skills ((flip a))) (both () :positives ((lit a) (lit ?b)) :percepts ((lamp ?b shade 1)))
    (:plan-with flip)"""
    rig = Rig("(switch s at none) (lamp a) (lamp b shade 1)", parse_domain(text))
    rig.actuator.finish = lambda start: rig.set("s", at=start.arguments[0]) or Status.SUCCEEDED
    assert "plans have led back to the same beliefs" in rig.assign(goal="(both)").finish().reason


def test_a_dry_run_shows_the_whole_plan():
    assert (
        "of (plan), and then (drive lab store)" in driving(settings={"dry_run": True}).tick(10).idle
    )
