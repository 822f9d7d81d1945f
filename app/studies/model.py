"""A recipe fitted to a table's rows."""

import numpy as np
from scipy.signal import lfilter

from app.studies.recipes import Recipe
from app.studies.rows import Rows, seasons
from app.studies.scaling import Changes, Levels
from app.studies.training import train


class Model:
    """Inputs are a row's factors, its time of year, and the targets of the `lags` rows before."""

    def __init__(self, recipe: Recipe, rows: Rows, seeds: range) -> None:
        self.rows = rows
        self.factors, targets = rows.factors.to_numpy(), rows.targets.to_numpy()
        recency = rows.recency(recipe.half_life)
        self.factor_scale, self.target_scale = (
            Changes(values, recency, centred=recipe.keep_drift)
            if recipe.form == "changes"
            else Levels(values)
            for values in (self.factors, targets)
        )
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
        self.trained = train(recipe, inputs, outputs, recency[-count:], seeds)
        self.fitted = self.trained.network.predict(self.trained.weights, x)
        self.latest = y[count:].ravel()

    def predict(self, drivers: np.ndarray) -> np.ndarray:
        """Past values beyond the fitted rows are the model's own predictions."""
        paths, steps, _ = drivers.shape
        network, weights = self.trained.network, self.trained.weights
        last = np.tile(self.factors[-1], (paths, 1, 1))
        factors = self.factor_scale.encode(np.concatenate([last, drivers], axis=1))[:, -steps:]
        x = np.empty((len(weights), paths, network.inputs))
        first_lag = network.inputs - len(self.latest)
        x[..., first_lag:] = self.latest
        outputs = []
        for step, season in enumerate(seasons(self.rows.next_periods(steps))):
            x[..., :first_lag] = np.hstack([factors[:, step], np.tile(season, (paths, 1))])
            outputs.append(network.predict(weights, x))
            if self.lags:
                older = x[..., first_lag + network.outputs :]
                x[..., first_lag:] = np.concatenate([older, outputs[-1]], axis=-1)
        values = self.target_scale.decode(np.stack(outputs, axis=-2), self.fitted[:, None])
        return self.rows.floored(values)


def _running_sums(columns: np.ndarray, span: int) -> np.ndarray:
    """Each row plus the `span` - 1 before it, scaled so that noise keeps its size."""
    return lfilter(np.full(span, span**-0.5), [1], columns, axis=0)
