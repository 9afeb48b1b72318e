"""A guard halts the steps under its skill. The referee checks every start and cancel of these worlds."""

import logging
from collections import Counter

import pytest
from door import try_run

from icarus_ros.api import Executive, Percept
from icarus_ros.cognition.attempts import Status, Verdict
from icarus_ros.cognition.scene import Unseen
from icarus_ros.explanation.narration import Narrator
from icarus_ros.explanation.why_skill import Explainer
from icarus_ros.language.domain import parse_domain
from support.rig import Rig
from support.scripted import play

CELL = """
(shut () :percepts ((door ?door open 0)))
(filled (?kit) :percepts ((kit ?kit have 1)) :reward 10)
(swept () :remembered true :reward 1)
(prepare (?kit) :action ((*prepare ?kit)) :duration 2)
(pick (?kit) :percepts ((kit ?kit)) :guard ((shut)) :action ((*pick ?kit)) :adds ((filled ?kit)) :duration 4)
(fill (?kit) :percepts ((kit ?kit)) :skills ((prepare ?kit) (pick ?kit)))
"""
SWEEP = "(sweep () :action ((*sweep)) :adds ((swept)) :duration 3)"
CLOSE = "(close () :action ((*close)) :adds ((shut)) :duration 1)"
WORLD = """
scene: (door guard open 0) (kit k1 have 0) (kit k2 have 1)
actions: {"*pick": {sets: {$1.have: 1}}}
"""
GOAL = 'goal: ["(filled k1)"]\n'
BOTH = "skills: [fill, sweep]\n"
OPENS = "{at: 4, sets: {guard.open: 1}}"


def opened(seconds, *more):
    shuts = f"{{at: {4 + seconds}, sets: {{guard.open: 0}}}}"
    return f"events: [{', '.join([OPENS, shuts, *more])}]\n"


def steps(*texts):
    return f"expect: {{steps: ['{' '.join(texts)}']}}\n"


def test_a_door_at_random_moments_changes_nothing_but_the_time():
    total = Counter()
    for seed in range(16):
        total.update(try_run(seed))
    assert total["tasks that succeeded"] == 16
    assert min(total["halted"], total["steps of plans"]) > 16
    for fault in ("starts while open", "late cancels", "failed", "runs with other estimates"):
        assert total[fault] == 0


@pytest.mark.parametrize("seconds", [0.1, 10, 1000])
@pytest.mark.parametrize("task", [GOAL, "intention: (fill k1)\n", "skills: [fill]\n"])
def test_a_halted_tree_goes_on_where_it_was(tmp_path, seconds, task):
    story = play(tmp_path, WORLD + task + opened(seconds) + steps("(prepare k1) (pick k1)"), CELL)
    assert "4.0 cancelling (pick k1): (shut) is false, guard's open is 1" in story
    assert "(pick k1) halted" in story


@pytest.mark.parametrize(
    "event",
    ["agent: pause, for: 20", "agent: reload", "stops: percepts, for: 20", "hides: guard, for: 30"],
)
def test_a_halt_outlasts_other_troubles(tmp_path, event):
    events = opened(10, f"{{at: 6, {event}}}")
    play(tmp_path, WORLD + GOAL + events + steps("(prepare k1) (pick k1)"), CELL)


def test_the_timeouts_reason_begins_with_the_guard(tmp_path):
    story = play(
        tmp_path, f"{WORLD}{GOAL}timeout: 30\nevents: [{OPENS}]\nexpect: {{result: failed}}", CELL
    )
    assert (
        "30.0 s: halted: (shut) is false, guard's open is 1, not 0; the task's 30 s ran out"
        in story
    )


@pytest.mark.parametrize(
    ("event", "cause"),
    [
        ("hides: guard", "guard is missing"),
        ("stops: percepts", "the percepts are more than 1 s old"),
    ],
)
def test_a_guard_that_cannot_be_checked_halts_its_step_and_the_task_waits(tmp_path, event, cause):
    story = play(tmp_path, f"{WORLD}{GOAL}events: [{{at: 4, {event}, for: 200}}]", CELL)
    assert f"cancelling (pick k1): (shut) cannot be checked, {cause}" in story


@pytest.mark.parametrize("events", [opened(30), "events: [{at: 4, hides: guard, for: 30}]\n"])
def test_other_work_is_done_meanwhile_and_no_step_is_repeated(tmp_path, events):
    play(tmp_path, WORLD + BOTH + events + steps("(prepare k1) (sweep) (pick k1)"), CELL + SWEEP)


def test_a_tree_that_is_free_to_run_comes_before_a_better_one_that_would_wait(tmp_path):
    world = WORLD.replace("open 0", "open 1") + "events: [{at: 20, sets: {guard.open: 0}}]\n"
    story = play(tmp_path, world + BOTH + steps("(sweep) (prepare k1) (pick k1)"), CELL + SWEEP)
    assert "5.2 (prepare k1) succeeded" in story


@pytest.mark.parametrize(
    "way",
    ["(fill (?kit) :percepts ((kit ?kit)) :skills ((close) (pick ?kit)) :conds ((not (shut))))",
     "(:plan-with close pick)"],
)  # fmt: skip
def test_a_skill_that_makes_the_guard_true_is_used(tmp_path, way):
    world = WORLD.replace("}}}", '}}, "*close": {sets: {guard.open: 0}}}') + f"events: [{OPENS}]\n"
    play(tmp_path, world + GOAL + steps("(prepare k1) (close) (pick k1)"), CELL + CLOSE + way)


def test_a_plan_is_made_while_the_door_is_open_and_does_not_break_its_own_guard(tmp_path):
    domain = """
    (shut () :percepts ((door ?door open 0)))
    (lidded () :remembered true) (filled () :remembered true)
    (lid () :action ((*lid)) :adds ((lidded)) :duration 1)
    (pour () :guard ((shut) (not (lidded))) :action ((*pour)) :adds ((filled)))
    """
    world = """
scene: (door guard open 1)
goal: ["(lidded) (filled)"]
events: [{at: 100, sets: {guard.open: 0}}]
"""
    assert "idle: halted: (shut) is false" in play(tmp_path, world + steps("(pour) (lid)"), domain)


def test_a_goal_that_no_open_door_explains_still_fails(tmp_path):
    world = WORLD.replace("open 0", "open 1") + 'goal: ["(swept)"]\nskills: [pick]\n'
    world = world.replace("(kit k1 have 0)", "")
    play(tmp_path, world + "expect: {result: failed, reason: no plan exists, within: 5}", CELL)


def test_a_step_is_not_planned_with_if_its_callers_guard_is_about_another_object(tmp_path):
    domain = """
    (safe (?cell) :percepts ((cell ?cell safe 1)))
    (a () :remembered true) (b () :remembered true)
    (make-a () :action ((*a)) :adds ((a)))
    (make-b () :action ((*b)) :adds ((b)))
    (work (?cell) :percepts ((cell ?cell)) :guard ((safe ?cell)) :skills ((make-a)))
    (:plan-with make-a make-b)
    """
    world = 'scene: (cell c safe 0)\ngoal: ["(a) (b)"]\n'
    play(
        tmp_path,
        world + "expect: {result: failed, attempts: 0, reason: a plan may not use make-a}",
        domain,
    )


def test_a_guard_follows_its_object_into_a_plan(tmp_path):
    domain = """
    (safe (?cell) :percepts ((cell ?cell safe 1)))
    (clean (?cell) :remembered true)
    (wipe (?what) :percepts ((cell ?what)) :action ((*wipe ?what)) :adds ((clean ?what)))
    (inner (?x) :skills ((wipe ?x)))
    (work (?cell) :guard ((safe ?cell)) :skills ((inner ?cell)))
    (:plan-with wipe)
    """
    world = """
scene: (cell c1 safe 0) (cell c2 safe 1)
goal: ["(clean c1) (clean c2)"]
events: [{at: 50, sets: {c1.safe: 1}}]
expect: {never: ["(doing (wipe ?cell)) (not (safe ?cell))"], attempts: 2}
"""
    play(tmp_path, world, domain)


def picking():
    rig = Rig(
        "(door guard open 0) (kit k1 have 0)",
        parse_domain(CELL.replace(":adds ((filled ?kit))", "")),
    )
    rig.actuator.drains = 30
    rig.assign(intention="(pick k1)").until_started("(pick k1)")
    return rig


def test_an_abort_by_the_robots_own_interlock_is_a_halt_though_the_frame_comes_later():
    rig = picking()
    rig.actuator.finish = lambda start: Status.ABORTED
    rig.tick(28)
    rig.blind = True
    rig.tick(4)
    rig.set("guard", open=1.0)
    rig.blind = False
    assert rig.next_attempt().verdict is Verdict.HALTED
    assert not rig.estimates.tallies


def test_a_stopped_step_whose_seen_effect_came_early_may_have_worked_and_no_more():
    domain = CELL.replace(":adds ((filled ?kit))", ":adds ((filled ?kit) (swept))")
    rig = Rig("(door guard open 0) (kit k1 have 0)", parse_domain(domain))
    rig.actuator.drains = 30
    rig.assign(intention="(pick k1)").until_started("(pick k1)")
    rig.set("k1", have=1.0)
    rig.tick(5)
    rig.set("guard", open=1.0)
    assert rig.next_attempt().verdict is Verdict.LOST
    cycle = rig.tick()
    assert "(swept)" not in cycle.beliefs.texts()
    assert "tell (swept) if it did" in str(*cycle.unsure)


def test_a_step_that_may_have_worked_is_asked_about_at_once_and_under_now():
    rig = Rig("(door guard open 0)", parse_domain(CELL + SWEEP))
    rig.actuator.finish = lambda start: Status.UNKNOWN
    rig.assign(intention="(sweep)").until_started("(sweep)")
    cycle = next(each for each in iter(rig.tick, None) if each.attempts)
    question = str(*cycle.unsure)
    assert (logging.WARNING, question) in Narrator().tell(cycle)
    rig.finish()
    assert question in Explainer.of(rig.agent, rig.tick()).answer("now")


def test_an_abort_with_the_guard_true_is_a_failure():
    rig = picking()
    rig.actuator.finish = lambda start: Status.ABORTED
    assert rig.next_attempt().verdict is Verdict.FAILED


def test_a_hidden_door_cannot_be_checked():
    rig = picking()
    rig.unseen = {"guard": Unseen(True, "behind the arm", rig.time, False)}
    assert "cannot be checked, guard is hidden" in rig.tick().cancels[0].reason


def test_why_names_the_guard():
    with Executive(CELL, {"prepare": print, "pick": print}, dry_run=True) as executive:
        executive.assign(goal="(filled k1)")
        for _ in range(5):
            executive.step(
                [Percept("door", "guard", {"open": 1}), Percept("kit", "k1", {"have": 0})]
            )
        assert "but a :guard halts (pick k1): (shut) is false" in executive.why("(fill k1)")


def test_a_skill_of_the_task_shuts_the_door_though_no_plan_could_reach_the_goal(tmp_path):
    world = WORLD.replace("}}}", '}}, "*close": {sets: {guard.open: 0}}}') + f"events: [{OPENS}]\n"
    play(tmp_path, world + GOAL + steps("(prepare k1) (close) (pick k1)"), CELL + CLOSE)


def test_nothing_starts_on_a_guard_that_a_lost_step_may_have_made_false(tmp_path):
    domain = """
    (wet () :remembered true :reward 9) (welded () :remembered true :reward 1)
    (flood () :action ((*flood)) :adds ((wet)))
    (weld () :guard ((not (wet))) :action ((*weld)) :adds ((welded)))
    """
    world = """
skills: [flood, weld]
events: [{at: 1, loses: flood}]
expect: {result: failed, attempts: 1, reason: (flood) may have worked}
"""
    play(tmp_path, world, domain)


@pytest.mark.parametrize(
    ("event", "cause"),
    [
        ("sets: {front.angle: error}", "front's angle is the word 'error', and no number"),
        ("removes: front", "front is not perceived"),
    ],
)
def test_a_negated_guard_does_not_hold_for_want_of_a_reading(tmp_path, event, cause):
    domain = """
    (ajar (?door) :percepts ((door ?door angle ?angle)) :tests ((> ?angle 1))) (done () :remembered true)
    (work () :guard ((not (ajar front))) :action ((*work)) :adds ((done)))
    """
    world = f"scene: (door front angle 0) (lamp l)\ngoal: [(done)]\ntimeout: 30\nevents: [{{at: 1, {event}}}]\n"
    story = play(tmp_path, world + "expect: {result: failed, attempts: 1}", domain)
    assert f"30.0 s: halted: (not (ajar front)) cannot be checked, {cause}" in story


def test_the_door_is_shut_as_often_as_it_opens(tmp_path):
    openings = ", ".join(f"{{at: {time}, sets: {{guard.open: 1}}}}" for time in range(4, 28, 4))
    world = (
        WORLD.replace("}}}", '}}, "*close": {sets: {guard.open: 0}}}') + f"events: [{openings}]\n"
    )
    play(
        tmp_path, world + GOAL + steps("(prepare k1)", *["(close)"] * 6, "(pick k1)"), CELL + CLOSE
    )
