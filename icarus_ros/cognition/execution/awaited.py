"""What a step is waiting for, if that may take so long that other work should go first."""

import math
from dataclasses import dataclass

from icarus_ros.cognition.execution.situation import Situation
from icarus_ros.cognition.inference import Beliefs
from icarus_ros.cognition.matching.relations import Values
from icarus_ros.cognition.scene import Scene
from icarus_ros.language.model import Fact


@dataclass(frozen=True)
class Awaited:
    """`objects` to be seen, `attributes` or `values` to be known, or stranded `resources` to be freed."""

    objects: tuple[str, ...] = ()
    attributes: tuple[tuple[str, str], ...] = ()
    """Each is an object, and the name of its attribute."""
    values: tuple[Fact, ...] = ()
    resources: tuple[str, ...] = ()

    def is_over(self, situation: Situation) -> bool:
        """Whether the step should be tried again. One value may be enough to decide a condition."""
        scene = situation.scene
        if self.values:
            return not all(_has_no_value(quantity, situation.beliefs) for quantity in self.values)
        if self.resources:
            return not situation.memory.stranded_resources.issuperset(self.resources)
        if self.attributes:
            return not any(_lacks(name, attribute, scene) for name, attribute in self.attributes)
        return all(name in scene and not situation.is_in_doubt(name) for name in self.objects)


def _has_no_value(quantity: Fact, beliefs: Beliefs) -> bool:
    """A replay with another domain may have no such quantity."""
    is_defined = isinstance(beliefs.relations.get(quantity[0]), Values)
    return is_defined and math.isnan(beliefs.value(quantity, math.nan))


def _lacks(name: str, attribute: str, scene: Scene) -> bool:
    return name in scene and attribute not in scene.percept(name).attributes
