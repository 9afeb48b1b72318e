import json
import logging

import pytest
import shift

from icarus_ros.api import Executive
from icarus_ros.cognition.execution import task_queue
from support.spans import Timed

DOMAIN = """
(done (?x) :remembered true) (baked (?x) :remembered true)
(take (?x) :action ((*take ?x)) :duration 2)
(put (?x) :action ((*put ?x)) :duration 2)
(move (?x) :skills ((take ?x) (put ?x)) :adds ((done ?x)))
(rise (?x) :action ((*wait 10)))
(bake (?x) :skills ((take ?x) (rise ?x) (put ?x)) :adds ((baked ?x)))
"""


def world(*events):
    return f"scene: (robot r)\nevents: {json.dumps(events)}\n"


def order(at, intention, **more):
    return {"at": at, "task": {"intention": intention, "queue": True, **more}}


def test_tasks_run_by_priority_and_then_by_arrival_and_each_gets_its_result(tmp_path):
    orders = [order(0, "(move a)", priority=9), order(1, "(move b)", priority=-1)]
    orders += [order(1.1, "(move c)"), order(1.2, "(move d)", priority=2), order(1.3, "(move e)")]
    run = Timed(tmp_path, world(*orders), DOMAIN)
    assert [step[-2] for step in run.steps[::2]] == list("adceb")
    assert [result for _, result in run.results] == ["succeeded"] * 5


def test_an_urgent_task_waits_until_the_running_one_holds_nothing(tmp_path):
    run = Timed(
        tmp_path, world(order(0, "(bake a)", timeout=16), order(1, "(move b)", priority=1)), DOMAIN
    )
    assert [step for step in run.steps if "rise" not in step] == [
        "(take a)",
        "(take b)",
        "(put b)",
        "(put a)",
    ]
    assert run.results == [("task-2", "succeeded"), ("task-1", "succeeded")]
    assert (
        "the urgent task to carry out (move b): waiting for (bake a) to free its resources"
        in run.story
    )
    assert "resuming the task: carry out (bake a)" in run.story


def test_a_suspended_tasks_wait_goes_on_and_its_time_stands_still(tmp_path):
    urgent = [order(4, f"(move {name})", priority=1) for name in "bcde"]
    run = Timed(tmp_path, world(order(0, "(bake a)", timeout=8), *urgent), DOMAIN)
    assert run.verdicts("(rise a)") == ["succeeded"]
    assert run["(rise a)"].end < run["(put e)"].start
    assert run.endings[-1].seconds == pytest.approx(6, abs=0.3)


def test_a_task_that_has_just_finished_gets_its_result_before_the_urgent_one_begins(tmp_path):
    run = Timed(tmp_path, world(order(0, "(move a)"), order(1, "(move b)", priority=1)), DOMAIN)
    assert run.steps == ["(take a)", "(put a)", "(take b)", "(put b)"]
    assert run.results == [("task-1", "succeeded"), ("task-2", "succeeded")]


def test_an_interruptible_step_is_cancelled_at_once_and_its_tree_goes_on_later(tmp_path):
    domain = DOMAIN.replace("((*put ?x))", "((*put ?x)) :interruptible true")
    run = Timed(tmp_path, world(order(0, "(move a)"), order(3, "(move b)", priority=1)), domain)
    assert run.verdicts("(put a)") == ["preempted", "succeeded"]
    assert run.steps == ["(take a)", "(take b)", "(put b)", "(put a)"]


def test_after_a_pause_no_interruptible_step_starts_only_to_be_cancelled(tmp_path):
    domain = DOMAIN.replace("((*take ?x))", "((*take ?x)) :interruptible true :uses (arm)")
    pause = {"at": 1, "agent": "pause", "for": 5}
    run = Timed(
        tmp_path, world(order(0, "(move a)"), pause, order(2, "(move b)", priority=1)), domain
    )
    assert run.verdicts("(take a)") == ["cancelled", "succeeded"]
    assert run.steps[0] == "(take b)"


def test_a_task_without_queue_replaces_the_running_one_and_the_queue_goes_on(tmp_path):
    plain = {"at": 2, "task": {"intention": "(move c)"}}
    run = Timed(
        tmp_path,
        world(order(0, "(move a)", priority=9), order(1, "(move b)", priority=5), plain),
        DOMAIN,
    )
    assert run.results == [
        ("task-1", "preempted"),
        ("task-3", "succeeded"),
        ("task-2", "succeeded"),
    ]


def test_a_failed_task_does_not_stop_the_queue(tmp_path):
    text = world(order(0, "(move a)"), order(0, "(move b)"))
    text += 'actions: {"*take": {fails: [1, 2, 3]}}\nexpect: {result: succeeded}'
    assert Timed(tmp_path, text, DOMAIN).results == [("task-1", "failed"), ("task-2", "succeeded")]


@pytest.mark.parametrize("event", [{"agent": "reload"}, {"agent": "pause", "for": 30}])
def test_a_suspended_task_and_the_queue_outlast(tmp_path, event):
    orders = [order(0, "(bake a)"), order(3, "(move b)", priority=1), order(3, "(move c)")]
    run = Timed(tmp_path, world(*orders, {"at": 4, **event}), DOMAIN)
    assert [task for task, result in run.results if result == "succeeded"] == [
        "task-2",
        "task-1",
        "task-3",
    ]
    assert run.verdicts("(take a)") == ["succeeded"]


def executive(**options):
    times = iter(range(10**6))
    return Executive(
        DOMAIN, {"take": print, "put": print}, clock=lambda: next(times) / 10, **options
    )


def test_a_queued_task_can_be_cancelled_and_closing_gives_every_task_a_result(caplog):
    caplog.set_level(logging.INFO)
    with executive() as agent:
        names = [agent.assign(intention=f"(rise {name})", queue=True) for name in "abc"]
        agent.step([])
        assert "queued at place 2 of 2: carry out (rise c)" in agent.why("now")
        agent.cancel(names[1])
        (ending,) = agent.step([]).endings
        assert (ending.task, ending.result.value, ending.attempts) == (names[1], "cancelled", 0)
    assert caplog.text.count("task cancelled") == 3
    assert "the agent shut down" in caplog.text


def test_a_full_queue_refuses_one_more(monkeypatch):
    monkeypatch.setattr(task_queue, "MAX_QUEUED", 2)
    with executive() as agent:
        names = [agent.assign(intention="(rise a)", queue=True) for _ in range(3)]
        (ending,) = agent.step([]).endings
    assert (ending.task, "limit" in ending.reason) == (names[2], True)


def test_the_tasks_that_a_crash_has_lost_are_named_at_the_next_start(tmp_path, caplog):
    crashed = executive(experience=tmp_path / "e.sqlite")
    crashed.assign(intention="(rise a)", queue=True)
    crashed.assign(skills="rise", rewards={"(baked b)": 2}, timeout=9, queue=True, priority=-3)
    crashed.step([])
    (memory,) = tmp_path.glob("*.memory.json")
    left = memory.read_bytes()
    crashed.close()
    executive(experience=tmp_path / "e.sqlite").close()
    assert "send it again" not in caplog.text
    memory.write_bytes(left)
    executive(experience=tmp_path / "e.sqlite").close()
    assert [json.loads(line.partition("send it again: ")[2]) for line in caplog.messages[-2:]] == [
        {"intention": "(rise a)", "queue": True},
        {
            "skills": ["(rise ?1)"],
            "rewards": [{"belief": "(baked b)", "amount": 2}],
            "timeout": 9,
            "queue": True,
            "priority": -3,
        },
    ]


def test_a_short_shift_gives_every_order_its_result_in_turn(tmp_path):
    counts = shift.play(orders=9, hours=0.35, folder=tmp_path)
    assert (counts["succeeded"], counts["with no result"]) == (9, 0)


def test_an_urgent_task_that_waits_only_for_a_carried_object_says_so(tmp_path):
    domain = DOMAIN.replace("(take (?x)", "(take (?x) :percepts ((loaf ?x)) :adds ((held ?x))")
    domain = domain.replace("(put (?x)", "(put (?x) :conds ((held ?x)) :deletes ((held ?x))")
    domain += "(held (?x) :percepts ((hand ?hand holds ?x) (loaf ?x)))"
    scene = """
scene: (hand h holds nothing) (loaf a)
actions: {"*take": {sets: {h.holds: $1}}, "*put": {sets: {h.holds: nothing}}}
events: """
    events = [order(0, "(bake a)"), order(5, "(rise b)", priority=1)]
    run = Timed(tmp_path, scene + json.dumps(events), domain)
    assert "(rise b): waiting for (bake a) to free its resources" in run.story
    assert run["(rise b)"].start >= run["(put a)"].end
