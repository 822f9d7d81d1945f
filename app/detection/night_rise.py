"""The `night_flow` alert: nights that rise within days or over months, and not with the season."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from app.core.arrays import known, median, moving_medians
from app.core.time import HOUR, Instant, date_of, day_at, day_number, midnight
from app.detection import seasons
from app.detection.alert import EVENT_KINDS, Alert, standing
from app.detection.measured import MeasuredFlow
from app.detection.night_flow import NIGHT, Nights, minimum_night_flows, nights
from app.detection.seasons import YEAR, SeasonConfig

HISTORY = 2 * YEAR  # days that the rule can use
MEDIAN_DIFFERENCE_TO_STD = 1.05  # for a normal distribution


class LoadNights(NamedTuple):
    """Those before today's. The neighbours' are needed only once the zone's have risen."""

    own: Callable[[], Nights]
    neighbours: Callable[[], Sequence[Nights]] = tuple


@dataclass(frozen=True)
class NightRiseConfig:
    """Shares are of the zone's mean flow on the nights that it is compared with."""

    quick_nights: int = 3
    """Nights in a row that must be high for a quick rise."""
    quick_baseline: int = 21
    """The nights before those, whose median they are compared with."""
    quick_threshold: float = 3
    """The quick rise that is high, in standard deviations of the nights."""
    quick_share: float = 0.07
    """The least quick rise."""

    slow_nights: int = 14
    """The nights that a slow rise is measured on."""
    slow_quantile: float = 0.2
    """Their level is this quantile: a leak runs every night, and a sprinkler does not."""
    level_nights: int = 28
    """They are compared with the lowest median of this many nights."""
    slow_baseline: int = 147
    """How many days back that is sought."""
    slow_share: float = 0.08
    """The least slow rise."""

    season: SeasonConfig = field(default_factory=SeasonConfig)
    doubt_share: float = 0.5
    """An alert names the sign of a season that explains this part of it."""

    recovery_nights: int = 7
    """The alert follows the median of this many nights."""
    recovery_share: float = 0.7
    """It ends below this part of its size, once that is under `slow_share` too."""


DEFAULTS = NightRiseConfig()


class _Rise(NamedTuple):
    earlier: slice  # the nights that it is measured from
    normal: float  # their flow, in m3/h
    spare: float  # by how much it passes its threshold


def detect_night_rise(
    alerts: list[Alert],
    measured: MeasuredFlow,
    load: LoadNights,
    since: Instant,
    until: Instant,
    sensitivity: float,
    config: NightRiseConfig = DEFAULTS,
) -> None:
    """After each night of the period, raise, update or end the zone's `night_flow` alert."""
    strictness = sensitivity**-0.5
    for day, start in nights(since, until, measured.timezone).items():
        end = start + NIGHT
        [tonight] = minimum_night_flows(start, measured.flow[measured.slots(start, end)], [start])
        if np.isnan(tonight):
            continue
        history = load.own().at_dawn(day_number(day), HISTORY, tonight)
        earlier = [alert for alert in alerts if alert.raised < end and not alert.withdrawn]
        if raised := standing(alerts, "night_flow"):
            _follow(raised[0], history, load, measured, end, strictness, config)
        elif not any(_covers(alert, start, end) for alert in earlier):
            # A moved boundary, or a level that an operator has accepted, is the new normal.
            changes = [time for time in measured.data.boundary_changes if time < end]
            changes += [a.ended for a in earlier if a.accepted and a.ended]
            first = _place(max(changes, default=0), history, measured.timezone)
            normal = _risen_from(history, first, load, strictness, config)
            if normal is not None:
                began = _began(history, normal, first, measured.timezone, config)
                alerts.append(Alert("night_flow", began, measured.decided_at(end), normal=normal))
                _follow(alerts[-1], history, load, measured, end, strictness, config)


def _covers(alert: Alert, start: Instant, end: Instant) -> bool:
    """Whether that night's flow has its alert already."""
    return alert.kind in EVENT_KINDS and alert.sign > 0 and alert.overlaps(start, end)


def _place(time: Instant, history: Nights, timezone: str) -> int:
    return max(day_at(time, timezone) - history.first_day, 0)


def _risen_from(
    history: Nights, first: int, load: LoadNights, strictness: float, config: NightRiseConfig
) -> float | None:
    """The earlier night flow, if the nights from place `first` rose more than is explained."""
    found = (find(history, first, strictness, config) for find in (_slow_rise, _quick_rise))
    rises = [rise for rise in found if rise]
    if not any(rise.spare > 0 for rise in rises):
        return None
    # A quick rise in a season is part of that season, so the longer view explains both.
    explained = np.fmax.reduce([*_explained(history, rises[0].earlier, load, config).values(), 0])
    return next((rise.normal for rise in rises if rise.spare > explained), None)


def _slow_rise(
    history: Nights, first: int, strictness: float, config: NightRiseConfig
) -> _Rise | None:
    """The last two weeks against the lowest four of the months before."""
    end = len(history.minimum) - config.slow_nights
    start = max(end - config.slow_baseline - config.level_nights, first)
    flows = known(history.minimum[end:])
    if start >= end or 2 * len(flows) < config.slow_nights:
        return None
    levels = moving_medians(history.minimum[start:end], config.level_nights)
    levels[: -config.slow_baseline] = np.nan  # their windows are cut short
    if np.isnan(levels).all():
        return None
    lowest_end = start + int(np.nanargmin(levels)) + 1
    lowest = slice(max(lowest_end - config.level_nights, start), lowest_end)
    normal, flow = float(np.nanmin(levels)), median(np.abs(history.mean[lowest]))
    # A leak that was mended a few nights ago is no news.
    level = min(np.quantile(flows, config.slow_quantile), median(flows[-config.quick_nights :]))
    return _Rise(lowest, normal, level - normal - strictness * config.slow_share * flow)


def _quick_rise(
    history: Nights, first: int, strictness: float, config: NightRiseConfig
) -> _Rise | None:
    """The last three nights against the three weeks before."""
    minimum, end = history.minimum, len(history.minimum) - config.quick_nights
    past = slice(max(end - config.quick_baseline, first), end)
    if 3 * len(known(minimum[past])) < config.quick_baseline:
        return None
    normal, flow = median(minimum[past]), median(np.abs(history.mean[past]))
    std = MEDIAN_DIFFERENCE_TO_STD * seasons.night_scatter(minimum[past.start :])
    threshold = max(config.quick_threshold * std, config.quick_share * flow)
    return _Rise(past, normal, float(minimum[end:].min()) - normal - strictness * threshold)


def _explained(
    history: Nights, earlier: slice, load: LoadNights, config: NightRiseConfig
) -> dict[seasons.Sign, float]:
    neighbours = [one.at_dawn(history.first_day + HISTORY, HISTORY) for one in load.neighbours()]
    return seasons.explained_rises(history, earlier, neighbours, config.season)


def _began(
    history: Nights, normal: float, first: int, timezone: str, config: NightRiseConfig
) -> Instant:
    """The night after the last one that had made less than a quarter of the rise."""
    rise = history.minimum - normal
    low = np.flatnonzero(rise[:-1] < median(known(rise)[-config.quick_nights :]) / 4)
    return midnight(date_of(history.first_day + low.max(initial=first) + 1), timezone)


def _follow(
    alert: Alert,
    history: Nights,
    load: LoadNights,
    measured: MeasuredFlow,
    end: Instant,
    strictness: float,
    config: NightRiseConfig,
) -> None:
    began = _place(alert.began, history, measured.timezone)
    rises = known(history.minimum[began:]) - (alert.normal or 0.0)
    rise = median(rises[-config.recovery_nights :])
    slow_rise = config.slow_share * median(np.abs(history.mean[-config.slow_baseline :]))
    if alert.size and rise < min(config.recovery_share * alert.size, strictness * slow_rise):
        alert.end(measured.decided_at(end))
        return
    # It may have been highest before it was raised.
    earlier_rises = moving_medians(rises, config.recovery_nights)
    size = float(np.fmax.reduce([*earlier_rises, rise, alert.size or 0.0]))
    alert.size, alert.present_size = size, rise
    alert.volume = min(float(rises.mean()), size) * (end - alert.began) / HOUR  # it runs all day
    signs = _explained(history, slice(max(began - config.level_nights, 0), began), load, config)
    alert.doubt = _doubt(signs, config.doubt_share * rise)


def _doubt(signs: dict[seasons.Sign, float], least: float) -> str | None:
    """A season that sets in later does not end the alert, since a leak may run beneath it."""
    if strong := {sign: flow for sign, flow in signs.items() if flow > least}:
        return max(strong, key=strong.__getitem__)
    return "first_year" if np.isnan(signs["last_year"]) else None
