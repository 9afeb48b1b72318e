"""In Chromium: the timeline of the cell with two arms, and the panels beside it."""

import pytest

from support.page import CELL, recorded, showing


@pytest.fixture(scope="module")
def cell(tmp_path_factory):
    return recorded(tmp_path_factory.mktemp("cell"), CELL)


def test_it_says_which_arm_waited_most_and_a_click_on_a_halt_shows_the_guard_and_the_queue(
    browser, cell
):
    with showing(browser, cell):
        browser.shows("#resource-totals p", "right waited most")
        assert browser.text("#resource-totals p").endswith("waiting for zone.")
        assert browser.text("#timeline .lane-name") == "tasks|whole robot|left|right|zone"
        assert "pick 10 succeeded, 2 halted" in browser.text("#skill-totals")
        assert "halted: (shut) is false" in browser.text("#idle-totals")
        assert browser.text("#guards .holds") == "(shut)"

        halt = browser.box("[data-lane=left] .kind-halt rect")
        browser.drag(halt["x"] + halt["width"] / 2, halt["y"] + 5)
        browser.shows("#guards", "guard's open is 1")
        assert "left: halted: (shut) is false, for (pick left" in browser.text("#caption")
        assert "(in-kit bolt2 k2)" in browser.text("#queue")
        assert browser.text("#trees").count("halted: (shut) is false") == 2

        browser.drag(halt["x"] + 2, halt["y"] + 5, by=halt["width"] - 4)
        browser.until("document.getElementById('skill-totals').textContent === ''")
        assert "100%" in browser.text("#idle-totals")
        browser.click("#zoom-all")
        browser.shows("#skill-totals", "10 succeeded")
        assert browser.errors() == []


def test_the_keys_go_from_bar_to_bar_and_zoom_to_one_step(browser, cell):
    browser.resize(375, 660)
    with showing(browser, cell):
        browser.shows("#timeline", "zone")
        browser.run("timeline.focus()")
        browser.press("ARROW_DOWN", "ARROW_DOWN", "ARROW_RIGHT")
        browser.shows("#caption", "right: (pick right nut1) succeeded")
        browser.press("ARROW_RIGHT")
        browser.shows("#caption", "right: waiting for zone, for (place right nut1 k1)")
        browser.shows("#trees", "waiting for zone, which (place left bolt1 k1) is using")
        browser.press("+", "+")
        browser.shows("#totals-window", "in these 8.7 s")
        browser.shows("[data-lane=zone]", "place left bolt")
        assert browser.run("return document.documentElement.scrollWidth") == 375


def test_bars_that_are_too_many_are_drawn_as_shares(browser, cell, monkeypatch):
    monkeypatch.setattr("icarus_ros.view.timeline_window.MAX_BARS", 10)
    with showing(browser, cell):
        browser.shows("#timeline", "zone")
        share = browser.box("[data-lane=right] > .kind-wait")
        browser.drag(share["x"] + 1, share["y"] + 1)
        browser.shows("#caption", "Zoom in to see each bar")
        assert "waiting" in browser.text("#caption")


def test_quantities_have_their_values(browser, tmp_path):
    with showing(browser, recorded(tmp_path, CELL.with_name("cell-screws.yaml")), "#at=99999"):
        browser.shows("#task", "The task succeeded")
        kit = browser.run(
            "return [...states.children].find(n => n.textContent.includes('kit k1')).textContent"
        )
        assert f"(screws k1){kit.rpartition('screws ')[2]}" in browser.text(
            "#beliefs .quantity"
        ).split("|")
