"""A step that may have worked is not repeated unasked, and a late answer counts."""

import pytest

from icarus_ros.cognition.attempts import Outcome, Status
from icarus_ros.cognition.cycle import Pause, Reload, Result, Withdraw
from icarus_ros.language.domain import parse_domain
from support.scripted import play
from support.workshop import TEXT, Workshop

MORE = """
(served (?loaf) :remembered true)
(warmed (?oven) :remembered true)
(ring () :action ((*ring)))
(bow () :action ((*bow)))
(serve (?loaf) :percepts ((loaf ?loaf)) :skills ((ring) (bow)) :adds ((served ?loaf)))
(warm (?oven) :percepts ((oven ?oven)) :action ((*light ?oven)) :adds ((lit ?oven) (warmed ?oven)))
"""
ROOMS = """
(in (?room) :remembered true)
(door (?from ?to) :remembered true)
(dusted (?room) :remembered true)
(walk (?from ?to) :conds ((in ?from) (door ?from ?to)) :action ((*walk ?to))
 :adds ((in ?to)) :deletes ((in ?from)))
(stay (?room) :conds ((in ?room)) :action ((*stay)) :adds ((in ?room)))
(dust (?room) :conds ((in ?room)) :action ((*dust)) :adds ((dusted ?room)))
"""
SWEEP = {"goal": ["(swept hall)"], "skills": ["sweep"]}


def losing(text=TEXT + MORE, **settings):
    """A workshop whose server gives no status for its first goal."""
    rig = Workshop(parse_domain(text), **settings)
    rig.actuator.finish = lambda start: Status.UNKNOWN if len(rig.steps) == 1 else rig.act(start)
    return rig


def deaf(**task):
    """A workshop whose server is at work on a task's first goal, and ignores cancels."""
    rig = Workshop(parse_domain(TEXT + MORE), cancel_timeout=1).assign(**task)
    rig.actuator.heeds_cancels = False
    rig.actuator.drains = 30
    rig.until(lambda cycle: cycle.step)
    return rig


def test_it_outlasts_a_reload_that_edits_its_skill():
    rig = losing().assign(**SWEEP, maintain=True)
    rig.next_attempt()
    rig.ask(Reload(parse_domain(TEXT.replace("(*sweep)", "(*sweep ?floor)"))))
    idle = rig.tick(50).idle
    assert rig.steps == ["(sweep hall)"]
    assert "tell (swept hall) if it did, or (not (swept hall)) if it did not" in idle


def test_it_outlasts_its_task_and_retry_after():
    rig = losing(retry_after=1).assign(**SWEEP)
    assert rig.finish().result is Result.FAILED
    rig.assign(**SWEEP, maintain=True).tick(50)
    assert rig.steps == ["(sweep hall)"]


@pytest.mark.parametrize(("told", "sweeps"), [("(swept hall)", 1), ("(not (swept hall))", 2)])
def test_the_users_word_lets_a_maintained_task_go_on(told, sweeps):
    rig = losing(max_tries=1).assign(**SWEEP, maintain=True)
    rig.tick(30)
    assert rig.tell(told).tick(30).idle == "the goal holds"
    assert len(rig.steps) == sweeps


def test_other_work_goes_on_and_other_facts_lift_nothing():
    rig = losing().assign(**SWEEP)
    rig.finish()
    rig.tell("(not (swept attic))")
    assert rig.assign(intention="(warm o)").finish().result is Result.SUCCEEDED
    assert rig.assign(**SWEEP).finish().attempts == 0


def test_a_step_with_no_effects_stands_for_the_skill_that_it_is_part_of():
    rig = losing().assign(intention="(serve rye)")
    reason = rig.finish().reason
    assert rig.steps == ["(ring)"]
    assert "tell (served rye) if (serve rye) is done" in reason
    rig.tell("(not (served rye))").assign(intention="(serve rye)").finish()
    assert (rig.steps, rig.remembered) == (["(ring)", "(ring)", "(bow)"], {"(served rye)"})


def test_a_step_whose_effects_are_partly_perceivable_is_not_repeated():
    rig = losing().assign(goal=["(warmed o)"], skills=["warm"])
    assert ("tell (warmed o)" in rig.finish().reason, rig.steps) == (True, ["(warm o)"])


@pytest.mark.parametrize("intention", ["(light o)", "(ring)"])
def test_a_step_with_nothing_to_remember_is_tried_again(intention):
    rig = losing().assign(intention=intention)
    assert (rig.finish().result, rig.steps) == (Result.SUCCEEDED, [intention] * 2)


def lost_on_the_way():
    rig = losing(ROOMS).tell("(in a) (door a b) (door a c) (door c b) (door b d)")
    rig.assign(goal=["(in d)"]).finish()
    return rig


def test_no_plan_does_its_work_in_another_way():
    rig = lost_on_the_way()
    assert rig.steps == ["(walk a b)"]
    assert rig.tell("(in b)").assign(goal=["(in d)"]).finish().result is Result.SUCCEEDED
    assert {fact for fact in rig.remembered if fact.startswith("(in")} == {"(in d)"}


@pytest.mark.parametrize(
    "task", [{"goal": ["(in a)"]}, {"intention": "(stay a)"}, {"goal": ["(dusted a)"]}]
)
def test_neither_a_success_nor_a_start_rests_on_what_it_may_have_undone(task):
    ending = lost_on_the_way().assign(**task).finish()
    assert (ending.result, ending.attempts) == (Result.FAILED, 0)
    assert "(walk a b) may have worked" in ending.reason


def test_a_step_that_is_refused_after_it_was_given_up_is_tried_again():
    rig = deaf(**SWEEP)
    rig.ask(Pause("paused"))
    lost = rig.next_attempt()
    rig.actuator.goals.clear()
    rig.actuator.reports.append(Outcome(lost.id, Status.REJECTED))
    rig.ask(Pause(""))
    assert (rig.finish().result, len(rig.steps)) == (Result.SUCCEEDED, 2)


@pytest.mark.parametrize(
    ("intention", "fact"), [("(sweep hall)", "(swept hall)"), ("(warm o)", "(warmed o)")]
)
def test_the_late_answer_of_a_cancelled_task_is_remembered(intention, fact):
    rig = deaf(intention=intention)
    rig.ask(Withdraw("task"))
    assert rig.finish().result is Result.CANCELLED
    assert rig.tick(40).idle == "there is no task"
    assert rig.remembered == {fact}


def test_a_tree_goes_on_from_a_late_answer():
    rig = deaf(intention="(serve rye)")
    rig.ask(Pause("paused"))
    rig.tick(40)
    rig.ask(Pause(""))
    assert (rig.finish().result, rig.steps) == (Result.SUCCEEDED, ["(ring)", "(bow)"])


def test_a_replay_from_any_checkpoint_knows_what_is_unsure(tmp_path):
    """Every run of a scripted world is replayed from each of its checkpoints."""
    world = """
facts: [(in a)]
goal: [(dusted a)]
maintain: true
parameters: {retry_after: 1}
events: [{at: 0, loses: dust}, {at: 30, tells: (not (dusted a))}]
expect: {attempts: 2}"""
    assert "30.0 starting (dust a)" in play(tmp_path, world, ROOMS)
