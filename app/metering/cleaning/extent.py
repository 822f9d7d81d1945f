"""How far a meter's flows usually reach."""

import numpy as np

from app.core.time import SLOT, SLOTS_A_DAY

ONE_DAY_IN, FEWEST_DAYS = 5, 3  # how often a height must be reached to be a habit
OVER_HABIT = 1.25


def box(flow: np.ndarray, tails: float = 1 / 20) -> tuple[float, float]:
    """By default the middle nine tenths: quartiles would fence out a summer evening's peak."""
    ordered = np.sort(flow[~np.isnan(flow)])
    if not len(ordered):
        return 0.0, 0.0
    tail = min(int(len(ordered) * tails) + 1, (len(ordered) - 1) // 2)
    return float(ordered[tail]), float(ordered[-1 - tail])


def usual_peak(flow: np.ndarray) -> float:
    return max(map(abs, box(flow)))


def habit(values: np.ndarray, step: np.ndarray) -> float:
    """A little over the height that is held for several readings on one day in five.

    An estate's tank fills at three times the usual peak, at no set hour, and that is demand.
    """
    later = np.minimum(np.arange(len(values)) + step // SLOT + 1, len(values) - 1)
    held = np.minimum(values, values[later])[:-1]
    daily_highs = np.fmax.reduceat(held, np.arange(0, len(held), SLOTS_A_DAY))
    highs = np.sort(daily_highs[~np.isnan(daily_highs)])
    days = max(len(highs) // ONE_DAY_IN, FEWEST_DAYS)
    return OVER_HABIT * max(float(highs[-days]), 0) if len(highs) >= days else 0
