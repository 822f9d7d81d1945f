"""Forecast past weeks from what was known at the time, and compare the methods on them."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, Literal

import numpy as np
import pandas as pd

from app.core.arrays import ratio
from app.core.errors import BadInput, NotReady
from app.core.time import DAY, HOUR, SLOT, WEEK, Instant, date_of, local_time, moment_of, slot_of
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


def backtest(
    data: ZoneData,
    *,
    origins: int = 8,
    config: ForecastConfig = DEFAULTS,
    progress: Callable[[int, int], None] | None = None,
) -> dict[str, Any]:
    """Rolling-origin evaluation: refit every method at each origin, and forecast the week after.

    Returns a report of plain JSON values. `progress` is given the origins done and due.
    """
    if not 1 <= origins <= MOST_ORIGINS:
        raise BadInput(f"A backtest takes from 1 to {MOST_ORIGINS} origins, not {origins}.")
    newest = zone.newest(data)
    if newest is None:
        raise _too_short()
    demand = zone.demand(data, slot_of(zone.oldest(data)), slot_of(newest) + SLOT)
    starts = _origins(demand, origins, data.calendar.timezone)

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
    return {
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


def _origins(demand: zone.Demand, count: int, timezone: str) -> list[Instant]:
    """Whole hours, with a week of readings to come and, if the history allows, four behind."""
    usable = demand.start + SLOT * np.flatnonzero(~np.isnan(demand.used))
    if not len(usable) or usable[-1] + SLOT - usable[0] < WEEK + LEAST_BEHIND:
        raise _too_short()
    last = int(usable[-1] + SLOT - WEEK)
    first = int(usable[0]) + min(ENOUGH_BEHIND, max(LEAST_BEHIND, (last - int(usable[0])) // 2))
    starts = np.linspace(last, max(first, last - (count - 1) * STRIDE), count).astype(np.int64)
    # On the zone's clock: an hourly reading that straddled an origin would give away its future.
    return np.unique(starts - local_time(starts, timezone) % HOUR).tolist()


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
