"""What the process that outlasts the agent is told. `test_one_goal.py` has its cancel over DDS."""

import signal
import time
from types import SimpleNamespace

import pytest

from icarus_ros.actuation.channel import Acceptance, GoalEnd, Statuses
from icarus_ros.cognition.attempts import Status
from icarus_ros.ros.agent import goal_watch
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


def test_a_frozen_agents_goals_are_passed_on_and_a_units_stop_does_not_end_the_watch(
    capfd, monkeypatch, tmp_path
):
    monkeypatch.setattr(goal_watch, "FROZEN_SECONDS", 0.05)
    passed_on = tmp_path / "passed-on"
    watch = GoalWatch(("sh", "-c", 'echo "$@"; touch "$0"', str(passed_on)))
    watch.show_life()
    channel("/drive", watch, []).send(DRIVE, None)
    deadline = time.monotonic() + 60
    while not passed_on.exists():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)
    watch.process.send_signal(signal.SIGTERM)
    assert left_by(watch, capfd) == [f"/drive={DRIVE.hex()}"] * 2


def test_signs_of_life_are_due_and_sent_only_while_a_goal_is_open(capfd, monkeypatch):
    monkeypatch.setattr(goal_watch, "_SCRIPT", "cat")
    monkeypatch.setattr(goal_watch, "_SIGN_SECONDS", 0.0)
    watch = GoalWatch()
    driving = channel("/drive", watch, [GoalEnd(DRIVE, Status.ABORTED, None)])
    watch.show_life()
    driving.send(DRIVE, None)
    watch.show_life()
    driving.news()
    watch.show_life()
    assert left_by(watch, capfd) == [f"5.0:/drive={DRIVE.hex()}"] * 2 + [":"]


def test_goals_are_still_sent_once_the_watch_has_been_ended():
    watch = GoalWatch(("echo",))
    watch.process.kill()
    watch.process.wait()
    sent = []
    plain = SimpleNamespace(name="/drive", send=lambda goal, message: sent.append(goal))
    WatchedChannel(plain, watch).send(DRIVE, None)
    assert sent == [DRIVE]
