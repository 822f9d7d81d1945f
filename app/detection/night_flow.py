"""The minimum night flow. Few people draw water then, so a leak that grows slowly shows there."""

from datetime import date, timedelta

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from app.core.arrays import take
from app.core.time import DAY, HOUR, SLOT, WEEK, Instant, midnight, moment_of
from app.detection.alert import FLOW_KINDS, Alert, of_kind
from app.detection.config import DetectionConfig
from app.detection.measured import MeasuredFlow

NIGHT = 6 * HOUR  # from midnight
MEDIAN_DIFFERENCE_TO_STD = 1.05  # for a normal distribution


def nights(start: Instant, end: Instant, timezone: str) -> dict[date, Instant]:
    """The midnights of the nights that end after `start`, up to `end`."""
    first, last = (moment_of(time, timezone).date() for time in (start, end))
    dates = (first + timedelta(days) for days in range((last - first).days + 1))
    found = {day: midnight(day, timezone) for day in dates}
    return {day: time for day, time in found.items() if start < time + NIGHT <= end}


def minimum_night_flows(
    start: Instant, flow: np.ndarray, midnights: list[Instant], config: DetectionConfig
) -> np.ndarray:
    """Each night's lowest moving trimmed mean over an hour, shape (nights,).

    `flow` is by slot from `start`, and the result is in its unit: NaN if too much is missing.
    """
    slots = (np.array(midnights, int)[:, None] - start) // SLOT + np.arange(NIGHT // SLOT)
    table = take(flow, slots)  # by night and slot
    # An hour's highest and lowest slot are left out: either may be a spike, or a gap.
    hours = np.sort(sliding_window_view(table, HOUR // SLOT, -1))[..., 1:-1].mean(-1)
    enough = np.isnan(table).mean(-1) <= config.max_night_missing
    return np.where(enough, np.fmin.reduce(hours, -1), np.nan)


def detect_night_rise(
    alerts: list[Alert],
    measured: MeasuredFlow,
    since: Instant,
    until: Instant,
    config: DetectionConfig,
) -> None:
    """After each night of the period, raise, update or end the zone's `night_flow` alert."""
    timezone, high = measured.timezone, config.high_nights
    for last in nights(since, until, timezone).values():
        end = last + NIGHT
        midnights = [*nights(end - (high + config.baseline_nights) * DAY, end, timezone).values()]
        flows = minimum_night_flows(measured.start, measured.flow, midnights, config)
        if np.isnan(flows[-1]):
            continue
        times, flows = np.array(midnights)[~np.isnan(flows)], flows[~np.isnan(flows)]
        if standing := next((a for a in of_kind(alerts, "night_flow") if a.stands), None):
            _follow(standing, flows, measured, end, config)
            continue

        # A change that has had its alert is the level to compare with from then on.
        earlier = [alert for alert in alerts if alert.raised < end]
        changes = [shift.began for shift in of_kind(earlier, "level_shift")]
        changes += [rise.ended or 0 for rise in of_kind(earlier, "night_flow")]
        baseline = flows[:-high][times[:-high] > max(changes, default=0)]
        explained = any(event.overlaps(last, end) for event in of_kind(earlier, *FLOW_KINDS))
        if len(baseline) < config.min_baseline_nights or explained:
            continue
        normal = float(np.median(baseline))
        # From night to night: around the median, a growing leak would widen its own threshold.
        std = MEDIAN_DIFFERENCE_TO_STD * np.median(np.abs(np.diff(flows)))
        median_flow = np.nanmedian(np.abs(measured.flow[measured.slots(end - WEEK, end)]))
        threshold = max(config.night_threshold * std, config.min_night_rise * median_flow)
        if flows[-high:].min() - normal > threshold / np.sqrt(config.sensitivity):
            alert = Alert("night_flow", int(times[-high]), measured.decided_at(end), normal=normal)
            _follow(alert, flows, measured, end, config)
            alerts.append(alert)


def _follow(
    alert: Alert, flows: np.ndarray, measured: MeasuredFlow, end: Instant, config: DetectionConfig
) -> None:
    rise, size = flows - (alert.normal or 0.0), alert.size or 0.0
    if size and (rise[-config.recovery_nights :] < config.night_recovery_share * size).all():
        alert.ended = measured.decided_at(end)
    else:
        alert.size = max(float(np.median(rise[-config.high_nights :])), size)
        alert.volume = alert.size * (end - alert.began) / HOUR  # a leak runs all day
