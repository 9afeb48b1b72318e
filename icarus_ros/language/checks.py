"""What well-formed definitions can still get wrong: names, arities and variables."""

from collections.abc import Iterable, Iterator, Mapping

from icarus_ros.errors import Problem, unknown
from icarus_ros.language.expressions import Expression, Variable, variables
from icarus_ros.language.model import GOAL, Body, Clause, Decomposition, Domain, Literal, terms_of

Arities = Mapping[str, int]


def check_use(literal: Literal, what: str, arities: Arities) -> Iterator[Problem]:
    """Check that `literal` names a `what` (concept or skill), with the right number of arguments."""
    name = literal.name.removeprefix(GOAL)
    if name not in arities:
        yield Problem(literal.place, unknown(what, name, arities))
    elif (arity := arities[name]) != len(literal.terms):
        noun = "argument" if arity == 1 else "arguments"
        yield Problem(literal.place, f"'{name}' takes {arity} {noun}, not {len(literal.terms)}")


def check_clause(clause: Clause, concepts: Arities, whole: bool) -> Iterator[Problem]:
    """Every problem of one clause. Unless it is `whole`, nothing is known of its variables."""
    body = clause.body
    yield from _check_body(body, concepts)
    used = (*(() if clause.remembered else clause.parameters), *body.tests, clause.reward)
    if whole:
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
        *decomposition.requires.positives,
        *decomposition.requires.negatives,
    ):
        yield from check_use(literal, "concept", concepts)
    for call in decomposition.subskills:
        yield from check_use(call, "skill", skills)
    if not whole:
        return
    at_start = decomposition.body.bound | set(decomposition.parameters)
    at_end = at_start | set(variables(*terms_of(*decomposition.subskills)))
    arguments = decomposition.action.arguments if decomposition.action else ()
    binders = "the parameters, :percepts or :conds"
    yield from _check_bound(
        (*decomposition.body.tests, *arguments, *dict(decomposition.features).values()),
        at_start,
        binders,
    )
    yield from _check_bound(decomposition.removes, at_start, binders)
    yield from _check_bound(terms_of(*decomposition.adds, *decomposition.deletes), at_end, binders)
    for variable in variables(*terms_of(*decomposition.body.negatives)):
        if variable in at_end - at_start:
            cause = f"{variable} means 'no object' in (not ...), so :skills cannot use it too"
            yield Problem(variable.place, cause)


def check_clears(domain: Domain) -> Iterator[Problem]:
    for literal in (literal for each in domain.decompositions for literal in each.clears):
        if (concept := domain.concepts.get(literal.name)) and concept.derived:
            yield Problem(literal.place, f"'{literal.name}' is derived; clear what it rests on")


def check_waits(domain: Domain) -> Iterator[Problem]:
    """A wait must have something to end it."""
    for each in domain.decompositions:
        if not (each.action and each.waits):
            continue
        arguments = each.action.arguments
        effects = (*each.adds, *each.deletes)
        odd = [a for a in arguments if isinstance(a, str) or (isinstance(a, float) and a < 0)]
        if len(arguments) > 1 or odd or not each.body.names.isdisjoint(arguments):
            yield Problem(each.action.place, "expected (*wait) or (*wait SECONDS)")
        elif not (arguments or each.removes or any(domain.perceivable(x.name) for x in effects)):
            cause = (
                "nothing would end this (*wait); give it seconds, or an effect that is perceived"
            )
            yield Problem(each.action.place, cause)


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
            hint = unknown("variable", variable.name, map(str, bound)).partition("; ")[2]
            yield Problem(variable.place, f"{variable} is not bound by {binders}; {hint}")
