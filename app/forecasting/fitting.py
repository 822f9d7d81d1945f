"""Fit the network and the correction together, to the pinball loss of p10, the median and p90."""

from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np

from app.neural.adam import adam
from app.neural.network import Network

MEMBERS = 4  # networks that are averaged
HIDDEN, BATCH, RATE = 16, 256, 0.01
LEVELS = np.array([0.5, 0.1, 0.9], np.float32)  # the quantiles
SIDES = np.array([0, -1, 1], np.float32)  # on which side of the median each lies
BAND = 1.6  # half of it, in mean absolute errors, if errors are normal
SOFTNESS = 0.15  # spreads over which the loss's corner is rounded, which steadies the descent
# Both fall as the history grows. A cue's plain weight is surer than how that weight varies.
DECAY, PLAIN_DECAY = 17, 0.1
WIDEST = 3  # the log of the most by which the network may widen the band


class Table(NamedTuple):
    """By row. Cues and terms are in spreads, so that one setting suits zones of any size."""

    usual: np.ndarray  # m3/h
    spread: np.ndarray  # m3/h
    inputs: np.ndarray  # of the network
    cues: np.ndarray  # which its outputs weigh
    terms: np.ndarray  # which the correction's coefficients weigh

    def rows(self, chosen: np.ndarray) -> Self:
        return type(self)(*(column[chosen] for column in self))


def quantiles(weights: np.ndarray, table: Table) -> np.ndarray:
    """The median's offset from the usual flow, and the band below and above it, in spreads."""
    y = _network(table).predict(weights.astype(np.float32), table.inputs).mean(0).astype(float)
    return np.vstack([np.vecdot(y[:, 2:], table.cues), _width(y[:, :2].T)])


def fit(
    table: Table,
    actual: np.ndarray,
    days: float,
    steps_a_day: int,
    rng: np.random.Generator,
    *,
    steps: int,
    start: tuple[np.ndarray, np.ndarray] | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """Return the members' weights and the correction's coefficients. Rows come in random order."""
    network = _network(table)
    if start is None:
        start = network.initial(rng, MEMBERS), np.zeros(table.terms.shape[1])
        network.layers(start[0]).output[...] *= 0.1  # to begin near the usual flow
    # A member's parameters are its weights, and then coefficients of its own.
    first = np.hstack([start[0], np.tile(start[1], (MEMBERS, 1))]).astype(np.float32)
    decay = np.full(first.shape[1], DECAY / days / steps_a_day**0.5, np.float32)
    network.layers(decay).output_bias[...] = decay[network.size :] = PLAIN_DECAY / days
    slope = gradient(table, actual, rng)
    fitted = adam(first, lambda both: slope(both) + decay * both, steps=steps, rate=RATE)
    # Only a coefficient's size counts: an error may come back or not, but never turned over.
    weights, coefficients = np.hsplit(fitted.astype(float), [network.size])
    return weights, np.abs(coefficients).mean(0)


def widened(weights: np.ndarray, table: Table, days: float) -> np.ndarray:
    """A band that fits the days learned is too narrow for new ones, above all in the first week."""
    weights = weights.copy()
    factor = 1.01 + 3 * np.exp(-days / 2.8)  # 2.5 after two days, and 1.25 after a week
    _network(table).layers(weights).output_bias[..., :2] += np.log(factor)
    return weights


def gradient(
    table: Table, actual: np.ndarray, rng: np.random.Generator
) -> Callable[[np.ndarray], np.ndarray]:
    """Of the loss in m3/h, on a batch of its own for each member."""
    network = _network(table)
    batches = np.resize(np.arange(len(actual)), (max(len(actual) // BATCH, 1), BATCH))
    inputs, cues, terms = table.inputs[batches], table.cues[batches], table.terms[batches]
    wanted = ((actual - table.usual) / table.spread).astype(np.float32)[batches, None]
    weight = (table.spread / table.spread.mean() / BATCH).astype(np.float32)[batches, None]

    def on_batch(both: np.ndarray) -> np.ndarray:
        weights, coefficients = both[:, : network.size], both[:, network.size :, None]
        batch = rng.integers(len(batches), size=len(both))
        x, cue, term = inputs[batch], cues[batch], terms[batch]
        y, activity = network.forward(weights, x)
        # These are by member, row and quantile.
        reach = _width(y[..., [0, 0, 1]]) * SIDES
        miss = wanted[batch] - np.vecdot(y[..., 2:], cue)[..., None] - term @ np.abs(coefficients)
        under = 0.5 + 0.5 * np.tanh((reach - miss) / SOFTNESS)  # 1: under the quantile
        by_quantile = (under - LEVELS) * weight[batch]
        by_median = by_quantile @ np.ones((3, 1), np.float32)
        by_output = np.concatenate([(by_quantile * reach)[..., 1:], by_median * cue], -1)
        by_weight = network.backward(weights, x, activity, by_output)
        by_coefficient = term.mT @ by_median * np.copysign(1, coefficients)
        return np.hstack([by_weight, by_coefficient[..., 0]])

    return on_batch


def _network(table: Table) -> Network:
    """Its outputs are the band's two sides, and then a weight for each cue."""
    return Network(table.inputs.shape[1], HIDDEN, 2 + table.cues.shape[1])


def _width(output: np.ndarray) -> np.ndarray:
    return BAND * np.exp(np.minimum(output, WIDEST))
