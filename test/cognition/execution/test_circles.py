"""A tree that gets nowhere is set aside, and one that gets on slowly is not."""

import random

import pytest

from icarus_ros.cognition.attempts import Status
from icarus_ros.cognition.cycle import Result
from icarus_ros.language.domain import parse_domain
from support.rig import Rig
from support.scripted import play

BOLTS = """
(filled (?kit) :percepts ((kit ?kit have ?n)) :tests ((>= ?n 10)))
(pick (?kit) :percepts ((kit ?kit)) :action ((*pick ?kit)) :duration 1)
(fill (?kit) :percepts ((kit ?kit)) :skills ((pick ?kit)) :adds ((filled ?kit)))
"""
EXPECTING = """
(filled (?kit) :percepts ((kit ?kit have ?n)) :tests ((>= ?n 10)))
(pick (?kit) :percepts ((kit ?kit)) :action ((*pick ?kit)) :expects ((filled ?kit)) :duration 1)
"""
KIT = 'scene: (kit k have 0)\ngoal: ["(filled k)"]\n'
COUNTING = 'actions: {"*pick": {sets: {$1.have: (+ $1.have 1)}}}\n'


def test_a_gripper_that_drops_every_bolt_is_noticed(tmp_path):
    story = play(tmp_path, KIT + "expect: {result: failed, attempts: 3}", BOLTS)
    assert (
        "s: set aside: (fill k) got nowhere: it ran 3 times, but (filled k) stayed false" in story
    )


def test_tries_on_the_top_level_skill_allows_more_runs(tmp_path):
    domain = BOLTS.replace(":skills", ":tries 7 :skills")
    play(tmp_path, KIT + "expect: {result: failed, attempts: 7}", domain)


@pytest.mark.parametrize("domain", [BOLTS, EXPECTING])
def test_a_count_that_rises_is_progress(tmp_path, domain):
    play(tmp_path, KIT + COUNTING + "expect: {attempts: 10}", domain)


def test_a_count_that_rises_is_progress_for_plans_too(tmp_path):
    world = 'scene: (kit a have 0) (kit b have 0)\ngoal: ["(filled a) (filled b)"]\n'
    play(tmp_path, world + COUNTING + "expect: {attempts: 20}", EXPECTING)


def test_a_count_that_stops_rising_is_noticed(tmp_path):
    script = 'actions: {"*pick": {sets: {$1.have: (min 5 (+ $1.have 1))}}}\n'
    play(tmp_path, KIT + script + "expect: {result: failed, attempts: 8}", BOLTS)


@pytest.mark.parametrize("seed", range(5))
def test_noise_is_no_progress(seed):
    rng = random.Random(seed)
    rig = Rig("(kit k have 0)", parse_domain(BOLTS)).assign(goal=["(filled k)"])

    def drop(start):
        rig.set("k", have=rng.gauss(0, 0.1))
        return Status.SUCCEEDED

    rig.actuator.finish = drop
    ending = rig.finish()
    assert (ending.result, ending.attempts < 20) == (Result.FAILED, True)


def test_two_skills_that_undo_each_other_are_noticed(tmp_path):
    domain = """
    (up (?lever) :percepts ((lever ?lever up 1)) :reward 1)
    (lift (?lever) :percepts ((lever ?lever)) :action ((*lift ?lever)) :adds ((up ?lever)))
    """
    world = """
scene: (lever a up 0) (lever b up 0)
skills: [lift]
actions: {"*lift": {sets: {a.up: (- 1 a.up), b.up: a.up}}}
expect: {result: failed, reason: without the reward that was predicted}
"""
    play(tmp_path, world, domain)


def test_a_maintained_task_does_the_same_work_again_and_again(tmp_path):
    world = """
scene: (kit k have 0)
rewards: {filled: 1}
maintain: true
until: 50
actions: {"*pick": {sets: {$1.have: 10}}}
events: [{when: (= k.have 10), after: 2, sets: {k.have: 0}}]
expect: {result: running}
"""
    story = play(tmp_path, world, BOLTS)
    assert story.count("(pick k) succeeded") > 10
    assert "nowhere" not in story


def test_a_hope_is_given_the_settle_time_before_its_tree_runs_again(tmp_path):
    world = """
scene: (kit k have 0 sent 0)
goal: ["(filled k)"]
actions: {"*pick": {topic: true, sets: {$1.sent: 1}}}
events: [{when: (= k.sent 1), after: 0.7, sets: {k.have: 10}}]
expect: {attempts: 1}
"""
    play(tmp_path, world, BOLTS)
