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
    """Those that can come to call themselves."""
    calls = [
        (w.name, c.name)
        for skill in skills.values()
        for w in skill.decompositions
        for c in w.subskills
    ]
    loops = [
        group
        for group in networkx.strongly_connected_components(networkx.DiGraph(calls))
        if len(group) > 1
    ]
    return frozenset(caller for caller, called in calls if caller == called).union(*loops)


def check_negation(
    concepts: Mapping[str, Concept], strata: tuple[tuple[str, ...], ...]
) -> Iterator[Problem]:
    """A concept that depends on its own absence has no meaning."""
    for stratum in map(set, strata):
        for clause in (clause for name in stratum for clause in concepts[name].clauses):
            for literal in clause.body.negatives:
                if literal.name in stratum:
                    yield Problem(
                        literal.place,
                        f"recursion through negation: '{clause.name}' needs '{literal.name}' to be "
                        f"false, but '{literal.name}' depends on '{clause.name}'",
                    )
