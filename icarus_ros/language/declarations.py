"""The forms of a domain that start with a keyword, where a definition has its name."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from icarus_ros.errors import refuse, unknown
from icarus_ros.language import phrases
from icarus_ros.language.checks import Arities, refuse_misuse
from icarus_ros.language.model import Literal, open_call
from icarus_ros.language.reader import Form, Group, expected, show
from icarus_ros.language.text import fold

_KEYWORDS = (":interchangeable", ":never", ":acyclic", ":plan-with")
_MOST_LITERALS = 8


def is_declaration(form: Form) -> bool:
    return isinstance(form, Group) and show(form).startswith("(:")


@dataclass
class Declarations:
    """The declarations that have been read so far. `Domain` says what each means."""

    interchangeable: set[str] = field(default_factory=set)
    never: list[tuple[Literal, ...]] = field(default_factory=list)
    acyclic: set[str] = field(default_factory=set)
    plan_with: list[str] = field(default_factory=list)

    def add(self, form: Form, concepts: Arities, primitive: Mapping[str, bool]) -> None:
        """Read one declaration. `primitive` says of each skill whether some decomposition of it is."""
        head, rest = phrases.head_and_rest(form, "a declaration")
        match fold(head.text):
            case ":interchangeable":
                self.interchangeable.update(phrases.name(kind, "a kind of object") for kind in rest)
            case ":never":
                if not 1 <= len(rest) <= _MOST_LITERALS:
                    raise expected(f"1 to {_MOST_LITERALS} literals after :never", form)
                self.never.append(tuple(_concept_literal(item, concepts) for item in rest))
            case ":acyclic":
                for word in rest:
                    self.acyclic.add(_binary_concept(word, concepts))
            case ":plan-with":
                for word in rest:
                    self.plan_with.append(_primitive_skill(word, primitive))
            case _:
                raise refuse(head.place, unknown("declaration", head.text, _KEYWORDS))


def _concept_literal(form: Form, concepts: Arities) -> Literal:
    literal = phrases.literal(form)
    refuse_misuse(literal, "concept", concepts)
    return literal


def _binary_concept(word: Form, concepts: Arities) -> str:
    """The name of a concept that takes two arguments."""
    name = phrases.name(word, "a concept")
    two_variables = open_call(name, 2).terms
    refuse_misuse(Literal(name, two_variables, word.place), "concept", concepts)
    return name


def _primitive_skill(word: Form, primitive: Mapping[str, bool]) -> str:
    """The name of a skill that has an action."""
    name = phrases.name(word, "a skill")
    if name not in primitive:
        raise refuse(word.place, unknown("skill", name, primitive))
    if not primitive[name]:
        raise refuse(word.place, f"'{name}' has no :action, so no plan can use it")
    return name
