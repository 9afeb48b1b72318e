"""PDDL's numeric expressions and comparisons, as ours."""

from icarus_ros.language.expressions import Expression, Operation, Quantity, Variable
from icarus_ros.language.reader import Form, Group, Word
from icarus_ros.language.text import as_number
from icarus_ros.planning.importing.forms import atom, head, items, unsupported, word
from icarus_ros.planning.importing.vocabulary import Vocabulary

DURATION = Variable("?duration")
_OPPOSITES = {"<": ">=", "<=": ">", "=": "!=", ">=": "<", ">": "<="}
_OPERATORS = ("+", "-", "*", "/")


def is_comparison(form: Form, vocabulary: Vocabulary) -> bool:
    """An `=` may compare objects instead."""
    if head(form) != "=":
        return head(form) in _OPPOSITES
    return any(
        isinstance(side, Group) or word(side) in vocabulary.functions for side in items(form)[1:]
    )


def comparison(form: Form, holds: bool, vocabulary: Vocabulary) -> Expression:
    """The test that a comparison has this value."""
    sides = tuple(number(side, vocabulary) for side in items(form)[1:])
    return Operation(head(form) if holds else _OPPOSITES[head(form)], sides)


def number(form: Form, vocabulary: Vocabulary) -> Expression:
    if isinstance(form, Word) and word(form) not in vocabulary.functions:
        if word(form) == DURATION.name:
            return DURATION
        written = as_number(form.text, form.place)
        if written is None:
            raise unsupported(
                form, "continuous effects" if word(form) == "#t" else "numbers such as this"
            )
        return written
    if head(form) in _OPERATORS:
        operands = tuple(number(operand, vocabulary) for operand in items(form)[1:])
        return (
            operands[0]
            if len(operands) == 1 and head(form) != "-"
            else Operation(head(form), operands)
        )
    return quantity(form, vocabulary)


def function_of(form: Form) -> str:
    """A function with no arguments may stand without parentheses."""
    return head(form) or word(form)


def quantity(form: Form, vocabulary: Vocabulary) -> Quantity:
    if function_of(form) not in vocabulary.functions:
        raise unsupported(form)
    terms = atom(form).terms if isinstance(form, Group) else ()
    return Quantity(
        vocabulary.quantity(function_of(form)),
        tuple(Variable(term) if term.startswith("?") else term for term in terms),
        form.place,
    )
