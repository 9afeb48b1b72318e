"""Brings a stored memory up to date with an edit of its job's `facts`.

The memory was started from the old facts. What the user has edited since is changed, and nothing else.
"""

from collections.abc import Iterable, Iterator, Set
from typing import NamedTuple

from icarus_ros.cognition.memory import AgentMemory
from icarus_ros.language.model import Fact, Literal
from icarus_ros.language.value_facts import is_value_fact, subject_of


class FactsEdit(NamedTuple):
    """The facts that an edit has `stated` and `retracted`, and what the user must be warned of."""

    stated: list[Fact]
    retracted: list[Fact]
    warnings: list[str]


def apply_edit(memory: AgentMemory, old: Set[Fact], new: Set[Fact]) -> FactsEdit:
    """Change a memory as its job's facts have changed from `old` to `new`."""
    gained = memory.facts - old - new
    lost_and_removed = (old - new) - memory.facts
    values = {subject_of(fact): fact for fact in gained if is_value_fact(fact)}
    stated = []
    warnings = []
    for fact in sorted(new - old - memory.facts):
        rival = next(_rivals(fact, lost_and_removed, gained), None)
        if rival:
            warnings.append(
                f"the edited fact {Literal(*fact)} is left out, since memory has {Literal(*rival)} "
                "in place of the old one; tell the edited fact if it is true"
            )
            continue
        stated.append(fact)
        if subject_of(fact) in values:
            warnings.append(
                f"the edited fact {Literal(*fact)} replaces {Literal(*values[subject_of(fact)])}, "
                "which had been set since the first start"
            )
    retracted = sorted((old - new) & memory.facts)
    memory.change(dict.fromkeys(retracted, False) | dict.fromkeys(stated, True))
    memory.tell({fact: True for fact in stated if is_value_fact(fact)})  # None is in doubt now.
    return FactsEdit(stated, retracted, warnings)


def _rivals(added: Fact, removed: Iterable[Fact], gained: Iterable[Fact]) -> Iterator[Fact]:
    """The beliefs that have replaced one which the edit replaces too, as a robot's place may be."""
    if is_value_fact(added):
        return
    for old in sorted(removed):
        position = _only_difference(added, old)
        if position is not None:
            yield from sorted(each for each in gained if _only_difference(added, each) == position)


def _only_difference(one: Fact, other: Fact) -> int | None:
    """The position of the one argument in which two facts differ. None if they differ in more."""
    if one[0] != other[0] or len(one[1]) != len(other[1]):
        return None
    positions = [at for at, name in enumerate(one[1]) if name != other[1][at]]
    return positions[0] if len(positions) == 1 else None
