import numpy as np
import pytest

from app.neural.evolution import ga, mea
from app.neural.network import Network

pytestmark = [
    pytest.mark.parametrize("search", [ga, mea]),
    pytest.mark.parametrize("seed", range(3)),
]


def test_it_finds_the_optimum_among_many_dips(search, seed):
    rng, optimum = np.random.default_rng(seed), np.array([0.7, -1.3])

    def rastrigin(points):
        away = points - optimum
        return (away**2 + 1 - np.cos(2 * np.pi * away)).sum(-1)

    best, curve = search(rastrigin, lambda count: rng.uniform(-3, 3, (count, 2)), rng)
    assert best == pytest.approx(optimum, abs=0.02)
    assert curve[-1] == rastrigin(best)
    assert curve == sorted(curve, reverse=True)


def test_it_beats_as_many_random_draws_and_scores_populations_whole(search, seed):
    rng, network, scored = np.random.default_rng(seed), Network(4, 8, 1), []
    x = rng.uniform(-1, 1, (30, 4))
    y = x[:, :1] * x[:, 1:2] + 0.5 * x[:, 2:3]

    def loss(population):
        scored.append(len(population))
        return np.mean((network.predict(population, x) - y) ** 2, axis=(1, 2))

    _, curve = search(loss, lambda count: network.initial(rng, count), rng)
    assert min(scored) >= 10
    assert curve[-1] < loss(network.initial(rng, sum(scored))).min()
