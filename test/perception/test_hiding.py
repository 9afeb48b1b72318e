"""What is not seen is believed only for a physical reason that still holds."""

import math
import random

import pytest

from icarus_ros.bags.types import make
from icarus_ros.cognition.attempts import Cancel, Status
from icarus_ros.cognition.cycle import Pause, Reload, Result
from icarus_ros.language.percepts import Percept
from icarus_ros.messages.conversion import percepts_message
from support.messages import (
    BOX,
    GRIPPER,
    NAMING,
    Listener,
    detection,
    detections,
    fingers,
    showing,
    transforms,
)
from support.perceiving_agent import PerceivingAgent

LOW = (0.5, 0, 0.02)
HIGH = (0.5, 0, 0.06)
NEAR = (0.5, 0.1, 0.02)
CUBE = (0.04, 0.04, 0.04)
TABLE = Percept("table", "table", {"z": 0.0})


def thing(name, position, kind="block", size=CUBE, unseen=False):
    sides = dict(zip(("width", "depth", "height"), size, strict=True)) if size else {}
    place = dict(zip("xyz", map(float, position), strict=True))
    return Percept(kind, name, {**place, "yaw": 0.0, **sides}, unseen)


def hand(holds="nothing"):
    return Percept("hand", "hand", {"holds": holds})


def listing(*percepts):
    return lambda time: percepts_message(make, time, "base", percepts)


def test_an_object_that_goes_missing_in_a_move_is_not_hidden_when_the_arm_comes_near(tmp_path):
    listener = Listener(tmp_path, NAMING, GRIPPER)
    listener.feed(10, seen=showing(a=(0.5, 0.6, 0.02), q=LOW), joint_states=fingers(0.08))
    listener.start("a", (0.5, 0.6, 0.08))
    listener.feed(15, seen=showing(), joint_states=fingers(0.04))
    assert listener.unseen["q"].startswith("missing")
    listener.end()
    listener.start("a", NEAR)
    listener.feed(15, seen=showing(), joint_states=fingers(0.04))
    assert listener.unseen["q"].startswith("missing")


@pytest.mark.parametrize("seed", range(30))
@pytest.mark.parametrize("topic", ["seen", "percepts"])
def test_no_state_improves_without_a_sighting(tmp_path, topic, seed):
    rng = random.Random(seed)
    view = ", view: {frame: lens, range: 2}}"
    listener = Listener(tmp_path, *([NAMING[:-1] + view] if topic == "seen" else []))
    places = {"a": (0.5, 0, 0.1), "b": HIGH, "c": LOW, "d": NEAR}
    ranks = dict.fromkeys(places, 0)
    lens = 0
    for spell in range(12):
        shown = {name: at for name, at in places.items() if not spell or rng.random() < 0.4}
        marked = [thing(n, at, unseen=True) for n, at in places.items() if n not in shown]
        topics = {"percepts": listing(*map(thing, shown, shown.values()), *marked[: seed % 3])}
        if topic == "seen":
            lens = rng.choice([0, 0, 5]) if spell else 0
            topics = {"tf": lambda t, x=lens: transforms(t, "base", "lens", (x, 0, 1))}
            topics["seen"] = showing(**shown)
        if spell and ranks["d"] < 3 and rng.random() < 0.4:
            listener.start("d", HIGH)
        elif rng.random() < 0.5:
            listener.end(rng.choice([Status.SUCCEEDED, Status.CANCELED]))
        for _ in range(rng.choice([5, 15, 30]) if spell else 10):
            objects = listener.feed(**topics)
            for name in places:
                state = listener.unseen.get(name, "seen" if name in objects else "gone")
                rank = ["seen", "hidden", "missing", "gone"].index(state.split()[0])
                listed_anew = topic == "percepts" and ranks[name] == 3 and seed % 3
                assert rank >= ranks[name] or name in shown or listed_anew, (name, state)
                ranks[name] = rank


class Stacker(PerceivingAgent):
    """On `percepts`, it is to put a on the tower of b on c, which stands 10 cm away."""

    def __init__(self, folder):
        super().__init__(folder)
        self.actuator.drains = 40
        self.show(hand(), thing("a", NEAR), thing("b", HIGH), thing("c", LOW))
        self.assign(goal=["(on a b)"]).until(lambda cycle: cycle.step == "(pickup a)")

    def show(self, *percepts):
        self.topics["percepts"] = listing(TABLE, *percepts)


@pytest.mark.parametrize(
    "tower",
    [[thing("c", LOW)], [], [thing("b", HIGH, unseen=True), thing("c", LOW)]],
    ids=["its top left out", "all left out", "its top marked unseen"],
)
def test_nothing_is_let_go_above_a_tower_that_went_while_the_arm_was_near(tmp_path, tower):
    robot = Stacker(tmp_path)
    robot.show(hand(), thing("a", NEAR), *tower)
    robot.run(1)
    robot.show(hand("a"), thing("a", (0.5, 0.1, 0.08)), *tower)
    assert robot.finish().result is Result.FAILED
    assert robot.steps == ["(pickup a)"]


def test_a_carry_is_called_off_when_its_base_goes_missing(tmp_path):
    robot = Stacker(tmp_path)
    lifted = hand("a"), thing("a", (0.5, 0.1, 0.08)), thing("c", LOW)
    robot.show(*lifted, thing("b", HIGH))
    robot.until(lambda cycle: cycle.step == "(stack a b)")
    robot.show(*lifted)
    robot.run(1.5)
    cancels = [c for cycle in robot.cycles for c in cycle.commands if isinstance(c, Cancel)]
    assert [cancel.reason for cancel in cancels] == ["b disappeared"]


@pytest.mark.parametrize(
    "tin",
    [
        thing("t", LOW, "tin"),
        thing("t", LOW, "tin", size=None),
        thing("t", (0.52, 0, 0.02), "tin", size=(0.08, 0.08, 0.04)),
        thing("t", LOW, "tin", size=(0.3, 0.3, 0.04)),
        thing("t", LOW, "block", size=(0.07, 0.07, 0.04)),
    ],
    ids=["alike", "no size", "wider", "huge", "a wider block"],
)
def test_a_covered_object_is_not_believed_in_once_another_is_seen_in_its_place(tmp_path, tin):
    robot = PerceivingAgent(tmp_path)
    robot.topics["percepts"] = listing(TABLE, hand(), thing("a", HIGH), thing("b", LOW))
    robot.run(1)
    robot.topics["percepts"] = listing(TABLE, hand(), thing("a", HIGH), tin)
    robot.run(1)
    assert robot.assign(goal=["(on a b)"]).finish().result is Result.FAILED


def test_a_detector_too_sees_what_has_taken_a_covered_objects_place(tmp_path):
    classes = "classes: {tin: {kind: tin, name: t}, '*': {name: '{class}'}}"
    listener = Listener(tmp_path, f"{{preset: detection3d, topic: seen, {classes}}}")
    listener.feed(20, seen=showing(a=HIGH, b=LOW))
    assert sorted(listener.feed(20, seen=showing(a=HIGH, tin=LOW))) == ["a", "t"]


def test_a_top_that_is_lifted_and_put_back_does_not_vouch_for_what_is_under_it(tmp_path):
    listener = Listener(tmp_path, NAMING)
    listener.feed(tf_static=lambda _: transforms(0, "base", "lens", (0.5, 0, 1)))
    listener.feed(10, seen=showing("lens", a=(0, 0, -0.94), b=(0, 0, -0.98)))
    for height in (0.06, 0.12, 0.06):
        listener.feed(15, seen=showing("lens", a=(0, 0, height - 1)))
    assert listener.unseen["b"].startswith("missing")


@pytest.mark.parametrize(("by_arm", "state"), [(False, "hidden (under a)"), (True, "missing")])
def test_an_object_in_the_air_hides_only_what_was_seen_until_it_came(tmp_path, by_arm, state):
    listener = Listener(tmp_path, NAMING)
    listener.feed(tf_static=lambda _: transforms(0, "base", "lens", (0.5, 0, 1)))
    listener.feed(10, seen=showing("lens", a=(0, 0.1, -0.98), b=(0, 0, -0.98)))
    if by_arm:
        listener.start("a", HIGH)
        listener.feed(20, seen=showing("lens"))
        listener.end()
    for height in (0.12, 0.06):
        listener.feed(15, seen=showing("lens", a=(0, 0, height - 1)))
    assert listener.unseen["b"].startswith(state)


def test_a_tray_that_an_object_has_stood_in_does_not_displace_it(tmp_path):
    listener = Listener(tmp_path)
    tray = thing("t", LOW, "tray", size=(0.06, 0.06, 0.04))
    listener.feed(20, percepts=listing(tray, thing("b", LOW)))
    listener.feed(300, percepts=listing(tray, thing("a", HIGH)))
    assert listener.unseen == {"b": "hidden (under a)"}


@pytest.mark.parametrize(
    ("base", "top"),
    [
        (thing("b", LOW), thing("w", (0.5, 0, 0.1), "waypoint", size=None)),
        (thing("b", LOW, size=(0.3, 0.3, 0.04)), thing("a", HIGH)),
        (thing("b", (0.5, 0, 0.005), size=(0.04, 0.04, 0.01)), thing("a", LOW)),
    ],
    ids=["a point above it", "a crumb on it", "one that has sunk to the table"],
)
def test_what_could_not_cover_an_object_does_not_hide_it(tmp_path, base, top):
    listener = Listener(tmp_path)
    listener.feed(20, percepts=listing(base))
    listener.feed(5, percepts=listing(top))
    assert not listener.unseen.get("b", "").startswith("hidden")


def test_the_arm_does_not_hide_what_has_no_place(tmp_path):
    listener = Listener(tmp_path)
    listener.feed(5, percepts=listing(thing("a", LOW), Percept("door", "d", {"open": 0.0})))
    listener.start("a", HIGH)
    listener.feed(percepts=listing(thing("a", LOW), Percept("door", "d", {"open": 0.0}, True)))
    assert listener.unseen["d"].startswith("missing")


class WristCamera(PerceivingAgent):
    """It has seen red on blue. `away` turns it from them."""

    def __init__(self, folder, **settings):
        source = NAMING[:-1] + ", view: {frame: lens, range: 2, angles: [1, 1]}}"
        super().__init__(folder, source, GRIPPER, more=BOX + "fixed: (table t z 0)\n", **settings)
        self.topics["joint_states"] = fingers(0.08)
        self.look(red=HIGH, blue=LOW)
        self.run(1)

    def look(self, turn=(0, 0, 0, 1), **places):
        self.topics["tf"] = lambda time: transforms(time, "base", "lens", (0, 0, 0.1), turn)
        self.topics["seen"] = showing(**places)

    def away(self, seconds):
        self.look(turn=(0, 0, 1, 0))
        return self.run(seconds)


@pytest.mark.parametrize(
    "task",
    [
        {"goal": ["(on red blue)"]},
        {"goal": ["(ontable blue)"]},
        {"goal": ["(on ?top blue)"]},
        {"goal": ["(on ?top ?base)"]},
        {"rewards": {"(on red blue)": 10}},
    ],
    ids=str,
)
def test_what_has_been_out_of_view_since_before_a_task_does_not_carry_its_success(tmp_path, task):
    robot = WristCamera(tmp_path)
    robot.away(25)
    ending = robot.assign(**task).finish()
    assert (ending.result, robot.steps) == (Result.FAILED, [])
    assert "waiting to see" in ending.reason


@pytest.mark.parametrize(("trust_time", "result"), [(20, "failed"), (30, "succeeded")])
def test_a_user_may_say_for_how_long_a_sighting_is_trusted(tmp_path, trust_time, result):
    robot = WristCamera(tmp_path, trust_time=trust_time)
    robot.away(25)
    assert robot.assign(goal=["(on red blue)"]).finish().result == result


def test_a_sighting_during_a_task_carries_its_success_across_a_pause_and_a_reload(tmp_path):
    robot = WristCamera(tmp_path)
    robot.ask(Pause("paused"))
    robot.assign(goal=["(on red blue)"]).run(1)
    robot.away(25)
    robot.ask(Reload(robot.domain), Pause(""))
    assert robot.finish().result is Result.SUCCEEDED


def test_a_maintained_goal_is_not_said_to_hold_while_it_is_out_of_view(tmp_path):
    robot = WristCamera(tmp_path)
    assert robot.assign(goal=["(on red blue)"], maintain=True).run(1).idle == "the goal holds"
    assert robot.away(1).idle.startswith("waiting to see blue, red before saying that the goal")
    robot.look(red=HIGH)
    assert robot.run(0.5).idle == "the goal holds"


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("huge", [1.7e308, -1e200, 1e155, math.inf])
@pytest.mark.parametrize("key", ["x", "z", "height", "width", "yaw"])
def test_a_huge_number_is_no_position_and_stops_nothing(tmp_path, key, huge):
    listener = Listener(tmp_path)
    odd = Percept("block", "odd", {**thing("odd", NEAR).attributes, key: huge})
    listener.feed(5, percepts=listing(odd, thing("a", HIGH), thing("b", LOW)))
    listener.start("a", (huge, 0, 0))
    listener.feed(5, percepts=listing(odd, thing("a", HIGH)))
    assert listener.unseen["b"] == "hidden (under a)"
    assert ("odd" in listener.unseen) == (key in "xz")


ROVER = "(home (?r) :percepts ((robot ?r x 0 y 0)))"


@pytest.mark.parametrize("more", ["", BOX], ids=["no workspace", "workspace"])
def test_with_no_arm_the_origin_is_a_place_like_any_other(tmp_path, more):
    robot = PerceivingAgent(tmp_path, domain=ROVER, more=more)
    for x in (1, 0):
        robot.topics["percepts"] = listing(thing("r", (x, 0, 0), "robot"))
        robot.run(0.5)
    assert robot.assign(goal=["(home r)"]).finish().result is Result.SUCCEEDED


@pytest.mark.parametrize(("frame", "seen"), [("base", ["r"]), ("lens", [])])
def test_with_no_arm_a_source_may_report_the_origin_unless_that_is_its_sensor(
    tmp_path, frame, seen
):
    source = "{preset: detection3d, topic: seen, kind: robot, name: r}"
    listener = PerceivingAgent(tmp_path, source, domain=ROVER).listener
    listener.feed(tf_static=lambda _: transforms(0, "base", "lens", (0.5, 0, 0.5)))
    found = listener.feed(10, seen=lambda t: detections(t, [detection((0, 0, 0))], frame))
    assert list(found) == seen
