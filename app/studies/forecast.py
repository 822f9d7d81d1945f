"""The forecast, with an interval for the method's own error and the drivers' uncertainty."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from pmdarima import auto_arima
from scipy.linalg import toeplitz
from scipy.stats import t as student
from statsmodels.stats.diagnostic import acorr_ljungbox

from app.studies.columns import LARGEST, label
from app.studies.method import Method
from app.studies.options import BASE
from app.studies.scaling import TINY, Logs
from app.studies.table import MONTHS, Table, seasons

Records = list[dict[str, Any]]

PATHS, ERROR_DRAWS = 300, 20  # simulated futures of the drivers; of the method's error on each
QUANTILES = (0.1, 0.9)
MAX_RATIO, MAX_LOG_ERROR = 10, 20  # of predicted to actual in the backtest; of a simulated error
RANDOM_WALK = 0.5  # the power of the lead by which such a walk's errors grow
ARIMA_ROWS = 240  # the latest rows of a driver that its model sees
MAX_ORDER, ROWS_PER_ORDER = 2, 10  # of the AR and of the MA part
UNIT_ROOT_ROWS = 20  # fewer cannot show a unit root, and a trend would be mistaken for noise
JITTER = 1e-6  # a driver that was itself interpolated has no noise, and no likelihood to maximise
MAX_TEST_LAGS, ROWS_PER_TEST_LAG = 10, 5  # of the Ljung-Box test


def forecast(method: Method, table: Table, seed: int) -> tuple[Records, Records]:
    """A record for each scenario, target and period; and one for each projected driver.

    The interval is by Monte Carlo: the method's errors are added to its forecasts for many
    possible futures of the drivers.
    """
    rows, base, rng = method.rows, table.futures[BASE], np.random.default_rng(seed)
    ahead = pd.PeriodIndex(base.index)
    draws = rng.standard_normal((PATHS, len(ahead), ARIMA_ROWS))
    draws[0] = 0  # the first path is the central one
    projected = np.full((PATHS, len(ahead), rows.factors.shape[1]), np.nan)
    drivers = []
    for column, name in enumerate(rows.factors.columns):
        if len(given := base[name].dropna().to_numpy()) < len(ahead):
            projection = Projection(rows.factors[name], ahead, table.bounds[name])
            projected[..., column] = paths = projection.paths(draws, given)
            history = zip(rows.periods, rows.factors[name], strict=True)
            driver = {
                "factor": name,
                "order": projection.order,
                "white_noise_p": projection.white_noise_p,
                "bounds": projection.bounds,
                "history": [{"time": label(period), "actual": value} for period, value in history],
                "projection": _band(ahead, paths[0], paths),
            }
            drivers.append(driver)
    positive = (rows.targets > 0).all().to_numpy()
    errors = _simulated_errors(method, positive, len(ahead), rng)
    ratios = np.exp(errors.clip(-MAX_LOG_ERROR, MAX_LOG_ERROR))
    points = []
    for scenario, future in table.futures.items():
        given = future[rows.factors.columns].to_numpy()
        paths = method.predict(np.where(np.isnan(given), projected, given)).mean(0)
        outcomes = rows.floored(np.concatenate(np.where(positive, paths * ratios, paths + errors)))
        for column, target in enumerate(rows.targets.columns):
            band = _band(ahead, paths[0, :, column], outcomes[..., column])
            points += [{"scenario": scenario, "target": target, **point} for point in band]
    return points, drivers


def _simulated_errors(
    method: Method, positive: np.ndarray, steps: int, rng: np.random.Generator
) -> np.ndarray:
    """Student's t errors of the size that the backtest met at each lead.

    Shape (draws, paths, steps, targets). They are log ratios for `positive` targets.
    """
    by_member, actual = method.backtest
    predicted = method.blend(by_member)
    ratio = predicted / np.where(positive, actual, 1)
    errors = np.where(positive, np.log(ratio.clip(1 / MAX_RATIO, MAX_RATIO)), predicted - actual)
    errors = errors[:, np.isfinite(errors).any((0, 2))]
    sizes = np.sqrt(np.nanmean(errors**2, axis=0)) + TINY
    # So few errors are smoothed, and carried to longer leads, as a power of the lead. With many
    # leads, months may show that errors do not pile up; years are assumed to wander.
    leads = np.arange(1, len(sizes) + 1)[:, None]
    slope = np.polyfit(np.log(leads[:, 0]), np.log(sizes), 1)[0] if len(sizes) > 2 else 1.0
    power = np.clip(slope, 0 if method.rows.monthly else RANDOM_WALK, 1)
    first = np.sqrt(np.nanmean((errors / leads**power) ** 2, axis=(0, 1)))
    # The origins overlap, so they are worth about half their number.
    draws = student.rvs(len(errors) / 2, size=(ERROR_DRAWS, PATHS, 1, len(first)), random_state=rng)
    return draws * first * np.arange(1, steps + 1)[:, None] ** power


def _band(ahead: pd.PeriodIndex, values: np.ndarray, outcomes: np.ndarray) -> Records:
    lows, highs = np.quantile(outcomes, QUANTILES, axis=0)
    return [
        {"time": label(period), "value": value, "p10": min(low, value), "p90": max(high, value)}
        for period, value, low, high in zip(ahead, values, lows, highs, strict=True)
    ]


class Projection:
    """A driver's future, by the ARIMA model of its logarithm that has the least BIC.

    `white_noise_p` is from the Ljung-Box test: if it is small, the residuals still hold a pattern.
    """

    def __init__(self, driver: pd.Series, ahead: pd.PeriodIndex, bounds: tuple[float, float]):
        driver = driver.iloc[-ARIMA_ROWS:]
        self.logs, self.bounds = Logs(driver.to_numpy()[:, None]), bounds
        series = self.logs(driver.to_numpy())
        season, season_ahead = _season(series, pd.PeriodIndex(driver.index), ahead)
        series = series - season
        middle, size = series.mean(), series.std() or 1.0
        jitter = np.random.default_rng(0).normal(0, JITTER, len(series))
        max_order = min(MAX_ORDER, len(series) // ROWS_PER_ORDER)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # candidates that fail to converge lose the comparison
            model = auto_arima(
                (series - middle) / size + jitter,
                start_p=0,
                start_q=0,
                max_p=max_order,
                max_q=max_order,
                max_d=1,  # a second difference would carry the last year's growth on for ever
                d=1 if len(series) < UNIT_ROOT_ROWS else None,
                seasonal=False,
                information_criterion="bic",
                error_action="ignore",
            )
            self.order = p, _, q = model.order
            residuals = model.resid()[1:]  # the first has no row before it to be predicted from
            lags = max(min(MAX_TEST_LAGS, len(residuals) // ROWS_PER_TEST_LAG), p + q + 1)
            self.white_noise_p = acorr_ljungbox(residuals, [lags], model_df=p + q).lb_pvalue.item()
            self.mean = model.predict(len(ahead)) * size + middle + season_ahead
            self.impulse_response = model.arima_res_.impulse_responses(len(ahead))[: len(ahead)]
        self.residuals = residuals * size

    def paths(self, draws: np.ndarray, given: np.ndarray) -> np.ndarray:
        """Futures in the driver's unit, (paths, steps), from normal (paths, steps, `ARIMA_ROWS`).

        A shock is a random mix of the residuals, so drivers that share the draws err together
        as they did in the past. Where the first steps are `given`, paths go on from the last.
        """
        count = len(self.residuals)
        shocks = draws[..., :count] @ self.residuals / count**0.5
        paths = self.mean + shocks @ np.triu(toeplitz(self.impulse_response))
        if known := len(given):
            paths += self.logs(given[-1:]) - paths[:, known - 1, None]
        paths = self.logs.undo(paths).clip(*np.clip(self.bounds, -LARGEST, LARGEST))
        paths[:, :known] = given
        return paths


def _season(series: np.ndarray, past: pd.PeriodIndex, ahead: pd.PeriodIndex) -> tuple[Any, Any]:
    """The yearly wave over the `past` and `ahead`, by harmonic regression. Seasonal ARIMA is slow.

    It is fitted to changes, so that a trend cannot bend it.
    """
    waves = seasons(past)
    if not waves.size or len(past) < 2 * MONTHS:
        return 0.0, 0.0
    changes = np.diff(series)
    sizes = np.linalg.lstsq(np.diff(waves, axis=0), changes - changes.mean())[0]
    return waves @ sizes, seasons(ahead) @ sizes
