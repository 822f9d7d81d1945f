"""The usual range of a meter's flows, by robust statistics."""

import numpy as np

from app.core.time import SLOT, SLOTS_A_DAY

ONE_DAY_IN, FEWEST_DAYS = 5, 3  # how often a height must be reached to count as recurring
RECURRING_MARGIN = 1.25  # a factor
IMPOSSIBLE = 1e7  # m3/h: far more than any city takes
OVER_IDLE = 50  # a flow is so many times the noise of a meter at rest
FEWEST_SLOTS = 3  # of a day's supply


def box(flow: np.ndarray, tails: float = 1 / 20) -> tuple[float, float]:
    """The lower and upper quantile of the known flows, with the share `tails` beyond each.

    By default that is the middle nine tenths: quartiles would fence out a summer evening's peak.
    """
    ordered = np.sort(flow[~np.isnan(flow)])
    if not len(ordered):
        return 0.0, 0.0
    tail = min(int(len(ordered) * tails) + 1, (len(ordered) - 1) // 2)
    return float(ordered[tail]), float(ordered[-1 - tail])


def usual_range(flow: np.ndarray) -> tuple[float, float]:
    """The `box`, widened to take in a supply that is too brief to show in it, but recurs."""
    low, high = box(flow)
    if not low <= 0 <= high:
        return low, high
    sizes = np.abs(flow)
    running = np.flatnonzero((sizes > OVER_IDLE * max(-low, high)) & (sizes < IMPOSSIBLE))
    supplied_days = np.count_nonzero(np.bincount(running // SLOTS_A_DAY) >= FEWEST_SLOTS)
    days = int(np.count_nonzero(~np.isnan(flow))) // SLOTS_A_DAY
    if supplied_days < max(days // ONE_DAY_IN, FEWEST_DAYS):
        return low, high
    least, most = box(flow[running], tails=1 / 4)
    return min(low, least), max(high, most)


def usual_peak(flow: np.ndarray) -> float:
    """The size that the flow exceeds a twentieth of the time, in either direction."""
    return max(map(abs, usual_range(flow)))


def recurring_high(values: np.ndarray, step: np.ndarray) -> float:
    """A little over the height that is held for several readings on one day in five.

    An estate's tank fills at three times the usual peak, at no set hour, and that is demand.
    """
    later = np.minimum(np.arange(len(values)) + step // SLOT + 1, len(values) - 1)
    held = np.minimum(values, values[later])[:-1]
    daily_highs = np.fmax.reduceat(held, np.arange(0, len(held), SLOTS_A_DAY))
    highs = np.sort(daily_highs[~np.isnan(daily_highs)])
    days = max(len(highs) // ONE_DAY_IN, FEWEST_DAYS)
    return RECURRING_MARGIN * max(float(highs[-days]), 0) if len(highs) >= days else 0
