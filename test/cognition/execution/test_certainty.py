"""What may rest on a seen, a hidden and a missing object."""

import math
from types import SimpleNamespace

import pytest

from icarus_ros.cognition.attempts import Verdict
from icarus_ros.cognition.cycle import Pause, Result
from icarus_ros.cognition.scene import Unseen
from icarus_ros.explanation.narration import Narrator
from icarus_ros.explanation.why_skill import Explainer
from icarus_ros.language.domain import parse_domain
from icarus_ros.replay.inputs import read_inputs, write_inputs
from support.rig import BLOCKS, Rig, table

HIDDEN = Unseen(True, "behind x")
MISSING = Unseen(False, "not detected")


def test_a_goal_may_rest_on_a_hidden_object():
    rig = table(a=(0.4, 1), b=(0.4, 0))
    rig.unseen["b"] = HIDDEN
    assert rig.assign(goal=["(on a b)"]).finish().result is Result.SUCCEEDED
    assert not rig.steps


@pytest.mark.parametrize(
    ("task", "missing"),
    [
        ({"goal": ["(on a b)"]}, "a"),
        ({"goal": ["(on a b)"]}, "b"),
        ({"goal": ["(hand-empty)"]}, "h"),
        ({"intention": "(puton a b)"}, "a"),
        ({"rewards": {"on": 10}}, "a"),
    ],
)
def test_no_success_rests_on_a_missing_object_and_nothing_is_undone_for_it(task, missing):
    rig = table(a=(0.4, 1), b=(0.4, 0))
    rig.unseen[missing] = MISSING
    ending = rig.assign(**task).finish()
    assert ending.result is Result.FAILED
    assert f"{missing} is missing (not detected)" in ending.reason
    assert not rig.steps


def test_a_success_that_waits_for_an_object_comes_once_it_is_seen():
    rig = table(a=(0.4, 1), b=(0.4, 0)).assign(goal=["(on a b)"])
    rig.unseen["a"] = MISSING
    assert rig.tick(10).idle.startswith("waiting to see a before saying that the goal holds")
    rig.unseen.clear()
    assert rig.finish().result is Result.SUCCEEDED


def test_a_missing_object_that_has_no_part_in_it_holds_up_nothing():
    rig = table(a=(0.4, 0), b=(0.6, 0), c=(0.2, 0))
    rig.unseen["c"] = MISSING
    assert rig.assign(goal=["(on a b)"]).finish().result is Result.SUCCEEDED
    assert rig.steps == ["(pickup a)", "(stack a b)"]


def test_a_goal_that_the_newest_frame_disputes_is_not_claimed():
    rig = table(a=(0.4, 1), b=(0.4, 0)).assign(goal=["(on a b)"])
    rig.set("a", x=0.6, z=0.02)
    assert rig.finish().attempts == 2


@pytest.mark.parametrize("task", [{"rewards": {"on": 10}}, {"goal": ["(hand-empty)"]}])
def test_no_task_succeeds_on_an_empty_scene(task):
    rig = Rig(domain=BLOCKS)
    rig.objects.clear()
    assert rig.assign(**task).finish().result is Result.FAILED


@pytest.mark.parametrize("state", [HIDDEN, MISSING])
def test_only_a_seen_object_is_grasped(state):
    rig = table(a=(0.4, 0), b=(0.6, 0)).assign(goal=["(on a b)"])
    rig.unseen["a"] = state
    assert rig.tick(10).idle == f"waiting to see a before (pickup a): a is {state}"
    assert (rig.finish().result, rig.steps) == (Result.FAILED, [])


@pytest.mark.parametrize(("state", "steps"), [(HIDDEN, 2), (MISSING, 0)])
def test_a_block_is_taken_to_a_hidden_base_but_not_even_lifted_for_a_missing_one(state, steps):
    rig = table(a=(0.4, 0), b=(0.6, 0)).assign(goal=["(on a b)"])
    rig.unseen["b"] = state
    rig.finish()
    assert len(rig.steps) == steps


def test_nothing_is_pulled_from_under_a_missing_object():
    rig = table(a=(0.4, 1), b=(0.4, 0)).assign(goal=["(holding b)"])
    rig.unseen["a"] = MISSING
    assert (rig.finish().result, rig.steps) == (Result.FAILED, [])


def test_a_step_set_aside_for_an_unseen_object_is_taken_up_as_soon_as_that_is_seen():
    rig = table(a=(0.4, 0), b=(0.6, 0)).assign(goal=["(on a b)"], maintain=True)
    rig.unseen["a"] = MISSING
    rig.until(lambda cycle: "a stayed unseen" in cycle.idle)
    rig.unseen.clear()
    assert rig.tick().step == "(pickup a)"


@pytest.mark.parametrize(
    ("state", "verdict"), [(HIDDEN, Verdict.SUCCEEDED), (MISSING, Verdict.LOST)]
)
def test_a_verdict_may_rest_on_a_hidden_object_but_not_on_a_missing_one(state, verdict):
    rig = table(a=(0.4, 0), b=(0.6, 0)).assign(goal=["(on a b)"])
    rig.until_started("(stack a b)")
    rig.unseen["b"] = state
    assert rig.next_attempt().verdict is verdict


def test_nothing_starts_on_the_last_word_of_a_hand_that_is_missing():
    rig = table(a=(0.4, 0), b=(0.6, 0)).assign(goal=["(on a b)"])
    rig.unseen["h"] = MISSING
    assert rig.tick(10).idle.startswith("waiting to see h before (pickup a)")


def test_the_log_and_why_give_an_objects_state_and_what_hides_it():
    rig = table(a=(0.4, 1), b=(0.4, 0))
    narrator = Narrator()
    for state, cycles in ((MISSING, 3), (HIDDEN, 30)):
        rig.unseen["b"] = state
        explainer = Explainer.of(rig.agent, rig.tick(cycles))
    assert all("b is hidden (behind x)" in explainer.answer(text) for text in ("b", "(on a b)"))
    rig.unseen.clear()
    rig.tick()
    lines = [line for cycle in rig.cycles for _, line in narrator.tell(cycle)]
    assert lines == ["idle: there is no task", "b is hidden (behind x)", "b is seen again"]


@pytest.mark.parametrize("cause", ["r is missing", "the percepts are more than 1 s old"])
def test_a_step_whose_requirements_can_no_longer_be_checked_is_stopped(cause):
    rig = Rig().assign(intention="(go lab)")
    rig.actuator.drains = 150
    rig.until_started("(drive hall lab)")
    rig.unseen = {"r": MISSING}
    rig.blind = cause != "r is missing"
    attempt = rig.next_attempt()
    assert (attempt.verdict, attempt.end - attempt.start < 3) == (Verdict.LOST, True)
    assert attempt.reason.startswith(f"its :requires cannot be checked: {cause}")


def test_waiting_to_judge_a_step_has_a_reason_and_an_object_that_leaves_is_told_of():
    rig = table(a=(0.4, 0), b=(0.6, 0), c=(0.2, 0)).assign(goal=["(on a b)"])
    narrator = Narrator()
    rig.until_started("(stack a b)")
    rig.unseen["a"] = MISSING
    del rig.objects["c"]
    assert (
        rig.tick(20).idle == "to judge (stack a b), waiting to see a: a is missing (not detected)"
    )
    assert "c is gone" in [line for cycle in rig.cycles for _, line in narrator.tell(cycle)]


SMOKE = """
(alarm () :percepts ((sensor ?s smoke 1)))
(smoking (?s) :percepts ((sensor ?s smoke 1)))
(quiet (?s) :percepts ((sensor ?s smoke 0)))
(too-near () :percepts ((sensor ?s x ?x)) :tests ((< ?x 0)))
(loud () :percepts ((sensor ?s)) :negatives ((quiet ?s)))
(weld () %s :action ((*weld)))
(spot-weld () :action ((*weld)))
(seam () %s :skills ((spot-weld)))
"""


@pytest.mark.parametrize("skill", ["(weld)", "(seam)"])
@pytest.mark.parametrize(
    ("conds", "waits"),
    [
        ("(not (alarm))", True),
        ("(not (smoking ?any))", True),
        ("(not (smoking s2))", True),
        ("(not (too-near))", True),
        ("(not (loud))", True),
        ("(quiet s2)", True),
        ("(not (smoking s1))", False),
        ("(quiet ?some)", False),
    ],
)
def test_a_step_waits_for_each_missing_sensor_that_could_deny_its_conditions(skill, conds, waits):
    field = f":conds ({conds})"
    scene = "(sensor s1 smoke 0 x 1) (sensor s2 smoke 0 x 2)"
    rig = Rig(scene, parse_domain(SMOKE % (field, field))).assign(intention=skill)
    rig.unseen["s2"] = MISSING
    rig.tick(20)
    assert bool(rig.steps) != waits
    rig.unseen.clear()
    rig.tick(20)
    assert len(rig.steps) == 1


def test_a_bin_that_holds_something_does_not_keep_a_hopeless_task_open():
    domain = parse_domain("(contains (?b ?x) :percepts ((bin ?b holds ?x)))")
    rig = Rig("(bin b holds something)", domain).assign(goal=["(contains b nothing)"])
    assert rig.finish().result is Result.FAILED


WELD = parse_domain("""
(alarm () :percepts ((sensor ?s smoke ?level)) :tests ((> ?level 0.5)))
(weld () :requires ((not (alarm))) :action ((*weld)))
(tack () :action ((*weld)))
(seam () :conds ((not (alarm))) :skills ((tack) (tack)))
""")


def welder(skill="(weld)"):
    return Rig("(sensor s smoke 0 heat 0)", WELD, patience=30).assign(intention=skill)


@pytest.mark.parametrize(
    ("values", "starts"),
    [
        ({"smoke": math.nan}, False),
        ({"smoke": -math.inf}, False),
        ({"smoke": math.inf}, True),
        ({"heat": math.nan}, True),
    ],
    ids=str,
)
def test_a_sensor_with_no_reading_gives_no_all_clear(values, starts):
    rig = welder()
    rig.set("s", **values)
    idle = rig.tick(5).idle
    assert bool(rig.steps) == starts
    assert starts or idle == "waiting to see s before (weld): s has no number for smoke"
    recorded = read_inputs(SimpleNamespace(inputs=write_inputs(rig.cycles[-1]))).snapshot.scene
    assert recorded.unknown_values == rig.scene.unknown_values


def test_a_step_is_stopped_when_the_sensor_of_its_requirement_has_no_reading():
    rig = welder()
    rig.actuator.drains = 100
    rig.until_started("(weld)")
    rig.set("s", smoke=math.nan)
    assert rig.next_attempt().reason.endswith("cannot be checked: s has no number for smoke")


def test_nothing_is_pulled_from_under_a_block_of_unknown_height():
    rig = table(a=(0.4, 1), b=(0.4, 0)).assign(goal=["(holding b)"])
    rig.set("a", height=math.nan)
    assert (rig.finish().result, rig.steps) == (Result.FAILED, [])


def test_nothing_starts_in_the_quiet_frames_of_an_alarm_that_chatters():
    rig = Rig("(sensor s smoke 0)", WELD, patience=30)
    rig.tick(5)
    for frame in range(30):
        rig.set("s", smoke=float(frame % 3 < 2))
        rig.tick()
        if frame == 4:
            rig.assign(intention="(weld)")
    assert not rig.steps


@pytest.mark.parametrize(("done", "resumes"), [(0, False), (1, True)])
def test_a_skills_conditions_count_until_one_of_its_steps_has_succeeded(done, resumes):
    rig = welder("(seam)")
    rig.until(lambda _: len(rig.steps) > done)
    rig.ask(Pause("paused"))
    rig.set("s", smoke=1.0)
    rig.tick(10)
    rig.ask(Pause(""))
    rig.tick(3)
    assert len(rig.steps) == done + 1 + resumes


def test_no_negated_goal_is_reached_by_its_objects_vanishing():
    domain = parse_domain(
        "(open (?d) :percepts ((door ?d open 1)))"
        "(shut (?d) :conds ((open ?d)) :action ((*shut)) :deletes ((open ?d)))"
    )
    rig = Rig("(door d open 1) (wall w)", domain).assign(goal=["(not (open d))"])
    rig.until_started("(shut d)")
    del rig.objects["d"]
    ending = rig.finish()
    assert (ending.result, "not perceived: d" in ending.reason) == (Result.FAILED, True)


def test_no_task_succeeds_on_what_only_the_lack_of_a_hand_makes_true():
    rig = table(a=(0.4, 1), b=(0.4, 0))
    del rig.objects["h"]
    assert rig.assign(goal=["(clear b)"]).finish().result is Result.FAILED
