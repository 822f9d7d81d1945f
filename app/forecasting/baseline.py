"""The simple forecast that every model has to stand beside."""

import numpy as np

from app.core.arrays import ratio, take
from app.forecasting.days import Days
from app.forecasting.features.residuals import Rows


def four_week_mean(days: Days, rows: Rows) -> np.ndarray:
    """The same time in the four weeks before; lacking that, on the days before; else NaN."""

    def mean(period: int) -> np.ndarray:
        latest = rows.target - period * ((rows.target - rows.origin) // period + 1)
        positions = latest[:, None] - period * np.arange(4)
        flows = take(days.flow.ravel(), positions)
        known = ~np.isnan(flows)
        return ratio(np.where(known, flows, 0).sum(1), known.sum(1), np.nan)

    weekly = mean(7 * days.steps)
    return np.where(np.isnan(weekly), mean(days.steps), weekly)
