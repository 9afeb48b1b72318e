"""The choosers that learn a table of values, by name."""

from functools import partial

from icarus_ros.cognition.selection.choice import Chooser
from icarus_ros.cognition.settings import Settings
from icarus_ros.hrl.core import Memory
from icarus_ros.hrl.icarus3 import Icarus3
from icarus_ros.hrl.machines import GraphMachines, Hamq
from icarus_ros.hrl.maxq import Hsmq, Maxq
from icarus_ros.hrl.options import IntraOptionQ, SmdpQ
from icarus_ros.learning.choosers.hybrid import Hybrid
from icarus_ros.learning.choosers.model_free import Build, ModelFree
from icarus_ros.learning.choosers.options_and_paths import SkillOptions, allowable_paths
from icarus_ros.learning.experience import REAL

_MODEL_FREE: dict[str, Build] = {
    "icarus3": lambda graph, _, memory: Icarus3(partial(allowable_paths, graph), memory),
    "q": lambda graph, steps, memory: SmdpQ(SkillOptions(graph, steps, flat=True), memory),
    "smdp-q": lambda graph, steps, memory: SmdpQ(SkillOptions(graph, steps, flat=False), memory),
    "intra-option": lambda graph, steps, memory: IntraOptionQ(
        SkillOptions(graph, steps, flat=False), memory
    ),
    "hamq": lambda graph, _, memory: Hamq(GraphMachines(graph), memory),
    "hsmq": lambda graph, _, memory: Hsmq(graph, memory),
    "maxq": lambda graph, _, memory: Maxq(graph, memory),
}


def make_learner(memory: Memory, settings: Settings, origin: str) -> Chooser:
    """On a real robot with no `epsilon`, a model-free one acts only where it has learned something."""
    if settings.learner == "hybrid":
        return Hybrid(memory, settings)
    cautious = origin == REAL and not settings.epsilon
    return ModelFree(_MODEL_FREE[settings.learner], memory, settings, cautious)
