import numpy as np
import pytest
from arms.contacts import Referee

from icarus_ros.arm.clearance import MARGIN
from icarus_ros.arm.solids import distance
from icarus_ros.sim.models import MODELS
from support.arms import Planner


@pytest.mark.parametrize("name", MODELS)
def test_no_pose_passes_in_which_the_physics_engine_finds_the_arm_touching_itself(name):
    planner = Planner(name)
    arm = planner.arm
    referee = Referee(MODELS[name], planner.config.gripper)
    poses = np.random.default_rng(0).uniform(arm.lower, arm.upper, (300, len(arm.joints)))
    touching = [angles for angles in poses if referee.touches_itself(angles)]
    referee.engine.disconnect()
    assert len(touching) > 10
    for frames in map(arm.frames, touching):
        gaps = [distance(a.shape, frames[a.joint], b.shape, frames[b.joint]) for a, b in arm.pairs]
        assert min(gaps) < MARGIN
