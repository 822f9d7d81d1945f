"""The forecast's residuals over the last minutes and hours, and how large these usually are.

Residuals are in m3/h, with the steps on their last axis, and NaN where no flow was measured.
"""

from dataclasses import dataclass, replace
from functools import reduce
from typing import NamedTuple, Self

import numpy as np

from app.core.arrays import ratio
from app.core.time import DAY, HOUR, MINUTE, Duration
from app.detection.config import DetectionConfig

# These two shape a stored reference forecast: a change needs a new `reference.FORMAT_VERSION`.
WINDOWS = MINUTE * np.array([15, 30, 60, 120, 240])
PRIOR_SPANS = MINUTE * np.array([15, 45, 120])  # each ends where a window begins

MAX_RESIDUAL = 1e9  # m3/h: more would drown the digits of a running sum
MEAN_ABSOLUTE_TO_STD = 1.25  # for a normal distribution


class Resolution(NamedTuple):
    """How finely a zone's meters tell its flow."""

    step: Duration
    steps_per_reading: int  # 2 if a reading can straddle two steps, else 1

    @property
    def window_steps(self) -> np.ndarray:
        """The length of each window in steps. None rests on a single reading."""
        return np.maximum(WINDOWS // self.step, self.steps_per_reading + 1)


class WindowResiduals(NamedTuple):
    """Moving averages of the despiked residuals, over the windows that end at each step."""

    recent: np.ndarray  # shape (windows, ..., steps); NaN at a step that was not measured
    prior: np.ndarray  # just before each window, shape (windows, ..., steps, prior spans)
    prior_missing: np.ndarray  # the unmeasured share of the middle prior span, shaped as `recent`

    def unexplained(self, persistence: np.ndarray) -> np.ndarray:
        """`recent`, less the part that the prior residuals predict: a warm day is no burst."""
        return self.recent - np.einsum("w...p,wp->w...", self.prior, persistence)


def window_residuals(
    residuals: np.ndarray, spike_limit: np.ndarray, resolution: Resolution, steps: np.ndarray
) -> WindowResiduals:
    """Average `residuals`, shape (..., all steps), over the windows that end at those `steps`.

    No window uses a step after its end. `spike_limit` is as for `despike`.
    """
    filled, lag, widths = _filled(residuals), resolution.steps_per_reading, resolution.window_steps
    despiked, unknown = despike(residuals, spike_limit, resolution), np.isnan(residuals)
    # A window's newest reading has no neighbour after it yet, so it is clipped to the two before.
    newest = _clip(filled, _lagged(filled, lag), _lagged(filled, 2 * lag), spike_limit)
    ends, spans = steps + 1, np.maximum(PRIOR_SPANS // resolution.step, 1)
    correction = np.where(unknown[..., steps], np.nan, _sums(newest - despiked, ends - lag, ends))

    starts = ends - widths[:, None]
    recent = (_sums(despiked, starts, ends[None]) + correction[..., None, :]) / widths[:, None]
    prior = _sums(despiked, starts[..., None] - spans, starts[..., None]) / spans
    missing = _sums(unknown, starts - spans[1], starts) / spans[1]
    windows_axis = residuals.ndim - 1
    return WindowResiduals(*(np.moveaxis(x, windows_axis, 0) for x in (recent, prior, missing)))


def despike(residuals: np.ndarray, spike_limit: np.ndarray, resolution: Resolution) -> np.ndarray:
    """Clip each residual to within `spike_limit` (m3/h, by step) of its neighbours' range.

    The shape is kept, and NaN becomes 0. A median filter would also cut what cancels in a mean.
    """
    filled, lag = _filled(residuals), resolution.steps_per_reading
    following = _lagged(filled[..., ::-1], lag)[..., ::-1]
    return _clip(filled, _lagged(filled, lag), following, spike_limit)


@dataclass(frozen=True)
class ResidualScale:
    """How far a zone's flow usually is from its reference forecast.

    Noise, jitter and drift are standard deviations in m3/h. Their last axis is the 24 hours of
    local time, or after `at` the times that were asked for.
    """

    resolution: Resolution
    persistence: np.ndarray  # how much of a prior residual lasts, shape (windows, prior spans)
    thresholds: np.ndarray  # in standard deviations, shape (low and high flow, windows)
    sharing: np.ndarray  # how much of its neighbours' mean residual the zone has, by window
    lone_factor: np.ndarray  # by which the noise is larger while none of them reports, by window
    noise: np.ndarray  # of a window residual less what these predict, by window
    jitter: np.ndarray  # of a single reading, from the differences between readings
    drift: np.ndarray  # of the plain residual of an hour

    def at(self, local_times: np.ndarray) -> Self:
        """With the standard deviations interpolated to those local times."""
        stds = _interpolate(np.vstack([self.noise, self.jitter, self.drift]), local_times)
        return replace(self, noise=stds[:-2], jitter=stds[-2], drift=stds[-1])

    def of_steps(self, steps: slice) -> Self:
        """A part of what `at` gave."""
        return replace(
            self, noise=self.noise[:, steps], jitter=self.jitter[steps], drift=self.drift[steps]
        )

    def to_array(self) -> np.ndarray:
        by_window = self.persistence.T, self.thresholds, self.sharing, self.lone_factor
        arrays = *by_window, self.noise, self.jitter, self.drift
        return np.concatenate(arrays, axis=None, dtype=np.float32)

    @classmethod
    def from_array(cls, resolution: Resolution, numbers: np.ndarray) -> Self:
        by_window, by_hour = np.split(numbers, [-24 * (len(WINDOWS) + 2)])
        *persistence, low, high, sharing, lone_factor = by_window.reshape(-1, len(WINDOWS))
        *noise, jitter, drift = by_hour.reshape(-1, 24)
        fitted = np.array(persistence).T, np.array([low, high]), sharing, lone_factor
        return cls(resolution, *fitted, np.array(noise), jitter, drift)


def fit_scale(
    residuals: np.ndarray,
    neighbours: np.ndarray,
    local_times: np.ndarray,
    resolution: Resolution,
    min_std: float,
    config: DetectionConfig,
) -> ResidualScale | None:
    """Learn the scale from past reference forecasts, or return None if too little was measured.

    `residuals` and `local_times` have shape (days, steps), oldest first. A row runs from its
    forecast's origin to the end of its day. Standard deviations are exponentially weighted mean
    absolute residuals, by hour of the day, and at least `min_std` m3/h. `neighbours` is the mean
    of the residuals that they tell, shaped as the zone's own.
    """
    # The hours before a day only fill its windows. Windows that overlap much say nothing new.
    stride, length = max(int(WINDOWS[0]) // resolution.step, 1), residuals.shape[1]
    steps = np.arange(length - DAY // resolution.step, length, stride)
    known = ~np.isnan(residuals[:, steps])
    days = known.sum() / len(steps)
    if days < config.min_residual_days:
        return None
    hours, ages = local_times[:, steps][known] % DAY // HOUR, len(residuals) - np.nonzero(known)[0]
    weights = 0.5 ** (ages / config.scale_half_life_days)
    beside = np.roll(np.eye(24), 1, 0)
    pooling = np.eye(24) + config.beside_hour_weight * (beside + beside.T)
    hour_weights = np.bincount(hours, weights, 24) @ pooling

    def hourly_std(values: np.ndarray) -> np.ndarray:
        """Each hour is pooled with the two beside it, and widened while there are few days."""
        sizes, rank = np.abs(values), int(config.clip_quantile * len(values))
        sizes = np.minimum(sizes, config.clip_factor * np.partition(sizes, rank)[rank])
        total = np.bincount(hours, weights * sizes, 24) @ pooling
        mean = ratio(total, hour_weights, config.unmeasured_hour_factor * sizes.mean())
        return np.maximum((1 + 1 / days) * (MEAN_ABSOLUTE_TO_STD * mean), min_std)

    differences = residuals - np.roll(residuals, resolution.steps_per_reading, -1)
    jitter = hourly_std(np.nan_to_num(differences[:, steps][known]) / np.sqrt(2))
    spike_limit = config.spike_limit * _interpolate(jitter, local_times)

    def windows_of(values: np.ndarray) -> WindowResiduals:
        whole = window_residuals(values, spike_limit, resolution, steps)
        return WindowResiduals(*(part[:, known] for part in whole))

    own = windows_of(residuals)
    event_size = config.event_residual * np.median(np.abs(own.recent[0])) + min_std
    persistence = _regress(own.recent, own.prior, event_size)
    alone = unexplained = own.unexplained(persistence)
    sharing, lone_factor = np.zeros(len(WINDOWS)), np.ones(len(WINDOWS))
    if not np.isnan(neighbours).all():
        shared = np.nan_to_num(windows_of(neighbours).unexplained(persistence))
        slope = _regress(alone, shared[..., None], event_size)[:, 0]
        sharing = slope.clip(0, config.max_sharing)
        unexplained = alone - sharing[:, None] * shared
        lone_factor = ratio(np.abs(alone).sum(1), np.abs(unexplained).sum(1), 1).clip(1)
    noise = np.array([hourly_std(window) for window in unexplained])
    thresholds = _thresholds(unexplained / noise[:, hours], ages, config)
    drift = hourly_std(own.recent[WINDOWS.tolist().index(HOUR)])
    fitted = persistence, thresholds, sharing, lone_factor, noise, jitter, drift
    stored = ResidualScale(resolution, *fitted).to_array()
    return ResidualScale.from_array(resolution, stored)  # rounded as it will be


def _regress(targets: np.ndarray, regressors: np.ndarray, event_size: float) -> np.ndarray:
    """Ridge regression for each window, without past events. Returns (windows, regressors)."""
    ordinary = (
        reduce(np.maximum, np.unstack(np.abs(regressors), axis=-1), np.abs(targets)) < event_size
    )
    design, ridge = regressors * ordinary[..., None], event_size**2 * np.eye(regressors.shape[-1])
    return np.linalg.solve(design.mT @ design + ridge, design.mT @ targets[..., None])[..., 0]


def _thresholds(z_scores: np.ndarray, ages: np.ndarray, config: DetectionConfig) -> np.ndarray:
    """Higher where the flow often jumps, as it does when a tank fills at no set hour."""
    day_starts = np.flatnonzero(np.diff(ages, prepend=0))
    peaks = np.sort(np.maximum.reduceat([-z_scores, z_scores], day_starts, axis=-1))  # of each day
    shares = np.array(config.routine_shares)
    days = np.maximum(np.round(shares * len(day_starts)).astype(int), config.routine_min_days)
    routine = peaks[:, np.arange(len(WINDOWS)), -days] if days.max() <= len(day_starts) else 0
    least = np.array([np.multiply(config.low_flow_factors, config.thresholds), config.thresholds])
    return np.maximum(least, config.routine_margin * routine)


def _interpolate(hourly: np.ndarray, local_times: np.ndarray) -> np.ndarray:
    """Linearly, between the middles of the hours."""
    hour, elapsed = np.divmod(local_times - HOUR // 2, HOUR)
    earlier, later = hourly.take(hour % 24, -1), hourly.take((hour + 1) % 24, -1)
    return earlier + (later - earlier) * (elapsed / HOUR)


def _clip(values: np.ndarray, one: np.ndarray, other: np.ndarray, margin: np.ndarray) -> np.ndarray:
    return np.clip(values, np.minimum(one, other) - margin, np.maximum(one, other) + margin)


def _filled(residuals: np.ndarray) -> np.ndarray:
    """What was not measured counts as having been forecast well, which raises nothing."""
    return np.where(np.isnan(residuals), 0, residuals.clip(-MAX_RESIDUAL, MAX_RESIDUAL))


def _sums(values: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """Of `values[..., start:end]`, for each start and end. A step before the first counts as 0."""
    totals = np.cumulative_sum(values, axis=-1, include_initial=True)
    return totals.take(ends, -1, mode="clip") - totals.take(starts, -1, mode="clip")


def _lagged(values: np.ndarray, steps: int) -> np.ndarray:
    lagged = np.zeros_like(values)
    lagged[..., steps:] = values[..., :-steps]
    return lagged
