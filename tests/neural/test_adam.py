import numpy as np
import pytest

from app.neural.adam import adam
from app.neural.network import Network


def test_it_finds_the_bottom_of_a_badly_scaled_bowl_and_leaves_the_start_alone():
    start, bottom, steepness = np.zeros(3), np.array([1, -2, 3]), np.array([1e-3, 1, 1e3])
    found = adam(start, lambda weights: steepness * (weights - bottom), steps=500, rate=0.1)
    assert found == pytest.approx(bottom, abs=1e-3)
    assert not start.any()


def test_the_first_step_is_as_long_as_the_rate():
    moved = adam(np.zeros(2), lambda _: np.array([500.0, -0.01]), steps=1, rate=0.1)
    assert moved == pytest.approx([-0.1, 0.1], rel=1e-4)


def test_it_teaches_a_network_what_no_straight_line_can_fit():
    network = Network(2, 6, 1)
    x, wanted = np.array([[0.0, 0], [0, 1], [1, 0], [1, 1]]), np.array([[0.0], [1], [1], [0]])

    def gradient(weights):
        y, activity = network.forward(weights, x)
        return network.backward(weights, x, activity, y - wanted)

    weights = adam(network.initial(np.random.default_rng(0)), gradient, steps=500, rate=0.05)
    assert network.predict(weights, x) == pytest.approx(wanted, abs=0.01)
