import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

from icarus_ros.perception import pairing
from icarus_ros.perception.detection_rows import Detections


def detections_at(places, identities):
    count = len(places)
    return Detections(np.empty(count, object), identities, places, places, np.zeros(count), True)


@pytest.mark.parametrize("counts", [(1, 9), (9, 1), (5, 30), (30, 5), (80, 70)], ids=str)
def test_the_pairs_are_as_many_and_as_near_as_one_large_assignment_gives(counts):
    for seed in range(20):
        rng = np.random.default_rng(seed)
        known, found = (rng.uniform(0, 1, (count, 3)) for count in counts)
        classes, found_classes = (rng.choice(["a", "b"], count).astype(object) for count in counts)
        reaches = rng.uniform(0, 0.5, len(known))
        costs = np.linalg.norm(known[:, None] - found, axis=2)
        costs[(costs > reaches[:, None]) | (classes[:, None] != found_classes)] = 1e6
        expected = [
            pair for pair in zip(*linear_sum_assignment(costs), strict=True) if costs[pair] < 1e6
        ]
        paired = pairing.pair(known, classes, reaches, detections_at(found, found_classes))
        assert list(zip(*paired, strict=True)) == expected


def test_objects_with_names_need_no_solver_even_if_they_are_reported_twice(monkeypatch):
    monkeypatch.delattr(pairing, "solver")
    names = np.array(["a", "b"], dtype=object)
    found = np.array([[0.2, 0, 0], [0.1, 0, 0], [0.3, 0, 0], [0.4, 0, 0]])
    _, items = pairing.pair(
        np.zeros((2, 3)), names, np.ones(2), detections_at(found, names.repeat(2))
    )
    assert items.tolist() == [1, 2]
