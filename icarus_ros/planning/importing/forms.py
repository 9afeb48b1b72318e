"""The shapes that PDDL's forms take. The planner has checked them, so they need only be taken apart."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from icarus_ros.errors import InputError, refuse
from icarus_ros.language.reader import Form, Group, Word, show
from icarus_ros.language.text import fold

OBJECT = "object"
FEATURES = {
    "either": "`either` types",
    "preference": "preferences",
    ":constraints": "constraints",
    ":process": "processes",
    ":event": "events",
    ":timeless": "timeless facts",
}
"""What to call each feature of PDDL that is not supported, by the word that begins its form."""


class Atom(NamedTuple):
    """A predicate or a function with its arguments."""

    name: str
    terms: tuple[str, ...]

    def __str__(self) -> str:
        return f"({' '.join([self.name, *self.terms])})"


def head(form: Form) -> str:
    """A list's first word, if it has one."""
    match form:
        case Group((Word(text), *_)):
            return fold(text)
    return ""


def items(form: Form) -> tuple[Form, ...]:
    """A list's items. A word has none."""
    return form.items if isinstance(form, Group) else ()


def word(form: Form) -> str:
    """A form as folded text."""
    return fold(show(form))


def words(form: Form) -> set[str]:
    """All the words in a form, at any depth."""
    if isinstance(form, Word):
        return {word(form)}
    return set().union(*map(words, form.items))


def unsupported(form: Form, feature: str = "") -> InputError:
    """The error for a form that has no counterpart here. Its first word may tell the `feature`."""
    if not feature:
        feature = FEATURES.get(head(form), f"`{head(form) or show(form)}` forms")
    return refuse(form.place, f"{feature} are not supported")


def atom(form: Form) -> Atom:
    """The atom that a form is. Raises `InputError` if it is anything else."""
    terms = items(form)[1:]
    if head(form) in FEATURES:
        raise unsupported(form)
    if not all(isinstance(term, Word) for term in terms):
        raise unsupported(form, "object fluents")
    return Atom(head(form), tuple(map(word, terms)))


def conjuncts(form: Form) -> Iterator[Form]:
    """The parts of nested `and`s, without any empty lists."""
    if head(form) == "and":
        for part in items(form)[1:]:
            yield from conjuncts(part)
    elif items(form):
        yield form


def literal(form: Form) -> tuple[Atom, bool]:
    """An atom, and whether it stands without a `not`."""
    if head(form) == "not":
        return atom(items(form)[1]), False
    return atom(form), True


def typed(forms: Sequence[Form]) -> list[tuple[str, str]]:
    """The names in a list like `a b - block c`, each with its type."""
    found: list[tuple[str, str]] = []
    waiting: list[str] = []
    rest = iter(forms)
    for form in rest:
        text = word(form)
        if not text.startswith("-"):
            waiting.append(text)
            continue
        kind = next(rest) if text == "-" else form  # The space after the dash may be left out.
        if isinstance(kind, Group):
            raise unsupported(kind)
        found += [(name, word(kind).removeprefix("-")) for name in waiting]
        waiting = []
    return found + [(name, OBJECT) for name in waiting]


def sections(definition: Form, name: str) -> list[Form]:
    """All that stands in a `define`'s sections of one name."""
    return [item for part in items(definition) if head(part) == name for item in items(part)[1:]]
