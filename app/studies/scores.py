"""Errors on held-out rows, and what they come to in words."""

from typing import Any

import numpy as np
import pandas as pd


def scores(predicted: np.ndarray, actual: pd.DataFrame) -> list[dict[str, Any]]:
    """For each target, the mean over seeds of each error. `predicted` is (seeds, rows, targets)."""
    return [
        {"target": name, **_scores(predicted[..., column], values.to_numpy())}
        for column, (name, values) in enumerate(actual.items())
    ]


def _scores(predicted: np.ndarray, actual: np.ndarray) -> dict[str, float]:
    """Percentages are NaN if an actual value is zero; R, if either side never moves."""
    miss = abs(predicted - actual)
    percent = 100 * miss / np.where(actual == 0, np.nan, abs(actual))
    mean = predicted.mean(0)
    moves = len(actual) > 2 and np.ptp(actual) > 0 and np.ptp(mean) > 1e-9 * abs(mean).max()
    return {
        "mape": percent.mean(),
        "mape_sd": percent.mean(1).std(),
        "worst": percent.max(1).mean(),
        "mae": miss.mean(),
        "rmse": np.sqrt(np.mean(miss**2, axis=1)).mean(),
        "r": np.corrcoef(mean, actual)[0, 1] if moves else np.nan,
    }


def verdict(own: dict[str, Any], baselines: list[dict[str, Any]]) -> str:
    measure, form = ("mae", "{:.4g}") if np.isnan(own["mape"]) else ("mape", "{:.1f}%")

    def named(score: dict[str, Any]) -> str:
        return f"{score['method']} ({form.format(score[measure])})"

    rivals = sorted(
        (score for score in baselines if score["target"] == own["target"]),
        key=lambda score: score[measure],
    )
    if winners := [score for score in rivals if score[measure] < own[measure]]:
        outcome = f"loses to {' and '.join(map(named, winners))}"
    elif rivals[0][measure] == own[measure]:
        outcome = f"ties with {named(rivals[0])}"
    else:
        outcome = f"beats every baseline; the closest is {named(rivals[0])}"
    return f"{own['target']}: on the held-out rows, {named(own)} {outcome}."
