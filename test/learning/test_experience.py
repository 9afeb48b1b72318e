import random
import sqlite3
from contextlib import closing
from queue import SimpleQueue

import pytest

from icarus_ros.errors import InputError
from icarus_ros.learning.experience import PAGE, Experience
from icarus_ros.learning.keeper import Keeper
from support.attempts import attempt, random_attempts


def test_attempts_come_back_whole_and_once(tmp_path):
    attempts = random_attempts(random.Random(0), PAGE + 5)
    with Experience(tmp_path / "new" / "e.sqlite") as experience:
        assert experience.add(attempts[:10]) == 10
        assert experience.add(reversed(attempts)) == len(attempts) - 10
    with Experience(tmp_path / "new" / "e.sqlite", create=False) as experience:
        assert list(experience.attempts()) == attempts


def test_sql_in_a_name_stays_text():
    hostile = attempt(1, skill="'); DROP TABLE attempts; --")
    with Experience(None) as experience:
        experience.add([hostile])
        assert list(experience.attempts("simulated")) == [hostile]
        assert not list(experience.attempts("real' OR '1'='1"))


def make_newer(path):
    Experience(path).close()
    with closing(sqlite3.connect(path)) as db:
        db.execute("PRAGMA user_version = 99")


def make_foreign(path):
    with closing(sqlite3.connect(path)) as db:
        db.executescript("PRAGMA journal_mode = WAL; CREATE TABLE attempts (id)")


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (make_newer, "format 99"),
        (make_foreign, "not an icarus_ros experience file"),
        (lambda path: path.write_text("my notes"), "not an icarus_ros experience file"),
    ],
)
def test_a_newer_or_foreign_file_is_refused_and_left_untouched(tmp_path, make, cause):
    make(path := tmp_path / "file")
    before = {p: p.read_bytes() for p in tmp_path.iterdir()}
    with pytest.raises(InputError, match=cause):
        Experience(path)
    assert {p: p.read_bytes() for p in tmp_path.iterdir()} == before


def test_reading_creates_no_file(tmp_path):
    with pytest.raises(InputError, match="No such file"):
        Experience(tmp_path / "typo.sqlite", create=False)
    assert not (tmp_path / "typo.sqlite").exists()


def test_the_keeper_holds_on_to_attempts_while_the_file_is_locked(tmp_path, monkeypatch):
    monkeypatch.setattr("icarus_ros.learning.experience.LOCK_SECONDS", 0.01)
    path, complaints = tmp_path / "e.sqlite", SimpleQueue()
    keeper = Keeper(Experience(path), complaints.put)
    with closing(sqlite3.connect(path)) as rival:
        rival.execute("BEGIN EXCLUSIVE")
        keeper.keep([attempt(1)])
        assert "locked" in complaints.get(timeout=30)
    keeper.close()
    with Experience(path) as experience:
        assert list(experience.attempts()) == [attempt(1)]
