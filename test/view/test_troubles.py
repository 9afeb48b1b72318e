"""The story and the totals say what held the robot up."""

import pytest
import yaml

from support.page import CELL, recorded, showing


def cell_with(folder, *events, goal="(in-kit bolt1 k1) (in-kit nut1 k1)"):
    world = yaml.safe_load(CELL.read_text())
    world |= {"domain": str(CELL.parent / world["domain"]), "goal": [goal], "events": list(events)}
    (folder / "world.yaml").write_text(yaml.safe_dump(world))
    return recorded(folder, folder / "world.yaml")


def troubles(history):
    return [(event.text, event.reason) for event in history.events() if event.wrong]


def test_a_run_in_which_all_goes_well_has_no_trouble(tmp_path):
    history = cell_with(tmp_path)
    assert troubles(history) == []
    assert {each["kind"] for each in history.timeline()["idle"]} <= {"idle", "wait"}
    assert history.events()[1].text.startswith("Remembered at the start: (reaches")


def test_an_absent_server_is_told_once(tmp_path):
    away = {"at": 0, "for": 25, "stops": "right/arm"}
    history = cell_with(tmp_path, away, goal="(in-kit nut1 k1)")
    assert troubles(history) == [
        ("Held up for 1 s: right", "the server of *pick for right is not available")
    ]


def test_a_zone_that_stays_taken_is_told(tmp_path):
    other_task = {"at": 8, "task": {"goal": ["(in-kit nut2 k2)"]}}
    freed = {"at": 30, "tells": ["(:free zone)"]}
    history = cell_with(tmp_path, other_task, freed, goal="(in-kit bolt1 k1)")
    assert ("Held up for 1 s: zone", "a stopped step has left it taken") in troubles(history)


def test_arms_that_wait_for_percepts_count_as_waiting(tmp_path):
    history = cell_with(tmp_path, {"at": 3, "for": 30, "stops": "percepts"})
    cause = "the percepts are more than 1 s old"
    assert troubles(history) == [("Held up for 1 s: left, right", cause)]
    for arm in history.timeline()["resources"][:2]:
        longest = arm["causes"][0]
        assert (longest["cause"], longest["seconds"]) == (cause, pytest.approx(28, abs=0.5))


def test_a_maintained_task_that_has_not_ended_is_no_trouble(tmp_path):
    (tmp_path / "shut.icarus").write_text("(shut () :percepts ((door ?door open 0)))")
    world = "domain: shut.icarus\nscene: (door a open 0)\ngoal: [(shut)]\nmaintain: true"
    (tmp_path / "world.yaml").write_text(world)
    history = recorded(tmp_path, tmp_path / "world.yaml", "--episodes", "2")
    assert (history.describe()["episodes"], troubles(history)) == (2, [])


def test_a_crash_is_told_and_its_gap_is_not_called_idle(tmp_path, browser):
    crash = {"at": 8, "for": 20, "agent": "crash"}
    history = cell_with(tmp_path, crash, {"at": 45, "tells": ["(:free zone left right)"]})
    text, reason = troubles(history)[0]
    assert (text, "(place left bolt1 k1)" in reason) == ("The run before this one broke off", True)
    with showing(browser, history):
        browser.shows("#idle-totals table:last-child", "Not known, because")
        assert "no agent was heard" not in browser.text("#idle-totals table:first-child")
