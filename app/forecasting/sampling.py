"""The rows that training learns from: drawn at random, so that its cost does not grow."""

import numpy as np

from app.core.time import HOUR
from app.forecasting.days import Days
from app.forecasting.features.residuals import Rows

ROWS = 50_000
DESCRIBED = 80_000  # steps of history, beyond which only some days serve as origins
ALWAYS_DESCRIBED = 28  # the latest days
CROWDING = 1.4  # at 1, the crowded leads would be even on a logarithmic scale
SHORT = 3 * HOUR  # a lead
HALF_LIFE, LEAST_CHANCE = 60, 0.15  # of a short lead's origin: days, and against the newest


def sample(days: Days, known: np.ndarray, rng: np.random.Generator) -> Rows:
    """`known` holds the positions of the known flows."""
    origins, lead = _origins(days, known), _leads(days, rng)
    origin = rng.choice(origins, ROWS)
    # Short leads favour recent origins: a meter's jitter changes, while seasons come back.
    recency = LEAST_CHANCE + 0.5 ** ((origins[-1] - origins) / days.steps / HALF_LIFE)
    short = lead * days.step < SHORT
    origin[short] = rng.choice(origins, short.sum(), p=recency / recency.sum())
    target = origin + lead
    kept = np.isin(target, known, kind="table")
    return Rows(origin[kept], target[kept])


def _origins(days: Days, known: np.ndarray) -> np.ndarray:
    # A usual flow needs a day behind it: a whole one, unless the history is too short for that.
    first_day = known[min(days.steps, len(known) // 4)] // days.steps + 1
    origins = known[known + 1 >= first_day * days.steps] + 1
    # Each origin's day must be described in full, so a long history offers only some of them.
    age = origins[-1] // days.steps - origins // days.steps
    stride = 1 + len(known) // DESCRIBED
    return origins[(age <= ALWAYS_DESCRIBED) | (age % stride == 0)]


def _leads(days: Days, rng: np.random.Generator) -> np.ndarray:
    """In steps. Half are spread evenly over the week, and half crowd into its first hours."""
    crowded = rng.random(ROWS) < 0.5
    share, week = rng.random(ROWS), 7 * days.steps
    return np.where(crowded, week ** (share**CROWDING) - 1, week * share).astype(int)
