"""Gradient training by Adam (Kingma and Ba, 2015)."""

from collections.abc import Callable

import numpy as np

MOMENTUM, MEMORY = 0.9, 0.999


def adam(
    weights: np.ndarray, gradient: Callable[[np.ndarray], np.ndarray], *, steps: int, rate: float
) -> np.ndarray:
    """Descend from `weights`. The rate falls to zero, so that the last batch does not decide."""
    weights = weights.copy()
    mean, square = np.zeros_like(weights), np.zeros_like(weights)
    for step in range(1, steps + 1):
        slope = gradient(weights)
        mean += (1 - MOMENTUM) * (slope - mean)
        square += (1 - MEMORY) * (slope**2 - square)
        unbiased = (1 - MEMORY**step) ** 0.5 / (1 - MOMENTUM**step)
        weights -= rate * (1 - (step - 1) / steps) * unbiased * mean / (np.sqrt(square) + 1e-8)
    return weights
