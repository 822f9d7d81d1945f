"""What is usual: a day's flows are the seasonal profile of its day type times the zone's level.

The profile has a mean of about 1 and changes over months. The level, in m3/h, changes over days.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from app.core.arrays import medians, ratio
from app.core.calendar import DAY_CLASSES, DAY_TYPES, HOLIDAY, SATURDAY, SUNDAY
from app.core.time import Duration
from app.forecasting.config import ForecastConfig
from app.forecasting.days import Days, ewma_weights
from app.forecasting.smoothing import fill_gaps, garrote, hourly_means, median_of_three, smooth

VARIANTS = "main", "weekday", "all-days", "sharp", "smooth"
"""The main profile pools the days of a class. The next two pool fewer and more days, and the
last two are the main one unsmoothed and much smoothed."""


@dataclass(frozen=True)
class ProfileState:
    """Exponentially weighted sums, whose ratio is the profile. A model stores them.

    Attributes:
        day: The sums cover the days before this one, counted from 1970.
        flow: Of the flows in m3/h, shape (day types, steps).
        level: Of the zone's level at the times when those flows were measured.
        last_level: The level on the last of those days.
        long_run_level, long_run_days: The EWMA of all their levels, and the sum of its weights.
    """

    day: int
    flow: np.ndarray
    level: np.ndarray
    last_level: float
    long_run_level: float = 0.0
    long_run_days: float = 0.0

    @classmethod
    def empty(cls, steps: int) -> Self:
        return cls(0, np.zeros((DAY_TYPES, steps)), np.zeros((DAY_TYPES, steps)), 0.0)


class Profiles(NamedTuple):
    """What is known as each origin day begins.

    Attributes:
        curves: Shape (origin days, variants, day types, steps).
        last_level, long_run_level: In m3/h, shape (origin days,).
        state: That on the last origin day.
    """

    curves: np.ndarray
    last_level: np.ndarray
    long_run_level: np.ndarray
    state: ProfileState


class Levels(NamedTuple):
    """The zone's level in m3/h, as known at the start of each origin day.

    Attributes:
        current: Shape (origin days,).
        daily: Each past day's own level, shape (origin days, past days), yesterday first.
        robust: The same without passing events, and without levels that are over.
        long_run: That of the last months, shape (origin days,).
    """

    current: np.ndarray
    daily: np.ndarray
    robust: np.ndarray
    long_run: np.ndarray


def profiles_on(
    state: ProfileState, days: Days, origin_days: np.ndarray, config: ForecastConfig
) -> Profiles:
    """Update the profile day by day, as a robust EWMA, and read it as each origin day begins."""
    known, pooling = ~np.isnan(days.flow), _pooling_weights(config)
    levels = _weekly_means(np.where(known, days.flow, 0), known)
    sums, level = np.stack([state.flow, state.level]), state.last_level
    long_run, long_run_days = state.long_run_level, state.long_run_days
    daily_sums, daily_levels = [], []
    for day in range(origin_days[-1] + 1):
        daily_sums.append(sums.astype(np.float32))
        daily_levels.append((level, long_run))
        if state.day <= days.first + day and day < origin_days[-1] and known[day].any():
            level = float(levels[day])
            long_run_days = 1 + long_run_days * 0.5 ** (1 / config.long_run_half_life)
            long_run += (level - long_run) / long_run_days
            _add_day(sums, days, day, level, pooling[0], config)

    on_origin_days = np.array([daily_sums[day] for day in origin_days])
    curves = _variants(pooling.astype(np.float32) @ on_origin_days[:, :, None], days.step, config)
    last_level, long_run_level = np.array(daily_levels, np.float32)[origin_days].T
    last_day = max(state.day, days.first + int(origin_days[-1]))
    state = ProfileState(last_day, sums[0], sums[1], level, long_run, long_run_days)
    return Profiles(curves, last_level, long_run_level, state)


def estimate_levels(
    flow: np.ndarray, profile: np.ndarray, profiles: Profiles, config: ForecastConfig
) -> Levels:
    """Fit each past day's level by a Huber M-estimate, and take a robust EWMA of those levels.

    `flow` (m3/h) and `profile` have shape (origin days, past days, steps). An origin day with no
    flows behind it gets the last level that `profiles` knows.
    """
    known = ~np.isnan(flow)
    flow, profile = hourly_means(np.where(known, flow, 0)), hourly_means(profile * known)
    # Reverse flow counts by its size. A day's net flow may be near zero, and then says nothing.
    flow, profile = np.where(profile < 0, -flow, flow), np.abs(profile)
    weight, hours = profile.sum(-1), 24 * known.mean(-1, np.float32)
    daily = ratio(flow.sum(-1), weight)
    mean_residual = ratio(np.abs(flow - daily[..., None] * profile).sum((1, 2)), hours.sum(1))
    limit = config.level_hour_clip * mean_residual[:, None, None]
    for _ in range(2):  # a burst of some hours is not the day's level
        daily += ratio((flow - daily[..., None] * profile).clip(-limit, limit).sum(-1), weight)

    robust, recency = _robust_levels(daily, hours, config), ewma_weights(config.level_half_life)
    current = ratio((robust * weight) @ recency, weight @ recency, profiles.last_level)
    return Levels(current, daily, robust, profiles.long_run_level)


def _pooling_weights(config: ForecastConfig) -> np.ndarray:
    """For the first three variants: each day type's weight (columns) in each profile (rows)."""
    across_classes, within_weekend, holiday_for_sunday = config.pooling_weights
    weights = np.where(DAY_CLASSES[:, None] == DAY_CLASSES, 1.0, across_classes)
    weights[SATURDAY, SUNDAY:] = weights[SUNDAY:, SATURDAY] = within_weekend
    weights[SUNDAY, HOLIDAY] = holiday_for_sunday
    main, weekday = (weights + extra * np.eye(DAY_TYPES) for extra in config.same_day_type_weights)
    return np.stack([main, weekday, np.ones_like(weights)])


def _add_day(
    sums: np.ndarray, days: Days, day: int, level: float, pool: np.ndarray, config: ForecastConfig
) -> None:
    """Decay the sums of flow and of level, and add that day to them."""
    flow, day_type = days.flow[day], days.day_types[day]
    known = ~np.isnan(flow)
    # Where this week and the last agree far from the profile, a timer was set, moved or removed.
    if day >= 7 and days.day_types[day - 7] == day_type and level > 0:
        flows, levels = sums[:, day_type]
        weeks = np.nan_to_num(days.flow[[day, day - 7]] / level - ratio(flows, levels, np.nan))
        noise = config.profile_shift_threshold * np.abs(weeks).mean()
        flows += levels * garrote(median_of_three(weeks[0], weeks[1], 0), noise)

    # Clip the day's flows near the profile, or near what yesterday or last week also did.
    flows, levels = pool[day_type] @ sums
    lumpy = np.count_nonzero(flow == 0) > known.sum() / 2  # then every draw would be clipped
    if not lumpy and (settled := known & (levels > config.profile_clip_after * level)).any():
        usual = np.where(settled, level * ratio(flows, levels), flow)
        sizes = np.sort(np.abs(flow - usual)[settled])
        limit = config.profile_clip * sizes[len(sizes) // 2]
        seen = np.vstack([usual, days.flow[[day - lag for lag in (1, 7) if lag <= day]]])
        flow = flow.clip(np.fmin.reduce(seen) - limit, np.fmax.reduce(seen) + limit)
    sums *= 0.5 ** (1 / config.profile_half_life)
    sums[:, day_type] += np.where(known, flow, 0), level * known


def _variants(pooled: np.ndarray, step: Duration, config: ForecastConfig) -> np.ndarray:
    """`pooled` holds sums by origin day, flow or level, pooling, day type and step."""
    (width, share), (narrow, wide) = config.profile_smoothing, config.smooth_variant_widths
    sharp = pooled[:, :, :1]
    light = (1 - share) * pooled + share * smooth(pooled, width)
    heavy = 0.5 * (smooth(sharp, narrow) + smooth(sharp, max(wide, 2 * step)))
    sums = np.concatenate([light, sharp, heavy], axis=2)
    return fill_gaps(ratio(sums[:, 0], sums[:, 1], np.nan), otherwise=1)


def _weekly_means(flow: np.ndarray, known: np.ndarray) -> np.ndarray:
    """The mean flow of the week that ends with each day, each time of day counting alike."""
    running = np.cumsum([np.abs(flow), known], axis=1)
    total, count = running - np.pad(running, ((0, 0), (7, 0), (0, 0)))[:, :-7]
    return ratio(ratio(total, count).sum(1), (count > 0).sum(1))


def _robust_levels(daily: np.ndarray, hours: np.ndarray, config: ForecastConfig) -> np.ndarray:
    """Clip each day's level near the last week's median, or near the latest days if they agree."""
    reliable = np.where(hours > config.level_least_hours, daily, np.nan)
    latest, older = reliable[:, : config.level_shift_days], np.s_[:, config.level_shift_days :]
    centre = medians(reliable[:, :7]).clip(latest.min(1)[:, None], latest.max(1)[:, None])
    limit = config.level_day_clip * medians(np.abs(np.diff(reliable)))
    robust = np.fmin(np.fmax(daily, centre - limit), centre + limit)
    # The further off an older day is, the surer that its level is over.
    trust = np.fmin(ratio(limit, np.abs(daily - centre), 1.0), 1)[older] ** config.level_trust_power
    robust[older] += np.nan_to_num(centre - robust[older]) * (1 - trust)
    return robust
