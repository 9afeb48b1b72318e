import math
from types import SimpleNamespace

import pytest

from icarus_ros.bags.types import make
from icarus_ros.doctor.finding import Verdict
from icarus_ros.doctor.graph import Endpoint, Graph, Role
from icarus_ros.language.percepts import Percept
from icarus_ros.messages.conversion import PERCEPTS, header_message, percepts_message
from icarus_ros.perception.frames import TF_TYPE
from support.examined import START, Examined
from support.messages import BOX, detection, detections, fingers, showing, transforms

DETECTIONS = "vision_msgs/msg/Detection3DArray"
JOINTS = "sensor_msgs/msg/JointState"
CAMERA = "{preset: detection3d, topic: seen, classes: {red: {name: red}, blue: {name: blue}}}"
VIEWING = CAMERA.replace("classes", "view: {frame: camera, range: 2}, classes")
DOOR = "{topic: door, type: std_msgs/msg/Bool, kind: door, name: d, attributes: {open: data}}"
HAND = "{preset: gripper, joints: [finger], holding: [0.02, 0.055]}"
RED = showing(red=(0.5, 0, 0.02))


@pytest.fixture
def robot(tmp_path):
    def examine(*sources, **options):
        perception = f"perception: [{', '.join(sources)}]" if sources else ""
        examined = Examined(tmp_path, f"frame: base\n{BOX}{perception}", **options)
        examined.add(Role.ACTION_SERVER, "move", "icarus_ros/action/Move")
        return examined

    return examine


def door(_):
    return make("std_msgs/msg/Bool", data=False)


def link(parent, child, behind=0.0):
    return lambda time: transforms(time - behind, parent, child, (0, 0, 0))


def test_a_sound_camera_is_ok_within_two_seconds_and_its_objects_are_named(robot):
    examined = robot(CAMERA)
    examined.publish("seen", DETECTIONS, showing(red=(0.5, 0, 0.02), cup=(0.5, 0.2, 0.02)))
    found = examined.look(2)
    assert examined.all_sound
    assert found["topic /seen"].words == "10 Hz; sees red; does not see blue; ignores cup"


@pytest.mark.parametrize(
    ("message", "every", "cause", "remedy"),
    [
        (None, 1, "nothing has come", "log of /driver"),
        (RED, 16, "too seldom", "more often than every 1 s"),
        (lambda time: RED(time - 2), 1, "2 s after their stamps", "clocks in step"),
        (lambda time: RED(time - START), 1, "1.8e+09 s after", "--use-sim-time"),
        (lambda time: RED(START), 1, "same stamp", "stamp each message"),
        (showing(Red_Cube=(0.5, 0, 0.02)), 1, "only Red_Cube", "Correct `classes`"),
        (showing(red=(1.1, 0, 0.02)), 1, "all its objects are outside", "`workspace`"),
        (showing(red=(500, 0, 20)), 1, "red is at (500.00, 0.00, 20.00)", "metres"),
        (showing(red=(0, 0, 0)), 1, "its pose is at the origin", "`workspace`"),
        (showing("", red=(0.5, 0, 0.02)), 1, "names no frame", "needs a frame"),
    ],
)
def test_a_broken_camera_is_given_its_cause(robot, message, every, cause, remedy):
    examined = robot(CAMERA)
    examined.publish("seen", DETECTIONS, message, every)
    said, advice = examined.faults(5)["topic /seen"].split(" -> ")
    assert cause in said
    assert remedy in advice


def test_a_slow_topic_is_never_called_ok_between_its_gaps(robot):
    examined = robot(DOOR)
    examined.publish("door", "std_msgs/msg/Bool", door, every=50)
    examined.look(1.2)
    assert all(examined.faults(0.1) for _ in range(110))


def test_a_gap_is_forgiven_once_the_topic_has_kept_pace(robot):
    examined = robot(DOOR)
    examined.publish("door", "std_msgs/msg/Bool", door)
    examined.look(1)
    examined.time += 3  # As if the doctor itself had been held up.
    examined.look(2)
    assert examined.all_sound


def test_one_message_does_not_show_that_a_stream_keeps_pace(tmp_path):
    config = f"frame: base\n{BOX}parameters: {{stale_after: 6}}\nperception: [{DOOR}]"
    examined = Examined(tmp_path, config)
    examined.publish("door", "std_msgs/msg/Bool", door, every=50)
    assert examined.look(4)["topic /door"].verdict is Verdict.AWAITED
    assert examined.look(2)["topic /door"].is_sound


def test_a_state_needs_one_message_and_should_be_latched(robot):
    state = DOOR.replace("kind", "silent: true, kind")
    heard = robot(state)
    heard.publish("door", "std_msgs/msg/Bool", door, every=0)
    heard.look()
    assert heard.all_sound
    unheard = robot(state)
    unheard.publish("door", "std_msgs/msg/Bool")
    assert "Publish it latched" in unheard.faults()["topic /door"]


@pytest.mark.parametrize(
    ("source", "message", "verdict", "words"),
    [
        (CAMERA, showing(), Verdict.UNCHECKED, "reports no object"),
        (VIEWING, showing(chair=(0.5, 0, 0.02)), Verdict.UNCHECKED, "only chair"),
        (CAMERA, lambda _: detections(0, [detection((0.5, 0, 0.02), "red")]), Verdict.NOTE, "zero"),
    ],
)
def test_what_the_agent_can_work_with_is_no_fault_and_not_ok(
    robot, source, message, verdict, words
):
    examined = robot(source)
    examined.publish("seen", DETECTIONS, message)
    examined.publish("/tf", TF_TYPE, link("base", "camera"))
    finding = examined.look()["topic /seen"]
    assert finding.verdict is verdict
    assert words in finding.words


@pytest.mark.parametrize(
    ("links", "cause"),
    [
        ([], "no transform has come on /tf or /tf_static"),
        ([link("base", "cameras")], "no transform has the frame 'camera'; did you mean 'cameras'?"),
        ([link("base0", "camera")], "config's frame 'base'; did you mean 'base0'?"),
        ([link("world", "base"), link("stand", "camera")], "end at 'stand' and 'world'"),
        (
            [link("base", "camera", behind=0.8)],
            "stale: the pose of 'camera' is not known that late",
        ),
    ],
)
def test_a_frame_that_cannot_be_placed_is_given_its_cause(robot, links, cause):
    examined = robot(CAMERA)
    examined.publish("seen", DETECTIONS, showing("camera", red=(0.5, 0, 0.02)))
    for each in links:
        examined.publish("/tf", TF_TYPE, each)
    faults = examined.faults()
    assert cause in faults["transform camera to base"]
    assert "no transform from 'camera'" in faults["topic /seen"]


def test_transforms_outside_the_namespace_are_pointed_to(robot):
    examined = robot(VIEWING, namespace="/left")
    examined.endpoints[Role.PUBLISHER]["/tf_static"] = [Endpoint("/camera", TF_TYPE)]
    assert "give --tf /tf " in examined.faults()["transform camera to base"]


@pytest.mark.parametrize(
    ("messages", "cause"),
    [
        ([fingers(0.04)], "holds something"),
        ([fingers(0.08), fingers(0.0)], "do two nodes publish it?"),
    ],
)
def test_a_hand_that_would_stop_the_agent_is_a_fault(robot, messages, cause):
    examined = robot(HAND)
    for message in messages:
        examined.publish("joint_states", JOINTS, message)
    assert cause in examined.faults()["topic /joint_states"]


@pytest.mark.parametrize(
    ("frame", "behind", "words"),
    [
        ("base", 0, "10 Hz; the scene has a"),
        ("map", 0, "in the frame 'map', not 'base'"),
        ("base", 3, "3 s after their stamps"),
    ],
)
def test_ready_made_percepts_are_judged_too(robot, frame, behind, words):
    examined = robot()
    scene = [Percept("block", "a")]
    examined.publish(
        "percepts", PERCEPTS, lambda now: percepts_message(make, now - behind, frame, scene)
    )
    finding = examined.look()["topic /percepts"]
    assert words in finding.words
    assert finding.is_fault == (frame == "map" or behind > 0)


def test_a_domain_that_reads_no_percepts_needs_no_publisher(tmp_path):
    (tmp_path / "job.icarus").write_text("(done () :remembered true)")
    examined = Examined(tmp_path, "domain: job.icarus\nframe: base")
    assert examined.look()["topic /percepts"].words == "the domain reads no percepts"


def test_nothing_is_timed_by_a_clock_that_is_missing_or_has_stopped(robot):
    examined = robot(CAMERA, namespace="/left", sim_time=True)
    examined.publish("seen", DETECTIONS, RED)
    assert "leave out --use-sim-time" in examined.faults(1)["topic /left/clock"]
    examined.publish("shared_clock", "rosgraph_msgs/msg/Clock")
    examined.look(2)
    assert examined.all_sound
    examined.pace = 0
    found = examined.look(2)
    assert found["topic /clock"].words == "the clock has stopped"
    assert found["topic /left/seen"].verdict is Verdict.UNCHECKED


def test_a_doctor_that_cannot_keep_up_says_so(robot):
    examined = robot(CAMERA)
    assert "this machine" not in examined.look(1)
    graph = Graph(examined.nodes)
    for second in range(2, 15):
        *_, last = examined.examination.findings(graph, START + second, wall=second)
    assert (last.thing, last.verdict) == ("this machine", Verdict.NOTE)


def test_a_battery_may_be_slow_but_not_on_another_scale(robot):
    kind = "sensor_msgs/msg/BatteryState"
    source = f"{{topic: power, type: {kind}, name: b, attributes: {{level: percentage}}}}"
    examined = robot(source)
    examined.publish("power", kind)
    assert examined.look(3)["topic /power"].verdict is Verdict.AWAITED
    examined = robot(source)
    examined.publish("power", kind, lambda _: SimpleNamespace(percentage=80.0))
    assert "full: 100} -> Correct its source" in examined.faults(2)["topic /power"]


@pytest.mark.parametrize(
    ("level", "age", "cause"),
    [(math.nan, 0, "its percentage is NaN"), (0.9, 3600, "3600 s after their stamps")],
)
def test_a_battery_with_no_number_or_an_old_stamp_is_a_fault(robot, level, age, cause):
    def battery(time):
        return SimpleNamespace(percentage=level, header=header_message(make, time - age))

    kind = "sensor_msgs/msg/BatteryState"
    source = f"{{topic: power, type: {kind}, kind: block, name: b, attributes: {{z: percentage}}}}"
    examined = robot(source)
    examined.publish("power", kind, battery)
    assert cause in examined.faults(2)["topic /power"]


def test_no_number_is_no_fault_in_an_attribute_that_the_domain_never_reads(robot):
    kind = "sensor_msgs/msg/BatteryState"
    examined = robot(f"{{topic: power, type: {kind}, name: b, attributes: {{heat: temperature}}}}")
    examined.publish("power", kind, lambda _: SimpleNamespace(temperature=math.nan))
    assert examined.look(2)["topic /power"].verdict is Verdict.OK


def test_a_followed_frame_needs_its_transform(robot):
    examined = robot("{tf_frame: body, name: me}")
    examined.publish("/tf", TF_TYPE, link("odom", "body"))
    assert "'base'" in examined.faults(2)["transform body to base"]


def test_a_followed_frame_must_be_linked_and_keep_coming(robot):
    examined = robot("{tf_frame: cart, kind: robot, name: me}")
    assert "transform cart to base" in examined.faults(1)
    examined.publish("/tf", TF_TYPE, link("base", "cart"), every=60)
    assert examined.look(7)["transform cart to base"].is_sound
    assert "has not come for 3 s" in examined.faults(2)["transform cart to base"]


def test_objects_that_reach_below_the_workspace_are_noted(robot):
    examined = robot(CAMERA)
    examined.publish("seen", DETECTIONS, showing(red=(0.5, 0, 0.001)))
    finding = examined.look(2)["topic /seen"]
    assert (finding.verdict, "0.019 m or more below" in finding.words) == (Verdict.NOTE, True)
