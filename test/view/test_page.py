import subprocess
import sys
from contextlib import contextmanager
from http.client import HTTPConnection
from threading import Thread

import pytest

from icarus_ros.bags.types import make
from icarus_ros.cognition.selection.choice import HighestValue
from icarus_ros.language.percepts import Percept
from icarus_ros.replay.journal import Journal
from icarus_ros.view import history as histories
from icarus_ros.view.frame import describe
from icarus_ros.view.server import LOOPBACK, PageServer
from support.command import icarus
from support.rig import Rig, table

HOSTILE = "<img src=x onerror=document.title='hacked'>"


@contextmanager
def serving(history):
    with PageServer(history, LOOPBACK, 0) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def film(rig, cycles, live):
    history, journal = histories.History(live), Journal(rig.agent, rig.estimates, make)
    for _ in range(cycles):
        history.add_cycle(journal.message(cycle := rig.tick(), 0.0))
        for attempt in cycle.attempts:
            history.add_attempt(attempt)
    return history


def test_a_bag_can_be_stepped_through_and_questioned_at_laptop_and_phone_width(browser, tmp_path):
    icarus("run", "sussman", "--record", tmp_path / "bag")
    command = [sys.executable, "-m", "icarus_ros", "view", tmp_path / "bag", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as viewer:
        try:
            browser.driver.get(viewer.stdout.readline().split(" at ")[1].split(";")[0])
            browser.shows("#clock", "cycle 1 ")
            browser.shows("#beliefs", "(on c a)")
            browser.ask("(advance a b)")
            browser.shows("#answer", "(placed b) is false")

            browser.slide_to(50)
            browser.shows("#steps .current", "(pickup b)")
            assert browser.text("#steps .later") == "(stack b c)"
            assert browser.text("#scene text").split("|").count("c") == 1
            assert "(unstack c a) succeeded" in browser.text("#timeline title")
            assert "unstack10.93" in browser.text("#estimates tr")

            browser.driver.find_element("css selector", "#goal .literal").click()
            browser.shows("#answer", "offset is")
            browser.ask("(onn a b)")
            browser.shows("#answer", "did you mean 'on'?")
            browser.driver.find_element("id", "play").click()
            browser.shows("#goal .holds", "(on b c)")

            browser.resize(375, 700)
            browser.slide_to(2)
            browser.shows("#candidates", "(put-away c spot-01)")
            assert browser.run("return document.documentElement.scrollWidth") == 375
            assert browser.errors() == []
        finally:
            viewer.terminate()
    browser.slide_to(20)
    browser.shows("#notice", "The viewer has stopped")


def test_markup_in_a_name_is_shown_as_text(browser):
    rig = Rig().assign(skills=["deliver"])
    parcel = rig.objects.pop("p")
    position = {"x": 0.5, "y": 0, "z": 0.1, "colour": "url(//example.invalid)"}
    rig.objects[HOSTILE] = Percept("parcel", HOSTILE, {**parcel.attributes, **position})
    with serving(film(rig, 14, live=True)) as server:
        browser.driver.get(server.url)
        for selector in (
            "#scene",
            "#percepts",
            "#beliefs",
            "#steps",
            "#skill",
            "#candidates",
            "#timeline",
        ):
            browser.shows(selector, HOSTILE)
        browser.ask("carrying")
        browser.shows("#answer", HOSTILE)
        assert browser.run("return document.querySelectorAll('img').length") == 0
        assert (browser.driver.title, browser.errors()) == ("icarus_ros", [])


@pytest.mark.parametrize(
    ("method", "path", "host", "status"),
    [
        ("GET", "/frame?index=junk", "localhost", 200),
        ("GET", "/frame", "attacker.example", 403),
        ("GET", "/../server.py", "localhost", 404),
        ("POST", "/frame", "localhost", 501),
    ],
)
def test_the_server_only_reads_and_only_for_pages_of_its_own(method, path, host, status):
    with serving(histories.History(live=True)) as server:
        connection = HTTPConnection(LOOPBACK, server.server_port)
        connection.request(method, path, headers={"Host": host})
        assert connection.getresponse().status == status
        connection.close()


def test_a_live_history_forgets_old_cycles_and_any_that_remain_come_back_exactly(monkeypatch):
    monkeypatch.setattr(histories, "LIVE_CYCLES", 50)
    rig = Rig().assign(goal=["(delivered p)"])
    rig.actuator.drains = 40
    history = film(rig, 200, live=True)
    assert 100 < history.span[0] <= 150
    for index in (199, 160, 161, 0, 170):
        with history.moment(index) as (_, moment):
            original = rig.cycles[max(index, history.span[0])]
            assert (moment.replayed.number, moment.recorded.step) == (
                original.number,
                original.step,
            )
            assert moment.replayed.beliefs.texts() == original.beliefs.texts()


def test_a_recording_shows_what_was_recorded_where_todays_agent_would_decide_otherwise(monkeypatch):
    rig = Rig().assign(goal=["(delivered p)"])
    history = film(rig, 60, live=False)
    monkeypatch.setattr(HighestValue, "choose", lambda *_: None)
    for index, original in enumerate(rig.cycles):
        with history.moment(index) as (_, moment):
            frame = describe(moment, history.attempts(rig.agent.run))
        assert (frame["tree"]["step"], frame["idle"]) == (original.step, original.idle)
        assert sorted(belief["text"] for belief in frame["beliefs"]) == original.beliefs.texts()
        assert frame["task"] == "achieve (delivered p)" * bool(original.task)
    with history.moment(10) as (_, moment):
        assert "would have decided otherwise" in moment.why("(delivered p)")


def test_a_running_plan_shows_with_its_cost(browser):
    rig = table(a=(0.3, 0), b=(0.3, 1), c=(0.5, 0)).assign(goal=["(near a s)"])
    with serving(film(rig, 5, live=False)) as server:
        browser.driver.get(server.url)
        browser.shows("#clock", "cycle")
        browser.slide_to(1)
        browser.shows("#skill", "(plan) 13.3 s to come")
