"""The agent's beliefs as a model-free learner sees them."""

from collections.abc import Iterable
from functools import cached_property
from hashlib import blake2b
from itertools import permutations
from typing import Any

from icarus_ros.cognition.inference import Beliefs
from icarus_ros.cognition.value.prediction import Predictor
from icarus_ros.language.model import Row


class LearnerState:
    """One moment of choice. It has `faltered` if the last attempt failed.

    Objects of the domain's `:interchangeable` kinds are not told apart, and beliefs about them are
    left out. Without that, no two scenes would look alike to a table.
    """

    def __init__(self, beliefs: Beliefs, predictor: Predictor, faltered: bool = False) -> None:
        self.beliefs = beliefs
        self.predictor = predictor
        self.faltered = faltered
        self.cache: dict[Any, Any] = {}
        objects = beliefs.scene.objects
        kinds = predictor.compiled.domain.interchangeable
        self._blurred = {name: f"<{kind}>" for kind in kinds for name in objects.get(kind, ())}

    @cached_property
    def key(self) -> str:
        """A digest of the beliefs, the goal and the task's own rewards."""
        rewards = self.predictor.rewards
        beliefs = [(name, sorted(rows)) for name, rows in sorted(self._distinct_rows.items())]
        flat_rewards = sorted(rewards.flat.items())
        single_rewards = sorted(rewards.single.items())
        # Stored tables are keyed by the digest, so this text must never change.
        text = repr([beliefs, flat_rewards, single_rewards, *rewards.goal.open_texts])
        return blake2b(text.encode(), digest_size=8).hexdigest()

    def blur(self, objects: Iterable[str]) -> Row:
        """The objects, with each interchangeable one replaced by its kind, as in `<spot>`."""
        return tuple([self._blurred.get(name, name) for name in objects])

    def sensors(self, arguments: Row) -> dict[str, float]:
        """What holds of a skill's arguments, by position, and how many beliefs each concept has."""
        arguments = self.blur(arguments)
        key = ("sensors", arguments)
        if key not in self.cache:
            self.cache[key] = self._counts | self._what_holds_of(arguments)
        return dict(self.cache[key])

    def _what_holds_of(self, arguments: Row) -> dict[str, float]:
        """A sensor for each belief about one or two arguments: `on 2 1` if the second is on the first."""
        sensors = {}
        for size in (1, 2):
            for chosen in permutations(enumerate(arguments, 1), size):
                positions, row = zip(*chosen, strict=True)
                for name in self._concepts_of.get(row, ()):
                    sensors[f"{name} {' '.join(map(str, positions))}"] = 1.0
        return sensors

    @cached_property
    def _distinct_rows(self) -> dict[str, list[Row]]:
        """The beliefs, by concept, that mention no interchangeable object."""
        is_distinct = self._blurred.keys().isdisjoint
        found = {}
        for name, relation in self.beliefs.relations.items():
            rows = list(filter(is_distinct, relation.rows))
            if rows:
                found[name] = rows
        return found

    @cached_property
    def _counts(self) -> dict[str, float]:
        return {name: float(len(rows)) for name, rows in self._distinct_rows.items()}

    @cached_property
    def _concepts_of(self) -> dict[Row, list[str]]:
        concepts: dict[Row, list[str]] = {}
        for name, rows in self._distinct_rows.items():
            for row in rows:
                concepts.setdefault(row, []).append(name)
        return concepts
