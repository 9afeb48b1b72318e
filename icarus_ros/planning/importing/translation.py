"""A PDDL domain, and perhaps a problem, as the texts of a domain and a world of facts."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from pathlib import Path
from textwrap import indent

import yaml

from icarus_ros.errors import InputError, Place, Problem, refuse
from icarus_ros.language import phrases
from icarus_ros.language.domain import parse_domain
from icarus_ros.language.expressions import lookups
from icarus_ros.language.fields import noting
from icarus_ros.language.reader import Form, Group, Word, read_forms
from icarus_ros.language.task import make_task, read_facts
from icarus_ros.language.text import LINE_END, read_text
from icarus_ros.language.yaml_reader import MAX_YAML_BYTES, parse_document
from icarus_ros.planning.importing.actions import skill_definition
from icarus_ros.planning.importing.commands import Commands, are_commands
from icarus_ros.planning.importing.conditions import Concepts, Conjunction
from icarus_ros.planning.importing.first_values import Values, take_values, value_texts
from icarus_ros.planning.importing.forms import (
    Atom,
    conjuncts,
    head,
    items,
    literal,
    sections,
    typed,
    unsupported,
    word,
    words,
)
from icarus_ros.planning.importing.vocabulary import Vocabulary
from icarus_ros.planning.library import PddlFile, check

DOMAIN_FILE = "domain.icarus"
WORLD_FILE = "world.yaml"
MAX_PROBLEM_BYTES = 10_000_000
TOTAL_COST = "total-cost"
_LEAST_IN_BLOCK = 100
_ACTIONS = (":action", ":durative-action")
_OF_DOMAIN = ("domain", ":requirements", ":types", ":constants", ":predicates", ":functions")
_OF_PROBLEM = ("problem", ":domain", ":requirements", ":objects", ":init", ":goal", ":metric")


def translate(domain_path: Path, problem_path: Path | None) -> dict[str, str]:
    """Each file's text, by its name. Raises `InputError` with all that has no counterpart here.

    The problem may be given as PlanSys2's commands.
    """
    domain_file = PddlFile(read_text(domain_path), str(domain_path))
    _refuse_split_variables(domain_file)
    check(domain_file, None)
    domain = read_forms(domain_file.text, Place(domain_file.name))[0]
    if problem_path is None:
        return _translate(domain, Group((), domain.place, domain.place), {})
    problem_file = PddlFile(read_text(problem_path, MAX_PROBLEM_BYTES), str(problem_path))
    if not are_commands(problem_file.text):
        return _with_problem(domain, domain_file, problem_file)
    commands = Commands.of(*problem_file)
    constants = dict(typed(sections(domain, ":constants")))
    problem_file = problem_file._replace(text=commands.as_problem(_name_of(domain), constants))
    try:
        return _with_problem(domain, domain_file, problem_file)
    except InputError as error:
        raise commands.at_own_lines(error) from None


def _refuse_split_variables(file: PddlFile) -> None:
    """Some planners read `? wp` as `?wp`, and others as two words."""
    for number, line in enumerate(LINE_END.split(file.text), 1):
        split = re.search(r"\?(\s+)([\w-]*)", line.partition(";")[0])
        if split:
            cause = f"take out the space after the ?, as in ?{split[2] or 'x'}"
            raise refuse(Place(file.name, number, split.start() + 1), cause)


def _with_problem(domain: Form, domain_file: PddlFile, problem_file: PddlFile) -> dict[str, str]:
    check(domain_file, problem_file)
    values, rest = take_values(problem_file.text)
    return _translate(domain, read_forms(rest, Place(problem_file.name))[0], values)


def _translate(domain: Form, problem: Form, values: Values) -> dict[str, str]:
    problems: list[Problem] = []
    _check_sections(domain, (*_OF_DOMAIN, ":derived", *_ACTIONS), problems)
    _check_sections(problem, _OF_PROBLEM, problems)
    vocabulary = Vocabulary(domain)
    concepts = Concepts(vocabulary)
    costs = _costs(domain, problem, vocabulary)
    for function in vocabulary.functions:
        if function not in costs:
            vocabulary.quantity(function)
    facts = _read_init(problem, vocabulary, values, problems)
    skills = _read_definitions(domain, concepts, costs, problems)
    goal = _read_goal(problem, concepts, problems)
    objects = typed(sections(domain, ":constants")) + typed(sections(problem, ":objects"))
    if problems:
        raise InputError(*problems)

    of_types = [fact for name, kind in objects for fact in vocabulary.types_of(name, kind)]
    beliefs = _fact_texts([*of_types, *facts])
    texts = {DOMAIN_FILE: _write_domain(_name_of(domain), concepts, skills)}
    numbers = [
        text
        for function, table in values.items()
        if function not in costs
        for text in value_texts(vocabulary.quantity(function), table)
    ]
    stated = beliefs + numbers
    blocks = [text for text in stated if "\n" in text]
    lines = [text for text in stated if "\n" not in text]
    world = _note_on_metric(problem, costs) + _write_world(goal, lines)
    texts[WORLD_FILE] = world + "".join(f"- |\n{indent(block, '  ')}" for block in blocks)
    if not stated:
        texts[WORLD_FILE] = world.removesuffix("\n") + " []\n"
    try:
        translated = parse_domain(texts[DOMAIN_FILE], DOMAIN_FILE)
        if len(texts[WORLD_FILE].encode()) > MAX_YAML_BYTES:
            raise refuse(Place(WORLD_FILE), f"{WORLD_FILE} would be over {MAX_YAML_BYTES:,} bytes")
        parse_document(world, WORLD_FILE)
        make_task(translated, goal=goal)
        read_facts([*beliefs, *(text for text in numbers if "\n" not in text)], translated)
    except InputError as error:
        cause = f"its translation would not do: {error.problems[0].cause}"
        raise refuse(Place(domain.place.source), cause) from None
    return texts


def _fact_texts(facts: Sequence[Atom]) -> list[str]:
    """A text for each fact, or one for all of a predicate that has many. YAML is slow over long lists."""
    distinct = dict.fromkeys(facts)
    counts = Counter(fact.name for fact in distinct)
    blocks: dict[str, list[str]] = defaultdict(list)
    texts = []
    for fact in distinct:
        if counts[fact.name] < _LEAST_IN_BLOCK:
            texts.append(str(fact))
        else:
            blocks[fact.name].append(f"{fact}\n")
    return texts + ["".join(lines) for lines in blocks.values()]


def _name_of(domain: Form) -> str:
    title = items(domain)[1]  # (domain NAME)
    return word(items(title)[1])


def _costs(domain: Form, problem: Form, vocabulary: Vocabulary) -> set[str]:
    """The functions that only add up what a plan costs: actions increase them, and nothing reads them."""
    metric = sections(problem, ":metric")
    minimized = (
        set().union(*map(words, metric)) if metric and word(metric[0]) == "minimize" else set()
    )
    used = [form for form in items(domain) if head(form) in (":derived", *_ACTIONS)]
    read = {name for form in [*used, *sections(problem, ":goal")] for name in _read_in(form)}
    return (minimized | {TOTAL_COST}).intersection(vocabulary.functions) - read


def _read_in(form: Form) -> set[str]:
    """The words in a form, but for what it increases."""
    if isinstance(form, Word):
        return {word(form)}
    parts = form.items[2:] if head(form) == "increase" else form.items
    return set().union(*map(_read_in, parts))


def _check_sections(definition: Form, known: Collection[str], problems: list[Problem]) -> None:
    for section in items(definition)[1:]:
        if head(section) not in known:
            problems += unsupported(section).problems


def _read_init(
    problem: Form, vocabulary: Vocabulary, values: Values, problems: list[Problem]
) -> list[Atom]:
    """The facts that hold at first. A function that is written with no parentheses joins the `values`."""
    facts = []
    for form in sections(problem, ":init"):
        with noting(problems):
            match items(form):
                case (Word("="), Word() as function, value) if (
                    word(function) in vocabulary.functions
                ):
                    values[word(function)] = {(): phrases.number(value)}
                case (_, Word(), Group()) if head(form) == "at":
                    raise unsupported(form, "timed initial literals")
                case _ if head(form) == "=":
                    raise unsupported(form, "values that are no plain numbers")
                case _:
                    found, holds = literal(form)
                    if holds:
                        vocabulary.check_declared(form)
                        facts.append(vocabulary.predicate(found))
    return facts


def _read_definitions(
    domain: Form, concepts: Concepts, costs: Collection[str], problems: list[Problem]
) -> list[str]:
    """The skills' texts. The derived predicates come first, since it matters to skills what those read."""
    skills = []
    for form in sorted(items(domain), key=lambda form: head(form) != ":derived"):
        with noting(problems):
            if head(form) == ":derived":
                concepts.derive(form)
            elif head(form) in _ACTIONS:
                skills.append(skill_definition(form, concepts, costs))
    return skills


def _read_goal(problem: Form, concepts: Concepts, problems: list[Problem]) -> list[str]:
    texts = []
    for part in [part for form in sections(problem, ":goal") for part in conjuncts(form)]:
        with noting(problems):
            texts.append(_as_goal(part, concepts))
    return list(dict.fromkeys(texts))


def _as_goal(form: Form, concepts: Concepts) -> str:
    """A task takes `and`, `or`, `not` and comparisons. Anything else gets a concept."""
    if head(form) in ("and", "or", "not") and len(items(form)) > 1:
        return (
            f"({' '.join([head(form), *(_as_goal(part, concepts) for part in items(form)[1:])])})"
        )
    body = Conjunction()
    concepts.add(form, True, body, {}, "goal")
    parts = [*body.literals, *map(str, body.tests)]
    if len(parts) == 1 and (body.literals or lookups(*body.tests)):
        return parts[0]
    return str(concepts.any_of([body], {}, "goal-condition"))


def _note_on_metric(problem: Form, costs: Collection[str]) -> str:
    metric = [word(form) for form in sections(problem, ":metric")]
    is_kept = metric[:1] == ["minimize"] and metric[-1].strip("()") in ("total-time", *costs)
    if not metric or is_kept:
        return ""
    return f"# The metric `{' '.join(metric)}` is not kept. Plans aim at the least time.\n"


def _write_domain(name: str, concepts: Concepts, skills: list[str]) -> str:
    vocabulary = concepts.vocabulary
    remembered = [
        f"({concept} ({' '.join(parameters)}) :remembered true)"
        for concept, parameters in vocabulary.remembered.items()
    ]
    quantities = [
        f"({quantity} ({' '.join(parameters)}) :remembered true :value none)"
        for quantity, parameters in vocabulary.quantities.items()
    ]
    parts = [
        f"; From the PDDL domain {name}.",
        ";;; Predicates and types. To have one perceived, write its :percepts and :tests in place of\n"
        ";;; `:remembered true`, and take its facts out of the world or the config.",
        "\n".join(remembered),
    ]
    if quantities:
        parts += [
            ";;; Functions. To have one perceived, write its :percepts and its :value.",
            "\n".join(quantities),
        ]
    for title, texts in (
        ("Derived predicates, and parts of conditions.", concepts.definitions),
        ("Actions.", skills),
    ):
        if texts:
            parts += [f";;; {title}", *texts]
    return "\n\n".join(parts) + "\n"


def _write_world(goal: Sequence[str], facts: Sequence[str]) -> str:
    """The facts come last, so that more can be added."""
    world: dict[str, object] = {"domain": DOMAIN_FILE}
    if goal:
        world["goal"] = goal
    text = yaml.safe_dump(world, sort_keys=False, width=1000)
    return f"{text}facts:\n{yaml.safe_dump(facts, width=1000) if facts else ''}"
