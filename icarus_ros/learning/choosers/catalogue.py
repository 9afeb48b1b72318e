"""An agent's chooser, and the table that is stored for it."""

import random

from icarus_ros.cognition.selection.choice import Chooser, HighestValue
from icarus_ros.cognition.settings import Settings
from icarus_ros.hrl.core import Memory, ValueTable
from icarus_ros.language.model import Domain
from icarus_ros.learning.choosers.stored_names import rename_positions
from icarus_ros.learning.experience import Experience, Learned


class StoredChooser:
    """The chooser that `settings.learner` names, with what it has learned so far."""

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
        self.chooser: Chooser = HighestValue(settings.switch_margin)
        if self.name != Settings.learner:
            from icarus_ros.learning.choosers.learners import make_learner  # Few agents have one.

            memory = Memory(settings.learning_rate, settings.epsilon, random.Random(seed), table)
            self.chooser = make_learner(memory, settings, origin)

    def news(self) -> list[Learned]:
        """The entries that have changed since the last call."""
        table = self._table
        moved = table.moved
        table.moved = set()
        return [(key, table[key], table.updates[key]) for key in moved]
