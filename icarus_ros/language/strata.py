"""Orders derived concepts for inference, and finds recursion."""

from collections.abc import Iterator, Mapping

from icarus_ros.errors import Problem
from icarus_ros.language.graphs import mutual_groups
from icarus_ros.language.model import Concept, Skill


def stratify(concepts: Mapping[str, Concept]) -> tuple[tuple[str, ...], ...]:
    """Groups of mutually recursive derived concepts, each after the groups that it reads."""
    readers: dict[str, list[str]] = {name: [] for name in concepts if concepts[name].derived}
    for name in readers:
        for read in concepts[name].reads:
            if read in readers:
                readers[read].append(name)
    return tuple(tuple(sorted(group)) for group in mutual_groups(readers))


def recursive_skills(skills: Mapping[str, Skill]) -> frozenset[str]:
    """The skills that can come to call themselves."""
    calls = {
        skill.name: [
            call.name
            for decomposition in skill.decompositions
            for call in decomposition.subskills
            if call.name in skills
        ]
        for skill in skills.values()
    }
    recursive = {name for name, called in calls.items() if name in called}
    for group in mutual_groups(calls):
        if len(group) > 1:
            recursive |= group
    return frozenset(recursive)


def check_negation(
    concepts: Mapping[str, Concept], strata: tuple[tuple[str, ...], ...]
) -> Iterator[Problem]:
    """A concept that depends on its own absence has no meaning."""
    for stratum in map(set, strata):
        clauses = [clause for name in stratum for clause in concepts[name].clauses]
        for clause in clauses:
            for literal in clause.body.negatives:
                if literal.name in stratum:
                    yield Problem(
                        literal.place,
                        f"recursion through negation: '{clause.name}' needs '{literal.name}' to be "
                        f"false, but '{literal.name}' depends on '{clause.name}'",
                    )
