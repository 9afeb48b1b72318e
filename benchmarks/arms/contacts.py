"""Plans random moves among clutter, and has PyBullet look for contacts in those that are accepted.

Each scene has stacks of cubes, low plates, posts and beams in the air. The object is a box of any size
that the fingers can take. One target in four is up to 25 mm too low, and the plates lie anywhere, so
many goals must be refused. The referee shares no geometry with the planner: it loads the URDF itself,
and looks every 20 ms along the cubics that a controller would follow.
"""

import math
import random
import time
from collections import Counter
from itertools import combinations

import click
import numpy as np
import pybullet
import pybullet_data
from pybullet_utils.bullet_client import BulletClient
from scipy.interpolate import CubicHermiteSpline

from icarus_ros.arm.kinematics import Kinematics
from icarus_ros.arm.pick_and_place import StepKind
from icarus_ros.arm.planner import plan_move
from icarus_ros.errors import IcarusError
from icarus_ros.messages.move import MoveGoal, Obstacle, Pose
from icarus_ros.robot.config import load_robot
from icarus_ros.shipped import find_arm
from icarus_ros.sim.models import MODELS

FLOOR = Obstacle("the floor", Pose(0, 0, -0.5), (4, 4, 1))
PERIOD = 0.02
RESTING = 1e-4
"""Metres of overlap that PyBullet may find under a box that only stands on another."""


def random_place(rng, model, least=0.25, most=0.62):
    radius = rng.uniform(least, most)
    angle = rng.uniform(-2, 2)
    return model.forward + radius * math.cos(angle), radius * math.sin(angle)


def random_goal(rng, model):
    def box(name, size, bottom=0.0, place=None):
        x, y = place or random_place(rng, model)
        return Obstacle(name, Pose(x, y, bottom + size[2] / 2, rng.uniform(-3.14, 3.14)), size)

    def stack(place, height):
        return [box("a cube", (0.04,) * 3, 0.04 * level, place) for level in range(height)]

    def beside(place):
        return place[0] + rng.uniform(-0.15, 0.15), place[1] + rng.uniform(-0.15, 0.15)

    size = rng.uniform(0.02, 0.12), rng.uniform(0.02, 0.07), rng.uniform(0.012, 0.12)
    start = random_place(rng, model)
    end = random_place(rng, model)
    under_start = stack(start, rng.randint(0, 2))
    under_end = stack(end, rng.randint(0, 3))
    too_low = rng.uniform(0, 0.025) if rng.random() < 0.25 else 0.0
    moved = box("the object", size, 0.04 * len(under_start), start)
    target = box("the target", size, 0.04 * len(under_end) - too_low, end)
    others = [
        *under_start,
        *under_end,
        *stack(beside(start), rng.randint(0, 2)),
        *stack(random_place(rng, model), rng.randint(1, 5)),
        box("a plate", (0.1, 0.1, rng.uniform(0.004, 0.02)), place=beside(end)),
        box(
            "a post", (0.05, 0.05, rng.uniform(0.1, 0.35)), place=random_place(rng, model, 0.2, 0.9)
        ),
        box("a beam", (0.4, 0.04, 0.04), rng.uniform(0.3, 0.9), random_place(rng, model, 0, 0.9)),
    ]
    return MoveGoal(*moved, target.pose, rng.random() < 0.8, tuple(others))


class Referee:
    """An arm in PyBullet, with no physics, that is put through a plan pose by pose."""

    def __init__(self, model, gripper):
        self.model = model
        self.gripper = gripper
        self.engine = engine = BulletClient(pybullet.DIRECT)
        self.arm = engine.loadURDF(
            f"{pybullet_data.getDataPath()}/{model.urdf}",
            (model.forward, 0, 0),
            useFixedBase=True,
            flags=pybullet.URDF_USE_SELF_COLLISION | pybullet.URDF_IGNORE_VISUAL_SHAPES,
        )
        infos = [engine.getJointInfo(self.arm, i) for i in range(engine.getNumJoints(self.arm))]
        joints = {info[1].decode(): info[0] for info in infos}
        self.links = {-1: "the base"} | {info[0]: info[12].decode() for info in infos}
        self.joints = [joints[name] for name in model.joints]
        self.fingers = [joints[name] for name in (model.fingers.joint, *model.fingers.geared)]
        self.pads = {link for link, name in self.links.items() if name in model.fingers.pads}
        # The links on the two sides of a joint touch by design, and so do the parts of the hand.
        self.depth = {link: sum(joint <= link for joint in self.joints) for link in self.links}
        for a, b in combinations(self.links, 2):
            if abs(self.depth[a] - self.depth[b]) < 2:
                engine.setCollisionFilterPair(self.arm, self.arm, a, b, False)
        self.names = {}
        self.object = None

    def lay_out(self, goal, angles):
        """Returns whether the scene is possible: nothing is inside the arm or the object."""
        for body in self.names:
            self.engine.removeBody(body)
        self.names = {self._add(each, 0): each.name for each in (FLOOR, *goal.obstacles)}
        self.object = self._add(Obstacle(goal.name, goal.pose, goal.size), 1)
        self.names[self.object] = goal.name
        self._put(self.joints, angles)
        self._open_to(self.gripper.width)
        return not self._contacts(gripping=False)

    def touches_itself(self, angles):
        self._put(self.joints, angles)
        return any(
            set(pair).isdisjoint(self.names.values()) for pair in self._contacts(gripping=False)
        )

    def contacts(self, plan):
        """All that touches in the course of a plan, as pairs of names."""
        found = set()
        in_hand = None
        gaps = np.linspace(self.gripper.width, plan.grasp.width, 8)
        for leg in plan.legs:
            if leg.trajectory:
                curve = CubicHermiteSpline(*leg.trajectory[:3])
                end = leg.trajectory.times[-1]
                for angles in curve(np.linspace(0, end, math.ceil(end / PERIOD) + 1)):
                    self._put(self.joints, angles)
                    if in_hand:
                        pose = self.engine.multiplyTransforms(*self._wrist(), *in_hand)
                        self.engine.resetBasePositionAndOrientation(self.object, *pose)
                    found |= self._contacts(gripping=bool(in_hand))
            elif leg.act is StepKind.CLOSE or in_hand:
                for gap in gaps if leg.act is StepKind.CLOSE else gaps[::-1]:
                    self._open_to(gap)
                    found |= self._contacts(gripping=True)
                in_hand = self._object_from_wrist() if leg.act is StepKind.CLOSE else None
        return found

    def _add(self, box, mass):
        shape = self.engine.createCollisionShape(
            pybullet.GEOM_BOX, halfExtents=np.divide(box.size, 2)
        )
        return self.engine.createMultiBody(mass, shape, -1, box.pose.position, box.pose.quaternion)

    def _put(self, joints, positions):
        self.engine.resetJointStatesMultiDof(self.arm, joints, [[each] for each in positions])

    def _open_to(self, gap):
        gripper = self.gripper
        position = gripper.closed + (gripper.open - gripper.closed) * gap / gripper.width
        self._put(self.fingers, [position] * len(self.fingers))

    def _wrist(self):
        return self.engine.getLinkState(self.arm, self.joints[-1], computeForwardKinematics=1)[4:6]

    def _object_from_wrist(self):
        pose = self.engine.getBasePositionAndOrientation(self.object)
        return self.engine.multiplyTransforms(*self.engine.invertTransform(*self._wrist()), *pose)

    def _contacts(self, gripping):
        engine = self.engine
        engine.performCollisionDetection()
        found = set()
        # The engine keeps old points for a while, so each pair is measured again.
        for a, b, link_a, link_b in {point[1:5] for point in engine.getContactPoints()}:
            ends = [(a, link_a), (b, link_b)]
            links = [link for body, link in ends if body == self.arm]
            if gripping and self.object in (a, b) and self.pads.intersection(links):
                continue
            if len(links) == 1 and self.depth[links[0]] == 0:  # The base stands on the floor.
                continue
            points = engine.getClosestPoints(a, b, 0, link_a, link_b)
            if any(point[8] < -RESTING for point in points):
                names = [self.names.get(body) or self.links[link] for body, link in ends]
                found.add(tuple(sorted(names)))
        return found


def trials(name, count, seed=0):
    """For each goal, the CPU and wall seconds of planning, and the refusal or else the contacts."""
    model = MODELS[name]
    config = load_robot(find_arm(name))[0].arm
    arm = Kinematics(model.description(), config)
    home = arm.put(np.eye(4), model.joints)
    referee = Referee(model, config.gripper)
    rng = random.Random(seed)
    for _ in range(count):
        while True:
            goal = random_goal(rng, model)
            angles = home + [rng.uniform(-0.15, 0.15) for _ in home]
            if referee.lay_out(goal, angles):
                break
        began = np.array([time.process_time(), time.perf_counter()])
        try:
            plan = plan_move(arm, config, angles, goal, None)
        except IcarusError as refusal:
            plan = refusal
        seconds = [time.process_time(), time.perf_counter()] - began
        yield seconds, plan if isinstance(plan, IcarusError) else referee.contacts(plan)
    referee.engine.disconnect()


@click.command()
@click.option("--goals", default=2800, help="For each arm.")
@click.option("--seed", default=0)
def main(goals, seed):
    for name in MODELS:
        seconds, outcomes = zip(*trials(name, goals, seed), strict=True)
        accepted = [outcome for outcome in outcomes if isinstance(outcome, set)]
        touching = Counter(pair for contacts in accepted for pair in contacts)
        cpu, wall = 1e3 * np.percentile(seconds, [50, 99, 100], axis=0).T
        print(
            f"{name}: accepted {len(accepted)} of {goals}, and {sum(map(bool, accepted))} of those "
            f"touch something. The median, 99th percentile and longest planning took {cpu.round()} "
            f"ms of CPU time, and {wall.round()} ms on the clock.",
            *(f"{count} times: {a} and {b}" for (a, b), count in touching.most_common(8)),
            sep="\n  ",
            flush=True,
        )


if __name__ == "__main__":
    main()
