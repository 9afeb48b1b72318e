"""The estimates that a file's totals give, against those from reading every attempt."""

import random
import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest

from icarus_ros.cognition.attempts import Attempt, Verdict
from icarus_ros.cognition.settings import Settings
from icarus_ros.learning import estimates, fitting, totals
from icarus_ros.learning.estimates import estimate, estimate_stored
from icarus_ros.learning.experience import Experience, attempt_row


@pytest.fixture(autouse=True)
def small_limits(monkeypatch):
    monkeypatch.setattr(totals, "UNSUMMED", 40)
    for module in (fitting, estimates):
        monkeypatch.setattr(module, "WINDOW", 8)


def attempts(rng, count):
    for _ in range(count):
        key = rng.choice("abc")
        start = rng.uniform(0, 1e9)
        features = {"mass": rng.random()} if key != "a" and rng.random() < 0.8 else {}
        verdict = rng.choice(list(Verdict))
        origin = rng.choice(["real", "simulated"])
        yield Attempt(
            f"{rng.getrandbits(60):x}",
            "s",
            key,
            (),
            (),
            features,
            0.9,
            2.0,
            2.0,
            origin,
            verdict,
            "",
            start,
            start + rng.choice([rng.random(), 1e5]),
        )


def check(path):
    with Experience(path) as experience:
        (quick, _) = estimate_stored(experience, "real", Settings())
        (plain, _) = estimate(experience.attempts("real"), Settings())
    assert (quick.tallies, quick.models) == (plain.tallies, plain.models)
    return plain


def test_they_agree_whoever_adds_changes_or_deletes_attempts(tmp_path):
    rng = random.Random(0)
    path = tmp_path / "experience.sqlite"
    changes = [
        "DELETE FROM attempts WHERE rowid % 7 = 0",
        "UPDATE attempts SET verdict = 'failed' WHERE rowid % 5 = 0",
        "VACUUM",
    ]
    for _ in range(40):
        with Experience(path) as experience:
            experience.add(attempts(rng, rng.randrange(30)))
        with closing(sqlite3.connect(path, isolation_level=None)) as other:
            other.executemany(
                f"INSERT INTO attempts VALUES ({','.join('?' * 14)})",
                map(attempt_row, attempts(rng, rng.randrange(20))),
            )
            other.execute(rng.choice([*changes, *["SELECT 1"] * 5]))
        plain = check(path)
    assert (len(plain.tallies), len(plain.models)) == (3, 2)


def test_a_start_reads_only_the_attempts_that_the_totals_lack(tmp_path):
    rng = random.Random(1)
    path = tmp_path / "experience.sqlite"
    with Experience(path) as experience:
        experience.add(attempts(rng, 100))
    with closing(sqlite3.connect(path, isolation_level=None)) as other:
        other.execute("""UPDATE totals SET tallies = '[["real", "z", "7", "3", "70", "700"]]'""")
    with Experience(path) as experience:
        experience.add(
            [
                replace(
                    next(attempts(rng, 1)), origin="real", decomposition="z", verdict=Verdict.FAILED
                )
            ]
        )
        assert {key: tally.attempts for key, tally in experience.digest("real", 1)[0].items()} == {
            "z": 8
        }


def test_a_file_that_another_has_locked_is_read_all_the_same(tmp_path):
    path = tmp_path / "experience.sqlite"
    Experience(path).close()
    with closing(sqlite3.connect(path, isolation_level=None)) as other:
        other.executemany(
            f"INSERT INTO attempts VALUES ({','.join('?' * 14)})",
            map(attempt_row, attempts(random.Random(2), 100)),
        )
        other.execute("BEGIN IMMEDIATE")
        assert check(path).tallies
