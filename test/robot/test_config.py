import re

import pytest

from icarus_ros.errors import InputError
from icarus_ros.robot.config import load_robot
from icarus_ros.shipped import CAMERA_CONFIG
from support import ROOT
from support.messages import BOX
from support.serialising import all_fields

PLAIN = f"frame: base\n{BOX}"


def load(path):
    robot, mission = load_robot(path)
    for source in robot.perception.sources:
        source.check(all_fields())
    return robot, mission


@pytest.mark.parametrize(
    "path", [CAMERA_CONFIG, *sorted((ROOT / "examples").glob("*.yaml"))], ids=lambda p: p.name
)
def test_a_shipped_config_is_sound_and_sets_no_task(path):
    assert load(path)[1].task is None


def binding(text):
    domain = ROOT / "examples" / "gripper.icarus"
    return f"domain: {domain}\nframe: base\nactions: {{grip: {{server: s, type: a/B, {text}}}}}"


@pytest.mark.parametrize(
    "text", ["goal: {offset: {x: $1}}, target: none", "goal: {linear: {x: $1}, home: {x: 1, y: 2}}"]
)
def test_a_binding_that_sends_no_place_to_move_to_needs_no_workspace(tmp_path, text):
    (tmp_path / "r.yaml").write_text(binding(text))
    assert not load(tmp_path / "r.yaml")[0].actions["*grip"].positions


def source(text):
    return f"{PLAIN}perception:\n  - {{topic: seen, {text}}}"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("frame: base", "the key 'workspace' is missing"),
        (PLAIN + "goal: (on a b)", "r.yaml:3:1: unknown key 'goal'"),
        (PLAIN.replace("[0, 1]", "[1, 0]", 1), "workspace.x: expected [least, most]"),
        (
            source("preset: isac_dope"),
            "perception[0].preset: unknown preset 'isac_dope'; did you mean 'isaac_dope'?",
        ),
        (
            source("preset: isaac_dope, pose: bbox.centre"),
            "r.yaml:4:45: perception[0].pose: in vision_msgs/msg/Bo",
        ),
        (source("preset: isaac_dope, pose: results.pose"), "'pose' follows a list"),
        (
            source("preset: isaac_dope, size: id"),
            "expected geometry_msgs/msg/Vector3, but this is string",
        ),
        (source("preset: isaac_dope, each: header"), "expected a list"),
        (source("preset: isaac_dope, class: a..b"), "expected a field path"),
        (source("preset: aruco, view: {range: 3}"), "view: the key 'frame' is missing"),
        (source("preset: aruco, view: {frame: c}"), "a view needs a `range`, `angles` or a `box`"),
        (source("preset: aruco, view: {frame: c, angles: [60, 45]}"), "60 degrees is 1.05"),
        (source("preset: aruco, view: {frame: c, range: [3, 1]}"), "[nearest, furthest]"),
        (source("preset: aruco, axes: [x, x, z]"), "perception[0].axes"),
        (source("type: std_msgs/Bool, grips: date"), "did you mean 'data'?"),
        (source("type: std_msgs/Bool, grips: data, holding: [-80, -20]"), "leave out `holding`"),
        (source("type: std_msgs/Float64, grips: data"), "in which range it is `holding`"),
        (source("type: std_msgs/Bool, name: h, attributes: {holds: data}"), "but this is bool"),
        (source("preset: aruco, hand_frame: tool"), "this belongs to a hand's source"),
        (binding("goal: {pose: {position: {x: $1, y: 0}}}"), "position.x: this sends a position"),
        (binding("goal: {goal_x: $1, goal_y: 0}"), "this sends a position that nothing checks"),
        (binding("goal: {poses: [{position: [$1, 0, 0]}]}"), "or `target: none`"),
        (binding("goal: {}, target: [$1, 0, 0]"), "the key 'workspace' is missing"),
        (binding("goal: {width: $3}"), "goal.width: expected an argument from $1 to $1"),
        (source("preset: gripper"), "perception[0]: the key 'joints' is missing"),
        (source("type: std_msgs/Bool"), "need a `name` or an `id`"),
        (
            PLAIN + "fixed: |\n  (table t z 0)\n  (spot s x)",
            "r.yaml:5:9: the attribute 'x' has no value",
        ),
        (PLAIN + "actions: {mvoe: {server: go}}", "did you mean '*move'?"),
        (PLAIN + "actions:\n  *move: {server: go}", "put a name that starts with * in quotes"),
        (PLAIN + "actions: {move: {server: a b}}", "actions.move.server: expected a ROS name"),
        (
            PLAIN + f"domain: {ROOT}/examples/gripper.icarus",
            "gripper.icarus:4:52: *grip has no binding",
        ),
    ],
    ids=lambda value: value[-30:],
)
def test_a_mistake_is_reported_with_its_line_and_key(tmp_path, text, message):
    (tmp_path / "r.yaml").write_text(text)
    with pytest.raises(InputError, match=re.escape(message)):
        load(tmp_path / "r.yaml")
