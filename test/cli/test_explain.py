import json

import pytest
from click.testing import CliRunner

from icarus_ros.cli.explain import explain
from icarus_ros.cognition.selection.search import Search
from support import DATA
from support.command import icarus, icarus_json


@pytest.mark.parametrize("case", ["built", "one-move", "two-moves"])
def test_the_papers_domain_gives_the_worked_values(case):
    expected = json.loads((DATA / f"{case}.json").read_text())
    options = expected.pop("options").split()
    assert (
        icarus_json("explain", DATA / "paper.icarus", DATA / f"{case}.scene", *options) == expected
    )


def test_the_table_lists_beliefs_with_their_rewards_and_the_best_candidate_first():
    text = icarus("explain", DATA / "paper.icarus", DATA / "built.scene", "--skill", "PUTON").stdout
    assert "(three-tower a b c)  pays 10" in text
    assert text.index("(puton d t a)") < text.index("(puton a b d)")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--skill", "putno"], "did you mean 'puton'?"),
        (["--rate", "0"], "rate: expected a number from"),
    ],
)
def test_a_bad_option_is_bad_input(options, message):
    done = icarus("explain", DATA / "paper.icarus", DATA / "built.scene", *options, expect=2)
    assert message in done.stderr


def test_among_many_blocks_the_table_has_the_best_without_trying_every_tree(tmp_path, monkeypatch):
    blocks = [f"(block b{i} x {i} y 0 z 0.02 yaw 0 height 0.04)" for i in range(30)]
    (tmp_path / "scene").write_text(" ".join(["(hand h holds nothing) (table t z 0)", *blocks]))
    steps = []
    proceed = Search._proceed
    monkeypatch.setattr(Search, "_proceed", lambda *given: steps.append(proceed(*given)))
    arguments = ["blocks", str(tmp_path / "scene")]
    done = CliRunner().invoke(explain, [*arguments, "--goal", "(on b7 b29)"])
    assert "(advance b7 b29)" in done.stdout
    assert "many more" not in done.stdout
    done = CliRunner().invoke(explain, arguments)
    assert ("many more" in done.stdout, "cut short" in done.output) == (True, False)
    assert 2000 < len(steps) < 3000
