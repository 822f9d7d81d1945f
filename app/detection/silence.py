"""Meters that have fallen silent. A bad reading is as good as none."""

import numpy as np

from app.core.time import DAY, HOUR, Duration, Instant
from app.detection.alert import Alert
from app.metering.resampling import LONGEST_STEP, last_step, longest_hold
from app.metering.zone_data import MeterSeries

GRACE = HOUR  # gateways send late, and in bunches


def judge_silence(alerts: list[Alert], series: MeterSeries, since: Instant, now: Instant) -> None:
    """Raise the silences that grew too long after `since`, and end those that are over."""
    name, times = series.meter.id, series.times[~np.isnan(series.values)]
    if not len(times):
        return
    own = [alert for alert in alerts if alert.kind == "meter_silent" and alert.meter == name]
    following, habit = np.append(times[1:], now), _lateness(own, times)
    long = np.flatnonzero((following - times > GRACE) & (following > since)).tolist()
    due = {row: int(times[row]) + max(_patience(series, times[: row + 1]), habit) for row in long}
    overdue = [row for row in long if due[row] < following[row]]

    for alert in own:
        if alert.stands and len(heard := times[times > alert.began]):
            if heard[0] > alert.raised:
                alert.ended = int(heard[0])
            elif len(times) - 1 not in overdue:  # it has been filled in, up to the present
                alert.ended = now
    for row in overdue:
        ended = int(times[row + 1]) if row + 1 < len(times) else None
        if due[row] > since and not any(alert.overlaps(due[row], ended) for alert in own):
            own.append(Alert("meter_silent", int(times[row]), due[row], ended, name))
            alerts.append(own[-1])


def _patience(series: MeterSeries, times: np.ndarray) -> Duration:
    if series.meter.on_change:
        return longest_hold(series.meter) + GRACE
    step = min(last_step(times), LONGEST_STEP)
    return max(2 * step, series.meter.max_gap or 0) + GRACE


def _lateness(silences: list[Alert], times: np.ndarray) -> Duration:
    """Two silences that were filled in afterwards make a habit, such as a file every night."""
    lengths = sorted(
        alert.ended - alert.began
        for alert in silences
        if alert.ended and ((times > alert.began) & (times < alert.raised)).any()
    )
    return min(lengths[-2], DAY) + GRACE if len(lengths) > 1 else 0
