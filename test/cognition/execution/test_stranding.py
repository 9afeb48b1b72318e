"""After a lost step or a crash, no other robot enters where one may have stopped."""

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
