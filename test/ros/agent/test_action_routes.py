"""Bindings against real action types."""

import re

import pytest

from icarus_ros.cognition.attempts import Start, Status
from icarus_ros.errors import IcarusError, InputError
from icarus_ros.language.percepts import Percept
from icarus_ros.robot.config import load_robot
from icarus_ros.ros.agent.action_routes import make_routes
from support.stage import DOMAIN, Stage


def routes(tmp_path, binding):
    (tmp_path / "d.icarus").write_text(
        "(hit (?b) :remembered true) (poke (?b) :percepts ((block ?b x ?x)) :action ((*poke ?b ?x)))"
    )
    box = "workspace: {x: [0, 1], y: [-1, 1], z: [0, 1]}"
    action = f"{{server: s, type: icarus_ros/Move, {binding}}}"
    (tmp_path / "r.yaml").write_text(
        f"domain: d.icarus\nframe: base\n{box}\nactions:\n  poke: {action}"
    )
    robot, mission = load_robot(tmp_path / "r.yaml")
    return make_routes(robot, mission.domain)


def test_a_template_is_filled_from_arguments_and_attributes_and_its_target_is_checked(tmp_path):
    goal = "{header: {stamp: $now, frame_id: $frame}, object: $1, release: yes, target: {position: {x: $2, z: $1.z}}}"
    route = routes(tmp_path, f"goal: {goal}, target: [$2, 0, $1.z]")["*poke"]
    block = Percept("block", "$2", {"z": 0.25})
    filled = route.goal(Start("1", "", "*poke", ("$2", 0.5), (block,)), 12.5)
    assert (filled.object, filled.release, filled.header.frame_id) == ("$2", True, "base")
    assert (filled.target.position.x, filled.target.position.z, filled.header.stamp.nanosec) == (
        0.5,
        0.25,
        5 * 10**8,
    )
    with pytest.raises(IcarusError, match="outside the workspace"):
        route.goal(Start("1", "", "*poke", ("$2", 1.5), (block,)), 0)


def test_text_is_filled_in_once_and_stays_text(tmp_path):
    route = routes(tmp_path, "goal: {object: '{$1} is at {$2}, {$1.z} m up, for $$5 {a}'}")["*poke"]
    block = Percept("block", "{$2}", {"z": 3.0})
    filled = route.goal(Start("1", "", "*poke", ("{$2}", 0.5), (block,)), 0)
    assert filled.object == "{$2} is at 0.5, 3 m up, for $5 {a}"


def test_only_a_success_replies_and_an_odd_name_stays_one_name(tmp_path):
    reply = "reply: {(hit $1): fault, (not (hit wall)): '(= ?message missed)'}"
    route = routes(tmp_path, f"goal: {{}}, {reply}")["*poke"]
    judge = route.judge(Start("1", "", "*poke", ("A) (b", 0.5), ()))
    result = route.action_type.Result(message="Missed")
    facts = {("hit", ("a) (b",)): False, ("hit", ("wall",)): False}
    assert judge(Status.SUCCEEDED, result, False).facts == facts
    assert judge(Status.ABORTED, result, False).facts is None


@pytest.mark.parametrize(
    ("binding", "message"),
    [
        ("goal: {objekt: $1}", "actions.poke.goal: unknown key 'objekt'; did you mean 'object'?"),
        ("goal: {object: $3}", "actions.poke.goal.object: expected an argument from $1 to $2"),
        (
            "goal: {header: {frame_id: eye}, pose: {position: {x: $2}}}, target: [$2, 0, 0]",
            "write $frame",
        ),
        ("goal: {object: 'I am going to $1'}", "$1 is not filled in as part of a text; write {$1}"),
        ("goal: {object: '$1 is here'}", "write {$1}"),
        ("goal: {object: 'at {$3}'}", "expected an argument from $1 to $2"),
        ("goal: {}, reply: {(poked $1): fault}", "unknown concept 'poked'"),
        ("goal: {}, reply: {(hit $3): fault}", "there is no $3: *poke is given 2"),
        ("goal: {}, reply: {'(hit ?b)': fault}", "expected a name, or an argument such as $1"),
        ("goal: {}, reply: {(hit $1): falt}", "did you mean 'fault'?"),
        ("goal: {}, reply: {(hit $1): message}", "message is text"),
        ("goal: {size: {x: wide}}", "actions.poke.goal.size.x: expected a number"),
        ("goal: {}, succeeded: '(= ?mesage ok)'", "did you mean 'message'?"),
        ("goal: {}, succeeded: '(> ?message 1)'", "?message is text"),
        ("goal: {}, outage: '(= ?mesage off)'", "did you mean 'message'?"),
    ],
)
def test_a_mistake_in_a_binding_is_reported_at_start_with_its_key(tmp_path, binding, message):
    with pytest.raises(InputError, match=re.escape(message)):
        routes(tmp_path, binding)


def test_a_target_covers_neither_the_object_nor_the_other_positions_by_itself(tmp_path):
    goal = "{pose: {position: {y: $2}}}"
    route = routes(tmp_path, f"goal: {goal}, target: [0.5, 0, 0.1]")["*poke"]
    near, far = (Percept("block", "b", {"x": x, "y": 0.0, "z": 0.1}) for x in (0.5, 5.0))
    start = Start("1", "", "*poke", ("b", 0.5), (near,), ("b",))
    assert route.goal(start, 0)
    with pytest.raises(IcarusError, match=re.escape("outside the workspace, at (any, 0.5, -2)")):
        routes(tmp_path, f"goal: {goal.replace('$2', '$2, z: -2')}, target: [0, 0, 0]")[
            "*poke"
        ].goal(start, 0)
    for block, y in ((near, 5.0), (far, 0.5)):
        with pytest.raises(IcarusError, match="outside the workspace"):
            route.goal(Start("1", "", "*poke", ("b", y), (block,), ("b",)), 0)


@pytest.mark.parametrize(
    ("test", "status", "called_off", "verdict"),
    [
        ("(!= ?message jammed)", Status.ABORTED, False, Status.ABORTED),
        ("(!= ?message jammed)", Status.SUCCEEDED, False, Status.SUCCEEDED),
        ("(= ?message jammed)", Status.SUCCEEDED, False, Status.ABORTED),
        ("(= ?message stalled)", Status.ABORTED, False, Status.SUCCEEDED),
        ("(= ?message stalled)", Status.ABORTED, True, Status.ABORTED),
        ("(= ?message stalled)", Status.CANCELED, True, Status.CANCELED),
    ],
)
def test_only_what_a_server_filled_in_overrules_an_abort(
    tmp_path, test, status, called_off, verdict
):
    route = routes(tmp_path, f"goal: {{}}, succeeded: '{test}'")["*poke"]
    found, words, *_ = route.judge(None)(
        status, route.action_type.Result(message="stalled"), called_off
    )
    assert (found, words.startswith("stalled")) == (verdict, True)


@pytest.mark.parametrize(
    ("message", "status", "called_off", "meaning"),
    [
        ("off", Status.ABORTED, False, Status.UNKNOWN),
        ("blocked", Status.ABORTED, False, Status.ABORTED),
        ("off", Status.ABORTED, True, Status.ABORTED),
        ("off", Status.SUCCEEDED, False, Status.SUCCEEDED),
    ],
)
def test_an_outage_is_an_abort_that_passes_its_test_and_was_not_asked_for(
    tmp_path, message, status, called_off, meaning
):
    route = routes(tmp_path, "goal: {}, outage: '(= ?message off)'")["*poke"]
    result = route.action_type.Result(message=message)
    assert route.judge(None)(status, result, called_off).status is meaning


def test_a_fault_is_heeded_whichever_action_is_bound_to_the_move_type(tmp_path):
    route = routes(tmp_path, "goal: {}")["*poke"]
    result = route.action_type.Result(message="no power", fault=True)
    assert route.judge(None)(Status.ABORTED, result, False)[:2] == (Status.UNKNOWN, "no power")


def test_a_move_keeps_to_the_workspace_whichever_type_it_is_bound_to(tmp_path):
    (tmp_path / "r.yaml").write_text(
        "frame: base\nworkspace: {x: [0, 1], y: [-1, 1], z: [0, 1]}\n"
        "actions: {move: {service: s, type: std_srvs/Trigger}}"
    )
    robot, mission = load_robot(tmp_path / "r.yaml")
    route = make_routes(robot, mission.domain)["*move"]

    def send(from_x, to_x):
        size = dict.fromkeys(("width", "depth", "height"), 0.04)
        block = Percept("block", "b", {"x": from_x, "y": 0.0, "z": 0.02, **size})
        return route.goal(Start("1", "", "*move", ("b", to_x, 0.0, 0.1, 0.0, "hold"), (block,)), 0)

    assert send(0.5, 0.5) == route.action_type.Request()
    with pytest.raises(IcarusError, match="the target is outside the workspace"):
        send(0.5, 5.0)
    with pytest.raises(IcarusError, match="b is outside the workspace"):
        send(5.0, 0.5)


def test_an_abort_whose_result_passes_the_test_by_default_fails_in_the_servers_words(graph):
    binding = "{server: move, type: icarus_ros/Move, goal: {}, succeeded: '(!= ?message bad)'}"
    domain = DOMAIN.replace(":adds ((lifted ?block))", "")
    stage = Stage(graph, domain, f"actions: {{move: {binding}}}", max_tries=1)
    stage.message = "path tolerance violated"
    task = graph.send_task(intention="lift")
    stage.end(0, "abort", lifted=False)
    result = graph.result(task)
    assert (result.result, "path tolerance violated" in result.reason) == ("failed", True)
