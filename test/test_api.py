import threading

import numpy as np
import pytest

from icarus_ros.api import Executive, IcarusError, Percept, Result
from support.command import icarus, icarus_json

DOMAIN = """
(open (?door) :percepts ((door ?door angle ?angle)) :tests ((> ?angle 1)))
(push (?door) :percepts ((door ?door)) :action ((*turn ?door 1.5)) :adds ((open ?door)))
"""
QUICK = {"rate": 100, "settle_time": 0.05, "patience": 0.05}


class Door:
    angle = 0

    def perceive(self):
        return [Percept("door", "front", {"angle": np.float32(self.angle), "locked": False})]

    def turn(self, door, angle):
        self.angle = angle


def test_experience_is_kept_across_programs_and_a_recording_replays(tmp_path):
    for run in ("first", "second"):
        door = Door()
        files = {"experience": tmp_path / "e.sqlite", "record": tmp_path / run}
        with Executive(DOMAIN, {"turn": door.turn}, **files, **QUICK) as executive:
            assert executive.run(door.perceive, goal="(open front)").result is Result.SUCCEEDED
    assert [row["successes"] for row in icarus_json("stats", tmp_path / "e.sqlite")] == [2]
    assert "3 decisions: no decision differs" in icarus("replay", tmp_path / "second").stdout


def test_what_a_function_raises_is_the_reason_for_the_failure():
    def jam(door, angle):
        raise OSError("the hinge is stuck")

    with Executive(DOMAIN, {"*turn": jam}, **QUICK) as executive:
        ending = executive.run(Door().perceive, goal=["(open front)"])
    assert (ending.result, ending.attempts) == (Result.FAILED, 3)
    assert "OSError: the hinge is stuck" in ending.reason


def test_leaving_cancels_the_action_in_flight_and_stores_the_attempt(tmp_path):
    stopped = threading.Event()
    door = Door()

    def turn(door, angle, cancelled):
        assert cancelled.wait(30)
        stopped.set()

    with Executive(DOMAIN, {"turn": turn}, experience=tmp_path / "e.sqlite") as executive:
        executive.assign(goal="(open front)")
        while not executive.step(door.perceive()).step:
            pass
    assert stopped.is_set()
    assert [row["uncounted"] for row in icarus_json("stats", tmp_path / "e.sqlite")] == [1]
    with pytest.raises(IcarusError, match="closed"):
        executive.step([])


@pytest.mark.parametrize(
    ("actions", "options", "message"),
    [
        ({"trun": print}, {}, "<domain>:3:49: no function is given for \\*turn"),
        ({"turn": print}, {"dryrun": True}, "did you mean 'dry_run'?"),
        ({"turn": print}, {"dry_run": "no"}, "expected a value like False"),
        ({"turn": print}, {"origin": "simulatd"}, "did you mean 'simulated'?"),
    ],
)
def test_a_mistake_is_refused_before_anything_runs(actions, options, message):
    with pytest.raises(IcarusError, match=message):
        Executive(DOMAIN, actions, **options)


def test_an_async_function_is_awaited():
    door = Door()

    async def turn(name, angle):
        door.turn(name, angle)

    with Executive(DOMAIN, {"turn": turn}, **QUICK) as executive:
        assert executive.run(door.perceive, goal="(open front)").result is Result.SUCCEEDED


def test_an_action_is_called_off_when_perception_raises():
    events = []

    def perceive():
        return 1 / 0 if events else Door().perceive()

    def turn(door, angle, cancelled):
        events.append(cancelled)
        cancelled.wait()

    with Executive(DOMAIN, {"turn": turn}, **QUICK) as executive:
        with pytest.raises(ZeroDivisionError):
            executive.run(perceive, goal="(open front)")
        assert events[0].is_set()


def test_run_goes_on_when_a_function_returns_and_not_only_at_its_ticks():
    domain = """
    (done (?n) :remembered true)
    (part (?n) :remembered true)
    (do (?n) :conds ((part ?n) (not (done ?n))) :action ((*do ?n)) :adds ((done ?n)))
    (all () :skills ((do a) (do b) (do c)))
    """
    done = []
    facts = ["(part a)", "(part b)", "(part c)"]
    with Executive(
        domain, {"do": done.append}, facts=facts, rate=0.1, confirm_frames=1
    ) as executive:
        ending = executive.run(lambda: None, intention="(all)", timeout=5)
    assert (ending.result, done) == (Result.SUCCEEDED, ["a", "b", "c"])


def test_run_counts_no_frame_between_its_ticks():
    """Else the cycles after quick functions would confirm one wrong picture."""
    domain = DOMAIN + "(done (?n) :remembered true) (do (?n) :action ((*do)) :adds ((done ?n)))"
    domain += "(all () :skills ((do a) (do b) (do c) (do d) (do e)))"
    door = Door()
    with Executive(domain, {"do": list, "turn": list}, rate=0.1) as executive:
        for _ in range(3):
            executive.step(door.perceive())
        door.angle = 2
        assert executive.run(door.perceive, intention="(all)", timeout=5).result is Result.SUCCEEDED
        assert "(open front)" not in executive.step(None).beliefs.texts()
