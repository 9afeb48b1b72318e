"""Writes a hierarchy as definitions, in the words of the domain that it was learned for."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import count

from icarus_ros.language.expressions import Variable
from icarus_ros.language.model import GOAL, Domain, Literal, Term
from icarus_ros.language.text import LINE_END
from icarus_ros.skill_learning.goal_order import Precedence
from icarus_ros.skill_learning.hierarchy import Hierarchy
from icarus_ros.skill_learning.ways import Aim, Condition, Way

_WIDTH = 100


class Writer:
    """Adds learned definitions to one domain's text, under names that the domain does not use."""

    def __init__(self, domain: Domain) -> None:
        self._domain = domain
        self._names: dict[str, str] = {}

    def whole_domain(self, hierarchy: Hierarchy) -> str:
        goals = [concept for concept in hierarchy.goals if hierarchy.ways_for(Aim(concept, True))]
        ways = [way for aim in hierarchy.needed_aims() for way in hierarchy.ways_for(aim)]
        return self._after_the_domain(
            ";;; Learned from plans: how far the goal has come.",
            *(text for concept in hierarchy.goals for text in self._progress(concept, hierarchy)),
            *self._any_pending(hierarchy),
            ";;; Learned from plans: which literal of the goal to take up.",
            *(self._pursuit(concept, hierarchy) for concept in goals),
            ";;; Learned from plans: how to achieve a literal.",
            *map(self._way, ways),
        )

    def with_only(self, ways: Iterable[Way]) -> str:
        """The domain with these ways, and with no more concepts than it has."""
        return self._after_the_domain(*map(self._way, ways))

    def skill_for(self, aim: Aim) -> str:
        return self._name(f"achieve-{aim.concept}" if aim.holds else f"achieve-not-{aim.concept}")

    def _after_the_domain(self, *paragraphs: str) -> str:
        """The domain's own text stays as it is, and gives the line ends."""
        own = self._domain.text
        first_end = LINE_END.search(own)
        ending = "" if own.endswith(("\n", "\r")) else "\n"
        added = ending + "".join(f"\n{paragraph}\n" for paragraph in paragraphs)
        return own + added.replace("\n", first_end[0] if first_end else "\n")

    def _name(self, wanted: str) -> str:
        if wanted not in self._names:
            taken = {*self._domain.concepts, *self._domain.skills, *self._names.values()}
            self._names[wanted] = _unused(wanted, taken)
        return self._names[wanted]

    def _literal(self, concept: str) -> Literal:
        """With the parameters of its first clause."""
        return Literal(concept, self._domain.concepts[concept].clauses[0].parameters)

    def _pending(self, literal: Literal) -> Literal:
        return Literal(self._name(f"{literal.name}-pending"), literal.terms)

    def _progress(self, concept: str, hierarchy: Hierarchy) -> Iterator[str]:
        literal = self._literal(concept)
        goal = Literal(GOAL + concept, literal.terms)
        pending = self._pending(literal)
        yield _definition(
            f"The goal asks for {literal}, which does not hold.",
            pending,
            {":positives": [goal], ":negatives": [literal]},
        )
        for precedence in hierarchy.order:
            if precedence.then == concept:
                first, blocking = self._coming_first(precedence)
                yield _definition(
                    f"It holds, but is not safe until {first} is done.",
                    pending,
                    {":positives": [goal, literal, blocking]},
                )
        yield _definition(
            f"The goal asks for {literal}, which holds and can stay.",
            Literal(self._name(f"{concept}-done"), literal.terms),
            {":learned": "true", ":positives": [goal], ":negatives": [pending], ":reward": "1"},
        )

    def _any_pending(self, hierarchy: Hierarchy) -> Iterator[str]:
        for concept in sorted({each.first for each in hierarchy.order if not each.shared}):
            literal = self._literal(concept)
            yield _definition(
                f"Some {literal} of the goal is not done.",
                Literal(self._name(f"any-{concept}-pending"), ()),
                {":positives": [self._pending(literal)]},
            )

    def _coming_first(self, precedence: Precedence) -> tuple[str, Literal]:
        """What must be done first, in words, and the belief that says that it is not."""
        first = self._literal(precedence.first)
        if not precedence.shared:
            return f"every '{first.name}'", Literal(self._name(f"any-{first.name}-pending"), ())
        own = self._literal(precedence.then).terms
        terms: list[Term] = []
        for place, term in enumerate(first.terms):
            same = [own[other] for one, other in precedence.shared if one == place]
            terms.append(same[0] if same else _another(term, [*own, *terms]))
        first = Literal(first.name, tuple(terms))
        return str(first), self._pending(first)

    def _pursuit(self, concept: str, hierarchy: Hierarchy) -> str:
        literal = self._literal(concept)
        earlier = [self._coming_first(each) for each in hierarchy.order if each.then == concept]
        after = f", after {' and '.join(words for words, _ in earlier)}" if earlier else ""
        conditions = [Condition(blocking, False) for _, blocking in earlier]
        return _definition(
            f"Take up the goal's {literal}{after}.",
            Literal(self._name(f"pursue-{concept}"), literal.terms),
            {
                ":learned": "true",
                ":conds": [self._pending(literal), *conditions],
                ":skills": [Literal(self.skill_for(Aim(concept, True)), literal.terms)],
            },
        )

    def _way(self, way: Way) -> str:
        body = way.body(self._domain.fixed)
        head = way.head.literal
        calls = [Literal(self.skill_for(each.aim), each.literal.terms) for each in way.subgoals]
        # A parameter must be a variable, and stand only once.
        parameters: list[Term] = []
        tests = []
        for term, usual in zip(head.terms, self._literal(head.name).terms, strict=True):
            if isinstance(term, Variable) and term not in parameters:
                parameters.append(term)
            else:
                in_use = [*parameters, *head.terms, *way.call.terms, *body.bound]
                parameters.append(_another(usual, in_use))
                tests.append(f"(= {parameters[-1]} {term})")
        first = f"get {', then '.join(map(str, way.subgoals))}, and then " if way.subgoals else ""
        return _definition(
            f"For {way.head}: {first}{way.step.name}.",
            Literal(self.skill_for(way.head.aim), tuple(parameters)),
            {
                ":learned": "true",
                ":percepts": body.percepts,
                ":conds": [*body.positives, *(Condition(each, False) for each in body.negatives)],
                ":tests": tests,
                ":skills": [*calls, way.call],
                ":expects": [Condition(Literal(head.name, tuple(parameters)), way.head.holds)],
            },
        )


def _unused(wanted: str, taken: Iterable[str]) -> str:
    """A name, with a number if it is taken."""
    names = set(taken)
    numbered = (f"{wanted}-{number}" if number > 1 else wanted for number in count(1))
    return next(name for name in numbered if name not in names)


def _another(variable: Term, taken: Iterable[Term]) -> Variable:
    return Variable(_unused(str(variable), map(str, taken)))


def _definition(comment: str, head: Literal, fields: Mapping[str, str | Iterable[object]]) -> str:
    """A field is a word, or a list that is left out if it is empty."""
    given = {keyword: value for keyword, value in fields.items() if value}
    indent = max(map(len, given)) + 2
    lines = [f"; {comment}", f"({head.name} ({' '.join(map(str, head.terms))})"]
    for keyword, value in given.items():
        start = f" {keyword}".ljust(indent)
        lines += [start + value] if isinstance(value, str) else _wrapped(start, value)
    return "\n".join(lines) + ")"


def _wrapped(start: str, items: Iterable[object]) -> list[str]:
    first, *others = map(str, items)
    lines = [f"{start}({first}"]
    for item in others:
        if len(lines[-1]) + len(item) < _WIDTH:
            lines[-1] += f" {item}"
        else:
            lines.append(" " * len(start) + f" {item}")
    lines[-1] += ")"
    return lines
