"""Sensor streams as real robots have them, over DDS."""

import math

import pytest
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import Point, Pose, PoseStamped
from sensor_msgs.msg import JointState
from std_msgs.msg import Bool, Header

from icarus_ros.language.percepts import Percept
from icarus_ros.messages.conversion import PERCEPTS, percepts_message
from icarus_ros.ros.agent.inbox import Allowance, Arrival, Backlog, thin
from icarus_ros.ros.interfaces import HISTORY, SENSOR, find_type, make
from icarus_ros.shipped import CAMERA_CONFIG, find_domain
from support.messages import GRIPPER, NAMING, detection, detections
from support.stage import DOMAIN, Stage
from support.worlds import write_world

DOOR = "(open () :percepts ((door front open 1)))"
FLAG = "{topic: flag, type: std_msgs/Bool, kind: door, name: front, attributes: {open: data}}"


def stream(graph, kind, topic, period, message):
    publisher = graph.node.create_publisher(kind, topic, SENSOR)
    return graph.node.create_timer(period, lambda: publisher.publish(message()))


def camera(graph, offset=0.0):
    def picture():
        stamp = graph.node.get_clock().now().nanoseconds / 1e9 + offset
        return detections(stamp, [detection((0.5, 0, 0.02), "a", make=make)], make=make)

    return stream(graph, find_type("vision_msgs/msg/Detection3DArray"), "seen", 0.05, picture)


def fingers():
    return JointState(name=["finger"], position=[0.08])


def believes(stage, text):
    stage.graph.until(lambda: stage.cycles and text in stage.cycles[-1].beliefs)


@pytest.mark.usefixtures("vision_messages")
def test_a_slow_arm_builds_a_tower_of_five_under_an_overhead_camera(graph, tmp_path):
    world = "towers: [[a], [b], [c], [d], [e]]\ncamera: overhead\nmove_time: 15"
    graph.start("simulator", world=write_world(tmp_path, world), camera=True, speed=3)
    agent = graph.start("agent", config=CAMERA_CONFIG, use_sim_time=True)
    attempts = graph.attempts()
    statuses = []
    graph.node.create_subscription(
        DiagnosticArray, "/diagnostics", lambda array: statuses.extend(array.status), 10
    )
    task = graph.send_task(goal=["(on a b)", "(on b c)", "(on c d)", "(on d e)"]).get_result_async()
    graph.until(task.done, patience=300)
    assert (task.result().result.result, graph.towers()) == ("succeeded", [list("edcba")])
    assert "unstack" not in [attempt.skill for attempt in attempts]
    assert "e is hidden (under d)" in graph.log(agent)
    assert any("e is hidden (under d)" in pair.value for s in statuses for pair in s.values)


@pytest.mark.parametrize("pose", [(math.nan, 0, 0), (0, 0, 0), (50, 0, 0.06)])
def test_nothing_is_pulled_from_under_a_block_whose_pose_turns_implausible(graph, pose):
    stage = Stage(graph, find_domain("blocks").read_text(), unseen_timeout=0.5)
    stage.publishing = False
    places = {"a": (0.5, 0, 0.06), "b": (0.5, 0, 0.02)}
    size = dict.fromkeys(("width", "depth", "height"), 0.04) | {"yaw": 0}

    def scene():
        percepts = [
            Percept("block", name, dict(zip("xyz", place, strict=True)) | size)
            for name, place in places.items()
        ]
        percepts += [Percept("hand", "h", {"holds": "nothing"}), Percept("table", "t", {"z": 0})]
        percepts += [Percept("spot", "s", {"x": 0.5, "y": 0.3})]
        return percepts_message(make, 0, "base", percepts)

    stream(graph, find_type(PERCEPTS), "percepts", 0.05, scene)
    believes(stage, "(on a b)")
    places["a"] = pose
    graph.until(lambda: "its pose" in stage.cycles[-1].inputs)
    assert "a is missing (its pose" in graph.result(graph.send_task(goal=["(holding b)"])).reason
    assert not stage.requests


@pytest.mark.usefixtures("vision_messages")
def test_nothing_is_sent_once_a_camera_with_its_clock_ahead_has_stopped(graph):
    stage = Stage(graph, DOMAIN + "(there (?b) :percepts ((block ?b)))", f"perception: [{NAMING}]")
    timer = camera(graph, offset=30)
    believes(stage, "(there a)")
    graph.spin(1)
    timer.cancel()
    graph.spin(1.5)
    graph.send_task(goal=["(lifted a)"])
    stage.idles("seen: its messages have stopped")
    assert not stage.requests


@pytest.mark.usefixtures("vision_messages")
def test_a_slow_gripper_is_heard_among_a_fast_arms_joint_states(graph):
    stage = Stage(graph, config=f"perception: [{NAMING}, {GRIPPER}]", dry_run=True, rate=5)
    publisher = graph.node.create_publisher(JointState, "joint_states", 100)
    arm = JointState(name=[f"joint{n}" for n in range(7)], position=[0.0] * 7)
    graph.node.create_timer(
        0.1, lambda: [publisher.publish(message) for message in [fingers()] + 50 * [arm]]
    )
    camera(graph)
    graph.send_task(goal=["(lifted a)"], maintain=True)
    stage.idles("dry run")
    del stage.cycles[:]
    graph.until(lambda: len(stage.cycles) > 15)
    assert {cycle.idle for cycle in stage.cycles} == {"dry run: would start (lift a) of (lift a)"}


def test_a_topic_that_outruns_the_cycle_keeps_the_newest_of_each_publisher():
    arrivals = [Arrival(n, 0.0, b"gripper" if n == 3 else b"the whole arm") for n in range(500)]
    assert sorted(a.number for a in thin(arrivals, 4, 0)) == [3, 497, 498, 499]
    assert len(thin(arrivals, 4, 1e6)) == 500


@pytest.mark.parametrize("takes_per_second", [10, 100])
def test_as_much_of_a_flood_is_read_however_often_it_is_taken(takes_per_second):
    backlog = Backlog(Allowance(10, 1e6), rate=10)
    read = []
    for number in range(10_000):
        backlog.arrivals.append(Arrival(number, 0.0, bytes(5000)))
        if number % (1000 // takes_per_second) == 0:
            read += backlog.take(now=number / 1000)
            assert max(read).number == number
    assert len(read) == pytest.approx(10 * 1e6 / 5000, rel=0.05)


def test_a_flag_latched_before_the_start_is_believed_while_its_publisher_lives(graph):
    publisher = graph.node.create_publisher(Bool, "flag", HISTORY)
    for value in (False, True):
        publisher.publish(Bool(data=value))
    stage = Stage(graph, DOMAIN + DOOR, f"perception: [{FLAG}]", unseen_timeout=0.5)
    believes(stage, "(open)")
    graph.spin(2)
    assert graph.result(graph.send_task(goal=["(open)"])).result == "succeeded"
    graph.node.destroy_publisher(publisher)
    graph.until(lambda: "nothing publishes flag" in stage.cycles[-1].inputs)
    result = graph.result(graph.send_task(goal=["(open)"]))
    assert result.result == "failed"
    assert "front is missing (nothing publishes flag)" in result.reason


def test_a_pose_that_is_published_only_on_motion_lets_the_first_move_start(graph):
    source = "{preset: pose_stamped, topic: pose, name: a, default_size: [0.04, 0.04, 0.04]"
    pose = PoseStamped(header=Header(frame_id="base"), pose=Pose(position=Point(x=0.5, z=0.02)))
    graph.node.create_publisher(PoseStamped, "pose", HISTORY).publish(pose)
    stage = Stage(graph, config=f"perception: [{source}, on_change: true}}]")
    graph.spin(2)
    assert stage.begin().requests[0].object == "a"
