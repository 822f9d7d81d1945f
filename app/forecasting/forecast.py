"""The next seven days, as a profile on the wall clock and as a series in real time."""

from dataclasses import dataclass
from datetime import date
from typing import Literal

import numpy as np

from app.core.errors import NotReady
from app.core.time import (
    DAY,
    HOUR,
    SLOT,
    WEEK,
    Duration,
    Instant,
    date_of,
    local_time,
    midnight,
    slot_of,
)
from app.forecasting import correction
from app.forecasting.days import AHEAD, Days, tabulate
from app.forecasting.features.design_matrix import describe
from app.forecasting.features.residuals import Rows
from app.forecasting.model import Model, Prediction
from app.forecasting.smoothing import refine, refine_flow
from app.metering import zone
from app.metering.zone_data import ZoneData

CONTEXT: Duration = 28 * DAY  # of readings, before the newest one
LONGEST_SILENCE: Duration = 28 * DAY
LEAST: Duration = 12 * HOUR  # of readings: a single new one must not revive an old model


@dataclass(frozen=True)
class Forecast:
    """Flows are in m3/h. Curves are 7 days by 288 slots."""

    dates: list[date]
    holidays: list[str | None]
    volume: np.ndarray  # m3 a day
    flow: np.ndarray
    p10: np.ndarray
    p90: np.ndarray
    base: np.ndarray
    correction: np.ndarray
    weights: np.ndarray  # days by weekdays, Monday first
    errors: np.ndarray  # Monday first
    weather: Literal["full", "partial", "none"]
    times: np.ndarray
    series: np.ndarray  # p10, flow and p90 at those times
    uncorrected: np.ndarray  # the base at those times, held at zero


def forecast(model: Model, data: ZoneData, start: Instant) -> Forecast:
    """Forecast from the readings before `start`, which is rounded down to its slot."""
    start, timezone = slot_of(start), data.calendar.timezone
    days = _known_days(data, start, model.step)
    origin = days.known_before(np.array([days.flow.size]))
    today = int(days.position(np.array([start]))[0]) // days.steps
    target = np.arange(today * days.steps, (today + AHEAD) * days.steps)
    table, outlook, _ = describe(model.usual, days, Rows(origin.repeat(len(target)), target))
    parts = model.step // SLOT
    curves = _by_slot(model.predict(table), parts)
    p10, flow, p90, _, unclipped = curves.reshape(len(curves), AHEAD, -1)[:, :7]

    monday_first = days.weekday(outlook.mornings[0] - correction.AGES).argsort()
    errors = refine(correction.error_curves(outlook)[0, monday_first].astype(float), parts)
    midnights = Rows(origin.repeat(7), target[:: days.steps][:7])
    weights = (correction.traits(outlook, midnights) @ model.coefficients)[:, monday_first]

    def at(instants: np.ndarray) -> np.ndarray:
        return curves[:, (local_time(instants, timezone) - (days.first + today) * DAY) // SLOT]

    dates = [date_of(days.first + today + day) for day in range(8)]
    edges = np.array([midnight(day, timezone) for day in dates])
    real_time = at(np.arange(edges[0], edges[-1], SLOT))[1]
    times = np.arange(start, start + WEEK, SLOT)
    series = at(times)
    covered = ~np.isnan(days.max_temperature[today : today + 7])
    return Forecast(
        dates=dates[:7],
        holidays=[data.calendar.holiday(day) for day in dates[:7]],
        volume=np.add.reduceat(real_time, (edges[:-1] - edges[0]) // SLOT) * SLOT / HOUR,
        flow=flow,
        p10=p10,
        p90=p90,
        base=unclipped - weights @ errors,
        correction=weights @ errors,
        weights=weights,
        errors=errors,
        weather="full" if covered.all() else "partial" if covered.any() else "none",
        times=times,
        series=series[:3],
        uncorrected=series[3],
    )


def expect(
    model: Model, data: ZoneData, demand: zone.Demand, origins: np.ndarray, times: np.ndarray
) -> Prediction:
    """The flow at each of `times`, foreseen from `demand.used` before the origin beside it.

    One call serves any number of origins. Values are means over the model's step. The record
    gives only the calendar and the weather; `demand` should begin CONTEXT before the origins.
    """
    days = tabulate(data, demand, model.step, until=int(times.max()))
    rows = Rows(days.known_before(days.position(origins)), days.position(times))
    return model.predict(describe(model.usual, days, rows).table)


def _known_days(data: ZoneData, start: Instant, step: Duration) -> Days:
    newest = zone.newest(data.between(start - LONGEST_SILENCE - SLOT, start))
    if newest is None:
        raise too_old()
    data = data.between(newest - CONTEXT, start)
    days = tabulate(data, zone.demand(data, slot_of(newest - CONTEXT), start), step)
    if (usable := days.step * int(np.count_nonzero(~np.isnan(days.flow)))) < LEAST:
        raise NotReady(
            f"A forecast needs {LEAST // HOUR} hours of readings that pass cleaning in the last "
            f"four weeks, and there are {usable // HOUR}. The zone's demand shows what is missing "
            "or flagged. For an old export, ask for a start just after its end."
        )
    return days


def _by_slot(predicted: Prediction, parts: int) -> np.ndarray:
    """Five curves: p10, the flow, p90, the base held at zero, and the flow not held there."""
    by_step = [predicted.p10, predicted.flow, predicted.p90, np.maximum(predicted.base, 0)]
    p10, flow, p90, base = refine_flow(np.stack(by_step), parts)
    shortfall = np.minimum(predicted.base + predicted.correction, 0).repeat(parts)
    # Curves that were refined apart may cross.
    return np.stack([np.minimum(p10, flow), flow, np.maximum(p90, flow), base, flow + shortfall])


def too_old() -> NotReady:
    return NotReady(
        f"The newest reading is over {LONGEST_SILENCE // DAY} days before the start. "
        "Send newer readings, or ask for start=latest."
    )
