"""A server that is out for a while costs no try, and teaches nothing."""

from dataclasses import replace
from itertools import pairwise

import pytest

from icarus_ros.cognition.attempts import Outcome, Status
from icarus_ros.cognition.cycle import Pause, Result
from icarus_ros.cognition.execution.outages import Outage
from icarus_ros.cognition.settings import Settings
from support.attempts import attempt
from support.rig import Rig, table
from support.scripted import play

BOTH = """
(done () :remembered true :reward 10)
(ready () :remembered true)
(prepare () :action ((*prepare)) :duration 1)
(finish () :action ((*finish)) :adds ((done)) :duration 1 :repeatable true)
(job () :skills ((prepare) (finish)))
"""
GOAL = 'goal: ["(done)"]\n'


def refusing(rig, seconds):
    until = rig.time + seconds
    rig.actuator.rejects = lambda start: rig.time < until
    return rig


@pytest.mark.parametrize("seconds", [0.5, 4, 55])
def test_a_server_that_is_still_starting_is_tried_at_growing_intervals(seconds):
    rig = refusing(Rig(), seconds).assign(goal=["(at lab)"], skills=["drive"])
    assert rig.finish().result is Result.SUCCEEDED
    starts = [attempt.start for attempt in rig.attempts]
    intervals = [round(later - earlier, 1) for earlier, later in pairwise(starts)]
    assert intervals == [0.3, 0.5, 0.9, 1.7, *[3.3] * 30][: len(intervals)]
    assert [tally.attempts for tally in rig.estimates.tallies.values()] == [1]


def test_an_outage_that_lasts_fails_the_task_with_its_cause_first():
    rig = refusing(Rig(outage_time=20), 1000).assign(goal=["(at lab)"], skills=["drive"])
    ending = rig.finish()
    assert ending.reason.startswith("set aside: (drive hall lab) after an outage of 20 s: no")
    assert 20 < ending.seconds < 25


def test_a_pause_does_not_use_the_outage_time_up():
    rig = refusing(Rig(outage_time=10), 105).assign(goal=["(at lab)"], skills=["drive"])
    rig.tick(20)
    rig.ask(Pause("paused")).tick(1000)
    assert rig.ask(Pause("")).finish().result is Result.SUCCEEDED


def test_a_bad_goal_uses_a_try_at_once():
    rig = Rig().assign(goal=["(at lab)"], skills=["drive"])
    rig.actuator.submit = lambda start: rig.actuator.reports.append(
        Outcome(start.attempt, Status.REJECTED, "too far", bad_goal=True)
    )
    ending = rig.finish()
    assert ending.reason.startswith(
        "set aside: (drive hall lab) after 3 tries, last rejected: too far"
    )
    assert ending.seconds < 5


@pytest.mark.parametrize("seconds", [0.85, 20])
def test_a_block_that_is_being_carried_is_not_put_back(seconds):
    rig = table(a=(0.4, 0), b=(0.6, 0)).assign(goal=["(on a b)"])
    rig.until_started("(stack a b)")
    move = rig.actuator.finish
    rig.actuator.finish = lambda start: Status.UNKNOWN
    rig.next_attempt()
    rig.actuator.finish = move
    assert refusing(rig, seconds).finish().result is Result.SUCCEEDED
    assert set(rig.steps) == {"(pickup a)", "(stack a b)"}


def test_a_server_that_stays_away_fails_the_task_after_the_outage_time(tmp_path):
    world = GOAL + 'events: [{at: 0, stops: "*finish"}]\nexpect: {result: failed, within: 62}'
    assert "s: cannot start (finish): *finish has no server; that has lasted" in play(
        tmp_path, world, BOTH
    )


@pytest.mark.parametrize(
    "patience", ["timeout: 500", "maintain: true", "parameters: {outage_time: 0}"]
)
def test_some_tasks_wait_longer_for_a_server_that_is_away(tmp_path, patience):
    events = 'events: [{at: 0, stops: "*finish", for: 400}]\n'
    play(tmp_path, f"{GOAL}{patience}\n{events}expect: {{steps: [(prepare), (finish)]}}", BOTH)


def test_other_work_goes_on_during_a_long_outage_and_the_tree_is_kept(tmp_path):
    domain = (
        BOTH + "(swept () :remembered true :reward 1) (sweep () :action ((*sweep)) :adds ((swept)))"
    )
    world = """
skills: [job, sweep]
actions: {"*finish": {refuses: [1, 2, 3, 4, 5, 6, 7, 8, 9]}}
expect: {steps: [(prepare), (sweep), (finish)]}
"""
    play(tmp_path, world, domain)


def test_a_task_whose_work_another_skill_has_done_does_not_wait_for_the_server(tmp_path):
    domain = BOTH + "(by-hand () :action ((*hand)) :adds ((done)) :duration 30)"
    world = 'skills: [job, by-hand]\nevents: [{at: 0, stops: "*finish"}]\nexpect: {within: 40}'
    play(tmp_path, world, domain)


def test_a_lost_step_that_is_repeatable_is_not_asked_about(tmp_path):
    world = GOAL + 'events: [{at: 1.5, loses: "*finish"}]\nexpect: {attempts: 3}'
    play(tmp_path, world, BOTH)


def test_one_named_servers_outage_does_not_use_up_the_time_of_another():
    settings = Settings(outage_time=1)
    outage = Outage()
    for second in range(9):
        outage = outage.after_try(
            replace(attempt(second), arguments=("a",), reason="no a"), second, settings
        )
    assert outage.after_try(
        replace(attempt(9), arguments=("b",), reason="no a"), 9, settings
    ).is_overdue
    assert not outage.after_try(
        replace(attempt(9), arguments=("b",), reason="no b"), 9, settings
    ).is_overdue
