"""Project drivers by automatically chosen ARIMA models."""

import warnings
from dataclasses import dataclass

import numpy as np
import pandas as pd
from pmdarima import auto_arima
from scipy.linalg import toeplitz
from statsmodels.stats.diagnostic import acorr_ljungbox

from app.studies.columns import LARGEST
from app.studies.rows import seasons
from app.studies.scaling import Logs

LATEST_ROWS = 240


@dataclass(frozen=True)
class Projection:
    order: tuple[int, int, int]
    white_noise_p: float  # Ljung-Box; under 0.05, the residuals still hold a pattern
    logs: Logs
    bounds: tuple[float, float]
    mean: np.ndarray
    response: np.ndarray  # of later steps to one shock
    residuals: np.ndarray

    def paths(self, draws: np.ndarray, given: np.ndarray) -> np.ndarray:
        """Possible futures, from standard normal draws of (paths, steps, `LATEST_ROWS`).

        A shock is a random mix of the residuals, so drivers that share the draws err together
        as they did in the past. Where the first steps are `given`, paths go on from the last.
        """
        count = len(self.residuals)
        shocks = draws[..., :count] @ self.residuals / count**0.5
        paths = self.mean + shocks @ np.triu(toeplitz(self.response))
        if known := len(given):
            paths += self.logs(given[-1:]) - paths[:, known - 1, None]
        paths = self.logs.undo(paths).clip(*np.clip(self.bounds, -LARGEST, LARGEST))
        paths[:, :known] = given
        return paths


def project(driver: pd.Series, ahead: pd.PeriodIndex, bounds: tuple[float, float]) -> Projection:
    driver = driver.iloc[-LATEST_ROWS:]
    logs = Logs(driver.to_numpy()[:, None])
    series = logs(driver.to_numpy())
    season, season_ahead = _season(series, pd.PeriodIndex(driver.index), ahead)
    series = series - season
    middle, size = series.mean(), series.std() or 1.0
    # A driver that was itself interpolated has no noise, and no likelihood to maximise.
    jitter = np.random.default_rng(0).normal(0, 1e-6, len(series))
    standard = (series - middle) / size + jitter
    most = min(2, len(series) // 10)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # candidates that fail to converge lose the comparison
        model = auto_arima(
            standard,
            start_p=0,
            start_q=0,
            max_p=most,
            max_q=most,
            # A second difference would carry the last year's growth on for ever.
            max_d=1,
            # So few rows cannot show a unit root, and a trend would be mistaken for noise.
            d=1 if len(series) < 20 else None,
            seasonal=False,
            information_criterion="bic",
            error_action="ignore",
        )
        # The first residual has no row before it to be predicted from.
        residuals = model.resid()[1:]
        fitted = model.order[0] + model.order[2]
        lags = max(min(10, len(residuals) // 5), fitted + 1)
        p = acorr_ljungbox(residuals, lags=[lags], model_df=fitted)["lb_pvalue"].iloc[0]
        mean = model.predict(len(ahead)) * size + middle + season_ahead
        response = model.arima_res_.impulse_responses(len(ahead))[: len(ahead)]
    return Projection(model.order, float(p), logs, bounds, mean, response, residuals * size)


def _season(
    series: np.ndarray, past: pd.PeriodIndex, ahead: pd.PeriodIndex
) -> tuple[np.ndarray | float, np.ndarray | float]:
    """A yearly wave, fitted to changes so that a trend cannot bend it. Seasonal ARIMA is slow."""
    waves = seasons(past)
    if not waves.size or len(past) < 24:
        return 0.0, 0.0
    changes = np.diff(series)
    sizes = np.linalg.lstsq(np.diff(waves, axis=0), changes - changes.mean())[0]
    return waves @ sizes, seasons(ahead) @ sizes
