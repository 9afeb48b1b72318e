"""A connection to one PyBullet physics server."""

import os
import sys
from functools import partial
from typing import Any

from icarus_ros.errors import IcarusError
from icarus_ros.optional import needed_by

HERTZ = 240
"""Physics steps in a second."""

GRAVITY = 9.81

CONTACT_BODY = 2
CONTACT_FORCE = 9
"""Where PyBullet's tuple for a contact has the other body, and the normal force."""


class Engine:
    """PyBullet's functions and constants, bound to a server of this object's own."""

    def __init__(self, gui: bool) -> None:
        with needed_by("the simulator"):
            import pybullet
            import pybullet_data
        self._library = pybullet
        if gui and sys.platform == "linux" and not os.environ.get("DISPLAY"):
            raise IcarusError("cannot open the simulator's window: DISPLAY is not set")
        self._id = pybullet.connect(pybullet.GUI if gui else pybullet.DIRECT)
        self.setAdditionalSearchPath(pybullet_data.getDataPath())
        self.setPhysicsEngineParameter(
            fixedTimeStep=1 / HERTZ, numSolverIterations=50, deterministicOverlappingPairs=1
        )
        if gui:
            self.configureDebugVisualizer(pybullet.COV_ENABLE_GUI, 0)
            self.resetDebugVisualizerCamera(1.2, 70, -28, (0.4, 0, 0.15))

    def __getattr__(self, name: str) -> Any:
        found = getattr(self._library, name)
        bound = partial(found, physicsClientId=self._id) if callable(found) else found
        setattr(self, name, bound)
        return bound
