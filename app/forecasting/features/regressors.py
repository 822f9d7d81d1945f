"""Regressors: reasons to expect more or less than the usual flow.

The network decides how far to trust each, so a regressor only has to point the right way.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from app.core.arrays import medians, ratio
from app.core.calendar import DAY_CLASSES, HOLIDAY, SATURDAY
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
    flows = dict(zip(names, level * (variants[:, 1:].T - profile), strict=True))
    flows["same day class"] = same_day_class_residual(context, config)
    flows |= same_weekday_residuals(context, past_profiles, levels, config)
    flows |= latest_residuals(context, past_profiles, profile, config)
    regressors = {name: flow / context.scale for name, flow in flows.items()}
    regressors |= calendar_effects(context, regressors["all-days profile"])
    regressors |= weather_anomalies(context, config)
    regressors |= {name: flow / context.scale for name, flow in changes(context, config).items()}
    gains = config.regressor_gains | dict.fromkeys(config.disabled_regressors, 0)
    if unknown := gains.keys() - regressors.keys():
        raise ValueError(f"Unknown regressors {sorted(unknown)}. Choose from {list(regressors)}.")
    return regressors | {name: gain * regressors[name] for name, gain in gains.items()}


def same_day_class_residual(context: SampleContext, config: ForecastConfig) -> np.ndarray:
    """EWMA of recent residuals at each target's time of day, over the days of its class.

    Returns m3/h, shape (samples,). It shrinks towards zero while there are few such days.
    """
    history, day_types = context.history, context.history.days.day_types
    past_classes = DAY_CLASSES[lagged(day_types, history.origin_days, 0)[:, 1:]]
    in_class = past_classes[:, None] == np.unique(DAY_CLASSES)[:, None]  # origin day, class, lag
    weights = in_class * ewma_weights(config.usual_residual_half_life)
    weights /= weights.sum(-1, keepdims=True) + config.day_class_shrinkage
    by_class = smooth(weights @ history.persistent, config.day_class_smoothing)
    return by_class[context.row, DAY_CLASSES[day_types[context.day]], context.step]


def same_weekday_residuals(
    context: SampleContext, past_profiles: np.ndarray, levels: Levels, config: ForecastConfig
) -> Columns:
    """The residuals at the target's time on the last three such weekdays, in m3/h.

    Each day's own level is taken out. What two weeks agree on, far beyond the residual scale, is
    a draw on a timer.
    """
    history, limit = context.history, config.residual_clip * context.scale
    drift = (levels.daily - levels.current[:, None])[..., None] * past_profiles[:, 1:]
    detail = (history.residuals[:, 1:] - drift) * history.known[:, 1:]
    detail = smooth(detail, config.weekly_smoothing)
    latest = (history.origin_days[context.row] - context.day - 1) % 7  # 0 is yesterday
    first, second, third = (detail[context.row, latest + days, context.step] for days in (0, 7, 14))
    agreed = median_of_three(first, second, 0)
    return {
        "last week": first.clip(-limit, limit),
        "two weeks": agreed,
        "weekly draw": garrote(agreed, config.timed_draw_threshold * context.scale),
        "three weeks": median_of_three(first, second, third),
    }


def latest_residuals(
    context: SampleContext, past_profiles: np.ndarray, profile: np.ndarray, config: ForecastConfig
) -> Columns:
    """Moving means of the residuals just before each origin, in m3/h. They make a forecast live.

    Each decays exponentially with the lead, and the longer its window, the further it reaches.
    `profile` is the main profile at each target, shape (samples,).
    """
    history, days = context.history, context.history.days
    scale = history.scale[:, None]
    # A large residual that also came a week before is a draw on a timer, and no news.
    weekly = median_of_three(history.residuals[:, :2], history.residuals[:, 7:9], 0)
    residuals = history.residuals[:, :2] - garrote(weekly, config.timed_draw_threshold * scale)
    clipped = _clip_bursts(residuals, config.residual_clip * scale, history.hourly_ratio)
    recency = ewma_weights(config.usual_residual_half_life) / config.usual_residual_divisor
    usual = (recency @ history.persistent)[:, None]

    count, residual_sums, clipped_sums, profile_sums, usual_sums = (
        _running_sums(history, values)
        for values in (np.ones(1, np.float32), residuals, clipped, past_profiles[:, :2], usual)
    )
    origin = context.row * (2 * days.steps + 1) + days.steps + context.origin_step

    def mean(sums: np.ndarray, width: Duration, steps_back: int = 0) -> np.ndarray:
        """Over the window that ends so many steps before each sample's origin."""
        end = origin - steps_back
        start = end - max(width // days.step, 1)
        return (sums[end] - sums[start]) / np.maximum(count[end] - count[start], 1)

    offset = config.profile_ratio_offset
    rise = (profile + offset) / (np.abs(mean(profile_sums, 2 * HOUR)) + offset)
    hour_has_passed = context.step + HOUR // 2 // days.step < context.origin_step
    means = {
        "last 20 minutes": mean(residual_sums, 20 * MINUTE),
        "last hour": mean(residual_sums, HOUR),
        "last 8 hours": mean(clipped_sums, 8 * HOUR),
        "last day": mean(clipped_sums, DAY),
        "last 2 hours, in proportion": mean(residual_sums, 2 * HOUR) * rise,
        "usual residual of the last hour": mean(usual_sums, HOUR),
        "this time today": hour_has_passed * smooth(clipped[:, 0], HOUR)[context.row, context.step],
    }
    next_steps = np.exp(-context.lead / config.last_step_decay)
    return {
        "last step": mean(residual_sums, days.step) * next_steps,
        "step before": mean(residual_sums, days.step, steps_back=1) * next_steps,
    } | {name: means[name] * context.lead_decay(config.lead_decay_hours[name]) for name in means}


def changes(context: SampleContext, config: ForecastConfig) -> Columns:
    """Unclipped residuals in m3/h, which follow a leak, a repair or a new habit within days.

    A leak adds to the flow, where the level multiplies it. It shows in the median of the last 24
    hours, which no short burst can move far. Rises are apart from falls, which last longer.
    """
    history = context.history
    last_day = sliding_window_view(history.hours()[:, -48:-1], 24, axis=1)  # by origin hour
    lasting = np.nan_to_num(medians(last_day.mT))[context.row, 0, context.origin_hour]
    analogs, analogs_last_step = analog_residuals(context, config)
    fading = {
        "lasting rise": np.maximum(lasting, 0),
        "lasting fall": np.minimum(lasting, 0),
        "analogs": analogs,
        "analogs' last step": analogs_last_step,
    }
    recency = ewma_weights(config.last_days_half_life)
    last_days = ratio(recency @ history.ordinary, recency @ history.known[:, 1:])
    return {
        name: flow * context.lead_decay(config.lead_decay_hours[name])
        for name, flow in fading.items()
    } | {"last days": smooth(last_days, config.last_days_smoothing)[context.row, context.step]}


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
    """An intercept, an indicator of holidays, and the lean of a bridge day (between two days off).

    It leans towards the all-days profile, which is the regressor given.
    """
    day_types = context.history.days.day_types
    off = day_types >= SATURDAY
    bridge = (~off & np.roll(off, 1) & np.roll(off, -1))[context.day]
    return {
        "intercept": np.ones_like(context.scale),
        "holiday": day_types[context.day] == HOLIDAY,
        "bridge profile": bridge * towards_all_days,
    }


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
