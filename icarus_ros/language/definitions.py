"""The parts of a definition: concepts, skills, and the patterns and literals they are made of.

Every name here is folded to lower case.
"""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from operator import itemgetter

from icarus_ros.errors import Place
from icarus_ros.language import value_facts
from icarus_ros.language.expressions import (
    NOWHERE,
    OPERATORS,
    Expression,
    Lookup,
    Operation,
    Quantity,
    Value,
    Variable,
    lookups,
    numeric_variables,
    parts,
    quantities_in,
    show,
    variables,
)

Term = Variable | str
Row = value_facts.Row
Fact = value_facts.Fact

WAIT = "*wait"
"""The one action that is the agent's own, and is sent nowhere."""

GOAL = "goal "
"""`(goal (on ?a ?b))` is the literal named `goal on`. The space keeps it apart from users' names."""

QUANTITY = -1
"""A quantity has this in place of an arity, since no literal can name it."""

ANY_NAME = "any name"
"""The relation that has each perceived object, and each name for which a quantity has been set."""

_LEAST_DEFAULT_DEADLINE = 30.0  # Seconds.
_DURATIONS_TO_DEADLINE = 10  # By default, a step may take so many times its :duration.
_MOST_EXTENSION = 10  # Feedback may make a default deadline so many times as long.

PLACE_AND_SIZE = {"x", "y", "z", "yaw", "width", "depth", "height"}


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
        text = value_facts.show_fact(self.name.removeprefix(GOAL), tuple(map(str, self.terms)))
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
        return all(attribute in PLACE_AND_SIZE for attribute, _ in self.attributes)

    def __str__(self) -> str:
        pairs = [f"{name} {show(value)}" for name, value in self.attributes]
        return f"({' '.join([self.kind, str(self.subject), *pairs])})"


@dataclass(frozen=True)
class Body:
    """What must be perceived, believed, not believed and true of the attributes, all at once.

    A pattern matches only if it binds the variables in `numbers` to numbers. Those in `names`
    stand for objects. A test fails if it reads a quantity that has no value.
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
    def lookups(self) -> tuple[Lookup, ...]:
        """What its tests read from beliefs."""
        return lookups(*self.tests)

    @property
    def reads(self) -> set[str]:
        """The names in its literals and its lookups."""
        return {each.name for each in self.literals} | {each.name for each in self.lookups}

    @cached_property
    def bound(self) -> frozenset[Variable]:
        """The variables to which a match gives values."""
        perceived = [variable for pattern in self.percepts for variable in pattern.variables]
        return frozenset(variables(*perceived, *terms_of(*self.positives)))

    def compared_attributes(self, pattern: Pattern) -> tuple[str, ...]:
        """Those of a pattern's attributes whose values decide whether it matches."""
        return tuple(name for name, value in pattern.attributes if value not in self._unread)

    @cached_property
    def _unread(self) -> frozenset[Variable]:
        """The variables that take any value of an attribute, and are in no other condition."""
        values = [value for pattern in self.percepts for _, value in pattern.attributes]
        once = frozenset(each for each in variables(*values) if values.count(each) == 1)
        return once.difference(self.names, variables(*self.tests))

    def supplying(self, used: Iterable[Variable]) -> "Body":
        """Only the patterns and attributes that give some variables their numbers."""
        needed = frozenset(used) - self.names
        kept = []
        for pattern in self.percepts:
            attributes = [(name, value) for name, value in pattern.attributes if value in needed]
            if attributes:
                kept.append(replace(pattern, attributes=tuple(attributes)))
        return Body(tuple(kept), numbers=needed, names=self.names)

    def sorted_for(self, names: Iterable[Term], numbers: Iterable[Expression]) -> "Body":
        """This body with its variables sorted into names and numbers, given their other uses."""
        numbers = tuple(numbers)
        subjects = [pattern.subject for pattern in self.percepts]
        looked_up = lookups(*self.tests, *numbers)
        named = set(variables(*names, *subjects, *terms_of(*self.literals), *looked_up))
        for part in parts(*self.tests):
            # What is compared with an object, as in (= ?a ?b), is an object too.
            if (
                isinstance(part, Operation)
                and OPERATORS[part.operator].takes == "value"
                and not named.isdisjoint(part.operands)
            ):
                named.update(each for each in part.operands if isinstance(each, Variable))
        # Within a sum, even a bare variable counts as a number.
        numeric = numeric_variables(*self.tests, Operation("+", numbers))
        return replace(self, names=frozenset(named), numbers=numeric)


@dataclass(frozen=True, eq=False)
class Clause:
    """One way for a concept to hold. A `remembered` one has no body: it holds until it is retracted.

    With a `value`, it defines a quantity. That of a remembered one counts until another is set.
    """

    name: str
    parameters: tuple[Variable, ...]
    body: Body
    reward: Expression
    place: Place
    remembered: bool = False
    value: Expression | None = None
    learned: bool = False
    """Whether its reward only marks progress to a goal, and is worth nothing if the goal is then missed."""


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
        """The names of the concepts that it is defined by."""
        return frozenset().union(*(clause.body.reads for clause in self.clauses))

    @cached_property
    def quantity(self) -> Quantity | None:
        """How expressions read it, if it is a quantity."""
        clause = self.clauses[0]
        if clause.value is None:
            return None
        default = (
            clause.value if clause.remembered and isinstance(clause.value, float) else math.nan
        )
        return Quantity(self.name, clause.parameters, clause.place, default, clause.remembered)

    @property
    def derived(self) -> bool:
        """Whether it is defined by other beliefs, not by percepts alone."""
        return bool(self.reads)

    @cached_property
    def tested(self) -> bool:
        """Whether it has a test that reads no quantity, and so cannot be predicted."""
        return any(not lookups(test) for clause in self.clauses for test in clause.body.tests)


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


@dataclass(frozen=True)
class QuantityChange:
    """An `increase`, a `decrease` or an `assign`. One that is only `expected` is predicted, and no more."""

    operator: str
    quantity: Quantity
    amount: Expression
    expected: bool = False

    def __str__(self) -> str:
        return f"({self.operator} {self.quantity} {show(self.amount)})"


@dataclass(frozen=True)
class Whenever:
    """Effects that a step has once for each match of some `conditions`, in the state at its start."""

    conditions: Body
    effects: tuple[Change, ...]
    changes: tuple[QuantityChange, ...]

    @property
    def used(self) -> list[Expression]:
        """All the terms and expressions in it."""
        literals = [*self.conditions.literals, *(literal for literal, _ in self.effects)]
        return [*terms_of(*literals), *self.conditions.tests, *expressions_of(*self.changes)]

    @property
    def reads(self) -> set[str]:
        """The concepts and the quantities on which its outcome depends."""
        return self.conditions.reads | {each.name for each in lookups(*self.used)}

    @property
    def affects(self) -> set[str]:
        quantities = {change.quantity.name for change in self.changes}
        return quantities | {literal.name for literal, _ in self.effects}


@dataclass(frozen=True, eq=False)
class Decomposition:
    """One way to carry out a skill: an action, or subskills in order. Times are in seconds.

    `key` is the name under which its experience is stored. It `handles` the objects that it takes up
    or puts down. With a `computed_duration`, its `duration` is only what is typical of any skill.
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
    written_deadline: float | None
    features: tuple[tuple[str, Expression], ...]
    key: str
    place: Place
    removes: tuple[Term, ...] = ()
    interruptible: bool = False
    clears: tuple[Literal, ...] = ()
    handles: tuple[Term, ...] = ()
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
    changes: tuple[QuantityChange, ...] = ()
    whenever: tuple[Whenever, ...] = ()
    computed_duration: Expression | None = None
    learned: bool = False
    """Whether it stands for plans. It then takes no step from the planner, and frees none of a guard."""

    def deadlines(self, seconds: float) -> tuple[float, float]:
        """The deadline of an attempt of so many declared seconds, and how far feedback can put it off."""
        if self.written_deadline:
            return self.written_deadline, self.written_deadline
        deadline = max(_LEAST_DEFAULT_DEADLINE, _DURATIONS_TO_DEADLINE * seconds)
        return deadline, _MOST_EXTENSION * deadline

    @cached_property
    def has_effects(self) -> bool:
        fixed = self.adds or self.deletes or self.removes or self.clears or self.expects
        return bool(fixed) or self.computes_effects

    @cached_property
    def computes_effects(self) -> bool:
        """Whether some of its effects are worked out from the state at its start."""
        return bool(self.changes or self.whenever)

    @cached_property
    def asked_quantities(self) -> tuple[Quantity, ...]:
        """The remembered ones that it expects an answer about."""
        return tuple(
            each.quantity for each in self.changes if each.expected and each.quantity.remembered
        )

    @cached_property
    def asks(self) -> bool:
        """Whether it expects an answer."""
        return bool(self.expects or self.asked_quantities)

    @cached_property
    def all_changes(self) -> tuple[QuantityChange, ...]:
        """Its own `changes`, and those under `whenever`."""
        return *self.changes, *(change for each in self.whenever for change in each.changes)

    @cached_property
    def affects(self) -> frozenset[str]:
        """The concepts and quantities that any of its effects name."""
        names = [literal.name for literal in self.clears]
        names += [literal.name for literal, _ in self.predicted]
        names += [change.quantity.name for change in self.changes]
        return frozenset(names).union(*(each.affects for each in self.whenever))

    @cached_property
    def timing(self) -> tuple[Expression, ...]:
        """The expressions that its p and its t depend on."""
        computed = [] if self.computed_duration is None else [self.computed_duration]
        return *(expression for _, expression in self.features), *computed

    @cached_property
    def is_timed_by_beliefs(self) -> bool:
        """Whether its d must be worked out for each instance, in the state in which that starts."""
        return self.computed_duration is not None or bool(lookups(*self.timing))

    @cached_property
    def computed(self) -> tuple[Expression, ...]:
        """Its expressions outside its conditions and its `whenever`."""
        arguments = self.action.arguments if self.action else ()
        return *arguments, *self.timing, *expressions_of(*self.changes)

    @cached_property
    def quantities(self) -> tuple[Quantity, ...]:
        """All that it reads or changes, outside its `whenever`."""
        return quantities_in(*self.body.tests, *self.computed)

    @cached_property
    def effects(self) -> tuple[Change, ...]:
        """Its `deletes` and then its `adds`."""
        deletes = [(literal, False) for literal in self.deletes]
        return *deletes, *((literal, True) for literal in self.adds)

    @cached_property
    def predicted(self) -> tuple[Change, ...]:
        """Its `effects` and what it `expects`, in the order in which they apply: losses first."""
        return tuple(sorted([*self.effects, *self.expects], key=itemgetter(1)))

    @cached_property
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
        in_whenever = variables(*(part for each in self.whenever for part in each.used))
        used = variables(
            *terms_of(*self.subskills, *self.adds, *self.deletes),
            *terms_of(*(literal for literal, _ in self.expects + self.on_failure)),
            *arguments,
            *self.removes,
            *(expression for _, expression in self.features),
            *(variable for variable in required if variable in self.body.bound),
            *self.resource_terms,
            *self.computed,
            *(each for each in in_whenever if each in self.body.bound),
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


def terms_of(*literals: Literal) -> list[Term]:
    """The arguments of all the literals."""
    return [term for literal in literals for term in literal.terms]


def open_call(name: str, arity: int) -> Literal:
    """A literal with a variable for each argument."""
    return Literal(name, tuple(Variable(f"?{index + 1}") for index in range(arity)))


def expressions_of(*changes: QuantityChange) -> list[Expression]:
    """The quantity and the amount of each change."""
    return [each for change in changes for each in (change.quantity, change.amount)]


def arities_of(concepts: Mapping[str, Concept]) -> dict[str, int]:
    return {name: QUANTITY if each.quantity else each.arity for name, each in concepts.items()}
