"""From the median to the expected flow, which is the one that adds up to a volume.

Demand is skewed: draws come in lumps, and a coarse counter reads zero most of the time. So the
mean's distance from the median is learned, by ridge regression on a few terms.
"""

import numpy as np

from app.forecasting.config import ForecastConfig
from app.forecasting.features.design_matrix import DesignMatrix

# Until more is known, the mean is 0.3 p10 + 0.4 p50 + 0.3 p90 (Swanson's rule).
PRIOR = np.array([0.3, 0, 0, 0])


def skew_terms(
    matrix: DesignMatrix, offset: np.ndarray, below: np.ndarray, above: np.ndarray
) -> np.ndarray:
    """What the mean less the median is linear in. In scales, with shape (samples, terms).

    The arguments are in scales too: from the usual flow to the median, and on to p10 and p90.
    """
    return np.column_stack([above - below, np.ones_like(offset), -offset, matrix.set_aside])


def fit_skew(
    terms: np.ndarray, errors: np.ndarray, scale: np.ndarray, days: float, config: ForecastConfig
) -> np.ndarray:
    """The terms' coefficients, from the median's errors in scales over so many days of history.

    Each sample is weighted by its scale, so that it is the errors in m3/h that cancel.
    """
    weighted = terms.T * (scale / scale.sum())
    ridge = config.skew_decay / days * np.eye(len(PRIOR))
    return PRIOR + np.linalg.solve(weighted @ terms + ridge, weighted @ (errors - terms @ PRIOR))
