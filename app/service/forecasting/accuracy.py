"""Keeping each midnight's forecast, and evaluating it once its days have passed."""

from contextlib import suppress
from datetime import timedelta
from typing import Any

import numpy as np

from app.core.errors import BadInput, NotReady
from app.core.time import DAY, SLOT, WEEK, Instant, midnight, moment_of
from app.core.units import to_m3h
from app.forecasting.evaluation.metrics import error_metrics
from app.service.catalog.zones import Zone
from app.service.forecasting import forecasts
from app.service.ingestion import demand
from app.store.catalog import zones
from app.store.engine.database import Database
from app.store.forecasting import issued

RECENT = 28 * DAY
LONGEST = 732 * DAY


def keep_forecast(database: Database, zone: Zone, start: Instant) -> None:
    """Store the forecast from that midnight, if the zone can make one."""
    made = None
    with suppress(NotReady):
        made = forecasts.issue(database, zone, start)
    with database.write() as connection:
        if zones.note(connection, zone.id, issued_for=start) and made:
            curves = issued.IssuedForecast(made.forecast.series, made.forecast.uncorrected)
            issued.keep(connection, zone.id, start, made.model, curves)


def evaluate(database: Database, zone: Zone, start: Instant, end: Instant) -> dict[str, Any]:
    """Metrics of the period's forecasts: of their first days, of each later day, and by date."""
    if end - start > LONGEST:
        raise BadInput("Ask for at most two years at a time.")
    with database.read() as connection:
        kept = issued.between(connection, zone.id, start, end)
    first, timezone = min(kept, default=0), zone.settings.timezone
    actual = demand.between(database, zone, first, max(kept, default=0) + WEEK)
    used, unit = actual.used, to_m3h(zone.settings.unit)

    def metrics(starts: list[Instant], lead: int, *, corrected: bool = True) -> dict[str, Any]:
        slots, series = [np.empty(0, int)], [np.empty((3, 0))]
        for origin in starts:
            day = moment_of(origin, timezone).date() + timedelta(days=lead)
            edges = [midnight(day + timedelta(days=days), timezone) - origin for days in (0, 1)]
            steps = np.arange(max(edges[0], 0) // SLOT, min(edges[1], WEEK) // SLOT)
            slots.append((origin - first) // SLOT + steps)
            p10, flow, p90 = kept[origin].series[:, steps]
            flow = flow if corrected else kept[origin].uncorrected[steps]
            series.append(np.array([p10, flow, p90]))
        where = np.concatenate(slots)
        return error_metrics(used[where] / unit, np.hstack(series) / unit, actual.step[where])

    both = [origin for origin, curves in kept.items() if len(curves.uncorrected)]
    return {
        "unit": zone.settings.unit,
        "forecasts": len(kept),
        **metrics(list(kept), 0),
        "correction": {
            "forecasts": len(both),
            "error_with": metrics(both, 0)["error"],
            "error_without": metrics(both, 0, corrected=False)["error"],
        },
        "by_lead": [{"day": lead + 1} | metrics(list(kept), lead) for lead in range(7)],
        "by_date": [
            {"date": moment_of(origin, timezone).date()} | metrics([origin], 0) for origin in kept
        ],
    }
