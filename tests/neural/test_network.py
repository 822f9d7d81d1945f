import numpy as np
import pytest

from app.neural.network import Network

NETWORKS = [
    Network(3, 4, 2, activation, skip)
    for activation in ("tanh", "sigmoid")
    for skip in (False, True)
]


@pytest.mark.parametrize("population", [(), (3,), (2, 3)])
@pytest.mark.parametrize("network", NETWORKS, ids=repr)
def test_back_propagation_matches_numerical_gradients(network, population):
    rng = np.random.default_rng(0)
    weights = rng.normal(size=(*population, network.size))
    x, wanted = rng.normal(size=(7, 3)), rng.normal(size=(7, 2))

    def loss(weights):
        return 0.5 * ((network.predict(weights, x) - wanted) ** 2).sum(axis=(-2, -1))

    nudges = 1e-6 * np.eye(network.size)
    numerical = np.stack([(loss(weights + h) - loss(weights - h)) / 2e-6 for h in nudges], axis=-1)
    y, activity = network.forward(weights, x)
    assert network.backward(weights, x, activity, y - wanted) == pytest.approx(numerical, abs=1e-6)


@pytest.mark.parametrize("network", NETWORKS, ids=repr)
def test_a_population_gives_what_its_members_give_alone(network):
    rng = np.random.default_rng(1)
    weights, batches = rng.normal(size=(5, network.size)), rng.normal(size=(5, 7, 3))
    alone = [network.predict(member, x) for member, x in zip(weights, batches, strict=True)]
    assert network.predict(weights, batches) == pytest.approx(np.array(alone))


def test_a_sigmoid_unit_is_the_logistic_function_and_cannot_overflow():
    network, weights = Network(1, 1, 1, "sigmoid"), np.array([1.0, 0, 1, 0])
    y = network.predict(weights, np.array([[-1e9], [0], [np.log(3)], [1e9]]))
    assert y.ravel() == pytest.approx([0, 0.5, 0.75, 1])


def test_the_skip_is_a_straight_line():
    network = Network(2, 3, 1, skip=True)
    weights = np.zeros(network.size)
    network.layers(weights).skip[:, 0] = 2, -1
    assert network.predict(weights, np.array([[100.0, 30]])) == 170


def test_single_precision_stays_single():
    network = Network(3, 4, 2, "sigmoid", skip=True)
    weights = network.initial(np.random.default_rng(0), 2).astype(np.float32)
    x = np.ones((5, 3), np.float32)
    y, activity = network.forward(weights, x)
    assert y.dtype == network.backward(weights, x, activity, y).dtype == np.float32
