"""Serves the page, and checks what should hold of it on any run."""

import re
import shutil
import subprocess
import sys
from contextlib import contextmanager
from itertools import combinations
from threading import Thread

import pytest

from icarus_ros.bags.reader import Bag
from icarus_ros.bags.types import known_types, make
from icarus_ros.cli.view import read_history
from icarus_ros.messages.conversion import CYCLE
from icarus_ros.replay.journal import Journal
from icarus_ros.view.history import History
from icarus_ros.view.server import LOOPBACK, PageServer
from support import ROOT
from support.command import icarus

CELL = ROOT / "examples" / "worlds" / "cell.yaml"


@contextmanager
def serving(history, port=0):
    with PageServer(LOOPBACK, port) as server:
        server.history = history
        Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


@contextmanager
def showing(browser, history, address=""):
    with serving(history) as server:
        browser.driver.get(server.url + address)
        browser.shows("#clock", "cycle")
        yield server


@contextmanager
def viewing(browser, bag):
    command = [sys.executable, "-m", "icarus_ros", "view", bag, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as viewer:
        try:
            line = next(line for line in viewer.stdout if line.startswith("Showing"))
            browser.driver.get(line.split(" at ")[1].split(";")[0])
            yield
        finally:
            viewer.terminate()


class Filming:
    """An observer that gives an agent's cycles to a history, but for those with the `dropped` indexes."""

    def __init__(self, history, agent, estimates, dropped=()):
        self.history = history
        self.journal = Journal(agent, estimates)
        self.dropped = dropped

    def __call__(self, cycle):
        message = self.journal.message(make, cycle, 0.0)
        if cycle.number - 1 not in self.dropped:
            self.history.add_cycle(bytes(known_types().serialize_cdr(message, CYCLE)))
        for attempt in cycle.attempts:
            self.history.add_attempt(attempt)


def film(rig, cycles, live, dropped=(), history=None, script=None):
    """The `script` has what is to be done to the rig before the cycles with some indexes."""
    filming = Filming(history or History(live), rig.agent, rig.estimates, dropped)
    for index in range(cycles):
        if script and index in script:
            script[index]()
        filming(rig.tick())
    return filming.history


def recorded(folder, *run):
    """The history of `icarus run`."""
    icarus("run", *run, "--record", folder / "bag")
    return read_history(Bag(folder / "bag"), None)[0]


def steps_in(frame):
    return [step["text"] for tree in frame["trees"] for step in tree["steps"]]


def believed_in(frame):
    rows = frame["beliefs"]
    return sorted(row["text"] for row in rows if not (row["change"] and row["change"]["lost"]))


def cut_off(bag):
    (file,) = shutil.copytree(bag, bag.with_name("cut")).glob("*.mcap")
    file.write_bytes(file.read_bytes()[: file.stat().st_size // 2])
    return file.parent


def check_beliefs_add_up(browser):
    browser.shows("#beliefs li", "The goal holds100")
    total = float(re.search(r"pay (\S+) in all", browser.text("#reward"))[1])
    assert sum(
        float(text or 0) for text in browser.text("#beliefs .pays").split("|")
    ) == pytest.approx(total)


def check_labels(browser, expected):
    script = "return [...document.querySelectorAll('#scene text')].map(n => [n.textContent, n.getBBox()]).map(([t, b]) => [t, b.x, b.y, b.width, b.height])"
    labels = browser.run(script)
    assert set(expected) <= {text for text, *_ in labels}
    for (one, x, y, width, height), (other, u, v, wide, high) in combinations(labels, 2):
        assert (
            x + width <= u + 1 or u + wide <= x + 1 or y + height <= v + 1 or v + high <= y + 1
        ), (one, other)


def check_a_rival(browser):
    rival = "#candidates tr:nth-child(2)"
    browser.click(f"{rival} .literal")
    browser.shows("#answer", "applies, as")
    change, during, cycles, value = browser.text(f"{rival} td + td").split("|")
    figures = f"A = {value}, from C = {change}, B = {during} and d = {cycles}"
    assert figures in browser.text("#answer")


def check_address(browser):
    before = browser.text("#clock, #answer")
    number = re.search(r"cycle (\d+)", before)[1]
    browser.until(f"location.hash.includes('&at={number}&why=')")
    browser.driver.refresh()
    browser.shows("#clock, #answer", before)


def check_phone_and_keyboard(browser):
    browser.resize(375, 660)
    browser.driver.refresh()
    browser.shows("#beliefs", "(")
    number = int(re.search(r"cycle (\d+)", browser.text("#clock"))[1])
    browser.press("TAB", "ENTER")
    browser.shows("#clock", f"cycle {number - 1} ")
    stops = []
    while (stop := browser.run("return document.activeElement.closest('[id]').id")) != "question":
        stops.append(stop)
        browser.press("TAB")
        if stop == "search":
            browser.press("ARROW_DOWN", "ENTER")
            asked = browser.run("return document.activeElement.textContent")
            browser.shows("#answer", f"{asked} ")
            browser.slide_to(browser.run("return Number(slider.value)") + 20)
            browser.shows("#clock", f"cycle {number + 19} ")
            assert browser.run("return document.activeElement.closest('#beliefs') !== null")
    assert ("search" in stops, len(stops) <= 12) == (True, True), stops
    box = browser.run("return document.getElementById('answer').getBoundingClientRect().toJSON()")
    assert 0 < box["top"] < box["bottom"] <= 660, box
    assert browser.run("return document.documentElement.scrollWidth") == 375
    browser.resize(1366, 900)
