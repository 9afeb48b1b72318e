"""Keeps a large memory out of most checkpoints.

A *baseline* is a copy of the memory, and of the unlisted beliefs. One checkpoint carries it, and the
later ones say only what has changed since. Such a checkpoint's text is

    {"baseline": {...}, "since_baseline": {...}, and then the rest of the agent's state}

without the first key if it does not carry the baseline. A small memory needs none of this.
"""

import json
from dataclasses import dataclass

import orjson

from icarus_ros.cognition.fact_set import NO_FACTS, FactSet
from icarus_ros.cognition.matching.relations import LARGE
from icarus_ros.language.model import Fact
from icarus_ros.replay.codec import Json

CARRIES_BASELINE = '{"baseline": '
_NEEDS_BASELINE = '{"since_baseline": '

REPEAT_AFTER = 200
"""The checkpoints after which a baseline is carried again, for a reader who has lost it."""


@dataclass
class _Baseline:
    """A baseline, with its `text`. Later checkpoints have stated so many `changes` in all."""

    id: str
    memory: FactSet
    unlisted: FactSet
    text: str
    changes: int = 0

    @property
    def is_outdated(self) -> bool:
        """Whether a new one would have cost less than the changes have."""
        return self.changes > len(self.memory) + len(self.unlisted)


class CheckpointWriter:
    """Writes the checkpoints of one run as text."""

    def __init__(self) -> None:
        self._baseline: _Baseline | None = None
        self._until_repeat = 0

    def lacks_baseline(self, memory: FactSet, unlisted: FactSet) -> bool:
        """Whether readers have to wait for one."""
        return _is_large(memory, unlisted) and (self._baseline is None or not self._until_repeat)

    def repeat_baseline(self) -> None:
        """The next checkpoint is to carry it."""
        self._until_repeat = 0

    def write(self, state: Json, memory: FactSet, unlisted: FactSet) -> str:
        """`state` is all of the checkpoint but the memory."""
        if not _is_large(memory, unlisted):
            self._baseline = None
            return json.dumps(state | {"memory": sorted(memory)})
        if self._baseline is None or self._baseline.is_outdated:
            name = f"{state['agent']['run']} {state['agent']['cycles']}"
            self._baseline = _make_baseline(name, memory, unlisted)
            self.repeat_baseline()
        baseline = self._baseline
        of_memory = memory.changes_since(baseline.memory)
        of_unlisted = unlisted.changes_since(baseline.unlisted)
        baseline.changes += sum(map(len, of_memory + of_unlisted))
        since = {"id": baseline.id, "memory": of_memory, "unlisted": of_unlisted}
        text = json.dumps({"since_baseline": since} | state)
        if self._until_repeat:
            self._until_repeat -= 1
            return text
        self._until_repeat = REPEAT_AFTER
        return f"{CARRIES_BASELINE}{baseline.text}, {text.removeprefix('{')}"


class Baselines:
    """The baselines that a reader has come across. It keeps the newest `most`, or else all."""

    def __init__(self, most: int | None = 1) -> None:
        self._most = most
        self._carriers: dict[str, str] = {}
        """By its id, the checkpoint that carried each."""

    def notice(self, checkpoint: str) -> None:
        """It must be shown the checkpoint of every cycle, which may be empty."""
        if checkpoint.startswith(CARRIES_BASELINE):
            self._carriers[_baseline_id(checkpoint)] = checkpoint
            if self._most and len(self._carriers) > self._most:
                del self._carriers[next(iter(self._carriers))]

    def can_complete(self, checkpoint: str) -> bool:
        """Whether there is a checkpoint, and its baseline is known if it needs one."""
        if checkpoint.startswith(_NEEDS_BASELINE):
            return _baseline_id(checkpoint) in self._carriers
        return bool(checkpoint)

    def complete(self, checkpoint: str) -> str:
        """The checkpoint with its whole memory in it."""
        if not checkpoint.startswith((CARRIES_BASELINE, _NEEDS_BASELINE)):
            return checkpoint
        state = json.loads(checkpoint)
        state["memory"] = self._facts(state, "memory")
        state.pop("baseline", None)
        del state["since_baseline"]
        return json.dumps(state)

    def unlisted(self, checkpoint: str) -> list[Fact]:
        """The unlisted beliefs of the cycle before a checkpoint."""
        if not checkpoint.startswith((CARRIES_BASELINE, _NEEDS_BASELINE)):
            return []
        return self._facts(json.loads(checkpoint), "unlisted")

    def _facts(self, state: Json, key: str) -> list[Fact]:
        since = state["since_baseline"]
        carrier = state if "baseline" in state else json.loads(self._carriers[since["id"]])
        gained, lost = since[key]
        facts = dict.fromkeys((name, tuple(row)) for name, row in carrier["baseline"][key] + gained)
        for name, row in lost:
            del facts[name, tuple(row)]
        return list(facts)


def _is_large(memory: FactSet, unlisted: FactSet) -> bool:
    return len(memory) > LARGE or bool(unlisted)


def _make_baseline(name: str, memory: FactSet, unlisted: FactSet) -> _Baseline:
    remembered, _ = memory.changes_since(NO_FACTS)
    believed, _ = unlisted.changes_since(NO_FACTS)
    text = orjson.dumps({"id": name, "memory": remembered, "unlisted": believed}).decode()
    return _Baseline(name, memory, unlisted, text)


def _baseline_id(checkpoint: str) -> str:
    """It is the first value in the text, so the rest need not be read."""
    start = checkpoint.index('"', checkpoint.index('"id":') + len('"id":'))
    name, _ = json.JSONDecoder().raw_decode(checkpoint, start)
    return str(name)
