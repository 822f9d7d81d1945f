"""The forecast, with an interval for the method's own error and the drivers' uncertainty."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import t as student

from app.studies.drivers import LATEST_ROWS, project
from app.studies.method import Method
from app.studies.periods import label
from app.studies.scenarios import BASE

PATHS = 300
NOISE_DRAWS = 20  # of the method's error, on each path of the drivers


def forecast(
    method: Method,
    futures: dict[str, pd.DataFrame],
    bounds: dict[str, tuple[float, float]],
    rng: np.random.Generator,
) -> tuple[list[dict[str, Any]], list[dict[str, Any]]]:
    """Rows for each scenario, period and target; and a report on each projected driver."""
    rows = method.rows
    ahead = pd.PeriodIndex(futures[BASE].index)
    draws = rng.standard_normal((PATHS, len(ahead), LATEST_ROWS))
    draws[0] = 0  # the first path is the central one
    projected = np.full((PATHS, len(ahead), rows.factors.shape[1]), np.nan)
    drivers = []
    for column, name in enumerate(rows.factors.columns):
        given = futures[BASE][name].dropna().to_numpy()
        if len(given) < len(ahead):
            projection = project(rows.factors[name], ahead, bounds[name])
            projected[..., column] = paths = projection.paths(draws, given)
            drivers.append(
                {
                    "factor": name,
                    "order": list(projection.order),
                    "white_noise_p": projection.white_noise_p,
                    "bounds": list(bounds[name]),
                    "history": [
                        {"time": label(period), "actual": value}
                        for period, value in zip(rows.periods, rows.factors[name], strict=True)
                    ],
                    "projection": _band(ahead, paths[0], paths),
                }
            )
    positive = (rows.targets > 0).all().to_numpy()
    noise = _noise(method, positive, len(ahead), rng)
    points = []
    for scenario, future in futures.items():
        given = future[rows.factors.columns].to_numpy()
        paths = method.predict(np.where(np.isnan(given), projected, given)).mean(0)
        outcomes = np.where(positive, paths * np.exp(noise.clip(-20, 20)), paths + noise)
        outcomes = rows.floored(np.concatenate(outcomes))
        for column, target in enumerate(rows.targets.columns):
            band = _band(ahead, paths[0, :, column], outcomes[..., column])
            points += [{"scenario": scenario, "target": target, **point} for point in band]
    return points, drivers


def _noise(
    method: Method, positive: np.ndarray, steps: int, rng: np.random.Generator
) -> np.ndarray:
    """Errors of the size that the backtest met at each lead; relative for positive targets."""
    by_member, actual = method.backtest
    predicted = method.blend(by_member)
    ratio = predicted / np.where(positive, actual, 1)
    errors = np.where(positive, np.log(ratio.clip(0.1, 10)), predicted - actual)
    errors = errors[:, np.isfinite(errors).any((0, 2))]
    sizes = np.sqrt(np.nanmean(errors**2, axis=0)) + 1e-12
    # So few errors are smoothed, and carried to longer leads, as a power of the lead. With many
    # leads, months may show that errors do not pile up; years are assumed to wander.
    leads = np.arange(1, len(sizes) + 1)[:, None]
    slope = np.polyfit(np.log(leads[:, 0]), np.log(sizes), 1)[0] if len(sizes) > 2 else 1.0
    power = np.clip(slope, 0 if method.rows.monthly else 0.5, 1)
    first = np.sqrt(np.nanmean((errors / leads**power) ** 2, axis=(0, 1)))
    # The origins overlap, so they are worth about half their number.
    draws = student.rvs(len(errors) / 2, size=(NOISE_DRAWS, PATHS, 1, len(first)), random_state=rng)
    return draws * first * np.arange(1, steps + 1)[:, None] ** power


def _band(ahead: pd.PeriodIndex, values: np.ndarray, outcomes: np.ndarray) -> list[dict[str, Any]]:
    lows, highs = np.quantile(outcomes, [0.1, 0.9], axis=0)
    return [
        {"time": label(period), "value": value, "p10": min(low, value), "p90": max(high, value)}
        for period, value, low, high in zip(ahead, values, lows, highs, strict=True)
    ]
