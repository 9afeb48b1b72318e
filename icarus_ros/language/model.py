"""A domain as data: concepts, skills, and the patterns and literals they are made of.

Every name here is folded to lower case.
"""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from operator import itemgetter

from icarus_ros.errors import Place
from icarus_ros.language.expressions import (
    NOWHERE,
    OPERATORS,
    Expression,
    Operation,
    Value,
    Variable,
    numeric_variables,
    parts,
    show,
    variables,
)
from icarus_ros.language.text import as_name

Term = Variable | str
Row = tuple[str, ...]
Fact = tuple[str, Row]
"""A concept's name and the objects it holds of."""

WAIT = "*wait"
"""The one action that is the agent's own, and is sent nowhere."""

GOAL = "goal "
"""`(goal (on ?a ?b))` is the literal named `goal on`. The space keeps it apart from users' names."""

_PLACE_AND_SIZE = {"x", "y", "z", "yaw", "width", "depth", "height"}


@dataclass(frozen=True)
class Literal:
    """A concept or a skill with arguments, such as `(on ?a b)`."""

    name: str
    terms: tuple[Term, ...]
    place: Place = field(default=NOWHERE, compare=False, repr=False)

    def ground(self, bindings: Mapping[Variable, str]) -> Fact:
        """The fact that this literal states, given all its variables."""
        objects = [term if isinstance(term, str) else bindings[term] for term in self.terms]
        return self.name, tuple(objects)

    def __str__(self) -> str:
        text = f"({' '.join([self.name.removeprefix(GOAL), *map(str, self.terms)])})"
        return f"(goal {text})" if self.name.startswith(GOAL) else text


@dataclass(frozen=True)
class Pattern:
    """A percept to look for, such as `(block ?b height ?h)`."""

    kind: str
    subject: Term
    attributes: tuple[tuple[str, Variable | Value], ...] = ()
    place: Place = field(default=NOWHERE, compare=False, repr=False)

    @cached_property
    def variables(self) -> tuple[Variable, ...]:
        return variables(self.subject, *(value for _, value in self.attributes))

    @property
    def reads_only_place(self) -> bool:
        """Whether it asks only where its object is, and how large."""
        return all(attribute in _PLACE_AND_SIZE for attribute, _ in self.attributes)

    def __str__(self) -> str:
        pairs = [f"{name} {show(value)}" for name, value in self.attributes]
        return f"({' '.join([self.kind, str(self.subject), *pairs])})"


@dataclass(frozen=True)
class Body:
    """What must be perceived, believed, not believed and true of the attributes, all at once.

    A pattern matches only if it binds the variables in `numbers` to numbers. Those in `names`
    stand for objects.
    """

    percepts: tuple[Pattern, ...] = ()
    positives: tuple[Literal, ...] = ()
    negatives: tuple[Literal, ...] = ()
    tests: tuple[Expression, ...] = ()
    numbers: frozenset[Variable] = frozenset()
    names: frozenset[Variable] = frozenset()

    @property
    def literals(self) -> tuple[Literal, ...]:
        return self.positives + self.negatives

    @cached_property
    def bound(self) -> frozenset[Variable]:
        """The variables to which a match gives values."""
        perceived = [variable for pattern in self.percepts for variable in pattern.variables]
        return frozenset(variables(*perceived, *terms_of(*self.positives)))

    def supplying(self, needed: Collection[Variable]) -> "Body":
        """Only the patterns and attributes that give the `needed` variables their numbers."""
        kept = []
        for pattern in self.percepts:
            attributes = [(name, value) for name, value in pattern.attributes if value in needed]
            if attributes:
                kept.append(replace(pattern, attributes=tuple(attributes)))
        return Body(tuple(kept), numbers=frozenset(needed), names=self.names)

    def sorted_for(self, names: Iterable[Term], numbers: Iterable[Expression]) -> "Body":
        """This body with its variables sorted into names and numbers, given their other uses."""
        subjects = [pattern.subject for pattern in self.percepts]
        named = set(variables(*names, *subjects, *terms_of(*self.positives, *self.negatives)))
        for part in parts(*self.tests):
            # What is compared with an object, as in (= ?a ?b), is an object too.
            if (
                isinstance(part, Operation)
                and OPERATORS[part.operator].takes == "value"
                and not named.isdisjoint(part.operands)
            ):
                named.update(each for each in part.operands if isinstance(each, Variable))
        # Within a sum, even a bare variable counts as a number.
        numeric = numeric_variables(*self.tests, Operation("+", tuple(numbers)))
        return replace(self, names=frozenset(named), numbers=numeric)


@dataclass(frozen=True, eq=False)
class Clause:
    """One way for a concept to hold. A `remembered` one has no body: it holds until it is retracted."""

    name: str
    parameters: tuple[Variable, ...]
    body: Body
    reward: Expression
    place: Place
    remembered: bool = False


@dataclass(frozen=True, eq=False)
class Concept:
    """A relation among objects that holds when any of its clauses matches."""

    name: str
    clauses: tuple[Clause, ...]

    @property
    def arity(self) -> int:
        return len(self.clauses[0].parameters)

    @cached_property
    def reads(self) -> frozenset[str]:
        """The names of the literals it is defined by."""
        return frozenset(
            literal.name
            for clause in self.clauses
            for literal in clause.body.positives + clause.body.negatives
        )

    @property
    def derived(self) -> bool:
        """Whether it is defined by other beliefs, not by percepts alone."""
        return bool(self.reads)

    @cached_property
    def tested(self) -> bool:
        return any(clause.body.tests for clause in self.clauses)


@dataclass(frozen=True)
class Action:
    """What a primitive skill asks the robot to do. The name keeps its star."""

    name: str
    arguments: tuple[Expression, ...]
    place: Place = field(default=NOWHERE, compare=False, repr=False)


@dataclass(frozen=True)
class Guard:
    """A part of a `:guard`: one literal, or several that share a variable of their own.

    A skill's instance gives objects to the `given` variables.
    """

    conditions: Body
    given: tuple[Variable, ...]


Change = tuple[Literal, bool]
"""A literal, and whether it comes to hold or ceases to."""


@dataclass(frozen=True, eq=False)
class Decomposition:
    """One way to carry out a skill: an action, or subskills in order. Times are in seconds.

    `key` is the name under which its experience is stored. It `handles` the objects that it takes up
    or puts down. Feedback from its server can put off its `deadline`, but not past the `last_deadline`.
    """

    name: str
    parameters: tuple[Variable, ...]
    body: Body
    requires: Body
    action: Action | None
    subskills: tuple[Literal, ...]
    adds: tuple[Literal, ...]
    deletes: tuple[Literal, ...]
    success: float
    duration: float
    deadline: float
    features: tuple[tuple[str, Expression], ...]
    key: str
    place: Place
    removes: tuple[Term, ...] = ()
    interruptible: bool = False
    clears: tuple[Literal, ...] = ()
    handles: tuple[Term, ...] = ()
    last_deadline: float = 0.0
    guards: tuple[Guard, ...] = ()
    outer_guards: tuple[Guard, ...] = ()
    """Those of the skills that can call it. It has them when it runs alone or in a plan."""
    lost_guard: str = ""
    """A skill that can call it, and whose guard is about an object that it is not given."""
    expects: tuple[Change, ...] = ()
    on_failure: tuple[Change, ...] = ()
    tries: int | None = None
    optional: bool = False
    repeatable: bool = False
    uses: tuple[Term | Literal, ...] | None = None
    """Its resources. With None, an action uses the whole robot, and a wait uses nothing."""
    together: bool = False
    """Whether it stands for a `:together`, whose subskills run side by side."""

    @cached_property
    def has_effects(self) -> bool:
        return bool(self.adds or self.deletes or self.removes or self.clears or self.expects)

    @cached_property
    def effects(self) -> tuple[Change, ...]:
        """Its `deletes` and then its `adds`."""
        deletes = [(literal, False) for literal in self.deletes]
        return *deletes, *((literal, True) for literal in self.adds)

    @cached_property
    def predicted(self) -> tuple[Change, ...]:
        """Its `effects` and what it `expects`, in the order in which they apply: losses first."""
        return tuple(sorted([*self.effects, *self.expects], key=itemgetter(1)))

    @property
    def waits(self) -> bool:
        return self.action is not None and self.action.name == WAIT

    @cached_property
    def resource_terms(self) -> tuple[Term, ...]:
        """The words and variables in its resources."""
        terms: list[Term] = []
        for resource in self.uses or ():
            terms += resource.terms if isinstance(resource, Literal) else [resource]
        return tuple(terms)

    @cached_property
    def start_conditions(self) -> Body:
        """All that must hold for it to start: its `body`, and what it `requires`."""
        if not (self.requires.positives or self.requires.negatives):
            return self.body
        # A variable that means "no object" in the body must not be bound by a requirement.
        negated = set(variables(*terms_of(*self.body.negatives)))
        unbound = negated - self.body.bound - set(self.parameters)
        new_names: dict[Term, Term] = {old: Variable(f"{old} required") for old in unbound}

        def renamed(literal: Literal) -> Literal:
            terms = tuple(new_names.get(term, term) for term in literal.terms)
            return replace(literal, terms=terms)

        def joined(own: tuple[Literal, ...], required: tuple[Literal, ...]) -> tuple[Literal, ...]:
            return tuple(dict.fromkeys([*own, *map(renamed, required)]))

        return replace(
            self.body,
            positives=joined(self.body.positives, self.requires.positives),
            negatives=joined(self.body.negatives, self.requires.negatives),
        )

    @cached_property
    def identifying(self) -> tuple[Variable, ...]:
        """The variables whose values tell one instance from another, the parameters first.

        They are the objects that it acts on or takes measurements from. An object that only
        makes its conditions true is not among them.
        """
        required = terms_of(*self.requires.literals, *self.clears)
        required += [variable for guard in self.guards for variable in guard.given]
        arguments = self.action.arguments if self.action else ()
        used = variables(
            *terms_of(*self.subskills, *self.adds, *self.deletes),
            *terms_of(*(literal for literal, _ in self.expects + self.on_failure)),
            *arguments,
            *self.removes,
            *(expression for _, expression in self.features),
            *(variable for variable in required if variable in self.body.bound),
            *self.resource_terms,
        )
        objects = [variable for variable in used if variable in self.body.names]
        measurements = set(used) - self.body.names
        measured = [
            pattern.subject
            for pattern in self.body.percepts
            if not measurements.isdisjoint(pattern.variables)
        ]
        return variables(*self.parameters, *objects, *measured)


@dataclass(frozen=True, eq=False)
class Skill:
    """Something the agent can do, in any of the ways that its decompositions give."""

    name: str
    decompositions: tuple[Decomposition, ...]

    @property
    def arity(self) -> int:
        return len(self.decompositions[0].parameters)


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
        return tuple(bodies)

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
            found += each.removes + each.resource_terms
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

    def changes_memory(self, decomposition: Decomposition) -> bool:
        effects = decomposition.adds + decomposition.deletes + decomposition.clears
        return any(effect.name in self.remembered for effect in effects)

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
    def called(self) -> set[str]:
        """The skills that another calls."""
        return {
            call.name
            for decomposition in self.decompositions
            for call in decomposition.subskills
            if call.name != decomposition.name
        }

    @cached_property
    def top_level(self) -> tuple[str, ...]:
        """The skills that no other skill calls, or all of them if each is called."""
        uncalled = tuple(name for name in self.skills if name not in self.called)
        return uncalled or tuple(self.named_skills)


def terms_of(*literals: Literal) -> list[Term]:
    """The arguments of all the literals."""
    return [term for literal in literals for term in literal.terms]
