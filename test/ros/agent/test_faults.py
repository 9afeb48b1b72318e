"""What goes wrong between an executive and a robot, against real servers and publishers."""

import pytest
from rclpy.action import CancelResponse, GoalResponse
from rosgraph_msgs.msg import Clock

from icarus_ros.messages.conversion import time_message
from icarus_ros.ros.interfaces import SENSOR, find_type, make
from support import DATA
from support.messages import detection, detections, transforms
from support.stage import DOMAIN, EXAMPLE_SERVER, Stage

HASTY = DOMAIN.replace(":deadline 30", ":deadline 1")
CAMERA = "perception: [{preset: detection3d, topic: seen, name: a}]"

# DDS forgets a killed process after 20 s, unless that has asked for less.
LEASE = """<builtin><discovery_config>
  <leaseDuration><sec>5</sec></leaseDuration><leaseAnnouncement><sec>1</sec></leaseAnnouncement>
</discovery_config></builtin>"""


def test_a_cancel_before_acceptance_is_sent_as_soon_as_the_goal_is_accepted(graph):
    stage = Stage(graph, accept_timeout=30, cancel_timeout=30)
    stage.accepting = stage.later()
    graph.wait(stage.begin().task.cancel_goal_async())
    graph.until(lambda: any("cancel (lift a)" in cycle.decisions for cycle in stage.cycles))
    stage.accepting.set_result(GoalResponse.ACCEPT)
    stage.cancelled(0)
    assert graph.result(stage.task).result == "cancelled"
    assert (stage.verdicts(1), stage.learned) == (["cancelled"], [])


def test_a_success_that_crosses_a_cancel_stays_one_success(graph):
    stage = Stage(graph, cancel_timeout=30, settle_time=5).begin()
    stage.task.cancel_goal_async()
    graph.until(lambda: stage.goal(0).is_cancel_requested)
    stage.end(0)
    graph.result(stage.task)
    graph.spin(0.3)
    assert (stage.verdicts(1), stage.learned) == (["succeeded"], [(1, 1)])


def test_a_server_that_leaves_in_mid_goal_loses_the_attempt_and_work_resumes_when_it_is_back(graph):
    stage = Stage(graph).begin()
    stage.goal(0)
    stage.goals.clear()
    stage.server.destroy()
    graph.remove_node(stage.node)
    assert stage.verdicts(1) == ["lost"]
    stage.idles("there is no action server")
    stage.serve()
    stage.end(0)
    assert graph.result(stage.task).result == "succeeded"
    assert stage.learned == [(1, 1)]


def test_a_server_that_is_killed_and_restarted_unnoticed_loses_the_attempt(graph, monkeypatch):
    stage = Stage(graph, DOMAIN.replace(":deadline 30", ":deadline 300"), serve=False)
    profiles = graph.folder / "short-lease.xml"
    profiles.write_text((DATA / "fast_dds.xml").read_text().replace("</rtps>", f"{LEASE}</rtps>"))
    for name in ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE"):
        monkeypatch.setenv(name, str(profiles))
    server = graph.spawn(EXAMPLE_SERVER)
    task = graph.send_task(goal=["(lifted a)"])
    graph.until(lambda: "going to" in graph.log(server))
    server.kill()
    stage.serve()
    stage.end(0)
    assert graph.result(task).result == "succeeded"
    assert (stage.verdicts(2), stage.learned) == (["lost", "succeeded"], [(1, 1)])


def test_a_server_that_never_accepts_loses_the_attempt_and_a_late_acceptance_is_cancelled(graph):
    stage = Stage(graph, accept_timeout=0.5)
    stage.accepting = late = stage.later()
    assert stage.begin().verdicts(1) == ["lost"]
    stage.idles("may still be moving")
    stage.accepting = GoalResponse.ACCEPT
    late.set_result(GoalResponse.ACCEPT)
    stage.cancelled(0)
    stage.end(1)
    assert (stage.verdicts(2), stage.learned) == (["lost", "succeeded"], [(1, 1)])


@pytest.mark.parametrize("answer", ["silence", "refusal"])
def test_a_server_that_does_not_heed_a_cancel_gets_no_second_goal_until_it_is_done(graph, answer):
    stage = Stage(graph, HASTY)
    stage.cancelling = stage.later() if answer == "silence" else CancelResponse.REJECT
    assert stage.begin().verdicts(1) == ["lost"]
    graph.spin(1.5)
    stage.idles("the server has not ended (lift a), so the robot may still be moving")
    assert (len(stage.requests), stage.learned) == (1, [])
    stage.end(0)
    assert graph.result(stage.task).result == "succeeded"
    assert stage.verdicts(1) == ["lost"]


def test_a_result_with_unknown_status_is_no_success(graph):
    stage = Stage(
        graph, DOMAIN.replace(":adds ((lifted ?block))", ""), max_tries=1, outage_time=0.0
    )
    # A server that has forgotten a goal answers with status unknown and default fields.
    stage.server.register_handle_accepted_callback(
        lambda handle: stage.server._goal_handles.clear()
    )
    assert graph.result(graph.send_task(intention="lift")).result == "failed"
    assert (stage.verdicts(1), stage.learned) == (["lost"], [])


def test_a_result_that_never_comes_loses_the_attempt_and_is_not_credited_to_the_next(graph):
    stage = Stage(graph, DOMAIN.replace(":adds ((lifted ?block))", ""))
    task = graph.send_task(intention="lift")
    stage.end(0, lifted=False, answer=False)
    stage.goal(1)
    stage.goals[0][1].set_result(None)
    graph.spin(0.7)
    assert (stage.verdicts(1), stage.learned, stage.cycles[-1].step) == (["lost"], [], "(lift a)")
    stage.end(1)
    assert graph.result(task).result == "succeeded"


def test_a_reported_success_with_the_block_dropped_is_a_failure(graph):
    stage = Stage(graph).begin()
    stage.end(0, lifted=False)
    assert (stage.verdicts(1), stage.learned) == (["failed"], [(1, 0)])


def test_a_target_that_vanishes_in_mid_move_is_cancelled_and_the_task_ends_with_the_reason(graph):
    stage = Stage(graph, cancel_timeout=30).begin()
    stage.blocks.clear()
    stage.cancelled(0)
    assert "not perceived: a" in graph.result(stage.task).reason
    assert (stage.verdicts(1), stage.learned, len(stage.requests)) == (["lost"], [], 1)


def test_no_goal_outside_the_workspace_is_sent(graph):
    stage = Stage(graph)
    stage.blocks["a"] = 1.1
    assert "outside the workspace" in graph.result(graph.send_task(goal=["(lifted a)"])).reason
    assert (stage.requests, stage.learned) == ([], [])


def test_a_silent_best_effort_detector_starts_nothing_until_it_is_back(graph):
    stage = Stage(graph, stale_after=0.3)
    graph.until(lambda: stage.cycles and '"a"' in stage.cycles[-1].inputs)
    graph.spin(0.3)
    stage.publishing = False
    graph.spin(0.6)
    task = graph.send_task(goal=["(lifted a)"])
    stage.idles("the percepts are more than 0.3 s old")
    graph.spin(1)
    assert not stage.requests
    stage.publishing = True
    stage.end(0)
    assert graph.result(task).result == "succeeded"


@pytest.mark.usefixtures("vision_messages")
def test_a_mismatched_qos_and_the_missing_transform_are_named_and_raw_coordinates_unused(graph):
    stage = Stage(graph, config=CAMERA)
    seen = graph.node.create_publisher(
        find_type("vision_msgs/msg/Detection3DArray"), "seen", SENSOR
    )
    volatile = graph.node.create_publisher(find_type("tf2_msgs/msg/TFMessage"), "tf_static", 1)
    graph.node.create_timer(
        0.05,
        lambda: seen.publish(detections(0, [detection((0.5, 0, 0.1), make=make)], "camera", make)),
    )
    graph.node.create_timer(
        0.05, lambda: volatile.publish(transforms(0, "base", "camera", (0, 0, 0), make=make))
    )
    graph.send_task(goal=["(lifted a)"])
    stage.idles("no transform from 'camera' to 'base'")
    stage.idles(f"the QoS of {graph.namespace}/tf_static from test does not match")
    assert not stage.requests


def test_a_topic_with_no_publisher_or_the_wrong_type_is_named(graph):
    battery = "{topic: %s, type: sensor_msgs/BatteryState, name: b}"
    stage = Stage(graph, config=f"perception: [{battery % 'power'}, {battery % 'wrong'}]")
    graph.spawn(
        [
            "-c",
            "import rclpy, std_msgs.msg as m; rclpy.init(); n = rclpy.create_node('n'); n.create_publisher(m.Bool, 'wrong', 1); rclpy.spin(n)",
        ]
    )
    graph.send_task(goal=["(lifted a)"])
    stage.idles(f"nothing publishes {graph.namespace}/power")
    stage.idles("wrong is published as std_msgs/msg/Bool")
    early = [cycle.idle for cycle in stage.cycles[:30]]  # Its publisher may still be starting.
    assert not any("nothing publishes" in idle for idle in early)


def test_a_clock_that_is_missing_pauses_or_jumps_back_is_named_and_teaches_no_wrong_duration(graph):
    stage = Stage(graph, use_sim_time=True, cancel_timeout=30, settle_time=5)
    clock = {"now": 1000.0, "step": 0.02}
    task = graph.send_task(goal=["(lifted a)"])
    stage.idles("the ROS clock has not started")
    publisher = graph.node.create_publisher(Clock, "clock", 10)

    def advance():
        clock["now"] += clock["step"]
        publisher.publish(Clock(clock=time_message(make, clock["now"])))

    graph.node.create_timer(0.02, advance)
    stage.goal(0)
    clock["now"] -= 500
    stage.cancelled(0)
    stage.goal(1)
    clock["step"] = 0
    graph.until(lambda: "the ROS clock has stopped" in stage.cycles[-1].inputs)
    graph.spin(1)
    clock["step"] = 0.02
    stage.end(1)
    assert graph.result(task).result == "succeeded"
    assert stage.verdicts(2) == ["lost", "succeeded"]
    assert stage.attempts[0].reason == "the clock jumped"
    assert stage.attempts[1].end - stage.attempts[1].start < 1
