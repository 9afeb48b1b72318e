"""Takes `move` goals for one arm, and remembers how it holds what it has picked up."""

import math
from contextlib import suppress

import numpy as np

from icarus_ros.arm.draft import Leg
from icarus_ros.arm.driver import STILL_OPENING, Driver, Fault
from icarus_ros.arm.execution import MoveExecution
from icarus_ros.arm.grasps import Grasp, grasps
from icarus_ros.arm.kinematics import Kinematics
from icarus_ros.arm.paths import Array, shortest_turns
from icarus_ros.arm.pick_and_place import BUSY, IN_HAND, StepKind
from icarus_ros.arm.planner import Plan, plan_move, plan_retreat
from icarus_ros.errors import IcarusError
from icarus_ros.language.text import fold
from icarus_ros.messages.move import MoveGoal, Obstacle
from icarus_ros.robot.arm import ArmConfig

MAX_OBSTACLES = 5000

LEFT_ALONE_SECONDS = 3.0
"""After someone else has moved the arm, it takes no goal until it has stood still for so long."""

_DISTURBANCE = 0.02
"""Radians by which a joint must move between goals, to count as moved by someone else."""


class Mover:
    """Plans and carries out an arm's `move` goals, one at a time. Call `step` often."""

    def __init__(self, arm: Kinematics, config: ArmConfig, driver: Driver) -> None:
        self.execution: MoveExecution | None = None
        self._arm = arm
        self._config = config
        self._driver = driver
        self._grasp: Grasp | None = None
        self._stood_at: Array | None = None
        self._disturbed_at = -math.inf

    def plan(self, goal: MoveGoal) -> Plan:
        """A plan for a goal, from where the arm is. Raises `IcarusError` with the reason if it has none."""
        if self.execution:
            raise Fault(BUSY)
        _check_numbers(goal)
        angles = self._angles()
        held = self._held(goal, angles)
        self._config.workspace.check("the target", goal.target.position)
        if not held:
            self._config.workspace.check(goal.name, goal.pose.position)
        if held and self._driver.opening:
            raise Fault(STILL_OPENING)
        plan = plan_move(self._arm, self._config, angles, goal, held)
        if held and self._grasp is None:
            # Fingers that this server has not closed may only be resting around the object.
            return plan._replace(legs=[Leg("grasping", StepKind.CLOSE), *plan.legs])
        return plan

    def begin(self, goal: MoveGoal, plan: Plan) -> MoveExecution:
        """Start on what `plan` has just given."""

        def retreat() -> Plan:
            return plan_retreat(self._arm, self._config, self._angles(), goal)

        def deliver(grasp: Grasp) -> Plan:
            self._grasp = grasp
            return plan_move(self._arm, self._config, self._angles(), goal, grasp)

        if self.execution:
            raise Fault(BUSY)
        self.execution = MoveExecution(
            plan, self._arm, self._config.gripper, self._driver, retreat, deliver
        )
        self._grasp = plan.grasp
        return self.execution

    def step(self) -> None:
        if self.execution is None:
            self._watch_for_others()
            return
        self._stood_at = None
        self.execution.step()
        if self.execution.result:
            if not self.execution.gripping:
                self._grasp = None
            self.execution = None

    def check_left_alone(self) -> None:
        """Raise `Fault` if someone else may still be using the arm."""
        if 0 <= self._driver.now - self._disturbed_at < LEFT_ALONE_SECONDS:
            raise Fault(f"something else has moved the arm in the last {LEFT_ALONE_SECONDS:g} s")

    def _watch_for_others(self) -> None:
        with suppress(Fault):
            angles = np.array(list(self._driver.positions(self._arm.joints).values()))
            if self._stood_at is None:
                self._stood_at = angles
            elif np.abs(shortest_turns(angles - self._stood_at)).max() > _DISTURBANCE:
                self._stood_at = angles
                self._disturbed_at = self._driver.now

    def _angles(self) -> Array:
        """The arm's present angles. The kinematics are told where its root and other joints are, too."""
        return self._arm.put(self._driver.root(self._arm), self._driver.positions(self._arm.chain))

    def _held(self, goal: MoveGoal, angles: Array) -> Grasp | None:
        """How the hand holds the goal's object, or None if it is empty.

        If this server did not pick that up, it must be perceived at the hand.
        """
        gripper = self._config.gripper
        position = self._driver.positions([gripper.joint])[gripper.joint]
        if not gripper.holds(position):
            return None
        gap = gripper.gap(position)
        grasp = self._grasp
        if grasp is None or fold(grasp.name) != fold(goal.name):
            hand, _ = self._arm.hand(angles)
            if math.dist(hand.position, goal.pose.position) > IN_HAND + goal.size[2] / 2:
                what = grasp.name if grasp else "something, or rests part-way closed"
                raise IcarusError(f"{goal.name} is not in the hand, which holds {what}")
            if grasp is None:
                possible = grasps(goal, gripper, self._arm.body.hand)
                grasp = min(possible, key=lambda each: abs(each.width - gap))
                grasp = grasp._replace(taken_at=hand.z)
        if not grasp.fits(gap):
            raise IcarusError(
                f"{goal.name} is {1000 * grasp.width:.0f} mm wide, so it is not what the fingers "
                f"hold, {1000 * gap:.0f} mm apart"
            )
        return grasp._replace(name=goal.name)


def _check_numbers(goal: MoveGoal) -> None:
    if len(goal.obstacles) > MAX_OBSTACLES:
        raise IcarusError(f"over the limit of {MAX_OBSTACLES:,} obstacles")
    own = [
        Obstacle(goal.name, goal.pose, goal.size),
        Obstacle("the target", goal.target, goal.size),
    ]
    for name, pose, size in (*own, *goal.obstacles):
        if not math.isfinite(sum(pose) + sum(size)) or min(size) <= 0:
            raise IcarusError(f"{name} needs a finite pose, and a size above zero")
