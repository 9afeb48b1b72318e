"""Times the arm server's planning, and holds its trajectories to the URDF, with no ROS or physics.

One arm makes 500 moves in a row, so that any drift of its joints shows. Each takes a 4 cm cube from
the top of one of six stacks, up to four high, to another place, with the rest as obstacles. Places
are drawn from a ring around the base, 15 cm apart and at any yaw. Limits are read from the URDF's
text, and checked on the cubics that a controller would follow.
"""

import math
import random
import time
from pathlib import Path
from xml.etree import ElementTree

import click
import numpy as np
from scipy.interpolate import CubicHermiteSpline

from icarus_ros.arm.kinematics import Kinematics
from icarus_ros.arm.planner import plan_move
from icarus_ros.errors import IcarusError
from icarus_ros.messages.move import MoveGoal, Obstacle, Pose
from icarus_ros.robot.config import load_robot
from icarus_ros.shipped import find_arm
from icarus_ros.sim.models import MODELS

SIZE = (0.04,) * 3


def random_goal(rng, base, ring, sweep):
    places = []
    while len(places) < 6:
        radius = rng.uniform(*ring)
        angle = rng.uniform(-sweep, sweep)
        place = base[0] + radius * math.cos(angle), base[1] + radius * math.sin(angle)
        places += [place] * all(math.dist(place, other) > 0.15 for other in places)
    stacks = [
        [Pose(*place, 0.02 + 0.04 * level, yaw) for level in range(rng.randint(1, 4))]
        for place in places
        for yaw in [rng.uniform(-math.pi, math.pi)]
    ]
    pose = stacks[0].pop()
    target = stacks[1].pop()
    others = [Obstacle("another", pose, SIZE) for stack in stacks for pose in stack]
    return MoveGoal("cube", pose, SIZE, target, True, tuple(others))


def excess(urdf, joints, trajectory):
    """The radians by which it is furthest beyond a joint's range, and its greatest share of a top speed."""
    limits = [ElementTree.fromstring(urdf).find(f"joint[@name='{j}']/limit") for j in joints]
    lower, upper, top = (
        np.array([float(limit.get(key, default)) for limit in limits])
        for key, default in (("lower", "-inf"), ("upper", "inf"), ("velocity", "inf"))
    )
    curve = CubicHermiteSpline(*trajectory[:3])
    times = np.arange(0, trajectory.times[-1], 0.002)
    beyond = np.maximum(lower - curve(times), curve(times) - upper).max()
    return beyond, (np.abs(curve(times, 1)) / top).max()


def survey(name, urdf, robot, start, ring, sweep, moves=500):
    arm = Kinematics(urdf, robot.arm)
    rng = random.Random(0)
    root = np.linalg.inv(arm.fixed_links[robot.perception.frame])
    angles = arm.put(root, dict(zip(arm.chain, start, strict=True)))
    times = []
    refusals = []
    excesses = []
    for _ in range(moves):
        goal = random_goal(
            rng, arm.frames(angles)[arm.first_moved, :2, 3], ring, math.radians(sweep)
        )
        began = time.process_time()
        try:
            plan = plan_move(arm, robot.arm, angles, goal, None)
        except IcarusError as refusal:
            refusals.append(str(refusal))
            continue
        finally:
            times.append(1e3 * (time.process_time() - began))
        angles = plan.trajectories[-1].positions[-1]
        excesses += [excess(urdf, arm.joints, each) for each in plan.trajectories]
    beyond, share = np.max(excesses, axis=0)
    print(
        f"{name}: planned {moves - len(refusals)} of {moves}, in {np.median(times):.0f} ms "
        f"of CPU time, at worst {max(times):.0f}; {-beyond:.3f} rad from a limit, and "
        f"{share:.0%} of a top speed",
        *refusals[:4],
        sep="\n  ",
    )


@click.command()
@click.option("--config", type=Path, help="A robot's config, in place of the simulator's arms.")
@click.option("--urdf", type=Path, help="Its URDF.")
@click.option("--start", help="Its angles at the start, with commas between.")
@click.option("--ring", type=(float, float), default=(0.3, 0.6), help="Metres from the base.")
@click.option("--sweep", default=90.0, help="Degrees to either side.")
def main(config, urdf, start, ring, sweep):
    if config:
        angles = [float(angle) for angle in start.split(",")]
        survey(config.stem, urdf.read_text(), load_robot(config)[0], angles, ring, sweep)
        return
    for name, model in MODELS.items():
        robot, _ = load_robot(find_arm(name))
        survey(name, model.description(), robot, model.joints.values(), ring, sweep)


if __name__ == "__main__":
    main()
