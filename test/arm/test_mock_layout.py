import math
from dataclasses import replace
from itertools import combinations

import pytest

from icarus_ros.arm.mock_layout import lay_out
from icarus_ros.errors import InputError
from icarus_ros.messages.move import Workspace
from support.arms import Planner

SPOTS = [(0.45, 0.2), (0.45, -0.2)]


def laid_out(*spans):
    planner = Planner("xarm6")
    config = replace(planner.config, workspace=Workspace((*spans, (0, 0.3))))
    return config.workspace, lay_out(planner.arm, config, planner.angles, "abc", SPOTS)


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
