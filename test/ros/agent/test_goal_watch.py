"""What the process that outlasts the agent is told. `test_one_goal.py` has its cancel over DDS."""

from types import SimpleNamespace

import pytest

from icarus_ros.actuation.channel import Acceptance, GoalEnd, Statuses
from icarus_ros.cognition.attempts import Status
from icarus_ros.ros.agent.goal_watch import GoalWatch, WatchedChannel

DRIVE = b"\x01" * 16
GRASP = b"\x02" * 16


def channel(name, watch, news):
    plain = SimpleNamespace(name=name, send=lambda goal, message: None, news=lambda: news)
    return WatchedChannel(plain, watch)


def left_by(watch, capfd):
    watch.process.stdin.close()
    assert watch.process.wait(10) == 0
    return capfd.readouterr().out.split()


@pytest.mark.parametrize(
    ("news", "is_open"),
    [
        (Acceptance(GRASP, True), True),
        (Statuses({GRASP}, {DRIVE}), True),
        (Acceptance(GRASP, False), False),
        (GoalEnd(GRASP, Status.SUCCEEDED, None), False),
        (Statuses(set(), {GRASP}), False),
    ],
)
def test_only_the_open_goals_are_passed_on(capfd, news, is_open):
    watch = GoalWatch(("echo",))
    channel("/r1/drive", watch, []).send(DRIVE, None)
    grasping = channel("/grasp", watch, [news])
    grasping.send(GRASP, None)
    assert grasping.news() == [news]
    grasp = [f"/grasp={GRASP.hex()}"] if is_open else []
    assert left_by(watch, capfd) == [f"/r1/drive={DRIVE.hex()}", *grasp]


def test_nothing_is_run_if_no_goal_is_open(capfd):
    watch = GoalWatch(("echo", "ran"))
    driving = channel("/drive", watch, [GoalEnd(DRIVE, Status.ABORTED, None)])
    driving.send(DRIVE, None)
    driving.news()
    assert left_by(watch, capfd) == []


def test_goals_are_still_sent_once_the_watch_has_been_ended():
    watch = GoalWatch(("echo",))
    watch.process.kill()
    watch.process.wait()
    sent = []
    plain = SimpleNamespace(name="/drive", send=lambda goal, message: sent.append(goal))
    WatchedChannel(plain, watch).send(DRIVE, None)
    assert sent == [DRIVE]
