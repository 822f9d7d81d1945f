"""An event's baseline, the forecast from before it began, and its size and volume against that.

A baseline holds m3/h for each slot from the event's start: at first for a day, and for a week more
once the event has lasted that long. That week then repeats. It is stored as 32-bit floats.
"""

import numpy as np

from app.core.arrays import take
from app.core.time import HOUR, SLOT, WEEK, Instant, local_time
from app.detection.alert import EVENT_KINDS, SHIFT_AFTER, Alert, of_kind
from app.detection.config import DetectionConfig
from app.detection.measured import MeasuredFlow

FULL_LENGTH = SHIFT_AFTER + WEEK


def extend(event: Alert, flows: np.ndarray) -> None:
    """Add what the baseline lacks of `flows`, which are m3/h by slot from the event's start."""
    known = _flows(event)
    event.baseline = np.concatenate([known, flows[len(known) :]], dtype="<f4").tobytes()


def covers(event: Alert, until: Instant) -> bool:
    return SLOT * len(_flows(event)) >= min(until - event.began, FULL_LENGTH)


def expected(event: Alert, times: np.ndarray, timezone: str) -> np.ndarray:
    """The baseline in m3/h at the slots that begin at `times`. NaN before the event."""
    elapsed = times - event.began
    if (late := elapsed >= FULL_LENGTH).any():
        week_start = local_time(np.array([event.began + SHIFT_AFTER]), timezone)
        repeated = SHIFT_AFTER + (local_time(times, timezone) - week_start) % WEEK
        elapsed = np.where(late, repeated, elapsed)
    return take(_flows(event), elapsed // SLOT)


def excess(
    event: Alert, alerts: list[Alert], measured: MeasuredFlow, start: Instant, end: Instant
) -> np.ndarray:
    """Measured flow less the baseline, in m3/h, for each slot of the period.

    It is NaN during a later event on top of this one, whose water has an alert of its own.
    """
    times = np.arange(start, end, SLOT)
    flows = measured.at(times) - expected(event, times, measured.timezone)
    for other in of_kind(alerts, *EVENT_KINDS):
        if other.raised > event.raised and other.overlaps(start, end):
            flows[(times >= other.began) & (times < (other.ended or end))] = np.nan
    return flows


def unsettled_from(event: Alert) -> Instant:
    return event.began + event.settled_weeks * WEEK


def measure(
    event: Alert,
    alerts: list[Alert],
    measured: MeasuredFlow,
    until: Instant,
    config: DetectionConfig,
) -> None:
    """Set the event's sizes and volume. Time that was not measured counts at the mean."""

    def volume(flows: np.ndarray) -> float:
        known = flows[~np.isnan(flows)]
        return float(known.mean() if len(known) else event.size or 0) * len(flows) * SLOT / HOUR

    while (start := unsettled_from(event)) + WEEK < until - config.max_lateness:
        event.settled_volume += volume(excess(event, alerts, measured, start, start + WEEK))
        event.settled_weeks += 1
    flows = excess(event, alerts, measured, start, until)
    event.volume = event.settled_volume + volume(flows)
    # It lasted until it ended, less the readings that showed that.
    end = max(until, (event.ended or 0) - 2 * measured.step_before(until))
    event.size = event.volume * HOUR / max(end - event.began, SLOT)
    if len(known := flows[~np.isnan(flows)]):
        span = max(config.present_window, config.present_readings * measured.step_before(until))
        event.present_size = float(np.median(known[-span // SLOT :]))


def _flows(event: Alert) -> np.ndarray:
    return np.frombuffer(event.baseline or b"", "<f4")
