"""The bindings of a goal's variables that `:never` and `:acyclic` allow, as a formula.

`cognition/value/prohibitions.py` judges one binding at a time. A planner needs them all beforehand.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations, product

from icarus_ros.language.expressions import Variable, variables
from icarus_ros.language.graphs import find_ring
from icarus_ros.language.model import Domain, Literal, Term
from icarus_ros.planning.problem import Formula, equal, every, negated, some

Pair = tuple[Term, Term]


def allowed_bindings(asked: Sequence[Literal], domain: Domain) -> list[Formula]:
    """Conditions on the variables of the `asked` literals, all of which a binding must meet."""
    found: list[Formula] = []
    for never in domain.never:
        found += _against_never(never, asked, {}, [])
    for concept in sorted(domain.acyclic):
        found += _against_rings([literal for literal in asked if literal.name == concept])
    return list(dict.fromkeys(found))


def _against_never(
    never: Sequence[Literal],
    asked: Sequence[Literal],
    values: Mapping[Variable, Term],
    same: Sequence[Pair],
) -> Iterator[Formula]:
    """One condition for each way in which asked literals could be those of a `:never`.

    Its earlier literals gave `values` to its variables, provided that some pairs are the `same`.
    """
    if not never:
        distinct = list(combinations(values.values(), 2))
        if all(first != second for first, second in distinct):
            merged = [equal(*pair) for pair in distinct if _may_be_same(pair)]
            yield some([*map(negated, _equalities(same)), *merged])
        return
    forbidden, *rest = never
    for literal in asked:
        if literal.name != forbidden.name:
            continue
        extended = dict(values)
        pairs: list[Pair] = []
        for own, term in zip(forbidden.terms, literal.terms, strict=True):
            value = extended.setdefault(own, term) if isinstance(own, Variable) else own
            pairs.append((value, term))
        if all(map(_may_be_same, pairs)):
            yield from _against_never(rest, asked, extended, [*same, *pairs])


def _against_rings(links: Sequence[Literal]) -> Iterator[Formula]:
    """One condition for each order in which the links that have variables could form a ring."""
    fixed = [link.terms for link in links if not variables(*link.terms)]
    if find_ring(fixed):
        yield some([])  # No binding will do.
    open_links = [link for link in links if variables(*link.terms)]
    if not open_links:
        return
    import networkx  # It is slow to load, and few goals come this far. A node's planner is a fork.

    paths = sorted(networkx.transitive_closure(networkx.DiGraph(fixed)).edges)
    graph = networkx.DiGraph()
    for first, second in product(open_links, repeat=2):
        _, end = first.terms
        start, _ = second.terms
        # One link leads to another directly, or along a path of links without variables.
        ways = [[(end, start)]]
        ways += [[(end, near), (start, far)] for near, far in paths]
        possible = [every(_equalities(way)) for way in ways if all(map(_may_be_same, way))]
        if possible:
            graph.add_edge(first, second, joined=some(possible))
    for ring in networkx.simple_cycles(graph):
        edges = zip(ring, [*ring[1:], ring[0]], strict=True)
        yield negated(every(graph.edges[edge]["joined"] for edge in edges))


def _may_be_same(pair: Pair) -> bool:
    first, second = pair
    return first == second or bool(variables(first, second))


def _equalities(pairs: Sequence[Pair]) -> list[Formula]:
    return [equal(first, second) for first, second in pairs if first != second]
