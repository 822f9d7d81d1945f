"""Flow that rests on a value that a meter has only held, where that could decide an alert.

A meter that reports on change is silent both when nothing changes and when its changes are late.
Its earlier flows tell which change may be missing. Where that could account for much of the zone's
departure, the flow counts as unknown until the meter is heard. So silence can confirm a departure
that a reading began, but can neither begin nor end one.

Flows and changes are in m3/h, by slot.
"""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from app.core.arrays import known, medians, take
from app.core.time import DAY, SLOT, WEEK, Instant, Period, date_of, day_at, local_time, slot_of
from app.detection.config import DetectionConfig
from app.detection.measured import MeasuredFlow
from app.metering.cleaning.extent import box
from app.metering.zone_data import MeterSeries


def without_doubtful_silences(
    measured: MeasuredFlow, unproven: Collection[str], now: Instant, config: DetectionConfig
) -> MeasuredFlow:
    """With NaN where a change that has yet to arrive could explain the flow.

    Any meter may have missed the change that it makes on most days. One of the `unproven`, which
    are not known to be punctual, may be anywhere in its usual range, and cannot be called stuck.
    """
    flow, meter_flows = measured.flow.copy(), measured.meter_flows.copy()
    for row, series in enumerate(measured.data.meter_series):
        for heard, end in _open_silences(series, now, config):
            slots = measured.slots(slot_of(heard) + SLOT, end)
            if not len(held := measured.meter_flows[row, slots]):
                continue
            change = _usual_change(measured, row, slots, config)
            if series.meter.id in unproven:
                low, high = box(meter_flows[row, : slots.start], config.ordinary_tails)
                # A flow beyond that range was reported, but a counter's zero is only its silence.
                ordinary = (low <= held) & (held <= high)
                ordinary |= series.meter.kind in ("totalizer", "level")
                change = np.where(ordinary, np.maximum(high - held, held - low), change)
                meter_flows[row, slots] = np.nan
            flow[slots][change > _negligible(measured, slots, config)] = np.nan
    return replace(measured, flow=flow, meter_flows=meter_flows)


def _open_silences(series: MeterSeries, now: Instant, config: DetectionConfig) -> list[Period]:
    """The present one, and a long one that is just over: a link may send its backlog last."""
    if not series.meter.on_change:
        return []
    grace = config.silence_grace
    times = series.times[max(np.searchsorted(series.times, now - grace) - 1, 0) :].tolist()
    silences = zip(times, [*times[1:], now], strict=False)
    return [(start, end) for start, end in silences if end == now or end - start > grace]


def _usual_change(
    measured: MeasuredFlow, row: int, slots: slice, config: DetectionConfig
) -> np.ndarray:
    """How far that meter moved in these slots on most like days, and away from what it holds.

    It is 0 while the zone takes nothing: a supply that fails to come on must be raised.
    """
    own = measured.meter_flows[row]
    past = take(own, _like_days(measured, slots, config))
    moves = np.minimum(np.abs(past - past[0]), np.abs(past - own[slots, None]))
    return medians(moves)[:, 0] * (measured.flow[slots] != 0)


def _negligible(measured: MeasuredFlow, slots: slice, config: DetectionConfig) -> np.ndarray:
    """A change that is a small part of the zone's departure, or within its daily differences."""
    usual = medians(take(measured.flow, _like_days(measured, slots, config)))[:, 0]
    week = measured.flow[: slots.start][-WEEK // SLOT :]
    differences = known(np.abs(week[DAY // SLOT :] - week[: -DAY // SLOT]))
    noise = np.quantile(differences, config.negligible_quantile) if len(differences) else 0
    return np.fmax(config.negligible_share * np.abs(measured.flow[slots] - usual), noise)


def _like_days(measured: MeasuredFlow, slots: slice, config: DetectionConfig) -> np.ndarray:
    """The slots at those times of day on the last working days, or days off: (slots, days)."""
    times, timezone = measured.times[slots, None], measured.timezone
    today, is_working = day_at(int(times[0, 0]), timezone), measured.data.calendar.is_working_day
    ago = range(1, config.like_days_history // DAY + 1)
    alike = [n for n in ago if is_working(date_of(today - n)) == is_working(date_of(today))]
    earlier = times - DAY * np.array(alike or ago)
    clock_change = (local_time(times, timezone) - times) - (local_time(earlier, timezone) - earlier)
    return (earlier + clock_change - measured.start) // SLOT
