"""The keys of a `reply`: facts or quantities about an action's arguments, such as `(passed $1)`."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from icarus_ros.errors import Problem, refuse
from icarus_ros.language import phrases
from icarus_ros.language.checks import check_use
from icarus_ros.language.expressions import Value
from icarus_ros.language.model import Domain, Fact, Literal
from icarus_ros.language.reader import read_forms
from icarus_ros.language.text import as_name, fold
from icarus_ros.language.value_facts import value_fact
from icarus_ros.language.yaml_reader import Entry

_ARGUMENT = re.compile(r"\$[1-9][0-9]?")


@dataclass(frozen=True)
class AnsweredFact:
    """A literal whose terms are names, or arguments such as `$1`. A yes `states` it, or else retracts it."""

    literal: Literal
    states: bool

    def is_quantity(self, domain: Domain) -> bool:
        return self.literal.name in domain.quantities

    def answer(self, arguments: Sequence[Value], said: bool | float) -> tuple[Fact, bool]:
        """The fact for one call, and whether it holds. A number is a quantity's value."""
        row = [
            fold(as_name(arguments[int(term[1:]) - 1])) if term.startswith("$") else term
            for term in map(str, self.literal.terms)
        ]
        subject = self.literal.name, tuple(row)
        if isinstance(said, bool):
            return subject, said == self.states
        return value_fact(subject, said), True

    def problems(self, domain: Domain, action: str) -> Iterator[Problem]:
        literal = self.literal
        arities = {name: concept.arity for name, concept in domain.concepts.items()}
        yield from check_use(literal, "concept", arities)
        if literal.name in arities and literal.name not in domain.remembered:
            cause = f"'{literal.name}' is not remembered, so a reply cannot state it"
            yield Problem(literal.place, cause)
        if self.is_quantity(domain) and not self.states:
            yield Problem(literal.place, f"'{literal.name}' is a quantity, so it has no negation")
        arity = domain.arity_of_action(action)
        for term in map(str, literal.terms):
            if term.startswith("$") and int(term[1:]) > arity:
                yield Problem(literal.place, f"there is no {term}: {action} is given {arity}")


def read_answered_fact(entry: Entry) -> AnsweredFact:
    forms = read_forms(entry.text(), entry.text_place)
    if len(forms) != 1:
        raise entry.expected("one fact, such as (passed $1)")
    states, form = phrases.negation(forms[0])
    literal = phrases.literal(form)
    for term in map(str, literal.terms):
        if term.startswith(("?", "$")) and not _ARGUMENT.fullmatch(term):
            raise refuse(literal.place, f"expected a name, or an argument such as $1, found {term}")
    return AnsweredFact(literal, states)
