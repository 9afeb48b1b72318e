import random

import pytest

from icarus_ros.bags.reader import Bag
from icarus_ros.cli.view import read_history
from icarus_ros.cognition.selection.choice import HighestValue
from icarus_ros.view import history as histories
from icarus_ros.view import spool
from icarus_ros.view.events import Event
from icarus_ros.view.frame import describe
from icarus_ros.view.history import Absent
from icarus_ros.view.outline import PAGE, outline
from icarus_ros.view.skimming import Skimmer
from support import ROOT
from support.command import icarus
from support.page import CELL, believed_in, film, steps_in
from support.rig import Rig


def test_a_live_history_forgets_old_cycles_and_any_that_remain_come_back_exactly(monkeypatch):
    monkeypatch.setattr(histories, "LIVE_CYCLES", 50)
    monkeypatch.setattr(spool, "BLOCK_BYTES", 9000)
    rig = Rig().assign(goal=["(delivered p)"])
    rig.actuator.drains = 40
    history = film(rig, 200, live=True)
    assert 140 < history.span[0] <= 150
    for index in (199, 160, 161, 150, 170, 170):
        with history.moment(index) as moment:
            replayed = moment.replay.replayed
            assert (replayed.number, moment.recorded.step) == (index + 1, rig.cycles[index].step)
            assert replayed.beliefs.texts() == rig.cycles[index].beliefs.texts()
    with pytest.raises(Absent, match="too long ago"), history.moment(0):
        pass
    assert history.events()[0].text == "Episode 1"
    assert history.timeline()["lanes"][0]["bars"][0]["from"] == 0


def test_after_a_gap_a_cycle_shows_what_its_message_has_and_no_other_cycle_stands_in():
    rig = Rig().assign(goal=["(delivered p)"])
    history = film(rig, 80, live=False, dropped={10, 70})
    for index, number, is_whole in (9, 10, True), (10, 12, False), (29, 31, True), (77, 80, False):
        with history.moment(index) as moment:
            frame = describe(moment)
        original = rig.cycles[number - 1]
        assert (frame["number"], not frame["unknown"]) == (number, is_whole)
        assert (frame["estimates"] is not None, steps_in(frame)) == (is_whole, original.steps)
        assert believed_in(frame) == original.beliefs.texts()


def test_a_jump_of_the_clock_takes_no_time_and_a_restart_takes_the_time_that_passed():
    rig = Rig()
    history = film(rig, 20, live=False, script={10: lambda: setattr(rig, "time", 1.8e9)})
    later = Rig()
    later.time = rig.time + 60
    film(later, 10, live=False, history=history)
    timeline = history.timeline()
    assert (timeline["to"], timeline["offset"]) == (pytest.approx(62.9), None)
    assert timeline["idle"][0] == {
        "kind": "unknown",
        "cause": "no agent was heard",
        "seconds": pytest.approx(60.1),
    }
    assert history.timeline(1.5, 62.5)["offset"] == pytest.approx(1.8e9 - 0.9)
    assert (history.index_at(30), history.index_of(later.agent.run, 3)) == (19, 22)


def test_a_recording_shows_what_was_recorded_where_todays_agent_would_decide_otherwise(monkeypatch):
    rig = Rig().assign(goal=["(delivered p)"])
    history = film(rig, 60, live=False)
    monkeypatch.setattr(HighestValue, "choose", lambda *_: None)
    for index, original in enumerate(rig.cycles):
        with history.moment(index) as moment:
            frame = describe(moment)
        assert (steps_in(frame), frame["idle"]) == (original.steps, original.idle)
        assert believed_in(frame) == original.beliefs.texts()
    assert [event.text for event in frame["task"]] == [
        "Task: achieve (delivered p)",
        "The task succeeded",
    ]
    with history.moment(10) as moment:
        assert "would have decided otherwise" in moment.why("(delivered p)")


@pytest.mark.parametrize("run", ["knock --camera", "heavy --episodes 2", str(CELL)])
def test_skimming_passes_over_most_cycles_and_changes_nothing_in_the_story(
    run, tmp_path, monkeypatch
):
    icarus("run", *run.split(), "--record", tmp_path / "bag")
    passed = []
    look = Skimmer.is_uneventful
    monkeypatch.setattr(
        Skimmer, "is_uneventful", lambda *given: passed.append(look(*given)) or passed[-1]
    )
    quick = read_history(Bag(tmp_path / "bag"), None)[0]
    monkeypatch.setattr(Skimmer, "is_uneventful", lambda *_: False)
    plain = read_history(Bag(tmp_path / "bag"), None)[0]
    assert (quick.events(), quick.timeline()) == (plain.events(), plain.timeline())
    assert (
        sum(passed) > 0.8 * len(passed),
        any(event.wrong and event.reason for event in quick.events()),
    ) == (True, True)


def test_a_released_bag_has_its_story_and_the_reason_of_its_end():
    *_, attempt, ending = read_history(Bag(ROOT / "test" / "data" / "format-1" / "bag"), None)[
        0
    ].events()
    assert "succeeded after" in attempt.text
    assert (ending.text, ending.reason.endswith("the goal holds")) == ("The task succeeded", True)


@pytest.mark.parametrize("bag", ["format-1/physics-bag", "format-2/waits-bag", "format-6/cell-bag"])
def test_an_old_bag_has_a_bar_for_each_attempt_and_says_that_it_lacks_the_causes(bag):
    history = read_history(Bag(ROOT / "test" / "data" / bag), None)[0]
    timeline = history.timeline()
    judged = sum(
        count
        for skill in timeline["skills"]
        for verdict, count in skill["verdicts"].items()
        if verdict != "running"
    )
    assert judged == sum(event.kind == "attempt" for event in history.events()) > 0
    assert "too old" in str(timeline["idle"])


def test_a_long_story_comes_in_pages_that_leave_nothing_out():
    rng = random.Random(0)
    events = [
        Event("attempt", str(number), index=3 * number, wrong=rng.random() < 0.5)
        for number in range(3 * PAGE + 7)
    ]
    span = 0, events[-1].index
    pages = [
        outline(events, span, "wrong", 0, page)["events"]
        for page in range(outline(events, span, "wrong", 0, None)["pages"])
    ]
    assert [event.text for page in pages for event in page] == [
        event.text for event in events if event.wrong
    ]
    assert "450" in [
        event.text for event in outline(events, span, "all", 3 * 450 + 1, None)["events"]
    ]
