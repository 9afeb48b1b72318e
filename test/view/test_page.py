import json
from http.client import HTTPConnection

import pytest

from icarus_ros.language.percepts import Percept
from icarus_ros.view.history import History
from icarus_ros.view.server import LOOPBACK
from support import page
from support.command import icarus, train
from support.page import film, serving
from support.rig import Rig, table

HOSTILE = "<img src=x onerror=document.title='hacked'>"


def test_a_recording_of_three_episodes_tells_what_went_wrong_and_what_was_learned(
    browser, tmp_path
):
    icarus(
        "run",
        "heavy",
        "--episodes",
        3,
        "--record",
        tmp_path / "bag",
        "--experience",
        tmp_path / "file",
    )
    with page.viewing(browser, tmp_path / "bag"):
        browser.shows("#clock", "cycle 1 ")
        browser.click("#only option", "What went wrong")
        browser.shows("#story li:nth-child(2)", "failed after")
        assert browser.text("#story .heading").count("Episode") == 3
        browser.click("#story .wrong", "failed after")
        browser.shows("#answer", "it slipped out of the fingers")
        browser.click("#goal .literal", "(three-loaded)")
        browser.shows("#answer", "with (pallet pallet), no (on ?a pallet) holds")
        browser.click("#story .heading", "Episode 3")
        browser.shows("#clock", "episode 3, cycle 1 ")
        browser.slide_to(int(browser.run("return slider.value")) + 10)
        browser.shows("#clock", "episode 3, cycle 11 ")
        browser.shows("#candidates tr:nth-child(5)", "(load")
        page.check_a_rival(browser)

        browser.click("#only option", "Everything")
        browser.click("#story button", "The task succeeded")
        page.check_beliefs_add_up(browser)
        browser.slide_to(10**6)
        browser.shows("#clock", "episode 3")
        browser.shows("#task", "The task succeeded")
        (learned,) = json.loads(icarus("stats", tmp_path / "file", "--json").stdout)
        browser.shows(
            "#estimates", "{:.2f} ({:.2f} to {:.2f})".format(learned["p"], *learned["p_interval"])
        )
        mass = next(each for each in learned["features"] if "mass" in each.values())
        effect = "{:.2f} ({:.2f} to {:.2f})".format(mass["log_odds"], *mass["log_odds_interval"])
        assert f"each unit of mass{effect}" in browser.text("#estimates")
        page.check_labels(browser, ["pallet", *"bcef"])
        assert (
            browser.run("return document.querySelectorAll('body [title], body title').length") == 0
        )
        assert browser.errors() == []
    browser.shows("#notice", "The viewer has stopped")


def test_a_domain_with_no_coordinates_shows_its_objects_states_and_why_a_step_was_set_aside(
    browser,
):
    rig = Rig(outage_time=0).assign(goal=["(delivered p)"])
    rig.actuator.rejects = lambda start: start.action == "*load"
    with serving(film(rig, 120, live=False)) as server:
        browser.driver.get(server.url)
        browser.click("#story button", "The task failed")
        browser.shows("#task", "set aside")
        browser.ask("(load p)")
        browser.shows("#answer", "it has been set aside: (load p) after 3 tries, last rejected")
        assert "parcel p: for store, in hall, worth 5" in browser.text("#states")
        assert not browser.driver.find_element("id", "scene").is_displayed()


def test_a_learners_choice_is_put_down_to_the_learner(browser, tmp_path):
    icarus(
        "run",
        "sussman",
        "--no-physics",
        "--learner",
        "q",
        "--experience",
        train("q", tmp_path),
        "--record",
        tmp_path / "bag",
    )
    with page.viewing(browser, tmp_path / "bag"):
        browser.click("#story button", "Chose")
        browser.shows("#answer", "q chose it")
        assert "does not choose" not in browser.text("#answer")


def test_plans_waits_and_remembered_beliefs_show(browser, tmp_path):
    rig = table(a=(0.3, 0), b=(0.3, 1), c=(0.5, 0)).assign(goal=["(near a s)"])
    with serving(film(rig, 5, live=False)) as server:
        browser.driver.get(f"{server.url}#at=2")
        browser.shows("#trees", "(plan) 13.3 s to come")
    icarus("run", "tending", "--no-physics", "--record", tmp_path / "bag")
    with page.viewing(browser, tmp_path / "bag"):
        browser.click("#story button", "Chose (discard")
        browser.shows("#trees .current", "(await")
        browser.click("#story button", "(put p1")
        browser.shows("#beliefs", "remembered")
        assert "No longer believed" not in browser.text("#story")


def test_markup_in_a_name_is_shown_as_text(browser):
    rig = Rig().assign(skills=["deliver"])
    parcel = rig.objects.pop("p")
    position = {"x": 0.5, "y": 0, "z": 0.1, "colour": "url(//example.invalid)"}
    rig.objects[HOSTILE] = Percept("parcel", HOSTILE, {**parcel.attributes, **position})
    with serving(film(rig, 14, live=True)) as server:
        browser.driver.get(server.url)
        browser.click("#details summary")
        for selector in (
            "#scene",
            "#percepts",
            "#beliefs",
            "#trees",
            "#timeline",
            "#candidates",
            "#story",
        ):
            browser.shows(selector, HOSTILE[:10])
        browser.ask("carrying")
        browser.shows("#answer", HOSTILE)
        assert browser.run("return document.querySelectorAll('img').length") == 0
        assert (browser.driver.title, browser.errors()) == ("icarus_ros", [])


@pytest.mark.parametrize(
    ("method", "path", "host", "status"),
    [
        ("GET", "/frame?index=junk", "localhost", 200),
        ("GET", "/timeline?from=nan&to=-1e999", "localhost", 200),
        ("GET", "/frame", "attacker.example", 403),
        ("GET", "/../server.py", "localhost", 404),
        ("POST", "/frame", "localhost", 501),
    ],
)
def test_the_server_only_reads_and_only_for_pages_of_its_own(method, path, host, status):
    with serving(History(live=True)) as server:
        connection = HTTPConnection(LOOPBACK, server.server_port)
        connection.request(method, path, headers={"Host": host})
        assert connection.getresponse().status == status
        connection.close()
