"""The residual scale: how large a zone's window residuals usually are, and what predicts them."""

from dataclasses import dataclass, replace
from functools import reduce
from typing import Self

import numpy as np

from app.core.arrays import ratio
from app.core.time import DAY, HOUR
from app.detection.config import DetectionConfig
from app.detection.flow.residuals import WINDOWS, Resolution, WindowResiduals, window_residuals

MEAN_ABSOLUTE_TO_STD = 1.25  # for a normal distribution
MIN_STD = 1e-6  # m3/h: a zone without flow must not divide by zero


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
    of the residuals as estimated from them, shaped as the zone's own.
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
