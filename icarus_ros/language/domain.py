"""Reads a domain: the reader, then the grammar, then the checks."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import islice
from pathlib import Path

from icarus_ros.errors import InputError, Place, Problem, refuse
from icarus_ros.language.checks import (
    Arities,
    check_clause,
    check_clears,
    check_decomposition,
    check_learned,
    check_on_failure,
    check_waits,
)
from icarus_ros.language.declarations import Declarations, is_declaration
from icarus_ros.language.dialects import refuse_other_dialect
from icarus_ros.language.fields import noting
from icarus_ros.language.grammar import declared_quantity, parse_definition, parse_head
from icarus_ros.language.guards import with_outer_guards
from icarus_ros.language.hands import hand_kinds, with_handles
from icarus_ros.language.model import (
    QUANTITY,
    Clause,
    Concept,
    Decomposition,
    Domain,
    Skill,
    arities_of,
)
from icarus_ros.language.reader import Form, read_forms
from icarus_ros.language.strata import check_negation, stratify
from icarus_ros.language.text import read_text
from icarus_ros.language.together import with_named_groups

MAX_DEFINITIONS = 2000
MAX_PROBLEMS = 100


def load_domain(path: Path) -> Domain:
    """Read and check a domain file."""
    return parse_domain(read_text(path), str(path))


def parse_domain(text: str, source: str = "<domain>") -> Domain:
    """Check the text of a domain. Raises `InputError` with all its problems."""
    domain, problems = examine_domain(text, source)
    if problems:
        raise InputError(*problems)
    return domain


def examine_domain(text: str, source: str) -> tuple[Domain, list[Problem]]:
    """A domain's problems, and as much of it as could be read. With any, it is not fit to run.

    Raises `InputError` only if the text cannot be split into definitions.
    """
    forms = _read(text, source)
    problems: list[Problem] = []
    definitions, broken = _parse([form for form in forms if not is_declaration(form)], problems)
    concepts = _gather_concepts(definitions)
    skills = with_outer_guards(_gather_skills(definitions, concepts))
    strata = stratify(concepts)

    # A broken definition still declares its name, so that its uses are not reported as well.
    concept_arities = broken | arities_of(concepts)
    skill_arities = broken | {name: skill.arity for name, skill in skills.items()}
    primitive = dict.fromkeys(broken, True)
    for name, skill in skills.items():
        primitive[name] = any(decomposition.action for decomposition in skill.decompositions)

    room = max(0, MAX_PROBLEMS - len(problems))
    problems += islice(_check_each(definitions, concept_arities, skill_arities), room)
    problems += _check_agreement(definitions)
    problems += check_negation(concepts, strata)
    declared = Declarations()
    for form in filter(is_declaration, forms):
        with noting(problems):
            declared.add(form, concept_arities, primitive)

    domain = Domain(
        concepts=concepts,
        skills=skills,
        strata=strata,
        interchangeable=frozenset(declared.interchangeable),
        text=text,
        source=source,
        never=tuple(declared.never),
        acyclic=frozenset(declared.acyclic),
        plan_with=tuple(declared.plan_with),
    )
    domain = replace(domain, own_kinds=hand_kinds(domain))
    return domain, [
        *problems,
        *check_clears(domain),
        *check_on_failure(domain),
        *check_waits(domain),
        *check_learned(domain),
    ]


def _read(text: str, source: str) -> list[Form]:
    """The top-level forms, if there are neither none nor too many, and they are in our dialect."""
    forms = read_forms(text, Place(source))
    if not forms:
        raise refuse(Place(source), "the domain defines no concept and no skill")
    if len(forms) > MAX_DEFINITIONS:
        cause = f"over the limit of {MAX_DEFINITIONS} definitions"
        raise refuse(forms[MAX_DEFINITIONS].place, cause)
    refuse_other_dialect(forms)
    return forms


def _parse(
    forms: list[Form], problems: list[Problem]
) -> tuple[dict[Clause | Decomposition, bool], dict[str, int]]:
    """The definitions, each with whether it is whole, and the arities of those that do not parse."""
    definitions: dict[Clause | Decomposition, bool] = {}
    broken = {}
    groups: Counter[str] = Counter()
    quantities = {}
    for form in forms:
        with noting(problems):
            quantity = declared_quantity(form)
            if quantity:
                quantities[quantity.name] = quantity
    for form in forms:
        with noting(problems):
            name, parameters, _ = parse_head(form)
            try:
                definition, whole = parse_definition(form, problems, quantities)
                if isinstance(definition, Clause):
                    definitions[definition] = whole
                else:
                    definitions |= dict.fromkeys(with_named_groups(definition, groups), whole)
            except InputError:
                broken[name] = QUANTITY if name in quantities else len(parameters)
                raise
    return definitions, broken


def _gather_concepts(definitions: Iterable[Clause | Decomposition]) -> dict[str, Concept]:
    clauses: dict[str, list[Clause]] = defaultdict(list)
    for definition in definitions:
        if isinstance(definition, Clause):
            clauses[definition.name].append(definition)
    return {name: Concept(name, tuple(group)) for name, group in clauses.items()}


def _gather_skills(
    definitions: Iterable[Clause | Decomposition], concepts: Mapping[str, Concept]
) -> dict[str, Skill]:
    decompositions: dict[str, list[Decomposition]] = defaultdict(list)
    for definition in definitions:
        if isinstance(definition, Decomposition):
            decompositions[definition.name].append(with_handles(definition, concepts))
    return {name: Skill(name, tuple(group)) for name, group in decompositions.items()}


def _check_each(
    definitions: Mapping[Clause | Decomposition, bool], concepts: Arities, skills: Arities
) -> Iterator[Problem]:
    for definition, whole in definitions.items():
        if isinstance(definition, Clause):
            yield from check_clause(definition, concepts, whole)
        else:
            yield from check_decomposition(definition, concepts, skills, whole)


def _check_agreement(definitions: Iterable[Clause | Decomposition]) -> Iterator[Problem]:
    """Definitions of one name must agree, and no two may share their experience."""
    first_by_name: dict[tuple[type, str], Clause | Decomposition] = {}
    first_by_key: dict[str, Decomposition] = {}
    for definition in definitions:
        first = first_by_name.setdefault((type(definition), definition.name), definition)
        if len(first.parameters) != len(definition.parameters):
            yield Problem(
                definition.place,
                f"'{first.name}' has {len(definition.parameters)} parameters here "
                f"but {len(first.parameters)} on line {first.place.line}",
            )
        if first is not definition and (_is_remembered(first) or _is_remembered(definition)):
            cause = f"'{first.name}' is remembered, so it has one definition"
            yield Problem(definition.place, f"{cause}; see line {first.place.line}")
        elif first is not definition and (_is_quantity(first) or _is_quantity(definition)):
            cause = f"'{first.name}' is a quantity, so it has one definition"
            yield Problem(definition.place, f"{cause}; see line {first.place.line}")
        if isinstance(definition, Decomposition) and definition.action:
            twin = first_by_key.setdefault(definition.key, definition)
            if twin is not definition:
                yield Problem(
                    definition.place,
                    f"experience could not tell this '{twin.name}' from the one on line "
                    f"{twin.place.line}; remove one, or give each its own :id",
                )


def _is_remembered(definition: Clause | Decomposition) -> bool:
    return isinstance(definition, Clause) and definition.remembered


def _is_quantity(definition: Clause | Decomposition) -> bool:
    return isinstance(definition, Clause) and definition.value is not None
