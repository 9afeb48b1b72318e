import random
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from icarus_ros.errors import InputError
from icarus_ros.learning.experience import PAGE, Experience
from support import ROOT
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


def test_processes_can_make_and_fill_one_file_at_once(tmp_path):
    program = """
import sys, pathlib
from icarus_ros.learning.experience import Experience
from support.attempts import attempt
print(flush=True), sys.stdin.read()
with Experience(pathlib.Path(sys.argv[1])) as experience:
    for number in range(60):
        experience.add([attempt(number, sys.argv[2]), attempt(number, "shared")])
"""
    commands = [[sys.executable, "-c", program, tmp_path / "e.sqlite", run] for run in "abc"]
    writers = [
        subprocess.Popen(c, cwd=ROOT / "test", stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        for c in commands
    ]
    for writer in writers:
        writer.stdout.readline()
    for writer in writers:
        writer.stdin.close()
    assert [writer.wait(100) for writer in writers] == [0, 0, 0]
    with Experience(tmp_path / "e.sqlite") as experience:
        assert len(list(experience.attempts())) == 4 * 60
