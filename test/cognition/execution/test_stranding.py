"""No other robot enters where one may have stopped."""

import re
import shutil

import pytest

from icarus_ros.api import Executive, IcarusError
from icarus_ros.learning.memory_file import read_memory
from support import DATA
from support.painter import QUICK, until
from support.spans import Timed

ARMS = """
(done (?arm) :remembered true :reward 1) (parked (?arm) :remembered true) (able (?arm) :remembered true)
(placed (?arm) :percepts ((arm ?arm placed 1)) :reward 1)
(weld (?arm) :conds ((able ?arm)) :uses (?arm zone) :action ((*weld ?arm)) :adds ((done ?arm)) :duration 4)
(place (?arm) :percepts ((arm ?arm)) :uses (?arm zone) :action ((*place ?arm)) :adds ((placed ?arm))
 :duration 4)
(park (?arm) :conds ((able ?arm)) :uses (?arm zone) :action ((*park ?arm)) :adds ((parked ?arm)) :duration 1)
"""
CELL = """
scene: (arm left placed 0) (arm right placed 0)
facts: ["(able left) (able right)"]
actions:
  "*weld": {server: "{$1}/arm"}
  "*park": {server: "{$1}/park"}
  "*place": {server: "{$1}/arm", sets: {$1.placed: 1}}
"""
MISHAPS = ["{at: 2, stops: left/arm, for: 1}", "{at: 2, agent: crash}"]


def welding(*events):
    return f"{CELL}skills: [weld]\nmaintain: true\nevents: [{', '.join(events)}]"


@pytest.mark.parametrize("mishap", MISHAPS)
def test_the_zone_stays_taken_through_a_reload_and_a_crash_until_the_user_frees_it(
    tmp_path, mishap
):
    later = ["{at: 20, agent: reload}", "{at: 30, agent: crash}", "{at: 200, tells: (:free zone)}"]
    run = Timed(tmp_path, welding(mishap, *later), ARMS)
    assert 200 <= run["(weld right)"].start < 201
    assert "halted: (weld left) may have left the robot in the way" in run.story
    assert "so it keeps zone: tell (:free zone) once that is safe" in run.story


@pytest.mark.parametrize("mishap", MISHAPS)
@pytest.mark.parametrize(
    ("told", "steps"),
    [("(done left)", ["(weld right)"]), ("(not (done left))", ["(weld left)", "(weld right)"])],
)
def test_an_answer_about_the_step_lets_the_work_go_on(tmp_path, mishap, told, steps):
    run = Timed(tmp_path, welding(mishap, f"{{at: 20, tells: {told}}}"), ARMS)
    assert run.steps == steps
    assert run["(weld right)"].start >= 20


@pytest.mark.parametrize("mishap", MISHAPS)
def test_another_step_of_the_same_arm_may_bring_it_out(tmp_path, mishap):
    tasks = ["{at: 20, task: {intention: (park left)}}", "{at: 30, task: {goal: [(done right)]}}"]
    assert Timed(tmp_path, welding(mishap, *tasks), ARMS).steps == ["(park left)", "(weld right)"]


@pytest.mark.parametrize(
    ("mishap", "steps"),
    [
        ("{at: 2, stops: left/arm, for: 30}", ["(place left)", "(place right)"]),
        ("{at: 2, agent: crash}", ["(place left)", "(place right)"]),
        ("{at: 2, loses: place}", ["(place right)"]),
        ("{at: 2, agent: crash, for: 9}", ["(place right)"]),
    ],
)
def test_it_recovers_by_itself_once_the_step_is_repeated_or_its_effects_are_seen(
    tmp_path, mishap, steps
):
    world = f"{CELL}goal: [(placed left), (placed right)]\nskills: [place]\nevents: [{mishap}]"
    assert Timed(tmp_path, world, ARMS).steps == steps


VISITS = """
(inside (?arm) :percepts ((arm ?arm in 1))) (visited (?arm) :remembered true :reward 1)
(enter (?arm) :percepts ((arm ?arm)) :uses (zone) :action ((*enter ?arm)) :adds ((inside ?arm)) :duration 2)
(rest (?arm) :uses (zone) :action ((*wait 5)))
(leave (?arm) :conds ((inside ?arm)) :uses (zone) :action ((*leave ?arm)) :deletes ((inside ?arm)) :duration 2)
(visit (?arm) :percepts ((arm ?arm)) :skills ((enter ?arm) (rest ?arm) (leave ?arm)) :adds ((visited ?arm)))
"""


@pytest.mark.parametrize("crash", ["{at: 1, agent: crash, for: 5}", "{at: 4, agent: crash}"])
def test_what_a_tree_keeps_between_its_steps_outlasts_a_crash(tmp_path, crash):
    world = f"""
scene: (arm left in 0) (arm right in 0)
goal: [(visited left)]
actions: {{"*enter": {{sets: {{$1.in: 1}}}}, "*leave": {{sets: {{$1.in: 0}}}}}}
events: [{crash}, {{at: 4.5, task: {{rewards: {{(visited right): 100, (visited left): 1}}}}}}]
expect: {{never: [(inside left) (inside right)], beliefs: [(visited left) (visited right)]}}"""
    run = Timed(tmp_path, world, VISITS)
    assert run["(enter right)"].start >= run["(leave left)"].end


@pytest.mark.parametrize(
    ("second", "mishap"),
    [
        (":uses (oven) :action ((*wait 2))", "{at: 1, loses: load}"),
        (":action ((*close))", "{at: 3, loses: close}"),
    ],
)
def test_what_a_tree_kept_is_free_once_it_has_run_to_its_end(tmp_path, second, mishap):
    domain = f"""
(loaded (?loaf) :percepts ((loaf ?loaf in 1))) (baked (?loaf) :remembered true :reward 1)
(load (?loaf) :uses (oven) :action ((*load ?loaf)) :adds ((loaded ?loaf)) :duration 2)
(finish (?loaf) {second} :repeatable true)
(bake (?loaf) :percepts ((loaf ?loaf)) :skills ((load ?loaf) (finish ?loaf)) :adds ((baked ?loaf)))"""
    world = f"""
scene: (loaf a in 0) (loaf b in 0)
goal: [(baked a), (baked b)]
actions: {{"*load": {{sets: {{$1.in: 1}}}}}}
events: [{mishap}]"""
    run = Timed(tmp_path, world, domain)
    assert "lost" in run.verdicts("(load a)") + run.verdicts("(finish a)")
    assert run["(load b)"].start >= run["(finish a)"].end


WELDS = """
(done (?arm) :remembered true) (able (?arm) :remembered true)
(weld (?arm) :conds ((able ?arm)) :uses (?arm zone) :action ((*weld ?arm)) :adds ((done ?arm)))
"""


def welder(folder, weld):
    options = {"experience": folder / "e.sqlite", "facts": "(able left) (able right)", **QUICK}
    return Executive(WELDS, {"weld": weld}, **options)


def test_a_stored_memory_keeps_the_zone_until_it_is_freed_by_its_name(tmp_path):
    (sample,) = (DATA / "format-4").glob("*.memory.json")
    file = shutil.copy(sample, tmp_path)
    welded = []
    with welder(tmp_path, welded.append) as executive:
        executive.assign(goal="(done right)")
        until(executive, lambda cycle: "tell (:free zone)" in cycle.idle)
        with pytest.raises(IcarusError, match=r"zoen cannot be freed.*left and zone"):
            executive.tell("(:free zoen)")
        assert welded == []
        executive.tell("(:free Zone)")
        until(executive, lambda cycle: cycle.endings)
    assert welded == ["right"]
    assert [each.resources for each in read_memory(tmp_path / file).stranded] == [{"left"}]


def test_freeing_lets_an_urgent_task_suspend_the_one_whose_step_was_lost(tmp_path):
    world = f"""{CELL}goal: [(placed left)]
until: 30
events:
  - {{at: 2, stops: left/arm, for: 20}}
  - {{at: 4, task: {{goal: [(placed right)], queue: true, priority: 1}}}}
  - {{at: 10, tells: (:free zone left)}}"""
    run = Timed(tmp_path, world, ARMS)
    assert 10 <= run["(place right)"].start < 11
    assert "tell (:free left zone)" in run.story
    assert "freed left and zone" in run.story


def test_a_plan_goes_on_with_the_other_arm_only_once_the_zone_is_freed(tmp_path):
    world = f"""{CELL}goal: [(placed left), (placed right)]
events: [{{at: 2, stops: left/arm, for: 30}}, {{at: 15, tells: (:free zone)}}]"""
    run = Timed(tmp_path, world, ARMS.replace(":reward 1", ""))
    assert 15 <= run["(place right)"].start < 16
    assert "(place right): halted: (place left) may have left" in run.story


def test_a_plan_keeps_the_zone_for_a_step_that_a_pause_has_stopped(tmp_path):
    world = f"""{CELL}goal: [(placed left), (placed right)]
events: [{{at: 2, agent: pause, for: 4}}, {{at: 5, stops: left/arm, for: 20}}]"""
    run = Timed(tmp_path, world, ARMS.replace(":reward 1", ""))
    assert run.steps == ["(place left)", "(place right)"]


def test_a_zone_that_is_renamed_stays_taken(tmp_path):
    (tmp_path / "renamed.icarus").write_text(ARMS.replace("zone", "area"))
    later = ["{at: 5, agent: reload, domain: renamed.icarus}", "{at: 10, tells: (:free zone)}"]
    assert 10 <= Timed(tmp_path, welding(MISHAPS[0], *later), ARMS)["(weld right)"].start < 11


def test_a_crash_ends_a_pause(tmp_path):
    world = (
        f"{CELL}goal: [(placed left)]\nevents: [{{at: 2, agent: pause}}, {{at: 6, agent: crash}}]"
    )
    assert 7 <= Timed(tmp_path, world, ARMS)["(place left)"].start < 8


UNPAID_ARMS = ARMS.replace(":reward 1", "")
RIGHT_PLACES = "task: {goal: [(placed right)]}"
GIVEN_UP = {
    "replaced": f"{{at: 2, {RIGHT_PLACES}}}",
    "cancelled": f"{{at: 2, agent: cancel}}, {{at: 9, {RIGHT_PLACES}}}",
    "paused": f"{{at: 2, agent: pause, for: 5}}, {{at: 6, {RIGHT_PLACES}}}",
    "restarted": f"{{at: 2, agent: cancel}}, {{at: 8, agent: crash}}, {{at: 12, {RIGHT_PLACES}}}",
}


@pytest.mark.parametrize("events", GIVEN_UP.values(), ids=GIVEN_UP)
def test_a_tree_that_is_given_up_in_the_zone_keeps_the_other_arm_out(tmp_path, events):
    world = f"{CELL}goal: [(placed left)]\nevents: [{events}, {{at: 30, tells: (:free zone)}}]"
    run = Timed(tmp_path, world, UNPAID_ARMS)
    assert 30 <= run["(place right)"].start < 31
    assert "(place left) may have left the robot in the way (it was cancelled" in run.story


def test_a_step_that_is_set_aside_keeps_the_other_arm_out_unless_it_never_began(tmp_path):
    world = f"""{CELL}goal: [(placed left)]
parameters: {{max_tries: 1, outage_time: 0}}
events: [{{at: 0, MISHAP: place}}, {{at: 15, {RIGHT_PLACES}}}, {{at: 30, tells: (:free zone)}}]"""
    aborted = Timed(tmp_path, world.replace("MISHAP", "aborts"), UNPAID_ARMS)
    assert aborted["(place right)"].start >= 30
    refused = Timed(tmp_path, world.replace("MISHAP", "refuses"), UNPAID_ARMS)
    assert refused["(place right)"].start < 17


@pytest.mark.parametrize("servers", [CELL, re.sub(r'server: "[^"]*"', "seconds: 4", CELL)])
def test_the_arm_that_is_inside_may_leave_by_another_skill(tmp_path, servers):
    events = f"{{at: 2, task: {{intention: (park left)}}}}, {{at: 15, {RIGHT_PLACES}}}"
    world = f"{servers}goal: [(placed left)]\nevents: [{events}]"
    assert Timed(tmp_path, world, UNPAID_ARMS).steps == ["(park left)", "(place right)"]


def two_steps(first_uses, second_uses):
    return f"""
(first () :uses {first_uses} :action ((*first)) :duration 4)
(second () :uses {second_uses} :action ((*second)) :duration 4)"""


@pytest.mark.parametrize(
    ("first_uses", "second_uses", "waits"),
    [
        ("(base)", "(base)", False),
        ("(arm base)", "(base)", False),
        ("(base arm)", "(arm)", False),
        ("(base arm)", "(base head)", False),
        ("(left zone)", "(left zone)", False),
        ("(left zone)", "(right zone)", True),
    ],
)
def test_a_robot_is_not_in_its_own_way(tmp_path, first_uses, second_uses, waits):
    world = """
intention: (first)
actions: {"*first": {server: one}, "*second": {server: two}}
events: [{at: 2, task: {intention: (second)}}, {at: 20, agent: answer}]"""
    run = Timed(tmp_path, world, two_steps(first_uses, second_uses))
    assert (run["(second)"].start >= 20) == waits


ARMS_VISIT = VISITS.replace(":uses (zone)", ":uses (?arm zone)")
TWO_VISITORS = """
scene: (arm left in 0) (arm right in 0)
actions: {"*enter": {sets: {$1.in: 1}}, "*leave": {sets: {$1.in: 0}}}
expect: {never: [(inside left) (inside right)]}
"""


def test_a_tree_that_is_replaced_between_its_steps_lets_its_arm_leave_first(tmp_path):
    rewards = "{(visited right): 100, (visited left): 1}"
    world = (
        f"{TWO_VISITORS}goal: [(visited left)]\nevents: [{{at: 4, task: {{rewards: {rewards}}}}}]"
    )
    run = Timed(tmp_path, world, ARMS_VISIT)
    assert run["(enter right)"].start >= run["(leave left)"].end


def visiting_with(rest):
    return ARMS_VISIT.replace(":uses (?arm zone) :action ((*wait 5))", rest)


GRIP = ":uses (?arm) :action ((*grip ?arm)) :duration 5 :repeatable true"


@pytest.mark.parametrize(
    "rest",
    [GRIP, ":uses () :action ((*beep ?arm)) :duration 5", ":uses (?arm) :action ((*wait 5))"],
)
def test_a_zone_is_kept_through_a_step_that_does_not_name_it(tmp_path, rest):
    run = Timed(tmp_path, f"{TWO_VISITORS}skills: [visit]", visiting_with(rest))
    assert run["(enter right)"].start >= run["(leave left)"].end


@pytest.mark.parametrize("event", ["agent: crash", "agent: pause, for: 3", "agent: reload"])
def test_such_a_zone_stays_taken_whatever_happens_in_that_step(tmp_path, event):
    rewards = "{(visited right): 100, (visited left): 1}"
    events = f"{{at: 4, {event}}}, {{at: 9, task: {{rewards: {rewards}}}}}"
    world = f"{TWO_VISITORS}goal: [(visited left)]\nevents: [{events}]"
    run = Timed(tmp_path, world, visiting_with(GRIP))
    assert run["(enter right)"].start >= run["(leave left)"].end


@pytest.mark.parametrize("rest", [":action ((*wait 5))", ":skills ((let-go) (grip ?arm))"])
def test_a_wait_that_uses_nothing_frees_the_zone(tmp_path, rest):
    world = TWO_VISITORS.partition("expect")[0] + "skills: [visit]"
    more = f"(let-go () :uses () :action ((*wait 0))) (grip (?arm) {GRIP})"
    run = Timed(tmp_path, world, visiting_with(rest) + more)
    assert run["(enter right)"].start < run["(leave left)"].start


def test_a_goal_that_comes_true_in_the_zone_ends_its_task_once_the_arm_has_left(tmp_path):
    domain = ARMS_VISIT.replace(":reward 1", "").replace(":adds ((visited ?arm))", "")
    domain = domain.replace(
        "((inside ?arm)) :duration", "((inside ?arm) (visited ?arm)) :duration", 1
    )
    later = "{at: 1, task: {goal: [(visited right)], skills: [visit], queue: true}}"
    world = f"{TWO_VISITORS}goal: [(visited left)]\nskills: [visit]\nevents: [{later}]"
    run = Timed(tmp_path, world, domain)
    assert [result for _, result in run.results] == ["succeeded", "succeeded"]
    assert run["(enter right)"].start >= run["(leave left)"].end


def test_the_zone_is_free_if_the_step_that_leaves_it_proves_needless(tmp_path):
    events = "{at: 4, sets: {left.in: 0}}, {at: 15, task: {goal: [(visited right)]}}"
    run = Timed(tmp_path, f"{TWO_VISITORS}goal: [(visited left)]\nevents: [{events}]", ARMS_VISIT)
    assert run.verdicts("(leave left)") == []
    assert run["(enter right)"].start < 16


@pytest.mark.parametrize(
    "event",
    ["task: {goal: [(placed right)], queue: true, priority: 1}", "tells: (urgent right)"],
)
def test_a_step_in_the_zone_is_not_interrupted_for_an_arm_that_could_not_enter(tmp_path, event):
    domain = """
(urgent (?arm) :remembered true) (placed (?arm) :percepts ((arm ?arm placed 1)) :reward 1)
(rushed (?arm) :positives ((urgent ?arm) (placed ?arm)) :reward 100)
(place (?arm) :percepts ((arm ?arm)) :uses (?arm zone) :action ((*place ?arm)) :adds ((placed ?arm))
 :duration 4 :interruptible true)"""
    world = """
scene: (arm left placed 0) (arm right placed 0)
skills: [place]
actions: {"*place": {sets: {$1.placed: 1}}}
"""
    run = Timed(tmp_path, f"{world}events: [{{at: 1, {event}}}]", domain)
    assert [span.verdict for span in run.spans] == ["succeeded", "succeeded"]
