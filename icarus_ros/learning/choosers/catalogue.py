"""The learners by name."""

import random
from functools import partial

from icarus_ros.cognition.selection.choice import Chooser, HighestValue
from icarus_ros.cognition.settings import Settings
from icarus_ros.hrl.core import Memory, ValueTable
from icarus_ros.hrl.icarus3 import Icarus3
from icarus_ros.hrl.machines import GraphMachines, Hamq
from icarus_ros.hrl.maxq import Hsmq, Maxq
from icarus_ros.hrl.options import IntraOptionQ, SmdpQ
from icarus_ros.language.model import Domain
from icarus_ros.learning.choosers.hybrid import Hybrid
from icarus_ros.learning.choosers.model_free import Build, ModelFree
from icarus_ros.learning.choosers.options_and_paths import SkillOptions, allowable_paths
from icarus_ros.learning.choosers.stored_names import rename_positions
from icarus_ros.learning.experience import REAL, Experience, Learned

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


class StoredChooser:
    """The chooser that `settings.learner` names, with what it has learned so far.

    On a real robot with no `epsilon`, a model-free one acts only where it has learned something.
    """

    def __init__(
        self, domain: Domain, settings: Settings, experience: Experience, seed: int, origin: str
    ) -> None:
        self.name = settings.learner
        table = ValueTable()
        for key, value, updates in experience.values(self.name):
            table[key] = value
            table.updates[key] = updates
        rename_positions(table, domain)
        self._table = table
        memory = Memory(settings.learning_rate, settings.epsilon, random.Random(seed), table)
        self.chooser: Chooser = HighestValue(settings.switch_margin)
        if self.name == "hybrid":
            self.chooser = Hybrid(memory, settings)
        elif self.name in _MODEL_FREE:
            cautious = origin == REAL and not settings.epsilon
            self.chooser = ModelFree(_MODEL_FREE[self.name], memory, settings, cautious)

    def news(self) -> list[Learned]:
        """The entries that have changed since the last call."""
        table = self._table
        moved = table.moved
        table.moved = set()
        return [(key, table[key], table.updates[key]) for key in moved]
