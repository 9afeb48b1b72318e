"""A PDDL domain, and perhaps a problem, as the texts of a domain and a world of facts."""

from collections.abc import Collection, Sequence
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
from icarus_ros.planning.library import PddlFile, check

DOMAIN_FILE = "domain.icarus"
WORLD_FILE = "world.yaml"
_ACTIONS = (":action", ":durative-action")
_OF_DOMAIN = ("domain", ":requirements", ":types", ":constants", ":predicates", ":functions")
_OF_PROBLEM = ("problem", ":domain", ":requirements", ":objects", ":init", ":goal", ":metric")


def translate(domain_path: Path, problem_path: Path | None) -> dict[str, str]:
    """Each file's text, by its name. Raises `InputError` with all that has no counterpart here."""
    domain, problem = _read_files(domain_path, problem_path)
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

    of_types = [fact for name, kind in objects for fact in vocabulary.types_of(name, kind)]
    of_functions = [
        vocabulary.value(function, number)
        for function, number in values.items()
        if vocabulary.uses(function.name)
    ]
    fact_texts = list(dict.fromkeys(map(str, [*of_types, *facts, *of_functions])))
    title = items(domain)[1]  # (domain NAME)
    texts = {
        DOMAIN_FILE: _write_domain(word(items(title)[1]), vocabulary, definitions),
        WORLD_FILE: _write_world(goal, fact_texts),
    }
    try:
        translated = parse_domain(texts[DOMAIN_FILE], DOMAIN_FILE)
        parse_document(texts[WORLD_FILE], WORLD_FILE)
        make_task(translated, goal=goal)
        read_facts(fact_texts, translated)
    except InputError as error:
        cause = f"its translation would not do: {error.problems[0].cause}"
        raise refuse(Place(str(domain_path)), cause) from None
    return texts


def _read_files(domain_path: Path, problem_path: Path | None) -> tuple[Form, Form]:
    """The `define` of each file, once the planner has checked both. With no file, a problem is empty."""
    domain_file = PddlFile(read_text(domain_path), str(domain_path))
    problem_file = PddlFile(read_text(problem_path), str(problem_path)) if problem_path else None
    check(domain_file, problem_file)
    domain = read_forms(domain_file.text, Place(domain_file.name))[0]
    if problem_file is None:
        return domain, Group((), domain.place, domain.place)
    return domain, read_forms(problem_file.text, Place(problem_file.name))[0]


def _check_sections(definition: Form, known: Collection[str], problems: list[Problem]) -> None:
    for section in items(definition)[1:]:
        if head(section) not in known:
            problems += unsupported(section).problems


def _read_init(
    problem: Form, vocabulary: Vocabulary, problems: list[Problem]
) -> tuple[list[Atom], dict[Atom, float]]:
    """The facts that hold at first, and the values of functions."""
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
                    if holds:
                        facts.append(vocabulary.predicate(found))
    return facts, values


def _definitions(
    domain: Form, vocabulary: Vocabulary, values: dict[Atom, float], problems: list[Problem]
) -> dict[str, list[str]]:
    """The texts of the derived concepts and of the skills, under their headings."""
    by_function: dict[str, set[float]] = {}
    for function, number in values.items():
        by_function.setdefault(function.name, set()).add(number)
    numbers = {name: sorted(different) for name, different in by_function.items()}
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
    parts = [part for form in sections(problem, ":goal") for part in conjuncts(form)]
    for part in parts:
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
        if texts:
            parts += [f";;; {title}", *texts]
    return "\n\n".join(parts) + "\n"


def _write_world(goal: Sequence[str], facts: Sequence[str]) -> str:
    world: dict[str, object] = {"domain": DOMAIN_FILE}
    if goal:
        world["goal"] = goal
    world["facts"] = facts
    return yaml.safe_dump(world, sort_keys=False, width=1000)
