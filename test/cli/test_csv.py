import csv
from dataclasses import replace

import pytest
from click.testing import CliRunner

from icarus_ros.bags.reader import Bag
from icarus_ros.cli.write_csv import write_csv
from icarus_ros.messages.conversion import CYCLE, read_time
from support.bags import among_chatter, stored, write_bag
from support.command import icarus
from support.counting import lines_run


def rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture(scope="module")
def heavy(tmp_path_factory):
    folder = tmp_path_factory.mktemp("heavy")
    options = "--record", folder / "bag", "--experience", folder / "file"
    icarus("run", "heavy", "--no-physics", "--episodes", 2, "--quiet", *options)
    return folder


def test_each_attempt_has_one_row_with_its_features(heavy, tmp_path):
    icarus("csv", heavy / "bag", heavy / "file", "-o", tmp_path)
    assert [
        (row["id"], row["argument_1"], row["verdict"], float(row["feature_mass"]))
        for row in rows(tmp_path / "attempts.csv")
    ] == [
        (a.id, a.arguments[0], a.verdict.value, a.features["mass"]) for a in stored(heavy / "file")
    ]
    assert "already exists" in icarus("csv", heavy / "bag", "-o", tmp_path, expect=2).stderr


def test_the_rows_give_back_the_beliefs_of_every_cycle(heavy, tmp_path):
    icarus("csv", heavy / "bag", heavy / "bag", "-o", tmp_path)
    table = rows(tmp_path / "beliefs.csv")
    cycles = [c for *_, c in Bag(heavy / "bag").read(lambda t: t.type == CYCLE, lambda c: c)]
    assert len(cycles) > 20
    for cycle in cycles:
        time = read_time(cycle.header.stamp)
        assert cycle.beliefs == sorted(
            row["belief"]
            for row in table
            if row["run"] == cycle.run and float(row["start"]) <= time
            if time < float(row["end"]) or row["lost"] == "0"
        )


def test_text_stays_text_in_a_spreadsheet(heavy, tmp_path):
    risky = [
        "=1+1",
        "+a",
        "-a",
        "@sum(a1)",
        " =a1",
        "\tx",
        "007",
        "1e5",
        "3-4",
        "mar-1",
        "TRUE",
        "'a",
    ]
    plain = ['a,"b"\nc', "würfel", "spot-01", "(on a b)"]
    attempt = stored(heavy / "file")[0]
    attempts = [
        replace(attempt, id=f"run-{number}", arguments=(text,), reason=text, start=-1.5)
        for number, text in enumerate(risky + plain)
    ]
    icarus("csv", write_bag(tmp_path / "bag", among_chatter(attempts)), "-o", tmp_path)
    table = rows(tmp_path / "attempts.csv")
    for column in "argument_1", "reason":
        assert [row[column] for row in table] == [f"'{text}" for text in risky] + plain
    assert table[0]["start"] == "-1.5"


def test_lost_cycles_cost_no_more_late_in_a_bag_than_early(heavy, tmp_path):
    (_, _, cycle), *_ = Bag(heavy / "bag").read(lambda t: t.type == CYCLE, lambda c: c)

    def work(cycles):
        kept = [replace(cycle, number=2 * n + 1, inputs="", checkpoint="") for n in range(cycles)]
        bag = write_bag(tmp_path / f"bag{cycles}", [("/agent/cycle", each) for each in kept])
        arguments = [str(bag), "-o", str(tmp_path / str(cycles))]
        lines = lines_run(lambda: CliRunner().invoke(write_csv, arguments))
        assert (tmp_path / str(cycles) / "beliefs.csv").exists()
        return lines

    work(1)  # It loads what it needs.
    assert work(600) < 4.2 * work(150)
