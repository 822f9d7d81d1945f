"""The minimum night flow. Few people draw water then, so a leak that grows slowly shows there."""

from datetime import date, timedelta

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from app.core.arrays import take
from app.core.time import DAY, HOUR, SLOT, WEEK, Instant, midnight, moment_of
from app.detection.alert import FLOW_KINDS, Alert
from app.detection.measured import Measured

NIGHT = 6 * HOUR  # from midnight
RISEN = 3  # nights that must all be high
BEFORE, FEWEST = 21, 7  # nights that they are compared with
BACK = 2  # nights within half the rise, which end the alert
THRESHOLD = 3.0  # standard deviations, at a sensitivity of 1
LEAST_RISE = 0.03  # of the usual flow
MOST_MISSING = 0.25  # of a night
CHANGE_TO_DEVIATION = 1.05  # from the median change, as of a normal distribution


def nights(start: Instant, end: Instant, timezone: str) -> dict[date, Instant]:
    """The midnights of the nights that end after `start`, up to `end`."""
    first, last = (moment_of(time, timezone).date() for time in (start, end))
    dates = (first + timedelta(days) for days in range((last - first).days + 1))
    found = {day: midnight(day, timezone) for day in dates}
    return {day: time for day, time in found.items() if start < time + NIGHT <= end}


def lowest_hours(start: Instant, flow: np.ndarray, midnights: list[Instant]) -> np.ndarray:
    """Each night's lowest hourly mean of `flow`, which is by slot from `start`. NaN if unknown."""
    slots = (np.array(midnights, int)[:, None] - start) // SLOT + np.arange(NIGHT // SLOT)
    table = take(flow, slots)  # by night and slot
    # An hour's highest and lowest slot are left out: either may be a glitch, or a gap.
    hours = np.sort(sliding_window_view(table, HOUR // SLOT, -1))[..., 1:-1].mean(-1)
    return np.where(np.isnan(table).mean(-1) <= MOST_MISSING, np.fmin.reduce(hours, -1), np.nan)


def judge_nights(
    alerts: list[Alert], measured: Measured, since: Instant, until: Instant, sensitivity: float
) -> None:
    timezone = measured.timezone
    for last in nights(since, until, timezone).values():
        end = last + NIGHT
        times = np.array([*nights(end - (RISEN + BEFORE) * DAY, end, timezone).values()])
        lows = lowest_hours(measured.start, measured.flow, times.tolist())
        if np.isnan(lows[-1]):
            continue
        times, lows = times[~np.isnan(lows)], lows[~np.isnan(lows)]
        if standing := next((a for a in alerts if a.kind == "night_flow" and a.stands), None):
            _follow(standing, lows, measured, end)
            continue

        # A change that has had its alert is the level to compare with from then on.
        earlier = [alert for alert in alerts if alert.raised < end]
        marks = [a.began for a in earlier if a.kind == "level_shift"]
        marks += [a.ended or 0 for a in earlier if a.kind == "night_flow"]
        before = lows[:-RISEN][times[:-RISEN] > max(marks, default=0)]
        explained = any(a.kind in FLOW_KINDS and a.overlaps(last, end) for a in earlier)
        if len(before) < FEWEST or explained:
            continue
        normal = float(np.median(before))
        # From night to night: around the median, a growing leak would widen its own threshold.
        deviation = CHANGE_TO_DEVIATION * np.median(np.abs(np.diff(lows)))
        usual = np.nanmedian(np.abs(measured.flow[measured.slots(end - WEEK, end)]))
        least = max(THRESHOLD * deviation, LEAST_RISE * usual)
        if lows[-RISEN:].min() - normal > least / np.sqrt(sensitivity):
            alert = Alert("night_flow", int(times[-RISEN]), measured.decided(end), normal=normal)
            _follow(alert, lows, measured, end)
            alerts.append(alert)


def _follow(alert: Alert, lows: np.ndarray, measured: Measured, end: Instant) -> None:
    rise = lows - (alert.normal or 0.0)
    if alert.size and (rise[-BACK:] < alert.size / 2).all():
        alert.ended = measured.decided(end)
        return
    # A leak runs all day.
    alert.size = max(float(np.median(rise[-RISEN:])), alert.size or 0.0)
    alert.volume = alert.size * (end - alert.began) / HOUR
