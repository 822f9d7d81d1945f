"""Fit the network and the correction together, to the pinball loss of p10, the median and p90."""

from typing import NamedTuple, Self

import numpy as np

from app.neural.adam import adam
from app.neural.network import Network

MEMBERS, HIDDEN, BATCH = 4, 16, 256
LEVELS = np.array([0.5, 0.1, 0.9], np.float32)
BAND = 1.6  # half of it, in mean absolute errors, if errors are normal


class Table(NamedTuple):
    """By row. Inputs and terms are in spreads, so that one setting suits zones of any size."""

    usual: np.ndarray
    spread: np.ndarray
    inputs: np.ndarray
    terms: np.ndarray

    def rows(self, chosen: np.ndarray) -> Self:
        return type(self)(*(column[chosen] for column in self))


def quantiles(weights: np.ndarray, inputs: np.ndarray) -> np.ndarray:
    """The median's offset from the usual flow, and the band below and above it, in spreads."""
    y = _network(inputs).predict(weights.astype(np.float32), inputs).mean(0, dtype=float).T
    return np.vstack([y[0], _width(y[1:])])


def fit(
    table: Table,
    actual: np.ndarray,
    days: float,
    rng: np.random.Generator,
    *,
    steps: int,
    start: tuple[np.ndarray, np.ndarray] | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """Return the members' weights and the correction's coefficients. Rows come in random order."""
    network = _network(table.inputs)
    if start is None:
        start = network.initial(rng, MEMBERS), np.zeros(table.terms.shape[1])
        network.layers(start[0]).output[...] *= 0.1
    first = np.hstack([start[0], np.tile(start[1], (MEMBERS, 1))]).astype(np.float32)

    order = np.resize(np.arange(len(actual)), (max(len(actual) // BATCH, 1), BATCH))
    inputs, terms = table.inputs[order], table.terms[order]
    wanted = ((actual - table.usual) / table.spread).astype(np.float32)[order, None]
    weight = (table.spread / table.spread.mean() / BATCH).astype(np.float32)[order, None]
    decay = np.float32(0.3 / days)

    def gradient(both: np.ndarray) -> np.ndarray:
        weights, coefficients = both[:, : network.size], both[:, network.size :, None]
        batch = rng.integers(len(order), size=MEMBERS)
        x, z = inputs[batch], terms[batch]
        y, activity = network.forward(weights, x)
        reach = _width(y) * np.array([0, -1, 1], np.float32)
        miss = wanted[batch] - (y[..., :1] + z @ coefficients)
        by_quantile = ((miss < reach) - LEVELS) * weight[batch]
        by_output = by_quantile * reach
        by_output[..., 0] = by_median = by_quantile @ np.ones(3, np.float32)
        slope = network.backward(weights, x, activity, by_output)
        return np.hstack([slope, (by_median[:, None] @ z)[:, 0]]) + decay * both

    both = adam(first, gradient, steps=steps, rate=0.01).astype(float)
    return both[:, : network.size], both[:, network.size :].mean(0)


def _network(inputs: np.ndarray) -> Network:
    return Network(inputs.shape[1], HIDDEN, len(LEVELS), skip=True)


def _width(output: np.ndarray) -> np.ndarray:
    return BAND * np.exp(np.minimum(output, 3))
