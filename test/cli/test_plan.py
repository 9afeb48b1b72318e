import re

import kairos
import pytest

from icarus_ros.sim.fixtures import SPOTS
from support.command import icarus, icarus_json
from support.worlds import write_world


def test_the_plan_for_sussman_is_the_shortest_and_the_export_has_it_too(tmp_path):
    steps = icarus_json("plan", "sussman")["steps"]
    assert steps[2:] == ["(pickup b)", "(stack b c)", "(pickup a)", "(stack a b)"]
    icarus("export", "sussman", "-o", tmp_path)
    texts = [(tmp_path / name).read_text() for name in ("domain.pddl", "problem.pddl")]
    steps[1] = steps[1].replace(")", " table)")
    assert kairos.validate_plan(*texts, kairos.parse_plan("\n".join(steps))).valid
    assert not re.search(r"\d\.\d", "".join(texts)), "Fast Downward takes only whole costs"


@pytest.mark.parametrize(
    ("goal", "reason"),
    [
        ("(holding a) (holding ?b) (not (holding ?b))", "no plan exists"),
        ("(on a ?b) (on ?b a)", "the goal can never hold: (on a ?b) (on ?b a)"),
        ("(on a b) (ontable a)", "the goal can never hold: (on a b) (ontable a)"),
    ],
)
def test_no_plan_is_a_failure_with_its_reason(tmp_path, goal, reason):
    world = write_world(tmp_path, f"towers: [[a], [b]]\ngoal: {goal}")
    found = icarus_json("plan", world, expect=1)
    assert (found["steps"], found["reason"].startswith(reason)) == (None, True)


@pytest.mark.parametrize(
    "goal", ["(near a spot-07)", "(not (on b a))", "(on a ?any)", "(free spot-07) (not (on b a))"]
)
def test_the_blocks_domain_reaches_goals_that_its_hierarchy_misses_and_replays(tmp_path, goal):
    taken = f"blocks: {{d: {{at: {list(SPOTS['spot-07'])}}}}}"
    world = write_world(tmp_path, f"towers: [[a, b, c, e], [d]]\n{taken}\ngoal: {goal}")
    assert (
        "chose (plan)" in icarus("run", world, "--no-physics", "--record", tmp_path / "bag").stderr
    )
    assert "no decision differs" in icarus("replay", tmp_path / "bag").stdout
