"""What follows a failure: `:on-failure`, `:tries`, `:optional`, and deadlines."""

import pytest

from support import ROOT
from support.scripted import play

LIFT = """
(called () :remembered true)
(here () :percepts ((lift ?lift here 1)))
(inside () :remembered true)
(call () :action ((*call)) :adds ((called)) :duration 1)
(await () {conds} :action ((*wait)) :adds ((here)) :deadline 10 :on-failure ((not (called))) :tries {tries})
(enter () :conds ((here)) :action ((*enter)) :adds ((inside)))
"""
RIDE = "(ride () :skills ((call) (await) (enter)))"
CALLING = """
scene: (lift l here 0 coming 0)
goal: ["(inside)"]
actions: {"*call": {topic: true, fails: [1, 2, 3, 4], sets: {l.coming: 1}}}
"""
COMES = "events: [{when: (= l.coming 1), after: 3, sets: {l.here: 1}}]\n"


@pytest.mark.parametrize(
    ("conds", "tree"),
    [(":conds ((called))", RIDE), ("", RIDE), (":conds ((called))", "")],
    ids=["tree", "tree with no condition", "plan"],
)
def test_a_request_is_repeated_when_its_wait_fails(tmp_path, conds, tree):
    domain = LIFT.format(conds=conds, tries=5) + tree
    play(tmp_path, CALLING + COMES + "expect: {attempts: 11}", domain)


def test_tries_limits_that_and_the_last_failure_cleans_up_too(tmp_path):
    expect = "expect: {result: failed, attempts: 4, reason: '(await) after 2 tries', beliefs: (not (called))}"
    play(tmp_path, CALLING + COMES + expect, LIFT.format(conds="", tries=2) + RIDE)


def test_a_note_of_a_failure_keeps_the_tree(tmp_path):
    domain = """
    (fresh () :remembered true) (suspect () :remembered true) (done () :remembered true)
    (unwrap () :action ((*unwrap)) :deletes ((fresh)))
    (fit () :action ((*fit)) :adds ((done)) :on-failure ((suspect)))
    (job () :conds ((fresh)) :skills ((unwrap) (fit)))
    """
    world = 'facts: [(fresh)]\ngoal: [(done)]\nactions: {"*fit": {fails: [1]}}\nexpect: {beliefs: (suspect)}'
    play(tmp_path, world, domain)


def test_a_halt_or_a_pause_is_no_failure_to_clean_up_after(tmp_path):
    domain = """
    (shut () :percepts ((door ?door open 0))) (suspect () :remembered true) (done () :remembered true)
    (fit () :guard ((shut)) :action ((*fit)) :adds ((done)) :on-failure ((suspect)) :tries 1)
    """
    world = """
scene: (door d open 0)
goal: [(done)]
events:
  - {at: 1, agent: pause, for: 1}
  - {at: 3, sets: {d.open: 1}}
  - {at: 4, sets: {d.open: 0}, refuses: fit}
expect: {attempts: 4, beliefs: (not (suspect))}
"""
    play(tmp_path, world, domain)


ERRAND = """
(said () :remembered true) (done () :remembered true) (over () :remembered true)
(say () :action ((*say)) :adds ((said)) :optional true :duration 1 {more})
(work () :action ((*work)) :adds ((done)) :duration 1)
(job () :skills ({steps}) :adds ((over)))
"""
TROUBLES = [
    'actions: {"*say": {fails: 1}}',
    'actions: {"*say": {refuses: 1}}',
    'events: [{at: 0, stops: "*say"}]',
]


@pytest.mark.parametrize("trouble", TROUBLES)
@pytest.mark.parametrize("steps", ["(say) (work)", "(work) (say)"])
@pytest.mark.parametrize("task", ["goal: [(over)]", "intention: job"])
def test_a_tree_goes_on_without_an_optional_step_and_its_effects(tmp_path, trouble, steps, task):
    expect = "expect: {steps: [(work)], within: 3.5, beliefs: (over) (not (said))}"
    play(tmp_path, f"{task}\n{trouble}\n{expect}", ERRAND.format(more="", steps=steps))


def test_an_optional_step_has_its_own_tries_first(tmp_path):
    world = 'intention: job\nactions: {"*say": {fails: [1]}}\nexpect: {steps: [(say), (work)]}'
    play(tmp_path, world, ERRAND.format(more=":tries 2", steps="(say) (work)"))


@pytest.mark.parametrize("trouble", TROUBLES)
@pytest.mark.parametrize("task", ["intention: say", "goal: [(said)]"])
def test_a_task_that_needs_an_optional_step_fails_without_it(tmp_path, trouble, task):
    play(
        tmp_path,
        f"{task}\n{trouble}\nexpect: {{result: failed}}",
        ERRAND.format(more="", steps="(say) (work)"),
    )


@pytest.mark.parametrize(
    ("deadline", "script", "verdict"),
    [
        ("", "seconds: 180, feedback: true", "succeeded after 180.0 s"),
        ("", "seconds: 180", "failed after 50.1 s: it passed its deadline of 50 s"),
        (
            "",
            "seconds: 999, feedback: true",
            "failed after 500.1 s: it passed its deadline of 500 s",
        ),
        (":deadline 50", "seconds: 180, feedback: true", "failed after 50.1 s"),
        (":deadline NONE", "seconds: 5000", "succeeded after 5000.0 s"),
    ],
)
def test_feedback_extends_only_a_deadline_that_nobody_wrote(tmp_path, deadline, script, verdict):
    domain = f"(done () :remembered true) (drive () :action ((*drive)) :adds ((done)) :tries 1 {deadline})"
    world = f'intention: drive\nactions: {{"*drive": {{{script}}}}}\nexpect: {{result: {verdict.split()[0]}}}'
    assert f"(drive) {verdict}" in play(tmp_path, world, domain)


def test_fetch_asks_its_charger_again_though_its_battery_has_no_status(tmp_path):
    world = """
scene: (robot me x 0 y 0) (battery main level 0.1 on 0) (room dock x 0 y 0 reach 3)
facts: ["(has-charger dock)"]
skills: [recharge]
actions: {"*dock": {topic: true, fails: [1], sets: {main.on: 1}}}
events: [{when: (= main.on 1), after: 1800, sets: {main.level: 1}}]
expect: {steps: [(dock dock), (dock dock), (top-up), (undock)]}
"""
    play(tmp_path, world, (ROOT / "examples" / "fetch.icarus").read_text())


def test_fetch_waits_for_its_dock_on_a_low_battery_and_goes_on_after_an_aborted_undock(tmp_path):
    world = """
scene: |
  (robot me x 0 y 0) (battery main level 0.1 status 0) (item mug x 6 y 1)
  (room dock x 0 y 0 reach 3) (room office x 6 y 0 reach 3)
facts: ["(has-charger dock)"]
goal: ["(delivered mug office)"]
actions:
  "*dock": {refuses: [1, 2, 3, 4, 5, 6, 7, 8], sets: {main.level: 1}}
  "*undock": {fails: 1}
  "*pick": {removes: mug}
  "*drive": {sets: {me.x: $1}}
expect: {never: ["(doing (drive ?from ?to)) (low)"]}
"""
    play(tmp_path, world, (ROOT / "examples" / "fetch.icarus").read_text())


def test_a_wait_that_cannot_see_its_effects_has_not_failed(tmp_path):
    world = (
        CALLING
        + "events: [{at: 1, hides: l}]\nexpect: {result: failed, steps: [(call)], reason: could not see l}"
    )
    assert "(await) failed" not in play(tmp_path, world, LIFT.format(conds="", tries=2) + RIDE)


def test_a_failure_whose_cleanup_leaves_nothing_to_do_is_the_reason(tmp_path):
    domain = """
    (jam () :remembered true) (done () :remembered true)
    (press () :conds ((not (jam))) :action ((*press)) :adds ((done)) :on-failure ((jam)))
    """
    world = 'goal: [(done)]\nactions: {"*press": {fails: 1}}\nexpect: {result: failed}'
    assert "s: (press) failed: its script made it fail; no plan exists" in play(
        tmp_path, world, domain
    )
