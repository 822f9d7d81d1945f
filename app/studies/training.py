"""Start and train the network as a recipe says, once for each seed."""

from dataclasses import dataclass

import numpy as np

from app.core.errors import TooLarge
from app.neural.adam import adam
from app.neural.ga import ga
from app.neural.lm import lm
from app.neural.mea import mea
from app.neural.network import Network
from app.studies.recipes import Recipe

RATE = 0.03
HIDDEN_CHOICES = 10  # the GA tries sqrt(inputs + outputs) + 1 to 10 units
MOST_LM_CELLS = 500_000


@dataclass(frozen=True)
class Trained:
    """All but the network have an entry for each seed. Curves are mean squared errors."""

    network: Network
    weights: np.ndarray
    search_curves: list[list[float]]
    training_curves: list[list[float]]

    @property
    def hidden_sizes(self) -> list[int]:
        return self.network.layers(self.weights).output.any(-1).sum(-1).tolist()


def train(
    recipe: Recipe, x: np.ndarray, y: np.ndarray, recency: np.ndarray, seeds: range
) -> Trained:
    inputs, outputs = x.shape[1], y.shape[1]
    hidden = recipe.hidden or round((inputs + outputs) ** 0.5) + HIDDEN_CHOICES
    network = Network(inputs, hidden, outputs, skip=recipe.decay > 0)
    if recipe.train == "lm" and y.size * network.size > MOST_LM_CELLS:
        raise TooLarge(
            f"Levenberg-Marquardt takes up to {MOST_LM_CELLS:,} rows times targets times weights; "
            f"this study has {y.size * network.size:,}. Name fewer factors or targets, "
            "or use --train gradient."
        )
    starts = [search(recipe, network, x, y, np.random.default_rng(seed)) for seed in seeds]
    weights = np.array([start for start, _ in starts])
    if recipe.train == "lm":
        runs = [lm(network, w, x, y, epochs=recipe.epochs, goal=recipe.goal) for w in weights]
        weights, curves = np.array([w for w, _ in runs]), [curve for _, curve in runs]
    else:
        weights, curves = _descend(recipe, network, weights, x, y, recency)
    return Trained(network, weights, [curve for _, curve in starts], curves)


def search(
    recipe: Recipe, network: Network, x: np.ndarray, y: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, list[float]]:
    """Starting weights, and the curve of the search that found them."""
    if recipe.start == "random":
        return network.initial(rng), []

    def express(genes: np.ndarray) -> np.ndarray:
        return genes if recipe.hidden else _sized(network, genes)

    def draw(count: int) -> np.ndarray:
        weights = network.initial(rng, count)
        return weights if recipe.hidden else np.column_stack([weights, rng.random(count)])

    def loss(genes: np.ndarray) -> np.ndarray:
        return np.mean((network.predict(express(genes), x) - y) ** 2, axis=(-2, -1))

    best, curve = (ga if recipe.start == "ga" else mea)(loss, draw, rng)
    return express(best), curve


def _sized(network: Network, genes: np.ndarray) -> np.ndarray:
    """The last gene, from 0 to 1, says how many hidden units to switch off.

    All sizes thus share one array. A tanh unit of all zeros has no gradient, and stays off.
    """
    weights = genes[..., :-1].copy()
    off = np.floor(genes[..., -1:] * HIDDEN_CHOICES).clip(0, HIDDEN_CHOICES - 1)
    on = np.arange(network.hidden) < network.hidden - off
    layers = network.layers(weights)
    layers.hidden[...] *= on[..., None, :]
    layers.hidden_bias[...] *= on[..., None, :]
    layers.output[...] *= on[..., None]
    return weights


def _descend(
    recipe: Recipe,
    network: Network,
    weights: np.ndarray,
    x: np.ndarray,
    y: np.ndarray,
    recency: np.ndarray,
) -> tuple[np.ndarray, list[list[float]]]:
    losses = []

    def gradient(weights: np.ndarray) -> np.ndarray:
        predicted, activity = network.forward(weights, x)
        error = predicted - y
        losses.append(np.square(error).sum((-2, -1)))
        slope = network.backward(weights, x, activity, recency[:, None] * error)
        return slope + recipe.decay * weights

    weights = adam(weights, gradient, steps=recipe.epochs, rate=RATE)
    return weights, (np.array(losses).T / y.size).tolist()
