"""The classic method's network: from time of day, day off and heat straight to flow."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from app.core.calendar import SATURDAY
from app.forecasting.days import AHEAD, Days
from app.neural.adam import adam
from app.neural.network import Network

INPUTS = 3
HIDDEN_SIZES = round((INPUTS + 1) ** 0.5) + np.arange(1, 11)
STEPS, BATCH, RATE = 1500, 128, 0.1
MOST_MARKED = 5000  # rows, on which the sizes are compared
STEEP = 10  # a unit's first weight on the time of day


@dataclass(frozen=True)
class Classic:
    weights: np.ndarray
    low: np.ndarray  # of each input, then of the flow
    span: np.ndarray
    hidden: int

    @classmethod
    def fit(cls, days: Days, before: int, rng: np.random.Generator, hidden: int = 0) -> Self:
        """Learn the flows before that position. Without a hidden size, search for one."""
        positions = np.flatnonzero(~np.isnan(days.flow.ravel()[:before]))
        day, step = np.divmod(positions, days.steps)
        table = np.column_stack([_inputs(days, day, step), days.flow[day, step]])
        low = np.nan_to_num(np.fmin.reduce(table))
        span = np.nan_to_num(np.fmax.reduce(table)) - low
        table = _scaled(table, low, span)
        hidden = hidden or _best_size(table, rng)
        _, [weights] = _train(table, np.array([hidden]), rng)
        return cls(weights, low, span, hidden)

    def flows(self, days: Days) -> np.ndarray:
        """By day and step, through the days to be forecast."""
        day, step = np.divmod(np.arange(len(days.roles) * days.steps), days.steps)
        x = _scaled(_inputs(days, day, step), self.low[:INPUTS], self.span[:INPUTS])
        scaled = _network(self.hidden).predict(self.weights, x).reshape(-1, days.steps)
        return self.low[INPUTS] + self.span[INPUTS] * (scaled + 1) / 2


def _network(hidden: int) -> Network:
    return Network(INPUTS, hidden, 1, "sigmoid")


def _inputs(days: Days, day: np.ndarray, step: np.ndarray) -> np.ndarray:
    # A day without a temperature takes that of the days around it, or else the middle of the range.
    max_temperature, known = days.max_temperature, np.flatnonzero(~np.isnan(days.max_temperature))
    if len(known):
        between = np.interp(
            np.arange(len(max_temperature)), known, max_temperature[known], np.nan, np.nan
        )
        recent = np.arange(len(max_temperature)) <= known[-1] + AHEAD
        max_temperature = np.where(
            np.isnan(between) & recent, max_temperature[known[-7:]].mean(), between
        )
    return np.column_stack([step, days.roles[day] >= SATURDAY, max_temperature[day]])


def _scaled(table: np.ndarray, low: np.ndarray, span: np.ndarray) -> np.ndarray:
    """From -1 to 1. What is unknown, or never varied, is 0."""
    scaled = 2 * (table - low) / np.where(span > 0, span, np.nan) - 1
    return np.nan_to_num(scaled).clip(-1, 1).astype(np.float32)


def _best_size(table: np.ndarray, rng: np.random.Generator) -> int:
    """The hidden size that best foresees the last fifth of the rows from the rest."""
    earlier, later = np.split(table, [len(table) * 4 // 5])
    later = later[:: 1 + len(later) // MOST_MARKED]
    network, tried = _train(earlier, HIDDEN_SIZES, rng)
    misses = network.predict(tried, later[:, :INPUTS]) - later[:, INPUTS:]
    return int(HIDDEN_SIZES[np.mean(misses**2, axis=(1, 2)).argmin()])


def _train(
    table: np.ndarray, sizes: np.ndarray, rng: np.random.Generator
) -> tuple[Network, np.ndarray]:
    """Train a network of each size at once: the smaller ones have their spare units held at 0."""
    network = _network(int(sizes.max()))
    weights = network.initial(rng, len(sizes)).astype(np.float32)
    layers = network.layers(weights)
    # Steep units, spread over the day, find the morning and evening peaks in far fewer steps.
    layers.hidden[:, 0] = STEEP
    layers.hidden_bias[...] = rng.uniform(-STEEP, STEEP, layers.hidden_bias.shape)
    free = np.ones_like(weights)
    network.layers(free).output[np.arange(network.hidden) >= sizes[:, None]] = 0

    def gradient(weights: np.ndarray) -> np.ndarray:
        batch = table[rng.integers(len(table), size=BATCH)]
        x, flow = batch[:, :INPUTS], batch[:, INPUTS:]
        y, activity = network.forward(weights, x)
        return free * network.backward(weights, x, activity, (y - flow) / BATCH)

    return network, adam(weights * free, gradient, steps=STEPS, rate=RATE)
