"""Orders derived concepts for inference, and finds recursion."""

from collections.abc import Iterator, Mapping

import networkx

from icarus_ros.errors import Problem
from icarus_ros.language.model import Concept, Skill


def stratify(concepts: Mapping[str, Concept]) -> tuple[tuple[str, ...], ...]:
    """Groups of mutually recursive derived concepts, each after the groups that it reads."""
    derived = [name for name, concept in concepts.items() if concept.derived]
    graph = networkx.DiGraph()
    graph.add_nodes_from(derived)
    graph.add_edges_from(
        (read, name) for name in derived for read in sorted(concepts[name].reads) if read in graph
    )
    groups = networkx.condensation(graph)
    return tuple(
        tuple(sorted(groups.nodes[group]["members"])) for group in networkx.topological_sort(groups)
    )


def recursive_skills(skills: Mapping[str, Skill]) -> frozenset[str]:
    """The skills that can come to call themselves."""
    calls = networkx.DiGraph()
    for skill in skills.values():
        for decomposition in skill.decompositions:
            calls.add_edges_from((skill.name, call.name) for call in decomposition.subskills)
    recursive = set(networkx.nodes_with_selfloops(calls))
    for group in networkx.strongly_connected_components(calls):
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
