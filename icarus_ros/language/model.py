"""A domain as data: its definitions, and what follows from all of them together.

The parts of a definition are in `definitions.py`. Other modules take those from here too.
"""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

from icarus_ros.language.definitions import (
    ANY_NAME,
    GOAL,
    QUANTITY,
    WAIT,
    Action,
    Body,
    Change,
    Clause,
    Concept,
    Decomposition,
    Fact,
    Guard,
    Literal,
    Pattern,
    QuantityChange,
    Row,
    Skill,
    Term,
    Whenever,
    arities_of,
    expressions_of,
    open_call,
    terms_of,
)
from icarus_ros.language.expressions import Expression, Quantity, lookups, parts, variables
from icarus_ros.language.text import as_name

__all__ = [
    "ANY_NAME",
    "GOAL",
    "QUANTITY",
    "WAIT",
    "Action",
    "Body",
    "Change",
    "Clause",
    "Concept",
    "Decomposition",
    "Domain",
    "Fact",
    "Guard",
    "Literal",
    "Pattern",
    "QuantityChange",
    "Row",
    "Skill",
    "Term",
    "Whenever",
    "arities_of",
    "expressions_of",
    "open_call",
    "terms_of",
]


@dataclass(frozen=True, eq=False)
class Domain:
    """Checked concepts and skills, and the text they were read from.

    `strata` lists the derived concepts in an order in which they can be inferred; those that
    are defined by one another share a stratum. Model-free learners do not tell apart objects of
    the `interchangeable` kinds. No goal may ask for literals that `never` hold together, nor for a
    ring of an `acyclic` concept. Any task may `plan_with` some primitive skills. Percepts of the
    `own_kinds` are parts of the robot, so there is always one, even when none is perceived.
    """

    concepts: Mapping[str, Concept]
    skills: Mapping[str, Skill]
    strata: tuple[tuple[str, ...], ...]
    interchangeable: frozenset[str]
    text: str
    source: str
    never: tuple[tuple[Literal, ...], ...] = ()
    acyclic: frozenset[str] = frozenset()
    plan_with: tuple[str, ...] = ()
    own_kinds: frozenset[str] = frozenset()

    @cached_property
    def decompositions(self) -> tuple[Decomposition, ...]:
        return tuple(
            decomposition
            for skill in self.skills.values()
            for decomposition in skill.decompositions
        )

    @cached_property
    def named_skills(self) -> Mapping[str, Skill]:
        """The skills that the text defines, without those that stand for a `:together`."""
        skills = self.skills.items()
        return {name: skill for name, skill in skills if not skill.decompositions[0].together}

    @cached_property
    def bodies(self) -> tuple[Body, ...]:
        """The body of every clause, and the conditions, requirements and guards of every skill."""
        bodies = [clause.body for concept in self.concepts.values() for clause in concept.clauses]
        for decomposition in self.decompositions:
            bodies += [decomposition.body, decomposition.requires]
            bodies += [guard.conditions for guard in decomposition.guards]
            bodies += [each.conditions for each in decomposition.whenever]
        return tuple(bodies)

    @cached_property
    def quantities(self) -> Mapping[str, Quantity]:
        """The concepts that have a value, and do not hold or fail."""
        return {name: each.quantity for name, each in self.concepts.items() if each.quantity}

    @cached_property
    def named_in_quantities(self) -> frozenset[str]:
        """The names that its text gives to quantities as arguments."""
        used = [test for body in self.bodies for test in body.tests]
        for skill in self.decompositions:
            used += [*skill.computed, *(part for each in skill.whenever for part in each.used)]
        terms = [term for quantity in lookups(*used) for term in quantity.terms]
        return frozenset(term for term in terms if isinstance(term, str))

    @cached_property
    def ranged_quantities(self) -> frozenset[str]:
        """Those of which a skill reads a parameter that nothing binds."""
        return frozenset(
            quantity.name
            for skill in self.decompositions
            for quantity in skill.quantities
            if not skill.body.bound.issuperset(variables(quantity))
        )

    @cached_property
    def arities(self) -> Mapping[str, int]:
        """How many arguments a literal of each concept has."""
        return arities_of(self.concepts)

    @cached_property
    def has_guards(self) -> bool:
        return any(decomposition.guards for decomposition in self.decompositions)

    @cached_property
    def overlaps(self) -> bool:
        """Whether it says of any steps that they may run side by side."""
        return any(each.uses is not None or each.together for each in self.decompositions)

    @cached_property
    def constants(self) -> frozenset[str]:
        """Every name that the domain's own text mentions where an object could stand."""
        found: list[Expression] = []
        for body in self.bodies:
            found += terms_of(*body.positives, *body.negatives)
            found += body.tests
            for pattern in body.percepts:
                found.append(pattern.subject)
                found += [value for _, value in pattern.attributes]
        for literals in self.never:
            found += terms_of(*literals)
        for each in self.decompositions:
            found += terms_of(*each.subskills, *each.adds, *each.deletes, *each.clears)
            found += terms_of(*(literal for literal, _ in each.expects + each.on_failure))
            found += each.removes + each.resource_terms + lookups(*each.computed)
            found += [part for whenever in each.whenever for part in whenever.used]
        return frozenset(as_name(part) for part in parts(*found) if isinstance(part, str | float))

    @cached_property
    def actions(self) -> tuple[Action, ...]:
        """Each use of an action that must be sent somewhere."""
        return tuple(each.action for each in self.decompositions if each.action and not each.waits)

    @cached_property
    def remembered(self) -> frozenset[str]:
        """The names of the remembered concepts."""
        concepts = self.concepts.items()
        return frozenset(name for name, concept in concepts if concept.clauses[0].remembered)

    @cached_property
    def needs_percepts(self) -> bool:
        """True, unless the domain has remembered concepts and no patterns."""
        return not self.remembered or any(body.percepts for body in self.bodies)

    def perceivable(self, concept: str) -> bool:
        """Whether the concept rests on no remembered concept."""
        return not self.remembered or self.remembered.isdisjoint(self.underlying([concept]))

    def is_judged_by_percepts(self, step: Decomposition) -> bool:
        """Whether a step has an effect that could be perceived."""
        names = [literal.name for literal, _ in step.effects]
        names += [change.quantity.name for change in step.changes if not change.expected]
        return bool(step.removes) or any(map(self.perceivable, names))

    def changes_memory(self, decomposition: Decomposition) -> bool:
        """Whether a skill has a remembered effect of its own."""
        if not self.remembered:
            return False
        effects = decomposition.adds + decomposition.deletes + decomposition.clears
        names = {effect.name for effect in effects}
        names |= {change.quantity.name for change in decomposition.changes if not change.expected}
        return not self.remembered.isdisjoint(
            names.union(*(each.affects for each in decomposition.whenever))
        )

    def within(self, decomposition: Decomposition) -> set[Decomposition]:
        """A decomposition, and all that it can come to call."""
        found = {decomposition}
        waiting = [decomposition]
        while waiting:
            for call in waiting.pop().subskills:
                skill = self.skills.get(call.name)
                if skill:
                    waiting += [other for other in skill.decompositions if other not in found]
                    found.update(skill.decompositions)
        return found

    def arity_of_action(self, name: str) -> int:
        """The fewest arguments that any skill gives a starred action."""
        return min((len(each.arguments) for each in self.actions if each.name == name), default=0)

    def underlying(self, names: Iterable[str]) -> frozenset[str]:
        """The named concepts, and all that they are defined by."""
        found = set()
        waiting = list(names)
        while waiting:
            name = waiting.pop()
            if name in self.concepts and name not in found:
                found.add(name)
                waiting += self.concepts[name].reads
        return frozenset(found)

    def definitions(self, names: Iterable[str]) -> list[Body]:
        """The bodies of the named concepts, and of all that they are defined by."""
        concepts = (self.concepts[name] for name in self.underlying(names))
        return [clause.body for concept in concepts for clause in concept.clauses]

    def possible(self, kinds: Collection[str]) -> set[str]:
        """The concepts that could hold among objects of these kinds."""
        clauses = [clause for concept in self.concepts.values() for clause in concept.clauses]
        found = {GOAL + name for name in self.concepts}
        while True:
            more = {
                clause.name
                for clause in clauses
                if clause.name not in found
                and all(pattern.kind in kinds for pattern in clause.body.percepts)
                and all(literal.name in found for literal in clause.body.positives)
            }
            if not more:
                return found & self.concepts.keys()
            found |= more

    @cached_property
    def fixed(self) -> frozenset[str]:
        """The concepts that no skill's effects can change."""
        changed = set().union(*(skill.affects for skill in self.decompositions))
        return frozenset(
            name for name in self.concepts if changed.isdisjoint(self.underlying([name]))
        )

    @cached_property
    def learned(self) -> frozenset[str]:
        """The names of the learned skills."""
        return frozenset(each.name for each in self.decompositions if each.learned)

    @cached_property
    def progress(self) -> frozenset[str]:
        """The names of the concepts whose reward is learned."""
        clauses = [clause for concept in self.concepts.values() for clause in concept.clauses]
        return frozenset(clause.name for clause in clauses if clause.learned)

    @cached_property
    def called(self) -> set[str]:
        """The skills that another calls. A learned skill's steps do not count."""
        return {
            call.name
            for decomposition in self.decompositions
            for call in decomposition.subskills
            if call.name != decomposition.name
            and (call.name in self.learned or not decomposition.learned)
        }

    @cached_property
    def free_to_plan_with(self) -> frozenset[str]:
        """The skills that a task with no `skills` of its own may plan with, in all their decompositions."""
        return frozenset(
            name
            for name, skill in self.skills.items()
            if (name in self.plan_with or name not in self.called)
            and all(each.action and not each.lost_guard for each in skill.decompositions)
        )

    @cached_property
    def top_level(self) -> tuple[str, ...]:
        """The skills that no other skill calls, or all of them if each is called."""
        uncalled = tuple(name for name in self.skills if name not in self.called)
        return uncalled or tuple(self.named_skills)
