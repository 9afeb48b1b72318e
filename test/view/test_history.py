import random

import pytest

from icarus_ros.bags.reader import Bag
from icarus_ros.cli.view import read_history
from icarus_ros.cognition.selection.choice import HighestValue
from icarus_ros.view import history as histories
from icarus_ros.view import spool
from icarus_ros.view.frame import describe
from icarus_ros.view.outline import PAGE, outline, task_so_far
from icarus_ros.view.skimming import Skimmer
from icarus_ros.view.story import Event
from support import ROOT
from support.command import icarus
from support.page import film
from support.rig import Rig


def test_a_live_history_forgets_old_cycles_and_any_that_remain_come_back_exactly(monkeypatch):
    monkeypatch.setattr(histories, "LIVE_CYCLES", 50)
    monkeypatch.setattr(spool, "BLOCK_BYTES", 9000)
    rig = Rig().assign(goal=["(delivered p)"])
    rig.actuator.drains = 40
    history = film(rig, 200, live=True)
    assert 140 < history.span[0] <= 150
    for wanted in (199, 160, 161, 0, 170, 170):
        with history.moment(wanted) as (index, moment):
            assert index == max(wanted, 150)
            assert (moment.replayed.number, moment.recorded.step) == (
                index + 1,
                rig.cycles[index].step,
            )
            assert moment.replayed.beliefs.texts() == rig.cycles[index].beliefs.texts()
    assert history.events()[0].text == "Episode 1"


def test_after_a_gap_it_shows_the_nearest_cycle_that_can_be_rebuilt():
    rig = Rig().assign(goal=["(delivered p)"])
    history = film(rig, 80, live=False, dropped={10, 70})
    for wanted, number in ((9, 10), (10, 31), (68, 70), (69, 70), (77, 70)):
        with history.moment(wanted) as (_, moment):
            assert (moment.recorded.number, moment.faithful) == (number, True)


def test_a_recording_shows_what_was_recorded_where_todays_agent_would_decide_otherwise(monkeypatch):
    rig = Rig().assign(goal=["(delivered p)"])
    history = film(rig, 60, live=False)
    monkeypatch.setattr(HighestValue, "choose", lambda *_: None)
    for index, original in enumerate(rig.cycles):
        with history.moment(index) as (_, moment):
            frame = describe(moment)
        assert (frame["tree"]["step"], frame["idle"]) == (original.step, original.idle)
        assert sorted(belief["text"] for belief in frame["beliefs"]) == original.beliefs.texts()
    assert [event["text"] for event in task_so_far(history.events(), 59)] == [
        "Task: achieve (delivered p)",
        "The task succeeded",
    ]
    with history.moment(10) as (_, moment):
        assert "would have decided otherwise" in moment.why("(delivered p)")


@pytest.mark.parametrize("run", ["knock --camera", "heavy --episodes 2"])
def test_skimming_passes_over_most_cycles_and_changes_nothing_in_the_story(
    run, tmp_path, monkeypatch
):
    icarus("run", *run.split(), "--record", tmp_path / "bag")
    passed = []
    look = Skimmer.is_uneventful
    monkeypatch.setattr(
        Skimmer, "is_uneventful", lambda *given: passed.append(look(*given)) or passed[-1]
    )
    quick = read_history(Bag(tmp_path / "bag"), None)[0].events()
    monkeypatch.setattr(Skimmer, "is_uneventful", lambda *_: False)
    assert quick == read_history(Bag(tmp_path / "bag"), None)[0].events()
    assert (
        sum(passed) > 0.8 * len(passed),
        any(event.wrong and event.reason for event in quick),
    ) == (True, True)


def test_a_released_bag_has_its_story_and_the_reason_of_its_end():
    *_, attempt, ending = read_history(Bag(ROOT / "test" / "data" / "format-1" / "bag"), None)[
        0
    ].events()
    assert "succeeded after" in attempt.text
    assert (ending.text, ending.reason.endswith("the goal holds")) == ("The task succeeded", True)


def test_a_long_story_comes_in_pages_that_leave_nothing_out():
    rng = random.Random(0)
    events = [
        Event(3 * number, 0.0, "attempt", str(number), wrong=rng.random() < 0.5)
        for number in range(3 * PAGE + 7)
    ]
    span = 0, events[-1].index
    pages = [
        outline(events, span, "wrong", 0, page)["events"]
        for page in range(outline(events, span, "wrong", 0, None)["pages"])
    ]
    assert [event["text"] for page in pages for event in page] == [
        event.text for event in events if event.wrong
    ]
    assert "450" in [
        event["text"] for event in outline(events, span, "all", 3 * 450 + 1, None)["events"]
    ]
