"""A PDDL domain, and perhaps a problem, as the texts of a domain and a world of facts."""

from collections.abc import Collection
from pathlib import Path

import yaml

from icarus_ros.errors import InputError, Place, Problem, refuse
from icarus_ros.language.domain import parse_domain
from icarus_ros.language.grammar import noting
from icarus_ros.language.reader import Form, Group, Word, read_forms
from icarus_ros.language.task import make_task, read_facts
from icarus_ros.language.text import read_text
from icarus_ros.language.yaml_reader import parse_document
from icarus_ros.planning.importing.actions import TOTAL_COST, skill_definitions
from icarus_ros.planning.importing.conditions import Conjunction, derived_clauses
from icarus_ros.planning.importing.forms import (
    Atom,
    atom,
    conjuncts,
    head,
    items,
    literal,
    sections,
    typed,
    unsupported,
    word,
)
from icarus_ros.planning.importing.vocabulary import Vocabulary
from icarus_ros.planning.library import check

DOMAIN_FILE = "domain.icarus"
WORLD_FILE = "world.yaml"
_ACTIONS = (":action", ":durative-action")
_OF_DOMAIN = ("domain", ":requirements", ":types", ":constants", ":predicates", ":functions")
_OF_PROBLEM = ("problem", ":domain", ":requirements", ":objects", ":init", ":goal", ":metric")


def translate(domain_path: Path, problem_path: Path | None) -> dict[str, str]:
    """Each file's text, by its name. Raises `InputError` with all that has no counterpart here."""
    files = [(read_text(path), str(path)) for path in filter(None, [domain_path, problem_path])]
    check(files[0], files[1] if problem_path else None)
    domain, *rest = (read_forms(text, Place(source))[0] for text, source in files)
    problem = rest[0] if rest else Group((), domain.place, domain.place)
    problems: list[Problem] = []
    _check_sections(domain, (*_OF_DOMAIN, ":derived", *_ACTIONS), problems)
    _check_sections(problem, _OF_PROBLEM, problems)
    vocabulary = Vocabulary(domain)
    facts, values = _read_init(problem, vocabulary, problems)
    definitions = _definitions(domain, vocabulary, values, problems)
    goal = _read_goal(problem, vocabulary, problems)
    objects = typed(sections(domain, ":constants")) + typed(sections(problem, ":objects"))
    if problems:
        raise InputError(*problems)
    facts[:0] = [fact for name, kind in objects for fact in vocabulary.types_of(name, kind)]
    facts += [vocabulary.value(f, n) for f, n in values.items() if vocabulary.uses(f.name)]
    world = {"domain": DOMAIN_FILE, **({"goal": goal} if goal else {})}
    world["facts"] = list(dict.fromkeys(map(str, facts)))
    texts = {
        DOMAIN_FILE: _write_domain(word(items(items(domain)[1])[1]), vocabulary, definitions),
        WORLD_FILE: yaml.safe_dump(world, sort_keys=False, width=1000),
    }
    try:
        read = parse_domain(texts[DOMAIN_FILE], DOMAIN_FILE)
        parse_document(texts[WORLD_FILE], WORLD_FILE)
        make_task(read, goal=goal)
        read_facts(world["facts"], read)
    except InputError as error:
        cause = f"its translation would not do: {error.problems[0].cause}"
        raise refuse(Place(str(domain_path)), cause) from None
    return texts


def _check_sections(definition: Form, known: Collection[str], problems: list[Problem]) -> None:
    for section in items(definition)[1:]:
        if head(section) not in known:
            problems += unsupported(section).problems


def _read_init(
    problem: Form, vocabulary: Vocabulary, problems: list[Problem]
) -> tuple[list[Atom], dict[Atom, float]]:
    facts = []
    values = {}
    for form in sections(problem, ":init"):
        with noting(problems):
            match items(form):
                case (Word("="), Group() as function, Word(text)) if text[0] in "0123456789-.":
                    values[atom(function)] = float(text)
                case (_, Word(), Group()) if head(form) == "at":
                    raise unsupported(form, "timed initial literals")
                case _ if head(form) == "=":
                    raise unsupported(form, "object fluents")
                case _:
                    found, holds = literal(form)
                    facts += [vocabulary.predicate(found)] * holds
    return facts, values


def _definitions(
    domain: Form, vocabulary: Vocabulary, values: dict[Atom, float], problems: list[Problem]
) -> dict[str, list[str]]:
    names = {function.name for function in values}
    numbers = {name: sorted({n for f, n in values.items() if f.name == name}) for name in names}
    costed = TOTAL_COST in map(head, sections(domain, ":functions"))
    found: dict[str, list[str]] = {"Derived predicates.": [], "Actions.": []}
    for form in items(domain):
        with noting(problems):
            if head(form) == ":derived":
                found["Derived predicates."] += derived_clauses(form, vocabulary)
            elif head(form) in _ACTIONS:
                found["Actions."] += skill_definitions(form, vocabulary, numbers, costed)
    return found


def _read_goal(problem: Form, vocabulary: Vocabulary, problems: list[Problem]) -> list[str]:
    goal = Conjunction()
    for part in (part for form in sections(problem, ":goal") for part in conjuncts(form)):
        with noting(problems):
            found, holds = literal(part)
            if found.name == "=":
                raise unsupported(part, "equalities in a goal")
            goal.add(vocabulary.predicate(found), holds)
    metric = sections(problem, ":metric")
    known = [["minimize", name] for name in (TOTAL_COST, "total-time")]
    if metric and [word(form).strip("()") for form in metric] not in known:
        problems += unsupported(metric[0], "metrics other than the least cost or time").problems
    return goal.literals


def _write_domain(name: str, vocabulary: Vocabulary, definitions: dict[str, list[str]]) -> str:
    remembered = [
        f"({concept} ({' '.join(parameters)}) :remembered true)"
        for concept, parameters in vocabulary.remembered.items()
    ]
    parts = [
        f"; From the PDDL domain {name}.",
        ";;; Predicates and types. To have one perceived, write its :percepts and :tests in place of\n"
        ";;; `:remembered true`, and take its facts out of the world or the config.",
        "\n".join(remembered),
    ]
    for title, texts in definitions.items():
        parts += [f";;; {title}", *texts] * bool(texts)
    return "\n\n".join(parts) + "\n"
