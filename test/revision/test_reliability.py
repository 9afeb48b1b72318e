import numpy as np
import pytest

from icarus_ros.revision.reliability import chances, likeliest_noise


def looks(rng, before, after, noise):
    seen = (np.array([before, after]) != (rng.random((2, len(before))) < noise)).astype(int)
    return tuple(np.bincount(2 * seen[0] + seen[1], minlength=4))


@pytest.mark.parametrize("noise", [0.02, 0.1, 0.2])
def test_the_noise_is_recovered_and_effects_are_told_from_it(noise):
    rng = np.random.default_rng(0)
    never = np.zeros(200, bool)
    always = np.ones(200, bool)
    mixed = rng.random(200) < 0.5
    untouched = [looks(rng, each, each, noise) for each in [never, always, mixed] * 5]
    added = looks(rng, never, always, noise)
    deleted = looks(rng, mixed, never, noise)
    assert likeliest_noise([*untouched, added, deleted]) == noise
    assert chances(added, True, noise)[0] > 0.9
    assert chances(deleted, False, noise)[0] > 0.5
    assert chances(deleted, True, noise)[1] > 0.99
    assert max(chances(each, v, noise)[0] for each in untouched for v in (True, False)) < 0.1
    assert max(chances(looks(rng, never, mixed, noise), True, noise)) < 0.1
