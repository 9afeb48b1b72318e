import json

import pytest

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
