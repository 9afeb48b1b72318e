import sqlite3
import threading
from contextlib import closing
from queue import SimpleQueue

import pytest

from icarus_ros.learning import experience_writer
from icarus_ros.learning.background import BackgroundLearner
from icarus_ros.learning.experience import Experience
from icarus_ros.learning.experience_writer import ExperienceWriter
from icarus_ros.learning.fitting import Samples
from support.attempts import attempt


@pytest.fixture
def path(tmp_path, monkeypatch):
    monkeypatch.setattr(experience_writer, "LOCK_SECONDS", 0.01)
    return tmp_path / "e.sqlite"


def keep(path, samples=None):
    complaints = SimpleQueue()
    writer = ExperienceWriter(Experience(path), complaints.put)
    return BackgroundLearner(writer, samples or Samples(), complaints.put), complaints


def stored(path):
    with Experience(path, create=False) as experience:
        return list(experience.attempts())


def test_a_reader_holds_up_nothing(path):
    learner, complaints = keep(path)
    with closing(sqlite3.connect(path, isolation_level=None)) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM attempts").fetchall()
        learner.keep([attempt(1)])
        learner.close()
    assert (stored(path), complaints.empty()) == ([attempt(1)], True)


def test_an_attempt_is_stored_as_soon_as_a_lock_is_lifted(path):
    learner, complaints = keep(path)
    with closing(sqlite3.connect(path)) as rival:
        rival.execute("BEGIN EXCLUSIVE")
        learner.keep([attempt(1)])
        assert "locked" in complaints.get(timeout=30)
    assert "all attempts are in" in complaints.get(timeout=30)
    learner.close()
    assert (stored(path), list(path.parent.glob("*unsaved*"))) == ([attempt(1)], [])


def test_attempts_that_a_run_could_not_store_are_taken_in_by_the_next(path):
    learner, complaints = keep(path)
    with closing(sqlite3.connect(path)) as rival:
        rival.execute("BEGIN EXCLUSIVE")
        learner.keep([attempt(1)], "q", [(("state", "step"), 2.0, 1)])
        learner.close()
    (spare,) = path.parent.glob("*unsaved*")
    assert str(spare) in complaints.get_nowait()
    assert (stored(path), stored(spare)) == ([], [attempt(1)])
    keep(path)[0].close()
    assert (stored(path), spare.exists()) == ([attempt(1)], False)
    with Experience(path) as experience:
        assert experience.values("q") == [(("state", "step"), 2.0, 1)]


def test_a_fit_that_fails_is_reported_and_costs_no_attempt(path):
    class BrokenSamples(Samples):
        def refit(self):
            raise FloatingPointError("overflow")

    learner, complaints = keep(path, BrokenSamples())
    for number in (1, 2):
        learner.keep([attempt(number)])
    learner.close()
    assert "FloatingPointError('overflow')" in complaints.get_nowait()
    assert stored(path) == [attempt(1), attempt(2)]


def test_the_keeper_returns_while_a_fit_is_still_under_way():
    release = threading.Event()

    class SlowSamples(Samples):
        def refit(self):
            assert release.wait(30)
            return super().refit()

    learner = keep(None, SlowSamples())[0]
    learner.keep([attempt(1, features={"mass": 1.0})])
    assert learner.revisions() == []
    release.set()
    learner.close()
    assert [list(revision.models) for revision in learner.revisions()] == [["lift/1"]]
