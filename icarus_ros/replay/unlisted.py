"""The beliefs that a `Cycle` message does not list, because memory has given it too many.

A cycle's inputs say which of these it has gained and lost, so they cost nothing while they stay the same.
"""

from typing import NamedTuple

import orjson

from icarus_ros.cognition.fact_set import NO_FACTS, FactSet, Signature
from icarus_ros.cognition.inference import Beliefs
from icarus_ros.cognition.matching.relations import LARGE
from icarus_ros.language.model import Domain
from icarus_ros.language.value_facts import show_fact
from icarus_ros.messages.conversion import Message
from icarus_ros.replay.baseline import Baselines
from icarus_ros.replay.codec import Json

NO_MEMORY = (
    "the bag begins after the agent's large memory was sent; "
    "give the whole recording, or record for ten minutes"
)


class ChangedTexts(NamedTuple):
    """The unlisted beliefs that a cycle has `gained` and `lost`."""

    gained: list[str]
    lost: list[str]


def unlisted_beliefs(beliefs: Beliefs, domain: Domain) -> FactSet:
    """Of the concepts that rest on memory, the smallest are listed, up to `LARGE` beliefs in all."""
    if not domain.remembered or sum(len(each.rows) for each in beliefs.relations.values()) <= LARGE:
        return NO_FACTS
    relations = beliefs.of_concepts
    unlisted = {}
    count = 0
    for name in sorted(relations, key=lambda name: (len(relations[name].rows), name)):
        if not domain.perceivable(name):
            count += len(relations[name].rows)
            if count > LARGE:
                signature = Signature(name, domain.concepts[name].arity, is_quantity=False)
                unlisted[signature] = relations[name]
    return FactSet(unlisted)


def listed_texts(beliefs: Beliefs, unlisted: FactSet) -> list[str]:
    """All the other beliefs as text, in order."""
    left_out = {signature.name for signature in unlisted.relations}
    return sorted(
        beliefs.scene.show((name, row))
        for name, relation in beliefs.of_concepts.items()
        if name not in left_out
        for row in relation.rows
    )


def changed_texts(inputs: Json) -> ChangedTexts:
    """From a cycle's inputs, as plain data."""
    gained, lost = inputs.get("unlisted", ([], []))
    return ChangedTexts(_texts(gained), _texts(lost))


class RecordedBeliefs:
    """Follows the `Cycle` messages of one run, to tell all their beliefs, whether listed or not.

    After a gap, the unlisted ones are known again from the next checkpoint on.
    """

    def __init__(self) -> None:
        self._baselines = Baselines()
        self._next_number = 0
        self.are_complete = False
        """Whether all the unlisted ones are known."""
        self.lacked_memory = False
        """Whether some checkpoint has only said how a large memory changed, and that memory was unknown."""
        self._unlisted: set[str] = set()
        self._listed: list[str] = []
        self._all: list[str] = []

    def follow(self, message: Message) -> list[str]:
        """It is the very same list for as long as the beliefs stay the same."""
        if self._follow_unlisted(message) or message.beliefs != self._listed:
            self._listed = message.beliefs
            self._all = message.beliefs + sorted(self._unlisted)
        return self._all

    def _follow_unlisted(self, message: Message) -> bool:
        """Returns whether they may have changed."""
        is_after_gap = message.number != self._next_number
        self._next_number = message.number + 1
        if is_after_gap:
            self._unlisted = set()
            self.are_complete = False
        self._baselines.notice(message.checkpoint)
        can_complete = self._baselines.can_complete(message.checkpoint)
        if message.checkpoint and not can_complete:
            self.lacked_memory = True
        catches_up = can_complete and not self.are_complete
        if catches_up:
            self._unlisted = set(_texts(self._baselines.unlisted(message.checkpoint)))
            self.are_complete = True
        has_changes = '"unlisted":' in message.inputs  # That spares most cycles the parsing.
        if has_changes:
            changed = changed_texts(orjson.loads(message.inputs))
            self._unlisted.difference_update(changed.lost)
            self._unlisted.update(changed.gained)
        return is_after_gap or catches_up or has_changes


def _texts(facts: Json) -> list[str]:
    return [show_fact(name, row) for name, row in facts]
