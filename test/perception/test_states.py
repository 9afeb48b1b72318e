from types import SimpleNamespace as Fields

import pytest

from icarus_ros.bags.types import make
from icarus_ros.cognition.cycle import Result
from icarus_ros.messages.conversion import header_message
from icarus_ros.perception.feed import Publishers
from support.messages import NAMING, Listener, place, pose, showing, transforms
from support.perceiving_agent import PerceivingAgent

FLAG = "{topic: flag, type: std_msgs/Bool, kind: door, name: front, attributes: {open: data}%s}"
AMCL = "{preset: pose_stamped, topic: pose, kind: robot, name: me%s}"
CAMERA = showing(a=(0.5, 0, 0.02))


def flag(value):
    return lambda _: Fields(data=value)


def at(position, frame="base"):
    return lambda _: Fields(header=header_message(make, 3, frame), pose=pose(position))


def is_fresh(listener):
    return listener.snapshot.stamp == pytest.approx(listener.time)


@pytest.mark.parametrize(("declared", "latched"), [(", silent: true", False), ("", True)])
def test_a_state_holds_while_its_publisher_lives_and_is_then_missing_until_the_next_message(
    tmp_path, declared, latched
):
    listener = Listener(tmp_path, FLAG % declared)
    listener.perception.connect("flag", Publishers(1, latched))
    listener.feed(flag=flag(True))
    assert listener.feed(1000)["front"].attributes == {"open": 1}
    assert (is_fresh(listener), listener.unseen) == (True, {})
    for publishers in (Publishers(0), Publishers(1, latched)):
        listener.perception.connect("flag", publishers)
        listener.feed(1000)
        assert listener.unseen == {"front": "missing (nothing publishes flag)"}
    assert listener.feed(flag=flag(False))["front"].attributes == {"open": 0}
    assert not listener.unseen


def test_a_latched_topic_that_streams_goes_stale_when_it_stops(tmp_path):
    listener = Listener(tmp_path, FLAG % "")
    listener.perception.connect("flag", Publishers(1, latched=True))
    listener.feed(20, flag=flag(True))
    listener.feed(30)
    assert (is_fresh(listener), listener.snapshot.trouble) == (
        False,
        "flag: its messages have stopped",
    )


def test_a_state_that_has_said_nothing_is_waited_for_a_moment_and_then_named(tmp_path):
    listener = Listener(tmp_path, NAMING, FLAG % ", silent: true")
    listener.feed(30, seen=CAMERA)
    assert listener.snapshot.stamp is None
    listener.feed(15, seen=CAMERA)
    assert (is_fresh(listener), listener.snapshot.trouble) == (True, "flag: nothing has come")


def test_an_undeclared_state_is_named_with_the_key_to_add(tmp_path):
    listener = Listener(tmp_path, FLAG % "")
    listener.feed(flag=flag(True))
    listener.feed(30)
    assert "flag: its messages have stopped" in listener.snapshot.trouble
    assert "`on_change: true`" in listener.snapshot.trouble


def test_a_pose_published_on_change_is_believed_at_once_even_at_the_origin_and_holds(tmp_path):
    listener = Listener(tmp_path, AMCL % ", on_change: true")
    for position in [(0, 0, 0), (0.005, 0, 0), (0.9, 0.5, 0)]:
        listener.feed(pose=at(position))
        assert place(listener.feed(400)["me"]) == pytest.approx(position)
        assert (is_fresh(listener), listener.unseen) == (True, {})
    listener.feed(pose=at((float("nan"), 0, 0)))
    listener.feed(1000)
    assert listener.unseen == {"me": "missing (its pose is not usable, on pose)"}


def test_a_state_waits_for_its_transform_for_as_long_as_it_takes(tmp_path):
    listener = Listener(tmp_path, AMCL % ", on_change: true")
    listener.feed(pose=at((0.2, 0, 0), "map"))
    listener.feed(100)
    assert listener.unseen == {"me": "missing (nothing has come on pose)"}
    assert "no transform from 'map' to 'base'" in listener.snapshot.trouble
    objects = listener.feed(tf=lambda t: transforms(t, "base", "map", (0.3, 0, 0)))
    assert (place(objects["me"]), listener.snapshot.trouble) == (pytest.approx((0.5, 0, 0)), "")


def test_a_state_outlasts_the_clock_being_set_back(tmp_path):
    listener = Listener(tmp_path, FLAG % ", silent: true")
    listener.feed(flag=flag(True))
    listener.time -= 50
    assert listener.feed(100)["front"].attributes == {"open": 1}
    assert (is_fresh(listener), listener.unseen) == (True, {})


def test_an_item_that_a_later_list_leaves_out_is_missing_and_then_gone(tmp_path):
    source = "{topic: jobs, type: sensor_msgs/JointState, each: name, id: '/name[#]', silent: true}"
    listener = Listener(tmp_path, source)
    listener.feed(jobs=lambda _: Fields(name=["one", "two"]))
    listener.feed(400)
    listener.feed(jobs=lambda _: Fields(name=["two"]))
    listener.feed(20)
    assert listener.unseen == {"one": "missing (not detected on jobs)"}
    assert list(listener.feed(400)) == ["two"]


BUTTON = "{topic: button, type: std_msgs/Bool, kind: button, name: go, attributes: {down: data}, silent: true}"
PRESS = """
(pressed () :percepts ((button ?b down 1)))
(await () :action ((*wait)) :adds ((pressed)))
(stamp () :action ((*stamp)))
(jog () :conds ((pressed)) :action ((*stamp)))
(serve () :skills ((await) (stamp)))
"""


def button_robot(folder, *sources, **task):
    binding = "actions: {stamp: {service: stamp, type: std_srvs/Trigger}}\n"
    robot = PerceivingAgent(folder, BUTTON, *sources, domain=PRESS, more=binding, patience=60)
    robot.listener.feed(button=flag(False))
    return robot.assign(**task)


def press(robot, cycles):
    hear = robot.listener.perception.hear
    listener = robot.listener
    hear("button", Fields(data=True), listener.time)
    for _ in range(cycles):
        robot.tick()
    hear("button", Fields(data=False), listener.time)


@pytest.mark.parametrize("cycles", [0, 1, 2])
def test_a_press_ends_a_wait_however_short_it_is(tmp_path, cycles):
    robot = button_robot(tmp_path, intention="(serve)")
    robot.until_waiting()
    press(robot, cycles)
    assert (robot.finish().result, robot.steps) == (Result.SUCCEEDED, ["(stamp)"])


def test_a_press_between_two_frames_of_a_slow_camera_ends_a_wait(tmp_path):
    robot = button_robot(tmp_path, NAMING, intention="(serve)")
    for frame in range(30):
        robot.listener.feed(seen=CAMERA)
        if frame == 20:
            press(robot, 2)
        robot.run(0.4)
    assert robot.steps == ["(stamp)"]


@pytest.mark.parametrize(("cycles", "steps"), [(0, []), (1, ["(jog)"])])
def test_nothing_starts_on_a_state_that_is_already_over(tmp_path, cycles, steps):
    robot = button_robot(tmp_path, intention="(jog)")
    robot.run(1)
    press(robot, cycles)
    robot.run(1)
    assert robot.steps == steps


def test_a_new_publishers_word_on_one_object_does_not_bring_back_another(tmp_path):
    source = "{topic: flag, type: std_msgs/String, kind: door, id: data, silent: true}"
    listener = Listener(tmp_path, source)
    listener.feed(flag=flag("front"))
    listener.feed(flag=flag("back"))
    listener.perception.connect("flag", Publishers(0))
    listener.feed()
    listener.perception.connect("flag", Publishers(1))
    listener.feed(flag=flag("back"))
    assert list(listener.unseen) == ["front"]


def test_a_state_that_has_said_nothing_is_no_all_clear(tmp_path):
    domain = PRESS + "(idle () :conds ((not (pressed))) :action ((*stamp)))"
    binding = "actions: {stamp: {service: stamp, type: std_srvs/Trigger}}\n"
    robot = PerceivingAgent(tmp_path, BUTTON, NAMING, domain=domain, more=binding)
    robot.topics["seen"] = CAMERA
    idle = robot.assign(intention="(idle)").run(5).idle
    assert idle.startswith("waiting to see go before (idle): go is missing (nothing has come on")
    robot.listener.feed(button=flag(False))
    assert (robot.finish().result, robot.steps) == (Result.SUCCEEDED, ["(idle)"])


def test_a_wait_may_be_for_a_buttons_first_word(tmp_path):
    domain = """
    (down (?b) :percepts ((button ?b down 1)))
    (await (?b) :action ((*wait)) :adds ((down ?b)))
    """
    robot = PerceivingAgent(tmp_path, BUTTON, NAMING, domain=domain)
    robot.topics["seen"] = CAMERA
    robot.assign(intention="(await go)").run(20)
    press(robot, 1)
    assert any(cycle.endings and cycle.endings[0].result == "succeeded" for cycle in robot.cycles)
