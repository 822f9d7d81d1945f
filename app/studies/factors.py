"""Which factors matter: grey relational analysis, the Lasso, or the user's list."""

import warnings

import numpy as np
import pandas as pd
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LassoCV
from sklearn.model_selection import TimeSeriesSplit
from sklearn.preprocessing import scale

from app.studies.recipes import MIN_GRADE, Select
from app.studies.scaling import TINY
from app.studies.table import Rows

RESOLUTION = 0.5  # GRA's distinguishing coefficient
FOLDS, MIN_FOLD_ROWS = 10, 3  # of the Lasso's cross-validation; rows that its first fit needs


def gra(factors: np.ndarray, target: np.ndarray) -> np.ndarray:
    """Grey relational analysis: how closely each factor's curve follows the target's.

    Takes (rows, factors) and (rows,), and divides each series by its mean size.
    Returns grades from 0 to 1, shape (factors,).
    """
    distance = abs(factors / abs(factors).mean(0) - (target / abs(target).mean())[:, None])
    if distance.max() < TINY:
        return np.ones(factors.shape[1])
    slack = RESOLUTION * distance.max()
    return np.mean((distance.min() + slack) / (distance + slack), axis=0)


def lasso(factors: np.ndarray, target: np.ndarray) -> np.ndarray:
    """Standardised Lasso coefficients, shape (factors,), from (rows, factors) and (rows,).

    Time-series cross-validation picks the penalty: each fold is scored on later rows.
    """
    folds = TimeSeriesSplit(min(FOLDS, len(target) - MIN_FOLD_ROWS))
    with warnings.catch_warnings():
        # Drivers that all grow together converge slowly at the smallest penalties.
        warnings.simplefilter("ignore", ConvergenceWarning)
        return LassoCV(cv=folds).fit(scale(factors), scale(target)).coef_


def grade(rows: Rows) -> pd.DataFrame:
    """A row for each target and factor, with its `gra` grade and `lasso` coefficient."""
    x = rows.factors.to_numpy()
    grades = [
        (factor, target, *both)
        for target, y in zip(rows.targets, rows.targets.to_numpy().T, strict=True)
        if x.size
        for factor, *both in zip(rows.factors, gra(x, y), lasso(x, y), strict=True)
    ]
    return pd.DataFrame(grades, columns=["factor", "target", "gra", "lasso"])


def selected(grades: pd.DataFrame, select: Select) -> list[str]:
    """The factors that pass for any target, in the table's order."""
    passes = {"gra": grades.gra > MIN_GRADE, "lasso": grades.lasso != 0, "given": grades.gra > 0}
    passed = set(grades.factor[passes[select]])
    return [factor for factor in grades.factor.unique() if factor in passed]
