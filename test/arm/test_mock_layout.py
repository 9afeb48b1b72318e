import math
from dataclasses import replace
from itertools import combinations

import pytest

from icarus_ros.arm.mock_layout import lay_out
from icarus_ros.errors import InputError
from icarus_ros.language.percepts import Percept
from icarus_ros.messages.move import Workspace
from support.arms import Planner

SPOTS = [(0.45, 0.2), (0.45, -0.2)]


def laid_out(*spans, more=()):
    planner = Planner("xarm6")
    config = replace(planner.config, workspace=Workspace((*spans, (0, 0.3))))
    fixed = [*(Percept("spot", f"at{y}", {"x": x, "y": y}) for x, y in SPOTS), *more]
    return config.workspace, lay_out(planner.arm, config, planner.angles, "abc", fixed)


@pytest.mark.parametrize("spans", [((0.3, 0.55), (-0.25, 0.25)), ((-0.4, 0.8), (-0.8, 0.8))])
def test_blocks_stand_apart_on_the_floor_of_a_small_workspace_or_one_around_the_base(spans):
    workspace, blocks = laid_out(*spans)
    assert [block.name for block in blocks] == ["a", "b", "c"]
    assert all(workspace.contains(block.pose.position) and block.pose.z == 0.02 for block in blocks)
    places = [*SPOTS, *(block.pose[:2] for block in blocks)]
    assert min(math.dist(*pair) for pair in combinations(places, 2)) > 0.1


@pytest.mark.parametrize(
    ("x", "y", "cause"),
    [((0.4, 0.45), (0, 0.05), "no room for 3 blocks"), ((0.85, 0.95), (-0.3, 0.3), "reach")],
)
def test_a_workspace_that_will_not_do_is_refused_with_the_cause(x, y, cause):
    with pytest.raises(InputError, match=f"no blocks can be laid out.*{cause}"):
        laid_out(x, y)


def test_blocks_stand_on_the_configs_table_which_must_be_in_the_workspace():
    _, blocks = laid_out((0.3, 0.7), (-0.3, 0.3), more=[Percept("table", "t", {"z": 0.1})])
    assert [block.pose.z for block in blocks] == pytest.approx([0.12] * 3)
    with pytest.raises(InputError, match=r"z -0\.1, but the `workspace` begins at 0"):
        laid_out((0.3, 0.7), (-0.3, 0.3), more=[Percept("table", "t", {"z": -0.1})])


def test_no_block_is_put_inside_a_fixture():
    box = {"x": 0.7, "y": 0.0, "z": 0.03, "width": 0.4, "depth": 0.1, "height": 0.06}
    _, blocks = laid_out((0.3, 0.7), (-0.3, 0.3), more=[Percept("fixture", "rail", box)])
    assert all(block.pose.x < 0.48 or abs(block.pose.y) > 0.07 for block in blocks)
