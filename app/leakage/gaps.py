"""What flowed while it was not measured: the zone's pattern, at the level around the gap."""

import numpy as np

from app.core.arrays import means_by, ratio
from app.core.calendar import DAY_CLASSES, Calendar
from app.core.time import DAY, HOUR, SLOT, date_of, local_time
from app.leakage.config import LeakageConfig

HOURS = DAY // HOUR


def filled(
    times: np.ndarray, flow: np.ndarray, calendar: Calendar, config: LeakageConfig
) -> np.ndarray:
    """`flow` (m3/h, by slot) with an estimate for each NaN. With nothing known, it stays NaN.

    The departure from the pattern on either side of a gap is interpolated linearly across it.
    """
    missing = np.isnan(flow)
    if missing.all() or not missing.any():
        return flow
    pattern = _pattern(times, flow, calendar, config)
    estimate = pattern + _departure(flow - pattern, config)
    return np.where(missing, estimate.clip(min(np.nanmin(flow), 0)), flow)


def _pattern(
    times: np.ndarray, flow: np.ndarray, calendar: Calendar, config: LeakageConfig
) -> np.ndarray:
    """For each slot, the weighted mean of its hour on like days nearby (kernel smoothing)."""
    hours = local_time(times, calendar.timezone) // HOUR
    first = int(hours[0]) // HOURS
    places, count = hours - first * HOURS, int(hours.max()) // HOURS - first + 1
    table = means_by(places, flow, count * HOURS).reshape(count, HOURS)

    days, types = np.arange(count), calendar.day_types(date_of(first), count)
    alike = np.select(
        [types[:, None] == types, DAY_CLASSES[types][:, None] == DAY_CLASSES[types]],
        [1, config.other_weekday_weight],
        config.other_class_weight,
    )
    weights = alike * 0.5 ** (np.abs(days[:, None] - days) / config.pattern_half_life_days)
    # A day's own hours would hide how far it departs from the others.
    weights[days, days] *= config.other_class_weight
    means = ratio(weights @ np.nan_to_num(table), weights @ ~np.isnan(table), np.nanmean(flow))
    return means.ravel()[places]


def _departure(residuals: np.ndarray, config: LeakageConfig) -> np.ndarray:
    """For each slot of a gap, a line from the mean residual before the gap to that after it."""
    missing = np.isnan(residuals)
    starts, ends = np.flatnonzero(np.diff(missing, prepend=False, append=False)).reshape(-1, 2).T
    sums = np.append(0, np.cumsum(residuals[~missing]))
    known_before = np.cumsum(~missing)[starts]
    window = np.clip(ends - starts, *np.array(config.level_window) // SLOT)

    def mean_to(edge: np.ndarray) -> np.ndarray:
        edge = edge.clip(0, len(sums) - 1)
        total = np.sign(edge - known_before) * (sums[edge] - sums[known_before])
        return ratio(total, np.abs(edge - known_before), np.nan)

    before, after = mean_to(known_before - window), mean_to(known_before + window)
    sides = np.where(np.isnan([before, after]), [after, before], [before, after])
    edges = np.array([starts - 0.5, ends - 0.5])
    return np.interp(np.arange(len(residuals)), edges.T.ravel(), sides.T.ravel())
