"""The `night_flow` alert: nights that rise within days or over months, and not with the season.

A leak adds the same flow to every hour, so it leaves the daytime use (a day's mean less its night
flow) as it was. Visitors and watered gardens change that use, and they came last year too.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from app.core.arrays import medians, moving_medians, take
from app.core.time import HOUR, Instant, date_of, day_at, day_number, midnight
from app.detection.alert import EVENT_KINDS, Alert, standing
from app.detection.measured import MeasuredFlow
from app.detection.night_flow import NIGHT, Nights, minimum_night_flows, nights

LoadNights = Callable[[], Nights]

YEAR = 364  # days, so that weekdays match
HISTORY = 2 * YEAR  # days that the rule can use
MEDIAN_DIFFERENCE_TO_STD = 1.05  # for a normal distribution


@dataclass(frozen=True)
class NightRiseConfig:
    """Shares are of the zone's mean flow on the nights that it is compared with."""

    quick_nights: int = 3
    """Nights in a row that must be high for a quick rise."""
    quick_baseline: int = 21
    """The nights before those, whose median they are compared with."""
    quick_threshold: float = 3
    """The quick rise that is high, in standard deviations of the nights."""
    quick_share: float = 0.05
    """The least quick rise."""

    slow_nights: int = 14
    """The nights that a slow rise is measured on."""
    slow_quantile: float = 0.2
    """Their level is this quantile: a leak runs every night, and a sprinkler does not."""
    level_nights: int = 28
    """They are compared with the lowest median of this many nights."""
    slow_baseline: int = 182
    """How many days back that is sought."""
    slow_share: float = 0.075
    """The least slow rise."""

    use_scale: float = 0.04
    """A change of daytime use by this share explains a rise as large. Twice that explains four."""
    season_scale: float = 0.3
    """Likewise for last year's rise. At four times `slow_share`, a repeat is always explained."""
    season_days: tuple[int, int] = (-21, 42)
    """Where last year's rise is sought, around the same day. Seasons come early or late."""

    recovery_nights: int = 7
    """The alert follows the median of this many nights."""
    recovery_share: float = 0.5
    """It ends below this part of its size, once that is under `slow_share` too."""


DEFAULTS = NightRiseConfig()


class _Rise(NamedTuple):
    normal: float  # the night flow that it is measured from, in m3/h
    spare: float  # by how much it passes its threshold
    mean: float  # the zone's flow at the normal level
    use_change: float


def detect_night_rise(
    alerts: list[Alert],
    measured: MeasuredFlow,
    load_nights: LoadNights,
    since: Instant,
    until: Instant,
    sensitivity: float,
    config: NightRiseConfig = DEFAULTS,
) -> None:
    """After each night of the period, raise, update or end the zone's `night_flow` alert."""
    for day, start in nights(since, until, measured.timezone).items():
        end, today = start + NIGHT, day_number(day)
        tonight = minimum_night_flows(start, measured.flow[measured.slots(start, end)], [start])
        if np.isnan(tonight[0]):
            continue
        history = _up_to(load_nights(), today, float(tonight[0]))
        earlier = [alert for alert in alerts if alert.raised < end]
        if raised := standing(alerts, "night_flow"):
            _follow(raised[0], history, measured, end, config)
        elif not any(_covers(alert, start, end) for alert in earlier):
            # A moved boundary, or a level that an operator has accepted, is the new normal.
            changes = [time for time in measured.data.boundary_changes if time < end]
            changes += [a.ended for a in earlier if a.accepted and a.ended]
            first = day_at(max(changes, default=0), measured.timezone) - history.first_day
            normal = _risen_from(history, max(first, 0), sensitivity, config)
            if normal is not None:
                began = _began(history, normal, max(first, 0), measured.timezone)
                alerts.append(Alert("night_flow", began, measured.decided_at(end), normal=normal))
                _follow(alerts[-1], history, measured, end, config)


def _up_to(known: Nights, today: int, tonight: float) -> Nights:
    """What is known at dawn: tonight's flow, and not yet today's mean."""
    days = np.arange(today - HISTORY, today) - known.first_day
    minimum, mean = take(known.minimum, days), take(known.mean, days)
    return Nights(today - HISTORY, np.append(minimum, tonight), np.append(mean, np.nan))


def _covers(alert: Alert, start: Instant, end: Instant) -> bool:
    """Whether that night's flow has its alert already."""
    return alert.kind in EVENT_KINDS and alert.sign > 0 and alert.overlaps(start, end)


def _risen_from(
    history: Nights, first: int, sensitivity: float, config: NightRiseConfig
) -> float | None:
    """The earlier night flow, if the nights from place `first` rose more than is explained."""
    nights_since = history.minimum[first:], history.mean[first:]
    found = (find(*nights_since, sensitivity**-0.5, config) for find in (_slow_rise, _quick_rise))
    rises = [rise for rise in found if rise]
    for rise in rises:
        if rise.spare > 0:
            use_change = np.fmax.reduce([abs(one.use_change) for one in rises])
            by_use = use_change**2 / config.use_scale
            by_season = _last_years_rise(history, config) ** 2 / config.season_scale
            # By the square: a small change is noise, and must not hide a leak.
            if rise.spare * rise.mean > np.fmax.reduce([by_use, by_season, 0]):
                return rise.normal
    return None


def _slow_rise(
    minimum: np.ndarray, mean: np.ndarray, strictness: float, config: NightRiseConfig
) -> _Rise | None:
    """The last two weeks against the lowest four of the last half year."""
    recent = slice(-config.slow_nights, None)
    past = slice(-config.slow_baseline - config.level_nights, recent.start)
    levels, flows = moving_medians(minimum[past], config.level_nights), _known(minimum[recent])
    if np.isnan(levels).all() or 2 * len(flows) < config.slow_nights:
        return None
    last = int(np.nanargmin(levels))
    lowest = slice(max(last + 1 - config.level_nights, 0), last + 1)
    use = _daytime_use(minimum, mean)
    normal, flow = float(levels[last]), _median(np.abs(mean[past][lowest]))
    # A leak that was mended a few nights ago is no news.
    level = min(np.quantile(flows, config.slow_quantile), _median(flows[-config.quick_nights :]))
    spare = level - normal - strictness * config.slow_share * flow
    return _Rise(normal, spare, flow, _median(use[recent]) - _median(use[past][lowest]))


def _quick_rise(
    minimum: np.ndarray, mean: np.ndarray, strictness: float, config: NightRiseConfig
) -> _Rise | None:
    """The last three nights against the three weeks before."""
    recent = slice(-config.quick_nights, None)
    past = slice(recent.start - config.quick_baseline, recent.start)
    if 3 * len(_known(minimum[past])) < config.quick_baseline:
        return None
    normal, flow = _median(minimum[past]), _median(np.abs(mean[past]))
    use = _daytime_use(minimum, mean)
    # From night to night: around the median, a growing leak would widen its own threshold.
    std = MEDIAN_DIFFERENCE_TO_STD * _median(np.abs(np.diff(_known(minimum[past.start :]))))
    threshold = max(config.quick_threshold * std, config.quick_share * flow)
    spare = float(minimum[recent].min()) - normal - strictness * threshold
    # Each day against its own weekday: a weekend is no change of use.
    days = np.arange(len(use))[recent]
    weekdays = take(use, days[:, None] - np.arange(7, config.quick_baseline + 1, 7))
    return _Rise(normal, spare, flow, _median(use[days] - medians(weekdays)[:, 0]))


def _daytime_use(minimum: np.ndarray, mean: np.ndarray) -> np.ndarray:
    """Against the nights on both sides of the day, so that a growing leak adds nothing to it."""
    return mean - (minimum + np.append(minimum[1:], np.nan)) / 2


def _last_years_rise(history: Nights, config: NightRiseConfig) -> float:
    """How far the nights rose at this time last year, and fell again. NaN if that is unknown."""
    start, end = (days - YEAR for days in config.season_days)
    top = np.fmax.reduce(moving_medians(history.minimum, config.slow_nights)[start:end])
    levels = moving_medians(history.minimum, config.level_nights)
    before, after = levels[-YEAR - config.slow_baseline : start], levels[end:]
    return float(np.maximum(top - np.fmax(np.fmin.reduce(before), np.fmin.reduce(after)), 0))


def _began(history: Nights, normal: float, first: int, timezone: str) -> Instant:
    """The night after the last one that had made less than a quarter of the rise."""
    rise = history.minimum - normal
    low = np.flatnonzero(rise < rise[-1] / 4)
    return midnight(date_of(history.first_day + low.max(initial=first) + 1), timezone)


def _follow(
    alert: Alert, history: Nights, measured: MeasuredFlow, end: Instant, config: NightRiseConfig
) -> None:
    since = slice(max(day_at(alert.began, measured.timezone) - history.first_day, 0), None)
    rises = _known(history.minimum[since]) - (alert.normal or 0.0)
    rise = _median(rises[-config.recovery_nights :])
    slow_rise = config.slow_share * _median(np.abs(history.mean[-config.slow_baseline :]))
    if alert.size and rise < min(config.recovery_share * alert.size, slow_rise):
        alert.end(measured.decided_at(end))
    else:
        alert.size, alert.present_size = max(rise, alert.size or 0.0), rise
        alert.volume = float(rises.mean()) * (end - alert.began) / HOUR  # a leak runs all day


def _known(values: np.ndarray) -> np.ndarray:
    return values[~np.isnan(values)]


def _median(values: np.ndarray) -> float:
    return float(np.median(known)) if len(known := _known(values)) else np.nan
