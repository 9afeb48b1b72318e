"""Subskills whose effects held when their tree was chosen, and no longer do in their turn."""

import pytest

from support.spans import Timed

CELL = """
(shut () :percepts ((door ?door open 0))) (done () :remembered true :reward 1)
(load () :action ((*load)) :duration 4 {uses}) (mark () :action ((*mark)) :duration 4 {uses})
(close () :action ((*close)) :adds ((shut)) {close})
(await-shut () :action ((*wait)) :adds ((shut)))
(secure () :skills ((close)))
(feed () :skills ((load) (close)))
(machine () :action ((*machine)) {machine})
(job () :skills ({skills}) :adds ((done)))
"""
WORLD = 'scene: (door d open 0)\nactions: {"*close": {sets: {d.open: 0}}}\n'
INTENTION = "intention: (job)\n"
GOAL = 'goal: ["(done)"]\nskills: [job]\n'
OPENS = "{at: 2, sets: {d.open: 1}}"


def run_job(folder, skills, events=OPENS, task=INTENTION, uses="", close="", machine=""):
    domain = CELL.format(skills=skills, uses=uses, close=close, machine=machine)
    return Timed(folder, f"{WORLD}{task}events: [{events}]", domain)


@pytest.mark.parametrize(("task", "uses"), [(INTENTION, ""), (GOAL, ""), (GOAL, ":uses (arm)")])
@pytest.mark.parametrize(
    ("skills", "steps"),
    [
        ("(load) (close) (machine)", "(load) (close) (machine)"),
        ("(load) (secure) (machine)", "(load) (close) (machine)"),
        ("(feed) (machine)", "(load) (close) (machine)"),
        ("(load) (close)", "(load) (close)"),
        ("(close) (load) (machine)", "(load) (machine)"),
    ],
)
def test_a_subskill_is_done_if_it_is_needed_in_its_turn(tmp_path, task, uses, skills, steps):
    assert run_job(tmp_path, skills, task=task, uses=uses).steps == steps.split()


def test_no_step_is_repeated_if_a_later_one_needs_the_skipped_effect(tmp_path):
    run = run_job(tmp_path, "(load) (mark) (close) (machine)", machine=":conds ((shut))")
    assert run.steps == ["(load)", "(mark)", "(close)", "(machine)"]


def test_a_subskill_stays_skipped_if_its_effect_is_back_in_time(tmp_path):
    events = OPENS + ", {at: 6, sets: {d.open: 0}}"
    run = run_job(tmp_path, "(load) (mark) (close) (machine)", events)
    assert run.steps == ["(load)", "(mark)", "(machine)"]


def test_a_member_of_a_together_is_taken_up(tmp_path):
    skills = "(load) (:together (mark) (close)) (machine)"
    run = run_job(tmp_path, skills, uses=":uses (arm)", close=":uses (door)")
    assert run.overlap("(mark)", "(close)")


@pytest.mark.parametrize("skills", ["(load) (close) (machine)", "(feed) (machine)", "(feed)"])
@pytest.mark.parametrize("at", [3.8, 3.9, 4.0])
def test_a_change_that_is_not_yet_confirmed_counts(tmp_path, skills, at):
    run = run_job(tmp_path, skills, f"{{at: {at}, sets: {{d.open: 1}}}}")
    assert run.steps[:2] == ["(load)", "(close)"]


@pytest.mark.parametrize("event", ["agent: reload", "agent: pause, for: 2"])
def test_a_skipped_subskill_outlasts_an_event(tmp_path, event):
    run = run_job(tmp_path, "(load) (close) (machine)", f"{{at: 1, {event}}}, {OPENS}")
    assert run.steps == ["(load)", "(close)", "(machine)"]


def test_a_tree_stops_before_a_needed_subskill_that_cannot_be_done(tmp_path):
    task = INTENTION + "expect: {result: failed}\n"
    run = run_job(tmp_path, "(load) (close) (machine)", task=task, close=":conds ((done))")
    assert run.steps == ["(load)"]


def test_each_wait_for_a_button_needs_a_press_of_its_own(tmp_path):
    presses = [(2, 0), (3, 1), (20, 0), (21, 1)]
    events = ", ".join(f"{{at: {at}, sets: {{d.open: {value}}}}}" for at, value in presses)
    domain = CELL.format(
        skills="(await-shut) (load) (await-shut) (mark)", uses="", close="", machine=""
    )
    run = Timed(tmp_path, f"scene: (door d open 1)\n{INTENTION}events: [{events}]", domain)
    assert run["(load)"].start < 3
    assert run["(mark)"].start >= 20


def test_a_recursion_that_gets_nowhere_is_given_up(tmp_path):
    domain = """
    (shut () :percepts ((door ?door open 0)))
    (push () :action ((*push)) :expects ((shut))) (machine () :action ((*machine)))
    (force () :skills ((push) (force)) :adds ((shut)))
    (job () :skills ((force) (machine)))
    """
    run = Timed(tmp_path, f"scene: (door d open 1)\n{INTENTION}expect: {{result: failed}}", domain)
    assert run.steps == ["(push)"] * 4
    assert "got nowhere" in run.endings[0].reason
