"""The varying-coefficient model (Hastie and Tibshirani, 1993), and its fit.

From the gating inputs, a BP network gives a weight for each regressor and the two sides of the
band. It is fitted together with the correction, to the pinball loss of the median, p10 and p90.
The expected flow and the band of sums are then fitted to its errors.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from app.core.arrays import take
from app.forecasting import expected_flow, sums
from app.forecasting.config import ForecastConfig
from app.forecasting.features.design_matrix import DesignMatrix
from app.forecasting.samples import TrainingSet
from app.forecasting.sums import Estimate
from app.neural.adam import adam
from app.neural.network import Network

Gradient = Callable[[np.ndarray], np.ndarray]

QUANTILES = np.array([0.5, 0.1, 0.9], np.float32)
SIDES = np.array([0, -1, 1], np.float32)  # on which side of the median each lies
NORMAL_BAND = 1.6  # from the median to p90 of a normal distribution, in mean absolute residuals
MAX_LOG_WIDENING = 3  # of the band, by the network


class Parameters(NamedTuple):
    weights: np.ndarray  # of the networks, shape (ensemble size, weights)
    coefficients: np.ndarray  # of the correction, shape (terms,)
    skew: np.ndarray = expected_flow.PRIOR  # the coefficients of the mean less the median
    sums: np.ndarray = sums.PRIOR  # those of the band of a sum


@dataclass(frozen=True)
class Prediction:
    """In m3/h, shape (samples,). The expected flow is base + correction, clipped at the floor."""

    base: np.ndarray
    correction: np.ndarray
    p10: np.ndarray
    p50: np.ndarray
    p90: np.ndarray
    floor: np.ndarray

    @property
    def flow(self) -> np.ndarray:
        return np.maximum(self.base + self.correction, self.floor)

    @property
    def estimate(self) -> Estimate:
        return Estimate(self.flow, self.p10, self.p50, self.p90).ordered()


def predict(parameters: Parameters, matrix: DesignMatrix, config: ForecastConfig) -> Prediction:
    """Weigh each sample's regressors by the ensemble's mean output, and add the correction."""
    offset, correction, below, above = _quantiles(parameters, matrix, config)
    skew = expected_flow.skew_terms(matrix, offset) @ parameters.skew
    base = matrix.usual + matrix.scale * (offset + skew - correction)
    quantiles = matrix.usual + matrix.scale * np.stack([offset - below, offset, offset + above])
    p10, p50, p90 = np.maximum(quantiles, matrix.floor)
    return Prediction(base, matrix.scale * correction, p10, p50, p90, matrix.floor)


def fit_before_holdout(
    matrix: DesignMatrix, training: TrainingSet, rng: np.random.Generator
) -> tuple[Parameters, Estimate]:
    """Fit from random weights without the held-out days, and predict their samples in m3/h.

    The matrix is that of `training.samples_and_weeks`.
    """
    config, network = training.config, _network(matrix, training.config)
    start = Parameters(network.initial(rng, config.ensemble_size), np.zeros(matrix.terms.shape[1]))
    network.layers(start.weights).output[...] *= config.initial_output_gain
    rows = np.flatnonzero(training.samples.target < training.cut)
    earlier, actual = matrix.select(rows), training.actual[rows]
    gradient = pinball_gradient(earlier, actual, config, rng)
    fitted = _descend(network, start, gradient, training, config.adam_steps[0])
    fitted = _with_skew(fitted, earlier, actual, training)
    held_out = matrix.select(np.flatnonzero(training.held_out))
    return fitted, predict(fitted, held_out, config).estimate


def fit_on_all_days(
    start: Parameters, matrix: DesignMatrix, training: TrainingSet, rng: np.random.Generator
) -> Parameters:
    """Train on with every sample. Then widen the bands, which fit those days too closely.

    The matrix is that of `training.samples_and_weeks`.
    """
    config, network = training.config, _network(matrix, training.config)
    count, days = len(training.actual), training.days
    samples, weeks = matrix.select(slice(count)), matrix.select(slice(count, None))
    gradient = pinball_gradient(samples, training.actual, config, rng)
    fitted = _descend(network, start, gradient, training, config.adam_steps[1])
    least, extra, decay_days = config.band_widening
    widening = least + extra * np.exp(-training.known_days / decay_days)
    network.layers(fitted.weights).output_bias[..., :2] += np.log(widening)
    fitted = _with_skew(fitted, samples, training.actual, training)

    predicted, shape = predict(fitted, weeks, config).estimate, (-1, 7 * days.steps)
    errors = widening * (take(days.flow.ravel(), training.weeks.target) - predicted.flow)
    errors, width = errors.reshape(shape), predicted.width.reshape(shape)
    return fitted._replace(sums=sums.fit(errors, width, training.known_days, config, rng))


def pinball_gradient(
    matrix: DesignMatrix, actual: np.ndarray, config: ForecastConfig, rng: np.random.Generator
) -> Gradient:
    """The minibatch gradient of the smoothed pinball loss, against `actual` in m3/h.

    The function takes and returns shape (members, weights + coefficients). Each call draws a
    batch for each member. The samples must come in random order.
    """
    network, size = _network(matrix, config), config.batch_size
    rows = np.resize(np.arange(len(actual)), (max(len(actual) // size, 1), size))
    batches = matrix.select(rows)
    wanted = ((actual - matrix.usual) / matrix.scale).astype(np.float32)[rows, None]
    importance = matrix.scale / matrix.scale.mean() * (1 + config.near_weight * matrix.near)
    importance = (importance / size).astype(np.float32)[rows, None]

    def on_batch(members: np.ndarray) -> np.ndarray:
        weights, coefficients = members[:, : network.size], members[:, network.size :, None]
        batch = rng.integers(len(rows), size=len(members))
        _, _, gating, regressors, terms, *_ = batches.select(batch)
        outputs, activity = network.forward(weights, gating)
        # These are by member, sample and quantile.
        reach = _half_band(outputs[..., [0, 0, 1]]) * SIDES
        offset = np.vecdot(outputs[..., 2:], regressors)[..., None]
        error = wanted[batch] - offset - terms @ np.abs(coefficients)
        is_under = 0.5 + 0.5 * np.tanh((reach - error) / config.pinball_softness)
        by_quantile = (is_under - QUANTILES) * importance[batch]
        by_median = by_quantile @ np.ones((3, 1), np.float32)
        by_output = np.concatenate([(by_quantile * reach)[..., 1:], by_median * regressors], -1)
        by_weight = network.backward(weights, gating, activity, by_output)
        by_coefficient = terms.mT @ by_median * np.copysign(1, coefficients)
        return np.hstack([by_weight, by_coefficient[..., 0]])

    return on_batch


def _descend(
    network: Network, start: Parameters, gradient: Gradient, training: TrainingSet, steps: int
) -> Parameters:
    """Adam with L2 decay. Each member has coefficients of its own, which end up averaged."""
    config, days = training.config, training.known_days
    members = np.hstack([start.weights, np.tile(start.coefficients, (config.ensemble_size, 1))])
    members = members.astype(np.float32)
    decay = np.full_like(members[0], config.weight_decay / days / training.days.steps**0.5)
    # A regressor's constant weight is surer than how that weight varies.
    network.layers(decay).output_bias[...] = config.bias_decay / days
    decay[network.size :] = config.correction_decay / days
    members = adam(
        members, lambda at: gradient(at) + decay * at, steps=steps, rate=config.learning_rate
    )
    weights, coefficients = np.hsplit(members.astype(float), [network.size])
    # Only a coefficient's size counts: a residual may come back or not, but never turned over.
    return Parameters(weights, np.abs(coefficients).mean(0))


def _quantiles(
    parameters: Parameters, matrix: DesignMatrix, config: ForecastConfig
) -> tuple[np.ndarray, ...]:
    """In scales: from the usual flow to the median, the correction's part, and on to p10, p90."""
    weights = parameters.weights.astype(np.float32)
    outputs = _network(matrix, config).predict(weights, matrix.gating).mean(0).astype(float)
    correction = matrix.terms @ parameters.coefficients
    offset = np.vecdot(outputs[:, 2:], matrix.regressors) + correction
    return offset, correction, *_half_band(outputs[:, :2].T)


def _with_skew(
    fitted: Parameters, matrix: DesignMatrix, actual: np.ndarray, training: TrainingSet
) -> Parameters:
    offset, *_ = _quantiles(fitted, matrix, training.config)
    skew = expected_flow.fit_skew(matrix, offset, actual, training.known_days, training.config)
    return fitted._replace(skew=skew)


def _network(matrix: DesignMatrix, config: ForecastConfig) -> Network:
    """Its outputs are the band's two sides, and then a weight for each regressor."""
    return Network(matrix.gating.shape[1], config.hidden_units, 2 + matrix.regressors.shape[1])


def _half_band(output: np.ndarray) -> np.ndarray:
    return NORMAL_BAND * np.exp(np.minimum(output, MAX_LOG_WIDENING))
