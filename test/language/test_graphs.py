"""Our graph searches against networkx."""

import random

import networkx

from icarus_ros.language.graphs import find_ring, mutual_groups, sharing_groups


def test_mutual_groups_are_the_strongly_connected_components_in_order():
    for seed in range(200):
        graph = networkx.gnp_random_graph(seed % 12, 0.15, seed, directed=True)
        groups = mutual_groups(networkx.to_dict_of_lists(graph))
        expected = networkx.strongly_connected_components(graph)
        assert sorted(map(sorted, groups)) == sorted(map(sorted, expected))
        place = {vertex: index for index, group in enumerate(groups) for vertex in group}
        assert all(place[start] <= place[end] for start, end in graph.edges)


def test_a_ring_is_found_wherever_there_is_one():
    for seed in range(200):
        graph = networkx.gnp_random_graph(seed % 12, 0.15, seed, directed=True)
        ring = find_ring(graph.edges)
        assert bool(ring) != networkx.is_directed_acyclic_graph(graph)
        assert set(ring) <= set(graph.edges)
        assert sorted(start for start, _ in ring) == sorted(end for _, end in ring)
    assert find_ring([("a", "a")]) == [("a", "a")]


def test_a_long_chain_needs_no_deep_recursion():
    chain = {number: [(number + 1) % 5000] for number in range(5000)}
    assert mutual_groups(chain) == [set(chain)]


def test_sharing_groups_are_the_connected_components_in_order():
    rng = random.Random(0)
    for _ in range(200):
        uses = [rng.sample("abcdefghij", rng.randrange(3)) for _ in range(rng.randrange(8))]
        graph = networkx.Graph()
        for index, used in enumerate(uses):
            networkx.add_star(graph, [index, *used])
        expected = [group & set(range(8)) for group in networkx.connected_components(graph)]
        assert sharing_groups(uses) == expected
