"""How recent days differed from the usual flow, as known on each origin day."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from app.core.arrays import medians, ratio
from app.core.time import HOUR
from app.forecasting.config import ForecastConfig
from app.forecasting.days import Days, ewma_weights, lagged
from app.forecasting.samples import Samples
from app.forecasting.smoothing import hourly_means, smooth

LEAST_SCALE = 1e-6  # m3/h: that of a zone without flow


@dataclass(frozen=True)
class ResidualHistory:
    """Flow less usual flow, in m3/h. Only lag 0 holds anything of the origin day itself.

    Attributes:
        origin_days: The days on which samples' origins fall, ascending.
        residuals: Shape (origin days, lags, steps); 0 where not known.
        known: Where they are known, in the same shape.
        ordinary: The residuals from lag 1 on, without events and former levels.
        persistent: The same, clipped at a few scales.
        set_aside: The mean flow that this leaves out on a typical day. Shape (origin days,).
        scale: The residual scale, an EWMA of absolute residuals. Shape (origin days, steps).
        hourly_ratio: The size of an hour's mean residual over a step's. Shape (origin days,).
        floor: The least flow to forecast: 0, unless there is reverse flow. Shape (origin days,).
    """

    days: Days
    origin_days: np.ndarray
    residuals: np.ndarray
    known: np.ndarray
    ordinary: np.ndarray
    persistent: np.ndarray
    set_aside: np.ndarray
    scale: np.ndarray
    hourly_ratio: np.ndarray
    floor: np.ndarray

    def hours(self) -> np.ndarray:
        """Hourly mean residuals, oldest first and NaN where unknown. Shape (origin days, hours)."""
        means = hourly_means(np.where(self.known, self.residuals, np.nan))
        return means[:, ::-1].reshape(len(means), -1)


def residual_history(
    days: Days,
    origin_days: np.ndarray,
    usual: np.ndarray,
    former_level: np.ndarray | float,
    config: ForecastConfig,
) -> ResidualHistory:
    """Compare the days up to each origin day with the usual flow that it would expect of them.

    `usual` is in m3/h, shape (origin days, lags, steps). `former_level` is the part of each
    residual from lag 1 on that came from a level now left behind.
    """
    flow = lagged(days.flow.astype(np.float32), origin_days)
    known = ~np.isnan(flow)
    residuals, past_known = np.where(known, flow - usual, 0), known[:, 1:]
    present = residuals[:, 1:] - former_level * past_known
    ordinary = _shrink_events(present, past_known, config)
    hours = hourly_means(ordinary)
    if days.step < HOUR:  # an event that hides in a meter's noise stands out in hourly means
        events = hours - _shrink_events(hours, hourly_means(past_known), config)
        ordinary -= events.repeat(HOUR // days.step, axis=-1) * past_known
        hours -= events
    recency = ewma_weights(config.scale_half_life)
    total, count = recency @ np.abs(ordinary), recency @ past_known.astype(np.float32)
    scale = _residual_scale(total, count, np.abs(usual[:, :7]).mean((1, 2)), config)
    limit = config.residual_clip * scale[:, None]
    persistent = ordinary.clip(-limit, limit)
    hourly_ratio = ratio((recency @ np.abs(hours)).mean(1), total.mean(1), 1.0)
    by_day = ratio((present - persistent).sum(-1), past_known.sum(-1, np.float32), np.nan)
    set_aside = np.nan_to_num(medians(by_day)[:, 0])
    last_week = np.where(known, flow, usual)[:, 1:8]  # so that a gap hides no reverse flow
    floor = np.where(_has_reverse_flow(last_week, config), -np.inf, 0)
    return ResidualHistory(
        days,
        origin_days,
        residuals,
        known,
        ordinary,
        persistent,
        set_aside,
        scale,
        hourly_ratio,
        floor,
    )


@dataclass(frozen=True)
class SampleContext:
    """Where each sample stands in a residual history. Arrays have shape (samples,).

    Attributes:
        row: The index of its origin day in the history's arrays.
        origin_step: Its origin's step within that day.
        day, step: Its target's.
        lead: Steps from the origin to the target.
        scale: The residual scale at the target, in m3/h.
    """

    history: ResidualHistory
    row: np.ndarray
    origin_step: np.ndarray
    day: np.ndarray
    step: np.ndarray
    lead: np.ndarray
    scale: np.ndarray

    @classmethod
    def locate(cls, history: ResidualHistory, samples: Samples) -> Self:
        origin_day, origin_step = np.divmod(samples.origin, history.days.steps)
        day, step = np.divmod(samples.target, history.days.steps)
        row = np.searchsorted(history.origin_days, origin_day)
        lead = np.abs(samples.target - samples.origin).astype(np.float32)
        return cls(history, row, origin_step, day, step, lead, history.scale[row, step])

    @property
    def origin_hour(self) -> np.ndarray:
        """The whole hours of its origin day that have passed."""
        return self.origin_step * 24 // self.history.days.steps

    def lead_decay(self, hours: float) -> np.ndarray:
        """exp(-lead / hours): near 1 for leads well inside that time, and near 0 far beyond it."""
        return np.exp((self.lead + 0.5) * np.float32(-self.history.days.step / HOUR / hours))


def _residual_scale(
    total: np.ndarray, count: np.ndarray, level: np.ndarray, config: ForecastConfig
) -> np.ndarray:
    """Each time of day's mean absolute residual, shrunk towards that of the whole day."""
    # Days fit a profile that was made from them too well, and one day alone fits it exactly.
    free_days = np.maximum(count.mean(1) - 1, config.scale_least_days)
    all_day = ((total.mean(1) + config.scale_prior_share * level) / free_days)[:, None]
    total = smooth(total, config.scale_smoothing) + config.scale_prior_days * all_day
    count = smooth(count, config.scale_smoothing) + config.scale_prior_days
    return np.maximum(total / count, LEAST_SCALE)


def _has_reverse_flow(weeks: np.ndarray, config: ForecastConfig) -> np.ndarray:
    """Whether each week of flows has reverse flow. Hourly means cancel most of a meter's noise."""
    hours = hourly_means(weeks)
    reverse, forward = -hours.clip(max=0).sum((1, 2)), hours.clip(min=0).sum((1, 2))
    return reverse > config.least_reverse_share * forward


def _shrink_events(residuals: np.ndarray, known: np.ndarray, config: ForecastConfig) -> np.ndarray:
    """Shrink each large residual that did not also occur a day or a week before or after."""
    typical = medians(ratio(np.abs(residuals).sum(-1), known.sum(-1, np.float32), np.nan))
    low, high = np.zeros_like(residuals), np.zeros_like(residuals)
    for apart in (1, 7):
        for bound, wider in (low, np.minimum), (high, np.maximum):
            wider(bound[:, apart:], residuals[:, :-apart], out=bound[:, apart:])
            wider(bound[:, :-apart], residuals[:, apart:], out=bound[:, :-apart])
    unshared = residuals - residuals.clip(low, high)
    limit = np.nan_to_num(config.event_threshold * typical)[..., None] + 1e-9
    return residuals - unshared + unshared / np.maximum(np.abs(unshared) / limit, 1) ** 2
