"""Reads a task's goal: literals, comparisons of quantities, and `and`, `or` and `not` of those."""

from collections import Counter
from collections.abc import Iterable, Iterator

from icarus_ros.errors import Place, refuse
from icarus_ros.language import phrases
from icarus_ros.language.checks import read_use
from icarus_ros.language.expressions import (
    OPERATORS,
    Expression,
    Holds,
    Lookup,
    Operation,
    Variable,
    inputs,
    parts,
    variables,
)
from icarus_ros.language.fields import MAX_ITEMS
from icarus_ros.language.model import Body, Domain, Fact, Literal, terms_of
from icarus_ros.language.reader import Form, Group, Word, expected
from icarus_ros.language.text import fold

MAX_LOOKUPS = 1000
_CONNECTIVES = ("and", "or", "not")


def read_goal(forms: Iterable[Form], domain: Domain) -> tuple[tuple[Fact, ...], Body]:
    """A goal's plain literals, and all the rest."""
    plain = []
    with_variables = []
    negated = []
    tests = []
    for part in dict.fromkeys(_conjuncts(_condition(form, domain) for form in forms)):
        match part:
            case Holds(name, terms, place) if variables(*terms):
                with_variables.append(Literal(name, terms, place))
            case Holds():
                plain.append(part.ground({}))
            case Operation("not", (Holds(name, terms, place),)):
                negated.append(Literal(name, terms, place))
            case _:
                tests.append(part)
    if len(terms_of(*with_variables)) > MAX_ITEMS or len(negated) > MAX_ITEMS:
        cause = f"over the limit of {MAX_ITEMS} negations, or arguments of literals with variables"
        raise refuse(Place("goal"), cause)
    rest = Body(positives=tuple(with_variables), negatives=tuple(negated), tests=tuple(tests))
    _check_tests(rest)
    return tuple(plain), rest.sorted_for(names=(), numbers=())


def _condition(form: Form, domain: Domain) -> Expression:
    operator = _operator_of(form, domain)
    if not operator:
        literal = read_use(form, "concept", domain.arities)
        if literal.terms and isinstance(form, Word):
            raise refuse(form.place, f"give the arguments of {literal.name}, as in (on a b)")
        return Holds(literal.name, literal.terms, literal.place)
    if operator not in _CONNECTIVES:
        return phrases.expression(form, "truth", domain.quantities)
    _, rest = phrases.head_and_rest(form, "a condition")
    if not rest or (operator == "not" and len(rest) > 1):
        count = "one condition" if operator == "not" else "conditions"
        raise expected(f"{count} after '{operator}', such as (on a b)", form)
    operands = tuple(_condition(operand, domain) for operand in rest)
    if operator != "not" and len(operands) == 1:
        return operands[0]
    return Operation(operator, operands, form.place)


def _operator_of(form: Form, domain: Domain) -> str:
    """Nothing for a literal. A concept may have an operator's name, and then has no lists for arguments."""
    match form:
        case Group((Word(head), *rest)) if fold(head) in OPERATORS:
            is_nested = any(isinstance(item, Group) for item in rest)
            return fold(head) if is_nested or fold(head) not in domain.concepts else ""
    return ""


def _conjuncts(conditions: Iterable[Expression]) -> Iterator[Expression]:
    for condition in conditions:
        if isinstance(condition, Operation) and condition.operator == "and":
            yield from _conjuncts(condition.operands)
        else:
            yield condition


def _check_tests(goal: Body) -> None:
    """A variable needs a plain literal to bind it, unless it stands just once, in a belief."""
    everything = list(parts(*goal.tests))
    if sum(isinstance(part, Lookup) for part in everything) > MAX_LOOKUPS:
        cause = (
            f"over the limit of {MAX_LOOKUPS:,} literals and quantities in or, not and comparisons"
        )
        raise refuse(Place("goal"), cause)
    for test in goal.tests:
        read = inputs(test)
        bare = [each for each in read if isinstance(each, Variable)]
        if bare:
            raise refuse(bare[0].place, f"a goal compares quantities and numbers, not {bare[0]}")
        in_beliefs = Counter(
            term for each in read if isinstance(each, Holds) for term in each.terms
        )
        in_quantities = variables(*(each for each in read if not isinstance(each, Holds)))
        for variable in variables(test):
            if variable not in goal.bound and (
                in_beliefs[variable] > 1 or variable in in_quantities
            ):
                cause = f"{variable} must also appear in a plain literal of the goal"
                raise refuse(variable.place, cause)
