"""Cycles between the ticks. Time passes only by hand, so no test here depends on the machine."""

import random

import pytest

from icarus_ros.bags.types import make
from icarus_ros.cognition.attempts import Cancel, Status, Verdict
from icarus_ros.cognition.cycle import Pause, Reload, Tell
from icarus_ros.replay.journal import Journal
from icarus_ros.replay.rerun import Rerun, WhatIf
from support.messages import detection, detections, showing
from support.paced import PacedAgent

DOOR = """{topic: door, type: std_msgs/Bool, kind: door, name: front, on_change: true,
  attributes: {open: data}}"""
BUTTON = DOOR.replace("door", "button").replace("front", "go").replace("open", "down")
CAMERA = """{topic: camera, preset: detection3d, kind: block,
  classes: {a: {name: a}, b: {name: b}}}"""
DOMAIN = """
(shut () :percepts ((door front open 0)))
(pressed () :percepts ((button go down 1)))
(high (?b) :percepts ((block ?b z ?z)) :tests ((> ?z 0.1)))
(far (?b) :percepts ((block ?b x ?x)) :tests ((> ?x 0.6)))
(done (?n) :remembered true)
(one () :action ((*work 1)) :adds ((done one)) :guard ((shut)))
(two () :action ((*work 2)) :adds ((done two)) :guard ((not (far b))))
(lift () :action ((*work 3)) :adds ((high a)))
(await () :action ((*wait)) :adds ((pressed)))
(both () :skills ((one) (two)))
(lift-first () :skills ((lift) (one)))
(await-first () :skills ((await) (one)))
"""
MOMENT = 0.001
FRAME = 1 / 30


def flag(value):
    return make("std_msgs/msg/Bool", data=value)


class Cell(PacedAgent):
    """A door, a button, and a camera that sees two blocks. It is ready, and just past a tick."""

    def __init__(self, folder, domain=DOMAIN, rate=30, **settings):
        super().__init__(folder, domain, DOOR, BUTTON, CAMERA, **settings)
        self.places = {"a": (0.4, 0, 0.02), "b": (0.5, 0.2, 0.02)}
        self.frames = []
        self.publish("door", flag(False))
        self.publish("button", flag(False))
        self.stream("camera", rate, self._frame)
        self.run(3.01)

    def begin(self, skill):
        self.assign(intention=f"({skill})")
        self.run(MOMENT)
        return self

    def _frame(self, time):
        self.frames.append(time)
        return detections(time, [detection(place, name) for name, place in self.places.items()])


@pytest.fixture
def cell(tmp_path):
    return Cell(tmp_path)


def steps(cell):
    return [goal.step for goal in cell.goals]


def test_a_task_and_a_result_are_acted_on_before_the_next_tick(cell):
    assert steps(cell.begin("both")) == ["(one)"]
    cell.end()
    cell.run(MOMENT)
    assert steps(cell) == ["(one)", "(two)"]
    assert cell.attempts[0].end - cell.attempts[0].start == pytest.approx(MOMENT, abs=1e-4)


def test_a_queued_task_starts_as_soon_as_the_one_before_it_ends(cell):
    cell.assign("first", intention="(one)", queue=True)
    cell.assign("second", intention="(two)", queue=True)
    cell.run(MOMENT)
    cell.end()
    cell.run(MOMENT)
    assert steps(cell) == ["(one)", "(two)"]


def test_steps_that_overlap_start_together(tmp_path):
    domain = """
    (done (?n) :remembered true)
    (left () :uses (l) :action ((*left)) :adds ((done l)))
    (right () :uses (r) :action ((*right)) :adds ((done r)))
    (both () :skills ((:together (left) (right))))
    """
    assert sorted(steps(Cell(tmp_path, domain).begin("both"))) == ["(left)", "(right)"]


def test_a_plan_is_started_as_soon_as_it_is_found(tmp_path):
    domain = """
    (done (?n) :remembered true)
    (one () :action ((*work 1)) :adds ((done one)))
    (two () :conds ((done one)) :action ((*work 2)) :adds ((done two)))
    """
    cell = Cell(tmp_path, domain, plan_time=10, improve_time=0)
    cell.assign(goal="(done two)")
    cell.run(MOMENT)
    assert steps(cell) == ["(one)"]


def test_a_state_that_denies_a_guard_cancels_at_once_and_its_return_starts_again(cell):
    cell.begin("one").publish("door", flag(True))
    cell.run(MOMENT)
    assert isinstance(cell.sent[-1][1], Cancel)
    cell.end(Status.CANCELED)
    cell.run(0.12)
    assert [attempt.verdict for attempt in cell.attempts] == [Verdict.HALTED]
    cell.publish("door", flag(False))
    cell.run(MOMENT)
    assert steps(cell) == ["(one)", "(one)"]


def test_the_first_frame_that_denies_a_guard_cancels(cell):
    cell.begin("two")
    cell.places["b"] = (0.7, 0.2, 0.02)
    cell.run(0.5)
    seen_at = next(c.snapshot for c in cell.cycles if c.cancels).stamp
    cancelled_at = next(time for time, command in cell.sent if isinstance(command, Cancel))
    assert cancelled_at - seen_at < MOMENT
    earlier = [c.snapshot.scene for c in cell.cycles if c.snapshot.time < cancelled_at - MOMENT]
    assert earlier[-1].percept("b").attributes["x"] < 0.6


@pytest.mark.parametrize("frames_before_the_end", [0, 2, 10])
def test_a_step_follows_the_last_frame_that_its_verdict_needs(tmp_path, frames_before_the_end):
    cell = Cell(tmp_path).begin("lift-first")
    for _ in range(8):  # The block rises as a real one does, so that its track follows at once.
        x, y, z = cell.places["a"]
        cell.places["a"] = (x + 0.02, y, z + 0.009)
        cell.run(FRAME)
    cell.frames.clear()
    cell.places["a"] = (0.56, 0, 0.12)
    cell.run(frames_before_the_end * FRAME)
    cell.end()
    cell.run(0.5)
    assert steps(cell) == ["(lift)", "(one)"]
    last_needed = cell.frames[max(2, frames_before_the_end)]
    assert cell.sent[-1][0] == pytest.approx(last_needed, abs=MOMENT)


def test_frames_that_change_nothing_run_no_cycle(cell):
    cell.begin("one")
    cell.cycles.clear()
    cell.run(2)
    assert len(cell.cycles) == 20


@pytest.mark.parametrize("paused", [False, True])
def test_with_nothing_to_do_frames_are_not_even_looked_at(cell, paused):
    if paused:
        cell.ask(Pause("paused")).begin("one")
    cell.looks = 0
    cell.run(2)
    assert cell.looks == 20


def test_cameras_that_take_turns_make_one_frame_between_them(tmp_path):
    """Else one camera's wrong detection would count four times."""
    cameras = [
        f"{{topic: camera{n}, preset: detection3d, classes: {{a{n}: {{kind: block}}}}}}"
        for n in range(4)
    ]
    agent = PacedAgent(tmp_path, DOMAIN, *cameras)
    for n in range(4):
        message = showing(**{f"a{n}": (0.4, 0.1 * n, 0.02)})
        agent.stream(f"camera{n}", 15, message, phase=0.003 + n / 60)
    agent.run(3)
    stamps = set()
    agent.every(0.005, lambda: stamps.add(agent.perception.peek(agent.time).stamp))
    agent.run(2)
    assert 30 <= len(stamps) <= 41


def test_a_flood_that_flips_beliefs_makes_few_cycles_and_a_guard_still_acts_at_once(cell):
    cell.begin("one")
    rng = random.Random(0)
    cell.stream("button", 1000, lambda _: flag(rng.random() < 0.5))
    cell.run(5)
    cell.cycles.clear()
    cell.looks = 0
    cell.run(5)
    assert len(cell.cycles) <= 5 * (10 + 20) + 1
    assert cell.looks <= 5 * (10 + 30 + 100) + 1
    cell.publish("door", flag(True))
    cell.run(MOMENT)
    assert isinstance(cell.sent[-1][1], Cancel)


def test_a_flood_of_requests_makes_a_bounded_number_of_cycles_and_all_are_granted(cell):
    numbers = iter(range(10**6))
    cell.every(0.002, lambda: cell.ask(Tell({("done", (f"n{next(numbers)}",)): True})))
    cell.cycles.clear()
    cell.run(2)
    assert len(cell.cycles) <= 100 + 2 * (100 + 10) + 1
    assert len(cell.cycles[-1].remembered) > 990


def test_slow_cycles_for_frames_leave_most_of_the_time_free(cell):
    cell.begin("lift").end()
    cell.cycle_seconds = 0.025
    del cell.places["a"]  # Every frame now counts towards a verdict, which does not come.
    cell.run(0.5)
    cell.stream("button", 100, lambda time: flag(int(time * 50) % 2 == 0))
    cell.run(4)
    cell.cycles.clear()
    cell.run(5)
    assert 50 < len(cell.cycles) <= 50 + 5 * 0.2 / 0.025 + 1


def test_a_short_press_is_not_lost_when_its_look_gets_no_cycle(cell):
    cell.begin("await-first")
    rng = random.Random(0)
    flapping = [True]
    cell.stream("door", 100, lambda _: flag(flapping[0] and rng.random() < 0.5))
    cell.run(5)
    cell.pacing._frame_seconds.use(1, cell.time)
    flapping[0] = False
    cell.publish("button", flag(True))
    cell.run(0.02)
    cell.publish("button", flag(False))
    cell.run(0.5)
    assert [(each.step, each.verdict) for each in cell.attempts] == [("(await)", Verdict.SUCCEEDED)]


def test_no_cycle_runs_until_the_messages_that_a_long_one_held_up_have_come(cell):
    cell.begin("one")
    cell.cycle_seconds = 1.5
    cell.ask(Tell({}))
    cell.pacing.react(cell.time + 1e-6)
    cell.cycle_seconds = 0
    cell.end()
    assert not cell.pacing.react(cell.time)
    cell.run(0.2)
    assert not any("old" in cycle.idle for cycle in cell.cycles)


def test_news_waits_for_a_simulations_clock_to_move_on(cell):
    cell.begin("both")
    stopped_at = cell.agent.time
    cell.end()
    assert not cell.pacing.react(stopped_at)
    cell.pacing.tick(stopped_at)
    assert steps(cell) == ["(one)"]
    assert cell.pacing.react(stopped_at + 0.01)
    assert steps(cell) == ["(one)", "(two)"]


def test_a_guard_cancels_though_a_simulations_clock_has_stopped(cell):
    cell.begin("one").publish("door", flag(True))
    cell.time += 0.04
    assert cell.pacing.react(cell.agent.time)
    assert isinstance(cell.sent[-1][1], Cancel)


def test_a_press_that_is_over_before_a_task_is_sent_does_not_count_for_it(cell):
    cell.publish("button", flag(True))
    cell.run(0.02)
    cell.publish("button", flag(False))
    cell.run(0.02)
    cell.begin("await-first")
    assert cell.cycles[-1].step == "(await)"
    assert steps(cell) == []


@pytest.mark.parametrize("seed", range(5))
def test_a_run_with_cycles_between_the_ticks_replays_exactly(tmp_path, seed):
    rng = random.Random(seed)
    cell = Cell(tmp_path, rate=rng.choice([15, 30, 200]))
    journal = Journal(cell.agent, cell.estimates)
    entries = []
    cell.observers.append(lambda cycle: entries.append(journal.message(make, cycle, 0.0)))
    skills = ["both", "lift-first", "await-first"]
    forget = {("done", ("one",)): False, ("done", ("two",)): False}
    happenings = [
        lambda: cell.ask(Tell(forget)).assign(intention=f"({rng.choice(skills)})"),
        lambda: cell.goals and cell.end(rng.choice([Status.SUCCEEDED, Status.ABORTED])),
        lambda: cell.goals and cell.end(),
        lambda: cell.publish("door", flag(rng.random() < 0.3)),
        lambda: cell.publish("button", flag(rng.random() < 0.5)),
        lambda: cell.places.update(a=(0.4, 0, rng.choice([0.02, 0.12]))),
        lambda: cell.places.update(b=(rng.choice([0.5, 0.5, 0.7]), 0.2, 0.02)),
        lambda: cell.ask(Pause(rng.choice(["", "", "paused"]))),
        lambda: cell.ask(Reload(cell.domain)) if rng.random() < 0.2 else None,
    ]
    began = cell.time
    for _ in range(150):
        rng.choice(happenings)()
        cell.run(rng.choice([0.002, 0.02, 0.15]))
    assert len(entries) > 1.5 * 10 * (cell.time - began)
    assert len(cell.attempts) > 3
    rerun = Rerun(WhatIf())
    assert all(rerun.follow(entry).agrees for entry in entries)
