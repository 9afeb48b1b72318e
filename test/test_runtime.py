import errno
import logging
import threading
from pathlib import Path

from icarus_ros.api import Executive, Percept
from icarus_ros.cognition.attempts import Verdict
from icarus_ros.cognition.cycle import Result
from icarus_ros.learning import memory_writer
from icarus_ros.runtime import Runtime
from support.rig import Rig


def test_commands_are_out_before_senses_workers_and_observers_hear_of_a_cycle():
    rig = Rig()
    calls = []

    def noting(name):
        return lambda cycle: calls.append((name, len(rig.actuator.started)))

    rig.notice = noting("senses")
    rig.planning.attend = noting("worker")
    rig.runtime = Runtime(rig.agent, rig, rig.actuator, [noting("observer")], [rig.planning])
    rig.assign().until(lambda cycle: cycle.goal)
    assert calls[-3:] == [("senses", 1), ("worker", 1), ("observer", 1)]


def test_closing_stops_the_robot_and_ends_a_task_that_has_not_even_begun():
    rig = Rig().assign("first")
    rig.until(lambda cycle: cycle.goal)
    rig.assign("second")
    rig.runtime.close(lambda: rig.time, lambda: None)
    results = {end.task: end.result for cycle in rig.cycles for end in cycle.endings}
    assert results == {"first": Result.PREEMPTED, "second": Result.CANCELLED}
    assert [attempt.verdict for attempt in rig.attempts] == [Verdict.CANCELLED]
    assert (len(rig.steps), rig.actuator.goals) == (1, {})


def test_a_slow_disk_delays_a_new_goal_and_not_the_cancel_of_another(tmp_path, monkeypatch):
    domain = """(done () :remembered true)
    (long () :uses (a) :action ((*long))) (short () :uses (b) :action ((*short)) :adds ((done)))
    (both () :skills ((:together (long) (short))))"""
    disk = threading.Event()
    stopped = threading.Event()
    called = []
    actions = {
        "long": lambda cancelled: cancelled.wait(30) and stopped.set(),
        "short": lambda: called.append(1),
    }
    write = memory_writer.append_change
    with Executive(
        domain, actions, experience=tmp_path / "e.sqlite", confirm_frames=1
    ) as executive:
        executive.assign(intention="both")
        while not executive.step([]).started:
            pass
        monkeypatch.setattr(
            memory_writer, "append_change", lambda *given: disk.wait(30) and write(*given)
        )
        assert executive.step([]).started.step == "(short)"
        executive.pause()
        executive.step([])
        assert stopped.wait(30)
        disk.set()
        executive.step([])
    assert not called


def test_a_full_disk_stops_a_programs_recording_and_not_its_robot(tmp_path, monkeypatch, caplog):
    def refuse(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    domain = "(ring (?bell) :percepts ((bell ?bell)) :action ((*ring)))"
    with Executive(domain, {"ring": lambda: None}, record=tmp_path / "bag", rate=200) as executive:
        monkeypatch.setattr(Path, "write_text", refuse)
        ending = executive.run(lambda: [Percept("bell", "b", {})], intention="ring")
    assert ending.result is Result.SUCCEEDED
    (error,) = [record.getMessage() for record in caplog.records if record.levelno == logging.ERROR]
    assert error.startswith("recording has stopped")
    assert "No space left on device" in error
