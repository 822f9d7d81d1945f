"""From the median to the expected flow, which is the one that adds up to a volume.

Demand is skewed: draws come in lumps, and a coarse counter reads zero most of the time. So the
mean's distance from the median is learned, by ridge regression on a few terms.
"""

import numpy as np

from app.forecasting.config import ForecastConfig
from app.forecasting.features.design_matrix import DesignMatrix

PRIOR = np.array([1.0, 0, 0, 0, 0])  # until more is known, only what was set aside is put back
OFF = 1e-3  # scales: a usual flow under this is an hour without supply, which has no skew


def skew_terms(matrix: DesignMatrix, offset: np.ndarray) -> np.ndarray:
    """What the mean less the median is linear in. In scales, with shape (samples, terms).

    `offset` is from the usual flow to the median, in scales. In the next hours it is news,
    such as a tank that is filling; later it may only say that the tank is usually not.
    """
    near, far = matrix.near, 1 - matrix.near
    on = np.abs(matrix.usual) > OFF * matrix.scale
    return np.column_stack([matrix.set_aside, on * near, on * far, -offset * near, -offset * far])


def fit_skew(
    matrix: DesignMatrix,
    offset: np.ndarray,
    actual: np.ndarray,
    days: float,
    config: ForecastConfig,
) -> np.ndarray:
    """The terms' coefficients, from the `actual` flows in m3/h of so many days of history.

    Each sample is weighted by its scale, so that it is the errors in m3/h that cancel.
    """
    terms, errors = skew_terms(matrix, offset), (actual - matrix.usual) / matrix.scale - offset
    weighted = terms.T * (matrix.scale / matrix.scale.sum())
    # In a steady zone, a few days' drift of the level would be taken for skew.
    steadiness = np.abs(matrix.usual).mean() / matrix.scale.mean()
    ridge = config.skew_decay * (1 + steadiness**2) / days * np.eye(len(PRIOR))
    return PRIOR + np.linalg.solve(weighted @ terms + ridge, weighted @ (errors - terms @ PRIOR))
