"""What no percept gives: remembered beliefs, the steps that may have worked, and stranded resources."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from icarus_ros.cognition.fact_set import NO_FACTS, FactSet, Signature
from icarus_ros.cognition.matching.relations import Relation
from icarus_ros.cognition.stranded import Stranded
from icarus_ros.language.facts import FREE, freed_by
from icarus_ros.language.model import Domain, Fact, Literal
from icarus_ros.language.value_facts import is_value_fact, subject_of, value_in


@dataclass(frozen=True)
class UnsureStep:
    """A step that may have worked. It is not repeated until the user says whether it did.

    `step` is its skill and arguments, and `reason` says why its outcome is unknown. `effects` are what
    its success would have changed in memory. A step with no effects has those of the skill that it is
    `part_of`. The change of a quantity is the gain of one value, and the loss of another.
    """

    attempt: str
    step: Fact
    effects: tuple[tuple[Fact, bool], ...]
    reason: str
    part_of: Fact | None = None

    @property
    def subjects(self) -> set[Fact]:
        """The beliefs and the quantities that it may have changed."""
        return {subject_of(fact) for fact, _ in self.effects}

    def is_answered_by(self, told: Mapping[Fact, bool]) -> bool:
        """A quantity may be told for other reasons, so that answers only for a step with no other effects.

        It must then be one of the two values in question, unless no quantity is left in doubt.
        """
        facts = [fact for fact, _ in self.effects]
        beliefs = [fact for fact in facts if not is_value_fact(fact)]
        return (
            any(fact in told for fact in beliefs or facts) or not self.after_hearing(told).effects
        )

    def is_confirmed_by(self, told: Mapping[Fact, bool]) -> bool:
        """Whether the user says that it worked."""
        effects = self.effects
        if not all(is_value_fact(fact) for fact, _ in effects):
            effects = tuple(effect for effect in effects if not is_value_fact(effect[0]))
        subjects = {subject_of(fact) for fact, _ in effects}
        about_it = [each for each in told.items() if subject_of(each[0]) in subjects]
        return bool(about_it) and all(each in effects for each in about_it)

    def after_hearing(self, told: Mapping[Fact, bool]) -> "UnsureStep":
        """A quantity whose value has been told is no longer in doubt."""
        known = {subject_of(fact) for fact in told if is_value_fact(fact)}
        effects = tuple(each for each in self.effects if subject_of(each[0]) not in known)
        return self if effects == self.effects else replace(self, effects=effects)

    def __str__(self) -> str:
        fact, holds = self.effects[0]
        stated = str(Literal(*fact))
        retracted = f"(not {stated})"
        yes, no = (stated, retracted) if holds else (retracted, stated)
        if is_value_fact(fact):
            same = (each for each, _ in self.effects if subject_of(each) == subject_of(fact))
            no = str(Literal(*next(each for each in same if each != fact)))
        if self.part_of:
            advice = f"tell {yes} if {Literal(*self.part_of)} is done, or {no} to have it run again"
        else:
            advice = f"tell {yes} if it did, or {no} if it did not"
        return f"{Literal(*self.step)} may have worked ({self.reason}): {advice}"


class AgentMemory:
    """The remembered `facts`, the `unsure` steps, and the `stranded` resources.

    Each is replaced only when it changes. It keeps those that a reloaded domain has no use for.
    """

    def __init__(
        self,
        facts: FactSet = NO_FACTS,
        unsure: tuple[UnsureStep, ...] = (),
        stranded: tuple[Stranded, ...] = (),
    ) -> None:
        self.facts = facts
        self.unsure = unsure
        self.stranded = stranded
        self._view: tuple[object, Domain | None, dict[str, Relation]] = None, None, {}

    @property
    def stranded_resources(self) -> frozenset[str]:
        return frozenset().union(*(each.resources for each in self.stranded))

    def keep_stranded(self, stranded: Iterable[Stranded]) -> None:
        """From now on just these are stranded. Of several that are alike, the last one counts."""
        latest = {
            (each.step, each.own_steps, each.resources, bool(each.attempt)): each
            for each in stranded
        }
        kept = tuple(each for each in latest.values() if each.resources)
        if kept != self.stranded:
            self.stranded = kept

    def change(self, changes: Mapping[Fact, bool]) -> None:
        """A quantity's new value takes the place of its old one."""
        if not changes:
            return
        stated = [fact for fact, holds in changes.items() if holds]
        quantities = [subject_of(fact) for fact in stated if is_value_fact(fact)]
        old_values = [fact for each in quantities for fact in self.facts.values_of(each)]
        retracted = [fact for fact, holds in changes.items() if not holds]
        self.facts = self.facts.changed(stated, retracted + old_values)

    def tell(self, told: Mapping[Fact, bool]) -> list[UnsureStep]:
        """Take the user's word. Returns the steps that it answers for.

        A step that is said to have worked has had all its effects, and not only those that are told.
        """
        freed = freed_by(told)
        self.keep_stranded(
            replace(each, resources=each.resources - freed) for each in self.stranded
        )
        told = {fact: holds for fact, holds in told.items() if fact[0] != FREE}
        answered = [step for step in self.unsure if step.is_answered_by(told)]
        for step in answered:
            self.settle(step)
            if step.is_confirmed_by(told):
                self.change(dict(step.effects))
                if step.part_of is None:
                    self.keep_stranded(
                        each for each in self.stranded if each.attempt != step.attempt
                    )
        self.change(told)
        if any(map(is_value_fact, told)):
            self.unsure = tuple(step.after_hearing(told) for step in self.unsure)
        return answered

    def settle(self, step: UnsureStep) -> None:
        """It is known now whether a step has worked."""
        self.unsure = tuple(other for other in self.unsure if other != step)

    def unsure_in(self, domain: Domain) -> list[UnsureStep]:
        """The unsure steps whose effects can still be told, after any edits of the domain."""
        return [step for step in self.unsure if all(fits(f, domain) for f, _ in step.effects)]

    def value(self, domain: Domain, quantity: Fact) -> float:
        """That of a remembered quantity. It is NaN if there is none."""
        name, _ = quantity
        values = (value_in(row) for _, row in self.facts.values_of(quantity))
        return next(values, domain.quantities[name].default)

    def relations(self, domain: Domain) -> dict[str, Relation]:
        """The facts that fit a domain, by concept. A concept's relation is replaced only when it changes."""
        facts, last_domain, relations = self._view
        if facts is not self.facts or last_domain is not domain:
            relations = remembered_relations(self.facts, domain)
            self._view = (self.facts, domain, relations)
        return relations


def fits(fact: Fact, domain: Domain) -> bool:
    """Whether a domain can remember a fact."""
    name, objects = subject_of(fact)
    if name not in domain.remembered or is_value_fact(fact) != (name in domain.quantities):
        return False
    return len(objects) == domain.concepts[name].arity


def remembered_relations(facts: FactSet, domain: Domain) -> dict[str, Relation]:
    """The facts that fit a domain, by concept."""
    relations = {}
    for name in domain.remembered:
        signature = Signature(name, domain.concepts[name].arity, name in domain.quantities)
        relations[name] = facts.relations.get(signature) or signature.empty_relation()
    return relations
