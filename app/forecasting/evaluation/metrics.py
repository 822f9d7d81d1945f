"""Metrics of forecasts against what happened."""

from itertools import pairwise
from typing import Any

import numpy as np

from app.core.arrays import means_by
from app.core.time import SLOT

TOLERANCE = 8  # per cent
BINS = (0, 2, 4, 6, 8, 10, 15, 20, 30, 50, np.inf)  # of the error's size, in per cent


def error_metrics(
    actual: np.ndarray, series: np.ndarray, step: np.ndarray | None = None
) -> dict[str, Any]:
    """Compare `series` (p10, flow and p90; shape (3, slots)) with `actual`, where that is known.

    `mae` and `bias` (forecast less actual) are in the flows' unit, and the rest in per cent:
    `error` is the MAE against the mean flow. A metric that nothing defines is None. With
    `step` (`Demand.step`), a slow meter is compared with the forecast's mean over each reading.
    """
    known = ~np.isnan(actual) & ~np.isnan(series[1])
    if step is not None:
        series = _at_step(actual, np.where(known, series, np.nan), step)
    actual, (p10, flow, p90) = actual[known], series[:, known]
    absolute_error, size = np.abs(flow - actual), np.abs(actual)
    relative = 100 * absolute_error[size > 0] / size[size > 0]
    counts = np.histogram(relative, BINS)[0]
    return {
        "slots": len(actual),
        "mae": _mean(absolute_error),
        "bias": _mean(flow - actual),
        "error": _mean(100 * absolute_error / size.mean()) if size.any() else None,
        "mape": _mean(relative),
        "coverage": _mean(100 * ((p10 <= actual) & (actual <= p90))),
        "within_8_percent": _mean(100 * (100 * absolute_error <= TOLERANCE * size)),
        "frequencies": [
            {
                "from": low,
                "to": None if np.isinf(high) else high,
                "slots": int(count),
                "share": round(100 * int(count) / max(len(relative), 1), 4),
            }
            for (low, high), count in zip(pairwise(BINS), counts, strict=True)
        ],
    }


def _at_step(actual: np.ndarray, series: np.ndarray, step: np.ndarray) -> np.ndarray:
    """A slow meter's reading is a run of equal slots, no longer than its step."""
    slots = np.arange(len(actual))
    run_start = np.maximum.accumulate(slots * (actual != np.roll(actual, 1)))
    length = np.maximum(np.nan_to_num(step) // SLOT, 1).astype(int)
    reading = slots - (slots - run_start) % length
    return np.array([means_by(reading, curve, len(slots))[reading] for curve in series])


def _mean(values: np.ndarray) -> float | None:
    return round(float(values.mean()), 6) if len(values) else None
