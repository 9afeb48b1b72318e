"""What well-formed definitions can still get wrong: names, arities and variables."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from icarus_ros.errors import InputError, Problem, refuse, suggestion, unknown
from icarus_ros.language import phrases
from icarus_ros.language.expressions import Expression, Variable, variables
from icarus_ros.language.model import (
    GOAL,
    QUANTITY,
    Body,
    Clause,
    Decomposition,
    Domain,
    Literal,
    Whenever,
    open_call,
    terms_of,
)
from icarus_ros.language.phrases import wrong_count
from icarus_ros.language.reader import Form, Word

Arities = Mapping[str, int]
"""How many arguments each concept, or each skill, takes."""


def check_use(literal: Literal, what: str, arities: Arities) -> Iterator[Problem]:
    """Check that `literal` names a `what` (concept or skill), with the right number of arguments."""
    name = literal.name.removeprefix(GOAL)
    if name not in arities:
        yield Problem(literal.place, unknown(what, name, arities))
        return
    arity = arities[name]
    if arity == QUANTITY:
        cause = f"'{name}' is a quantity, and no belief; compare it, as in (> {literal} 0)"
        yield Problem(literal.place, cause)
    elif arity != len(literal.terms):
        yield Problem(literal.place, wrong_count(name, arity, len(literal.terms)))


def refuse_misuse(literal: Literal, what: str, arities: Arities) -> None:
    """Raise an `InputError` with whatever `check_use` finds."""
    problems = list(check_use(literal, what, arities))
    if problems:
        raise InputError(*problems)


def read_use(form: Form, what: str, arities: Arities) -> Literal:
    """A checked literal. A bare name stands for one with a variable for each argument."""
    if isinstance(form, Word):
        name = phrases.name(form, f"a {what}")
        if name not in arities:
            raise refuse(form.place, unknown(what, name, arities))
        literal = replace(open_call(name, arities[name]), place=form.place)
    else:
        literal = phrases.literal(form)
    refuse_misuse(literal, what, arities)
    return literal


def check_clause(clause: Clause, concepts: Arities, whole: bool) -> Iterator[Problem]:
    """Every problem of one clause. Unless it is `whole`, nothing is known of its variables."""
    body = clause.body
    yield from _check_body(body, concepts)
    if not whole:
        return
    # A remembered concept has no body to bind its parameters.
    parameters = () if clause.remembered else clause.parameters
    used = (*parameters, *body.tests, clause.reward, clause.value or 0.0)
    yield from _check_bound(used, body.bound, ":percepts or :positives")


def check_decomposition(
    decomposition: Decomposition, concepts: Arities, skills: Arities, whole: bool
) -> Iterator[Problem]:
    """Every problem of one decomposition of a skill."""
    yield from _check_body(decomposition.body, concepts)
    for literal in (
        *decomposition.adds,
        *decomposition.deletes,
        *decomposition.clears,
        *decomposition.requires.literals,
        *_guard_literals(decomposition),
        *(literal for literal, _ in decomposition.expects + decomposition.on_failure),
    ):
        yield from check_use(literal, "concept", concepts)
    for belief in (each for each in decomposition.uses or () if isinstance(each, Literal)):
        for problem in check_use(belief, "concept", concepts):
            hint = "a resource that is a word or an object needs no parentheses of its own"
            yield Problem(problem.place, f"{problem.cause} ({hint})")
    for whenever in decomposition.whenever:
        yield from _check_body(whenever.conditions, concepts)
        for literal, _ in whenever.effects:
            yield from check_use(literal, "concept", concepts)
    for call in decomposition.subskills:
        yield from check_use(call, "skill", skills)
    if whole:
        yield from _check_variables(decomposition)


def _check_variables(decomposition: Decomposition) -> Iterator[Problem]:
    """Each variable must be bound by the time it is used. Effects may use what subskills bind."""
    at_start = decomposition.body.bound | set(decomposition.parameters)
    at_end = at_start | set(variables(*terms_of(*decomposition.subskills)))
    binders = "the parameters, :percepts or :conds"
    yield from _check_bound((*decomposition.body.tests, *decomposition.computed), at_start, binders)
    for whenever in decomposition.whenever:
        yield from _check_bound(
            _needing_values(whenever), at_start | whenever.conditions.bound, binders
        )
    yield from _check_bound(decomposition.removes + decomposition.resource_terms, at_start, binders)
    changed = [literal for literal, _ in decomposition.predicted + decomposition.on_failure]
    yield from _check_bound(terms_of(*changed), at_end, binders)
    for variable in variables(*terms_of(*_guard_literals(decomposition))):
        if variable in at_end - at_start:
            cause = f"a :guard cannot wait for :skills to find {variable}; bind it by {binders}"
            yield Problem(variable.place, cause)
    for variable in variables(*terms_of(*decomposition.body.negatives)):
        if variable in at_end - at_start:
            cause = f"{variable} means 'no object' in (not ...), so :skills cannot use it too"
            yield Problem(variable.place, cause)


def _needing_values(whenever: Whenever) -> list[Expression]:
    """All in it but its negations, whose variables may mean "no object"."""
    return replace(whenever, conditions=replace(whenever.conditions, negatives=())).used


def _guard_literals(decomposition: Decomposition) -> list[Literal]:
    return [literal for guard in decomposition.guards for literal in guard.conditions.literals]


def check_on_failure(domain: Domain) -> Iterator[Problem]:
    """A failure can change only memory."""
    for decomposition in domain.decompositions:
        for literal, _ in decomposition.on_failure:
            if literal.name in domain.concepts and literal.name not in domain.remembered:
                cause = f"'{literal.name}' is not remembered, so :on-failure cannot change it"
                yield Problem(literal.place, cause)


def check_clears(domain: Domain) -> Iterator[Problem]:
    """Only a concept that is not derived can be cleared, or changed by a `:whenever`."""
    for decomposition in domain.decompositions:
        for literal in decomposition.clears:
            concept = domain.concepts.get(literal.name)
            if concept and concept.derived:
                yield Problem(
                    literal.place, f"'{literal.name}' is derived; clear the concepts that define it"
                )
        for literal, _ in (effect for each in decomposition.whenever for effect in each.effects):
            concept = domain.concepts.get(literal.name)
            if concept and concept.derived:
                yield Problem(
                    literal.place,
                    f"'{literal.name}' is derived; change the concepts that define it",
                )


def check_learned(domain: Domain) -> Iterator[Problem]:
    """A learned skill may do only what a plan may: the conditions of other skills may be safety rules."""
    allowed = domain.learned | domain.free_to_plan_with
    for skill in domain.decompositions:
        if skill.name not in domain.learned:
            continue
        if not skill.learned:
            cause = f"'{skill.name}' is learned, so each of its definitions needs `:learned true`"
            yield Problem(skill.place, cause)
        for call in skill.subskills:
            if call.name in domain.named_skills and call.name not in allowed:
                cause = f"'{call.name}' is neither learned nor a skill that a plan may use"
                yield Problem(call.place, f"{cause}, so a learned skill cannot call it")
            elif call.name in domain.skills and call.name not in allowed:
                yield Problem(call.place, "a learned skill cannot have a :together")


def check_waits(domain: Domain) -> Iterator[Problem]:
    """A wait must have something to end it."""
    for wait in domain.decompositions:
        if not (wait.action and wait.waits):
            continue
        arguments = wait.action.arguments
        if len(arguments) > 1 or not all(_may_be_seconds(each, wait.body) for each in arguments):
            yield Problem(wait.action.place, "expected (*wait) or (*wait SECONDS)")
        elif not arguments and not domain.is_judged_by_percepts(wait):
            cause = (
                "nothing would end this (*wait); give it seconds, or an effect that is perceived"
            )
            yield Problem(wait.action.place, cause)


def _may_be_seconds(argument: Expression, body: Body) -> bool:
    if isinstance(argument, float):
        return argument >= 0
    return not isinstance(argument, str) and argument not in body.names


def _check_body(body: Body, concepts: Arities) -> Iterator[Problem]:
    for literal in body.positives + body.negatives:
        yield from check_use(literal, "concept", concepts)
    subjects = set()
    for pattern in body.percepts:
        if pattern.subject in subjects:
            cause = f"{pattern.subject} has two patterns, but each must match a different object"
            yield Problem(pattern.place, f"{cause}; merge them into one")
        subjects.add(pattern.subject)
    for variable in body.numbers & body.names:
        yield Problem(variable.place, f"{variable} is used both as an object and as a number")


def _check_bound(
    used: Iterable[Expression], bound: frozenset[Variable], binders: str
) -> Iterator[Problem]:
    for variable in variables(*used):
        if variable not in bound:
            hint = suggestion(variable.name, map(str, bound))
            yield Problem(variable.place, f"{variable} is not bound by {binders}; {hint}")
