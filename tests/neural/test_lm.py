import numpy as np
import pytest
from scipy.optimize import approx_fprime, least_squares

from app.neural.lm import jacobian, lm
from app.neural.network import Network


@pytest.mark.parametrize("network", [Network(3, 4, 2), Network(3, 2, 1, "sigmoid", skip=True)])
def test_the_jacobian_matches_finite_differences(network):
    rng = np.random.default_rng(0)
    weights, x = rng.normal(size=network.size), rng.normal(size=(5, 3))
    expected = approx_fprime(weights, lambda w: network.predict(w, x).ravel())
    assert jacobian(network, weights, x) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("outputs", [1, 2])
def test_it_finds_the_minimum_that_scipy_finds(outputs):
    rng, network = np.random.default_rng(1), Network(2, 2, outputs)
    truth, x = rng.normal(size=network.size), rng.normal(size=(80, 2))
    y = network.predict(truth, x) + rng.normal(0, 0.01, (80, outputs))
    start = truth + rng.normal(0, 0.3, network.size)
    weights, curve = lm(network, start, x, y, epochs=200, goal=0)
    theirs = least_squares(lambda w: (network.predict(w, x) - y).ravel(), start, method="lm")
    assert curve[-1] == pytest.approx(np.mean(theirs.fun**2), rel=1e-5)
    assert weights == pytest.approx(theirs.x, abs=0.01)
    assert curve == sorted(curve, reverse=True)


def test_it_stops_at_the_goal_or_the_last_epoch_with_fewer_rows_than_weights():
    rng, network = np.random.default_rng(2), Network(3, 12, 1)
    start, x, y = network.initial(rng), rng.normal(size=(9, 3)), rng.normal(size=(9, 1))
    _, curve = lm(network, start, x, y, epochs=500, goal=1e-6)
    assert curve[-1] <= 1e-6 < curve[-2]
    assert len(lm(network, start, x, y, epochs=2, goal=0)[1]) == 3
