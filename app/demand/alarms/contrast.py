"""How far the last minutes and hours stand out from the forecast's error just before them."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from app.demand.alarms.measured import trailing_means
from app.demand.time import MINUTE, Duration

WINDOWS = MINUTE * np.array([15, 20, 30, 45, 60, 90, 120, 180])
PRIORS = MINUTE * np.array([15, 45, 120])


@dataclass(frozen=True)
class Contrast:
    """Mean errors over windows that end at each step. Arrays go by window, then as the errors."""

    widths: np.ndarray  # in steps
    recent: np.ndarray
    prior: np.ndarray  # and last by the PRIORS, which end where the window begins
    unseen: np.ndarray  # likewise: the share of each that was not measured

    @classmethod
    def of(cls, errors: np.ndarray, step: Duration, smear: int) -> Self:
        """`smear` is how many steps one reading can touch. So many are never believed."""
        widths = np.maximum(WINDOWS // step, 2 * smear + 1)
        priors = np.maximum(PRIORS // step, 2 * smear + 1)
        # What was not measured counts as having been forecast well, which raises nothing.
        filled = np.nan_to_num(errors).astype(np.float32)
        means = {width: trailing_means(filled, width, smear) for width in {*widths, *priors}}
        missed = np.cumsum(np.isnan(errors), -1, np.float32)
        holes = {width: (missed - _later(missed, width)) / width for width in priors}

        def before(values: dict[int, np.ndarray]) -> np.ndarray:
            stacked = np.nan_to_num(np.stack([values[width] for width in priors]))
            return np.moveaxis(np.stack([_later(stacked, width) for width in widths]), 1, -1)

        recent = np.stack([means[width] for width in widths]) + 0 * errors.astype(np.float32)
        return cls(widths, recent, before(means), before(holes))


def _later(values: np.ndarray, steps: int) -> np.ndarray:
    moved = np.zeros_like(values)
    moved[..., steps:] = values[..., :-steps]
    return moved
