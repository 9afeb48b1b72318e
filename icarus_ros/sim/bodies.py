"""The table and the blocks on it, as they really are."""

import math
from collections.abc import Sequence

from icarus_ros.messages.move import Pose
from icarus_ros.sim.engine import CONTACT_BODY, CONTACT_FORCE, Engine
from icarus_ros.sim.layout import Cube
from icarus_ros.sim.world import COLOURS

_TABLE_CENTRE = (0.0, 0.0, -0.02)
_TABLE_HALF = (1.1, 1.1, 0.02)
_FLOOR_CENTRE = (0.0, 0.0, -0.77)
_FLOOR_HALF = (20.0, 20.0, 0.02)

_LEVEL = 0.003
"""Metres by which a cube may be too high or too low, and still count as standing on its support."""


class Bodies:
    """Rigid bodies for the table, the floor and each cube."""

    def __init__(self, engine: Engine, cubes: Sequence[Cube], in_hand: Pose) -> None:
        self._engine = engine
        self.cubes: dict[str, Cube] = {}
        self.bodies: dict[str, int] = {}
        self.names: dict[int, str] = {}
        self.table = self._box(_TABLE_HALF, Pose(*_TABLE_CENTRE), 0, (0.87, 0.83, 0.76), 1.0)
        self._box(_FLOOR_HALF, Pose(*_FLOOR_CENTRE), 0, (0.66, 0.74, 0.82), 1.0)
        for cube in cubes:
            self.add(cube, cube.pose or in_hand)

    def add(self, cube: Cube, pose: Pose) -> None:
        body = self._box([cube.size / 2] * 3, pose, cube.mass, COLOURS[cube.colour], cube.friction)
        self.cubes[cube.name] = cube
        self.bodies[cube.name] = body
        self.names[body] = cube.name

    def mark(self, place: Sequence[float], dark: bool) -> None:
        """Paint a square on the table."""
        engine = self._engine
        colour = (0.25, 0.27, 0.3, 1) if dark else (0.98, 0.98, 0.98, 1)
        looks = engine.createVisualShape(
            engine.GEOM_BOX, halfExtents=(0.045, 0.045, 0.0005), rgbaColor=colour
        )
        engine.createMultiBody(0, -1, looks, (*place, 0))

    def pose(self, name: str) -> Pose:
        """A cube's pose. Whichever face is up, its yaw is that of its sides, within ±45 degrees."""
        position, orientation = self._engine.getBasePositionAndOrientation(self.bodies[name])
        matrix = self._engine.getMatrixFromQuaternion(orientation)
        # The matrix comes row by row, so these are the z, and then the y and x, of one of the cube's axes.
        level = min(range(3), key=lambda axis: abs(matrix[6 + axis]))
        yaw = math.remainder(math.atan2(matrix[3 + level], matrix[level]), math.pi / 2)
        return Pose._make([*position, yaw])

    def velocity(self, name: str) -> Sequence[float]:
        linear: Sequence[float] = self._engine.getBaseVelocity(self.bodies[name])[0]
        return linear

    def touches_anything(self, name: str) -> bool:
        """Whether a cube presses on the table or on another cube."""
        for contact in self._engine.getContactPoints(self.bodies[name]):
            other = contact[CONTACT_BODY]
            if contact[CONTACT_FORCE] > 0 and (other == self.table or other in self.names):
                return True
        return False

    def rests_on(self, top: str, base: str) -> bool:
        """Whether `top` lies squarely on `base`, with its centre over it."""
        upper = self.pose(top)
        lower = self.pose(base)
        size = self.cubes[top].size
        base_size = self.cubes[base].size
        level = abs(upper.z - lower.z - (size + base_size) / 2) < _LEVEL
        return level and math.dist(upper[:2], lower[:2]) < 0.6 * base_size

    def towers(self, held: str | None) -> list[list[str]]:
        """The stacks that stand on the table, each from the bottom up. Each block is in one at most.

        A block that rests on several is put on the nearest. Of several on one block, all but the first
        begin stacks of their own.
        """
        loose = sorted(name for name in self.cubes if name != held)
        towers: list[list[str]] = []
        for name in sorted(loose, key=lambda name: self.pose(name).z):
            bases = [each for tower in towers for each in tower if self._bears(each, name)]
            base = min(bases, key=lambda each: self._apart(each, name), default=None)
            below = next((tower for tower in towers if tower[-1] == base), None)
            if below:
                below.append(name)
            elif base or self._is_on_table(name):
                towers.append([name])
        return sorted(towers)

    def push(self, name: str, force: Sequence[float]) -> None:
        """Apply a force at a cube's centre for one physics step."""
        engine = self._engine
        engine.applyExternalForce(
            self.bodies[name], -1, force, self.pose(name).position, engine.WORLD_FRAME
        )

    def _is_on_table(self, name: str) -> bool:
        return abs(self.pose(name).z - self.cubes[name].size / 2) < _LEVEL

    def _apart(self, one: str, other: str) -> float:
        return math.dist(self.pose(one)[:2], self.pose(other)[:2])

    def _bears(self, base: str, name: str) -> bool:
        """Whether a block lies on another, even if only with an edge."""
        reach = (self.cubes[name].size + self.cubes[base].size) / 2
        is_level = abs(self.pose(name).z - self.pose(base).z - reach) < _LEVEL
        return is_level and self._apart(name, base) < reach

    def _box(
        self,
        half: Sequence[float],
        pose: Pose,
        mass: float,
        colour: Sequence[float],
        friction: float,
    ) -> int:
        engine = self._engine
        solid = engine.createCollisionShape(engine.GEOM_BOX, halfExtents=half)
        looks = engine.createVisualShape(engine.GEOM_BOX, halfExtents=half, rgbaColor=(*colour, 1))
        body: int = engine.createMultiBody(mass, solid, looks, pose.position, pose.quaternion)
        engine.changeDynamics(body, -1, lateralFriction=friction)
        return body
