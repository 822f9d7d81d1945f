"""Forecasts and measured days as a file of EPANET patterns."""

from datetime import timedelta

import numpy as np
from fastapi import Response

from app.api.common.downloads import download
from app.api.common.periods import instant
from app.core.errors import BadInput
from app.core.time import SLOT, midnight, moment_of
from app.core.units import canonical
from app.formats.exports import epanet
from app.formats.exports.tables import Step
from app.metering.throughput import throughput_of
from app.service.catalog.zones import Zone
from app.service.forecasting.forecasts import Issued
from app.service.ingestion import demand
from app.store.engine.database import Database

MOST_DAYS = 31


def shared_timezone(members: list[Zone]) -> str:
    timezone, *others = {zone.settings.timezone for zone in members}
    if others:
        raise BadInput("Whole days follow one wall clock, and these zones have different ones.")
    return timezone


def forecast_patterns(
    name: str, sums: dict[str, list[Issued]], step: Step, unit: str | None
) -> Response:
    """A pattern for each of the `sums`, of its parts together."""
    every = [part for parts in sums.values() for part in parts]
    timezone = shared_timezone([part.zone for part in every])
    flows = {
        label: np.sum([part.forecast.day_sums.slots.flow for part in parts], axis=0)
        for label, parts in sums.items()
    }
    times, unit = every[0].forecast.day_times, canonical(unit or every[0].zone.settings.unit)
    warnings = [epanet.STALE] if any(part.stale for part in every) else []
    if not all(part.passed_validation for part in every):
        warnings.append(epanet.FAILED_VALIDATION)
    return download(name, "inp", epanet.patterns(flows, times, timezone, unit, step, warnings))


def measured_patterns(
    database: Database,
    name: str,
    members: list[Zone],
    start: str | None,
    end: str | None,
    step: Step,
    unit: str | None,
) -> Response:
    """Of the whole days that the period touches: by default, the last that all zones measured."""
    timezone, day = shared_timezone(members), timedelta(days=1)
    stop = instant(end, timezone) if end else None
    if start:
        since = instant(start, timezone)
    elif stop:
        since = stop - 1
    else:
        latest = min(demand.latest(database, zone) for zone in members)
        since = midnight(moment_of(latest, timezone).date() - day, timezone)
    first = moment_of(since, timezone).date()
    last = moment_of(stop - 1, timezone).date() if stop else first
    if not 0 <= (last - first).days < MOST_DAYS:
        raise BadInput(f"A measured pattern covers from 1 to {MOST_DAYS} days.")
    period = midnight(first, timezone), midnight(last + day, timezone)
    times, flows = np.arange(*period, SLOT), {}
    for zone in members:
        flow = throughput_of(demand.between(database, zone, *period))
        flows[zone.name] = epanet.without_gaps(zone.name, flow, times, timezone)
    unit = canonical(unit or members[0].settings.unit)
    return download(name, "inp", epanet.patterns(flows, times, timezone, unit, step))
