import math
import random

import numpy as np
import pybullet

from icarus_ros.arm.obstacles import Obstacles, Part
from icarus_ros.messages.move import Obstacle, Pose


def test_boxes_overlap_just_when_the_physics_engine_says_so():
    rng, client, found = random.Random(0), pybullet.connect(pybullet.DIRECT), set()
    for _ in range(400):
        poses = [
            Pose(rng.uniform(0, 0.2), rng.uniform(0, 0.2), 0, rng.uniform(-4, 4)) for _ in "ab"
        ]
        sizes = [(rng.uniform(0.02, 0.2), rng.uniform(0.02, 0.2), 1.0) for _ in "ab"]
        shapes = [
            pybullet.createCollisionShape(
                pybullet.GEOM_BOX, halfExtents=np.divide(size, 2), physicsClientId=client
            )
            for size in sizes
        ]
        a, b = (
            pybullet.createMultiBody(
                0, shape, -1, pose.position, pose.quaternion, physicsClientId=client
            )
            for shape, pose in zip(shapes, poses, strict=True)
        )
        distance = min(
            point[8] for point in pybullet.getClosestPoints(a, b, 1, physicsClientId=client)
        )
        part = Part("it", *sizes[0][:2], -0.5, 0.5)
        gap = (
            Obstacles([Obstacle("other", poses[1], sizes[1])])
            .beside(np.array([poses[0]]), part, False)
            .width
        )
        if abs(distance) > 0.002:
            assert (gap < 0) == (distance < 0)
            found.add(gap < 0)
    pybullet.disconnect(client)
    assert found == {True, False}


def test_a_rising_part_may_leave_what_it_touches_but_not_run_into_what_is_over_it():
    part, up = (
        Part("it", 0.1, 0.1, 0, 0.05),
        np.array([[0, 0, z, 0] for z in np.linspace(0, 0.2, 20)]),
    )
    beside, over = (
        Obstacles([Obstacle("box", Pose(0.04, 0, z), (0.04,) * 3)]) for z in (0.01, 0.15)
    )
    assert beside.beside(up, part, leaving=False).width < 0
    assert beside.beside(up, part, leaving=True).width == math.inf
    assert over.beside(up, part, leaving=True).width < 0
