"""Memory is stored before it is relied on, and nothing is done twice."""

import shutil
import threading

import pytest

from icarus_ros.api import Executive, IcarusError, Outcome, Percept, Start, Status
from icarus_ros.learning.memory_file import read_memory
from support.command import icarus
from support.painter import DOMAIN, FACTS, QUICK, Disk, cycles, paint_north, painter, until

DRYING = """
(dried (?wall) :remembered true)
(dry (?wall) :conds ((bare ?wall)) :action ((*wait 1)) :adds ((dried ?wall)))
"""


class Clock:
    """It gains a millisecond each time it is read."""

    now = 0.0

    def __call__(self):
        self.now += 0.001
        return self.now


@pytest.fixture
def disk(monkeypatch):
    return Disk(monkeypatch)


class Server:
    """An actuator whose goals run until the test ends them."""

    def __init__(self):
        self.commands = []
        self.reports = []
        self.cancelled = threading.Event()

    def submit(self, command):
        self.commands.append(command)
        if isinstance(command, Start):
            self.reports.append(Outcome(command.attempt, Status.ACCEPTED))
        else:
            self.cancelled.set()

    def drain(self):
        reports = self.reports
        self.reports = []
        return reports

    def end(self, status):
        self.reports.append(Outcome(self.commands[-1].attempt, status))


def served(folder, server, domain=DOMAIN, **options):
    return Executive(domain, server, experience=folder / "e.sqlite", facts=FACTS, **QUICK | options)


def test_a_tell_that_cannot_be_stored_is_refused_and_not_believed(tmp_path, disk):
    with painter(tmp_path, print) as executive:
        executive.step([])
        disk.full = True
        with pytest.raises(IcarusError, match=r"cannot be stored.*No space left"):
            executive.tell("(painted west)")
        disk.full = False
        assert "(painted west)" not in executive.step([]).beliefs.texts()


def test_a_tell_is_on_the_disk_when_it_returns(tmp_path):
    with painter(tmp_path / "live", print) as executive:
        executive.tell("(painted north)")
        shutil.copytree(tmp_path / "live", tmp_path / "crashed")
    assert paint_north(tmp_path / "crashed") == []


def test_no_goal_is_sent_while_the_disk_is_full_and_the_run_replays(tmp_path, disk):
    painted = []
    with painter(tmp_path, painted.append, record=tmp_path / "bag", max_tries=1) as executive:
        cycles(executive, 5)
        disk.full = True
        executive.assign(goal="(painted north)")
        held = cycles(executive, 20)[-1]
        assert ("No space left" in held.idle, painted) == (True, [])
        disk.full = False
        ending = until(executive, lambda cycle: cycle.endings).endings[0]
    assert (ending.result.value, painted) == ("succeeded", ["north"])
    assert "no decision differs" in icarus("replay", tmp_path / "bag").stdout


def test_a_task_succeeds_only_once_its_work_is_stored(tmp_path, disk):
    server = Server()
    with served(tmp_path, server) as executive:
        executive.assign(goal="(painted north)")
        until(executive, lambda cycle: cycle.step)
        disk.full = True
        server.end(Status.SUCCEEDED)
        assert not any(cycle.endings for cycle in cycles(executive, 20))
        disk.full = False
        assert until(executive, lambda cycle: cycle.endings).endings[0].result.value == "succeeded"
    assert paint_north(tmp_path) == []


def test_a_domain_that_remembers_nothing_waits_neither_for_the_disk_nor_for_a_twin(tmp_path, disk):
    domain = "(paint (?w) :percepts ((wall ?w)) :action ((*paint ?w)))"
    disk.full = True
    with painter(tmp_path, print, domain, ()) as one, painter(tmp_path, print, domain, ()) as two:
        for executive in (one, two):
            ending = executive.run(lambda: [Percept("wall", "north", {})], intention="paint")
            assert ending.result.value == "succeeded"


@pytest.mark.parametrize("cycles_between", [0, 1])
def test_a_cancel_goes_out_while_the_disk_hangs(tmp_path, disk, cycles_between):
    """The end of a wait changes memory while a goal is out."""
    server = Server()
    clock = Clock()
    sent_first = []
    with served(tmp_path, server, DOMAIN + DRYING, clock=clock) as executive:
        executive.assign(rewards={"(painted north)": 5, "(dried south)": 1000})
        until(executive, lambda cycle: server.commands)
        disk.syncing = lambda: sent_first.append(server.cancelled.wait(30))
        clock.now += 2
        cycles(executive, cycles_between)
        executive.pause()
        executive.step([])
        server.end(Status.CANCELED)
    assert set(sent_first) == {True}


def test_an_agent_waits_for_the_memory_that_another_has_and_then_takes_it_up(tmp_path):
    painted = []
    first = painter(tmp_path, painted.append)
    first.run(list, goal="(painted north)")
    with painter(tmp_path, painted.append) as second:
        second.assign(goal="(painted north) (painted south)")
        assert "another agent is using the memory" in cycles(second, 20)[-1].idle
        with pytest.raises(IcarusError, match="another agent"):
            second.tell("(painted west)")
        first.close()
        assert until(second, lambda cycle: cycle.endings).endings[0].result.value == "succeeded"
    with painter(tmp_path, painted.append) as third:
        third.run(list, goal="(painted south)")
    assert painted == ["north", "south"]


def test_a_dry_run_reads_a_live_agents_memory_and_neither_changes_nor_holds_it(tmp_path):
    with painter(tmp_path, print) as live:
        live.run(list, goal="(painted north)")
        dry = painter(tmp_path, print, dry_run=True)
    with dry:
        assert dry.step([]).beliefs.texts() == ["(bare south)", "(painted north)"]
        dry.tell("(not (painted north))")
        painter(tmp_path, print, forget=True, dry_run=True).close()
        assert paint_north(tmp_path) == []


@pytest.mark.parametrize("interrupt", [Executive.pause, Executive.cancel])
def test_a_function_that_cannot_be_cancelled_keeps_its_answer(tmp_path, interrupt):
    finish = threading.Event()
    clock = Clock()
    with painter(tmp_path, lambda wall: finish.wait(), clock=clock) as executive:
        executive.assign(goal="(painted north)")
        until(executive, lambda cycle: cycle.step)
        until(executive, lambda cycle: cycle.number > 20)
        interrupt(executive)
        executive.step([])
        clock.now += 1
        attempts = executive.step([]).attempts
        finish.set()
        attempts += until(executive, lambda cycle: not cycle.step).attempts
    assert [attempt.verdict.value for attempt in attempts] == ["succeeded"]
    assert paint_north(tmp_path) == []


def test_a_function_that_ends_without_noticing_its_cancel_has_done_its_work(tmp_path):
    finish = threading.Event()
    with painter(tmp_path, lambda wall, cancelled: finish.wait(), cancel_timeout=30) as executive:
        executive.assign(goal="(painted north)")
        until(executive, lambda cycle: cycle.step)
        executive.pause()
        executive.step([])
        finish.set()
    assert paint_north(tmp_path) == []


@pytest.mark.parametrize(
    ("told", "again"), [("(painted north)", []), ("(not (painted north))", ["north"])]
)
def test_a_step_in_flight_at_a_crash_waits_for_the_users_word(tmp_path, told, again):
    server = Server()
    crashed = tmp_path / "crashed"
    with served(tmp_path / "live", server) as executive:
        executive.assign(goal="(painted north)")
        until(executive, lambda cycle: cycle.step)
        shutil.copytree(tmp_path / "live", crashed)
        server.end(Status.SUCCEEDED)
    for dry_run in (False, True, False):
        with painter(crashed, print, dry_run=dry_run) as executive:
            ending = executive.run(list, goal="(painted north)", timeout=1)
        assert (ending.result.value, ending.attempts) == ("failed", 0)
        assert "tell (painted north) if it did, or (not (painted north)) if" in ending.reason
    forgotten = shutil.copytree(crashed, tmp_path / "forgotten")
    assert paint_north(forgotten, forget=True) == ["north"]
    with painter(crashed, print) as executive:
        executive.tell(told)
    assert paint_north(crashed) == again


def test_a_goal_is_in_the_file_when_it_goes_and_waits_for_the_disk_only_if_memory_is_at_stake(
    tmp_path, disk
):
    domain = DOMAIN + "(look () :action ((*look)))\n(both () :skills ((look) (paint north)))"
    server = Server()
    submit = server.submit
    look_is_out = threading.Event()
    events = []

    def in_flight():
        (file,) = tmp_path.glob("*.memory.json")
        return [attempt.step for attempt in read_memory(file).in_flight]

    def note_and_submit(command):
        events.append(("sent", *in_flight()))
        submit(command)
        look_is_out.set()

    def hang_until_look_is_out():
        if in_flight():
            look_is_out.wait(30)
            events.append(("synced", *in_flight()))

    with served(tmp_path, server, domain) as executive:
        executive.step([])
        server.submit = note_and_submit
        disk.syncing = hang_until_look_is_out
        executive.assign(intention="(both)")
        until(executive, lambda cycle: cycle.started)
        server.end(Status.SUCCEEDED)
        until(executive, lambda cycle: cycle.started)
        server.end(Status.SUCCEEDED)
    assert events[:2] == [("sent", "(look)"), ("synced", "(look)")]
    assert events[2:4] == [("synced", "(paint north)"), ("sent", "(paint north)")]
