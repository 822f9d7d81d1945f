"""Meters that are silent, or stuck on one value. One that stays at zero raises a low flow."""

from dataclasses import replace

import numpy as np

from app.core.time import DAY, SLOT, Duration, Instant
from app.detection.alert import Alert, of_kind
from app.detection.config import DetectionConfig
from app.detection.measured import MeasuredFlow
from app.forecasting.forecast import CONTEXT
from app.metering.cleaning.extent import box, usual_peak
from app.metering.cleaning.flat import SHORTEST, flat_runs, is_fixed_draw
from app.metering.resampling import LONGEST_STEP, last_step, longest_hold
from app.metering.zone_data import Meter, MeterSeries, SlotFlows, ZoneData


def without_error_codes(data: ZoneData, config: DetectionConfig) -> ZoneData:
    """With NaN for readings such as 6553.5 (0xFFFF), which a failing meter sends in place of flow.

    A real flow of that size would vary from one reading to the next.
    """

    def checked(series: MeterSeries) -> MeterSeries:
        if series.meter.kind not in ("flow", "volume"):
            return series
        sizes = np.abs(series.values)
        peak = usual_peak(sizes[sizes > 0])
        repeats = np.diff(series.values, prepend=np.nan, append=np.nan) == 0
        codes = (repeats[:-1] | repeats[1:]) & (sizes > config.error_code_peaks * peak)
        codes |= series.meter.on_change & (sizes > config.impossible_peaks * peak)
        times, flow = series.condensed
        spoilt = np.isin(times // SLOT, series.times[codes] // SLOT)
        condensed = SlotFlows(times, np.where(spoilt, np.nan, flow))
        return replace(series, values=np.where(codes, np.nan, series.values), condensed=condensed)

    return replace(data, meter_series=tuple(map(checked, data.meter_series)))


def detect_silence(
    alerts: list[Alert], series: MeterSeries, since: Instant, now: Instant, config: DetectionConfig
) -> None:
    """Raise the silences that timed out after `since`, and end those that are over.

    A bad reading is as good as none. A meter is waited for only between its dates.
    """
    (installed, removed), meter = series.period, series.meter
    times = series.times[~np.isnan(series.values) & series.in_service(series.times)]
    if not len(times) and since - CONTEXT <= installed < now:
        times = np.array([installed])  # a new meter that has yet to report
    if len(times):
        _detect_pauses(alerts, meter, times, since, min(now, removed), config)
    for alert in of_kind(alerts, "meter_silent"):
        if alert.meter == meter.id and alert.stands and not series.in_service(now):
            alert.ended = max(min(removed, now), alert.raised)


def _detect_pauses(
    alerts: list[Alert],
    meter: Meter,
    times: np.ndarray,
    since: Instant,
    now: Instant,
    config: DetectionConfig,
) -> None:
    own = [alert for alert in of_kind(alerts, "meter_silent") if alert.meter == meter.id]
    following, lateness = np.append(times[1:], now), _usual_lateness(own, times)
    overdue = {}  # when the timeout passed, by the row of the reading before the silence
    for row in np.flatnonzero((following - times > config.silence_grace) & (following > since)):
        timeout = max(_longest_pause(meter, times[: row + 1], config), lateness)
        if (due := int(times[row]) + timeout + config.silence_grace) < following[row]:
            overdue[row] = due

    for alert in own:
        if alert.stands and len(later := times[times > alert.began]):
            if later[0] > alert.raised:
                alert.ended = int(later[0])
            elif len(times) - 1 not in overdue:  # it has been filled in, up to the present
                alert.ended = now
    for row, due in overdue.items():
        ended = int(times[row + 1]) if row + 1 < len(times) else None
        if due > since and not any(alert.overlaps(due, ended) for alert in own):
            own.append(Alert("meter_silent", int(times[row]), due, ended, meter.id))
            alerts.append(own[-1])


def _longest_pause(meter: Meter, times: np.ndarray, config: DetectionConfig) -> Duration:
    if meter.on_change:
        return longest_hold(meter)
    return max(config.silent_steps * min(last_step(times), LONGEST_STEP), meter.max_gap or 0)


def _usual_lateness(silences: list[Alert], times: np.ndarray) -> Duration:
    """Two silences that were filled in afterwards show a routine, such as a file every night."""
    lengths = sorted(
        alert.ended - alert.began
        for alert in silences
        if alert.ended and ((times > alert.began) & (times < alert.raised)).any()
    )
    return min(lengths[-2], DAY) if len(lengths) > 1 else 0


def detect_stuck(
    alerts: list[Alert],
    measured: MeasuredFlow,
    since: Instant,
    until: Instant,
    config: DetectionConfig,
) -> None:
    """Raise a meter whose latest readings cleaning calls flat, and end that when it moves."""
    for series, flow in zip(measured.data.meter_series, measured.meter_flows, strict=True):
        meter, known = series.meter, of_kind(alerts, "meter_stuck")
        stuck = next((alert for alert in known if alert.meter == meter.id and alert.stands), None)
        for end in range(since + SLOT, until + SLOT, SLOT):
            if stuck:
                moves = _moves(flow[measured.slots(end - SLOT, end)], stuck.normal or 0.0, config)
                if moves or not series.in_service(end - SLOT):
                    stuck.ended, stuck = measured.decided_at(end), None
            elif end % config.stuck_check_interval == 0 and (
                stuck := _stuck_at(end, meter, flow, measured, config)
            ):
                alerts.append(stuck)


def _stuck_at(
    end: Instant, meter: Meter, flow: np.ndarray, measured: MeasuredFlow, config: DetectionConfig
) -> Alert | None:
    slots = measured.slots(end - CONTEXT, end)
    flow, level = flow[slots], float(flow[slots][-1])
    if not abs(level) > 0 or _moves(flow[-SHORTEST // SLOT :], level, config):
        return None
    flat = flat_runs(meter, flow, int(measured.step[slots][-1]))
    moving = np.flatnonzero(~flat & ~np.isnan(flow))
    if not flat[-1] or not len(moving):  # of a meter that has never moved, nothing is known
        return None
    if is_fixed_draw(flow, flat, max(map(usual_peak, measured.meter_flows[:, slots]))):
        return None
    first = int(moving[-1] + flat[moving[-1] :].argmax())
    began = end - SLOT * (len(flow) - first)
    return Alert("meter_stuck", began, measured.decided_at(end), meter=meter.id, normal=level)


def explains(stuck: Alert, event: Alert, measured: MeasuredFlow, config: DetectionConfig) -> bool:
    """Whether the meter stuck within its usual flows, and these span the event's size.

    A meter is pegged only at the end of its range.
    """
    slots = measured.slots(stuck.began - config.ordinary_history, stuck.began)
    for series, flow in zip(measured.data.meter_series, measured.meter_flows, strict=True):
        if series.meter.id == stuck.meter:
            low, high = box(flow[slots], config.ordinary_tails)
            return low < (stuck.normal or 0) < high and abs(event.first_size or 0) < high - low
    return False


def _moves(flow: np.ndarray, level: float, config: DetectionConfig) -> bool:
    return bool((np.abs(flow - level) > config.stuck_tolerance * abs(level)).any())
