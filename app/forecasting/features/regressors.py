"""Regressors: reasons to expect more or less than the usual flow.

The network decides how far to trust each, so a regressor only has to point the right way.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from app.core.arrays import medians, ratio
from app.core.calendar import SATURDAY
from app.core.time import DAY, HOUR, MINUTE, Duration
from app.forecasting.config import ForecastConfig
from app.forecasting.days import ewma_weights, lagged
from app.forecasting.features.analogs import analog_residuals
from app.forecasting.features.residuals import ResidualHistory, SampleContext
from app.forecasting.features.seasonal_profile import VARIANTS, Levels
from app.forecasting.smoothing import garrote, median_of_three, smooth, trailing_mean

Columns = dict[str, np.ndarray]
"""Named arrays of shape (samples,). A stored model's weights follow their order."""


def build_regressors(
    context: SampleContext,
    variants: np.ndarray,
    past_profiles: np.ndarray,
    levels: Levels,
    config: ForecastConfig,
) -> Columns:
    """Every regressor of the default method, in residual scales.

    `variants` are the profiles at each target, shape (samples, variants). `past_profiles` are the
    main profiles of the days up to each origin day, shape (origin days, lags, steps).
    """
    level, profile = levels.current[context.row], variants[:, 0]
    names = [f"{variant} profile" for variant in VARIANTS[1:]]

    def in_scales(flows: Columns) -> Columns:
        return {name: flow / context.scale for name, flow in flows.items()}

    regressors = in_scales(dict(zip(names, level * (variants[:, 1:].T - profile), strict=True)))
    regressors |= in_scales(same_weekday_residuals(context, past_profiles, levels, config))
    regressors |= in_scales(latest_residuals(context, config))
    regressors |= calendar_effects(context, regressors["all-days profile"])
    regressors |= weather_anomalies(context, config)
    regressors |= in_scales(changes(context, config))
    # A level swings back, but a step stays: so this pull weakens far out, as Cauchy's weights do.
    away = (levels.long_run[context.row] - level) * profile / context.scale / config.largest_swing
    regressors["long-run level"] = away / (1 + away**2)
    return _weighted(regressors, context, config)


def _weighted(regressors: Columns, context: SampleContext, config: ForecastConfig) -> Columns:
    """Times each one's gain, and faded in or out with the lead."""
    gains = config.regressor_gains | dict.fromkeys(config.disabled_regressors, 0)
    if unknown := gains.keys() - regressors.keys():
        raise ValueError(f"Unknown regressors {sorted(unknown)}. Choose from {list(regressors)}.")
    weighted = regressors | {name: gain * regressors[name] for name, gain in gains.items()}
    for name, hours in config.lead_decay_hours.items():
        weighted[name] = weighted[name] * context.lead_decay(hours)
    for name, hours in config.lead_onset_hours.items():
        weighted[name] = weighted[name] * (1 - context.lead_decay(hours))
    return weighted


def same_weekday_residuals(
    context: SampleContext, past_profiles: np.ndarray, levels: Levels, config: ForecastConfig
) -> Columns:
    """The residuals at the target's time on the last two such weekdays, in m3/h.

    Each day's own level is taken out. What two weeks agree on, far beyond the residual scale, is
    a draw on a timer.
    """
    history, limit = context.history, config.residual_clip * context.scale
    drift = (levels.daily - levels.current[:, None])[..., None] * past_profiles[:, 1:]
    detail = (history.residuals[:, 1:] - drift) * history.known[:, 1:]
    detail = smooth(detail, config.weekly_smoothing)
    latest = (history.origin_days[context.row] - context.day - 1) % 7  # 0 is yesterday
    first, second = (detail[context.row, latest + days, context.step] for days in (0, 7))
    agreed = median_of_three(first, second, 0)
    return {
        "last week": first.clip(-limit, limit),
        "two weeks": agreed,
        "weekly draw": garrote(agreed, config.timed_draw_threshold * context.scale),
    }


def latest_residuals(context: SampleContext, config: ForecastConfig) -> Columns:
    """Moving means of the residuals just before each origin, in m3/h. They make a forecast live."""
    history, days = context.history, context.history.days
    scale = history.scale[:, None]
    # A large residual that also came a week before is a draw on a timer, and no news.
    weekly = median_of_three(history.residuals[:, :2], history.residuals[:, 7:9], 0)
    residuals = history.residuals[:, :2] - garrote(weekly, config.timed_draw_threshold * scale)
    clipped = _clip_bursts(residuals, config.residual_clip * scale, history.hourly_ratio)
    recency = ewma_weights(config.usual_residual_half_life) / config.usual_residual_divisor
    usual = (recency @ history.persistent)[:, None]

    count, residual_sums, clipped_sums, usual_sums = (
        _running_sums(history, values)
        for values in (np.ones(1, np.float32), residuals, clipped, usual)
    )
    origin = context.row * (2 * days.steps + 1) + days.steps + context.origin_step

    def mean(sums: np.ndarray, width: Duration, steps_back: int = 0) -> np.ndarray:
        """Over the window that ends so many steps before each sample's origin."""
        end = origin - steps_back
        start = end - max(width // days.step, 1)
        return (sums[end] - sums[start]) / np.maximum(count[end] - count[start], 1)

    last_step = mean(residual_sums, days.step)
    next_steps = np.exp(-context.lead / config.last_step_decay)
    hour_has_passed = context.step + HOUR // 2 // days.step < context.origin_step
    return {
        "last step": last_step * next_steps,
        "last change": (last_step - mean(residual_sums, days.step, steps_back=1)) * next_steps,
        "last 20 minutes": mean(residual_sums, 20 * MINUTE),
        "last hour": mean(residual_sums, HOUR),
        "last 8 hours": mean(clipped_sums, 8 * HOUR),
        "last day": mean(clipped_sums, DAY),
        "usual residual of the last hour": mean(usual_sums, HOUR),
        "this time today": hour_has_passed * smooth(clipped[:, 0], HOUR)[context.row, context.step],
    }


def changes(context: SampleContext, config: ForecastConfig) -> Columns:
    """Residuals in m3/h that follow a leak, a repair or a new habit within days.

    A leak adds to the flow, where the level multiplies it. It shows in the median of the last 24
    hours, which no short burst can move far. Rises are apart from falls, which last longer.
    """
    history = context.history
    last_day = sliding_window_view(history.hours()[:, -48:-1], 24, axis=1)  # by origin hour
    lasting = np.nan_to_num(medians(last_day.mT))[context.row, 0, context.origin_hour]
    analogs, analogs_last_step = analog_residuals(context, config)
    return {
        "lasting rise": np.maximum(lasting, 0),
        "lasting fall": np.minimum(lasting, 0),
        "analogs": analogs,
        "analogs' last step": analogs_last_step,
    }


def volatility(context: SampleContext, width: Duration) -> np.ndarray:
    """The absolute residuals of that time before each origin, over their usual size. About 1."""
    history, days = context.history, context.history.days
    end = context.row * (2 * days.steps + 1) + days.steps + context.origin_step
    found, usual = (
        _running_sums(history, values)
        for values in (np.abs(history.residuals[:, :2]), history.scale[:, None])
    )
    start = end - width // days.step
    return ratio(found[end] - found[start], usual[end] - usual[start], 1.0)


def calendar_effects(context: SampleContext, towards_all_days: np.ndarray) -> Columns:
    """An intercept, and the lean of a bridge day (between two days off).

    It leans towards the all-days profile, which is the regressor given.
    """
    off = context.history.days.day_types >= SATURDAY
    bridge = (~off & np.roll(off, 1) & np.roll(off, -1))[context.day]
    return {"intercept": np.ones_like(context.scale), "bridge profile": bridge * towards_all_days}


def weather_anomalies(context: SampleContext, config: ForecastConfig) -> Columns:
    """The target day's weather less its EWMA over the days that made the level; 0 if unknown.

    Wet soil is an antecedent precipitation index of the week before. Like rain, it is in log mm.
    """
    days, recency = context.history.days, ewma_weights(config.level_half_life)
    rain = np.maximum(days.rain, 0)
    soil = np.convolve(np.nan_to_num(rain), config.soil_retention ** np.arange(1, 8))[: len(rain)]
    soil[np.isnan(rain)] = np.nan

    def anomaly(daily: np.ndarray) -> np.ndarray:
        before = lagged(daily, context.history.origin_days)[:, 1:]
        mean = ratio(np.nan_to_num(before) @ recency, ~np.isnan(before) @ recency, np.nan)
        return np.nan_to_num(daily[context.day] - mean[context.row])

    return {
        "temperature": anomaly(days.max_temperature / config.degrees_per_scale),
        "rain": anomaly(np.log1p(rain)),
        "wet soil": anomaly(np.log1p(np.append(np.nan, soil[:-1]))),
    }


def _clip_bursts(residuals: np.ndarray, limit: np.ndarray, hourly_ratio: np.ndarray) -> np.ndarray:
    """Clip each step's residual, and then each hour's mean, so that a burst does not reach far."""
    clipped = residuals.clip(-limit, limit)
    hours, hourly_limit = trailing_mean(clipped, HOUR), limit * hourly_ratio[:, None, None]
    clipped -= hours - hours.clip(-hourly_limit, hourly_limit)
    return clipped


def _running_sums(history: ResidualHistory, values: np.ndarray) -> np.ndarray:
    """Cumulative sums of the known values at lags 0 and 1.

    They are flat: for each origin day a zero, then yesterday's steps, then today's.
    """
    known = history.known[:, :2]
    joined = (values * known)[:, ::-1].reshape(len(known), -1)
    return np.cumsum(np.insert(joined, 0, 0, axis=1), 1).ravel()
