"""A study's rows, and what any fitted method can do with later ones."""

from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np
import pandas as pd


@dataclass(frozen=True)
class Rows:
    """Consecutive years or months. Both frames have the same `PeriodIndex`."""

    targets: pd.DataFrame
    factors: pd.DataFrame

    def __len__(self) -> int:
        return len(self.targets)

    def __getitem__(self, span: slice) -> Self:
        return type(self)(self.targets.iloc[span], self.factors.iloc[span])

    def using(self, factors: list[str]) -> Self:
        return type(self)(self.targets, self.factors[factors])

    @property
    def periods(self) -> pd.PeriodIndex:
        return pd.PeriodIndex(self.targets.index)

    @property
    def monthly(self) -> bool:
        return self.periods.freqstr == "M"

    def next_periods(self, count: int) -> pd.PeriodIndex:
        return pd.period_range(self.periods[-1] + 1, periods=count)

    def recency(self, half_life: float) -> np.ndarray:
        """Each row's weight, halved for every `half_life` years of age."""
        years = np.arange(len(self))[::-1] / (12 if self.monthly else 1)
        return 0.5 ** (years / half_life)

    def floored(self, targets: np.ndarray) -> np.ndarray:
        """A target that has never been negative is not predicted to be."""
        return np.maximum(targets, np.where((self.targets.to_numpy() >= 0).all(0), 0, -np.inf))


class Predictor(Protocol):
    def predict(self, drivers: np.ndarray) -> np.ndarray:
        """Continue the fitted rows: (paths, steps, factors) to (seeds, paths, steps, targets)."""


def predict_rows(predictor: Predictor, later: Rows) -> np.ndarray:
    """(seeds, steps, targets) for rows whose drivers are known. Their targets are not looked at."""
    return predictor.predict(later.factors.to_numpy()[None])[:, 0]


def seasons(periods: pd.PeriodIndex) -> np.ndarray:
    """The time of year as two pairs of waves; no columns for years."""
    harmonics = [1, 2] if periods.freqstr == "M" else []
    angle = np.outer(periods.month, harmonics) * 2 * np.pi / 12
    return np.hstack([np.sin(angle), np.cos(angle)])
