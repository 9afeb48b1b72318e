"""Remembered concepts, removed objects, and goals with negations and variables."""

import pytest

from icarus_ros.cognition.attempts import Status
from icarus_ros.cognition.cycle import Reload, Result
from icarus_ros.language.domain import parse_domain
from support.rig import Rig
from support.workshop import TEXT, Workshop


def test_an_effect_that_no_sensor_reports_is_remembered_on_the_servers_word():
    rig = Workshop().assign(goal=["(swept hall)"], skills=["sweep"])
    assert (rig.finish().result, rig.remembered) == (Result.SUCCEEDED, {"(swept hall)"})


@pytest.mark.parametrize("status", [Status.ABORTED, Status.UNKNOWN])
def test_a_failed_or_lost_attempt_changes_no_memory(status):
    rig = Workshop().assign(goal=["(swept hall)"], skills=["sweep"])
    rig.actuator.finish = lambda start: status
    assert (rig.finish().result, rig.remembered) == (Result.FAILED, set())


def test_perceivable_effects_decide_whether_the_others_are_remembered():
    rig = Workshop(
        parse_domain(TEXT.replace(":adds ((lit ?oven))", ":adds ((lit ?oven) (swept ?oven))"))
    )
    rig.actuator.finish = lambda start: Status.SUCCEEDED
    assert (rig.assign(intention="(light o)").finish().result, rig.remembered) == (
        Result.FAILED,
        set(),
    )


def test_memory_may_be_of_unperceived_objects_and_survives_a_reload():
    rig = Workshop().tell("(baked spelt)", "(swept attic)")
    rig.tick(5)
    rig.tell("(not (swept attic))").ask(Reload(parse_domain(TEXT + "(spare ())")))
    assert [text for text in rig.tick(5).beliefs.texts() if text[1] in "bs"] == [
        "(baked spelt)",
        "(spare)",
    ]


def test_a_goal_with_a_variable_holds_of_some_object():
    rig = Workshop().assign(goal=["(swept ?any)"], skills=["sweep"])
    assert (rig.finish().result, rig.steps) == (Result.SUCCEEDED, ["(sweep hall)"])


def test_a_negated_goal_is_reached_by_removing_an_object():
    rig = Workshop().assign(goal=["(not (litter c2))"], skills=["eat"])
    assert (rig.finish().result, rig.verdicts) == (Result.SUCCEEDED, [("(eat c2)", "succeeded")])


def test_an_object_that_stays_has_not_been_removed():
    rig = Workshop().assign(intention="(eat c1)")
    rig.actuator.finish = lambda start: Status.SUCCEEDED
    assert "expected c1 to be gone" in rig.next_attempt().reason


@pytest.mark.parametrize("concept", ["litter", "swept"])
def test_a_negation_does_not_hold_for_want_of_a_misspelt_object(concept):
    ending = Workshop().assign(goal=[f"(not ({concept} c9))"], skills=["eat"]).finish()
    assert (ending.result, "not perceived: c9" in ending.reason) == (Result.FAILED, True)


def test_a_goal_that_negates_what_it_implies_moves_nothing():
    rig = Workshop().assign(goal=["(swept hall)", "(not (swept ?any))"])
    assert ("can never hold" in rig.finish().reason, rig.steps) == (True, [])


def test_one_frame_without_an_object_does_not_remove_it():
    rig = Workshop(parse_domain(TEXT.replace("(litter (?crumb) :percepts ((crumb ?crumb)))", "")))
    rig.actuator.finish = lambda start: Status.SUCCEEDED
    rig.assign(intention="(eat c1)").until(lambda cycle: cycle.step and not rig.actuator.goals)
    crumb = rig.objects.pop("c1")
    rig.tick()
    rig.objects["c1"] = crumb
    assert rig.next_attempt().verdict.value == "failed"


def test_an_object_that_is_gone_after_an_abort_is_not_taken_for_removed():
    rig = Workshop().assign(intention="(eat c1)")
    rig.actuator.finish = lambda start: rig.act(start) and Status.ABORTED
    assert rig.next_attempt().verdict.value == "lost"


def test_a_lost_step_that_leaves_no_trace_is_not_tried_again():
    rig = Workshop().assign(goal=["(swept hall)"], skills=["sweep"])
    rig.actuator.finish = lambda start: Status.UNKNOWN
    assert ("may have worked" in rig.finish().reason, rig.steps) == (True, ["(sweep hall)"])


def test_a_step_clears_all_that_is_remembered_of_a_kind():
    rig = Workshop(parse_domain(TEXT + "(spill () :action ((*air)) :clears ((swept ?floor)))"))
    rig.tell("(swept hall)", "(swept attic)", "(baked rye)").assign(intention="(spill)").finish()
    assert rig.remembered == {"(baked rye)"}


KETTLE = parse_domain("""
(filled () :percepts ((kettle ?k water 1)))
(hot () :percepts ((kettle ?k heat 1)))
(boiled () :remembered true)
(poured () :remembered true)
(fill () :action ((*fill)))
(heat () :action ((*heat)) :adds ((hot)))
(pour () :conds ((boiled)) :action ((*pour)) :adds ((poured)))
(warm () :skills ((heat)) :adds ((boiled)))
(boil () :skills ((fill) (heat)) :adds ((boiled)))
(brew () :skills ((boil) (pour)))
(steep () :skills ((fill) (fill) (warm) (pour)))
(reuse () :skills ((warm) (pour)))
""")


def kettle(heat=0, **task):
    rig = Rig(f"(kettle k water 0 heat {heat})", KETTLE, plan_time=0).assign(**task)
    rig.actuator.drains = 10
    return rig


@pytest.mark.parametrize(
    ("task", "steps"),
    [
        ({"goal": ["(boiled)"], "skills": ["boil"]}, ["(fill)"]),
        ({"intention": "(boil)"}, ["(fill)"]),
        ({"goal": ["(poured)"], "skills": ["brew"]}, ["(fill)", "(pour)"]),
        ({"intention": "(steep)"}, ["(fill)", "(fill)", "(pour)"]),
    ],
    ids=str,
)
def test_a_skill_whose_last_step_comes_true_by_itself_is_remembered_as_done(task, steps):
    rig = kettle(**task)
    rig.until_started("(fill)")
    rig.set("k", heat=1)
    assert (rig.finish().result, rig.steps) == (Result.SUCCEEDED, steps)
    assert ("boiled", ()) in rig.agent.memory.facts


def test_a_subskill_that_needs_no_step_from_the_start_is_remembered_as_done():
    rig = kettle(heat=1, goal=["(poured)"], skills=["reuse"])
    assert (rig.finish().result, rig.steps) == (Result.SUCCEEDED, ["(pour)"])


def test_a_subskill_is_not_remembered_as_done_if_its_step_is_needed_again_when_its_turn_comes():
    rig = kettle(heat=1, intention="(steep)")
    rig.until_started("(fill)")
    rig.set("k", heat=0)
    rig.until_started("(heat)")
    assert not rig.agent.memory.facts


def test_a_skill_is_not_remembered_as_done_on_the_last_word_of_a_missing_object():
    rig = kettle(intention="(boil)")
    rig.until_started("(fill)")
    rig.set("k", heat=1, unseen=True)
    assert rig.tick(30).idle == "waiting to see k before saying that (boil) is done"
    assert not rig.agent.memory.facts
    rig.set("k", heat=1)
    assert (rig.finish().result, rig.steps) == (Result.SUCCEEDED, ["(fill)"])


@pytest.mark.parametrize(
    "task", [{"intention": "(warm)"}, {"goal": ["(boiled)"], "skills": ["warm"]}]
)
def test_a_whole_tree_that_needs_no_step_is_remembered_as_done(task):
    rig = kettle(heat=1, **task)
    assert (rig.finish().result, rig.steps) == (Result.SUCCEEDED, [])
    assert rig.agent.memory.facts == {("boiled", ())}


@pytest.mark.parametrize(
    ("status", "verdict"),
    [(Status.SUCCEEDED, "succeeded"), (Status.ABORTED, "failed"), (Status.CANCELED, "cancelled")],
)
def test_an_effect_that_held_before_a_step_does_not_overrule_its_server(status, verdict):
    domain = parse_domain(
        "(up () :percepts ((spindle ?s up 1))) (drilled () :remembered true)"
        "(drill () :action ((*drill)) :adds ((drilled) (up)))"
    )
    rig = Rig("(spindle s up 1)", domain).assign(goal=["(drilled)"])
    rig.actuator.finish = lambda start: status
    assert rig.next_attempt().verdict.value == verdict
    assert bool(rig.agent.memory.facts) == (status is Status.SUCCEEDED)
