"""The arm server's core, wired straight to the simulator's controllers, with no ROS between."""

from dataclasses import replace
from functools import cache
from types import SimpleNamespace

import numpy as np
from scipy.interpolate import CubicHermiteSpline

from icarus_ros.arm.driver import ControllerState
from icarus_ros.arm.kinematics import Kinematics
from icarus_ros.arm.mover import Mover
from icarus_ros.arm.planner import plan_move
from icarus_ros.bags.types import make
from icarus_ros.cognition.attempts import Status
from icarus_ros.messages.conversion import time_message
from icarus_ros.messages.move import MoveGoal, Obstacle, Pose
from icarus_ros.robot.config import load_robot
from icarus_ros.shipped import find_arm
from icarus_ros.sim.controllers import GripperController, TrajectoryController
from icarus_ros.sim.models import MODELS
from icarus_ros.sim.simulator import Simulator

TICK = 0.025
CUBE = (0.04,) * 3


def trajectory_message(names, times, positions, velocities=None, stamp=0.0):
    velocities = [[]] * len(times) if velocities is None else velocities
    points = [
        SimpleNamespace(
            time_from_start=time_message(make, t),
            positions=p,
            velocities=v,
            accelerations=[],
            effort=[],
        )
        for t, p, v in zip(times, positions, velocities, strict=True)
    ]
    return SimpleNamespace(
        header=SimpleNamespace(stamp=time_message(make, stamp)),
        joint_names=list(names),
        points=points,
    )


@cache
def shipped_arm(name):
    """It is shared, since reading its meshes takes longer than most tests."""
    return Kinematics(MODELS[name].description(), load_robot(find_arm(name))[0].arm)


def top_speed(arm, times, positions, velocities):
    """The hand's, on the cubics that a controller follows."""
    ticks = np.linspace(times[0], times[-1], 300)
    places = [
        arm.hand(row)[0].position for row in CubicHermiteSpline(times, positions, velocities)(ticks)
    ]
    return (np.linalg.norm(np.diff(places, axis=0), axis=1) / np.diff(ticks)).max()


class Planner:
    """An arm at its starting angles, with no physics."""

    def __init__(self, name="xarm6", urdf=None, config=None, **changes):
        self.urdf = urdf or MODELS[name].description()
        self.config = replace(config or load_robot(find_arm(name))[0].arm, **changes)
        self.arm = Kinematics(self.urdf, self.config) if urdf or config else shipped_arm(name)
        self.angles = self.arm.put(np.eye(4), MODELS[name].joints)

    def plan(
        self, pose=(0.5, 0, 0.02), target=(0.5, 0.25, 0.02), size=CUBE, obstacles=(), release=True
    ):
        goal = MoveGoal("a", Pose(*pose), size, Pose(*target), release, tuple(obstacles))
        return plan_move(self.arm, self.config, self.angles, goal, None)

    def hand_at(self, plan, act):
        """Where the joints put the hand when it last does that."""
        before = max(i for i, leg in enumerate(plan.legs) if leg.act is act) - 1
        return self.arm.hand(plan.legs[before].trajectory.positions[-1])[0]

    def hands(self, plan):
        return np.array(
            [self.arm.hand(row)[0] for each in plan.trajectories for row in each.positions]
        )


class Wired:
    """A `Driver`, and the mover on it. `sent` has its trajectories, and its commands to the fingers."""

    def __init__(self, world, name, seed=0, **changes):
        robot, _ = load_robot(find_arm(name))
        self.config = replace(robot.arm, **changes)
        self.simulator = Simulator(world, seed, watched=True, model=MODELS[name])
        self.controller = TrajectoryController(self.simulator)
        self.gripper = GripperController(self.simulator)
        self.arm = shipped_arm(name)
        self.arm.put(np.eye(4), MODELS[name].joints)
        self.mover = Mover(self.arm, self.config, self)
        self.sent = []
        self._following = None
        self._working = None

    def goal(self, name, target, release=True):
        """From the true scene."""
        table = self.simulator.tabletop
        boxes = {n: Obstacle(n, table.pose(n), (cube.size,) * 3) for n, cube in table.cubes.items()}
        return MoveGoal(*boxes.pop(name), target, release, tuple(boxes.values()))

    def onto(self, name, base):
        table = self.simulator.tabletop
        pose = table.pose(base)
        rise = (table.cubes[name].size + table.cubes[base].size) / 2
        return self.goal(name, pose._replace(z=pose.z + rise))

    def begin(self, goal):
        return self.mover.begin(goal, self.mover.plan(goal))

    def run(self, until):
        for _ in range(round(120 / TICK)):
            if until():
                return
            self.simulator.run_until(self.now + TICK)
            self.mover.step()
        raise AssertionError("it never happened")

    def wait(self, seconds):
        deadline = self.now + seconds
        self.run(lambda: self.now >= deadline)

    def finish(self, execution):
        self.run(lambda: execution.result)
        return execution.result

    def move(self, goal):
        return self.finish(self.begin(goal))

    @property
    def now(self):
        return self.simulator.time

    @property
    def followed(self):
        return self._following.status and (self._following.status, self._following.words)

    @property
    def worked(self):
        return self._working.status and (Status.SUCCEEDED, "")

    opening = False
    taken_over = False

    def positions(self, joints):
        positions = {joint.name: joint.position for joint in self.simulator.arm.joints()}
        return {joint: positions[joint] for joint in joints}

    def controller_state(self, joints):
        commanded = np.array(self.controller.commanded)
        return ControllerState(self.now, self.controller.measured(), commanded)

    def root(self, arm):
        return np.eye(4)

    def check(self):
        pass

    def follow(self, joints, trajectory):
        self.sent.append(trajectory)
        message = trajectory_message(joints, *trajectory[:3])
        self.controller.check(message)
        self._following = self.controller.begin(message)

    def stop(self):
        self.controller.cancel(self._following)

    def work_fingers(self, close):
        self.sent.append("close" if close else "open")
        gripper = self.config.gripper
        self._working = self.gripper.begin(
            gripper.closed if close else gripper.open, gripper.force or 0
        )
