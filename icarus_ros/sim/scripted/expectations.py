"""What a scripted world expects of its run."""

from dataclasses import dataclass
from typing import NamedTuple

from icarus_ros.cognition.cycle import Result
from icarus_ros.errors import refuse, unknown
from icarus_ros.language import phrases
from icarus_ros.language.checks import refuse_misuse
from icarus_ros.language.expressions import OPERATORS, Variable, parts, variables
from icarus_ros.language.model import Body, Domain, Literal, terms_of
from icarus_ros.language.reader import Form, Group, Word, expected, read_forms, show
from icarus_ros.language.text import as_number, fold
from icarus_ros.language.yaml_reader import Entry
from icarus_ros.sim.scripted.formulas import Formula, formula_of
from icarus_ros.sim.scripted.mishaps import Spoil, read_spoils

DOING = "doing "
"""`(doing (pick ?x))` is the literal named `doing pick`. The space keeps it apart from users' names."""

RUNNING = "running"
"""The result of a task that has not ended when its run does."""

_RESULTS = (*(result.value for result in Result), RUNNING)
_KEYS = ("result", "reason", "within", "attempts", "steps", "beliefs", "never", "survives")


class SceneCondition(NamedTuple):
    """Literals and `tests` of the scene that hold together, and their text."""

    text: str
    body: Body
    tests: tuple[Formula, ...]
    bound: tuple[Variable, ...]
    """The variables of its positive literals, which its tests take as arguments."""


@dataclass(frozen=True)
class Expectations:
    """The keys of `expect`. With no `result`, a task must succeed, and a maintained one must go on."""

    result: str = ""
    reason: str = ""
    within: float | None = None
    attempts: int | None = None
    steps: tuple[str, ...] | None = None
    beliefs: tuple[SceneCondition, ...] = ()
    never: tuple[SceneCondition, ...] = ()
    survives: frozenset[Spoil] = frozenset()
    """The mishaps that must not change the result or the beliefs, whichever one call they befall."""


def read_expectations(entry: Entry, domain: Domain, names: frozenset[str]) -> Expectations:
    """`names` are all that a literal may mention: a misspelt one would make a negation hold."""
    fields = entry.fields(_KEYS)

    def conditions(key: str) -> tuple[SceneCondition, ...]:
        items = fields[key].items() if key in fields else []
        return tuple(_scene_condition(item, domain, names) for item in items)

    steps = None
    if "steps" in fields:
        forms = [form for item in fields["steps"].items() for form in _forms(item)]
        steps = tuple(fold(str(_step(form, domain))) for form in forms)
    return Expectations(
        result=fields["result"].choice("result", _RESULTS) if "result" in fields else "",
        reason=fields["reason"].text() if "reason" in fields else "",
        within=fields["within"].number(least=0) if "within" in fields else None,
        attempts=fields["attempts"].integer(0, 10**6) if "attempts" in fields else None,
        steps=steps,
        beliefs=conditions("beliefs"),
        never=conditions("never"),
        survives=read_spoils(fields["survives"], domain) if "survives" in fields else frozenset(),
    )


def _scene_condition(entry: Entry, domain: Domain, names: frozenset[str]) -> SceneCondition:
    forms = _forms(entry)
    if not forms:
        raise entry.expected("literals such as (on a b)")
    positives = []
    negatives = []
    tests = []
    comparisons = []
    for form in forms:
        holds, inner = phrases.negation(form)
        if _is_test(inner, domain) and _reads_quantity(inner, domain):
            comparisons.append(phrases.expression(form, "truth", domain.quantities))
            continue
        if _is_test(inner, domain):
            tests.append(form)
            continue
        literal = _literal(inner, domain)
        for term in literal.terms:
            if isinstance(term, str) and term not in names:
                words = [name for name in names if as_number(name, literal.place) is None]
                raise refuse(literal.place, unknown("object", term, words))
        if holds:
            positives.append(literal)
        else:
            negatives.append(literal)
    bound = variables(*terms_of(*positives))
    body = Body(positives=tuple(positives), negatives=tuple(negatives), tests=tuple(comparisons))
    for part in parts(*comparisons):
        if isinstance(part, Variable) and part not in bound:
            raise refuse(part.place, f"{part} must also appear in a literal that is not negated")
        if isinstance(part, str) and part not in names:
            raise entry.error(unknown("object", part, names))
    formulas = tuple(formula_of(test, "truth", bound) for test in tests)
    return SceneCondition(" ".join(map(show, forms)), body, formulas, bound)


def _is_test(form: Form, domain: Domain) -> bool:
    match form:
        case Group((Word(head), *_)):
            return fold(head) in OPERATORS and fold(head) not in domain.concepts
    return False


def _reads_quantity(form: Form, domain: Domain) -> bool:
    match form:
        case Group((Word(head), *rest)):
            return fold(head) in domain.quantities or any(
                _reads_quantity(each, domain) for each in rest
            )
    return False


def _literal(form: Form, domain: Domain) -> Literal:
    match form:
        case Group((Word(head), Group() as inner)) if fold(head) == "doing":
            step = _step(inner, domain)
            return Literal(DOING + step.name, step.terms, step.place)
        case Group((Word(head), *_)) if fold(head) == "doing" and "doing" not in domain.concepts:
            raise expected("a step in parentheses, as in (doing (pick ?kit))", form)
    literal = phrases.literal(form)
    refuse_misuse(literal, "concept", domain.arities)
    return literal


def _step(form: Form, domain: Domain) -> Literal:
    step = phrases.literal(form)
    refuse_misuse(step, "skill", {name: skill.arity for name, skill in domain.named_skills.items()})
    if not any(each.action for each in domain.skills[step.name].decompositions):
        raise refuse(step.place, f"'{step.name}' is a high-level skill; name one of its steps")
    return step


def _forms(entry: Entry) -> list[Form]:
    return read_forms(entry.text(), entry.text_place)
