"""The arm server's core, wired straight to the simulator's controllers, with no ROS between."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np

from icarus_ros.arm.kinematics import Kinematics
from icarus_ros.arm.mover import Mover
from icarus_ros.bags.types import make
from icarus_ros.cognition.attempts import Status
from icarus_ros.messages.conversion import time_message
from icarus_ros.messages.move import MoveGoal, Obstacle
from icarus_ros.robot.config import load_robot
from icarus_ros.shipped import find_arm
from icarus_ros.sim.controllers import GripperController, TrajectoryController
from icarus_ros.sim.models import MODELS
from icarus_ros.sim.simulator import Simulator

TICK = 0.025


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


class Wired:
    """A `Driver`, and the mover on it. `sent` has its trajectories, and its commands to the fingers."""

    def __init__(self, world, name, seed=0, **changes):
        robot, _ = load_robot(find_arm(name))
        self.config = replace(robot.arm, **changes)
        self.simulator = Simulator(world, seed, watched=True, model=MODELS[name])
        self.controller = TrajectoryController(self.simulator)
        self.gripper = GripperController(self.simulator)
        self.arm = Kinematics(MODELS[name].description(), self.config)
        self.mover = Mover(self.arm, self.config, self)
        self.sent, self._following, self._working = [], None, None

    def goal(self, name, target, release=True):
        """From the true scene."""
        table = self.simulator.tabletop
        boxes = {n: Obstacle(n, table.pose(n), (cube.size,) * 3) for n, cube in table.cubes.items()}
        return MoveGoal(*boxes.pop(name), target, release, tuple(boxes.values()))

    def onto(self, name, base):
        table = self.simulator.tabletop
        pose, rise = table.pose(base), (table.cubes[name].size + table.cubes[base].size) / 2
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

    def positions(self, joints):
        positions = {joint.name: joint.position for joint in self.simulator.arm.joints()}
        return {joint: positions[joint] for joint in joints}

    def root(self, arm):
        return np.eye(4)

    def check(self):
        pass

    def follow(self, joints, trajectory):
        self.sent.append(trajectory)
        self.controller.check(
            message := trajectory_message(joints, *(rows[1:] for rows in trajectory[:3]))
        )
        self._following = self.controller.begin(message)

    def stop(self):
        self.controller.cancel()

    def work_fingers(self, close):
        self.sent.append("close" if close else "open")
        gripper = self.config.gripper
        self._working = self.gripper.begin(
            gripper.closed if close else gripper.open, gripper.force or 0
        )
