"""The classic method's usual flow: a BP network from time of day, day off and temperature."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from app.core.calendar import SATURDAY
from app.forecasting.config import ForecastConfig
from app.forecasting.days import DAYS_AHEAD, Days
from app.neural.adam import adam
from app.neural.network import Network

INPUTS = 3
HIDDEN_SIZES = round((INPUTS + 1) ** 0.5) + np.arange(1, 11)


@dataclass(frozen=True)
class ClassicProfile:
    """A fitted network. `low` and `span` min-max scale each input, and then the flow."""

    weights: np.ndarray
    low: np.ndarray
    span: np.ndarray
    hidden: int

    @classmethod
    def fit(
        cls,
        days: Days,
        before: int,
        config: ForecastConfig,
        rng: np.random.Generator,
        hidden: int = 0,
    ) -> Self:
        """Learn the flows before that position. Without a hidden size, search for one."""
        positions = np.flatnonzero(~np.isnan(days.flow.ravel()[:before]))
        day, step = np.divmod(positions, days.steps)
        table = np.column_stack([_inputs(days, day, step), days.flow[day, step]])
        low = np.nan_to_num(np.fmin.reduce(table))
        span = np.nan_to_num(np.fmax.reduce(table)) - low
        table = _scaled(table, low, span)
        hidden = hidden or _best_size(table, config, rng)
        _, [weights] = _train(table, np.array([hidden]), config, rng)
        return cls(weights, low, span, hidden)

    def flows(self, days: Days) -> np.ndarray:
        """The usual flow in m3/h, shape (days + DAYS_AHEAD, steps)."""
        day, step = np.divmod(np.arange(len(days.day_types) * days.steps), days.steps)
        x = _scaled(_inputs(days, day, step), self.low[:INPUTS], self.span[:INPUTS])
        scaled = _network(self.hidden).predict(self.weights, x).reshape(-1, days.steps)
        flows = self.low[INPUTS] + self.span[INPUTS] * (scaled + 1) / 2
        return flows.clip(min=min(0, self.low[INPUTS]))  # the network must invent no reverse flow


def _network(hidden: int) -> Network:
    return Network(INPUTS, hidden, 1, "sigmoid")


def _inputs(days: Days, day: np.ndarray, step: np.ndarray) -> np.ndarray:
    """A day without a temperature takes that of the days around it, or of the last week."""
    temperature, known = days.max_temperature, np.flatnonzero(~np.isnan(days.max_temperature))
    if len(known):
        every_day = np.arange(len(temperature))
        between = np.interp(every_day, known, temperature[known], np.nan, np.nan)
        beyond = np.isnan(between) & (every_day <= known[-1] + DAYS_AHEAD)
        temperature = np.where(beyond, temperature[known[-7:]].mean(), between)
    return np.column_stack([step, days.day_types[day] >= SATURDAY, temperature[day]])


def _scaled(table: np.ndarray, low: np.ndarray, span: np.ndarray) -> np.ndarray:
    """From -1 to 1. What is unknown, or never varied, is 0."""
    scaled = 2 * (table - low) / np.where(span > 0, span, np.nan) - 1
    return np.nan_to_num(scaled).clip(-1, 1).astype(np.float32)


def _best_size(table: np.ndarray, config: ForecastConfig, rng: np.random.Generator) -> int:
    """The hidden size that best predicts the last fifth of the rows from the rest."""
    earlier, later = np.split(table, [len(table) * 4 // 5])
    later = later[:: 1 + len(later) // config.classic_compared_rows]
    network, tried = _train(earlier, HIDDEN_SIZES, config, rng)
    errors = network.predict(tried, later[:, :INPUTS]) - later[:, INPUTS:]
    return int(HIDDEN_SIZES[np.mean(errors**2, axis=(1, 2)).argmin()])


def _train(
    table: np.ndarray, sizes: np.ndarray, config: ForecastConfig, rng: np.random.Generator
) -> tuple[Network, np.ndarray]:
    """Train a network of each size at once: the smaller ones have their spare units held at 0."""
    network = _network(int(sizes.max()))
    weights = network.initial(rng, len(sizes)).astype(np.float32)
    layers = network.layers(weights)
    # Steep units, spread over the day, find the morning and evening peaks in far fewer steps.
    layers.hidden[:, 0] = steepness = config.classic_steepness
    layers.hidden_bias[...] = rng.uniform(-steepness, steepness, layers.hidden_bias.shape)
    free = np.ones_like(weights)
    network.layers(free).output[np.arange(network.hidden) >= sizes[:, None]] = 0

    def gradient(weights: np.ndarray) -> np.ndarray:
        batch = table[rng.integers(len(table), size=config.classic_batch_size)]
        x, flow = batch[:, :INPUTS], batch[:, INPUTS:]
        y, activity = network.forward(weights, x)
        return free * network.backward(weights, x, activity, (y - flow) / len(batch))

    steps, rate = config.classic_adam_steps, config.classic_learning_rate
    return network, adam(weights * free, gradient, steps=steps, rate=rate)
