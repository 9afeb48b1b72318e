"""The searches of graphs that every agent needs. networkx takes too long to import for these few."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from typing import TypeVar

Vertex = TypeVar("Vertex", bound=Hashable)


def mutual_groups(successors: Mapping[Vertex, Sequence[Vertex]]) -> list[set[Vertex]]:
    """The strongly connected components: the groups whose members all lead to one another.

    A group comes before those that it leads to. Every successor must be a key too.
    """
    predecessors: dict[Vertex, list[Vertex]] = {vertex: [] for vertex in successors}
    for vertex, following in successors.items():
        for successor in following:
            predecessors[successor].append(vertex)

    # Kosaraju's algorithm: the vertex that a search finishes last is in a group that no other leads to.
    seen: set[Vertex] = set()
    finished = [vertex for start in successors for vertex in _search(start, successors, seen)]
    grouped: set[Vertex] = set()
    groups = (set(_search(start, predecessors, grouped)) for start in reversed(finished))
    return [group for group in groups if group]


def sharing_groups(uses: Sequence[Iterable[Hashable]]) -> list[set[int]]:
    """The indices of `uses`, in groups that share nothing. The groups go by their first indices."""
    neighbours: dict[int, list[int]] = {index: [] for index in range(len(uses))}
    first_user: dict[Hashable, int] = {}
    for index, used in enumerate(uses):
        for thing in used:
            first = first_user.setdefault(thing, index)
            neighbours[first].append(index)
            neighbours[index].append(first)
    seen: set[int] = set()
    groups = (set(_search(index, neighbours, seen)) for index in neighbours)
    return [group for group in groups if group]


def find_ring(links: Iterable[Sequence[Vertex]]) -> list[tuple[Vertex, Vertex]]:
    """Some of the links, which lead from a vertex back to itself. Empty if there are none such."""
    sorter: TopologicalSorter[Vertex] = TopologicalSorter()
    for start, end in links:
        sorter.add(end, start)
    try:
        sorter.prepare()
    except CycleError as error:
        _, vertices = error.args
        return list(pairwise(vertices))
    return []


def _search(
    start: Vertex, successors: Mapping[Vertex, Sequence[Vertex]], seen: set[Vertex]
) -> list[Vertex]:
    """The vertices not yet `seen` that `start` leads to, as a depth-first search finishes them."""
    if start in seen:
        return []
    seen.add(start)
    finished = []
    path = [(start, iter(successors[start]))]
    while path:
        vertex, untried = path[-1]
        for successor in untried:
            if successor not in seen:
                seen.add(successor)
                path.append((successor, iter(successors[successor])))
                break
        else:
            path.pop()
            finished.append(vertex)
    return finished
