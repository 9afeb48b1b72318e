"""A quantity's value as a fact, so that it is remembered, told and predicted as any belief is.

`(= (stock b1 bolt) 12)` is the fact `("stock", ("b1", "bolt", "= 12"))`. No object's name begins so.
Memory files and bags hold that form.
"""

import math
from collections.abc import Iterable

Row = tuple[str, ...]
Fact = tuple[str, Row]
"""A concept's name and the objects it holds of."""

MARK = "= "
NONE = "none"
"""How users write that a quantity has no value. That is NaN here."""

_LISTED = 30


def value_fact(quantity: Fact, value: float) -> Fact:
    """Fifteen digits hide the errors of binary arithmetic, and adding 0.0 turns -0 into 0."""
    name, objects = quantity
    return name, (*objects, f"{MARK}{value + 0.0 if math.isfinite(value) else math.nan:.15g}")


def is_value_fact(fact: Fact) -> bool:
    _, row = fact
    return bool(row) and row[-1].startswith(MARK)


def subject_of(fact: Fact) -> Fact:
    """What a fact is about: its quantity and that one's objects, or else the belief itself."""
    name, row = fact
    return (name, row[:-1]) if is_value_fact(fact) else fact


def value_in(row: Row) -> float:
    return float(row[-1][len(MARK) :])


def show_value(value: float) -> str:
    return NONE if math.isnan(value) else f"{value:.15g}"


def show_fact(name: str, row: Row) -> str:
    """A belief, a skill instance or a quantity's value, as users write it."""
    if row and row[-1].startswith(MARK):
        return f"(= {show_fact(name, row[:-1])} {show_value(value_in(row))})"
    return f"({' '.join((name, *row))})"


def list_facts(facts: Iterable[Fact]) -> str:
    """The first of some facts, for a message."""
    texts = sorted(show_fact(*fact) for fact in facts)
    if len(texts) > _LISTED:
        texts[_LISTED:] = ["..."]
    return " ".join(texts) if texts else "nothing"
