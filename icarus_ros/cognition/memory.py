"""What no percept gives: the beliefs of remembered concepts, and the steps that may have worked."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from icarus_ros.language.model import Domain, Fact, Literal, Row


@dataclass(frozen=True)
class UnsureStep:
    """A step that may have worked. It is not repeated until the user says whether it did.

    `step` is its skill and arguments, and `reason` says why its outcome is unknown. `effects` are what
    its success would have changed in memory. A step with no effects has those of the skill that it is
    `part_of`.
    """

    attempt: str
    step: Fact
    effects: tuple[tuple[Fact, bool], ...]
    reason: str
    part_of: Fact | None = None

    def is_answered_by(self, told: Mapping[Fact, bool]) -> bool:
        return any(fact in told for fact, _ in self.effects)

    def is_confirmed_by(self, told: Mapping[Fact, bool]) -> bool:
        """Whether the user says that it worked."""
        denied = any(told.get(fact, holds) != holds for fact, holds in self.effects)
        return self.is_answered_by(told) and not denied

    def __str__(self) -> str:
        fact, holds = self.effects[0]
        stated = str(Literal(*fact))
        retracted = f"(not {stated})"
        yes, no = (stated, retracted) if holds else (retracted, stated)
        if self.part_of:
            advice = f"tell {yes} if {Literal(*self.part_of)} is done, or {no} to have it run again"
        else:
            advice = f"tell {yes} if it did, or {no} if it did not"
        return f"{Literal(*self.step)} may have worked ({self.reason}): {advice}"


class AgentMemory:
    """The remembered `facts` and the `unsure` steps. Each is replaced only when it changes.

    It keeps those that a reloaded domain has no use for.
    """

    def __init__(
        self, facts: frozenset[Fact] = frozenset(), unsure: tuple[UnsureStep, ...] = ()
    ) -> None:
        self.facts = facts
        self.unsure = unsure
        self._view: tuple[object, Domain | None, dict[str, set[Row]]] = None, None, {}

    def change(self, changes: Mapping[Fact, bool]) -> None:
        facts = self.facts.difference(changes).union(f for f, holds in changes.items() if holds)
        if facts != self.facts:
            self.facts = facts

    def tell(self, told: Mapping[Fact, bool]) -> list[UnsureStep]:
        """Take the user's word. Returns the steps that it answers for.

        A step that is said to have worked has had all its effects, and not only those that are told.
        """
        answered = [step for step in self.unsure if step.is_answered_by(told)]
        for step in answered:
            self.settle(step)
            if step.is_confirmed_by(told):
                self.change(dict(step.effects))
        self.change(told)
        return answered

    def settle(self, step: UnsureStep) -> None:
        """It is known now whether a step has worked."""
        self.unsure = tuple(other for other in self.unsure if other != step)

    def unsure_in(self, domain: Domain) -> list[UnsureStep]:
        """The unsure steps whose effects can still be told, after any edits of the domain."""
        return [step for step in self.unsure if all(fits(f, domain) for f, _ in step.effects)]

    def rows(self, domain: Domain) -> dict[str, set[Row]]:
        if self._view[0] is not self.facts or self._view[1] is not domain:
            self._view = self.facts, domain, remembered_rows(self.facts, domain)
        return self._view[2]


def fits(fact: Fact, domain: Domain) -> bool:
    """Whether a domain can remember a fact."""
    name, row = fact
    return name in domain.remembered and len(row) == domain.concepts[name].arity


def remembered_rows(facts: Iterable[Fact], domain: Domain) -> dict[str, set[Row]]:
    """The facts that fit a domain, by concept."""
    rows: dict[str, set[Row]] = {name: set() for name in domain.remembered}
    for name, row in facts:
        if name in rows and len(row) == domain.concepts[name].arity:
            rows[name].add(row)
    return rows
