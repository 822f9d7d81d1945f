"""Which factors matter: grey relational analysis, the Lasso, or the user's list."""

import warnings

import numpy as np
import pandas as pd
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LassoCV
from sklearn.model_selection import TimeSeriesSplit
from sklearn.preprocessing import scale

from app.studies.recipes import LEAST_GRADE, Select
from app.studies.rows import Rows

RESOLUTION = 0.5
FOLDS = 10


def gra(factors: np.ndarray, target: np.ndarray) -> np.ndarray:
    """Each factor's grey relational grade. Series are divided by their mean size."""
    distance = abs(factors / abs(factors).mean(0) - (target / abs(target).mean())[:, None])
    if distance.max() < 1e-12:
        return np.ones(factors.shape[1])
    slack = RESOLUTION * distance.max()
    return np.mean((distance.min() + slack) / (distance + slack), axis=0)


def lasso(factors: np.ndarray, target: np.ndarray) -> np.ndarray:
    """Standardised coefficients. Each fold is scored on rows later than it was fitted to."""
    folds = TimeSeriesSplit(min(FOLDS, len(target) - 3))
    with warnings.catch_warnings():
        # Drivers that all grow together converge slowly at the smallest penalties.
        warnings.simplefilter("ignore", ConvergenceWarning)
        return LassoCV(cv=folds).fit(scale(factors), scale(target)).coef_


class Grades:
    """Frames of factors by targets."""

    def __init__(self, rows: Rows) -> None:
        x = rows.factors.to_numpy()
        self.gra, self.lasso = (
            pd.DataFrame(
                {
                    name: grade(x, y.to_numpy()) if x.size else []
                    for name, y in rows.targets.items()
                },
                index=rows.factors.columns,
            )
            for grade in (gra, lasso)
        )

    def passed(self, select: Select) -> list[str]:
        """The factors that pass for any target."""
        passes = {"gra": self.gra > LEAST_GRADE, "lasso": self.lasso != 0, "given": self.gra > 0}
        return list(self.gra.index[passes[select].any(axis=1)])
