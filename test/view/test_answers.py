"""On every cycle of a recording, what is said of a skill agrees with the candidates beside it."""

import random
import re

import pytest

from icarus_ros.bags.reader import Bag
from icarus_ros.cli.view import read_history
from icarus_ros.view.frame import describe
from support.command import icarus


@pytest.mark.parametrize(
    "run",
    [
        "knock --camera",
        "heavy --episodes 2",
        "reward",
        "tending --no-physics",
        "aisle --no-physics --learner hybrid",
    ],
)
def test_no_answer_contradicts_the_candidates(run, tmp_path):
    icarus("run", *run.split(), "--record", tmp_path / "bag")
    (history, _) = read_history(Bag(tmp_path / "bag"), None)
    rng = random.Random(0)
    known = []
    checked = 0
    for index in range(history.span[1] + 1):
        with history.moment(index) as moment:
            frame = describe(moment)
            rows = [row for row in frame["candidates"] if "value" in row]
            known = sorted({*known, *(row["skill"] for row in rows)})
            for row in rows:
                answer = moment.why(row["skill"])
                worth = (
                    "A = {value:.4g}, from C = {change:.4g}, B = {during:.4g} and d = {cycles:.4g}"
                )
                assert f"as {' '.join(row['steps'])}: {worth.format(**row)}" in answer, index
                assert "does not apply" not in answer, index
                wins = "it is the best" in answer or "it is the tree that" in answer
                assert wins == (row["skill"] == rows[0]["skill"] and not frame["learner"]), index
                assert (f"once {frame['after']} succeeds" in answer) == bool(frame["after"]), index
                checked += 1
            # One that was a candidate at some other time is searched for afresh, and must not win.
            if (
                rows
                and not frame["cut"]
                and (others := sorted(set(known) - {row["skill"] for row in rows}))
            ):
                answer = moment.why(rng.choice(others))
                assert "it is the best" not in answer, index
                assert "it would beat" not in answer, index
                for value in re.findall(r"A = ([-\d.e+]+)", answer):
                    assert float(value) <= float(f"{max(row['value'] for row in rows):.4g}"), index
    assert checked > 10
