"""How high a zone runs: the factor that turns its usual shape into flows."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from app.core.arrays import medians, ratio
from app.forecasting.days import fading
from app.forecasting.smoothing import hourly

HALF_LIFE = 4  # days
FURTHEST = 3  # how far one hour may pull its day's level, in mean misses
WANDER = 6  # how far one day may pull the zone's level, in usual changes from day to day
LASTING = 3  # days that must agree before a change is believed in full


@dataclass(frozen=True)
class Levels:
    """By morning, and where there is a second axis by past day, yesterday first."""

    now: np.ndarray
    own: np.ndarray  # of each past day
    held: np.ndarray  # the same, without passing events and changes that are over

    @classmethod
    def of(cls, flow: np.ndarray, shape: np.ndarray, otherwise: np.ndarray) -> Self:
        """`flow` and `shape` are by morning, past day and step.

        A morning with no flows behind it gets its level from `otherwise`.
        """
        known = ~np.isnan(flow)
        flow, shape = hourly(np.where(known, flow, 0)), hourly(shape * known)
        weight, hours = shape.sum(-1), 24 * known.mean(-1, np.float32)
        own = ratio(flow.sum(-1), weight)
        mean_miss = ratio(np.abs(flow - own[..., None] * shape).sum((1, 2)), hours.sum(1))
        most = FURTHEST * mean_miss[:, None, None]
        for _ in range(2):  # a burst of some hours is not the day's level
            own += ratio((flow - own[..., None] * shape).clip(-most, most).sum(-1), weight)

        held, fade = _held(own, whole=hours > 12), fading(HALF_LIFE)
        now = ratio((held * weight) @ fade, weight @ fade, otherwise)
        return cls(now, own, held)


def _held(own: np.ndarray, *, whole: np.ndarray) -> np.ndarray:
    """Hold each day's level near the last week's median, or near the latest days if they agree."""
    sure = np.where(whole, own, np.nan)
    latest = sure[:, :LASTING]
    centre = medians(sure[:, :7]).clip(latest.min(1)[:, None], latest.max(1)[:, None])
    wander = WANDER * medians(np.abs(np.diff(sure)))
    held = np.fmin(np.fmax(own, centre - wander), centre + wander)
    # The further off an older day is, the surer that its level is over.
    trust = np.fmin(ratio(wander, np.abs(own - centre), 1.0), 1)[:, LASTING:] ** 4
    held[:, LASTING:] += np.nan_to_num(centre - held[:, LASTING:]) * (1 - trust)
    return held
