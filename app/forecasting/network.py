"""The varying-coefficient model (Hastie and Tibshirani, 1993), and its fit.

From the gating inputs, a BP network gives a weight for each regressor and the two sides of the
band. It is fitted together with the correction, to the pinball loss of the median, p10 and p90.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from app.forecasting.config import ForecastConfig
from app.forecasting.features.design_matrix import DesignMatrix
from app.forecasting.samples import TrainingSet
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


@dataclass(frozen=True)
class Prediction:
    """In m3/h, shape (samples,). The flow is base + correction, clipped at zero."""

    base: np.ndarray
    correction: np.ndarray
    below: np.ndarray  # from the flow down to p10
    above: np.ndarray  # and up to p90

    @property
    def flow(self) -> np.ndarray:
        return np.maximum(self.base + self.correction, 0)

    @property
    def p10(self) -> np.ndarray:
        return np.maximum(self.base + self.correction - self.below, 0)

    @property
    def p90(self) -> np.ndarray:
        return np.maximum(self.base + self.correction + self.above, 0)


def predict(parameters: Parameters, matrix: DesignMatrix, config: ForecastConfig) -> Prediction:
    """Weigh each sample's regressors by the ensemble's mean output, and add the correction."""
    weights = parameters.weights.astype(np.float32)
    outputs = _network(matrix, config).predict(weights, matrix.gating).mean(0).astype(float)
    offset = matrix.scale * np.vecdot(outputs[:, 2:], matrix.regressors)
    below, above = matrix.scale * _half_band(outputs[:, :2].T)
    correction = matrix.scale * (matrix.terms @ parameters.coefficients)
    return Prediction(matrix.usual + offset, correction, below, above)


def fit_before_holdout(
    matrix: DesignMatrix, training: TrainingSet, rng: np.random.Generator
) -> tuple[Parameters, np.ndarray]:
    """Fit from random weights without the held-out days, and predict their samples in m3/h."""
    config, network = training.config, _network(matrix, training.config)
    start = Parameters(network.initial(rng, config.ensemble_size), np.zeros(matrix.terms.shape[1]))
    network.layers(start.weights).output[...] *= config.initial_output_gain
    earlier = training.samples.target < training.cut
    gradient = pinball_gradient(matrix.select(earlier), training.actual[earlier], config, rng)
    fitted = _descend(network, start, gradient, training, config.adam_steps[0])
    return fitted, predict(fitted, matrix.select(training.held_out), config).flow


def fit_on_all_days(
    start: Parameters, matrix: DesignMatrix, training: TrainingSet, rng: np.random.Generator
) -> Parameters:
    """Train on with every sample. Then widen the band, which fits those days too closely."""
    config, network = training.config, _network(matrix, training.config)
    gradient = pinball_gradient(matrix, training.actual, config, rng)
    fitted = _descend(network, start, gradient, training, config.adam_steps[1])
    least, extra, decay_days = config.band_widening
    widening = least + extra * np.exp(-training.known_days / decay_days)
    network.layers(fitted.weights).output_bias[..., :2] += np.log(widening)
    return fitted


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
    importance = (matrix.scale / matrix.scale.mean() / size).astype(np.float32)[rows, None]

    def on_batch(members: np.ndarray) -> np.ndarray:
        weights, coefficients = members[:, : network.size], members[:, network.size :, None]
        batch = rng.integers(len(rows), size=len(members))
        _, _, gating, regressors, terms = batches.select(batch)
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
    network.layers(decay).output_bias[...] = decay[network.size :] = config.bias_decay / days
    members = adam(
        members, lambda at: gradient(at) + decay * at, steps=steps, rate=config.learning_rate
    )
    weights, coefficients = np.hsplit(members.astype(float), [network.size])
    # Only a coefficient's size counts: a residual may come back or not, but never turned over.
    return Parameters(weights, np.abs(coefficients).mean(0))


def _network(matrix: DesignMatrix, config: ForecastConfig) -> Network:
    """Its outputs are the band's two sides, and then a weight for each regressor."""
    return Network(matrix.gating.shape[1], config.hidden_units, 2 + matrix.regressors.shape[1])


def _half_band(output: np.ndarray) -> np.ndarray:
    return NORMAL_BAND * np.exp(np.minimum(output, MAX_LOG_WIDENING))
