"""The next seven days, as a profile in local time and as a series in real time."""

from dataclasses import dataclass, replace
from datetime import date
from typing import TYPE_CHECKING, Literal, NamedTuple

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
    midnight,
    moment_of,
    slot_of,
)
from app.forecasting import correction, network
from app.forecasting.days import DAYS_AHEAD, tabulate
from app.forecasting.features.residuals import ResidualHistory
from app.forecasting.samples import Samples
from app.forecasting.smoothing import refine
from app.forecasting.sums import Estimate, Sums
from app.metering import zone
from app.metering.throughput import throughput_of
from app.metering.zone_data import ZoneData

if TYPE_CHECKING:
    from app.forecasting.model import Model

CONTEXT: Duration = 28 * DAY  # of readings, before the newest one
LONGEST_SILENCE: Duration = 28 * DAY
STALE_AFTER: Duration = 26 * HOUR
LEAST_READINGS: Duration = 12 * HOUR  # a single new one must not revive an old model


@dataclass(frozen=True)
class Week:
    """Seven days in five-minute slots of real time, in m3/h.

    Attributes:
        times: The slots' starts, shape (slots,).
        series: p10, the expected flow and p90, shape (3, slots).
        uncorrected: The flow without the weekday correction, if the method has one.
    """

    times: np.ndarray
    series: np.ndarray
    uncorrected: np.ndarray | None


@dataclass(frozen=True)
class Forecast(Week):
    """A week, and the same by local date. Curves are in m3/h, with shape (7 days, 288 slots).

    Attributes:
        sums: The week's slots in real time, with their median, to be summed over any interval.
        day_times, day_sums: The same for the seven dates, from the first one's midnight.
        measured: The throughput from that midnight to the start, NaN where it is not known.
        volume: The expected m3 on each date. `volume_p10` and `volume_p90` are of that total.
        peak_time, peak_flow: Each date's slot of the highest expected flow.
        flow: The expected flow, `base + correction`. `p50` is the median. They and their band
            are held at zero, unless the zone has had reverse flow in its last week.
        correction: `weights @ errors`.
        weights: Of each weekday's curve on each date, shape (7 dates, 7 weekdays).
        errors: The latest residual curve of each weekday. Weekdays begin with Monday.
        weather: How many of the dates have a temperature.
    """

    uncorrected: np.ndarray
    dates: list[date]
    holidays: list[str | None]
    sums: Sums
    day_times: np.ndarray
    day_sums: Sums
    measured: np.ndarray
    volume: np.ndarray
    volume_p10: np.ndarray
    volume_p90: np.ndarray
    peak_time: np.ndarray
    peak_flow: np.ndarray
    flow: np.ndarray
    p10: np.ndarray
    p50: np.ndarray
    p90: np.ndarray
    base: np.ndarray
    correction: np.ndarray
    weights: np.ndarray
    errors: np.ndarray
    weather: Literal["full", "partial", "none"]

    @property
    def volume_today(self) -> float:
        """The first date's m3: as measured so far, and as forecast for the rest."""
        excess = self.measured - self.day_sums.slots.flow[: len(self.measured)]
        return float(self.volume[0] + np.nansum(excess) * SLOT / HOUR)

    def whole_days(self) -> "Forecast":
        """With `times` and `sums` of the seven dates, in which measured slots are as measured."""
        slots, known = np.array(self.day_sums.slots), np.flatnonzero(~np.isnan(self.measured))
        slots[:, known] = self.measured[known]
        sums = replace(self.day_sums, slots=Estimate(*slots))
        return replace(self, times=self.day_times, sums=sums)


class UsablePast(NamedTuple):
    data: ZoneData
    demand: zone.Demand  # up to the start
    newest_reading: Instant


def usable_past(data: ZoneData, newest: Instant, start: Instant) -> UsablePast:
    """What a forecast from `start` rests on. A meter that is stuck is as good as silent.

    `newest` is the time of the newest reading. If the zone draws nothing, `data` must reach back
    to when it did.
    """
    demand = zone.demand(data, slot_of(min(zone.oldest(data), newest - CONTEXT)), start)
    if not (stuck := zone.stuck_since(demand)):
        return UsablePast(data, demand, newest)
    if start - stuck >= LONGEST_SILENCE:
        since = moment_of(stuck, data.calendar.timezone).date()
        raise NotReady(
            f"A meter has been stuck, or at zero, since {since}: too long to forecast from."
        )
    data = data.between(stuck - CONTEXT, stuck)
    return UsablePast(data, zone.demand(data, stuck - CONTEXT, start), stuck - SLOT)


def forecast(
    model: "Model", data: ZoneData, start: Instant, cleaned: zone.Demand | None = None
) -> Forecast:
    """Forecast from the readings before `start`, which is rounded down to its slot.

    Every step of the coming local days is a sample, whose origin is just after the last known
    flow. Their predictions are refined to five-minute slots, and then read off in real time.
    `cleaned` is the demand up to the start, if the caller has it already.
    """
    start, timezone = slot_of(start), data.calendar.timezone
    demand = _known_demand(data, start, cleaned)
    days = tabulate(data, demand, model.step)
    origin = days.known_before(np.array([days.flow.size]))
    today = int(days.position(np.array([start]))[0]) // days.steps
    target = np.arange(today * days.steps, (today + DAYS_AHEAD) * days.steps)
    matrix, history = model.features(days, Samples(origin.repeat(len(target)), target))
    curves = _by_slot(network.predict(model.parameters, matrix, model.config), model.step // SLOT)
    flow, p10, p50, p90, _, unclipped = curves.reshape(len(curves), DAYS_AHEAD, -1)[:, :7]
    weights, errors = _weekday_correction(model, history, today)

    def at(instants: np.ndarray) -> np.ndarray:
        return curves[:, days.position(instants, SLOT) - today * (DAY // SLOT)]

    def sums_of(instants: np.ndarray) -> Sums:
        lead = int(days.position(instants[:1], SLOT)[0] * SLOT - origin[0] * model.step)
        return Sums(Estimate(*at(instants)[:4]), lead, model.step, model.parameters.sums)

    dates = [date_of(days.first + today + day) for day in range(8)]
    edges = np.array([midnight(day, timezone) for day in dates])
    day_times = np.arange(edges[0], edges[-1], SLOT)
    whole_days = sums_of(day_times)
    cuts = (edges - edges[0]) // SLOT  # a clock change alters the days' lengths
    volume_p10, volume, volume_p90 = whole_days.volumes(cuts[:-1], cuts[1:])
    peaks = cuts[:-1] + [day.argmax() for day in np.split(whole_days.slots.flow, cuts[1:-1])]
    times = np.arange(start, start + WEEK, SLOT)
    week = sums_of(times)
    covered = ~np.isnan(days.max_temperature[today : today + 7])
    return Forecast(
        dates=dates[:7],
        holidays=[data.calendar.holiday(day) for day in dates[:7]],
        sums=week,
        day_times=day_times,
        day_sums=whole_days,
        measured=throughput_of(demand)[demand.times >= edges[0]],
        volume=volume,
        volume_p10=volume_p10,
        volume_p90=volume_p90,
        peak_time=edges[0] + SLOT * peaks,
        peak_flow=whole_days.slots.flow[peaks],
        flow=flow,
        p10=p10,
        p50=p50,
        p90=p90,
        base=unclipped - weights @ errors,
        correction=weights @ errors,
        weights=weights,
        errors=errors,
        weather="full" if covered.all() else "partial" if covered.any() else "none",
        times=times,
        series=np.stack([week.slots.p10, week.slots.flow, week.slots.p90]),
        uncorrected=at(times)[4],
    )


def expect(
    model: "Model", data: ZoneData, demand: zone.Demand, origins: np.ndarray, times: np.ndarray
) -> network.Prediction:
    """The flow at each of `times`, forecast from `demand.used` before the origin beside it.

    One call serves any number of origins. Values are means over the model's step. `data`
    gives only the calendar and the weather; `demand` should begin CONTEXT before the origins.
    """
    days = tabulate(data, demand, model.step, until=int(times.max()))
    samples = Samples(days.known_before(days.position(origins)), days.position(times))
    return network.predict(model.parameters, model.features(days, samples)[0], model.config)


def without_band(flow: np.ndarray) -> np.ndarray:
    """A series of shape (3, slots) whose p10 and p90 are NaN."""
    return np.stack([np.nan * flow, flow, np.nan * flow])


def _known_demand(data: ZoneData, start: Instant, cleaned: zone.Demand | None) -> zone.Demand:
    newest = zone.newest(data.between(start - LONGEST_SILENCE - SLOT, start))
    if newest is None:
        raise too_old()
    since = newest - CONTEXT
    demand = cleaned or zone.demand(data.between(since, start), slot_of(since), start)
    # A burst may be excluded for months. The meters are alive, and the model's own level serves.
    alive = np.isin(demand.flag, [zone.Flag.USED, zone.Flag.EXCLUDED]) & (demand.times >= since)
    if (usable := SLOT * int(alive.sum())) < LEAST_READINGS:
        raise NotReady(
            f"A forecast needs {LEAST_READINGS // HOUR} hours of readings that pass cleaning in "
            f"the last four weeks, and there are {usable // HOUR}. The zone's demand shows what is "
            "missing or flagged. For an old export, ask for a start just after its end."
        )
    return demand


def _weekday_correction(
    model: "Model", history: ResidualHistory, today: int
) -> tuple[np.ndarray, np.ndarray]:
    """The correction as users see it: `Forecast.weights` and `Forecast.errors`."""
    days, origin_day = history.days, history.origin_days.repeat(7)
    monday_first = days.weekday(origin_day - correction.LAGS).argsort()
    factors = correction.weight_factors(days, origin_day, today + np.arange(7), model.config)
    curves = correction.residual_curves(history, model.config)[0, monday_first].astype(float)
    weights = (factors @ model.parameters.coefficients)[:, monday_first]
    return weights, refine(curves, model.step // SLOT)


def _by_slot(predicted: network.Prediction, parts: int) -> np.ndarray:
    """Six curves: the flow, p10, p50, p90, the flow uncorrected, and the flow unclipped."""
    uncorrected = np.maximum(predicted.base, predicted.floor)
    *curves, uncorrected = refine(np.stack([*predicted.estimate, uncorrected]), parts)
    estimate = Estimate(*curves).ordered()  # curves that were refined apart may cross
    shortfall = (predicted.base + predicted.correction - predicted.flow).repeat(parts)
    return np.stack([*estimate, uncorrected, estimate.flow + shortfall])


def too_old() -> NotReady:
    return NotReady(
        f"The newest reading is over {LONGEST_SILENCE // DAY} days before the start. "
        "Send newer readings, or ask for start=latest."
    )
