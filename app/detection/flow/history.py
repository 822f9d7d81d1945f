"""A zone's past demand, adjusted so that a reference forecast does not learn its events."""

from dataclasses import replace

import numpy as np

from app.core.time import DAY, SLOT, Instant, Period
from app.detection.alert import FLOW_KINDS, SHIFT_AFTER, Alert, of_kind
from app.detection.config import DetectionConfig
from app.detection.flow import baseline
from app.detection.flow.scale import MIN_STD
from app.detection.measured import MeasuredFlow
from app.metering import boundary
from app.metering.zone import STUCK_OR_ZERO, Demand, Flag


def without_events(
    demand: Demand,
    origin: Instant,
    alerts: list[Alert],
    measured: MeasuredFlow,
    config: DetectionConfig,
) -> tuple[Demand, float]:
    """The demand as it would have been at the present level, and without one-off events.

    Or a burst's echo would raise a low flow on the next day, and a repair would hide a burst.
    A model scales its daily pattern, which a leak does not follow. So the steady m3/h of recent
    shifts are taken off too, and returned, to be added to the forecast.
    """
    flow, flag, times, steady = demand.flow.copy(), demand.flag.copy(), demand.times, 0.0
    changes = [c for c in measured.data.boundary_changes if c < origin]
    restored = 0  # up to here. A shift on top of another must not undo that
    for shift in of_kind(alerts, "level_shift"):
        if shift.began < max(changes, default=0) or not shift.overlaps(demand.start, None):
            continue
        during = (times >= shift.began) & (times < (shift.ended or origin))
        flag[during & (flag != Flag.SPIKE) & ~np.isnan(measured.at(times))] = Flag.USED
        if shift.stands or shift.accepted:
            gain, offset = _step_of(shift, measured)
            flow = np.where(times < shift.began, gain * flow + offset, flow)
            steady += offset * 0.5 ** ((origin - shift.began) / config.shift_half_life)
        else:
            during, restored = during & (times >= restored), max(restored, shift.ended or 0)
            flow[during] = baseline.expected(shift, times[during], measured.timezone)
    for event in _one_off_events(alerts, origin, config):
        flag[(times >= event.began) & (times < (event.ended or origin))] = Flag.EXCLUDED
    return replace(demand, flow=flow - steady, flag=flag), steady


def _step_of(shift: Alert, measured: MeasuredFlow) -> tuple[float, float]:
    """Its gain and its offset in m3/h. A leak adds flow; a loss of supply may take a share."""
    if shift.sign > 0:
        return 1, max(shift.size or 0, shift.present_size or 0)
    first_day = shift.began + np.arange(0, SHIFT_AFTER, SLOT)
    usual = baseline.expected(shift, first_day, measured.timezone)
    actual = measured.at(first_day)
    if not (known := ~np.isnan(usual + actual)).any():
        return 1, 0
    gain = min(actual[known].std() / max(usual[known].std(), MIN_STD), 1)
    return gain, actual[known].mean() - gain * usual[known].mean()


def _one_off_events(alerts: list[Alert], origin: Instant, config: DetectionConfig) -> list[Alert]:
    """The high and low flows before `origin`, but for those that come often or at one hour."""
    since, tolerance = origin - config.recurrence_window, config.recurrence_tolerance
    recent = [alert for alert in of_kind(alerts, *FLOW_KINDS) if since <= alert.raised < origin]

    def recurs(event: Alert) -> bool:
        apart = [other.began - event.began for other in of_kind(recent, event.kind)]
        near = [time for time in apart if 0 < abs(time) <= config.recurrence_interval]
        same_hour = any((time + tolerance) % DAY <= 2 * tolerance for time in near)
        return same_hour or len(near) >= config.recurrence_count

    return [event for event in recent if not recurs(event)]


def ordinary_flow(
    demand: Demand, adjusted: Demand, alerts: list[Alert], config: DetectionConfig
) -> np.ndarray:
    """What the scale is learned from. Spikes and brief events stay, as in the flow to test."""
    flag = adjusted.flag.copy()
    for event in of_kind(alerts, *FLOW_KINDS):
        if event.ended and event.ended - event.began <= config.brief_event:
            during = slice(*np.searchsorted(demand.times, [event.began, event.ended]))
            flag[during] = demand.flag[during]
    flow = boundary.adjusted(demand.flow, demand.times, demand.adjustments)
    return np.where(np.isin(flag, [*STUCK_OR_ZERO, Flag.EXCLUDED]), np.nan, flow)


def transitions(alerts: list[Alert]) -> list[Period]:
    """The first and last days of level shifts, whose references were at the other level."""
    shifts = of_kind(alerts, "level_shift")
    firsts = [(shift.began, shift.shifted or shift.raised) for shift in shifts]
    return firsts + [(s.ended - DAY, s.ended) for s in shifts if s.ended and not s.accepted]
