"""In Chromium: the page never shows as true or present what is not."""

import time
from threading import Event

from icarus_ros.cognition.cycle import Tell
from icarus_ros.cognition.scene import Unseen
from icarus_ros.language.domain import parse_domain
from icarus_ros.view.history import History
from support.page import Filming, film, recorded, serving, showing
from support.rig import Rig, table

SHELF = parse_domain(
    """
    (full (?bin) :percepts ((bin ?bin level 1)))
    (booked (?order) :remembered true)
    (fill (?bin) :percepts ((bin ?bin)) :action ((*fill ?bin)) :adds ((full ?bin)))
    """,
    "shelf",
)


def courier():
    return Rig().assign(goal=["(delivered p)"])


def is_grey(browser):
    return (
        browser.run("return getComputedStyle(document.getElementById('task-panel')).filter")
        != "none"
    )


class Beating(History):
    """A live history whose agent is never silent. While it is `stalled`, no request gets an answer."""

    def __init__(self):
        super().__init__(live=True)
        self.flowing = Event()
        self.flowing.set()

    def describe(self):
        self.flowing.wait()
        self.heard_at = time.monotonic()
        return super().describe()


def test_over_a_stalled_link_the_last_cycle_is_not_called_the_present(browser):
    history = film(courier(), 8, live=True, history=Beating())
    with showing(browser, history):
        browser.shows("#status", "The present")
        history.flowing.clear()
        browser.shows("#status", "No answer")
        assert (is_grey(browser), browser.text("#trees-heading")) == (
            True,
            "Under way when last heard",
        )
        history.flowing.set()
        browser.shows("#status", "The present")
        assert not is_grey(browser)


def test_after_a_relaunch_nothing_of_the_dead_run_stays(browser):
    with showing(browser, film(courier(), 8, live=True)) as server:
        browser.shows("#trees .current", "(load p)")
        port = server.server_port
    browser.shows("#status", "Disconnected")
    assert is_grey(browser)
    relaunched = Beating()
    with serving(relaunched, port):
        browser.shows("#status", "No agent yet")
        assert not browser.driver.find_element("id", "trees").is_displayed()
        film(Rig(), 8, live=True, history=relaunched)
        browser.shows("#status", "The present")
        assert browser.text("#trees") == "Nothing."
        browser.shows("#idle-totals", "there is no task")
        assert "load" not in browser.text("#timeline, #story, #skill-totals")


def test_a_viewer_that_misses_the_start_of_a_run_shows_that_run_and_says_what_it_lacks(browser):
    history = film(Rig(), 8, live=True, history=Beating())
    late = courier()
    late.actuator.drains = 100
    filming = Filming(history, late.agent, late.estimates, dropped={0})
    for _ in range(9):
        filming(late.tick())
    with showing(browser, history):
        browser.shows("#clock", "episode 2, cycle 9 ")
        assert browser.text("#trees .current") == "(load p)"
        assert "which is not known yet" in browser.text("#task")
        assert "only a part of it is known" in browser.text("#notice")
        for _ in range(30):
            filming(late.tick())
        browser.shows("#goal", "(delivered p)")
        assert browser.text("#notice") == ""
        browser.slide_to(3)
        browser.shows("#status", "An earlier run")


def test_a_late_viewer_does_not_say_that_no_task_was_given(browser):
    with showing(browser, film(courier(), 100, live=True, dropped=range(80))):
        browser.shows("#task", "the last one is not known")


def test_a_task_sent_in_mid_step_is_not_labelled_with_the_old_ones_end(browser):
    rig = courier()
    script = {6: lambda: rig.assign("second", goal=["(at yard)"])}
    with showing(browser, film(rig, 20, live=True, script=script)):
        browser.shows("#story", "Another task was preempted: achieve (delivered p)")
        assert (browser.text("#task"), browser.text("#goal")) == ("", "(at yard)")


def test_a_plan_that_wins_is_the_first_candidate_and_no_answer_names_another_winner(browser):
    rig = table(a=(0.3, 0), b=(0.3, 1), c=(0.5, 0)).assign(goal=["(near a s)"])
    with showing(browser, film(rig, 9, live=False), "#at=2"):
        browser.shows("#candidates tr:first-child", "(plan)chosen")
        browser.click("#candidates tr:nth-child(2) .literal")
        browser.shows("#answer", "it loses to (plan)")
        browser.slide_to(3)
        browser.shows("#candidates tr:first-child", "(plan)running")


def test_a_knock_is_listed_although_the_step_in_flight_names_that_block(browser):
    rig = table(a=(0.3, 0), b=(0.5, 1), c=(0.5, 0)).assign(goal=["(on a b)"])
    rig.actuator.drains = 12
    rig.until_started("(stack a b)")
    history = film(rig, 8, live=False, script={1: lambda: rig.set("b", x=0.7, z=0.02)})
    with showing(browser, history):
        assert "No longer believed: (on b c)" in browser.text("#story .wrong")


def test_a_gap_and_a_tell_are_no_losses_and_a_missing_object_is_listed(browser):
    rig = Rig("(bin a level 1) (bin b level 1)", SHELF)
    script = {
        1: lambda: rig.ask(Tell({("booked", ("o1",)): True, ("booked", ("o2",)): True})),
        10: lambda: rig.set("a", level=0),
        35: lambda: rig.ask(Tell({("booked", ("o1",)): False})),
        40: lambda: rig.unseen.update(b=Unseen(hidden=False)) or rig.set("b", unseen=True),
    }
    with showing(browser, film(rig, 60, live=False, dropped=range(8, 20), script=script), "#at=99"):
        story = browser.text("#story")
        for line in "12 cycles are missing here", "Told: (not (booked o1))", "Missing for 1 s: b":
            assert line in story
        assert "No longer believed" not in story
        browser.ask("o2")
        browser.shows("#answer", "o2 is not perceived, but beliefs or values name it")


def test_of_many_beliefs_those_that_have_changed_come_first_and_any_can_be_found(browser):
    bins = "".join(f"(bin b{number:03} level 1)" for number in range(400))
    rig = Rig(f"{bins} (bin last level 0) (cat tom)", SHELF).assign(goal=["(full last)"])
    rig.actuator.finish = lambda start: rig.set("last", level=1) or rig.act(start)
    rig.tick(3)
    with showing(browser, film(rig, 12, live=True)):
        browser.shows("#beliefs li:nth-child(2)", "(full last)gained")
        assert "during (fill last)" in browser.text("#beliefs li:nth-child(2)")
        assert "b399" not in browser.text("#beliefs")
        browser.driver.find_element("id", "search").send_keys("FULL b399")
        browser.until("beliefs.textContent === '(full b399)'")
        assert "tom" not in browser.text("#states")
        assert "1 that the domain does not use" in browser.text("#states")


def test_a_link_to_a_failure_has_it_even_after_the_viewer_restarts(browser):
    def history_of(rig):
        rig.agent.run = "0123456789ab"
        rig.actuator.rejects = lambda start: True
        return film(rig, 12, live=False)

    with showing(browser, history_of(courier())) as server:
        browser.click("#story .wrong", "rejected")
        browser.shows("#answer", "(load p) rejected after")
        browser.until("location.hash.includes('why=')")
        shown = browser.text("#clock, #answer")
        browser.driver.refresh()
        browser.shows("#clock, #answer", shown)
        port = server.server_port
    browser.shows("#status", "Disconnected")
    with serving(history_of(courier()), port):
        browser.shows("#status", "A recording")
        browser.shows("#clock, #answer", shown)
        browser.click("#story button", "Chose")
        browser.shows("#answer", "Chose")
        assert "rejected after" not in browser.text("#answer")
        browser.press("ESCAPE")
        browser.until("answer.textContent === ''")
        browser.driver.get(f"{server.url}#run=another&at=3")
        browser.shows("#notice", "is not among those that the viewer has")


def test_play_goes_by_the_agents_clock_and_stops_at_the_end(browser, tmp_path):
    history = recorded(tmp_path, "sussman", "--no-physics")
    seconds = history.timeline()["to"]
    assert history.span[1] < 2 * seconds  # Most cycles are left out.
    with showing(browser, history):
        browser.click("#speed")
        browser.shows("#speed", "4×")  # noqa: RUF001
        began = time.monotonic()
        browser.click("#play")
        browser.shows("#task", "The task succeeded")
        assert time.monotonic() - began > seconds / 4 - 0.2  # It never outruns its speed.
        browser.shows("#play", "Play")


def test_the_story_follows_play_from_a_page_that_the_user_has_turned_to(browser, monkeypatch):
    monkeypatch.setattr("icarus_ros.view.outline.PAGE", 3)
    with showing(browser, film(courier(), 50, live=False)):
        browser.click("#later")
        browser.shows("#page", "2 of")
        browser.click("#speed")
        browser.click("#play")
        browser.shows("#story", "The task succeeded")


def test_the_slider_takes_every_key_and_keeps_its_size(browser):
    with showing(browser, film(courier(), 60, live=True)):
        width = browser.box("#slider")["width"]
        browser.run("slider.focus()")
        for _ in range(20):
            browser.press("ARROW_LEFT")
        browser.shows("#clock", "cycle 40 ")
        browser.shows("#status", "The past")
        assert browser.box("#slider")["width"] == width


def test_on_a_phone_typing_a_question_does_not_scroll_the_page(browser):
    browser.resize(375, 660)
    with showing(browser, film(courier(), 10, live=False)):
        box = browser.box("#question")
        browser.drag(box["x"] + 20, box["y"] + 5)
        browser.press(*"(delivered p)", "ENTER")
        browser.shows("#answer", "(delivered p)")
        assert browser.run("return scrollY") == 0
