"""A recipe's network, fitted to a table's rows once for each seed."""

from functools import partial

import numpy as np
from scipy.signal import lfilter

from app.core.errors import TooLarge
from app.neural.adam import adam
from app.neural.evolution import ga, mea
from app.neural.lm import lm
from app.neural.network import Network
from app.studies.recipes import Recipe
from app.studies.scaling import Changes, Levels
from app.studies.table import Rows, seasons

LEARNING_RATE = 0.03
HIDDEN_CHOICES = 10  # the GA tries sqrt(inputs + outputs) + 1 to 10 units
MAX_JACOBIAN_CELLS = 500_000


class Model:
    """Inputs are a row's factors, its time of year, and the targets of the `lags` rows before."""

    def __init__(self, recipe: Recipe, rows: Rows, seeds: range) -> None:
        self.rows = rows
        self.factors, targets = rows.factors.to_numpy(), rows.targets.to_numpy()
        recency = rows.recency(recipe.half_life)
        changes = partial(Changes, recency=recency, centred=recipe.keep_drift)
        scale = changes if recipe.form == "changes" else Levels
        self.factor_scale, self.target_scale = scale(self.factors), scale(targets)
        # With no factors, a target's own past is all there is to go by.
        self.lags = recipe.lags or int(not self.factors.size)
        y = self.target_scale.encode(targets)
        count = len(y) - self.lags
        past = [y[start : start + count] for start in range(self.lags)]
        known = [self.factor_scale.encode(self.factors), seasons(rows.periods)]
        x = np.hstack([columns[-count:] for columns in known] + past)
        # Overlapping sums would make past values look like good predictors.
        span = 1 if self.lags else recipe.span
        inputs, outputs = _running_sums(x, span), _running_sums(y[-count:], span)
        self.ensemble = Ensemble(recipe, inputs, outputs, recency[-count:], seeds)
        self.fitted = self.ensemble.predict(x)
        self.latest = y[count:].ravel()

    def predict(self, drivers: np.ndarray) -> np.ndarray:
        """As for `Predictor`. Recursive: lags beyond the fitted rows are its own predictions."""
        paths, steps, _ = drivers.shape
        network, seeds = self.ensemble.network, len(self.ensemble.weights)
        last = np.tile(self.factors[-1], (paths, 1, 1))
        factors = self.factor_scale.encode(np.concatenate([last, drivers], axis=1))[:, -steps:]
        x = np.empty((seeds, paths, network.inputs))
        first_lag = network.inputs - len(self.latest)
        x[..., first_lag:] = self.latest
        outputs = []
        for step, season in enumerate(seasons(self.rows.next_periods(steps))):
            x[..., :first_lag] = np.hstack([factors[:, step], np.tile(season, (paths, 1))])
            outputs.append(self.ensemble.predict(x))
            if self.lags:
                older = x[..., first_lag + network.outputs :]
                x[..., first_lag:] = np.concatenate([older, outputs[-1]], axis=-1)
        values = self.target_scale.decode(np.stack(outputs, axis=-2), self.fitted[:, None])
        return self.rows.floored(values)


class Ensemble:
    """A network trained from each seed on `x`, (rows, inputs), and `y`, (rows, outputs).

    Gradient training weights the rows by `recency`. `weights` has a row for each seed, and so have
    `search_curves` and `training_curves`: mean squared errors, in the units of `y`.
    """

    def __init__(
        self, recipe: Recipe, x: np.ndarray, y: np.ndarray, recency: np.ndarray, seeds: range
    ) -> None:
        self.recipe, self.x, self.y = recipe, x, y
        inputs, outputs = x.shape[1], y.shape[1]
        hidden = recipe.hidden or round((inputs + outputs) ** 0.5) + HIDDEN_CHOICES
        self.network = Network(inputs, hidden, outputs, skip=recipe.decay > 0)
        if recipe.train == "lm" and (cells := y.size * self.network.size) > MAX_JACOBIAN_CELLS:
            raise TooLarge(
                f"Levenberg-Marquardt takes up to {MAX_JACOBIAN_CELLS:,} rows times targets times "
                f"weights; this study has {cells:,}. Name fewer factors or targets, "
                "or use --train gradient."
            )
        starts, self.search_curves = zip(*map(self._search, seeds), strict=True)
        if recipe.train == "lm":
            runs = [lm(self.network, start, x, y, recipe.epochs, recipe.goal) for start in starts]
            weights, self.training_curves = zip(*runs, strict=True)
            self.weights = np.array(weights)
        else:
            self.weights, self.training_curves = self._descend(np.array(starts), recency)

    def predict(self, x: np.ndarray) -> np.ndarray:
        return self.network.predict(self.weights, x)

    @property
    def hidden_sizes(self) -> list[int]:
        return self.network.layers(self.weights).output.any(-1).sum(-1).tolist()

    def _search(self, seed: int) -> tuple[np.ndarray, list[float]]:
        """Starting weights, and the curve of the search that found them."""
        network, rng = self.network, np.random.default_rng(seed)
        if self.recipe.start == "random":
            return network.initial(rng), []

        def draw(count: int) -> np.ndarray:
            weights = network.initial(rng, count)
            return weights if self.recipe.hidden else np.column_stack([weights, rng.random(count)])

        def loss(genes: np.ndarray) -> np.ndarray:
            errors = network.predict(self._decode(genes), self.x) - self.y
            return np.mean(errors**2, axis=(-2, -1))

        best, curve = (ga if self.recipe.start == "ga" else mea)(loss, draw, rng)
        return self._decode(best), curve

    def _decode(self, genes: np.ndarray) -> np.ndarray:
        """Genes to weights. If the GA picks the hidden size, a last gene switches units off.

        All sizes thus share one array. A tanh unit of all zeros has no gradient, and stays off.
        """
        if self.recipe.hidden:
            return genes
        weights = genes[..., :-1].copy()
        off = np.floor(genes[..., -1:] * HIDDEN_CHOICES).clip(0, HIDDEN_CHOICES - 1)
        on = np.arange(self.network.hidden) < self.network.hidden - off
        layers = self.network.layers(weights)
        for layer in (layers.hidden, layers.hidden_bias, layers.output.mT):
            layer *= on[..., None, :]
        return weights

    def _descend(self, starts: np.ndarray, recency: np.ndarray) -> tuple[np.ndarray, tuple]:
        """Full-batch Adam with weight decay, for all seeds at once."""
        losses = []

        def gradient(weights: np.ndarray) -> np.ndarray:
            predicted, activity = self.network.forward(weights, self.x)
            error = predicted - self.y
            losses.append(np.square(error).sum((-2, -1)))
            slope = self.network.backward(weights, self.x, activity, recency[:, None] * error)
            return slope + self.recipe.decay * weights

        weights = adam(starts, gradient, steps=self.recipe.epochs, rate=LEARNING_RATE)
        return weights, tuple(np.array(losses).T / self.y.size)


def _running_sums(columns: np.ndarray, span: int) -> np.ndarray:
    """Each row plus the `span` - 1 before it, scaled so that noise keeps its size."""
    return lfilter(np.full(span, span**-0.5), [1], columns, axis=0)
