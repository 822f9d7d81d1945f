"""Forecast past weeks from what was known at the time, and compare the methods on them."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from app.core.arrays import ratio
from app.core.errors import BadInput, NotReady
from app.core.time import (
    ALWAYS,
    DAY,
    HOUR,
    SLOT,
    WEEK,
    Instant,
    date_of,
    local_time,
    moment_of,
    slot_of,
)
from app.forecasting.config import DEFAULTS, ForecastConfig
from app.forecasting.days import Days, reporting_step, tabulate
from app.forecasting.evaluation.metrics import error_metrics
from app.forecasting.forecast import without_band
from app.forecasting.model import FORECASTERS
from app.forecasting.samples import TrainingSet
from app.forecasting.training import TRAINING_SPAN, training_demand
from app.metering import zone
from app.metering.zone_data import ZoneData

MOST_ORIGINS = 104
LEADS = {"hour": HOUR, "day": DAY, "week": WEEK}
# Origins a week and five hours apart fall on every time of day and, in turn, every weekday.
STRIDE = WEEK + 5 * HOUR
LEAST_BEHIND, ENOUGH_BEHIND = 2 * DAY, 4 * WEEK  # of readings, before an origin
NEARLY_COMPLETE = 0.9  # of a day
DECIMALS = 5  # of the flows in a report


def backtest(
    data: ZoneData,
    *,
    origins: int = 8,
    start: Instant | None = None,
    end: Instant | None = None,
    forecasts_of: str | None = None,
    config: ForecastConfig = DEFAULTS,
    progress: Callable[[int, int], None] | None = None,
) -> dict[str, Any]:
    """Rolling-origin evaluation: refit every method at each origin, and forecast the week after.

    The first origin is at `start`, and nothing from `end` on is scored. By default the weeks are
    the latest. Returns a report of plain JSON values, which also holds the `forecasts` of the
    method `forecasts_of`, if one is named. `progress` is given the origins done and due.
    """
    if not 1 <= origins <= MOST_ORIGINS:
        raise BadInput(f"A backtest takes from 1 to {MOST_ORIGINS} origins, not {origins}.")
    check_period(start, end)
    if end is not None:
        data = data.between(ALWAYS[0], end)
    latest = zone.latest(data)
    if latest is None:
        raise _too_short()
    demand = zone.demand(data, slot_of(zone.oldest(data)), latest)
    starts = _origins(demand, origins, start, data.calendar.timezone)

    slots, forecasts = [], []
    for done, origin in enumerate(starts, 1):
        with suppress(NotReady):
            forecasts.append(forecasts_at(data, origin, config))
            slots.append((origin - demand.start) // SLOT + np.arange(WEEK // SLOT))
        if progress:
            progress(done, len(starts))
    if not slots:
        raise _too_short()

    weeks, timezone = np.array(slots), data.calendar.timezone
    days = tabulate(data, demand, reporting_step(demand))
    demand = _padded(demand, int(weeks.max()) + 1)
    report = {
        "origins": [
            moment_of(demand.start + SLOT * at, timezone).isoformat() for at in weeks[:, 0]
        ],
        "methods": [
            {"method": method} | _metrics(demand, weeks, [made[method] for made in forecasts])
            for method in forecasts[0]
        ],
        "correlations": _correlations(data, days),
        "notes": _notes(data, len(slots), origins),
    }
    if forecasts_of:
        report["forecasts"] = [
            _beside_measured(demand, week, made[forecasts_of])
            for week, made in zip(weeks, forecasts, strict=True)
        ]
    return report


def check_period(start: Instant | None, end: Instant | None) -> None:
    if start is not None and end is not None and end <= start:
        raise BadInput("A backtest's end must be after its start.")


def forecasts_at(data: ZoneData, origin: Instant, config: ForecastConfig) -> dict[str, np.ndarray]:
    """Each method's p10, flow and p90 for the week from `origin`, from the readings before it.

    Each is in m3/h, with shape (3, slots). A forecast without a band has NaN for p10 and p90.
    """
    known = data.between(origin - TRAINING_SPAN, origin)
    demand = training_demand(known, origin)
    days, made = tabulate(known, demand, reporting_step(demand)), {}
    for method, forecaster in FORECASTERS.items():
        rng = np.random.default_rng(0)
        model, _ = forecaster.fit(TrainingSet.draw(days, config, rng), rng)
        week = model.predict(known, origin)
        made[method] = week.series
        if week.uncorrected is not None:
            made[f"{method} without correction"] = without_band(week.uncorrected)
    return made


def _origins(
    demand: zone.Demand, count: int, start: Instant | None, timezone: str
) -> list[Instant]:
    """Whole hours, each with a week of readings to come.

    They run on from `start`, which is an origin however little follows it. Without one, they run
    back from the end, leaving four weeks behind the first if the history allows.
    """
    usable = demand.times[~np.isnan(demand.used)]
    if not len(usable):
        raise _too_short()
    oldest, end, span = int(usable[0]), int(usable[-1]) + SLOT, (count - 1) * STRIDE
    last = end - WEEK
    if start is None:
        if last - oldest < LEAST_BEHIND:
            raise _too_short()
        first = oldest + min(ENOUGH_BEHIND, max(LEAST_BEHIND, (last - oldest) // 2))
        starts = np.linspace(last, max(first, last - span), count).astype(np.int64)
    elif oldest + LEAST_BEHIND <= start < end:
        starts = np.linspace(start, np.clip(last, start, start + span), count).astype(np.int64)
    else:
        since, until = (moment_of(at, timezone).date() for at in (oldest, end - 1))
        raise NotReady(
            "A backtest needs two days of usable readings before its start, and some after it. "
            f"Those that it found run from {since} to {until}."
        )
    # On the zone's clock: an hourly reading that straddled an origin would give away its future.
    return np.unique(starts - local_time(starts, timezone) % HOUR).tolist()


def _padded(demand: zone.Demand, slots: int) -> zone.Demand:
    """With a gap after its end, if it has fewer slots than that."""
    after = 0, max(slots - len(demand.flow), 0)
    return replace(
        demand,
        flow=np.pad(demand.flow, after, constant_values=np.nan),
        flag=np.pad(demand.flag, after, constant_values=zone.Flag.GAP),
        step=np.pad(demand.step, after, "edge"),
    )


def _beside_measured(demand: zone.Demand, week: np.ndarray, series: np.ndarray) -> dict[str, Any]:
    """One forecast and the flow that it was scored against: m3/h by slot, None where unknown."""
    p10, flow, p90 = series
    curves = {"flow": flow, "p10": p10, "p90": p90, "measured": demand.used[week]}
    return {
        "origin": int(demand.times[week[0]]),
        "curves": {
            name: np.where(np.isnan(curve), np.array(None), curve.round(DECIMALS)).tolist()
            for name, curve in curves.items()
        },
    }


def _metrics(
    demand: zone.Demand, weeks: np.ndarray, made: list[np.ndarray]
) -> dict[str, float | None]:
    """Errors up to each lead, against the mean flow of the whole weeks.

    `weeks` holds each origin's slots in `demand`. `made` holds each origin's forecast.
    """
    series = np.stack(made, axis=1)

    def up_to(lead: int) -> dict[str, Any]:
        slots, part = weeks[:, : lead // SLOT].ravel(), series[..., : lead // SLOT]
        return error_metrics(demand.used[slots], part.reshape(3, -1), demand.step[slots])

    found = {name: up_to(lead) for name, lead in LEADS.items()}
    size = np.nansum(np.abs(demand.used[weeks])) / max(found["week"]["slots"], 1)
    row = {
        name: None if metric["mae"] is None or not size else 100 * metric["mae"] / size
        for name, metric in found.items()
    }
    row["coverage"] = None if np.isnan(series[0]).all() else found["week"]["coverage"]
    row["within_8_percent"] = found["week"]["within_8_percent"]
    return {name: None if value is None else round(float(value), 2) for name, value in row.items()}


def _correlations(data: ZoneData, days: Days) -> dict[str, float | None]:
    """Of daily demand, over the days that are nearly complete. None where one side never varies."""
    seen = (~np.isnan(days.flow)).sum(1)
    daily = ratio(np.nansum(days.flow, 1), seen * (seen >= NEARLY_COMPLETE * days.steps), np.nan)
    dates = [date_of(days.first + day) for day in range(len(daily))]
    off = np.array([not data.calendar.is_working_day(day) for day in dates], float)

    def correlation(method: Literal["pearson", "spearman"], factor: np.ndarray) -> float | None:
        pairs = np.column_stack([daily, factor])[~np.isnan(daily + factor)]
        if len(pairs) < 3 or np.ptp(pairs, axis=0).min() < 1e-9:
            return None
        return round(float(pd.DataFrame(pairs).corr(method).to_numpy()[0, 1]), 3)

    return {
        "temperature": correlation("pearson", days.max_temperature[: len(daily)]),
        "days_off": correlation("spearman", off),
    }


def _notes(data: ZoneData, made: int, asked: int) -> list[str]:
    notes = [
        "At each origin, the models were trained anew on the readings before it.",
        "Hour, day and week are the mean absolute error up to that lead, in per cent of the mean "
        "flow. Slots that cleaning has flagged are left out.",
    ]
    if len(data.weather.times):
        notes.append("Stored weather stands in for the weather forecast, which flatters a little.")
    if made < asked:
        notes.append(f"The readings allowed only {made} of the {asked} origins.")
    return notes


def _too_short() -> NotReady:
    return NotReady(
        "A backtest needs nine days of usable readings: two to learn from, and a week to check. "
        "Load more of the zone's history."
    )
