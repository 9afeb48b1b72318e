import pytest

from icarus_ros.errors import InputError
from icarus_ros.language.text import MAX_BYTES
from icarus_ros.sim.scripted import run
from icarus_ros.testing.trial import run_trial
from support.scripted import CELL, FILLING, PICK, play, scripted

STAMPING = FILLING.replace("(filled k1)", "(stamped k1)") + PICK


def test_an_action_with_no_script_takes_its_duration_and_changes_nothing(tmp_path):
    story = play(
        tmp_path, FILLING + "expect: {result: failed, reason: expected (filled k1), attempts: 3}"
    )
    assert "(pick k1) failed after 3.0 s: expected (filled k1); the server succeeded" in story


def test_a_script_reads_arguments_and_attributes_and_sets_all_at_once(tmp_path):
    play(tmp_path, FILLING + """
actions: {Pick: {seconds: (* $2 (+ 2 guard.open)), sets: {$1.have: (+ k1.have $2), guard.open: $1.have}}}
expect: {within: 4.5, beliefs: ["(= k1.have 2) (shut)"]}
""")  # fmt: skip


def test_the_first_case_that_applies_counts_and_calls_are_counted_over_all(tmp_path):
    play(tmp_path, FILLING + """
actions:
  "*pick":
    - {if: (< $1.have 0.5), sets: {$1.have: 0.5}, refuses: [1]}
    - {sets: {$1.have: 1}, fails: [1, 2]}
expect: {attempts: 3, steps: ["(pick k1)"]}
""")  # fmt: skip


def test_a_chance_of_failure_follows_the_seed(tmp_path):
    def attempts(seed):
        world = f'{FILLING}seed: {seed}\nparameters: {{max_tries: 50}}\nactions: {{"*pick": {{fails: 0.5, sets: {{$1.have: 1}}}}}}'
        return play(tmp_path, world).count("starting")

    counts = [attempts(seed) for seed in range(20)]
    assert counts == [attempts(seed) for seed in range(20)]
    assert 30 <= sum(counts) <= 55


def test_a_call_whose_object_has_gone_is_aborted(tmp_path):
    story = play(
        tmp_path, FILLING + PICK + "events: [{at: 3, removes: k1}]\nexpect: {result: failed}"
    )
    assert "(pick k1) lost after 3.0 s" in story


def test_an_event_comes_each_time_that_its_test_has_held_for_long_enough(tmp_path):
    story = play(tmp_path, FILLING.replace("have 0", "have 0 hot 0") + """
actions: {"*pick": {seconds: 20, sets: {$1.have: 1}}}
events:
  - {when: (= k1.hot 1), after: 2, sets: {k1.hot: 0}}
  - {at: 1, sets: {k1.hot: 1}}
  - {at: 2, sets: {k1.hot: 0}}
  - {at: 5, sets: {k1.hot: 1}}
  - {at: 10, sets: {k1.hot: 1}}
""")  # fmt: skip
    assert [line.split()[0] for line in story.splitlines() if "when" in line] == ["7.0", "12.0"]


@pytest.mark.parametrize(
    ("event", "told"),
    [
        ("hides: guard, for: 5", "idle: waiting to see guard before (pick k1)"),
        ("stops: percepts, for: 5", "idle: waiting for percepts"),
        ("stops: pick, for: 4", "idle: cannot start (pick k1): *pick has no server"),
        ("stops: disk, for: 5", "idle: memory cannot be stored"),
        ("agent: pause, for: 5", "idle: paused"),
        ("refuses: pick", "(pick k1) rejected"),
        ("aborts: pick", "(pick k1) failed after 3.0 s"),
        ("loses: pick", "(pick k1) lost after 3.0 s"),
    ],
)
def test_a_task_outlasts_a_passing_trouble(tmp_path, event, told):
    at = 0.1 if "hides" in event else 0
    assert told in play(tmp_path, f"{STAMPING}events: [{{at: {at}, {event}}}]")


def test_what_is_stopped_for_good_stays_so_until_it_is_restored(tmp_path):
    stop = "{at: 0, stops: [percepts], agent: pause}"
    play(tmp_path, f"{STAMPING}events: [{stop}]\nexpect: {{result: running, reason: paused}}")
    play(tmp_path, f"{STAMPING}events: [{stop}, {{at: 500, restores: percepts, agent: resume}}]")


def test_a_restarted_agent_asks_about_its_step_and_the_answer_is_true(tmp_path):
    world = (
        STAMPING
        + "events: [{at: 4.5, agent: crash, for: %s}, {at: 7, agent: answer}, {at: 20, agent: retry}]\n"
    )
    assert play(tmp_path, world % 2).count("starting (stamp k1)") == 1
    assert play(tmp_path, world % 0.2).count("starting (stamp k1)") == 2


def test_tasks_can_be_given_told_about_and_cancelled(tmp_path):
    story = play(tmp_path, FILLING + PICK + """
events:
  - {at: 10, adds: (kit k2 have 0), task: {goal: ["(stamped k2) (stamped k1)"]}, tells: (stamped k1)}
  - {at: 14, agent: cancel}
expect: {result: cancelled, steps: ["(pick k1) (pick k2)"], beliefs: ["(stamped k1) (not (stamped k2))"]}
""")  # fmt: skip
    assert "task succeeded" in story


def test_a_reload_can_bring_an_edited_domain(tmp_path):
    (tmp_path / "edited.icarus").write_text(CELL.replace(":conds ((shut))", ""))
    world = FILLING.replace("open 0", "open 1") + PICK
    play(tmp_path, world + "events: [{at: 1, agent: reload, domain: edited.icarus}]")


def test_a_maintained_tasks_run_ends_when_nothing_more_will_happen(tmp_path):
    events = "events: [{at: 3000, sets: {k1.have: 0}}]\n"
    play(tmp_path, FILLING + PICK + events + "maintain: true\nexpect: {attempts: 2, within: 3004}")


def test_a_world_that_never_rests_fails_unless_it_says_when_to_end(tmp_path, monkeypatch):
    monkeypatch.setattr("icarus_ros.sim.scripted.run.MAX_EVENTS", 50)
    world = FILLING + PICK + """maintain: true
events: [{when: (= guard.open 0), after: 9, sets: {guard.open: 1}}, {when: (= guard.open 1), sets: {guard.open: 0}}]
"""  # fmt: skip
    (unmet,) = run_trial(scripted(tmp_path, world)).unmet
    assert unmet.how.startswith("the run was over the limit of 50 events")
    play(tmp_path, world + "until: 100")


def test_a_maintained_goal_must_hold_at_the_end(tmp_path):
    (unmet,) = run_trial(scripted(tmp_path, FILLING + "maintain: true")).unmet
    assert unmet.how.startswith("expected the maintained goal to hold")


def test_a_script_may_use_what_a_reload_brings(tmp_path):
    wax = "(waxed (?kit) :remembered true) (wax (?kit) :percepts ((kit ?kit)) :action ((*wax)) :adds ((waxed ?kit)))"
    (tmp_path / "edited.icarus").write_text(CELL + wax)
    story = play(tmp_path, FILLING + """
actions: {pick: {sets: {$1.have: 1}}, wax: {fails: [1]}}
events:
  - {at: 1, task: {goal: [(waxed k1)]}}
  - {at: 5, agent: reload, domain: edited.icarus}
  - {at: 6, task: {goal: [(waxed k1)]}}
expect: {attempts: 3, beliefs: [(waxed k1)]}
""")  # fmt: skip
    assert "1.0 the task was refused" in story


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("seconds: (- $1.have 1)", "this comes to -1, but must be a number 0 or more"),
        ("fails: $2", "this comes to 2, but must be a number from 0 to 1"),
        ("seconds: (+ $1 1)", r"\$1 is 'k1', which is no number"),
        ("sets: {$2.have: 1}", r"\$2 is '2', which is no object of the scene"),
        ("seconds: $1.open", "'k1' has no open yet"),
    ],
)
def test_a_mistake_that_shows_only_in_the_run_gets_its_line(tmp_path, script, cause):
    with pytest.raises(InputError, match=rf"world.yaml:5:\d+: {cause}"):
        play(tmp_path, f'{FILLING}actions: {{"*pick": {{{script}}}}}')


@pytest.mark.parametrize(
    ("level", "event"),
    [("nan", "main.volts: 12"), ("0.9", "main.level: nan"), ("0.9", "main.level: .NaN")],
)
def test_a_script_can_give_a_real_nan(tmp_path, level, event):
    domain = """
    (low () :percepts ((battery ?b level ?level)) :tests ((< ?level 0.2))) (done () :remembered true)
    (go () :conds ((not (low))) :action ((*go)) :adds ((done)))
    """
    world = f"""
scene: (battery main level {level} volts 0)
goal: [(done)]
events: [{{at: 0, agent: pause, for: 2}}, {{at: 1, sets: {{{event}}}}}]
expect: {{result: failed, attempts: 0, reason: main has no number for level}}
"""
    play(tmp_path, world, domain)


MARKING = """
(todo (?x) :remembered true)
(marked (?x) :remembered true :reward 1)
(mark (?x) :conds ((todo ?x)) :action ((*mark ?x)) :adds ((marked ?x)) :deletes ((todo ?x)))
"""


def marking(count, todo):
    """A world whose goal is to mark `count` objects, of which the first `todo` can be."""
    goal = " ".join(f"(marked o{number})" for number in range(count))
    facts = " ".join(f"(todo o{number})" for number in range(todo))
    return f"goal: {goal}\nfacts: {facts}\nparameters: {{plan_time: 0}}\n"


def test_the_limit_on_attempts_grows_with_the_goal(tmp_path, monkeypatch):
    monkeypatch.setattr(run, "MAX_ATTEMPTS", 3)
    play(tmp_path, marking(6, todo=6) + "expect: {attempts: 6}", MARKING)
    monkeypatch.setattr(run, "ATTEMPTS_PER_LITERAL", 0)
    trial = run_trial(scripted(tmp_path, marking(6, todo=6), MARKING))
    assert "has not ended after 3 attempts" in str(trial.breach)


def test_the_log_gives_only_the_first_literals_of_a_large_goal(tmp_path):
    story = play(tmp_path, marking(300, todo=0) + "expect: {result: failed}", MARKING)
    assert "task: achieve (marked o0) " in story
    assert "still wanted: (marked o0) " in story
    assert "(marked o19) and 280 more" in story
    assert "o299" not in story


def test_a_world_may_be_larger_than_a_domain(tmp_path):
    names = [f"{'o' * 5000}{number}" for number in range(MAX_BYTES // 5000)]
    facts = "".join(f"  (todo {name})\n" for name in names)
    assert len(scripted(tmp_path, f"facts: |\n{facts}", MARKING).mission.facts) == len(names)
